"""Turns a test of one cell into a bitboard formula that tests all cells at once.

A variable is given a different value for each bit: usually the bit's own cell. Whatever follows from that
by arithmetic and geometry is worked out while compiling. Loops are unrolled, and a look at a neighbour
becomes a shift. A value that depends on the position is split into cases, each with the bits at which it
holds. So rules that are written with plain loops and coordinates need no special patterns.
"""

import functools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ludolab.sgdl.compiler.bitboards import NOTHING, Bits, NoFormula
from ludolab.sgdl.compiler.cases import (
    MIRRORED,
    Arrays,
    CaseAlgebra,
    Cases,
    Known,
    Names,
    PieceOn,
    as_term,
    is_of_run_time,
)
from ludolab.sgdl.compiler.geometry import Array
from ludolab.sgdl.compiler.layout import Field
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.terms import Part, Term

_GEOMETRIC = frozenset({Part.SEATS})


class Item(NamedTuple):
    """One round of an unrolled loop."""

    bits: Bits  # at which the loop has this item
    value: Known
    digit: Array


class Vectoriser(CaseAlgebra, ABC):
    """Every term that it is given must be safe: see `Ranges.is_safe`."""

    @abstractmethod
    def items(self, domain: Term, names: Names) -> Iterator[Item]:
        """The rounds of a loop over a domain."""

    # Tests

    def test(self, term: Term, names: Names) -> Bits:
        """The bits at which a flag is true."""
        try:
            return self._test(term, names)
        except NoFormula as refusal:
            refusal.tests.append(term)
            raise

    def _test(self, term: Term, names: Names) -> Bits:
        self._spend()
        if not self._varies(term, names) and (term.reads or not self._is_constant(term, names)):
            return self.boards.where(self._hoisted(term, names))
        both, others, test = self.both, self.others, self.test
        match term:
            case op.Not(operand):
                return others(test(operand, names))
            case op.Logic("and"):
                return self.passing(op.conjuncts(term), names, self.all)
            case op.Logic(_, operands):
                return self.formulas.any(test(operand, names) for operand in operands)
            case op.With(_, lets, result):
                return self.formulas.any(
                    both(at, test(result, inner)) for at, inner in self._let(lets, names)
                )
            case op.Choose(_, condition, then, otherwise):
                met = test(condition, names)
                return self.formulas.either(
                    self.passing([then], names, met), self.passing([otherwise], names, others(met))
                )
            case op.Compare(operator, left, right):
                return self._compare(operator, left, right, names)
            case op.Between(value, low, high):
                return both(self._compare("<=", low, value, names), self._compare("<=", value, high, names))
            case op.Any(selection):
                return self.formulas.any(item.bits for item in self._selected(selection, names))
            case op.Empty(cell):
                free = others(self.boards.occupied)
                return self.formulas.any(
                    both(at, self.gather(free, it)) for at, it in self.arrays(cell, names)
                )
            case op.OnSide(side, owner, me):
                return self._on_side(side, owner, me, names)
            case op.Among(op.ClassOf(subject), members) if subject.sort == "piece":
                return self._stands_in(self.boards.of_classes(members), subject, names)
            case op.Among(kind, members) if self.boards.cell_field(kind):
                return self.formulas.any(
                    self._compare("==", kind, op.Literal("class", one), names) for one in sorted(members)
                )
            case op.Among(kind, members):
                kinds = self.arrays(kind, names)
                return self.formulas.any(both(at, self.fixed(np.isin(it, [*members]))) for at, it in kinds)
            case op.Read(flag, subject) if subject.sort == "piece":
                return self._stands_in(self.boards.with_flag(flag), subject, names)
            case op.Read() if self.boards.cell_field(term):
                return self._compare("!=", term, op.literal(False), names)
            case op.Read():
                values = self._cases_by_class(term, names)
                return self.formulas.any(both(at, self.boards.where(value)) for at, value in values)
            case op.Variable() | op.Literal():
                return self.formulas.any(both(at, self.fixed(it)) for at, it in self.arrays(term, names))
        raise NoFormula

    def passing(self, tests: Iterable[Term], names: Names, bits: Bits) -> Bits:
        """Those of some bits that pass all tests. Geometry comes first, since it may leave none."""
        for test in sorted(tests, key=lambda test: not test.reads <= _GEOMETRIC):
            bits = self.narrowed(bits, functools.partial(self.test, test, names))
        return bits

    def cover(self, term: Term, names: Names, failed: set[Term], wanted: bool = True) -> Bits:
        """At least the bits at which a flag is as wanted. The parts with no formula are added to `failed`."""
        if term not in failed:
            try:
                return self.test(term, names) if wanted else self.others(self.test(term, names))
            except NoFormula as refusal:
                failed.update(refusal.tests)
        cover = functools.partial(self.cover, names=names, failed=failed)
        match term:
            case op.Not(operand) if not self.ranges.rounds(
                operand
            ):  # some of its loops would rule out little
                return cover(operand, wanted=not wanted)
            case op.Logic(operator, operands) if (operator == "and") == wanted:
                bits = self.all
                for operand in operands:
                    bits = self.narrowed(bits, functools.partial(cover, operand, wanted=wanted))
                return bits
            case op.Logic(_, operands):
                return self.formulas.any(cover(operand, wanted=wanted) for operand in operands)
            case op.With(_, lets, result):
                cases = self._let(lets, names)
                return self.formulas.any(
                    self.both(at, cover(result, names=it, wanted=wanted)) for at, it in cases
                )
            case op.Choose(_, condition, then, otherwise):
                branches = (True, then), (False, otherwise)
                return self.formulas.any(
                    self.both(cover(condition, wanted=met), cover(it, wanted=wanted)) for met, it in branches
                )
        return self.all

    def _stands_in(self, board: Bits, piece: Term, names: Names) -> Bits:
        return self.formulas.any(
            self.both(at, self.gather(board, it.cells)) for at, it in self._pieces(piece, names)
        )

    def _on_side(self, side: str, owner: Term, me: Term, names: Names) -> Bits:
        nobody = op.Missing("player")
        if isinstance(owner, op.Owner) and owner.subject.sort == "piece" and not self._varies(me, names):
            me = self._hoisted(me, names)
            found = self._stands_in(self.boards.of_side(side, me), owner.subject, names)
            if side == "enemy" or (side == "own" and self.ranges.is_present(me)):
                return found
            missing = self.others(self._stands_in(self.boards.occupied, owner.subject, names))
            if side == "own":  # no piece belongs to nobody
                missing = self.both(missing, self.boards.where(op.equals(me, nobody)))
            return self.formulas.either(found, missing)
        own, neutral = (self._compare_values("==", owner, one, names) for one in (me, nobody))
        return {"own": own, "neutral": neutral}.get(side, self.others(self.formulas.either(own, neutral)))

    def _compare(self, operator: str, left: Term, right: Term, names: Names) -> Bits:
        if isinstance(right, op.Owner) and not isinstance(left, op.Owner):
            left, right = right, left
        if isinstance(left, op.Owner) and self._varies(left, names):
            same = self._on_side("own", left, right, names)
            return same if operator == "==" else self.others(same)
        return self._compare_values(operator, left, right, names)

    def _compare_values(self, operator: str, left: Term, right: Term, names: Names) -> Bits:
        for relation, one, other in (
            (operator, left, right),
            (MIRRORED.get(operator, operator), right, left),
        ):
            if (field := self.boards.cell_field(one)) and not self._varies(other, names):
                return self._scanned(field, relation, one, self._hoisted(other, names), names)
        sides = self.cases(left, names), self.cases(right, names)
        if left.sort == "piece":
            return self.compared(operator, self._places(sides[0], True), self._places(sides[1], True), "cell")
        return self.compared(operator, *sides, left.sort)

    def _scanned(self, field: Field, relation: str, entry: Term, other: Term, names: Names) -> Bits:
        assert isinstance(entry, op.Read | op.ClassOf | op.Owner)
        board, found = self.boards.scan(field, relation, other), NOTHING
        of_none = self.boards.where(op.Compare(relation, replace(entry, subject=op.Missing("cell")), other))
        for at, cells in self.arrays(entry.subject, names):
            beyond = self.both(self.fixed(cells == self.geometry.nowhere), of_none)
            found = self.formulas.either(
                found, self.both(at, self.formulas.either(self.gather(board, cells), beyond))
            )
        return found

    # Values

    def cases(self, term: Term, names: Names) -> Cases:
        self._spend()
        if self._varies(term, names):
            return self._cases(term, names)
        if term.reads <= _GEOMETRIC:  # such as a direction that depends on the seat
            try:
                return self._cases(term, names)
            except NoFormula:
                pass
        return [(self.all, self._hoisted(term, names))]

    def _cases(self, term: Term, names: Names) -> Cases:
        match term:
            case op.Variable(_, number) if number in names:
                if (cases := names[number]) is None:
                    raise NoFormula
                return cases
            case op.Literal(_, value):
                return [(self.all, np.array(value))]
            case op.Missing("piece"):
                return [(self.all, PieceOn(np.array(self.geometry.nowhere)))]
            case op.Missing(sort):
                return [(self.all, np.array(self.module.nones[sort]))]
            case Term(sort="flag"):
                met = self.test(term, names)
                return self._merged([(met, np.array(True)), (self.others(met), np.array(False))])
            case op.With(_, lets, result):
                return self._within((at, self.cases(result, inner)) for at, inner in self._let(lets, names))
            case op.Choose(_, condition, then, otherwise):
                met = self.test(condition, names)
                branches = (met, then), (self.others(met), otherwise)
                return self._within((at, self.cases(branch, names)) for at, branch in branches if at)
            case op.PieceAt(cell):
                return [(at, PieceOn(cells)) for at, cells in self.arrays(cell, names)]
            case op.CellOf(piece):
                return self._places(self.cases(piece, names), False)
            case op.Owner(piece) if piece.sort == "piece":
                return self._by_board(piece, names, dict(enumerate(self.boards.owners)), self.program.players)
            case op.ClassOf(piece) if piece.sort == "piece":
                boards = {kind: self.boards.of_classes(frozenset([kind])) for kind in self.program.pieces}
                return self._by_board(piece, names, boards, self.program.classes)
            case op.ClassOf() if self.boards.cell_field(term):
                kinds = [
                    op.Literal("class", kind)
                    for kind in (*sorted(self.program.terrain), self.program.classes)
                ]
                return self._merged(
                    [(self._compare("==", term, kind, names), np.array(kind.value)) for kind in kinds]
                )
            case op.Read():
                return self._cases_by_class(term, names)
            case op.SeatNumber(player) if self._varies(player, names):
                return self._combined(
                    lambda seat: (seat + 1) % (self.program.players + 1), self.arrays(player, names)
                )
            case op.First(selection, backward):
                return self._first(selection, backward, names)
            case op.Count(selection):
                return self._fold(op.Fold("number", "sum", selection, op.literal(1)), names)
            case op.Fold():
                return self._fold(term, names)
        if function := self.geometry.function(term):
            return self._combined(function, *(self.arrays(part, names) for part in term.parts))
        raise NoFormula

    def arrays(self, term: Term, names: Names) -> Arrays:
        """Cases that are all known now. A number of run time is split, if it can have only a few values."""
        found = []
        for at, value in self.cases(term, names):
            if isinstance(value, np.ndarray):
                found.append((at, value))
                continue
            if not isinstance(value, Term) or value.sort != "number":
                raise NoFormula
            low, high = map(int, self.ranges.of(value))
            if high - low > max(self.program.players, 2):
                raise NoFormula
            for number in range(low, high + 1):
                is_so = self.boards.where(op.equals(value, op.literal(number))) if low < high else self.all
                found.append((self.both(at, is_so), np.array(number)))
        return found

    def _cases_by_class(self, term: op.Read, names: Names) -> list[tuple[Bits, Term]]:
        """Of an attribute that no rule changes."""
        if term.attribute in self.module.layout.stored or term.subject.sort not in ("piece", "cell"):
            raise NoFormula
        kinds = self.arrays(op.ClassOf(term.subject), names)
        return [(at, op.Starting(term.attribute, as_term(kind, "class"))) for at, kind in kinds]

    def _pieces(self, term: Term, names: Names) -> Iterator[tuple[Bits, PieceOn]]:
        for at, piece in self.cases(term, names):
            if not isinstance(piece, PieceOn):
                raise NoFormula
            yield at, piece

    def _places(self, pieces: Cases, to_compare: bool) -> Cases:
        """The cells of pieces. To compare pieces by them, one that has left the board gets -1."""
        found: list[tuple[Bits, Known]] = []
        for at, piece in pieces:
            if isinstance(piece, PieceOn):
                is_there = self.all if piece.certain else self.gather(self.boards.occupied, piece.cells)
                found += [(self.both(at, is_there), piece.cells)]
                found += [(self.both(at, self.others(is_there)), np.array(self.geometry.nowhere))]
            elif isinstance(piece, Term):
                gone = op.Literal("cell", -1)
                found += [(at, op.cell_if_in_play(piece, gone) if to_compare else op.CellOf(piece))]
        return self._merged(found)

    def _by_board(self, piece: Term, names: Names, boards: Mapping[int, Bits], missing: int) -> Cases:
        boards = {**boards, -1: self.boards.occupied}
        *found, (exists, _) = (
            (self._stands_in(it, piece, names), np.array(value)) for value, it in boards.items()
        )
        return self._merged([*found, (self.others(exists), np.array(missing))])

    # Loops

    def _selected(self, selection: op.Select, names: Names) -> Iterator[Item]:
        for item in self.items(selection.domain, names):
            inner = self.naming(names, selection.variable, item.value)
            if bits := self.passing(selection.tests, inner, item.bits):
                yield item._replace(bits=bits)

    def _first(self, selection: op.Select, backward: bool, names: Names) -> Cases:
        items, left, found = list(self._selected(selection, names)), self.all, list[tuple[Bits, Known]]()
        for item in reversed(items) if backward else items:
            found.append((self.both(left, item.bits), item.value))
            left = self.both(left, self.others(item.bits))
        return self._within([(self.all, found), (left, self._cases(op.Missing(selection.sort), names))])

    def _fold(self, term: op.Fold, names: Names) -> Cases:
        function = {"sum": np.add, "min": np.minimum, "max": np.maximum}[term.function]
        total: Arrays = []
        empty = self.all
        for item in self._selected(term.selection, names):
            values = self.arrays(term.value, self.naming(names, term.selection.variable, item.value))
            passed = self.others(item.bits)
            joined = self._combined(function, total, values)
            total = self._within(
                [(self.both(empty, item.bits), values), (item.bits, joined), (passed, total)]
            )
            empty = self.both(empty, passed)
        return self._merged([*total, (empty, np.array(0.0 if term.sort == "fraction" else 0))])

    # Variables

    def _let(self, lets: Sequence[op.Let], names: Names) -> list[tuple[Bits, Names]]:
        """A scope for each case of the values, so that two uses of one value are in the same case."""
        scopes = [(self.all, names)]
        for let in lets:
            outer, scopes = scopes, []
            for bits, scope in outer:
                try:
                    cases = self.cases(let.value, scope)
                except NoFormula:
                    scopes.append((bits, {**scope, let.variable: None}))
                    continue
                if let.value.sort == "flag":
                    scopes.append((bits, {**scope, let.variable: cases}))
                else:
                    scopes += [
                        (self.both(bits, at), self.naming(scope, let.variable, it)) for at, it in cases
                    ]
            scopes = [scope for scope in scopes if scope[0]]
        # Values of run time are the likeliest to have no formula, and that is best found out at once.
        return sorted(scopes, key=lambda scope: -sum(map(is_of_run_time, scope[1].values())))
