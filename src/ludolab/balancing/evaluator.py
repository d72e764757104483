"""Measures a variant of a game: exactly if it can be solved, and otherwise by playing it."""

import contextlib
import inspect
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
from scipy.special import ndtri

from ludolab.agents import agent
from ludolab.arena.episodes import Series
from ludolab.balancing.base_evaluator import BaseEvaluator, Failure, Trial
from ludolab.balancing.default_goal import STALEMATES
from ludolab.balancing.goal import Estimates
from ludolab.balancing.parameters import Changes, Reals
from ludolab.balancing.proposer import CONFIRMING_EFFORT
from ludolab.balancing.unit_costs import EXCLUDING, UnitCostExperiment
from ludolab.core.diagnostics import LudolabError, UsageError
from ludolab.core.game import Game
from ludolab.core.lazy import lazy
from ludolab.core.player import Agent
from ludolab.core.progress import Progress
from ludolab.evaluation.metagame import measured_rates
from ludolab.evaluation.metrics import Metric, family_of, measured_classes, measured_materials, metrics_of
from ludolab.evaluation.playouts import Counts, Playouts
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import SampleSize
from ludolab.evaluation.selfplay import SelfPlay
from ludolab.measures import outcomes
from ludolab.measures.estimates import ERROR_RATE, Estimate, wilson
from ludolab.search.loop import Search
from ludolab.sgdl.game import SgdlGame
from ludolab.sheets.formulas import DerivedStats
from ludolab.solvers.limits import TooLarge
from ludolab.solvers.optimal import over_seats
from ludolab.solvers.tree import needs_mixed_strategies
from ludolab.solvers.variants import Variants

Fitness = Callable[..., float | Estimate]
NamedEstimates = Iterator[tuple[str, Estimate]]

SOLVABLE = ("rate", "side", "floor", "seat", "battle", "stalemates")  # the families that the solver can give
_ROOM = 500_000  # positions that one matchup of a variant may always have
_MIXED_PLAY = (
    "Values without an interval are for equilibrium play by both sides, solved to about a tenth of a point. "
    "If some wins pay more than others, a share of wins is the share of all winnings."
)
_UNIT_COST_EPISODES = 2  # times the usual number, since an episode tests only one class for each seat


