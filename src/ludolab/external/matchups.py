"""What can be said of sides from their results against each other, whether simulated or logged."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from ludolab.core.progress import Progress
from ludolab.evaluation.mixtures import equilibrium, with_intervals
from ludolab.measures.estimates import ERROR_RATE, Estimate, wilson
from ludolab.solvers.arrays import Reals
from ludolab.solvers.matrix_games import dominant

UNEVEN, NOTICEABLE = 0.05, 0.02  # distances from an even share: the edges of the tiers
TIERS = "SABCD?"
FEWEST_MATCHES = 30  # for a side to have a place in the Nash mixture
_LEAST_LEAD = 0.01  # in millions of matches, a lead too small to matter is beyond noise
_RELIABLE = 100  # matches at which a matchup gets half of the full weight in a side's share
_PRIOR_MATCHES = 10  # even ones, so that one lucky match does not decide the Nash mixture


@dataclass(frozen=True, eq=False)
class Matchups:
    """Arrays are [side, opponent]."""

    shares: Reals  # a half where the two never met
    matches: NDArray[np.int64]
    effective: Reals  # how many plain matches would tell as much
    common_errors: Reals  # [side, opponent, source]: the shift for one standard error of a shared estimate

    @classmethod
    def counted(cls, shares: Reals, matches: NDArray[np.int64]) -> "Matchups":
        return cls(shares, matches, matches.astype(float), np.zeros((*shares.shape, 0)))

    def against(self, side: int, opponents: Sequence[int], weights: Reals) -> Estimate:
        """A weighted mean of a side's matchups, with Wilson's interval for a sample that is as precise."""
        if not weights.any():
            return wilson(0.5, 0)
        met, weights = np.compress(weights > 0, opponents), weights[weights > 0] / weights.sum()
        share = float(weights @ self.shares[side, met])
        common = np.square(weights @ self.common_errors[side, met]).sum() / max(share * (1 - share), 0.05)
        return wilson(share, max(round(1 / (np.sum(weights**2 / self.effective[side, met]) + common)), 1))

    def cell(self, side: int, opponent: int) -> Estimate:
        if side == opponent:
            return Estimate.exactly(0.5)
        return self.against(side, [opponent], np.minimum(self.matches[side, [opponent]], 1.0))

    def win_rate(self, side: int) -> Estimate:
        """Against the other sides. Each counts alike, except that a rare opponent counts for less."""
        others = [other for other in range(len(self.shares)) if other != side]
        effective = self.effective[side, others]
        return self.against(side, others, effective / (effective + _RELIABLE))


@dataclass(frozen=True, eq=False)
class Standings:
    """Lists follow `names`."""

    names: Sequence[str]
    matches: NDArray[np.int64]  # [side, opponent]
    matrix: Sequence[Sequence[Estimate]]
    win_rates: Sequence[Estimate]
    tiers: Sequence[str]
    nash: Sequence[Estimate]
    losses: Sequence[Estimate]  # how far below a half each side falls against the Nash mixture
    dominant: int | None
    seems_even: bool  # no side and no matchup was shown to be uneven

    def in_tier(self, *tiers: str) -> list[int]:
        """The strongest first."""
        sides = (side for side, tier in enumerate(self.tiers) if tier in tiers)
        return sorted(sides, key=lambda side: (TIERS.index(self.tiers[side]), -self.win_rates[side].value))


def standings(names: Sequence[str], matchups: Matchups, seed: int, progress: Progress) -> Standings:
    sides = range(len(names))
    matrix = [[matchups.cell(side, other) for other in sides] for side in sides]
    rates = [matchups.win_rate(side) for side in sides]
    lows = np.array([[cell.low for cell in row] for row in matrix])
    tiers = [_tier(wilson(rate.value, rate.samples, ERROR_RATE / len(names))) for rate in rates]
    error_rate = ERROR_RATE / math.comb(len(names), 2)
    surest = max(wilson(cell.value, cell.samples, error_rate).low for row in matrix for cell in row)
    seems_even = surest <= 0.5 + _LEAST_LEAD and {*tiers} <= {"B", "?"}
    nash, losses = _nash(matrix, seems_even, seed, progress)
    best = dominant(lows - _LEAST_LEAD)
    return Standings(names, matchups.matches, matrix, rates, tiers, nash, losses, best, seems_even)


def _tier(rate: Estimate) -> str:
    """The end of the interval that is nearest to even decides, so that luck moves no side out of B."""
    for margin, above, below in ((UNEVEN, "S", "D"), (NOTICEABLE, "A", "C")):
        if rate.low > 0.5 + margin or rate.high < 0.5 - margin:
            return above if rate.value > 0.5 else below
    return "B" if rate.low >= 0.5 - UNEVEN and rate.high <= 0.5 + UNEVEN else "?"


def _nash(
    matrix: Sequence[Sequence[Estimate]], seems_even: bool, seed: int, progress: Progress
) -> tuple[list[Estimate], list[Estimate]]:
    """Each side's Nash weight, and its loss against the mixture. Both are unknown for a rare side.

    Among equal sides, noise alone would give one of them all the weight. So they are taken as exactly equal.
    """
    shares = np.array([[cell.value for cell in row] for row in matrix])
    counts = np.array([[cell.samples for cell in row] for row in matrix])
    shares = 0.5 + (not seems_even) * (shares - 0.5) * counts / (counts + _PRIOR_MATCHES)
    kept = np.flatnonzero(counts.sum(axis=1) >= FEWEST_MATCHES)
    kept = kept if len(kept) > 1 else np.arange(len(matrix))

    def derived(plausible: Reals) -> list[float]:
        progress.check()
        return list(equilibrium(plausible).ravel().tolist())

    progress.begin("Finding the Nash mixture")
    with threadpool_limits(1):  # on matrices this small, threads cost more than they save
        found = iter(with_intervals(derived, shares[np.ix_(kept, kept)], counts[np.ix_(kept, kept)], seed))
    nash, losses = (
        [next(found) if side in kept else Estimate(0.0, 0.0, most, 0) for side in range(len(matrix))]
        for most in (1.0, 0.5)
    )
    return nash, losses
