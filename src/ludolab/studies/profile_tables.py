"""The profiles study's claims, tables and charts, with the figures that Nielsen et al. published."""

import numpy as np
import polars as pl

from ludolab.agents import PAPER_AGENTS
from ludolab.measures.estimates import Estimate, proportion
from ludolab.measures.profile import BASELINES
from ludolab.report.charts import bars
from ludolab.studies.results import Block, Cell, Claim, Table, shown
from ludolab.studies.statistics import contrast, family_mean

FIGURES = ("mean_score", "deviation", "normalised_score", "win_rate", "action_entropy")
PUBLISHED = {  # Figures 4 to 6
    "designed": {
        "explorer": (42.94, 121.55, 0.7966, 0.4467, 0.8860),
        "mcts": (23.14, 86.39, 0.4935, 0.2489, 0.9006),
        "ga": (11.98, 51.08, 0.4010, 0.1533, 0.7052),
        "one-step-score": (14.48, 27.28, 0.4149, 0.0844, 0.8848),
        "one-step-heuristic": (3.73, 9.81, 0.2350, 0.1111, 0.1943),
        "random": (7.52, 17.01, 0.2493, 0.0556, 0.9016),
        "do-nothing": (0.39, 4.02, 0.1317, 0.0556, 0),
    },
    "mutated": {
        "explorer": (392.08, 6441.77, 0.8361, 0.3055, 0.8372),
        "mcts": (140.49, 1097.93, 0.4799, 0.1510, 0.9012),
        "ga": (88.96, 756.92, 0.4254, 0.1274, 0.6693),
        "one-step-score": (128.82, 706.79, 0.4418, 0.1049, 0.8444),
        "one-step-heuristic": (82.67, 762.93, 0.2580, 0.1866, 0.2033),
        "random": (69.70, 666.81, 0.2581, 0.1077, 0.9030),
        "do-nothing": (81.55, 945.71, 0.1819, 0.0959, 0),
    },
    "random": {
        "explorer": (-18207.91, 227282.72, 0.6193, 0.2566, 0.7193),
        "mcts": (-4035.85, 258890.78, 0.4395, 0.2769, 0.8392),
        "ga": (-3501.65, 262508.97, 0.4399, 0.2480, 0.5767),
        "one-step-score": (-16680.67, 231600.95, 0.3916, 0.2191, 0.8197),
        "one-step-heuristic": (-25728.97, 195365.78, 0.3640, 0.2025, 0.4022),
        "random": (-23348.24, 199405.58, 0.3195, 0.2105, 0.8553),
        "do-nothing": (-3051.34, 259562.33, 0.3747, 0.1846, 0),
    },
}
PUBLISHED_COUNTS = {"designed": (20, 18), "mutated": (200, 146), "random": (400, 65)}  # made, and kept
SEARCHERS = ("explorer", "mcts", "ga")
EXCLUSIONS = ("by name", "too many sprites", "no score and no win", "all score alike", "over in 10 ticks")
GAPS = {"normalised_score": "gap in normalised score", "win_rate": "gap in win rate"}
PAIRS = (("designed", "mutated"), ("mutated", "random"), ("designed", "random"))

Groups = dict[str, pl.DataFrame]  # "designed", "mutated" and "random"


def compare_with_paper(trials: pl.DataFrame) -> tuple[list[Claim], dict[str, list[Block]]]:
    """The claims and the report's sections, from a row for each game and agent."""
    kept = {group: trials.filter(pl.col("excluded").is_null(), group=group) for group in PUBLISHED}
    gaps = {group: _gaps(profiles) for group, profiles in kept.items()}
    sections: dict[str, list[Block]] = {
        "Does the profile tell the groups apart?": _separation(gaps),
        "Figures 7 and 8": _charts(kept),
        "Figures 4 to 6": [_profiles(group, profiles) for group, profiles in kept.items()],
        "Excluded games": [_exclusions(trials)],
    }
    return _claims(kept, gaps), sections


def _gaps(profiles: pl.DataFrame) -> pl.DataFrame:
    """For each game, its skill, and the searchers' mean less the baselines' mean."""
    better, worse = (pl.col("agent").is_in(agents) for agents in (SEARCHERS, BASELINES))
    gaps = [pl.col(name).filter(better).mean() - pl.col(name).filter(worse).mean() for name in GAPS]
    return profiles.group_by("family", "game", maintain_order=True).agg(pl.col("skill").first(), *gaps)


def _published_gap(group: str, figure: str) -> float:
    better, worse = (
        np.mean([PUBLISHED[group][agent][FIGURES.index(figure)] for agent in agents])
        for agents in (SEARCHERS, BASELINES)
    )
    return float(better - worse)


