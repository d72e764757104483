"""Sensitivity analysis: which single changes to probe first, and what effect each has."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ludolab.balancing.goal import Estimates, Goal, Target
from ludolab.balancing.parameters import Changes, Tunable
from ludolab.core.source import Value
from ludolab.measures.estimates import Estimate

Measured = tuple[Changes, Estimates]

_SHARE = 0.4  # of the budget, at most
_EXACT_SIZES, _SAMPLED_SIZES = (0.1, 0.35), (0.5,)  # of a shift: noise would hide a small one
_EXACT_PARAMS, _SAMPLED_PARAMS = 48, 24
_PARAMS_PER_TARGET = 3  # if that comes to more


@dataclass(frozen=True)
class Sensitivity:
    """What one change alone does to the metric that it moves most."""

    name: str
    value: Value
    target: Target
    shift: Estimate


def choose_probes(
    params: Sequence[Tunable], goal: Goal, start: Estimates, evaluations: int
) -> tuple[list[Tunable], list[Changes]]:
    """The parameters that the budget allows the search to change, and the single changes that probe them."""
    sizes, most = (
        (_SAMPLED_SIZES, _SAMPLED_PARAMS) if goal.errors(start).any() else (_EXACT_SIZES, _EXACT_PARAMS)
    )
    most = max(most, _PARAMS_PER_TARGET * sum(not target.is_guard for target in goal.targets))
    pairs = max(int(evaluations * _SHARE / 2), 1)  # each size is tried down and up
    if pairs < len(sizes) * min(len(params), most):
        sizes = (sum(sizes) / len(sizes),)
    chosen = {param.name for param in _by_priority(params, goal, start)[: min(most, pairs)]}
    kept = [param for param in params if param.name in chosen]
    return kept, [{param.name: value} for param in kept for value in param.probes(sizes)]


def _by_priority(params: Sequence[Tunable], goal: Goal, start: Estimates) -> list[Tunable]:
    """Prices first, then the stats of the classes that miss their targets, then tables.

    Each further parameter of a class has a lower priority, so that every class gets some.
    """
    misses = np.maximum(goal.gaps(goal.values(start)) + 1, 0)
    blame: Counter[str] = Counter()  # by class, with "" for the metrics of none
    for target, miss in zip(goal.targets, misses, strict=True):
        blame.update({name: miss / max(len(target.about), 1) for name in target.about or [""]})
    taken, priority = Counter[str](), {}
    for param in sorted(params, key=lambda param: (not param.is_price, len(param.parts), _coarseness(param))):
        owner = next((part for part in param.parts if part in blame), "")
        taken[owner] += 1
        weight = 100 if param.is_price else 0.1 if len(param.parts) > 2 else 1
        priority[param.name] = weight * (blame[owner] + 1) / taken[owner] ** 2
    return sorted(params, key=lambda param: -priority[param.name])


def _coarseness(param: Tunable) -> float:
    return float(abs(param.shifts(param.options())).min())


def sensitivities(goal: Goal, start: Estimates, probed: Sequence[Measured]) -> tuple[Sensitivity, ...]:
    """For each constant, its probe with the most effect beyond noise, the strongest first."""
    found = [
        Sensitivity(name, value, target, estimates[target.metric] - start[target.metric])
        for changes, estimates in probed
        for name, value in changes.items()
        for target in goal.targets
        if not target.is_guard and target.metric in estimates
    ]

    def strength(effect: Sensitivity) -> float:
        shift = effect.shift  # a wider margin, since some of many effects are large by chance
        return (abs(shift.value) - 0.75 * (shift.high - shift.low)) / effect.target.tolerance

    strongest: dict[str, Sensitivity] = {}
    for effect in sorted(found, key=strength, reverse=True):
        if strength(effect) > 0.01:
            strongest.setdefault(effect.name, effect)
    return tuple(strongest.values())
