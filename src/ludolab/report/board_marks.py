"""What a strategy game's board shows besides terrain and pieces: links, fog, stacks, values and names."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ludolab.report.appearance import BLACK, BOARD, CARD_BACK, CARD_FACE, PALE, WHITE, Drawing, Label, Look
from ludolab.report.draw_list import HEX_HEIGHT
from ludolab.report.shapes import parts
from ludolab.sgdl.game import SgdlGame
from ludolab.sgdl.objects import Cell, Piece, View, Zone
from ludolab.sgdl.wording import wording_of

PLACE_SIZE = 0.62  # of what stands on a place of a graph, in cells, so that the links show between places
_LINK, _LINK_WIDTH = "#566178", 0.06
_MOST_TAGS = 4  # on a cell
_FOG = "#7b849699"
_SQUARE, _HEXAGON = "body box 0 0 20 20", "body poly 10 0 20 5 20 15 10 20 0 15 0 5"


class Mark(NamedTuple):
    """A drawing in a box whose centre is a cell's."""

    drawing: Drawing
    column: int
    row: int
    width: float = 1  # in cells
    height: float = 1
    shift: complex = 0
    meaning: str = ""  # for the legend


class BoardMarks:
    def __init__(self, game: SgdlGame, looks: Sequence[Look], piece: Callable[[Piece], Drawing]) -> None:
        assert game.program.grid
        self._grid, self._piece, ontology = game.program.grid, piece, game.analysis.ontology
        self._height = HEX_HEIGHT if self._grid.hexagonal else 1
        # On a player's badge only its shape tells a piece's class.
        shapes = {kind.name: looks[kind.index].shape.name for kind in ontology.concrete(game.program.pieces)}
        uses = Counter(shapes.values())
        self._alike = {name for name, shape in shapes.items() if uses[shape] > 1}
        self._is_plain = len(ontology.concrete(game.program.terrain)) == 1 or not shapes
        self._wording = wording_of(game)
        self._values = self._wording.changing("cell")
        self._size = PLACE_SIZE if self._grid.links else 1
        has_stacks = any(zone.holder == "cell" for zone in game.program.zones)
        self.is_graph = bool(self._grid.links)
        self.vary = bool(self._values or has_stacks or game.program.sight or self._alike)

    def links(self) -> Iterator[Mark]:
        lines = (line for group in self._grid.links for line in group)
        for pair in (pair for line in lines for pair in itertools.pairwise(line)):
            (row, column), (end_row, end_column) = (divmod(cell, self._grid.columns) for cell in pair)
            along = complex(end_column - column, end_row - row)
            width, height, side = abs(along.real) + 1, abs(along.imag) + 1, along / abs(along) * 0.5j
            near, far = along / 2 + _LINK_WIDTH * side, along / 2 - _LINK_WIDTH * side
            corners = near, far, -near, -far
            polygon = tuple(complex(one.real / width + 0.5, one.imag / height + 0.5) for one in corners)
            yield Mark(((_LINK, polygon),), column, row, width, height, along / 2)

    def names(self) -> Iterator[Mark]:
        for cell, name in enumerate(self._grid.names):
            if name:
                row, column = divmod(cell, self._grid.columns)
                drawing = (*_filled(BOARD, _SQUARE), (PALE, Label(name, 0.5 + 0.5j, 0.9, 1)))
                yield Mark(drawing, column, row, min(0.13 * len(name), 1), 0.2, 0.4j)

    def of(self, view: View) -> Iterator[Mark]:
        covered = {piece.cell.name for piece in view.pieces if piece.cell}
        stacks: dict[str, list[Zone]] = {}
        for zone in view.zones:
            if zone.cell and zone.cards:
                stacks.setdefault(zone.cell.name, []).append(zone)
        for cell in view.cells:
            if cell.name in view.fog:
                shape = _filled(_FOG, _HEXAGON if self._grid.hexagonal else _SQUARE)
                yield Mark(shape, cell.x, cell.y, self._size, self._size * self._height, 0, "fog")
            yield from self._stacks(cell, stacks.get(cell.name, []), is_covered=cell.name in covered)
            yield from self._numbers(cell, is_covered=cell.name in covered or cell.name in stacks)
        for piece in view.pieces:
            if piece.cell and piece.owner is not None and piece.kind in self._alike:
                yield self._tag(piece.kind, piece.cell, 0.36j)

    def _stacks(self, cell: Cell, zones: list[Zone], *, is_covered: bool) -> Iterator[Mark]:
        """Each as its top piece and a count. They share the cell, and make way for a piece in play."""
        size = self._size / max(len(zones), 2 * is_covered, 1)
        for index, zone in enumerate(zones):
            top = zone.cards[-1]
            if not isinstance(top, Piece):
                drawing = _filled(CARD_BACK, "body box 3 1 17 19 1.5")
            elif top.owner is None:
                name = Label(top.kind, 0.5 + 0.45j, 0.2, 0.64)
                drawing = (*_filled(CARD_FACE, "body box 3 1 17 19 1.5"), (BLACK, name))
            else:
                drawing = self._piece(top)
            if len(zone.cards) > 1:
                count = Label(str(len(zone.cards)), 0.77 + 0.77j, 0.3, 0.38)
                drawing = (*drawing, *_filled(BLACK, "body oval 15.4 15.4 4.5"), (WHITE, count))
            shift = complex((index + 0.5) * size - self._size / 2, (self._size - size) / 2)
            yield Mark(drawing, cell.x, cell.y, size, size, shift)

    def _numbers(self, cell: Cell, *, is_covered: bool) -> Iterator[Mark]:
        """A value of 0 is left out. A lone value fills a cell, unless it would cover what matters."""
        found = self._wording.details(cell.attributes, self._values, zeros=False)
        if not found:
            return
        if len(self._values) > 1:
            for row, pair in enumerate(found[:_MOST_TAGS]):
                yield self._tag(" ".join(pair).strip(), cell, (0.21 * row - 0.28) * 1j)
            return
        name, value = found[0]
        mark = self._tag(value or name, cell, -0.36j)
        if self._is_plain and value and not is_covered:
            drawing = (*_filled(BLACK, "body oval 10 10 4.6"), (WHITE, Label(value, 0.5 + 0.5j, 0.36, 0.5)))
            mark = Mark(drawing, cell.x, cell.y, self._size, self._size)
        yield mark._replace(meaning=f"number: {name}" if value else "")

    def _tag(self, words: str, cell: Cell, shift: complex) -> Mark:
        """Small text on a dark plate."""
        drawing = (*_filled(BLACK + "d0", _SQUARE), (WHITE, Label(words, 0.5 + 0.5j, 0.8, 0.94)))
        width = min(0.13 * len(words) + 0.12, 0.98) * self._size
        return Mark(drawing, cell.x, cell.y, width, 0.25 * self._size, shift * self._size)


def _filled(colour: str, shape: str) -> Drawing:
    return tuple((colour, tuple(polygon)) for _, polygon in parts(shape))
