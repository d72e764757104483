"""The parts of an evaluation's page that a game of several players adds."""

from collections.abc import Iterator

import numpy as np
from markupsafe import Markup

from ludolab.evaluation.metrics import METRICS
from ludolab.evaluation.multiplayer import MultiplayerResults
from ludolab.evaluation.skill import MatchResults
from ludolab.measures import dynamics
from ludolab.measures.estimates import mean
from ludolab.measures.outcomes import teams
from ludolab.report import charts, page

_PROGRESS = np.linspace(0, 1, 41)


def multiplayer_sections(results: MultiplayerResults) -> Iterator[page.Section]:
    yield page.section("Matchups", _matchups(results))
    yield page.section("How a game unfolds", page.side_by_side(_uncertainty(results), _lead(results)))
    tables = {"By who plays": _measures(results), "Uses of each class and action": _usage(results)}
    yield page.section("Measures", *(page.folded(title, table) for title, table in tables.items()))
    matches = [
        _matches("The ladder of budgets", results.ladder, results),
        _matches("Agent against agent", results.head_to_head, results),
    ]
    yield page.section("Agents against each other", page.side_by_side(*matches) if any(matches) else None)


def _matchups(results: MultiplayerResults) -> Markup | None:
    if not results.matchups:
        return None
    played = results.main
    names = [" + ".join(material) for material in played.game.materials]
    cells = [
        [cell if cell.is_known and column != row else None for column, cell in enumerate(of_row)]
        for row, of_row in enumerate(results.matchups)
    ]
    caption = (
        f"Played by {played.agent.name} from both seats, with draws split. Point at a cell for its interval."
        if any(cell.samples for row in results.matchups for cell in row)
        else "Under perfect play, from both seats, with draws split."
    )
    return charts.heat_map(
        "How often the row beats the column", names, names, cells, spec=".0%", centre=0.5, caption=caption
    )


def _uncertainty(results: MultiplayerResults) -> Markup:
    series = {}
    for played in results.self_plays:
        curves = [
            np.interp(_PROGRESS, np.linspace(0, 1, len(curve)), curve) for curve in played.uncertainties
        ]
        series[played.agent.name] = [mean(heights).clipped(0, 1) for heights in np.transpose(curves)]
    caption = "The entropy of the outcome under random play from each turn, averaged over episodes."
    return charts.lines(
        "Uncertainty",
        _PROGRESS.tolist(),
        series,
        x_title="share of the game played",
        spec=".2f",
        span=(0, 1.05),
        caption=caption,
    )


def _lead(results: MultiplayerResults) -> Markup | None:
    played = results.main
    if not any(np.ptp(scores) for scores in played.turn_scores):
        return None
    by_length = sorted((scores for scores in played.turn_scores if np.ptp(scores)), key=len)
    scores = by_length[len(by_length) // 2]
    series = {
        f"Player {seat + 1}": heights.tolist() for seat, heights in enumerate(dynamics.normalised(scores).T)
    }
    series["Player 1's lead"] = dynamics.lead(scores, 0).tolist()
    caption = f"Normalised scores in an episode of median length, played by {played.agent.name}."
    return charts.lines(
        "Scores and lead",
        range(len(scores)),
        series,
        x_title="turn",
        spec=".2f",
        reference=0,
        caption=caption,
    )


def _measures(results: MultiplayerResults) -> Markup:
    estimates = [
        (METRICS[name].title, METRICS[name].spec, by_agent) for name, by_agent in results.measures.items()
    ]
    estimates += [
        (f"Player {seat + 1}'s wins", ".0%", shares) for seat, shares in enumerate(results.seat_shares)
    ]
    rows = [[title, *(format(one, spec) for one in by_agent.values())] for title, spec, by_agent in estimates]
    samples = "; ".join(
        f"{played.agent.name}: {len(played.episodes):,} episodes"
        + (f", {played.sample.trials} trials of each battle" if played.battles else "")
        + f", tension from {len(played.uncertainties)} with {played.sample.rollouts:,} roll-outs a turn"
        for played in results.self_plays
    )
    caption = f"Each agent plays itself. {samples}."
    return page.table(["Measure", *(played.agent.name for played in results.self_plays)], rows, caption)


def _usage(results: MultiplayerResults) -> Markup | None:
    self_plays = results.self_plays[:2]
    if not self_plays[0].usage:
        return None
    columns = [page.Column("Class or action")]
    for played in self_plays:
        columns.append(page.Column(played.agent.name, ".1f"))
    rows = [
        [usages[0].rule.text, *(one.uses for one in usages)]
        for usages in zip(*(played.usage for played in self_plays), strict=True)
    ]
    return page.table(columns, rows, "How often each player uses it in an episode.")


def _matches(title: str, matches: MatchResults, results: MultiplayerResults) -> Markup | None:
    if not matches.shares:
        return None
    pairs, shares = [" v ".join(pair) for pair in matches.shares], {"wins": list(matches.shares.values())}
    even = 1 / len(teams(results.main.game))
    caption = "The first agent's share of wins, taking each seat in turn."
    return charts.bars(title, pairs, shares, spec=".0%", span=(0, 1.02), reference=even, caption=caption)
