"""Small groups of cells whose contents, taken together, have a weight of their own (n-tuples)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ludolab.core.features import Features

MOST_GROUPS_A_CELL = 10  # that begin at it


def cell_groups(features: Features) -> list[list[int]]:
    """Every line of four cells, and every block of two by three."""
    neighbours, nowhere = features.neighbours, len(features.neighbours) - 1

    def line(cell: int, direction: int, length: int) -> list[int]:
        return [cell, *line(neighbours[cell][direction], direction, length - 1)] if length else []

    axes, sides = range(0, len(neighbours[0]), 2), range(0, features.sides_of_a_cell, 2)
    lines = [line(cell, axis, 4) for cell in range(nowhere) for axis in axes]
    blocks = [
        [one for start in line(cell, across, 2) for one in line(start, along, 3)]
        for cell in range(nowhere)
        for along in sides
        for across in sides
        if along != across
    ]
    return [group for group in lines + blocks if nowhere not in group]


def pattern_arrays(features: Features) -> dict[str, NDArray[Any]]:
    """The groups that hold cell c are `memberships[first_membership[c] : first_membership[c + 1]]`."""
    groups = cell_groups(features) if features.neighbours else []
    pairs = sorted((cell, number) for number, group in enumerate(groups) for cell in group)
    cells, numbers = np.array(pairs, np.int32).reshape(-1, 2).T
    return {
        "memberships": numbers.copy(),
        "first_membership": np.searchsorted(cells, np.arange(len(features.neighbours) + 1)).astype(np.int32),
        "pattern_keys": np.zeros(len(groups) + 1, np.int64),
        "met_patterns": np.zeros(len(groups) + 1, np.int32),
    }
