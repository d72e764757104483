"""The summary and the page of a search for boards."""

from collections.abc import Sequence
from typing import Any

from markupsafe import Markup

from ludolab.generation.boards.genetic import Genetic
from ludolab.generation.boards.results import BoardResults
from ludolab.generation.boards.runs import ScoredBoard
from ludolab.measures.findings import Finding
from ludolab.report import page
from ludolab.report.charts import COLOURS, bars, lines
from ludolab.report.text import findings_text, paragraph, text_table

_WINS = "first seat wins"
_NEAR = 0.03  # a smaller miss in the share of wins gets no warning, however certain it is
_MOST_TILES_DRAWN = 10_000  # on the page, over all boards


def findings(made: BoardResults) -> list[Finding]:
    """The verdict, then anything else worth knowing."""
    found, count = [_verdict(made)], len(made.boards)
    if made.boards[0].is_legal and count < made.asked:
        detail = "The specification may allow no more: lock fewer tiles, or loosen a constraint."
        found.append(
            Finding("warning", f"Only {count} of {made.asked} boards could be made distinct.", detail)
        )
    if made.failures:
        headline = f"A heuristic failed on {made.failures:,} boards, which were given a fitness of 0."
        found.append(Finding("warning", headline, f"The first failure was {made.first_failure}"))
    return found


def _verdict(made: BoardResults) -> Finding:
    best, spec = made.boards[0], made.job.spec
    effort = f"{made.evaluations:,} evaluations by the {made.method} search"
    if not best.is_legal:
        broken = ", ".join(
            f"{one.name} ({best.scores[one.name]:.3f} of {one.enough:g})"
            for one in spec.criteria
            if one.weight is None and best.scores[one.name] < one.enough
        )
        detail = (
            f"After {effort}, the nearest board still breaks: {broken}. The constraints may be "
            "impossible: loosen one or turn it into a `prefer`, or else allow more evaluations."
        )
        return Finding("bad", "No board meets the constraints.", detail)
    boards = f"{len(made.boards)} distinct boards" if len(made.boards) > 1 else "1 board"
    if not made.trial:
        detail = f"It took {effort}. Meeting the constraints scores 1, and the heuristics up to 1 more."
        return Finding("good", f"{boards}, with a best fitness of {made.fitness:.3f}.", detail)
    wanted, shares = made.trial.wanted, [one.first_seat for one in made.boards if one.first_seat]
    missed = sum(not (s.low <= wanted <= s.high or abs(s.value - wanted) <= _NEAR) for s in shares)
    low, high = (f"{end(share.value for share in shares):.0%}" for end in (min, max))
    wins = low if low == high else f"{low} to {high}"
    detail = (
        f"The aim was {wanted:.0%}{f', which {missed} missed by more than chance' * bool(missed)}. "
        f"Each figure is from {made.trial.episodes:,} fresh games of {made.trial.game.name} between "
        f"{made.trial.agent.name} agents; other players may get other results. "
        f"It took {made.episodes:,} games and {effort}."
    )
    return Finding("warning" if missed else "good", f"{boards} on which the first seat wins {wins}.", detail)


def summary(made: BoardResults) -> str:
    verdict, *others = findings(made)
    header, rows = _table(made)
    specs = [".1%" if title == _WINS else ".3f" for title in header[1:]]
    table = text_table(header, ([name, *map(format, cells, specs)] for name, *cells in rows))
    return "\n\n".join(filter(None, [paragraph(verdict), table, findings_text(others)]))


def html(made: BoardResults, pictures: Sequence[Markup]) -> str:
    verdict, *others = findings(made)
    (first, *header), rows = _table(made)
    columns = [page.Column(title, ".1%" if title == _WINS else ".3f") for title in header]
    drawn = _MOST_TILES_DRAWN // len(made.job.spec.grid.tiles)
    panels = map(_panel, pictures[:drawn], _titles(made), made.boards)
    left_out = "There are too many tiles to draw them all here: each board is saved as an SVG file."
    sections = [
        page.section("", page.findings(others)),
        page.section("Boards", page.side_by_side(*panels), left_out * (drawn < len(made.boards))),
        page.section("Scores", page.table([first, *columns], rows), _shares_chart(made)),
        page.section("The search", _search_charts(made)),
        page.section("Specification", page.listing(made.job.spec.text.content)),
    ]
    return page.page(f"Boards for {made.job.spec.name}", sections, verdict=verdict)


def _table(made: BoardResults) -> tuple[list[str], list[list[Any]]]:
    played = made.boards[0].first_seat is not None
    met = {one.name for one in made.job.spec.criteria if one.weight is None and made.boards[0].is_legal}
    shown = [name for name in made.boards[0].scores if name not in met]
    header = ["board", *[_WINS] * played, "fitness", *shown]
    rows = [
        [str(number), *[one.first_seat] * played, one.fitness, *map(one.scores.get, shown)]
        for number, one in enumerate(made.boards, made.first_number)
    ]
    return header, rows


def _titles(made: BoardResults) -> list[str]:
    return [f"Board {made.first_number + index}" for index in range(len(made.boards))]


def _panel(picture: Markup, title: str, found: ScoredBoard) -> Markup:
    wins = f" The first seat wins {found.first_seat:.0%}." if found.first_seat else ""
    figure = Markup('<figure class="panel"><h3>{}</h3>{}<figcaption>Fitness {:.3f}.{}</figcaption></figure>')
    fitted = Markup('<svg style="width: 100%; height: auto; max-height: 80vh" ')
    return figure.format(title, picture.replace(Markup("<svg "), fitted, 1), found.fitness, wins)


def _search_charts(made: BoardResults) -> Markup:
    """Annealing gets a line for each run. The genetic algorithm gets the paper's Figures 4 and 5."""
    curve, method = made.boards[0].curve, made.job.method
    if not isinstance(method, Genetic):
        runs = zip(_titles(made), made.boards[: len(COLOURS)], strict=False)
        best = {title: one.curve.best for title, one in runs}
        note = "These runs came before the boards were adjusted by play." if made.trial else ""
        return lines(
            "Best fitness so far", curve.evaluations, best, x_title="Evaluations", spec=".2f", caption=note
        )
    steps, axis = [count / method.population for count in curve.evaluations], "Generation"
    fitness = {"Best so far": curve.best, "Population's mean": curve.mean}
    legal = {"Boards": [share * method.population for share in curve.met]}
    return page.side_by_side(
        lines("Fitness", steps, fitness, x_title=axis, spec=".2f"),
        lines("Boards that meet the constraints", steps, legal, x_title=axis, span=(0, method.population)),
    )


def _shares_chart(made: BoardResults) -> str | None:
    if not made.trial or not made.boards[0].first_seat:
        return None
    title, aim = "The first seat's share of wins", made.trial.wanted
    series = {"First seat": [one.first_seat for one in made.boards]}
    caption = "A draw counts half. The whiskers are 95% intervals, and the dashed line is the aim."
    return bars(title, _titles(made), series, spec=".0%", span=(0, 1), reference=aim, caption=caption)
