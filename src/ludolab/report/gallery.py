"""The summaries and pages of new games and new levels."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup

from ludolab.agents import agent
from ludolab.arena.episodes import Series, play
from ludolab.arena.tracing import recordings
from ludolab.generation.candidates import ERROR, TrialResult, rejections
from ludolab.generation.games.archive import ArchiveStats
from ludolab.generation.results import Content, GameResults, LevelResults, NewGame, SearchResults
from ludolab.measures.estimates import Estimate
from ludolab.measures.findings import Finding
from ludolab.report.charts import lines
from ludolab.report.page import Column, Section, folded, listing, page, section, side_by_side, table
from ludolab.report.replay_player import replay_player
from ludolab.report.text import counted, paragraph, text_table

_MOST_GAMES, _MOST_LEVELS = 10, 20  # on a page
_MOST_GAME_ROWS, _MOST_LEVEL_ROWS = 20, 30  # in a summary
_NOUNS = {"mutate": "playable mutant", "random": "playable random game", "evolve": "evolved game"}
_PREVIEW_TICKS = 80
_MOST_REASONS = 12
_SUMMARY_FIGURES = ("skill", "depth", "balance", "strongest", "danger")
_COUNTS = ("moves", "ticks", "mechanics", "length")


def games_headline(made: GameResults) -> str:
    if not made.games:
        return f"No game proved better than its parent, {_provenance(made)} Give the search a larger budget."
    each = "each " * (len(made.games) > 1)
    better = f", {each}confirmed better than its parent" * all(one.verdict.gain for one in made.games)
    words = f"{counted(len(made.games), _NOUNS[made.method])}{better}, {_provenance(made)}"
    if len(made.games) == made.wanted:
        return words
    words += f" That is fewer than the {made.wanted:,} wanted: give the search a larger budget."
    if made.history and (cells := made.history[-1].elites) < made.wanted:
        words += f" Evolution keeps one game for each combination of descriptors (0 to 1), and found {cells}."
    return words


def levels_headline(made: LevelResults) -> str:
    count, hits = len(made.levels), sum(level.on_target for level in made.levels)
    parts = [f"{counted(count, 'level')} for {made.source.name}{made.guarantee}, {_provenance(made)}"]
    if made.aim:
        parts.append(f"The aim was {made.aim}: met by {hits} of {count}.")
    elif hits < count:
        parts.append(f"{count - hits} of them can be won without trying, or in a few ticks.")
    if hits < made.wanted:
        parts.append(f"You asked for {made.wanted:,}: a larger budget may find more.")
    if made.separate:
        parts.append("The game still plays its own level. To play a new one, give its file with --level.")
    return " ".join(parts)


def games_summary(made: GameResults) -> str:
    headline, shown = paragraph(games_headline(made)), made.games[:_MOST_GAME_ROWS]
    more = f"\nand {len(made.games) - len(shown):,} more" if len(made.games) > len(shown) else ""
    if made.method != "evolve":
        return f"{headline}\n\n" + "\n".join(game.name for game in shown) + more
    results, goals = _with_parents(made, shown), {one.name: one.goal for one in shown}
    names = [name for name in _SUMMARY_FIGURES if name in next(iter(results.values())).figures]
    columns: dict[str, list[object]] = {
        "game": list(results),
        "goal": [goals.get(name, "") for name in results],
        "fitness": [f"{one.fitness:z.2f}" for one in results.values()],
        "gain": [one.gain or "" for one in results.values()],
        **{name: [one.figures[name] for one in results.values()] for name in names},
    }
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    listed = text_table(list(columns), list(zip(*columns.values(), strict=True)))
    note = f"All figures are from fresh seeds. Brackets hold 95% intervals. Seed {made.seed}."
    return f"{headline}\n\n{listed}{more}\n\n{note}"


def _with_parents(made: GameResults, shown: Sequence[NewGame]) -> dict[str, TrialResult]:
    """The results of some games by name, after those of their parents."""
    names = {one.parent for one in shown} or made.parents
    parents = {f"{name} (parent)": result for name, result in made.parents.items() if name in names}
    return parents | {one.name: one.verdict for one in shown}


def levels_summary(made: LevelResults) -> str:
    rows: list[list[object]] = [
        [name, one.verdict.figures[made.figure], f"{one.novelty:.2f}"] for name, one in made.named.items()
    ]
    headings = ["level", made.figure.replace("_", " "), "novelty"]
    if "moves" in made.levels[0].verdict.figures:
        headings.append("moves")
        for row, level in zip(rows, made.levels, strict=True):
            moves = level.verdict.figures["moves"]
            row.append(f"{moves:.0f}" if moves.samples else f"{moves.value:.0f}")
    listed = text_table(headings, rows[:_MOST_LEVEL_ROWS])
    note = f"Measured on fresh seeds. Brackets hold 95% intervals. Seed {made.seed}."
    return "\n\n".join((paragraph(levels_headline(made)), listed, made.levels[0].text.rstrip("\n"), note))


def games_page(made: GameResults) -> str:
    shown = {one.name: one for one in made.games[:_MOST_GAMES]}
    sections = [
        section(
            "Confirmed on fresh seeds", _figures(_with_parents(made, list(shown.values())), with_fitness=True)
        ),
        *(
            section(
                name,
                side_by_side(
                    _replay(one, "", f"{one.origin} Its goal is to {one.goal}." if one.goal else one.origin),
                    listing(one.source.rules.content),
                ),
            )
            for name, one in shown.items()
        ),
        section("The search", _history_charts(made.history)),
        _rejected(made),
    ]
    return page("New games", sections, subtitle=f"Seed {made.seed}", verdict=_finding(games_headline(made)))


def levels_page(made: LevelResults) -> str:
    shown = dict(list(made.named.items())[:_MOST_LEVELS])
    replays = (_replay(one, name, f"Novelty {one.novelty:.2f}.") for name, one in shown.items())
    sections = [
        section("Levels", side_by_side(*replays)),
        section(
            "Confirmed on fresh seeds",
            _figures({name: one.verdict for name, one in shown.items()}, with_fitness=False),
        ),
        _rejected(made),
        section("", folded("The rules", listing(made.source.rules.content))),
    ]
    title = f"New levels for {made.source.name}"
    return page(title, sections, subtitle=f"Seed {made.seed}", verdict=_finding(levels_headline(made)))


def _provenance(made: SearchResults) -> str:
    """The end of a headline. It quotes the commonest error, which is probably in the user's own code."""
    words = f"from {counted(made.candidates['name'].n_unique(), 'candidate')}."
    if errors := [pair for pair in rejections(made.candidates) if pair[0].startswith(ERROR)]:
        failed, commonest = sum(count for _, count in errors), errors[0][0].removeprefix(ERROR)
        words += f" An error ended {counted(failed, 'trial')}, most often {commonest}."
    return words


