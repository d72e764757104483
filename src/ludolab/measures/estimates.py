"""Estimates with 95% confidence intervals."""

import functools
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import chdtri, ndtri, stdtrit

ERROR_RATE = 0.05
_STAKES = np.geomspace(0.95, 0.02, 7)  # small stakes suit long samples, and large ones steady samples
_PRECISION = 1e-5
_MOST_EXTRA_DECIMALS = 5


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    low: float
    high: float
    samples: int

    @classmethod
    def exactly(cls, value: float) -> "Estimate":
        """A value that is counted or solved, and not sampled."""
        return cls(float(value), float(value), float(value), 0)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Estimate":
        low, high = data["low"], data["high"]
        return cls(
            data["value"],
            -math.inf if low is None else low,
            math.inf if high is None else high,
            data["samples"],
        )

    @property
    def is_known(self) -> bool:
        """Whether it is sampled or exact. If not, `value` is only a stand-in."""
        return self.samples > 0 or self.low == self.high

    def __add__(self, other: "Estimate") -> "Estimate":
        """The sum of independent estimates. Each side's margins add in quadrature (Newcombe's method)."""
        value = self.value + other.value
        below = math.hypot(self.value - self.low, other.value - other.low)
        above = math.hypot(self.high - self.value, other.high - other.value)
        return Estimate(value, value - below, value + above, min(self.samples, other.samples))

    def __sub__(self, other: "Estimate") -> "Estimate":
        return self + other.scaled(-1)

    def scaled(self, factor: float, offset: float = 0.0) -> "Estimate":
        low, high = sorted((self.low * factor + offset, self.high * factor + offset))
        return Estimate(self.value * factor + offset, low, high, self.samples)

    def clipped(self, low: float, high: float) -> "Estimate":
        value, lower, upper = (min(max(end, low), high) for end in (self.value, self.low, self.high))
        return Estimate(value, lower, upper, self.samples)

    def __format__(self, spec: str) -> str:
        """As in `f"{estimate:.0%}"`, which gives `40% [17%, 69%]`; or `3.0 [?]` with too few samples."""
        spec = spec or ".2f"
        if not self.is_known:
            return "-"
        if math.isinf(self.high - self.low):
            return f"{self.value:z{spec}} [?]"
        spec = telling_apart(self.low, self.high, spec)
        return f"{self.value:z{spec}} [{self.low:z{spec}}, {self.high:z{spec}}]"

    def brief(self, spec: str) -> str:
        """As `format`, but an exact value needs no interval."""
        return f"{self.value:z{spec}}" if self.is_known and not self.samples else format(self, spec)

    def __str__(self) -> str:
        return format(self)

    def to_json(self) -> dict[str, float | None]:
        low, high = (end if math.isfinite(end) else None for end in (self.low, self.high))
        return {"value": self.value, "low": low, "high": high, "samples": self.samples}


def telling_apart(low: float, high: float, spec: str) -> str:
    """A format with enough decimals that a narrow interval does not look like a certainty."""
    if not (parts := re.fullmatch(r"(.*\.)(\d+)([f%])", spec)):
        return spec
    finer = (f"{parts[1]}{int(parts[2]) + more}{parts[3]}" for more in range(_MOST_EXTRA_DECIMALS + 1))
    return next((one for one in finer if f"{low:z{one}}" != f"{high:z{one}}"), spec)


def proportion(outcomes: ArrayLike, error_rate: float = ERROR_RATE) -> Estimate:
    """The mean of outcomes from 0 to 1, with Wilson's interval: sound even when all are alike."""
    values = np.asarray(outcomes, float)
    return wilson(values.sum() / max(len(values), 1), len(values), error_rate)


def weighted_proportion(outcomes: ArrayLike, weights: ArrayLike) -> Estimate:
    """With Wilson's interval for an unweighted sample that is as precise (Kish's effective size)."""
    values, weights = np.asarray(outcomes, float), np.asarray(weights, float)
    if not weights.any():
        return wilson(0.5, 0)
    return wilson(float(values @ weights / weights.sum()), round(weights.sum() ** 2 / (weights @ weights)))


