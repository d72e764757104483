"""Mahlmann et al.'s Tables I to V and Figure 4, and the cell that they left empty: rock-wars under MCTS."""

import functools
import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from random import Random

import numpy as np
import polars as pl

import ludolab
from ludolab.agents import agent
from ludolab.core.game import Game
from ludolab.core.progress import Progress
from ludolab.core.streams import child_seed
from ludolab.evaluation.metrics import METRICS
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import SampleSize
from ludolab.evaluation.selfplay import SelfPlay
from ludolab.measures.estimates import Estimate, mean, proportion
from ludolab.studies import unit_sets
from ludolab.studies.results import Block, Cell, Claim, Study, Table, shown
from ludolab.studies.statistics import correlation
from ludolab.studies.trials import TrialRunner

PAPER = (
    "Mahlmann, Togelius and Yannakakis (2011), Modelling and evaluation of complex scenarios with the "
    "Strategy Game Description Language."
)
FIGURES = {"tension": "tension", "balance": "balance", "lead_changes": "lead changes", "length": "turns"}
PAIRS = tuple(itertools.combinations(FIGURES, 2))
SURVEYS = {  # the game and the agent of each
    "crps, heuristic": ("crps", "aggressive"),
    "crps, mcts": ("crps", "mcts"),
    "rock-wars, heuristic": ("rock-wars", "aggressive"),
    "rock-wars, mcts": ("rock-wars", "mcts"),
}
CORRELATIONS = {  # Tables IV and V, in the order of PAIRS
    "crps, heuristic": (0.04, -0.08, -0.12, 0.01, -0.1, -0.17),
    "crps, mcts": (0.17, 0.09, -0.16, 0.19, -0.36, -0.53),
    "rock-wars, heuristic": (0.01, 0.22, 0.03, 0.02, -0.03, -0.19),
}
TURNS = {"crps, heuristic": 20, "crps, mcts": 60}


@dataclass(frozen=True)
class Survey:
    """How many random configurations, and how much each is played."""

    configurations: int
    sample: SampleSize
    budget: int = 2000  # forward-model steps a move


@dataclass(frozen=True)
class Effort:
    surveys: tuple[Survey, ...]  # in the order of SURVEYS
    unit_sets: unit_sets.Effort


_PAPER_SAMPLE = SampleSize(episodes=200, trials=200, forecasts=10, rollouts=1000)
EFFORTS = {
    "quick": Effort(
        (
            Survey(200, SampleSize(episodes=4, trials=2, forecasts=1, rollouts=30)),
            Survey(60, SampleSize(episodes=2, trials=1, forecasts=1, rollouts=30), budget=500),
            Survey(30, SampleSize(episodes=1, trials=1, forecasts=1, rollouts=10)),
            Survey(10, SampleSize(episodes=1, trials=1, forecasts=1, rollouts=10), budget=100),
        ),
        unit_sets.Effort(searcher_trials=5, episodes=3, rollouts=30),
    ),
    "default": Effort(
        (
            Survey(7000, SampleSize(episodes=4, trials=3, forecasts=2, rollouts=20)),
            Survey(900, SampleSize(episodes=3, trials=2, forecasts=2, rollouts=20), budget=1000),
            Survey(675, SampleSize(episodes=2, trials=2, forecasts=1, rollouts=10)),
            Survey(60, SampleSize(episodes=1, trials=1, forecasts=1, rollouts=10), budget=300),
        ),
        unit_sets.Effort(searcher_trials=40, episodes=10, rollouts=100),
    ),
    "full": Effort(
        tuple(Survey(count, _PAPER_SAMPLE) for count in (7000, 900, 675, 675)),
        unit_sets.Effort(searcher_trials=200, episodes=100, rollouts=1000),
    ),
}


def configuration(game: Game, seed: int) -> Game:
    """The game with each constant drawn uniformly from its range."""
    rng = Random(seed)
    return game.with_values({one.name: rng.choice(one.choices) for one in game.parameters if one.choices})


def measure(game: Game, player: str, survey: Survey, seed: int, progress: Progress) -> dict[str, float]:
    """Four of the figures that `ludolab.evaluate` gives, with none of the play that its others need."""
    conditions = RunOptions(seed, survey.budget, progress=progress)
    played = SelfPlay(configuration(game, seed), agent(player), survey.sample, conditions)
    return {name: METRICS[name].estimate(played).value for name in FIGURES}


