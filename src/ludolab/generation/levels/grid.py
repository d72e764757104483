"""Levels as arrays of characters: distances between levels, and walls that leave a level connected."""

import functools
import zlib
from collections.abc import Iterable, Sequence
from random import Random

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Grid = NDArray[np.str_]  # [row, column]
Mask = NDArray[np.bool_]
Codes = NDArray[np.uint32]
Cell = tuple[int, int]  # row, column
Shape = Sequence[int]  # rows, columns

_MAZE_DENSITY = 0.28  # from this share of walls up, a level is corridors rather than rooms
_STEPS = ((0, 1), (1, 0), (0, -1), (-1, 0))
_TRIES_A_WALL = 3


def to_grid(rows: Sequence[str]) -> Grid:
    """The rows must have equal length."""
    return np.array(rows).view("U1").reshape(len(rows), -1)


def to_rows(grid: Grid) -> tuple[str, ...]:
    return tuple(map("".join, grid.tolist()))


def to_text(grid: Grid) -> str:
    return "\n".join(to_rows(grid)) + "\n"


def inner(grid: Grid) -> Mask:
    mask = np.zeros(grid.shape, bool)
    mask[1:-1, 1:-1] = True
    return mask


def cells(mask: Mask) -> list[Cell]:
    return [(row, column) for row, column in np.argwhere(mask).tolist()]


def nearest(mask: Mask, aim: Iterable[float]) -> Cell | None:
    """The cell of a mask that is fewest steps from a point. For speed, it searches nearby first."""
    row, column = (min(max(round(place), 0), side - 1) for place, side in zip(aim, mask.shape, strict=True))
    if mask[row, column]:
        return row, column
    for reach in (2, 8, 32, sum(mask.shape)):
        top, left = max(row - reach, 0), max(column - reach, 0)
        rows, columns = mask[top : row + reach + 1, left : column + reach + 1].nonzero()
        steps = abs(rows + (top - row)) + abs(columns + (left - column))
        if len(steps) and steps[best := steps.argmin()] <= reach:
            return top + int(rows[best]), left + int(columns[best])
    return None


def resampled(grid: Grid, shape: Shape) -> Grid:
    """The grid at another size, with lines dropped or doubled evenly."""
    return grid[np.ix_(*(np.arange(new) * old // new for new, old in zip(shape, grid.shape, strict=True)))]


def to_codes(grid: Grid, shape: Shape, bare: str) -> Codes:
    """Resample a grid and give each cell a number, with 0 for empty ground. `distances` compares these."""
    tokens, places = np.unique(resampled(grid, shape).ravel(), return_inverse=True)
    numbers = [0 if token == bare else zlib.crc32(token.encode()) for token in tokens.tolist()]
    return np.array(numbers, np.uint32)[places]


def distances(one: Codes, others: Codes) -> NDArray[np.float64]:
    """For each other level, the share of cells that differ. Cells that are empty in both do not count."""
    shares: NDArray[np.float64] = (one != others).sum(axis=1) / np.maximum((one | others > 0).sum(axis=1), 1)
    return shares


def components(mask: Mask) -> list[list[Cell]]:
    """The connected parts of a mask, each in reading order."""
    labels, count = ndimage.label(mask)
    found: list[list[Cell]] = [[] for _ in range(count)]
    for cell, label in zip(cells(mask), labels[mask].tolist(), strict=True):
        found[label - 1].append(cell)
    return found


def scatter(grid: Grid, character: str, count: int, ground: str, rng: Random) -> None:
    """Put a character on `count` random cells of ground, or on all of them if there are fewer."""
    free = cells(grid == ground)
    for cell in rng.sample(free, min(count, len(free))):
        grid[cell] = character


def draw_walls(shape: Shape, density: float, rng: Random) -> Mask:
    """Walls on about this share of the cells. All the other cells are connected."""
    height, width = shape
    wanted = round(density * height * width)
    if density < _MAZE_DENSITY or min(height, width) < 3:
        return _partitions(height, width, wanted, rng)
    walls = _maze(height, width, rng)
    while (spare := int(walls.sum()) - wanted) > 0:
        exposed = cells(walls & ndimage.binary_dilation(~walls))
        for cell in rng.sample(exposed, min(spare, len(exposed))):
            walls[cell] = False
    return walls


def _partitions(height: int, width: int, wanted: int, rng: Random) -> Mask:
    """Straight walls, dropped at random wherever they enclose nothing."""
    walls = np.zeros((height, width), bool)
    for _ in range(wanted * _TRIES_A_WALL):
        if wanted <= 0:
            break
        row, column, length = rng.randrange(height), rng.randrange(width), rng.randint(2, 5)
        rows, columns = rng.choice(((1, length), (length, 1)))
        # A wall encloses nothing if the cells around it stay connected, which is quick to test.
        top, left = max(row - 1, 0), max(column - 1, 0)
        around = walls[top : row + rows + 1, left : column + columns + 1].copy()
        around[row - top : row - top + rows, column - left : column - left + columns] = True
        if _is_one_piece((~around).tobytes(), around.shape):
            wall = walls[row : row + rows, column : column + columns]
            wanted -= wall.size - int(np.count_nonzero(wall))
            wall[:] = True
    return walls


@functools.lru_cache(1 << 14)  # the same few surroundings come up again and again
def _is_one_piece(mask: bytes, shape: tuple[int, ...]) -> bool:
    return bool(ndimage.label(np.frombuffer(mask, bool).reshape(shape))[1] == 1)


def _maze(height: int, width: int, rng: Random) -> Mask:
    """A depth-first maze whose rooms are the cells of even row and column."""
    walls = np.ones([size - 1 + size % 2 for size in (height, width)], bool)
    path = [(rng.randrange(0, walls.shape[0], 2), rng.randrange(0, walls.shape[1], 2))]
    walls[path[0]] = False
    while path:
        row, column = path[-1]
        ahead = [(row + 2 * down, column + 2 * right) for down, right in _STEPS]
        closed = [(y, x) for y, x in ahead if 0 <= y < height and 0 <= x < width and walls[y, x]]
        if not closed:
            path.pop()
            continue
        y, x = rng.choice(closed)
        walls[y, x] = walls[(row + y) // 2, (column + x) // 2] = False
        path.append((y, x))
    for axis, size in enumerate((height, width)):
        if size % 2 == 0:  # make up the size with one thicker wall
            line = rng.randrange(1, size - 1, 2)
            walls = np.insert(walls, line, walls.take(line, axis), axis)
    return walls
