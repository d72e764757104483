"""The three unit sets of Mahlmann et al.: their balance in crps, and their uncertainty in rock-wars."""

import functools
import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

import ludolab
from ludolab.agents import agent
from ludolab.core.progress import Progress
from ludolab.core.streams import child_seed
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import PAPER_TRIALS, SampleSize
from ludolab.evaluation.selfplay import SelfPlay
from ludolab.measures.dynamics import tension
from ludolab.measures.estimates import Estimate, lowest_proportion, mean, proportion
from ludolab.measures.outcomes import mixed_battles, win_shares
from ludolab.report.charts import lines
from ludolab.studies.results import Block, Cell, Claim, Table, shown
from ludolab.studies.trials import TrialRunner

STATS = {"Table I": "table1", "Table II": "table2", "Table III": "table3"}
BALANCE = {"Table I": 0.0, "Table II": 0.24, "Table III": 0.57}
TENSION = {"Table I": 0.46, "Table II": 0.38, "Table III": 0.5}
HEURISTIC = "aggressive"
_TIMES = np.linspace(0, 1, 41)


@dataclass(frozen=True)
class Effort:
    searcher_trials: int  # of each battle; the heuristic always plays the paper's 200
    episodes: int  # of rock-wars
    rollouts: int


def battles(effort: Effort, seed: int, trial: tuple[str, str], progress: Progress) -> list[Any]:
    """What the mixed army takes of each trial [battle, trial]: 1 for a win, 0.5 for a draw, or 0."""
    unit_set, player = trial
    game = ludolab.load("crps", set={"stats": STATS[unit_set]})
    trials = PAPER_TRIALS if player == HEURISTIC else effort.searcher_trials
    pairings = mixed_battles(game.materials, game.players)
    mixed, shares = pairings[0][0], []
    for armies in pairings:
        own_seed = child_seed(seed, *armies)
        episodes = ludolab.simulate(
            game, player, episodes=trials, materials=armies, seed=own_seed, workers=1, progress=progress
        )
        shares.append(win_shares(episodes)[:, armies.index(mixed)])
    return shares


def uncertainties(effort: Effort, seed: int, trial: tuple[str, str], progress: Progress) -> list[Any]:
    """The entropy of the outcome through each episode of rock-wars."""
    unit_set, player = trial
    sample = SampleSize(effort.episodes, forecasts=effort.episodes, rollouts=effort.rollouts)
    game = ludolab.load("rock-wars", set={"stats": STATS[unit_set]})
    return SelfPlay(game, agent(player), sample, RunOptions(seed, progress=progress)).uncertainties


@dataclass(frozen=True)
class UnitSets:
    """Both are keyed by the unit set and the agent."""

    effort: Effort
    shares: Mapping[tuple[str, str], list[list[float]]]  # from `battles`
    curves: Mapping[tuple[str, str], list[list[float]]]  # from `uncertainties`

    @classmethod
    def play(cls, effort: Effort, runner: TrialRunner) -> Self:
        fought = list(itertools.product(STATS, (HEURISTIC, "mcts", "alpha-beta")))
        watched = list(itertools.product(STATS, (HEURISTIC, "mcts")))
        shares = runner.map(
            "Mixed against pure armies", functools.partial(battles, effort, runner.seed), fought
        )
        curves = runner.map(
            "Uncertainty in rock-wars", functools.partial(uncertainties, effort, runner.seed), watched
        )
        return cls(effort, dict(zip(fought, shares, strict=True)), dict(zip(watched, curves, strict=True)))

    def balance(self, name: str, player: str = HEURISTIC) -> Estimate:
        return lowest_proportion(list(np.equal(self.shares[name, player], 1)))

    def claims(self) -> list[Claim]:
        ours = {name: self.balance(name) for name in STATS}
        figures = ", ".join(map(shown, ours.values()))
        steps = [later - earlier for earlier, later in itertools.pairwise(ours.values())]
        return [
            Claim(
                "Tables I to III have a balance of 0.0, 0.24 and 0.57",
                all(ours[name].low <= published <= ours[name].high for name, published in BALANCE.items()),
                f"Under the heuristic they have {figures}. The paper's figures come from earlier work, "
                "which had no such heuristic, and it does not say how a battle is scored.",
            ),
            Claim.above_zero(
                "balance rises from Table I to Table III",
                f"The steps are {' and '.join(map(shown, steps))}.",
                *steps,
            ),
        ]

    def balance_section(self) -> list[Block]:
        players = dict.fromkeys(player for _, player in self.shares)
        by_agent = {
            name: {
                one: Cell(self.balance(name, one), BALANCE[name] if one == HEURISTIC else None)
                for one in players
            }
            for name in STATS
        }
        note = (
            f"The mixed army's win rate in the worst of its six battles, over {PAPER_TRIALS} trials "
            f"under the heuristic and {self.effort.searcher_trials} under the others."
        )
        return [Table("Balance", by_agent, note=note), self._battles(), self._readings()]

    def _battles(self) -> Table:
        fights = [f"{pure * 3}, ABC {seat}" for pure in "ABC" for seat in ("first", "second")]
        rows = {
            fight: {
                name: Cell(proportion(np.equal(self.shares[name, HEURISTIC][index], 1))) for name in STATS
            }
            for index, fight in enumerate(fights)
        }
        return Table("ABC's wins against", rows, ".0%", "Under the heuristic.")

    def _readings(self) -> Table:
        rows = {}
        for name in STATS:
            shares = np.array(self.shares[name, HEURISTIC])
            readings = {
                "ours": self.balance(name),
                "a draw counts half": lowest_proportion(list(shares)),
                "minimum before mean": proportion((shares == 1).min(axis=0)),
                "mean of the six": proportion((shares == 1).ravel()),
            }
            rows[name] = {title: Cell(reading) for title, reading in readings.items()}
        return Table("Readings of balance", rows, note="The same battles, scored in other plausible ways.")

    def uncertainty_section(self) -> list[Block]:
        players = dict.fromkeys(player for _, player in self.curves)
        charts = [
            lines(
                f"Uncertainty under {player}",
                _TIMES.tolist(),
                {name: self._mean_curve(name, player) for name in STATS},
                x_title="share of the game played",
                spec=".1f",
                span=(0, 1.05),
            )
            for player in players
        ]
        rows = {
            name: {
                one: Cell(self._tension(name, one), TENSION[name] if one == HEURISTIC else None)
                for one in players
            }
            for name in STATS
        }
        note = (
            f"{self.effort.episodes} episodes, with {self.effort.rollouts} roll-outs at each of up to 40 "
            "turns. The paper's figures are for one example each, with costs and money that it omits."
        )
        return [*charts, Table("Tension", rows, note=note)]

    def _tension(self, name: str, player: str) -> Estimate:
        return mean([tension(np.array(curve)) for curve in self.curves[name, player]]).clipped(0, 1)

    def _mean_curve(self, name: str, player: str) -> list[Estimate]:
        curves = [
            np.interp(_TIMES, np.linspace(0, 1, len(curve)), curve) for curve in self.curves[name, player]
        ]
        return [mean(heights).clipped(0, 1) for heights in np.transpose(curves)]