@dataclass
class Evaluator(BaseEvaluator):
    """A function from a trial to its estimates. Threads may share it, and it can be sent to a cluster."""

    game: Game
    metrics: Sequence[str]
    agents: Sequence[Agent]  # the one that plays, and any that gives a second opinion
    samples: Sequence[SampleSize]  # for each of them
    budget: int
    max_ticks: int | None = None
    positions: int = 0  # of the game as it is, if it is to be solved exactly
    experiment: UnitCostExperiment | None = None
    functions: Mapping[str, Fitness] = field(default_factory=dict)
    playouts: Playouts | None = None  # in place of solving, where the players have nothing to choose
    playout_episodes: int = 0  # of each matchup
    derived: DerivedStats = field(default_factory=DerivedStats)

    @lazy
    def _variants(self) -> Variants:
        most = max(2 * self.positions, _ROOM)  # so that one huge candidate cannot stall the search
        return Variants(self.game, max_states=most)

    @lazy
    def _registry(self) -> dict[str, Metric]:
        return metrics_of(self.game, agents_named_in(self.metrics))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, one.name) for one in fields(self))

    def is_solved(self, metric: str) -> bool:
        """Whether it comes from the matchups alone, with no agent."""
        return bool(self.positions or self.playouts) and family_of(metric) in SOLVABLE

    @property
    def plays(self) -> bool:
        """Whether any metric depends on who plays."""
        return not all(self.is_solved(metric) or metric in self.functions for metric in self.metrics)

    def depends_on_player(self, metric: str) -> bool:
        """Whether it is measured with the search's own player."""
        return not (self.is_solved(metric) or metric in self.functions or any(agents_named_in([metric])))

    @property
    def players(self) -> int:
        return self.game.players

    @property
    def second_agent(self) -> str | None:
        return self.agents[1].name if self.plays and len(self.agents) > 1 else None

    def has_unknown_scale(self, metric: str) -> bool:
        return metric in self.functions

    def measure(self, search: Search, stage: str, trials: Sequence[Trial]) -> list[Estimates | Failure]:
        outcomes = search.evaluate(stage, self, trials)
        return [self._failure(one.failure) if one.failure else estimates_from(one.value) for one in outcomes]

    def _failure(self, text: str) -> Failure:
        kind, _, reason = text.partition(": ")
        error = LudolabError(f"{self.game.name} could not be measured: {text}")
        return Failure(reason or kind, error, kind == TooLarge.__name__)

    def method(self, evaluations: int) -> str:
        played = (
            f" {self.agents[0].name} played. The values after the changes come from games that had no part "
            "in choosing them, with 95% intervals."
        )
        return self._solving_method(evaluations) + played * self.plays

    def _solving_method(self, evaluations: int) -> str:
        told = [f"{evaluations:,} measurements."]
        if self.playouts and any(map(self.is_solved, self.metrics)):
            told.append(
                f"Each matchup was played up to {self.playout_episodes * CONFIRMING_EFFORT:,} times "
                "to confirm. The players had nothing to choose, so luck is the only error. Intervals are 95%."
            )
        elif any(map(self.is_solved, self.metrics)):
            told.append(
                _MIXED_PLAY
                if needs_mixed_strategies(self.game)
                else "Values without an interval are exact, for optimal play by both sides."
            )
        return " ".join(told)

    def with_derived(self, changes: Changes) -> Changes:
        """The changes, and those that a sheet's formulas make of them."""
        return self.derived(changes, self.game.source.settings) if changes else changes

    def variant(self, changes: Changes) -> Game:
        return self.game.with_values(self.with_derived(changes))

    def solve_start(self, workers: int | None, progress: Progress) -> None:
        """Solve the game as it is, if it is to be solved. Raises `Stalemate` if that would take long."""
        if self.positions:
            self._variants.outlook({}, workers=workers, progress=progress)

    def __call__(self, trial: Trial, progress: Progress) -> dict[str, Estimate]:
        played, wanted = self._self_play(trial, progress), self._wanted(trial)
        if trial.excluding:
            return dict(self._worth(trial, played))
        found: dict[str, Estimate] = {}
        if any(map(self.is_solved, wanted)):
            whole = replace(trial, changes=self.with_derived(trial.changes))
            found.update(
                self._played_out(whole, progress) if self.playouts else self._solved(whole.changes, progress)
            )
            found["seat.2"] = found["seat.1"].scaled(-1, 1)
        found.update(
            self._experiments(trial, played, [name for name in wanted if name not in self.functions])
        )
        found |= {name: _call(function, played.game, trial.seed) for name, function in self.functions.items()}
        return {name: found.get(name) or self._registry[name].estimate(played) for name in wanted}

    def _wanted(self, trial: Trial) -> Sequence[str]:
        return self.metrics

    def _self_play(self, trial: Trial, progress: Progress) -> SelfPlay:
        sample = self.samples[trial.second_opinion].times(trial.effort)
        options = RunOptions(trial.seed, self.budget, self.max_ticks, progress=progress)
        return SelfPlay(self.variant(trial.changes), self.agents[trial.second_opinion], sample, options)

    def _experiments(self, trial: Trial, played: SelfPlay, wanted: Sequence[str]) -> NamedEstimates:
        """Those of the metrics that need games of their own."""
        if any(family_of(name) == "worth" for name in wanted):
            yield from self._worth(trial, played)

    def _ordered_play(self, trial: Trial, played: SelfPlay) -> SelfPlay:
        """Self-play in the version of the game in which each side buys what it is ordered to."""
        assert self.experiment
        values = {**self.with_derived(trial.changes), **(EXCLUDING if trial.excluding else {})}
        return replace(played, game=self.experiment.trial.with_values(values))

    def _solved(self, changes: Changes, progress: Progress) -> NamedEstimates:
        by_seat, undecided = self._variants.outlook(changes, workers=1, progress=progress)
        values, materials = {"seat.1": by_seat.mean(), STALEMATES.metric: undecided}, self.game.materials
        if len(materials) > 1:
            matrix = over_seats(by_seat)
            values |= {f"rate.{name}": rate for name, rate in measured_rates(self.game, matrix).items()}
            for index, row in enumerate(matrix):
                others = np.delete(row, index)
                values |= {f"side.{index + 1}": others.mean(), f"floor.{index + 1}": others.min()}
            battles = outcomes.mixed_battles(materials, 2)
            for number, battle in enumerate(battles, 1):
                values[f"battle.{number}"] = (
                    by_seat[battle] if battle[0] == battles[0][0] else 1 - by_seat[battle]
                )
        return ((name, Estimate.exactly(value)) for name, value in values.items())

    def _played_out(self, trial: Trial, progress: Progress) -> NamedEstimates:
        assert self.playouts
        tally = self.playouts.tally(
            trial.changes, self.playout_episodes * trial.effort, trial.seed, 1, progress
        )
        yield "seat.1", tally.first_seat
        yield STALEMATES.metric, tally.undecided
        kept = measured_materials(self.game)
        shares, episodes = tally.shares[np.ix_(kept, kept)], tally.episodes[np.ix_(kept, kept)]
        is_other = ~np.eye(len(kept), dtype=bool)
        for name in measured_classes(self.game):
            holds = np.array([name in self.game.materials[index] for index in kept])
            weights = np.outer(holds, np.ones(len(kept))) / holds.sum() / len(kept)
            yield f"rate.{name}", _weighted(shares, episodes, weights)
        for place, index in enumerate(kept):
            if (side := f"side.{index + 1}") in self.metrics:
                own = np.outer(~is_other[place], is_other[place])
                yield side, _weighted(shares, episodes, own / own.sum())
            others = np.delete(np.arange(tally.materials), index)
            worst = others[tally.shares[index, others].argmin()]
            yield f"floor.{index + 1}", wilson(tally.shares[index, worst], tally.episodes[index, worst])

    def _worth(self, trial: Trial, played: SelfPlay) -> NamedEstimates:
        ordered = self._ordered_play(trial, played)
        game, options = ordered.game, ordered.options
        assert self.experiment
        assert isinstance(game, SgdlGame)
        materials = (played.battles[0][0],) * 2 if played.battles else None
        episodes = ordered.sample.episodes * _UNIT_COST_EPISODES
        series = Series(game, (ordered.agent,) * game.players, episodes, options.seed, materials)
        worth = self.experiment.worth(game, options.play("unit costs", [series]))
        return ((f"worth.{name}", estimate) for name, estimate in worth.items())


