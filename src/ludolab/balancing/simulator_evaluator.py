"""The goal and the evaluator for balancing a user's own simulator."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ludolab.balancing.base_evaluator import BaseEvaluator, Failure, Trial
from ludolab.balancing.configuration import DEFAULT, own_targets, target_name
from ludolab.balancing.default_goal import SAMPLED_TOLERANCE, UNDECIDED
from ludolab.balancing.goal import Estimates, Goal, Target
from ludolab.balancing.parameters import Tunable
from ludolab.balancing.proposer import CONFIRMING_EFFORT
from ludolab.evaluation.effort import Effort
from ludolab.external.metrics import DRAWS, SideMetric, metrics_of_sides
from ludolab.external.playing import Request, Sample, Sampler, checked_rounds
from ludolab.external.simulator import Simulator, SimulatorError
from ludolab.measures.estimates import proportion
from ludolab.search.loop import Search

_ERRORS_A_TOLERANCE = 3  # standard errors of a confirmed metric


@dataclass
class SimulatorEvaluator(BaseEvaluator):
    game: Simulator
    metrics: dict[str, SideMetric]
    rounds: int  # at an effort of 1

    def __post_init__(self) -> None:
        self.sampler = Sampler(self.game)

    def measure(self, search: Search, stage: str, trials: Sequence[Trial]) -> list[Estimates | Failure]:
        requests = [Request(trial.changes, trial.seed, self.rounds * trial.effort) for trial in trials]
        return [
            Failure(str(found), found) if isinstance(found, SimulatorError) else self._estimates(found)
            for found in self.sampler.samples(search, stage, requests)
        ]

    def method(self, evaluations: int) -> str:
        return (
            f"{self.sampler.calls:,} matches were simulated. The values after the changes come from matches "
            "that had no part in choosing them, with 95% intervals."
        )

    def _estimates(self, sample: Sample) -> Estimates:
        found = {name: proportion(metric.results(sample)) for name, metric in self.metrics.items()}
        return found | {UNDECIDED.metric: sample.drawn}


def configure_simulator(
    simulator: Simulator, texts: Sequence[str], tolerance: float | None, episodes: int | None, effort: Effort
) -> tuple[Goal, SimulatorEvaluator]:
    """By default each side must win half of its matches against the others."""
    names, margin = simulator.side_names, tolerance or SAMPLED_TOLERANCE
    metrics = metrics_of_sides(names, with_matchups=any("matchup" in target_name(text) for text in texts))
    known = {
        name: Target(name, one.title, tolerance=margin, about=one.sides, is_wins=name != DRAWS)
        for name, one in metrics.items()
    }
    even = [
        replace(
            target,
            low=0.5 - margin,
            high=0.5 + margin,
            problems=(f"{name} is too weak", f"{name} is too strong"),
        )
        for name in (names if DEFAULT in texts else ())
        for target in [known[f"side.{name}"]]
    ]
    chosen = {target.metric: target for target in (*even, *own_targets(texts, known))}
    needed = max(
        (_ERRORS_A_TOLERANCE * 0.5 / target.tolerance) ** 2 / metrics[name].per_round / CONFIRMING_EFFORT
        for name, target in chosen.items()
    )
    rounds = math.ceil(episodes / 2 if episodes else needed * effort.breadth)
    checked_rounds(rounds * CONFIRMING_EFFORT, len(names))
    evaluator = SimulatorEvaluator(simulator, {name: metrics[name] for name in chosen}, rounds)
    return Goal([*chosen.values(), *[UNDECIDED] * (DRAWS not in chosen)]), evaluator


def with_owners(params: Sequence[Tunable], sides: Sequence[str]) -> list[Tunable]:
    """A parameter belongs to the sides that it names, as `aggro_damage` does. One that names none may be
    any side's."""
    words = {side: _words(side) for side in sides}
    return [
        replace(
            param, owners=tuple(side for side in sides if words[side] in _words(param.name)) or tuple(sides)
        )
        for param in params
    ]


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name)
    return f" {' '.join(spaced.casefold().split())} "
