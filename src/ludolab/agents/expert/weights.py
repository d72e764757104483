"""A network's weights as arrays: dense for use, and sparse to keep."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ludolab.agents.expert.encoding import APPROACH, BIAS, GAIN, LEAD, RESULT
from ludolab.agents.expert.network import CACHE_LINE, FIRST_SUM, ROWS, SCALARS, SCALES, Network, mix, slot
from ludolab.agents.lookahead import point_at
from ludolab.core.native import routine
from ludolab.core.vectors import WIDTH

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]

# Before any training it plays much as `aggressive` does: it wins if it can, gains score, and closes in.
_FIRST_SCALARS = {RESULT: 8.0, GAIN: 2.0, APPROACH: 0.7, LEAD: 0.5}
_FIRST_BIAS = 0.3  # so that every hidden unit starts out active


@dataclass(frozen=True, eq=False)
class Weights:
    """The rows and scalars that are not 0, with their indices."""

    row_indices: NDArray[np.int32]
    rows: Floats
    scalar_indices: NDArray[np.int32]
    scalars: Floats
    signatures: NDArray[np.int32]  # one for each scalar
    scales: Floats

    @classmethod
    def untrained(cls) -> Self:
        indices = [slot(mix(key, 0)) for key in _FIRST_SCALARS]  # the bits above 64 do not reach a slot
        return cls(
            np.array([slot(BIAS) % ROWS], np.int32),
            np.full((1, WIDTH), _FIRST_BIAS, np.float32),
            np.array(indices, np.int32),
            np.array(list(_FIRST_SCALARS.values()), np.float32),
            np.zeros(len(indices), np.int32),
            np.zeros(SCALES, np.float32),
        )

    def is_sound(self) -> bool:
        """Whether arrays from a file can be used safely."""
        shapes = (self.row_indices.size, WIDTH), (self.scalar_indices.size,), (SCALES,)
        values: list[NDArray[Any]] = [self.rows, self.scalars, self.scales]
        if self.signatures.dtype != np.int32 or self.signatures.shape != shapes[1]:
            return False
        return all(
            one.dtype == np.float32 and one.shape == shape and (abs(one) < 1e30).all()
            for one, shape in zip(values, shapes, strict=True)
        ) and all(
            indices.dtype == np.int32 and indices.ndim == 1 and ((indices >= 0) & (indices < limit)).all()
            for indices, limit in ((self.row_indices, ROWS), (self.scalar_indices, SCALARS))
        )


def _empty_rows() -> Floats:
    """Each begins at a cache line, and so takes two of them and not three."""
    memory = np.zeros(ROWS * WIDTH + CACHE_LINE // 4, np.float32)
    first = -memory.ctypes.data % CACHE_LINE // 4
    return memory[first : first + ROWS * WIDTH].reshape(ROWS, WIDTH)


@routine
def _blend_rows(rows: Floats, others: Floats, sums: Floats, share: np.float32) -> None:
    for row in range(ROWS):
        if sums[row]:
            for lane in range(WIDTH):
                rows[row, lane] += share * (others[row, lane] - rows[row, lane])


@routine
def _blend_scalars(
    scalars: Floats, others: Floats, signatures: Ints, other_signatures: Ints, share: np.float32
) -> None:
    for index in range(SCALARS):
        blended = scalars[index] + share * (others[index] - scalars[index])
        scalars[index] = blended if signatures[index] == other_signatures[index] else others[index]
        signatures[index] = other_signatures[index]


class DenseWeights:
    """Weights that native code can use, and train."""

    def __init__(self, weights: Weights, seed: int = 0) -> None:
        self.rows, self.scalars = _empty_rows(), np.zeros(SCALARS, np.float32)
        self.rows[weights.row_indices], self.scalars[weights.scalar_indices] = weights.rows, weights.scalars
        self.scales = weights.scales.copy()
        self.signatures, self.votes = np.zeros(SCALARS, np.int32), np.zeros(SCALARS, np.int8)
        owned = weights.signatures != 0
        self.signatures[weights.scalar_indices[owned]] = weights.signatures[owned]
        self.row_sums, self.scalar_sums = np.zeros(ROWS, np.float32), np.zeros(SCALARS, np.float32)
        arrays, self.network = dict(vars(self)), Network()
        point_at(self.network, arrays)
        self.network.stream.state = seed
        if len(weights.row_indices) > 1:  # trained before, so they are not to be drawn again
            self.row_sums[weights.row_indices] = FIRST_SUM

    def forget_gradients(self, share: float) -> None:
        """Self-play keeps changing what there is to learn, so Adagrad's sums must not only grow."""
        self.scalar_sums *= 1 - share
        self.row_sums -= share * np.maximum(self.row_sums - FIRST_SUM, 0)

    def copy(self) -> "DenseWeights":
        return DenseWeights(self.sparse())

    def blend(self, other: "DenseWeights", share: float) -> None:
        """Move a share of the way to other weights. A scalar that has a new owner moves all the way."""
        _blend_rows(self.rows, other.rows, other.row_sums, np.float32(share))
        _blend_scalars(self.scalars, other.scalars, self.signatures, other.signatures, np.float32(share))

    def sparse(self) -> Weights:
        rows = np.flatnonzero(self.rows.any(axis=1)).astype(np.int32)
        scalars = np.flatnonzero(self.scalars).astype(np.int32)
        values = self.scalars[scalars], self.signatures[scalars], self.scales.copy()
        return Weights(rows, self.rows[rows], scalars, *values)
