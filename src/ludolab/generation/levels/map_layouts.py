"""Draws and mutates SGDL maps. It does not test whether they are fair.

Here a map is a grid of tokens. A token is a cell's symbol followed by its digit in each layer.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ludolab.generation.levels.grid import Grid, Mask, Shape, cells, nearest, resampled
from ludolab.sgdl.semantics.board import HOLE

_UNSEEN_SHARE = (0.04, 0.14)  # of the board, for the symbols that the game's own map does not use
_CLUSTER_CHANCE = 0.55
_FORCE_OFFSET = 0.12  # how far a seat's forces move from their usual place, as a share of the side


@dataclass(frozen=True)
class MapDrawer:
    bare: str  # the token of an open cell
    hexagonal: bool
    scenery: Sequence[str]  # the symbols that belong to no player
    owned: Sequence[str]
    counterparts: Mapping[str, str]  # for each symbol of the first seat, the second's

    def draw(self, example: Grid, shape: Shape | None, rng: Random, mirrored: bool) -> Grid:
        """Draw a map with the example's outline, forces and terrain. If mirrored, both seats see the same."""
        outline = _symbols(resampled(example, shape or example.shape)) == HOLE
        grid = np.where(outline, HOLE * len(self.bare), self.bare)
        order = np.arange(grid.size).reshape(grid.shape)
        paired = (order != self._turned(order)) & ~outline & ~self._turned(outline)
        half = paired & (order < self._turned(order))
        self._place_forces(example, grid, paired if mirrored else None, rng)
        self._place_land(example, grid, half if mirrored else ~outline, rng)
        if mirrored:
            copies = self._turned(half) & (grid == self.bare)
            grid[copies] = self._turned(grid)[copies]
        return grid

    def alter(self, level: Grid, rng: Random) -> Grid:
        """Move a few symbols a little, which can make up for the advantage of moving first."""
        grid = level.copy()
        movable = cells((grid != self.bare) & ((_symbols(grid) != HOLE) | (not self.scenery)))
        for cell in rng.choices(movable, k=rng.randint(1, 4)) if movable else ():
            other = nearest(grid == self.bare, [rng.gauss(place, 2) for place in cell]) or cell
            grid[cell], grid[other] = grid[other], grid[cell]
        return grid

    def _turned(self, grid: NDArray[Any]) -> NDArray[Any]:
        """The board as the other seat sees it. An odd number of rows of hexes can only be flipped."""
        return grid[::-1] if self.hexagonal and len(grid) % 2 else grid[::-1, ::-1]

    def _place_forces(self, example: Grid, grid: Grid, paired: Mask | None, rng: Random) -> None:
        """Place each owned symbol near its place in the example. Each half's forces shift together."""
        scale = (np.array(grid.shape) - 1) / np.maximum(np.array(example.shape) - 1, 1)
        offset = np.array([rng.gauss(0, _FORCE_OFFSET * side) for side in grid.shape])
        for cell in cells(
            np.isin(_symbols(example), self.owned if paired is None else list(self.counterparts))
        ):
            in_top_half = 2 * np.ravel_multi_index(cell, example.shape) < example.size
            aim = cell * scale + (offset if in_top_half else -offset)
            free = grid == self.bare
            spot = nearest(
                free if paired is None else free & paired, [rng.gauss(place, 0.5) for place in aim]
            )
            if spot:
                token = grid[spot] = str(example[cell])
                if paired is not None:
                    self._turned(grid)[spot] = self.counterparts[token[0]] + token[1:]

    def _place_land(self, example: Grid, grid: Grid, region: Mask, rng: Random) -> None:
        places, free = cells(region), region & (grid == self.bare)
        for token, share in self._land_shares(example, rng).items():
            spot = None
            for _ in range(int(share * len(places) * rng.uniform(0.8, 1.2) + rng.random())):
                if spot and rng.random() < _CLUSTER_CHANCE:
                    aim = [rng.gauss(place, 1) for place in spot]
                else:
                    aim = list(rng.choice(places))
                if spot := nearest(free, aim):
                    grid[spot], free[spot] = token, False

    def _land_shares(self, example: Grid, rng: Random) -> dict[str, float]:
        """Each terrain's share of the example, and a little of each unused one. With none, use holes."""
        land = example[~np.isin(_symbols(example), [*self.owned, HOLE]) & (example != self.bare)]
        shares = {token: count / example.size for token, count in Counter(land.tolist()).items()}
        unseen = [symbol + self.bare[1:] for symbol in self.scenery if symbol not in _symbols(land)]
        if not shares and not unseen:
            unseen = [HOLE * len(self.bare)]
        return shares | {token: rng.uniform(*_UNSEEN_SHARE) / len(unseen) for token in unseen}


def _symbols(grid: Grid) -> Grid:
    return grid.astype("U1")
