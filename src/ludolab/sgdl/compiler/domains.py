"""The domains of numbers and of pieces, and the domain that stands for any term."""

import contextlib
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

from ludolab.sgdl.compiler.bit_loops import each_bit_of_words
from ludolab.sgdl.compiler.cell_domains import Chain, Group, Leap, Near, Ray, Reach, Span
from ludolab.sgdl.compiler.domain import Domain, Visit
from ludolab.sgdl.compiler.expressions import Expressions
from ludolab.sgdl.compiler.ir import Value, Variable
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.numbering import UNBOUNDED, ranks
from ludolab.sgdl.semantics.terms import Term


class Numbers(Domain[Term]):
    def length(self) -> Value:
        (low, high), calculate = self.parts, self.world.calculate
        return calculate("+", calculate("-", high, low, self.line), self.code.lift(1), self.line)

    def size(self) -> Value | int:
        return self.radix if self.radix < UNBOUNDED else self.length()

    def at(self, digit: Value) -> Value:
        return self.parts[0] + digit

    def draw(self, index: Value, reject: str) -> tuple[Value, Value]:
        return self.at(index), index


class Occupants(Domain[op.Occupants]):
    """The pieces on some cells."""

    def prepare(self) -> None:
        self.cells = domain(self.world, self.term.cells, self.line)

    def at(self, digit: Value) -> Value:
        return self.world.occupant[self.cells.at(digit)]

    def draw(self, index: Value, reject: str) -> tuple[Value, Value]:
        cell, digit = self.cells.draw(index, reject)
        self.code.jump_if((piece := self.world.occupant[cell]).equals(0), reject)
        return piece, digit

    def confirm(self, item: Value, reject: str) -> None:
        self.cells.confirm(self.world.place[item], reject)

    @contextlib.contextmanager
    def walk(self, backward: bool = False) -> Iterator[Visit]:
        with self.cells.walk(backward) as visit:
            self.code.jump_if((piece := self.world.occupant[visit.item]).equals(0), visit.next)
            yield visit._replace(item=piece)


class Contents(Domain[op.Contents]):
    """The pieces in a zone. `walk` gives their positions as digits, and `digit` turns those into ids."""

    def prepare(self) -> None:
        self.zone = self.world.zone(self.term.zone)
        self.declared = self.world.program.zones[min(self.term.zone.classes)]

    def at(self, digit: Value) -> Value:
        world, zone, index = self.world, self.zone, digit
        if not self.declared.ordered:
            is_class = digit < world.program.classes
            index = is_class.choose(zone.count_below(digit), digit - world.program.classes)
        card = index.below(zone.length.value).choose(zone.cards[index.at_most(zone.length.value)], 0)
        return card if self.declared.ordered else (is_class & world.kind[card].differs(digit)).choose(0, card)

    @contextlib.contextmanager
    def walk(self, backward: bool = False) -> Iterator[Visit]:
        length = self.zone.length.value
        capacity = self.world.program.capacities[self.declared.position]
        with self.code.count(length) as loop, self.world.metered(capacity, self.line):
            index = length - 1 - loop.index if backward else loop.index
            yield Visit(self.zone.cards[index], index, loop.next, loop.end)

    def digit(self, visit: Visit, previous: Variable) -> Value:
        """Of a legal target. One that is just like the `previous` legal target is skipped."""
        if self.declared.ordered:
            return visit.digit
        world, card, kind = self.world, visit.item, self.world.kind[visit.item]
        stored = world.layout.stored
        if not (self.declared.is_open and any(attribute.sort == "piece" for attribute in stored)):
            with self.code.when(world.kind[previous.value].equals(kind)) as differs:
                shown = [
                    field for one, field in stored.items() if one.holder == "piece" and not one.is_secret
                ]
                for values in (world.owner, *map(world.field, shown)):
                    self.code.jump_if(values[previous.value].differs(values[card]), differs)
                self.code.jump(visit.next)
            previous.value = card
        before = self.zone.cards[(visit.digit - 1).at_least(0)]
        is_first = visit.digit.equals(0) | world.kind[before].differs(kind)
        return is_first.choose(kind, visit.digit + world.program.classes)


class Pieces(Domain[op.Pieces]):
    """The pieces of a side. Subclasses say how their places are found."""

    def prepare(self) -> None:
        self.me, self.side = self.world.value(self.term.me), self.term.side

    def size(self) -> Value:
        return self.world.tally(self.world.program.pieces, self.side, self.me)

    @abstractmethod
    def _places(self, backward: bool) -> AbstractContextManager[Visit]:
        """Like `walk`, but the item is a place."""

    @contextlib.contextmanager
    def walk(self, backward: bool = False) -> Iterator[Visit]:
        with self._places(backward) as visit, self.world.metered(self.radix, self.line):
            yield visit._replace(item=self.world.occupant[visit.item])

    def draw(self, index: Value, reject: str) -> tuple[Value, Value]:
        code = self.code
        skip, place, digit = Variable(code, index), Variable(code, 0), Variable(code, 0)
        with self._places(False) as visit:
            place.value, digit.value = visit.item, visit.digit
            skip.value -= 1
            code.jump_if(skip.value < 0, visit.end)
        return self.world.occupant[place.value], digit.value


class PiecesOnBoard(Pieces):
    """Found by the bitboards."""

    def at(self, digit: Value) -> Value:
        return self.world.occupant[digit]

    def _word(self, word: Value) -> Value:
        world = self.world

        def of(seat: Value | int) -> Value:
            return world.bits[word + seat * world.layout.words]

        if self.side in ("own", "neutral"):
            return of(self.me if self.side == "own" else world.nobody)
        bits = of(0)
        for seat in range(1, world.players + (self.side is None)):
            bits |= of(seat)
        return bits & ~of(self.me) if self.side else bits

    def _places(self, backward: bool) -> AbstractContextManager[Visit]:
        return each_bit_of_words(self.code, self.world.layout.words, self._word, backward)


class PiecesInAreas(Pieces):
    """With no board: the pieces of each owner on the side, in turn."""

    def _owner(self, nth: Value) -> Value:
        return self.world.seat_at(nth + ranks(self.side, self.world.players).start, self.me)

    def at(self, digit: Value) -> Value:
        capacity = self.world.program.area.capacity
        return self.world.occupant[self._owner(digit // capacity) * capacity + digit % capacity]

    @contextlib.contextmanager
    def _places(self, backward: bool) -> Iterator[Visit]:
        world, code, capacity = self.world, self.code, self.world.program.area.capacity
        owners = len(ranks(self.side, world.players))
        with code.count(owners) as zones:
            nth = code.lift(owners - 1) - zones.index if backward else zones.index
            owner = self._owner(nth)
            length = world.tally(world.program.pieces, "own", owner)
            with code.count(length) as loop:
                index = length - 1 - loop.index if backward else loop.index
                yield Visit(owner * capacity + index, nth * capacity + index, loop.next, zones.end)


def domain(world: Expressions, term: Term, line: int = 0) -> Domain[Any]:
    special: dict[type[Term], type[Domain[Any]]] = {
        op.Numbers: Numbers,
        op.Leap: Leap,
        op.Ray: Ray,
        op.Span: Span,
        op.Group: Group,
        op.Chain: Chain,
        op.Occupants: Occupants,
        op.Contents: Contents,
        op.Pieces: PiecesOnBoard if world.program.grid else PiecesInAreas,
        op.Within: Near,
        op.Reach: Reach,
    }
    return special.get(type(term), Domain)(world, term, line)
