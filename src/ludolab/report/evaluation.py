"""The page of `evaluate`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from markupsafe import Markup

from ludolab.arena.tracing import recordings
from ludolab.core.diagnostics import Diagnostic
from ludolab.core.game import Ending, Result
from ludolab.evaluation.game_evaluation import MOST_DETAILED, GameEvaluation, ranked
from ludolab.evaluation.multiplayer_findings import TENSE
from ludolab.evaluation.profile_findings import CLEAR_SKILL, level_name
from ludolab.evaluation.skill import Profile
from ludolab.measures.findings import Finding
from ludolab.measures.profile import PROFILE_COLUMNS, AgentProfile
from ludolab.report import charts, page
from ludolab.report.judgement import judgement_sections
from ludolab.report.multiplayer import multiplayer_sections
from ludolab.report.replay_player import replay_player
from ludolab.report.sheets import reading_section, split_findings
from ludolab.report.visit_map import visit_map

_MOST_MAPS = 6
_MOST_ROWS = 1000  # so that a browser opens the page at once; the data files hold the rest
_CARDS = {
    "win_rate": ("Best players win", ".0%", "often, but not always"),
    "skill": ("Skill differentiation", ".2f", f"{CLEAR_SKILL} or more"),
    "depth": ("Depth", ".1f", "1 step of skill or more"),
    "luck": ("Luck, at most", ".0%", "as much as you intend"),
    "tension": ("Tension", ".2f", f"{TENSE} or more"),
    "draw_rate": ("Draws", ".0%", "few"),
}


def evaluation_page(
    evaluations: Sequence[GameEvaluation],
    pooled: Mapping[str, AgentProfile],
    diagnostics: Sequence[Diagnostic],
    subtitle: str,
) -> str:
    if len(evaluations) == 1:
        [evaluation] = evaluations
        parts = [_unjudged(diagnostics), *_sections(evaluation)]
        return page.page(evaluation.name, parts, subtitle=subtitle, verdict=evaluation.headline)
    order = ranked(evaluations)
    sections = [
        page.section("Ranking", *_ranking(order)),
        _unjudged(diagnostics),
        page.section("The profile over all games", *_profile_blocks(pooled), "Intervals are over games."),
    ]
    leading = order[:MOST_DETAILED]
    for evaluation in leading:
        details = page.folded("Details", *_under_subheadings(_sections(evaluation, len(leading))))
        sections.append(page.section(evaluation.name, page.findings([evaluation.headline]), details))
    return page.page(f"{len(evaluations):,} games", sections, subtitle=subtitle)


def _ranking(order: Sequence[GameEvaluation]) -> Iterator[Markup]:
    leading = order[:MOST_DETAILED]
    if any(skills := [one.skill for one in leading]):
        names = [one.name for one in leading]
        yield charts.bars("Skill differentiation", names, {"skill": skills}, spec=".2f", reference=0)
    if flawed := Counter(flaw for one in order for flaw in one.flaws):
        yield page.table(["Flaw", page.Column("Games", ",.0f")], flawed.most_common())
    columns = [page.Column("Game"), page.Column("Skill differentiation", ".2f"), page.Column("Flaws")]
    rows = [(one.name, one.skill, "; ".join(one.flaws)) for one in order[:_MOST_ROWS]]
    title = "Every game" if len(rows) == len(order) else f"The first {len(rows):,} games"
    yield page.folded(title, page.table(columns, rows))


def _unjudged(diagnostics: Sequence[Diagnostic]) -> page.Section | None:
    if not diagnostics:
        return None
    shown = diagnostics[:_MOST_ROWS]
    title = f"Their mistakes{'' if len(shown) == len(diagnostics) else f': the first {len(shown):,}'}"
    return page.section(
        "Games that could not be judged", page.folded(title, page.listing("\n".join(map(str, shown))))
    )


def _under_subheadings(sections: Iterable[page.Section]) -> Iterator[Markup]:
    for part in sections:
        if part.title and part.blocks:
            yield Markup("<h3>{}</h3>").format(part.title)
        yield from part.blocks


def _sections(evaluation: GameEvaluation, one_of: int = 1) -> Iterator[page.Section]:
    """The verdict is above these. They begin with what is wrong, and what to try."""
    sheet_notes, findings = split_findings(evaluation.findings, evaluation.source)
    problems = [one for one in findings if one.tone in ("bad", "warning")]
    advice = [Finding("note", "", one) for one in evaluation.conclusions.advice]
    yield reading_section(sheet_notes)
    yield page.section("", page.cards(_cards(evaluation)))
    wrong = page.findings(problems or [Finding("good", "Nothing was found to be wrong.")])
    yield page.section(
        "",
        page.side_by_side(
            page.titled("What is wrong", wrong), page.titled("What to try", page.findings(advice))
        ),
    )
    if judgement := evaluation.judgement:
        yield from judgement_sections(judgement, evaluation.playtest.player_counts)
    yield page.section("Other findings", page.findings(one for one in findings if one not in problems))
    if evaluation.was_measured:
        yield from _play_sections(evaluation, one_of)
    yield page.section("", page.folded("The rules", page.listing(evaluation.source.rules.content)))


def _play_sections(evaluation: GameEvaluation, one_of: int) -> Iterator[page.Section]:
    profile, multiplayer = evaluation.profile, evaluation.multiplayer
    if multiplayer:
        yield from multiplayer_sections(multiplayer)
    against = f"Each agent takes every seat in turn, against {profile.opponent}." if multiplayer else None
    yield page.section("The performance profile", against, *_profile_blocks(evaluation.agents))
    best = profile.best.row(0, named=True)
    outcome = best["ending"] if best["result"] == Result.ONGOING else best["result"]
    caption = f"{best['agent']}: {outcome}, with a score of {best['score']:g} after {best['ticks']:,} ticks."
    yield page.section(
        "The best episode", replay_player(profile.best_recording, caption=caption, one_of=one_of)
    )
    if (depth := evaluation.playtest.depth) and depth.is_trivial:
        [example] = recordings(evaluation.game, depth.example)
        player = replay_player(example, caption=f"The habit: {depth.habit}.", one_of=one_of)
        yield page.section("The habit that masters it", player)
    maps = page.side_by_side(*_maps(profile)) if evaluation.game.model.place else None
    yield page.section("Where agents go and die", maps)


def _cards(evaluation: GameEvaluation) -> Iterator[page.Card]:
    """Each says what is ideal."""
    judgement, measures = evaluation.judgement, evaluation.measures
    if judgement and evaluation.conclusions.balance:
        seat = max(judgement.sides.of_sort("seat"), key=lambda one: one.share.value)
        classes = judgement.sides.of_sort("class", "battle")
        seat = max(judgement.sides.of_sort("team"), key=lambda one: one.share.value, default=seat)
        for one in [seat, *sorted(classes, key=lambda one: -one.share.value)[:1]]:
            ideal = "at most " * (one.question.sort == "battle") + f"{one.question.even:.0%}"
            yield page.Card(f"{one.question.name} wins", one.share, ".0%", f"Ideal: {ideal}")
    for name, (title, spec, ideal) in _CARDS.items():
        if name in measures:
            yield page.Card(title, measures[name], spec, f"Ideal: {ideal}")


def _profile_blocks(profiles: Mapping[str, AgentProfile]) -> Iterator[Markup]:
    def chart(field: str) -> Markup:
        title, spec = PROFILE_COLUMNS[field]
        estimates = [getattr(one, field) for one in profiles.values()]
        return charts.bars(title, list(profiles), {title: estimates}, spec=spec, span=(0, 1.02))

    yield page.side_by_side(chart("win_rate"), chart("normalised_score"))
    columns = [page.Column("Agent"), *(page.Column(*column) for column in PROFILE_COLUMNS.values())]
    yield page.table(
        columns,
        [[name, *(getattr(one, field) for field in PROFILE_COLUMNS)] for name, one in profiles.items()],
    )


def _maps(profile: Profile) -> Iterator[Markup]:
    """For each level, the cells that the agents' avatars visited, and their last cell in a lost episode."""
    rows = profile.traced.select("level", "seat", "result", "ending").rows()
    for index, level in enumerate(profile.game.levels[:_MOST_MAPS]):
        visits, deaths = np.zeros((2, level.model.rows * level.model.columns), int)
        for (played_on, seat, result, ending), traced in zip(rows, profile.traces, strict=True):
            path = traced.places[:, seat]
            alive = path[path >= 0]
            if played_on == index and len(alive):
                np.add.at(visits, alive, 1)
                deaths[alive[-1]] += result == Result.LOSS and ending == Ending.FINISHED
        if visits.any():
            yield visit_map(level, visits, deaths, level_name(profile.game, index))