def _replay(content: Content, title: str, note: str) -> Markup:
    game, result = content.game, content.verdict
    if result.script:
        players = " and ".join(dict.fromkeys(result.agents))
        return replay_player(result.script.on(game), title, f"Played by {players}. {note}")
    series = Series(game, (agent("random"),) * game.players, 1)
    played = play([series], max_ticks=_PREVIEW_TICKS, actions=True)
    return replay_player(recordings(game, played)[0], title, f"The start of a random episode. {note}")


def _figures(results: Mapping[str, TrialResult], with_fitness: bool) -> Markup | None:
    def cells(result: TrialResult) -> dict[str, Estimate | float | str | None]:
        own: dict[str, Estimate | float | str | None] = {"fitness": result.fitness} if with_fitness else {}
        own |= {"gain": result.gain} if any(one.gain for one in results.values()) else {}
        own |= {name: one if one.samples else one.value for name, one in result.figures.items()}
        return {name: cell for name, cell in own.items() if name != "goal"}  # it is told in words

    first = next(iter(results.values()))
    if not first.figures:
        return None
    columns = [
        Column(name.replace("_", " ").capitalize(), ".0f" if name in _COUNTS else ".2f")
        for name in cells(first)
    ]
    return table(["", *columns], [[name, *cells(one).values()] for name, one in results.items()])


def _rejected(made: SearchResults) -> Section | None:
    reasons = rejections(made.candidates)[:_MOST_REASONS]
    counts = table(
        ["Reason", Column("Times", ",.0f")], reasons, "The table of candidates has each one, with its text."
    )
    return section("Why others were rejected", counts) if reasons else None


def _finding(headline: str) -> Finding:
    first, _, rest = headline.partition(". ")
    return Finding("note", first.removesuffix(".") + ".", rest)


def _history_charts(history: Sequence[ArchiveStats]) -> Markup | None:
    if not history:
        return None
    counts = [mark.candidates for mark in history]
    fitness = {"Best": [mark.best for mark in history], "Median": [mark.median for mark in history]}
    caption = "Each fitness is from a few short episodes, so the best one is overestimated."
    return side_by_side(
        lines("Fitness in the archive", counts, fitness, x_title="Candidates", spec=".2f", caption=caption),
        lines(
            "Kinds of game found",
            counts,
            {"Cells filled": [mark.elites for mark in history]},
            x_title="Candidates",
            spec=".0f",
            caption="The archive keeps the best game for each combination of descriptors.",
        ),
    )