def run(effort: Effort, runner: TrialRunner) -> Study:
    surveyed, sizes = {}, []
    for (title, (name, player)), survey in zip(SURVEYS.items(), effort.surveys, strict=True):
        seeds = [child_seed(runner.seed, name, number) for number in range(survey.configurations)]
        trial = functools.partial(measure, ludolab.load(name), player, survey)
        surveyed[title] = pl.DataFrame(runner.map(f"Sampling {title}", trial, seeds))
        sizes.append(f"{survey.configurations:,} ({title})")
    sets = unit_sets.UnitSets.play(effort.unit_sets, runner)
    method = (
        f"The correlations are over random configurations: {', '.join(sizes)}. Each is played as much as the "
        "table of effort says. The heuristic is the agent named aggressive."
    )
    sections: dict[str, list[Block]] = {
        "Tables I to III: the balance of three unit sets": sets.balance_section(),
        "Tables IV and V: how the measures go together": [
            _correlations(surveyed),
            _means(surveyed),
            _efforts(effort),
        ],
        "Figure 4: uncertainty in rock-wars": sets.uncertainty_section(),
    }
    trials = pl.concat(
        rows.select(pl.lit(title).alias("survey"), pl.all()) for title, rows in surveyed.items()
    )
    return Study(
        "sgdl", PAPER, method, effort, runner.seed, [*sets.claims(), *_claims(surveyed)], sections, trials
    )


Surveyed = Mapping[str, pl.DataFrame]


def _claims(surveyed: Surveyed) -> list[Claim]:
    def signed(statement: str, sign: int, pair: tuple[str, str], *titles: str) -> Claim:
        found = {title: correlation(*surveyed[title].select(pair)) for title in titles}
        evidence = "; ".join(f"{shown(r)} in {title}" for title, r in found.items())
        return Claim.above_zero(
            statement, f"r is {evidence}.", *(r and r.scaled(sign) for r in found.values())
        )

    crps = ("crps, heuristic", "crps, mcts")
    quick, searching = (_mean(surveyed[title], "length") for title in crps)
    return [
        signed("longer games have fewer lead changes a turn", -1, ("lead_changes", "length"), *CORRELATIONS),
        signed(
            "in rock-wars, tension goes with lead changes",
            1,
            ("tension", "lead_changes"),
            "rock-wars, heuristic",
        ),
        signed("in crps, longer games are less tense", -1, ("tension", "length"), *crps),
        Claim.above_zero(
            "games of crps last longer under MCTS than under the heuristic",
            f"They last {searching:.0f} and {quick:.0f} turns; the paper has 60 and 20.",
            searching - quick,
        ),
    ]


def _mean(rows: pl.DataFrame, name: str) -> Estimate:
    return proportion(rows[name]) if name == "balance" else mean(rows[name]).clipped(0, np.inf)


def _correlations(surveyed: Surveyed) -> Table:
    def cell(title: str, pair: tuple[str, str]) -> Cell:
        published = CORRELATIONS[title][PAIRS.index(pair)] if title in CORRELATIONS else None
        return Cell(correlation(*surveyed[title].select(pair)), published)

    rows = {
        " and ".join(FIGURES[name] for name in pair): {title: cell(title, pair) for title in surveyed}
        for pair in PAIRS
    }
    note = (
        "Pearson's r. The paper calls tension uncertainty. With fewer trials than the paper's, each "
        "configuration's figures are noisier, and that pulls a correlation towards 0."
    )
    return Table("Correlations", rows, note=note)


def _means(surveyed: Surveyed) -> Table:
    rows = {
        title: {
            heading: Cell(_mean(rows, name), TURNS.get(title) if name == "length" else None)
            for name, heading in FIGURES.items()
        }
        for title, rows in surveyed.items()
    }
    return Table("Means", rows, (".2f", ".3f", ".3f", ".0f"))


def _efforts(effort: Effort) -> Table:
    rows = {
        title: {
            "configurations": Cell(survey.configurations),
            "trials a battle": Cell(survey.sample.trials),
            "episodes": Cell(survey.sample.episodes),
            "for tension": Cell(survey.sample.forecasts),
            "roll-outs": Cell(survey.sample.rollouts),
            "steps a move": Cell(survey.budget if player == "mcts" else None),
        }
        for (title, (_, player)), survey in zip(SURVEYS.items(), effort.surveys, strict=True)
    }
    note = "The paper sampled 7,000, 900, 675 and none, with 200 trials a battle and 1,000 roll-outs a turn."
    return Table("Effort", rows, ",.0f", note)