def _mean(profiles: pl.DataFrame, agent: str, figure: str) -> Estimate | None:
    rows = profiles.filter(agent=agent)
    found = family_mean(rows, figure)
    if (
        found and figure == "win_rate" and found.low == found.high
    ):  # a sample with no wins does not prove a rate of 0
        return proportion(rows[figure])
    return found.clipped(0, 1) if found and figure != "mean_score" else found


def _claims(kept: Groups, gaps: Groups) -> list[Claim]:
    claims = []
    for upper, lower in PAIRS:
        leads = [contrast(gaps[upper], gaps[lower], name) for name in GAPS]
        evidence = (
            f"The gap is wider by {shown(leads[0])} in normalised score, and by {shown(leads[1])} in wins."
        )
        claims.append(
            Claim.above_zero(f"{upper} games set agents further apart than {lower} ones", evidence, *leads)
        )

    def lead(upper: tuple[str, str], lower: tuple[str, str], figure: str) -> Estimate | None:
        one, other = (kept[group].filter(agent=agent) for group, agent in (upper, lower))
        return contrast(one, other, figure)

    others = [agent for agent in PAPER_AGENTS if agent != "explorer"]
    ahead = [lead(("designed", "explorer"), ("designed", agent), "normalised_score") for agent in others]
    narrowest = min(filter(None, ahead), key=lambda gap: gap.value, default=None)
    idling = lead(("random", "do-nothing"), ("designed", "do-nothing"), "normalised_score")
    return [
        *claims,
        Claim.above_zero(
            "explorer is the strongest agent in designed games",
            f"Its normalised score leads the best of the others by {shown(narrowest)}.",
            *ahead,
        ),
        Claim.above_zero(
            "doing nothing fares better in random games than in designed ones",
            f"Its normalised score is higher there by {shown(idling)}.",
            idling,
        ),
    ]


def _separation(gaps: Groups) -> list[Block]:
    means = {
        group: {
            title: Cell(family_mean(games, name), _published_gap(group, name)) for name, title in GAPS.items()
        }
        | {"skill": Cell(family_mean(games, "skill"))}
        for group, games in gaps.items()
    }
    areas = {
        f"{upper} against {lower}": {
            title: Cell(contrast(gaps[upper], gaps[lower], name, auc=True))
            for name, title in {**GAPS, "skill": "skill"}.items()
        }
        for upper, lower in PAIRS
    }
    gap_note = (
        "A gap is the mean of explorer, mcts and ga, minus that of random and do-nothing; the paper's are "
        "worked out from its tables. Skill is the figure that ludolab's evaluate gives. Intervals are over "
        "games, with a designed game and its mutants counted as one."
    )
    area_note = (
        "The chance that a game of the first group has the higher figure: 0.5 is chance, and 1 is certain."
    )
    return [Table("Skill differentiation", means, note=gap_note), Table("AUC", areas, note=area_note)]


def _charts(kept: Groups) -> list[Block]:
    agents = list(PUBLISHED["designed"])

    def chart(title: str, figure: str, spec: str) -> Block:
        series = {group: [_mean(rows, agent, figure) for agent in agents] for group, rows in kept.items()}
        return bars(title, agents, series, spec=spec)

    return [chart("Normalised score", "normalised_score", ".1f"), chart("Win rate", "win_rate", ".0%")]


def _profiles(group: str, profiles: pl.DataFrame) -> Table:
    def ours(agent: str, figure: str) -> Estimate | float | None:
        if figure != "deviation":
            return _mean(profiles, agent, figure)
        variance = pl.col("mean_squared_score").mean() - pl.col("mean_score").mean() ** 2
        pooled: float | None = profiles.filter(agent=agent).select(variance.clip(0).sqrt()).item()
        return pooled

    titles = ("score", "deviation", "normalised", "wins", "entropy")
    rows = {
        agent: {
            title: Cell(ours(agent, name), paper)
            for title, name, paper in zip(titles, FIGURES, row, strict=True)
        }
        for agent, row in PUBLISHED[group].items()
    }
    return Table(f"{group.capitalize()} games", rows, (".1f", ".0f", ".2f", ".0%", ".2f"))


def _exclusions(trials: pl.DataFrame) -> Table:
    games = {group: trials.filter(group=group).unique("game")["excluded"] for group in PUBLISHED}
    rows = {
        "made": {group: Cell(len(why), PUBLISHED_COUNTS[group][0]) for group, why in games.items()},
        **{
            one: {group: Cell(why.to_list().count(one)) for group, why in games.items()} for one in EXCLUSIONS
        },
        "kept": {group: Cell(why.null_count(), PUBLISHED_COUNTS[group][1]) for group, why in games.items()},
    }
    return Table("Games", rows, ".0f", "A game is counted under the first rule that excludes it.")
