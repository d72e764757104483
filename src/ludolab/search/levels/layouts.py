"""Ways to make a level in a style. None of them knows whether it can be won."""

from collections import Counter
from random import Random

import numpy as np

from ludolab.search.levels.grid import Cell, Grid, Shape, cells, draw_walls, nearest, pieces
from ludolab.search.levels.style import Style, inner


def compose(style: Style, shape: Shape | None, rng: Random, crowding: float = 1.0) -> Grid:
    """New walls as dense as an example's, and its things, in their clusters, where such things are found."""
    model = rng.choice(style.examples)
    grid = np.full(shape or model.shape, style.ground, "U1")
    field = grid
    if style.wall and style.is_framed(model):
        grid[~inner(grid)] = style.wall
        field = grid[1:-1, 1:-1]
    if style.wall:
        density = (
            float(np.mean(style.field(model) == style.wall)) * rng.uniform(0.7, 1.1) * min(crowding, 1) ** 0.5
        )
        field[draw_walls(field.shape, density, rng)] = style.wall
    wanted = _counts(style, model, grid, crowding)
    for character in sorted(wanted, key=lambda one: (one not in style.terrain, wanted[one])):
        _add(style, model, grid, character, wanted[character], rng)
    return grid


def remix(style: Style, shape: Shape | None, rng: Random, crowding: float = 1.0) -> Grid:
    """An example stretched out of shape, with a band of rows from another, and some things moved."""
    model = rng.choice(style.examples)
    shape = shape or model.shape
    grid = _stretched(style, model, shape, rng)
    if shape[0] > 3 and rng.random() < 0.6:
        top, bottom = sorted(rng.sample(range(1, shape[0]), 2))
        grid[top:bottom] = _stretched(style, rng.choice(style.examples), shape, rng)[top:bottom]
    if style.laned and shape[1] > 4:
        for row in grid[1:-1]:
            if style.wall not in row[2:-2].tolist():
                row[2:-2] = np.roll(row[2:-2], rng.randrange(shape[1]))
    wanted = _counts(style, model, grid, crowding)
    for character in sorted(style.habits.keys() - style.terrain):
        found = cells(grid == character)
        if character in wanted or character in style.unique or style.habits[character].fixed:
            staying = min(wanted[character], sum(rng.random() < 0.7 or style.laned for _ in found))
            for cell in rng.sample(found, len(found) - staying):
                _clear(style, grid, cell)
    for character in sorted(wanted.keys() - style.terrain, key=lambda one: (wanted[one], one)):
        _add(style, model, grid, character, wanted[character] - int((grid == character).sum()), rng)
    return grid


def alter(style: Style, level: Grid, rng: Random) -> Grid:
    """A few things moved, added or taken away, and a few walls built or knocked down."""
    grid = level.copy()
    field = style.field(grid)
    for _ in range(rng.randint(2, 2 + field.size // 12)):
        things = cells(np.isin(grid, list(style.habits)))
        if style.wall and (not things or rng.random() < 0.4):
            cell = rng.randrange(field.shape[0]), rng.randrange(field.shape[1])
            field[cell] = {style.wall: style.ground, style.ground: style.wall}.get(field[cell], field[cell])
        elif things:
            cell = rng.choice(things)
            character = str(grid[cell])
            _clear(style, grid, cell)
            count = 1 if style.habits[character].fixed else rng.choice((0, 1, 1, 2))
            _add(style, level, grid, character, count, rng)
    return grid


def _counts(style: Style, model: Grid, grid: Grid, crowding: float) -> Counter[str]:
    """How many of each thing. All share one factor, so things that come in pairs stay in pairs."""
    factor = crowding * grid.size / model.size
    return Counter(
        {
            character: count if style.habits[character].fixed else max(round(count * factor), 1)
            for character, count in Counter(model.ravel().tolist()).items()
            if character in style.habits
        }
    )


def _clear(style: Style, grid: Grid, cell: Cell) -> None:
    in_frame = style.is_framed(grid) and not inner(grid)[cell]
    grid[cell] = style.wall if in_frame else style.habits[grid[cell]].under


def _add(style: Style, model: Grid, grid: Grid, character: str, count: int, rng: Random) -> None:
    """Put down so many of a character, in clusters like the model's."""
    if count <= 0:
        return
    habit, clusters = style.habits[character], pieces(model == character) or [[(0, 0)]]
    free = grid == habit.under
    if free.sum() < count:
        free = np.isin(grid, list(style.terrain - {character}))
    last = np.array(grid.shape) - 1
    while count > 0 and free.any():
        cluster = np.array(rng.choice(clusters))
        shares = cluster[0] / np.maximum(np.array(model.shape) - 1, 1)
        aim = last * [
            rng.random() if spread is None else rng.gauss(share, spread)
            for share, spread in zip(shares, habit.spread, strict=True)
        ]
        for cell in map(tuple, np.clip(cluster - cluster[0] + nearest(free, aim), 0, last)):
            if count > 0 and free[cell]:
                grid[cell], free[cell], count = character, False, count - 1


def _stretched(style: Style, example: Grid, shape: Shape, rng: Random) -> Grid:
    """Lines dropped here and doubled there. The edges stay, and lines with few things go first."""
    grid = example
    for axis, size in enumerate(shape):
        things = np.isin(grid, list(style.habits.keys() - style.terrain)).sum(axis=1 - axis)
        weights = 1 / (1 + things) ** 2
        lines = list(range(grid.shape[axis]))
        shortest = max(min(size, len(lines)) - rng.randint(0, len(lines) // 4), 3)
        while len(lines) > shortest:
            lines.remove(rng.choices(lines[1:-1], weights[lines[1:-1]].tolist())[0])
        inside = lines[1:-1] or lines
        lines += rng.choices(inside, weights[inside].tolist(), k=max(size - len(lines), 0))
        grid = grid.take(sorted(lines)[:size], axis)
    return grid
