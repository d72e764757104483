"""Evolves unit sets from scratch (after Mahlmann et al.), by NSGA-II over each parameter's whole range."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ludolab.balancing.base_evaluator import Trial
from ludolab.balancing.evaluator import Evaluator, estimates_from
from ludolab.balancing.goal import Estimates
from ludolab.balancing.parameters import Changes, Reals, Tunable
from ludolab.balancing.search import Fix
from ludolab.core.diagnostics import LudolabError
from ludolab.core.streams import child_seed
from ludolab.evaluation.metrics import family_of
from ludolab.evaluation.sample_sizes import SampleSize, SampleSizer
from ludolab.search.loop import Search

_POPULATION = 40
_RACING_EFFORT = 10
_LONG_GAME = 3000  # legal actions, summed over an episode of random play
_MOST_SETS = 8
_MEAN_BATTLE = 0.25  # weight of the mean battle; the worst is never won by most random sets


@dataclass(frozen=True)
class Effort:
    evaluations: int  # unless the user gives a budget
    rough: SampleSize  # for each of them
    finalists: int  # the best of them, which are raced on new seeds

    @classmethod
    def affordable(cls, sizer: SampleSizer) -> "Effort":
        if sizer.steps * sizer.branching > _LONG_GAME:
            return cls(400, SampleSize(episodes=6, trials=4, forecasts=2, rollouts=30), 8)
        return cls(1200, SampleSize(episodes=20, trials=12, forecasts=3, rollouts=30), 24)


def evolve(
    search: Search,
    evaluator: Evaluator,
    objectives: Sequence[str],
    params: Sequence[Tunable],
    effort: Effort,
    seed: int,
) -> tuple[Fix, list[Fix]]:
    """The game as it is, and the best sets found: one, or for several objectives a front of them.

    `evaluator` gives the confirmed metrics. The search itself uses small samples of the objectives alone.
    """
    import optuna  # slow to import, and needed only here

    battles = [name for name in evaluator.metrics if family_of(name) == "battle" and "balance" in objectives]
    rough = replace(evaluator, metrics=[*objectives, *battles], samples=[effort.rough])

    def measure(
        stage: str, evaluator: Evaluator, sets: Sequence[Changes], **how: Any
    ) -> list[Estimates | None]:
        trials = [Trial(one, child_seed(seed, "unit sets", stage), **how) for one in sets]
        return [one.value and estimates_from(one.value) for one in search.evaluate(stage, evaluator, trials)]

    def fitness(estimates: Estimates | None) -> list[float]:
        if not estimates:
            return [-np.inf] * len(objectives)
        guide = _MEAN_BATTLE * sum(estimates[battle].value for battle in battles) / max(len(battles), 1)
        return [estimates[objective].value + guide * (objective == "balance") for objective in objectives]

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.NSGAIISampler(
        population_size=_POPULATION, seed=child_seed(seed, "evolution") % 2**32
    )
    study = optuna.create_study(sampler=sampler, directions=["maximize"] * len(objectives))
    space = {one.name: optuna.distributions.IntDistribution(0, len(one.choices) - 1) for one in params}
    sets, fitnesses = list[Changes](), list[list[float]]()
    for size in search.batches("Evolving", _POPULATION):
        genomes = [study.ask(dict(space)).params for _ in range(size)]
        sets += [{one.name: one.choices[genes[one.name]] for one in params} for genes in genomes]
        for found in map(fitness, measure("evolve", rough, sets[-size:])):
            study.tell(len(fitnesses), np.maximum(found, -1e30).tolist())
            fitnesses.append(found)

    finalists = [sets[index] for index in _leaders(np.array(fitnesses), effort.finalists)]
    raced = np.array(list(map(fitness, measure("Racing", rough, finalists, effort=_RACING_EFFORT))))
    best = _spread(raced, _front(raced), _MOST_SETS if len(objectives) > 1 else 1)
    kept = [{}, *(finalists[index] for index in best)]
    confirmed = measure("Confirming", evaluator, kept)
    checked = measure("Checking", evaluator, kept, second_opinion=True)
    fixes = [
        Fix(one, found, second) for one, found, second in zip(kept, confirmed, checked, strict=True) if found
    ]
    if len(fixes) < 2 or fixes[0].changes:
        why = next(outcome.failure for outcome in search.history() if outcome.failure)
        raise LudolabError(f"{evaluator.game.name} could not be measured: {why}")
    return fixes[0], fixes[1:]


def _front(fitnesses: Reals) -> list[int]:
    """The Pareto front: the rows that no other dominates, best first by the first objective."""
    front: list[int] = []
    for index in np.lexsort(-fitnesses.T[::-1]).tolist():
        if not (fitnesses[front] >= fitnesses[index]).all(axis=1).any():
            front.append(index)
    return front


def _spread(fitnesses: Reals, front: list[int], count: int) -> list[int]:
    """Farthest-point sampling of a front, starting from its first row."""
    scaled = fitnesses[front] / np.maximum(np.ptp(fitnesses[front], axis=0), 1e-9)
    taken = [0]
    while len(taken) < min(count, len(front)):
        taken.append(int(np.linalg.norm(scaled[:, None] - scaled[taken], axis=2).min(axis=1).argmax()))
    return [front[index] for index in sorted(taken)]


def _leaders(fitnesses: Reals, count: int) -> list[int]:
    """The best rows by non-dominated sorting: the front, then the front of the rest, and so on."""
    left, taken = np.arange(len(fitnesses)), list[int]()
    while len(taken) < count and len(left):
        front = _spread(fitnesses[left], _front(fitnesses[left]), count - len(taken))
        taken += left[front].tolist()
        left = np.delete(left, front)
    return taken
