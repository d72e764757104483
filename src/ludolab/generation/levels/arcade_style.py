"""Learns the style of a VGDL game's levels from examples."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ludolab.generation.levels.grid import Grid, cells, inner

_BULK_SHARE = 0.12  # a character that covers this share of a level counts as terrain
_FEW = 10  # if all examples have the same count up to this, the rules probably depend on it
_FRAME_SHARE = 0.7
_LANE_GAIN = 0.3
_ANYWHERE = 0.18  # positions that vary by this share of the level's side count as random
_NEIGHBOURS = ((0, -1), (0, 1), (-1, 0), (1, 0))


@dataclass(frozen=True)
class Placement:
    """Where a character appears in the examples."""

    under: str  # the terrain around it
    spread: tuple[float | None, float | None]  # of its rows and its columns; None means anywhere
    fixed: bool  # whether its count stays the same at any size of level


class Style:
    """Which character is ground, which is wall, and where the others are placed.

    Args:
        examples: at least one level.
        solid: the characters that block the way.
        unique: those that a level must have just as often as its model does, such as avatars.
        limits: the numbers against which the rules count some of them.
    """

    def __init__(
        self,
        examples: Sequence[Grid],
        solid: Collection[str],
        unique: Collection[str],
        limits: Mapping[str, int],
    ) -> None:
        self.examples, self.unique, self.limits = examples, unique, limits
        tallies = [Counter(example.ravel().tolist()) for example in examples]
        total = sum(tallies, Counter())
        ranked = [character for character, _ in total.most_common() if character not in unique]
        self.wall = next((one for one in ranked if one in solid and total[one] > 3 * len(examples)), None)
        self.ground = next((one for one in ranked if one != self.wall), " ")
        bulky = (one for one in ranked if total[one] >= _BULK_SHARE * total.total())
        self.terrain = {self.ground, *bulky} - {self.wall}
        self.placements = self._placements(tallies)
        self.has_lanes = float(np.mean([self._lane_gain(example) for example in examples])) > _LANE_GAIN

    def is_framed(self, grid: Grid) -> bool:
        return min(grid.shape) > 2 and bool(np.mean(grid[~inner(grid)] == self.wall) >= _FRAME_SHARE)

    def field(self, grid: Grid) -> Grid:
        """A view of a level without its frame."""
        return grid[1:-1, 1:-1] if self.is_framed(grid) else grid

    def _placements(self, tallies: list[Counter[str]]) -> dict[str, Placement]:
        places: dict[str, list[tuple[float, float]]] = defaultdict(list)
        around: dict[str, Counter[str]] = defaultdict(Counter)
        for example in self.examples:
            padded, (height, width) = np.pad(example, 1, mode="edge"), example.shape
            for row, column in cells((example != self.ground) & (example != self.wall)):
                character = str(example[row, column])
                places[character].append((row / max(height - 1, 1), column / max(width - 1, 1)))
                near = (str(padded[row + 1 + down, column + 1 + right]) for down, right in _NEIGHBOURS)
                around[character].update(one for one in near if one in self.terrain and one != character)
        placements = {}
        for character, found in places.items():
            counts = [tally[character] for tally in tallies if tally[character]]
            rows, columns = (_spread(axis) for axis in np.transpose(found))
            under = max(around[character], key=around[character].__getitem__, default=self.ground)
            fixed = character in self.unique or min(counts) == max(counts) <= (_FEW if len(counts) > 1 else 2)
            placements[character] = Placement(under, (rows, columns), fixed)
        return placements

    def _lane_gain(self, example: Grid) -> float:
        """How well a cell's row predicts its character, compared with always guessing the commonest one."""
        rows = [Counter(row[row != self.wall].tolist()) for row in self.field(example)]
        total = sum(rows, Counter())
        commonest = max(total.values(), default=0)
        by_row = sum(max(row.values(), default=0) for row in rows)
        return (by_row - commonest) / max(total.total() - commonest, total.total() / 4, 1)


def _spread(shares: Sequence[float]) -> float | None:
    """The standard deviation of some positions, or None for anywhere. One position counts only at an edge."""
    if len(shares) == 1:
        return 0.0 if shares[0] in (0, 1) else None
    spread = float(np.std(shares))
    return spread if spread < _ANYWHERE else None
