"""What a selection ranges over. Every domain can be walked, and can number its items for action ids."""

import contextlib
from collections.abc import Iterator
from typing import Generic, NamedTuple, TypeVar

from ludolab.sgdl.compiler.expressions import Expressions
from ludolab.sgdl.compiler.ir import Value
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.numbering import radix
from ludolab.sgdl.semantics.terms import Term

T = TypeVar("T", bound=Term)


class Visit(NamedTuple):
    item: Value
    digit: Value  # its number in the domain
    next: str
    end: str


class Domain(Generic[T]):
    """A domain that finds its items by their numbers. A number with no item gives none."""

    def __init__(self, world: Expressions, term: T, line: int) -> None:
        self.world, self.code, self.term, self.line = world, world.code, term, line
        self.radix = radix(term, world.program)
        self.prepare()

    def prepare(self) -> None:
        """Work out, before any loop, what all items share."""
        self.parts = self.world.values(self.term)

    def size(self) -> Value | int:
        """How many indices `draw` takes. It is the same whatever the actor and the other targets are."""
        return self.radix

    def at(self, digit: Value) -> Value:
        world = self.world
        match self.term:
            case op.RowOrColumn("row"):
                return world.cell_at(digit, self.parts[0] - 1)
            case op.RowOrColumn():
                return world.cell_at(self.parts[0] - 1, digit)
            case op.Kinds(members):
                return world.listed([*members, world.nones["class"]])[digit]
            case op.Players():
                seat = world.seat_at(digit, self.parts[0])
                return world.is_playing(seat).choose(seat, world.nobody)
        return world.present(digit)

    def draw(self, index: Value, reject: str) -> tuple[Value, Value]:
        """The item at an index, and its digit. The item is a member only if `confirm` agrees."""
        item = self.at(index)
        self.code.jump_if(item.equals(self.world.nones[self.term.sort]), reject)
        return item, index

    def confirm(self, item: Value, reject: str) -> None:
        """The part of `draw` that is so costly that it waits for all other tests."""

    @contextlib.contextmanager
    def walk(self, backward: bool = False) -> Iterator[Visit]:
        size = self.size()
        with self.code.count(size) as loop, self.world.metered(self.radix, self.line):
            index = self.code.lift(size) - 1 - loop.index if backward else loop.index
            yield Visit(*self.draw(index, loop.next), loop.next, loop.end)