def agents_named_in(metrics: Iterable[str]) -> Iterator[str]:
    """The agents of names such as `mcts.win_rate`."""
    for family in dict.fromkeys(map(family_of, metrics)):
        with contextlib.suppress(UsageError):
            if ":" not in family and agent(family):
                yield family


def _weighted(shares: Reals, episodes: Counts, weights: Reals) -> Estimate:
    """A weighted mean of matchups. Each gets one extra win and loss, so that no interval has zero width."""
    softened = (shares * episodes + 1) / (episodes + 2)
    variances = np.triu((weights - weights.T) ** 2 * softened * (1 - softened) / (episodes + 2), 1)
    value, margin = float((weights * shares).sum()), float(ndtri(1 - ERROR_RATE / 2) * variances.sum() ** 0.5)
    return Estimate(value, value - margin, value + margin, int(episodes[weights > 0].sum())).clipped(0, 1)


def _call(function: Fitness, game: Game, seed: int) -> Estimate:
    answer = function(game, seed=seed) if "seed" in inspect.signature(function).parameters else function(game)
    estimate = answer if isinstance(answer, Estimate) else Estimate.exactly(answer)
    if not math.isfinite(estimate.value):
        raise ValueError(f"the function returned {estimate.value}")
    return estimate


def estimates_from(stored: Mapping[str, Mapping[str, Any]]) -> dict[str, Estimate]:
    """Read an evaluator's answer from the JSON in which a search stores it."""
    return {name: Estimate.from_json(parts) for name, parts in stored.items()}
