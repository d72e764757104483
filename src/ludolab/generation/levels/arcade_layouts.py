"""Draws and mutates VGDL levels in the style of some examples. It does not test whether they can be won."""

from collections import Counter
from collections.abc import Collection
from random import Random

import numpy as np

from ludolab.generation.levels.arcade_style import Style
from ludolab.generation.levels.grid import Cell, Grid, Shape, cells, components, draw_walls, inner, nearest


def compose(style: Style, shape: Shape | None, rng: Random, crowding: float) -> Grid:
    """Draw new walls as dense as an example's, and place its clusters of sprites in their usual regions."""
    example = rng.choice(style.examples)
    grid = np.full(shape or example.shape, style.ground, "U1")
    field = grid
    if style.wall and style.is_framed(example):
        grid[~inner(grid)] = style.wall
        field = grid[1:-1, 1:-1]
    if style.wall:
        usual = float(np.mean(style.field(example) == style.wall))
        density = usual * rng.uniform(0.7, 1.1) * min(crowding, 1) ** 0.5
        field[draw_walls(field.shape, density, rng)] = style.wall
    wanted = _counts(style, example, grid, crowding)
    for character in sorted(wanted, key=lambda one: (one not in style.terrain, wanted[one])):
        _add(style, example, grid, character, wanted[character], rng)
    return grid


def remix(style: Style, shape: Shape | None, rng: Random, crowding: float) -> Grid:
    """Stretch an example, splice in a band of rows from another, and move some sprites."""
    example = rng.choice(style.examples)
    shape = shape or example.shape
    grid = _stretched(style, example, shape, rng)
    if shape[0] > 3 and rng.random() < 0.6:
        top, bottom = sorted(rng.sample(range(1, shape[0]), 2))
        grid[top:bottom] = _stretched(style, rng.choice(style.examples), shape, rng)[top:bottom]
    if style.has_lanes and shape[1] > 4:
        for row in grid[1:-1]:
            if style.wall not in row[2:-2].tolist():
                row[2:-2] = np.roll(row[2:-2], rng.randrange(shape[1]))
    wanted = _counts(style, example, grid, crowding)
    for character in sorted(style.placements.keys() - style.terrain):
        found = cells(grid == character)
        if character in wanted or character in style.unique or style.placements[character].fixed:
            staying = min(wanted[character], sum(rng.random() < 0.7 or style.has_lanes for _ in found))
            _clear(style, grid, rng.sample(found, len(found) - staying))
    for character in sorted(wanted.keys() - style.terrain, key=lambda one: (wanted[one], one)):
        _add(style, example, grid, character, wanted[character] - int((grid == character).sum()), rng)
    return grid


def alter(style: Style, level: Grid, rng: Random) -> Grid:
    """Move, add or remove a few sprites and walls."""
    grid = level.copy()
    field, things = style.field(grid), cells(np.isin(grid, list(style.placements)))
    edits = rng.randint(2, 2 + field.size // 12)
    moved = rng.sample(things, min(sum(rng.random() < 0.6 for _ in range(edits)), len(things)))
    for _ in range(edits - len(moved)):
        cell = rng.randrange(field.shape[0]), rng.randrange(field.shape[1])
        if style.wall and field[cell] in (style.wall, style.ground):
            field[cell] = style.ground if field[cell] == style.wall else style.wall
    characters = Counter(str(grid[cell]) for cell in moved)
    _clear(style, grid, moved)
    for character, count in characters.items():
        if not style.placements[character].fixed:
            count = sum(rng.choices((0, 1, 1, 2), k=count))
        _add(style, level, grid, character, count, rng)
    return grid


def thin_out(style: Style, grid: Grid, characters: Collection[str], most: int, rng: Random) -> None:
    """Remove these characters at random until at most `most` are left."""
    found = cells(np.isin(grid, [one for one in characters if one in style.placements]))
    _clear(style, grid, rng.sample(found, max(len(found) - most, 0)))


def _counts(style: Style, example: Grid, grid: Grid, crowding: float) -> Counter[str]:
    """How many of each character to place. All are scaled by one factor, so pairs stay pairs."""
    factor, counts = crowding * grid.size / example.size, Counter[str]()
    for character, count in Counter(example.ravel().tolist()).items():
        if character in style.placements:
            # If an ending counts down to a limit, only the number above that limit is scaled.
            base = count if style.placements[character].fixed else min(style.limits.get(character, 0), count)
            counts[character] = base + (max(round((count - base) * factor), 1) if count > base else 0)
    return counts


def _clear(style: Style, grid: Grid, places: list[Cell]) -> None:
    inside = inner(grid) | (not style.is_framed(grid))
    for cell in places:
        grid[cell] = style.placements[grid[cell]].under if inside[cell] else style.wall


def _add(style: Style, example: Grid, grid: Grid, character: str, count: int, rng: Random) -> None:
    """Place a character `count` times, in clusters like those of the example."""
    if count <= 0:
        return
    placement, clusters = style.placements[character], components(example == character) or [[(0, 0)]]
    free = grid == placement.under
    if free.sum() < count:
        free = np.isin(grid, list(style.terrain - {character}))
    height, width = grid.shape
    while count > 0:
        cluster = rng.choice(clusters)
        aim = [
            (new - 1) * (rng.random() if spread is None else rng.gauss(place / max(old - 1, 1), spread))
            for place, spread, old, new in zip(
                cluster[0], placement.spread, example.shape, grid.shape, strict=True
            )
        ]
        if not (spot := nearest(free, aim)):
            return
        down, right = spot[0] - cluster[0][0], spot[1] - cluster[0][1]
        for row, column in cluster:
            cell = min(row + down, height - 1), min(max(column + right, 0), width - 1)
            if count > 0 and free[cell]:
                grid[cell], free[cell], count = character, False, count - 1


def _stretched(style: Style, example: Grid, shape: Shape, rng: Random) -> Grid:
    """Drop and double rows and columns, preferring those with few sprites. The edges stay."""
    grid = example
    for axis, size in enumerate(shape):
        things = np.isin(grid, list(style.placements.keys() - style.terrain)).sum(axis=1 - axis)
        weights = 1 / (1 + things) ** 2
        lines = list(range(grid.shape[axis]))
        shortest = max(min(size, len(lines)) - rng.randint(0, len(lines) // 4), 3)
        while len(lines) > shortest:
            lines.remove(rng.choices(lines[1:-1], weights[lines[1:-1]].tolist())[0])
        inside = lines[1:-1] or lines
        lines += rng.choices(inside, weights[inside].tolist(), k=max(size - len(lines), 0))
        grid = grid.take(sorted(lines)[:size], axis)
    return grid
