"""Selections of cells and of pieces as bitboards: whole boards, leaps, rays and groups."""

import functools
import operator
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ludolab.sgdl.compiler.bitboards import Bits, NoFormula, packed
from ludolab.sgdl.compiler.cases import Known, Names, PieceOn
from ludolab.sgdl.compiler.expressions import Expressions
from ludolab.sgdl.compiler.ir import Value, Variable
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.compiler.state_bitboards import load
from ludolab.sgdl.compiler.unrolling import Unroller
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.board import Offset
from ludolab.sgdl.semantics.terms import Term

MOST_COST = 2500  # instructions of one formula
_ROUND_COST = 12  # instructions of a formula that take as long as a round of a loop
_ITEM = -1  # a variable that no rule has


class Members(NamedTuple):
    """The cells of a selection's items are among some bits, and pass the tests that are left."""

    bits: Bits
    tests: tuple[Term, ...]


class CellSets(Unroller):
    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self.present = Bits(packed(self.geometry.cells != self.geometry.nowhere))
        self.members = functools.cache(self._members)

    def each_cell(self, sort: str) -> Known:
        """The value that stands for each bit's own cell, or for the piece on it."""
        return PieceOn(self.geometry.cells, True) if sort == "piece" else self.geometry.cells

    def write(self, world: Expressions, *results: Bits, line: int = 0) -> list[Value]:
        world.spend(self.formulas.cost(*results) // _ROUND_COST, line)
        outer = dict(world.variables)
        values = self.formulas.write(world, *results)
        world.variables = outer
        return values

    def is_cheap(self, bits: Bits, rounds: int) -> bool:
        """Whether a formula beats loops of up to so many rounds."""
        return self.formulas.cost(bits) <= min(MOST_COST, _ROUND_COST * (2 + rounds))

    def _members(self, selection: op.Select) -> Members | None:
        """Tests go into the formula up to the first that is not safe, which must see the same items."""
        if selection.sort not in ("cell", "piece") or not self.ranges.is_safe(selection.domain):
            return None
        self.begin()
        try:
            bits, left = self.domain(selection.domain), list(selection.tests)
            names = self.naming({}, selection.variable, self.each_cell(selection.sort))
            for test in selection.tests:
                if not self.ranges.is_safe(test):
                    break
                failed: set[Term] = set()
                narrowed = self.both(bits, self.cover(test, names, failed))
                if self.is_cheap(narrowed, self.ranges.rounds(selection)):
                    bits = narrowed
                    left = [one for one in left if failed or one is not test]
        except NoFormula:
            return None
        return Members(bits, tuple(left)) if self.is_cheap(bits, self.ranges.rounds(selection)) else None

    # Domains

    def domain(self, term: Term) -> Bits:
        """The cells of a domain's items."""
        match term:
            case op.Pieces(me, side):
                return self.boards.of_side(side, me)
            case op.Occupants(cells):
                return self.both(self.domain(cells), self.boards.occupied)
            case op.RowOrColumn(axis, number):
                test = op.equals(op.Coordinate(axis, op.Variable("cell", _ITEM)), number)
                return self._cells_where(test, _ITEM)
            case op.Ray():
                return self._ray(term)
            case op.Leap():
                return self._leap(term)
            case op.Chain(origin):
                write, empty = functools.partial(_alike, origin), self.others(self.boards.occupied)
                return self._group(term, origin, self.formulas.computed(("alike", origin), write, empty))
            case op.Group(origin, passes, entered):
                return self._group(term, origin, self._cells_where(passes, entered))
            case op.Cells() if type(term) is op.Cells:
                return self.present
        raise NoFormula

    def _cells_where(self, test: Term, variable: int) -> Bits:
        names: Names = self.naming({}, variable, self.geometry.cells)
        return self.passing([test], names, self.present)

    def _table(self, cells: Sequence[Sequence[int]]) -> Iterator[int]:
        """For each origin, a bitboard of its cells. They come in one array for each step."""
        origins = zip(*cells, strict=True) if len(cells) else [()] * (self.geometry.nowhere + 1)
        return (sum(1 << cell for cell in set(its) - {self.geometry.nowhere}) for its in origins)

    def _leap(self, term: op.Leap) -> Bits:
        def rows() -> Iterator[int]:
            for sign in (-1, 1) if term.seat else (1,):
                yield from self._table(
                    [self.geometry.step((sign * x, sign * y)).tolist() for x, y in term.offsets]
                )

        def write(world: Expressions) -> Value:
            origin, *seat = world.values(term)
            index = origin + (seat[0] & 1) * (world.nowhere + 1) if seat else origin
            return world.bitboard(("leap", term.offsets, bool(seat)), rows(), index)

        return self.formulas.computed(term, write)

    def _ray(self, term: op.Ray) -> Bits:
        is_symmetric = {(-x, -y) for x, y in term.offsets} == set(term.offsets)
        if self.geometry.grid.links or (term.seat and not is_symmetric):
            raise NoFormula

        def write(world: Expressions, passable: Value) -> Value:
            origin = world.value(term.origin)
            return functools.reduce(
                operator.or_, (self.sight(world, origin, one, passable) for one in term.offsets)
            )

        passable = self._cells_where(term.passes, term.entered)
        return self.formulas.computed(term, write, passable, cost=6 * len(term.offsets))

    def sight(self, world: Expressions, origin: Value, offset: Offset, passable: Value) -> Value:
        """The cells along one line, up to and with the first that cannot be passed."""

        def rows() -> Iterator[int]:
            origins = np.arange(world.nowhere + 1)
            yield from self._table([cells.tolist() for cells in self.geometry.line(origins, offset)])

        line = world.bitboard(("line", offset), rows(), origin)
        blocked = line & ~passable
        if offset[::-1] > (0, 0):  # the cells' numbers rise along it
            return line & (blocked ^ blocked - 1)
        return line & Value(world.code, line.type, "-1") << (blocked | 1).highest_bit().widened(line.type)

    def _group(self, term: Term, origin: Term, joining: Bits) -> Bits:
        """Grown a step at a time in all directions, until it stops."""
        formulas = self.formulas
        so_far, allowed = formulas.given("so far"), formulas.given("allowed")
        grown = formulas.either(so_far, self.both(self.beside(so_far), allowed))

        def write(world: Expressions, joins: Value) -> Value:
            code = world.code
            group = Variable(
                code, world.bitboard("cells", self._table([range(world.nowhere + 1)]), world.value(origin))
            )
            with code.forever() as (_, end):
                world.spend(formulas.cost(grown) // _ROUND_COST, 0, times=world.nowhere)
                before = group.value
                (group.value,) = formulas.write(world, grown, given={so_far: before, allowed: joins})
                code.jump_if(group.value.equals(before), end)
            return group.value

        return formulas.computed(term, write, joining, cost=4 * formulas.cost(grown) // formulas.words)

    def beside(self, bits: Bits) -> Bits:
        """The cells that share a side with one of these."""
        return self.gather(
            bits, *(self.geometry.step(side)[self.geometry.cells] for side in self.geometry.grid.sides)
        )

    # Built-in functions

    def liberties(self, world: Expressions, cell: Term) -> Value | None:
        if not self.ranges.is_safe(cell):
            return None
        self.begin()
        try:
            group = self.both(self.domain(op.Chain(cell)), self.boards.occupied)
            free = self.both(self.beside(group), self.others(self.boards.occupied))
        except NoFormula:
            return None
        return self.write(world, free)[0].bit_count()

    def has_run(self, world: Expressions, centre: Value, length: Value | int) -> Value:
        """A quick test that is false only if the owner of a cell's piece has no line so long anywhere."""
        self.begin()
        code, formulas, geometry = world.code, self.formulas, self.geometry
        own = load(world, world.layout.bits, world.owner[world.occupant[centre]])
        so_far, ends = formulas.given("so far"), [Variable(code, own) for _ in geometry.grid.axes]
        for _ in code.rounds(length - 1):
            for axis, end in zip(geometry.grid.axes, ends, strict=True):
                longer = self.both(so_far, self.gather(so_far, geometry.step(axis)[geometry.cells]))
                (end.value,) = formulas.write(world, longer, given={so_far: end.value})
        world.spend(3, 0)
        return functools.reduce(operator.or_, (end.value for end in ends)).differs(0) | (
            code.lift(length) <= 0
        )

    def longest_line(self, world: Expressions, centre: Value) -> Value:
        piece, longest = world.occupant[centre], world.code.lift(0)
        own = load(world, world.layout.bits, world.owner[piece])
        for x, y in self.geometry.grid.axes:
            seen = self.sight(world, centre, (x, y), own) | self.sight(world, centre, (-x, -y), own)
            longest = longest.at_least((seen & own).bit_count())
        return piece.equals(0).choose(0, longest + 1)


def _alike(origin: Term, world: Expressions, empty: Value) -> Value:
    """The empty cells if the origin is one, and else those with pieces of its owner."""
    piece = world.occupant[world.value(origin)]
    return piece.equals(0).choose(empty, load(world, world.layout.bits, world.owner[piece]))
