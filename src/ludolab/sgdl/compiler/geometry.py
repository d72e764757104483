"""What the board's shape alone decides, worked out for all cells at once while compiling."""

import functools
import itertools
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ludolab.sgdl.compiler.ranges import FAR, OPERATORS
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.board import Grid, Offset
from ludolab.sgdl.semantics.terms import Term

Array = NDArray[Any]  # a value for each cell, or with no dimension one value for all
SLACK = 1e-9  # for rounding errors: floor(0.29 * 100) is 29, and 0.1 + 0.2 + 0.7 is a chance
NUDGES = {"floor": SLACK, "round": SLACK + 0.5, "ceil": -SLACK}
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def coordinates(grid: Grid, axis: str) -> list[int]:
    """Of each cell and then of none: the "column" or "row" from 1, or the "x" or "y" that distances use.

    "left" is the column of the rectangle in which the cells are numbered.
    """
    of_cell: Callable[[int], int] = {
        "column": lambda cell: grid.column(cell) + 1,
        "left": lambda cell: cell % grid.columns + 1,
        "row": lambda cell: cell // grid.columns + 1,
        "x": lambda cell: grid.coordinates(cell)[0],
        "y": lambda cell: grid.coordinates(cell)[1],
    }[axis]
    return [*map(of_cell, range(grid.size)), FAR * (axis in "xy")]


class Geometry:
    def __init__(self, grid: Grid) -> None:
        self.grid, self.nowhere = grid, grid.size
        self.step = functools.cache(lambda offset: np.array(grid.neighbours([offset])))  # by cell
        self.axis = functools.cache(lambda name: np.array(coordinates(grid, name)))
        self.cells = self.step((0, 0))[:-1]  # each cell itself, and none in a hole

    def function(self, term: Term) -> Callable[..., Array] | None:
        """What an operation makes of its parts, if it reads no state. The term must be unable to fault."""
        match term:
            case op.Arithmetic(operator=name):
                return OPERATORS.get(name, np.mod)
            case op.Widen():
                return lambda number: number * 1.0
            case op.Round(name):
                whole = np.ceil if name == "ceil" else np.floor
                return lambda fraction: whole(fraction + NUDGES[name]).astype(np.int64)
            case op.Abs():
                return np.abs
            case op.Extreme(_, name):
                return lambda *all: functools.reduce(np.minimum if name == "min" else np.maximum, all)
            case op.Coordinate(name):
                return self.axis(name).__getitem__
            case op.CellAt():
                return self.cell_at
            case op.Distance() if not self.grid.links:
                return self.distance
        return None

    def cell_at(self, column: Array, row: Array) -> Array:
        grid = self.grid
        left, top = column - 1 + (row - 1 >> 1) * grid.slanted, row - 1
        inside = (left >= 0) & (left < grid.columns) & (top >= 0) & (top < grid.rows)
        found: Array = self.step((0, 0))[np.where(inside, top * inside * grid.columns + left, self.nowhere)]
        return found

    def distance(self, first: Array, second: Array) -> Array:
        x, y = (self.axis(name)[first] - self.axis(name)[second] for name in "xy")
        steps = abs(x) + abs(y)
        return np.asarray((steps + abs(x + y)) // 2 if self.grid.hexagonal else steps)

    def line(self, origin: Array, offset: Offset) -> Iterator[Array]:
        """The cells after each step, until all have left the board."""
        while ((origin := self.step(offset)[origin]) != self.nowhere).any():
            yield np.asarray(origin)

    def between(self, origin: Array, end: Array) -> Iterator[tuple[Array, Array]]:
        """For each step in each direction: the cells, and whether they lie before the end."""
        x, y = (self.axis(name)[end] - self.axis(name)[origin] for name in "xy")
        is_far = (np.maximum(abs(x), abs(y)) > 1) & (end != self.nowhere) & (x * y * (abs(x) - abs(y)) == 0)
        for right, down in self.grid.directions if is_far.any() else ():
            if (is_far & (np.sign(x) == right) & (np.sign(y) == down)).any():
                line = list(self.line(origin, (right, down)))
                arrives = [is_far & (cells == end) for cells in line]
                for step, cells in enumerate(line[:-1], 1):
                    yield cells, np.asarray(np.any(arrives[step:], axis=0))

    def offsets(self, most: float) -> list[Offset]:
        """All that lead from a cell to another by up to so many rows and columns, in the cells' order."""
        across, down = (int(min(most, np.ptp(self.axis(name)[:-1]))) for name in "xy")
        return [(x, y) for y, x in itertools.product(range(-down, down + 1), range(-across, across + 1))]
