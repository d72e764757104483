"""The parts of an evaluation's page that a game of several players adds."""

from collections.abc import Iterator

import numpy as np
from markupsafe import Markup

from ludolab.evaluation.metrics import MEASURES
from ludolab.evaluation.multiplayer import Contest
from ludolab.evaluation.skill import Bouts
from ludolab.measures import course
from ludolab.measures.estimates import Estimate, mean
from ludolab.report import charts, page

_PROGRESS = np.linspace(0, 1, 41)


def contest_sections(contest: Contest) -> Iterator[page.Section]:
    yield page.section("Matchups", _matchups(contest))
    yield page.section("How a game unfolds", page.side_by_side(_uncertainty(contest), _lead(contest)))
    yield page.section("Measures, by who plays", _measures(contest))
    yield page.section("Classes and actions", _usage(contest))
    bouts = [
        _bouts("The ladder of budgets", contest.ladder, contest),
        _bouts("Agent against agent", contest.head_to_head, contest),
    ]
    yield page.section("Agents against each other", page.side_by_side(*bouts) if any(bouts) else None)


def _matchups(contest: Contest) -> Markup | None:
    if not contest.matchups:
        return None
    judge = contest.judges[0]
    names = [" + ".join(material) for material in judge.game.materials]
    cells = [[cell if cell.samples else None for cell in row] for row in contest.matchups]
    caption = (
        f"Played by {judge.agent.name} from both seats, with draws split. Point at a cell for its interval."
    )
    return charts.heat_map(
        "How often the row beats the column", names, names, cells, spec=".0%", centre=0.5, caption=caption
    )


def _uncertainty(contest: Contest) -> Markup:
    series = {}
    for judge in contest.judges:
        curves = [np.interp(_PROGRESS, np.linspace(0, 1, len(curve)), curve) for curve in judge.uncertainties]
        series[judge.agent.name] = [mean(heights).clipped(0, 1) for heights in np.transpose(curves)]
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


def _lead(contest: Contest) -> Markup | None:
    judge = contest.judges[0]
    if not any(np.ptp(scores) for scores in judge.turn_scores):
        return None
    by_length = sorted((scores for scores in judge.turn_scores if np.ptp(scores)), key=len)
    scores = by_length[len(by_length) // 2]
    series = {
        f"Player {seat + 1}": heights.tolist() for seat, heights in enumerate(course.normalised(scores).T)
    }
    series["Player 1's lead"] = course.lead(scores, 0).tolist()
    caption = f"Normalised scores in an episode of median length, played by {judge.agent.name}."
    return charts.lines(
        "Scores and lead",
        range(len(scores)),
        series,
        x_title="turn",
        spec=".2f",
        reference=0,
        caption=caption,
    )


def _measures(contest: Contest) -> Markup:
    readings = [
        (MEASURES[name].title, MEASURES[name].spec, by_agent) for name, by_agent in contest.measures.items()
    ]
    readings += [
        (f"Player {seat + 1}'s wins", ".0%", shares) for seat, shares in enumerate(contest.seat_shares)
    ]
    rows = [[title, *(format(one, spec) for one in by_agent.values())] for title, spec, by_agent in readings]
    samples = "; ".join(
        f"{judge.agent.name}: {len(judge.episodes):,} episodes"
        + (f", {judge.sample.trials} trials of each battle" if judge.battles else "")
        + f", tension from {len(judge.uncertainties)} with {judge.sample.rollouts:,} roll-outs a turn"
        for judge in contest.judges
    )
    caption = f"Each agent plays itself, and sees everything. {samples}."
    return page.table(["Measure", *(judge.agent.name for judge in contest.judges)], rows, caption)


def _usage(contest: Contest) -> Markup | None:
    judges = contest.judges[:2]
    if not judges[0].usage:
        return None
    columns = [page.Column("Class or action")]
    for judge in judges:
        columns += [page.Column(f"Uses by {judge.agent.name}", ".1f"), page.Column("Value", "+.0%")]
    rows = []
    for usages in zip(*(judge.usage for judge in judges), strict=True):
        figures: list[Estimate | None] = []
        for one in usages:
            figures += [one.uses, one.value if one.value.samples else None]
        rows.append([usages[0].rule.text, *figures])
    caption = (
        "Uses are for each player in an episode. Value is how much more than an even share of wins goes to "
        "whoever leans on it most: an association, not proof of a cause."
    )
    return page.table(columns, rows, caption)


def _bouts(title: str, bouts: Bouts | None, contest: Contest) -> Markup | None:
    if not bouts:
        return None
    pairs, shares = [" v ".join(pair) for pair in bouts.shares], {"wins": list(bouts.shares.values())}
    even = 1 / contest.judges[0].game.players
    caption = "The first agent's share of wins, taking each seat in turn."
    return charts.bars(title, pairs, shares, spec=".0%", span=(0, 1.02), reference=even, caption=caption)
