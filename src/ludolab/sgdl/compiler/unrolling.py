"""The rounds of loops, written out for all bits of a formula at once."""

from collections.abc import Iterator

import numpy as np

from ludolab.sgdl.compiler.bitboards import Bits, NoFormula
from ludolab.sgdl.compiler.cases import Cases, Names, PieceOn
from ludolab.sgdl.compiler.geometry import Array
from ludolab.sgdl.compiler.vectoriser import Item, Vectoriser
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.board import LONGEST_SIDE, Offset
from ludolab.sgdl.semantics.terms import Term

_MOST_NUMBERS = 32
_MOST_OFFSETS = 500


class Unroller(Vectoriser):
    def items(self, domain: Term, names: Names) -> Iterator[Item]:
        match domain:
            case op.Numbers(low, high):
                return self._numbers(self.cases(low, names), self.cases(high, names))
            case op.Kinds(members):
                return (Item(self.all, np.array(kind), np.array(at)) for at, kind in enumerate(members))
            case op.Occupants(cells):
                return self._occupants(self.boards.occupied, self.items(cells, names))
            case op.Pieces(me, side) if not self._varies(me, names):
                board = self.boards.of_side(side, self._hoisted(me, names))
                return self._occupants(board, self.items(op.Cells(), names))
            case op.Leap():
                return self._lines(domain, names)
            case op.RowOrColumn():
                return self._row_or_column(domain, names)
            case op.Span() if not self.geometry.grid.links:
                return self._span(domain, names)
            case op.Within(origin, radius) if type(domain) is op.Within:
                return self._within_reach(origin, radius, names)
            case op.Cells() if type(domain) is op.Cells:
                return self._around(self.all, self.geometry.cells, LONGEST_SIDE)
        raise NoFormula

    def _cell(self, bits: Bits, cells: Array, digit: Array | int) -> Iterator[Item]:
        if bits := self.both(bits, self.fixed(cells != self.geometry.nowhere)):
            yield Item(bits, np.asarray(cells), np.asarray(digit))

    def _occupants(self, board: Bits, cells: Iterator[Item]) -> Iterator[Item]:
        for bits, cell, digit in cells:
            assert isinstance(cell, np.ndarray)
            yield Item(self.both(bits, self.gather(board, cell)), PieceOn(cell, True), digit)

    def _numbers(self, low: Cases, high: Cases) -> Iterator[Item]:
        def ends(cases: Cases) -> list[int]:
            arrays = [it for _, it in cases if isinstance(it, np.ndarray)]
            spans = [self.ranges.of(it) for _, it in cases if isinstance(it, Term)]
            return [int(end) for span in (*spans, *((it.min(), it.max()) for it in arrays)) for end in span]

        first, last = min(ends(low), default=0), max(ends(high), default=0)
        if last - first >= _MOST_NUMBERS:
            raise NoFormula
        for number in range(first, last + 1):
            value: Cases = [(self.all, np.array(number))]
            bits = self.both(
                self.compared("<=", low, value, "number"), self.compared("<=", value, high, "number")
            )
            yield Item(bits, value[0][1], np.array(number - first))

    def _facings(self, domain: op.Leap, offset: Offset, names: Names) -> list[tuple[Bits, Offset]]:
        """Written offsets are turned round for every second player."""
        if domain.seat is None:
            return [(self.all, offset)]
        odd = self.test(
            op.equals(op.Arithmetic("number", "mod", domain.seat, op.literal(2), 0), op.literal(1)), names
        )
        return [(odd, offset), (self.others(odd), (-offset[0], -offset[1]))]

    def _lines(self, domain: op.Leap, names: Names) -> Iterator[Item]:
        for at, origin in self.arrays(domain.origin, names):
            for index, written in enumerate(domain.offsets):
                for facing, offset in self._facings(domain, written, names):
                    bits = self.both(at, facing)
                    if not isinstance(domain, op.Ray):
                        yield from self._cell(bits, self.geometry.step(offset)[origin], index)
                        continue
                    first = index * self.geometry.grid.longest_line
                    for digit, cells in enumerate(self.geometry.line(origin, offset), first):
                        yield from self._cell(bits, cells, digit)
                        bits = self.passing([domain.passes], self.naming(names, domain.entered, cells), bits)

    def _row_or_column(self, domain: op.RowOrColumn, names: Names) -> Iterator[Item]:
        grid = self.geometry.grid
        for at, number in self.arrays(domain.number, names):
            for digit in range(grid.columns if domain.axis == "row" else grid.rows):
                along = np.array(digit + 1)
                position = (along, number) if domain.axis == "row" else (number, along)
                yield from self._cell(at, self.geometry.cell_at(*position), digit)

    def _span(self, domain: op.Span, names: Names) -> Iterator[Item]:
        geometry = self.geometry
        for origin_at, origin in self.arrays(domain.origin, names):
            for end_at, end in self.arrays(domain.end, names):
                for cells, is_between in geometry.between(origin, end):
                    bits = self.both(self.both(origin_at, end_at), self.fixed(is_between))
                    yield from self._cell(bits, cells, cells)

    def _within_reach(self, origin: Term, radius: Term, names: Names) -> Iterator[Item]:
        radii, farthest = self.cases(radius, names), self.ranges.of(radius).high
        if farthest > LONGEST_SIDE:  # a parameter, or so far that no cell counts as near
            raise NoFormula
        for at, centre in self.arrays(origin, names):
            for item in self._around(at, centre, max(farthest, 0)):
                distance: Cases = [(self.all, self.geometry.distance(centre, item.digit))]
                yield item._replace(bits=self.both(item.bits, self.compared("<=", distance, radii, "number")))

    def _around(self, bits: Bits, centre: Array, farthest: float) -> Iterator[Item]:
        """Cells by their offset from a centre, so that a test of how the two lie leaves only a few."""
        offsets = self.geometry.offsets(farthest)
        if self.geometry.grid.links or len(offsets) > _MOST_OFFSETS:
            raise NoFormula
        for offset in offsets:
            self._spend()
            cells = self.geometry.step(offset)[centre]
            yield from self._cell(bits, cells, cells)
