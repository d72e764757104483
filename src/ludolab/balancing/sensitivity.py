"""Single changes: which to try first, and what each turns out to do."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ludolab.balancing.goal import Figures, Goal, Target
from ludolab.balancing.parameters import Changes, Knob
from ludolab.core.source import Value
from ludolab.measures.estimates import Estimate

Measured = tuple[Changes, Figures]

_SHARE = 0.4  # of the budget, at most
_EXACT_SIZES, _SAMPLED_SIZES = (0.1, 0.35), (0.5,)  # of a shift: noise would hide a small one
_EXACT_KNOBS, _SAMPLED_KNOBS = 48, 24
_KNOBS_A_TARGET = 3  # if that comes to more


@dataclass(frozen=True)
class Lever:
    """What one change alone does to the figure that it moves most."""

    name: str
    value: Value
    target: Target
    shift: Estimate


def probing(
    knobs: Sequence[Knob], goal: Goal, start: Figures, evaluations: int
) -> tuple[list[Knob], list[Changes]]:
    """The knobs that a search can afford to turn, and the single changes that show what each does."""
    sizes, most = (
        (_SAMPLED_SIZES, _SAMPLED_KNOBS) if goal.errors(start).any() else (_EXACT_SIZES, _EXACT_KNOBS)
    )
    most = max(most, _KNOBS_A_TARGET * sum(not target.is_guard for target in goal.targets))
    pairs = max(int(evaluations * _SHARE / 2), 1)  # each size is tried down and up
    if pairs < len(sizes) * min(len(knobs), most):
        sizes = (sum(sizes) / len(sizes),)
    chosen = {knob.name for knob in _by_suspicion(knobs, goal, start)[: min(most, pairs)]}
    kept = [knob for knob in knobs if knob.name in chosen]
    return kept, [{knob.name: value} for knob in kept for value in knob.probes(sizes)]


def _by_suspicion(knobs: Sequence[Knob], goal: Goal, start: Figures) -> list[Knob]:
    """Prices, then the stats of the classes at fault, then tables.

    Each knob of a class makes its next less urgent, so that none is left without. Its finest come first.
    """
    misses = np.maximum(goal.gaps(goal.values(start)) + 1, 0)
    blame: Counter[str] = Counter()  # by class, with "" for the figures of none
    for target, miss in zip(goal.targets, misses, strict=True):
        blame.update({name: miss / max(len(target.about), 1) for name in target.about or [""]})
    taken, suspicion = Counter[str](), {}
    for knob in sorted(knobs, key=lambda knob: (not knob.is_price, len(knob.parts), _coarseness(knob))):
        owner = next((part for part in knob.parts if part in blame), "")
        taken[owner] += 1
        weight = 100 if knob.is_price else 0.1 if len(knob.parts) > 2 else 1
        suspicion[knob.name] = weight * (blame[owner] + 1) / taken[owner] ** 2
    return sorted(knobs, key=lambda knob: -suspicion[knob.name])


def _coarseness(knob: Knob) -> float:
    return float(abs(knob.shifts(knob.options())).min())


def levers(goal: Goal, start: Figures, probed: Sequence[Measured]) -> tuple[Lever, ...]:
    """For each constant, its probe with the most effect beyond noise, the strongest first."""
    found = [
        Lever(name, value, target, figures[target.figure] - start[target.figure])
        for changes, figures in probed
        for name, value in changes.items()
        for target in goal.targets
        if not target.is_guard
    ]

    def strength(lever: Lever) -> float:
        shift = lever.shift  # of many shifts some are lucky, so the margin is half as wide again
        return (abs(shift.value) - 0.75 * (shift.high - shift.low)) / lever.target.tolerance

    strongest: dict[str, Lever] = {}
    for lever in sorted(found, key=strength, reverse=True):
        if strength(lever) > 0.01:
            strongest.setdefault(lever.name, lever)
    return tuple(strongest.values())
