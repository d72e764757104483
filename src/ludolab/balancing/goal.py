"""The goal of a balancing search: a range, or band, for each of some metrics."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from ludolab.balancing.parameters import Reals
from ludolab.core.diagnostics import UsageError, suggest
from ludolab.evaluation.requirements import Requirement
from ludolab.measures.estimates import Estimate

Estimates = Mapping[str, Estimate]

NEARLY_MET = 0.5  # tolerances outside a band
_SLACK = 1e-9  # rounding must not put a metric outside its band
_WIDTH = 3.92  # of a 95% interval, in standard errors
_ROOM = 0.1  # with only one bound, the tolerance is this part of it


@dataclass(frozen=True)
class Target:
    metric: str
    title: str
    low: float = -math.inf
    high: float = math.inf
    tolerance: float = 1.0  # the unit in which the misses of different metrics are compared
    spec: str = ".1%"
    about: tuple[str, ...] = ()  # the classes that it concerns
    problems: tuple[str, str] = ("", "")  # what it means for the metric to be too low, and too high
    is_guard: bool = False  # if so, it is shown only when it is missed
    is_veto: bool = False  # if so, changes that miss it are refused, whatever else they achieve
    is_wins: bool = False  # a share of wins, which is harder to move the nearer it is to 0 or 1
    was_sound: bool = False  # if so, a fix may not make it worse
    former_miss: float = 0.0  # how far outside the band it was measured before the fix
    reach: float = math.inf  # in tolerances: how far outside the band its interval may reach, to count as met

    @classmethod
    def parse(cls, text: str, known: Mapping[str, "Target"]) -> "Target":
        """Read `name<0.05`, `name>=50%` or `name=20..30`. `known` gives each metric's title and format."""
        first, *_ = parts = Requirement.parse(text, "target")
        if first.metric not in known:
            raise UsageError(f"this game has no metric {first.metric!r}. {suggest(first.metric, known)}")
        bounds, plain = {one.relation[0]: one.bound for one in parts}, known[first.metric]
        low, high = bounds.get(">", -math.inf), bounds.get("<", math.inf)
        room = max(abs(first.bound) * _ROOM, plain.tolerance) or 1.0
        return replace(plain, low=low, high=high, tolerance=(high - low) / 2 if len(parts) > 1 else room)

    def met_by(self, value: float) -> bool:
        return self.low - _SLACK <= value <= self.high + _SLACK

    def miss(self, value: float) -> float:
        """How far outside the band a value lies."""
        return max(self.low - value, value - self.high, 0)

    def excludes(self, estimate: Estimate) -> bool:
        """Whether the metric misses its band by more than noise."""
        return not self.met_by(min(max(self.low, estimate.low), estimate.high))

    def is_shown_by(self, estimate: Estimate) -> bool:
        """Whether it counts as met. A guard does unless it is missed by more than noise."""
        if self.is_guard and not self.is_veto:
            return not self.excludes(estimate)
        wide = self.widened(self.reach)
        return self.met_by(estimate.value) and wide.met_by(estimate.low) and wide.met_by(estimate.high)

    def widened(self, tolerances: float) -> "Target":
        room = tolerances * self.tolerance
        return replace(self, low=self.low - room, high=self.high + room)

    def no_worse_than(self, estimate: Estimate) -> "Target":
        """The same target, with a band that holds an estimate. Its interval must be nearly within it."""
        room = NEARLY_MET * self.tolerance
        low = min(self.low, estimate.low + room, (estimate.low + estimate.value) / 2)
        high = max(self.high, estimate.high - room, (estimate.high + estimate.value) / 2)
        return replace(self, low=low, high=high)

    @property
    def band(self) -> str:
        if math.isinf(self.low):
            return f"at most {self.high:{self.spec}}"
        upper = f" to {self.high:{self.spec}}" if math.isfinite(self.high) else ""
        return f"{'' if upper else 'at least '}{self.low:{self.spec}}{upper}"


class Goal:
    """Targets, as functions of arrays [..., target] of their metrics."""

    def __init__(self, targets: Sequence[Target]) -> None:
        self.targets = tuple(targets)
        self._low, self._high, self.tolerances = np.transpose([(t.low, t.high, t.tolerance) for t in targets])
        self._vetoes = np.array([target.is_veto for target in targets])
        self._sound = np.array([target.was_sound for target in targets])

    def keeping(self, before: Estimates) -> "Goal":
        """The same goal, in which no target may get worse that the game did not plainly miss before a fix."""
        return Goal(
            [
                replace(one, was_sound=True, former_miss=one.miss(found.value))
                if (found := before.get(one.metric)) is not None and not one.excludes(found)
                else replace(one, was_sound=False)
                for one in self.targets
            ]
        )

    def covers(self, estimates: Estimates) -> bool:
        return all(target.metric in estimates for target in self.targets)

    def values(self, estimates: Estimates) -> Reals:
        return np.array([estimates[target.metric].value for target in self.targets])

    def errors(self, estimates: Estimates) -> Reals:
        """Standard errors, which are 0 for exact metrics."""
        widths = np.array([estimates[t.metric].high - estimates[t.metric].low for t in self.targets])
        return np.asarray(np.where(np.isfinite(widths), widths / _WIDTH, self.tolerances))

    def missed(self, estimates: Estimates) -> list[Target]:
        return [target for target in self.targets if not target.is_shown_by(estimates[target.metric])]

    def worsened(self, estimates: Estimates) -> list[Target]:
        """The targets that were sound, and now miss their band plainly and by more than noise.

        One that seemed sound only because its interval was wide must also miss by more than it did.
        """
        return [
            one
            for one in self.targets
            if one.was_sound
            and one.widened(NEARLY_MET).excludes(estimates[one.metric])
            and one.miss(estimates[one.metric].value) > one.former_miss
        ]

    def worsens(self, values: Reals) -> NDArray[np.bool_]:
        return np.asarray((self.gaps(values) > NEARLY_MET)[..., self._sound].any(axis=-1))

    def gaps(self, values: Reals) -> Reals:
        """How many tolerances outside its band each metric lies, from -1 in the middle of the band."""
        outside = np.maximum(self._low - values, values - self._high) - _SLACK
        return np.asarray(np.maximum(outside / self.tolerances, -1))

    def clearly_missed(self, values: Reals, errors: Reals) -> NDArray[np.bool_]:
        """Whether any metric misses by over a standard error. A smaller miss may be only noise."""
        return np.asarray((self.gaps(values) * self.tolerances > errors).any(axis=-1))

    def vetoed(self, values: Reals) -> NDArray[np.bool_]:
        return np.asarray((values > self._high + _SLACK)[..., self._vetoes].any(axis=-1))

    def imbalance(self, values: Reals) -> Reals:
        """A smooth approximation of the largest distance from the middle of a band, in tolerances."""
        return np.asarray(np.square(np.square(self.gaps(values) + 1)).sum(axis=-1) ** 0.25)

    def risk(self, values: Reals, errors: Reals) -> tuple[Reals, Reals]:
        """If the metrics are measured again: the chance that any misses, and the sum of expected gaps."""
        gaps = self.gaps(values)
        if not errors.any():
            return (gaps > 0).any(axis=-1).astype(float), np.maximum(gaps, 0).sum(axis=-1)
        spread = np.maximum(errors / self.tolerances, _SLACK)
        outside = ndtr(gaps / spread)
        expected = gaps * outside + spread * np.exp(-np.square(gaps / spread) / 2) / math.sqrt(2 * math.pi)
        return 1 - (1 - outside).prod(axis=-1), expected.sum(axis=-1)
