"""Unit sets from scratch (after Mahlmann et al.): NSGA-II over every constant's whole range."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ludolab.balancing.evaluator import Gauge, Trial, figures_from
from ludolab.balancing.goal import Figures
from ludolab.balancing.parameters import Changes, Knob, Reals
from ludolab.balancing.search import Fix
from ludolab.core.diagnostics import LudolabError
from ludolab.core.streams import child_seed
from ludolab.evaluation.sample_sizes import Sample, Sampler
from ludolab.search.loop import Search

_POPULATION = 40
_RACING_EFFORT = 10
_LONG_GAME = 3000  # legal actions, summed over an episode of random play
_MOST_SETS = 8
_MEAN_BATTLE = 0.25  # most random sets never win their worst battle, so the others have to guide


@dataclass(frozen=True)
class Effort:
    evaluations: int  # unless the user gives a budget
    rough: Sample  # for each of them
    runners: int  # the best of them, which are raced on new seeds

    @classmethod
    def afforded(cls, sampler: Sampler) -> "Effort":
        if sampler.steps * sampler.branching > _LONG_GAME:
            return cls(400, Sample(episodes=6, trials=4, forecasts=2, rollouts=30), 8)
        return cls(1200, Sample(episodes=20, trials=12, forecasts=3, rollouts=30), 24)


def evolve(
    search: Search, judge: Gauge, aims: Sequence[str], knobs: Sequence[Knob], effort: Effort, seed: int
) -> tuple[Fix, list[Fix]]:
    """The game as it is, and the best sets found: one, or for several aims a front of them.

    `judge` gives the confirmed figures. The search itself uses small samples of the aims alone.
    """
    battles = [figure for figure in judge.figures if figure.startswith("battle.") and "balance" in aims]
    rough = replace(judge, figures=[*aims, *battles], samples=[effort.rough])

    def measure(stage: str, gauge: Gauge, trials: list[Trial]) -> list[Figures | None]:
        seeded = [replace(trial, seed=child_seed(seed, "unit sets", stage)) for trial in trials]
        return [one.value and figures_from(one.value) for one in search.evaluate(stage, gauge, seeded)]

    def merit(figures: Figures | None) -> list[float]:
        if not figures:
            return [-np.inf] * len(aims)
        guide = _MEAN_BATTLE * sum(figures[battle].value for battle in battles) / max(len(battles), 1)
        return [figures[aim].value + guide * (aim == "balance") for aim in aims]

    optimiser = _Genetic(knobs, len(aims), seed)
    for size in search.batches("Evolving", _POPULATION):
        sets = optimiser.ask(size)
        optimiser.tell([merit(one) for one in measure("evolve", rough, list(map(Trial, sets)))])

    runners = [optimiser.sets[index] for index in _leaders(np.array(optimiser.merits), effort.runners)]
    raced = np.array(
        [merit(one) for one in measure("Racing", rough, [Trial(s, effort=_RACING_EFFORT) for s in runners])]
    )
    front = _front(raced)
    kept = [{}, *(runners[index] for index in _spread(raced, front, _MOST_SETS if len(aims) > 1 else 1))]
    confirmed = measure("Confirming", judge, list(map(Trial, kept)))
    checked = measure("Checking", judge, [Trial(one, second_opinion=True) for one in kept])
    fixes = [
        Fix(one, figures, second)
        for one, figures, second in zip(kept, confirmed, checked, strict=True)
        if figures
    ]
    if len(fixes) < 2 or fixes[0].changes:
        why = next(outcome.failure for outcome in search.history() if outcome.failure)
        raise LudolabError(f"{judge.game.name} could not be measured: {why}")
    return fixes[0], fixes[1:]


class _Genetic:
    def __init__(self, knobs: Sequence[Knob], aims: int, seed: int) -> None:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = optuna.samplers.NSGAIISampler(
            population_size=_POPULATION, seed=child_seed(seed, "evolution") % 2**32
        )
        self._study = optuna.create_study(sampler=sampler, directions=["maximize"] * aims)
        self._space = {
            knob.name: optuna.distributions.IntDistribution(0, len(knob.choices) - 1) for knob in knobs
        }
        self._knobs = knobs
        self.sets: list[Changes] = []
        self.merits: list[list[float]] = []

    def ask(self, count: int) -> list[Changes]:
        genes = [self._study.ask(dict(self._space)).params for _ in range(count)]
        self.sets += [{knob.name: knob.choices[own[knob.name]] for knob in self._knobs} for own in genes]
        return self.sets[-count:]

    def tell(self, merits: Sequence[list[float]]) -> None:
        for merit in merits:
            self._study.tell(len(self.merits), np.maximum(merit, -1e30).tolist())
            self.merits.append(merit)


def _front(merits: Reals) -> list[int]:
    """The rows that no other beats, without repeats, in falling order of the first aim."""
    front: list[int] = []
    for index in np.lexsort(-merits.T[::-1]).tolist():
        if not (merits[front] >= merits[index]).all(axis=1).any():
            front.append(index)
    return front


def _spread(merits: Reals, front: list[int], count: int) -> list[int]:
    """Some of a front: its first, and then whichever lies farthest from those taken."""
    scaled = merits[front] / np.maximum(np.ptp(merits[front], axis=0), 1e-9)
    taken = [0]
    while len(taken) < min(count, len(front)):
        taken.append(int(np.linalg.norm(scaled[:, None] - scaled[taken], axis=2).min(axis=1).argmax()))
    return [front[index] for index in sorted(taken)]


def _leaders(merits: Reals, count: int) -> list[int]:
    """The front, then the front of the rest, and so on."""
    left, taken = np.arange(len(merits)), list[int]()
    while len(taken) < count and len(left):
        front = _spread(merits[left], _front(merits[left]), count - len(taken))
        taken += left[front].tolist()
        left = np.delete(left, front)
    return taken
