"""The shape of a board: its tiles, and which of them touch or mirror each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from ludolab.core.lazy import lazy

GAP = "-"
MIRRORS = {"half-turn": (True, True), "left-right": (True, False), "top-bottom": (False, True)}

Offsets = Sequence[tuple[int, int]]  # half tiles across, and rows down
_SIDES: dict[str, Offsets] = {
    "hex": ((-1, -1), (1, -1), (-2, 0), (2, 0), (-1, 1), (1, 1)),
    "square": ((0, -1), (-2, 0), (2, 0), (0, 1)),
}
_CORNERS: dict[str, Sequence[Offsets]] = {
    "hex": (((0, 0), (2, 0), (1, -1)), ((0, 0), (2, 0), (1, 1))),
    "square": (((0, 0), (2, 0), (0, 1), (2, 1)),),
}
TILINGS = tuple(_SIDES)


class Tile(NamedTuple):
    row: int
    column: int
    zone: str  # the character that drew it


@dataclass(frozen=True)
class Grid:
    """Tiles in reading order. As in SGDL, a hex board shifts its odd rows half a tile right."""

    tiling: str
    tiles: tuple[Tile, ...]

    @classmethod
    def drawn(cls, tiling: str, rows: Sequence[str]) -> Self:
        """Rows of unequal length are centred on each other."""
        ragged = len(set(map(len, rows))) > 1
        starts = [
            -len(text) - (row % 2 if tiling == "hex" else 0) if ragged else 0 for row, text in enumerate(rows)
        ]
        cells = [
            (row, start // 2 + index, zone)
            for row, (start, text) in enumerate(zip(starts, rows, strict=True))
            for index, zone in enumerate(text)
            if zone != GAP
        ]
        left = min(column for _, column, _ in cells)
        return cls(tiling, tuple(Tile(row, column - left, zone) for row, column, zone in cells))

    @lazy
    def places(self) -> dict[tuple[int, int], int]:
        """Each tile's index, by half tiles across and rows down."""
        shift = self.tiling == "hex"
        return {(2 * column + row % 2 * shift, row): i for i, (row, column, _) in enumerate(self.tiles)}

    @lazy
    def neighbours(self) -> tuple[tuple[int, ...], ...]:
        return tuple(self._around(place, _SIDES[self.tiling]) for place in self.places)

    def corners(self) -> list[tuple[int, ...]]:
        """The tiles that meet at each corner inside the board."""
        found = ((self._around(at, shape), shape) for at in self.places for shape in _CORNERS[self.tiling])
        return [tiles for tiles, shape in found if len(tiles) == len(shape)]

    def partners(self, mirror: str) -> list[int] | None:
        """Each tile's mirror image, or None if the board's shape lacks this symmetry."""
        across, down = MIRRORS[mirror]
        width, height = (min(axis) + max(axis) for axis in zip(*self.places, strict=True))
        images = [(width - x if across else x, height - y if down else y) for x, y in self.places]
        return [self.places[image] for image in images] if set(images) == set(self.places) else None

    def _around(self, place: tuple[int, int], offsets: Offsets) -> tuple[int, ...]:
        near = ((place[0] + across, place[1] + down) for across, down in offsets)
        return tuple(self.places[other] for other in near if other in self.places)