@functools.lru_cache(maxsize=4096)  # the many cells of a large matrix have few distinct values
def wilson(share: float, count: int, error_rate: float = ERROR_RATE) -> Estimate:
    """`proportion`, from the mean of the outcomes and their number."""
    if not count:
        return Estimate(0.5, 0.0, 1.0, 0)
    share, count = min(max(float(share), 0.0), 1.0), int(count)
    weight = float(ndtri(1 - error_rate / 2)) ** 2 / count
    centre = (share + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return Estimate(
        share, min(max(centre - margin, 0.0), share), max(min(centre + margin, 1.0), share), count
    )


def mean(samples: ArrayLike, error_rate: float = ERROR_RATE) -> Estimate:
    """The mean, with Student's interval. One sample gives no bounds."""
    values = np.asarray(samples, float)
    count = len(values)
    centre = float(values.mean()) if count else 0.0
    if count < 2:
        return Estimate(centre, -math.inf, math.inf, count)
    margin = float(stdtrit(count - 1, 1 - error_rate / 2) * values.std(ddof=1)) / math.sqrt(count)
    return Estimate(centre, centre - margin, centre + margin, count)


def paired_change(before: ArrayLike, after: ArrayLike, error_rate: float, *, of_rate: bool) -> Estimate:
    """The mean change over pairs of episodes with the same seed. Pairs with a NaN are left out.

    A rate's interval counts one more pair each way (after Agresti and Min), so that it does not have zero
    width when no outcome in a small sample changed.
    """
    changes = np.asarray(after, float) - np.asarray(before, float)
    changes = changes[~np.isnan(changes)]
    plain = mean(changes, error_rate)
    if not of_rate:
        return plain
    padded = mean([*changes, -1, 1], error_rate)
    low, high = min(padded.low, plain.value), max(padded.high, plain.value)
    return Estimate(plain.value, low, high, plain.samples).clipped(-1, 1)


def running_mean(
    samples: ArrayLike, error_rate: float = ERROR_RATE, bounds: tuple[float, float] = (0, 1)
) -> Estimate:
    """The mean of bounded samples, with an interval that holds however we chose when to stop sampling.

    It is a confidence sequence by betting (Waudby-Smith and Ramdas, 2024). Gamblers stake fixed parts of
    their wealth against each possible mean. If that mean is the true one, the chance that their average
    wealth ever grows k times is at most 1/k.
    """
    least, width = bounds[0], bounds[1] - bounds[0]
    values, counts = np.unique((np.asarray(samples, float) - least) / width, return_counts=True)
    if not len(values):
        return Estimate(least + width / 2, *bounds, 0)

    def lowest(outcomes: NDArray[np.float64]) -> float:
        def surplus(candidate: float) -> float:
            wealth = counts @ np.log1p(np.outer(outcomes / candidate - 1, _STAKES))
            return float(np.logaddexp.reduce(wealth)) - math.log(2 * len(_STAKES) / error_rate)

        low, high = 0.0, float(np.average(outcomes, weights=counts))
        while high - low > _PRECISION:
            middle = (low + high) / 2
            low, high = (middle, high) if surplus(middle) > 0 else (low, middle)
        return low

    centre = float(np.average(values, weights=counts))
    return Estimate(centre, lowest(values), 1 - lowest(1 - values), int(counts.sum())).scaled(width, least)


def with_players_error(pooled: Estimate, by_player: Sequence[ArrayLike], deviations: float = 2) -> Estimate:
    """Widen an interval by how far several players disagree, as far as luck does not explain it.

    `pooled` comes from all of their samples together. Each end moves by some standard deviations of what
    the players would find with endless samples.
    """
    samples = [one for one in map(np.asarray, by_player) if len(one) > 1]
    if len(samples) < 2:
        return pooled
    variance = float(np.concatenate(samples).var())
    luck = variance * float(np.mean([1 / len(one) for one in samples]))
    by_luck_at_most = luck * float(chdtri(len(samples) - 1, ERROR_RATE)) / (len(samples) - 1)
    error = deviations * math.sqrt(
        max(float(np.var([one.mean() for one in samples], ddof=1)) - by_luck_at_most, 0)
    )
    return replace(pooled, low=pooled.low - error, high=pooled.high + error)


def lowest_proportion(groups: Sequence[ArrayLike], error_rate: float = ERROR_RATE) -> Estimate:
    """The least of several proportions. Any of them may fall low by luck, so the upper end is widened."""
    each = [proportion(group, error_rate) for group in groups]
    high = min(proportion(group, error_rate / len(groups)).high for group in groups)
    worst = min(each, key=lambda estimate: estimate.value)
    return Estimate(worst.value, min(estimate.low for estimate in each), high, worst.samples)


def held_out_lowest(groups: Sequence[ArrayLike], error_rate: float = ERROR_RATE) -> Estimate:
    """Like `lowest_proportion`, but its value is not pulled down by the luck of many groups.

    Each half of the samples picks the worst group, and the other half measures it.
    """
    plain, arrays = lowest_proportion(groups, error_rate), [np.asarray(group, float) for group in groups]
    if min(map(len, arrays)) < 2:
        return plain
    picks = [min(arrays, key=lambda one: float(one[half::2].mean())) for half in (0, 1)]
    value = float(np.concatenate([picks[0][1::2], picks[1][::2]]).mean())
    return replace(plain, value=min(value, float(np.concatenate(arrays).mean()), plain.high))


def highest_proportion(groups: Sequence[ArrayLike], error_rate: float = ERROR_RATE) -> Estimate:
    return held_out_lowest([1 - np.asarray(group, float) for group in groups], error_rate).scaled(-1, 1)
