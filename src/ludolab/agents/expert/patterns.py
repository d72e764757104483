"""Small groups of cells whose contents, taken together, have weights of their own (n-tuples)."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ludolab.core.features import Features
from ludolab.core.game import Game
from ludolab.core.streams import child_seed

MOST_GROUPS_A_CELL = 10  # that begin at it


def cell_groups(features: Features) -> list[tuple[str, list[int]]]:
    """Every line of four cells, and every block of two by three, each with the name of its shape."""
    neighbours, nowhere = features.neighbours, len(features.neighbours) - 1

    def line(cell: int, direction: int, length: int) -> list[int]:
        return [cell, *line(neighbours[cell][direction], direction, length - 1)] if length else []

    axes, sides = range(0, len(neighbours[0]), 2), range(0, features.sides_of_a_cell, 2)
    lines = [(f"line {axis}", line(cell, axis, 4)) for cell in range(nowhere) for axis in axes]
    blocks = [
        (f"block {across} {along}", [one for start in line(cell, across, 2) for one in line(start, along, 3)])
        for cell in range(nowhere)
        for along in sides
        for across in sides
        if along != across
    ]
    return [(shape, cells) for shape, cells in lines + blocks if nowhere not in cells]


def pattern_arrays(game: Game) -> dict[str, NDArray[Any]]:
    """The memberships of cell c are `memberships[first_membership[c] : first_membership[c + 1]]`.

    Each is a group's number, and a factor that stands for the group's shape and the cell's place in it.
    """
    groups, memberships, first = _memberships(game)
    return {
        "memberships": memberships,
        "first_membership": first,
        "pattern_keys": np.zeros(groups + 1, np.int64),
        "met_patterns": np.zeros(groups + 1, np.int32),
    }


@functools.lru_cache(maxsize=8)  # all players of a game share them
def _memberships(game: Game) -> tuple[int, NDArray[np.int64], NDArray[np.int32]]:
    features = game.brief_features
    groups = cell_groups(features) if features.neighbours else []
    places = {(shape, place) for shape, cells in groups for place in range(len(cells))}
    factors = {one: child_seed(0, *one) % 2**63 | 1 for one in places}
    rows = sorted(
        (cell, number, factors[shape, place])
        for number, (shape, cells) in enumerate(groups)
        for place, cell in enumerate(cells)
    )
    table = np.array(rows, np.int64).reshape(-1, 3)
    first = np.searchsorted(table[:, 0], np.arange(len(features.neighbours) + 1))
    return len(groups), table[:, 1:].copy(), first.astype(np.int32)
