"""The Nash mixture of a table of matchups, and intervals for whatever is derived from a sampled table."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ludolab.core.streams import child_seed
from ludolab.measures.estimates import ERROR_RATE, Estimate
from ludolab.solvers.arrays import Reals
from ludolab.solvers.matrix_games import nash_mixture

_REDRAWS = 200
_FIRST_CANDIDATES = 40


def equilibrium(matrix: Reals) -> Reals:
    """Two rows: the Nash mixture, and each material's loss against it."""
    nash = _nash_mixture(matrix)
    return np.stack([nash, np.where(nash > 0, 0, np.maximum(0.5 - matrix @ nash, 0))])


def _nash_mixture(matrix: Reals) -> Reals:
    """Solve a small game among the best materials, and add others until none does better (double oracle)."""
    kept = np.argsort(-matrix.mean(axis=1), kind="stable")[:_FIRST_CANDIDATES]
    while True:
        kept, nash = np.sort(kept), np.zeros(len(matrix))
        nash[kept] = nash_mixture(matrix[np.ix_(kept, kept)])
        rivals = np.setdiff1d(np.flatnonzero(matrix @ nash > 0.5 - 1e-7), kept)
        if not len(rivals):
            return nash
        kept = np.concatenate([kept, rivals])


def with_intervals(
    derive: Callable[[Reals], list[float]], matrix: Reals, episodes: NDArray[np.int64], seed: int
) -> list[Estimate]:
    """Get intervals by deriving the values again from matrices drawn from each cell's Jeffreys posterior."""
    generator, redrawn = np.random.default_rng(child_seed(seed, "intervals")), []
    for _ in range(_REDRAWS):
        lead = np.triu(generator.beta(episodes * matrix + 0.5, episodes * (1 - matrix) + 0.5) - 0.5, 1)
        redrawn.append(derive(0.5 + lead - lead.T))
    lows, highs = np.quantile(redrawn, [ERROR_RATE / 2, 1 - ERROR_RATE / 2], axis=0).tolist()
    ends = zip(derive(matrix), lows, highs, strict=True)
    return [
        Estimate(value, min(low, value), max(high, value), int(episodes.max())) for value, low, high in ends
    ]
