"""The page of `evaluate`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from markupsafe import Markup

from ludolab.core.diagnostics import Diagnostic
from ludolab.core.game import Ending, Result
from ludolab.evaluation.game_evaluation import MOST_DETAILED, Verdict, ranked
from ludolab.evaluation.metrics import MEASURES
from ludolab.evaluation.multiplayer import Contest
from ludolab.evaluation.profile_findings import level_name
from ludolab.evaluation.skill import Profile
from ludolab.measures.profile import PROFILE_COLUMNS, AgentProfile
from ludolab.report import charts, page
from ludolab.report.film import replay_player
from ludolab.report.multiplayer import contest_sections
from ludolab.report.sheets import reading_section, split_findings
from ludolab.report.traffic import traffic_map

_MOST_MAPS = 6
_MOST_ROWS = 1000  # so that a browser opens the page at once; the data files hold the rest
_HEADLINE_MEASURES = ("balance", "tension", "lead_changes", "seat_advantage")


def evaluation_page(
    verdicts: Sequence[Verdict],
    pooled: Mapping[str, AgentProfile],
    diagnostics: Sequence[Diagnostic],
    subtitle: str,
) -> str:
    if len(verdicts) == 1:
        [verdict] = verdicts
        parts = [_unjudged(diagnostics), *_sections(verdict)]
        return page.page(verdict.name, parts, subtitle=subtitle, verdict=verdict.headline)
    order = ranked(verdicts)
    sections = [
        page.section("Ranking", *_ranking(order)),
        _unjudged(diagnostics),
        page.section("The profile over all games", *_profile_blocks(pooled), "Intervals are over games."),
    ]
    leading = order[:MOST_DETAILED]
    for verdict in leading:
        details = page.folded("Details", *_under_subheadings(_sections(verdict, len(leading))))
        sections.append(page.section(verdict.name, page.findings([verdict.headline]), details))
    return page.page(f"{len(verdicts):,} games", sections, subtitle=subtitle)


def _ranking(order: Sequence[Verdict]) -> Iterator[Markup]:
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


def _sections(verdict: Verdict, one_of: int = 1) -> Iterator[page.Section]:
    reading, findings = split_findings(verdict.findings, verdict.source)
    yield reading_section(reading)
    if verdict.has_figures:
        yield page.section("", page.cards(_cards(verdict.profile, verdict.contest)))
    yield page.section("Findings", page.findings(findings) if findings else "Nothing stands out.")
    if verdict.has_figures:
        yield from _play_sections(verdict, one_of)
    yield page.section("", page.folded("The rules", page.listing(verdict.source.rules.content)))


def _play_sections(verdict: Verdict, one_of: int) -> Iterator[page.Section]:
    profile, contest = verdict.profile, verdict.contest
    if contest:
        yield from contest_sections(contest)
    against = f"Each agent takes every seat in turn, against {profile.opponent}." if contest else None
    yield page.section("The performance profile", against, *_profile_blocks(verdict.agents))
    best = profile.best.row(0, named=True)
    outcome = best["ending"] if best["result"] == Result.ONGOING else best["result"]
    caption = f"{best['agent']}: {outcome}, with a score of {best['score']:g} after {best['ticks']:,} ticks."
    yield page.section(
        "The best episode", replay_player(profile.best_recording, caption=caption, one_of=one_of)
    )
    maps = page.side_by_side(*_maps(profile)) if verdict.game.model.place else None
    yield page.section("Where agents go and die", maps)


def _cards(profile: Profile, contest: Contest | None) -> Iterator[page.Card]:
    if profile.skill:
        yield page.Card("Skill differentiation", profile.skill, ".2f", f"with {profile.best_searcher}")
    if contest:
        for name in _HEADLINE_MEASURES:
            agent, figure = next(iter(contest.measures[name].items()))
            yield page.Card(MEASURES[name].title, figure, MEASURES[name].spec, f"with {agent}")
        return
    for player in (profile.best_searcher, "random", "do-nothing"):
        if player and (played := profile.agents.get(player)):
            yield page.Card(
                f"{player} wins", played.win_rate, ".0%", f"of {played.win_rate.samples} episodes"
            )


def _profile_blocks(profiles: Mapping[str, AgentProfile]) -> Iterator[Markup]:
    def chart(field: str) -> Markup:
        title, spec = PROFILE_COLUMNS[field]
        figures = [getattr(one, field) for one in profiles.values()]
        return charts.bars(title, list(profiles), {title: figures}, spec=spec, span=(0, 1.02))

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
            yield traffic_map(level, visits, deaths, level_name(profile.game, index))
