"""What a selection ranges over. Every domain can be walked, and can number its items for action ids."""

import contextlib
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any, Generic, NamedTuple, TypeVar

from ludolab.sgdl.compiler.expressions import Expressions
from ludolab.sgdl.compiler.ir import Memory, Value, Variable
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.board import LONGEST_SIDE
from ludolab.sgdl.semantics.numbering import UNBOUNDED, radix, ranks
from ludolab.sgdl.semantics.terms import Term

T = TypeVar("T", bound=Term)
W = TypeVar("W", bound=op.Within)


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


class Leap(Domain[op.Leap]):
    """The cells at some offsets from an origin."""

    def at(self, digit: Value) -> Value:
        return self._step(self.parts[0], digit)

    def _step(self, cell: Value, direction: Value) -> Value:
        """Written offsets are turned round for every second player, who sits across the board."""
        offsets = list(self.term.offsets)
        if self.term.seat:
            direction += (~self.parts[1] & 1) * len(offsets)
            offsets += [(-right, -down) for right, down in offsets]
        return self.world.neighbour(cell, offsets, direction)


class Ray(Leap):
    """The cells along some straight lines, each up to the first cell that it cannot pass."""

    term: op.Ray

    def prepare(self) -> None:
        self.parts = [self.world.value(part) for part in (self.term.origin, self.term.seat) if part]
        self.longest = self.radix // len(self.term.offsets)

    def _pass(self, cell: Value, blocked: str) -> None:
        self.world.variables[self.term.entered] = cell
        self.world.require(self.term.passes, blocked)

    def at(self, digit: Value, blocked: str | None = None) -> Value:
        direction, cell = digit // self.longest, Variable(self.code, self.parts[0])
        with self.code.count(digit % self.longest + 1) as loop:
            if blocked:
                with self.code.when(loop.index.differs(0)):
                    self._pass(cell.value, blocked)
            cell.value = self._step(cell.value, direction)
        return cell.value

    def draw(self, index: Value, reject: str) -> tuple[Value, Value]:
        cell = self.at(index, reject)
        self.code.jump_if(cell.equals(self.world.nowhere), reject)
        return cell, index

    @contextlib.contextmanager
    def walk(self, backward: bool = False) -> Iterator[Visit]:
        if backward:
            with super().walk(backward) as visit:
                yield visit
            return
        code, world = self.code, self.world
        with code.count(len(self.term.offsets)) as lines:
            cell = Variable(code, self.parts[0])
            with code.count(self.longest) as steps, world.metered(self.radix, self.line):
                here = cell.value = self._step(cell.value, lines.index)
                code.jump_if(here.equals(world.nowhere), steps.end)
                with code.section() as onward:
                    yield Visit(here, lines.index * self.longest + steps.index, onward, lines.end)
                self._pass(here, steps.end)


class Found(Domain[T]):
    """Cells that a search finds, one after another. A cell's digit is its place on the board."""

    def prepare(self) -> None:
        """Nothing: decoding an action needs no search."""

    @abstractmethod
    def _search(self) -> AbstractContextManager[Visit]: ...

    def confirm(self, item: Value, reject: str) -> None:
        with self.code.section() as found:
            with self._search() as visit:
                self.code.jump_if(visit.item.equals(item), found)
            self.code.jump(reject)

    @contextlib.contextmanager
    def walk(self, backward: bool = False) -> Iterator[Visit]:
        if not backward:
            with self._search() as visit:
                yield visit
            return
        with self.world.scratch("H", self.radix) as cells:
            count = Variable(self.code, 0)
            with self._search() as visit:
                cells[count.value] = visit.item
                count.value += 1
            with self.code.count(count.value) as loop, self.world.metered(self.radix, self.line):
                cell = cells[count.value - 1 - loop.index]
                yield Visit(cell, cell, loop.next, loop.end)


class Span(Found[op.Span]):
    @contextlib.contextmanager
    def _search(self) -> Iterator[Visit]:
        world, code, directions = self.world, self.code, self.world.grid.directions
        (origin, end), cell = world.values(self.term), Variable(code, 0)
        with code.count(len(directions)) as lines:
            cell.value = origin
            with code.forever() as (_, reached):
                cell.value = world.neighbour(cell.value, directions, lines.index)
                code.jump_if(cell.value.equals(world.nowhere), lines.next)
                code.jump_if(cell.value.equals(end), reached)
            cell.value = origin
            with code.forever() as (onward, _), world.metered(world.grid.longest_line, self.line):
                here = cell.value = world.neighbour(cell.value, directions, lines.index)
                code.jump_if(here.equals(end), lines.end)
                yield Visit(here, here, onward, lines.end)


class Group(Found[op.Group | op.Chain]):
    """Breadth first from the origin."""

    def _join(self, origin: Value, cell: Value, refused: str) -> None:
        assert isinstance(self.term, op.Group)
        self.world.variables[self.term.entered] = cell
        self.world.require(self.term.passes, refused)

    @contextlib.contextmanager
    def _search(self) -> Iterator[Visit]:
        world, code, sides = self.world, self.code, self.world.grid.sides
        origin = world.value(self.term.origin)
        with world.scratch("H", self.radix + 1) as queue, world.scratch("?", self.radix + 1) as met:
            met.fill(0, self.radix)
            queue[0], met[origin], met[world.nowhere] = origin, True, True
            head, tail = Variable(code, 0), Variable(code, origin.differs(world.nowhere).choose(1, 0))
            with code.forever() as (_, end), world.metered(self.radix, self.line):
                code.jump_if(head.value.equals(tail.value), end)
                cell = queue[head.value]
                head.value += 1
                with code.section() as onward:
                    yield Visit(cell, cell, onward, end)
                with code.count(len(sides)) as side:
                    near = world.neighbour(cell, sides, side.index)
                    code.jump_if(met[near], side.next)
                    met[near] = True
                    self._join(origin, near, side.next)
                    queue[tail.value] = near
                    tail.value += 1


class Chain(Group):
    """The cells that are like the origin: all empty, or all with pieces of one owner."""

    empty_neighbours: Variable | None = None

    def _join(self, origin: Value, cell: Value, refused: str) -> None:
        world, first, piece = self.world, self.world.occupant[origin], self.world.occupant[cell]
        if self.empty_neighbours:
            self.empty_neighbours.value += (piece.equals(0) & first.differs(0)).choose(1, 0)
        alike = piece.equals(0).equals(first.equals(0)) & world.owner[piece].equals(world.owner[first])
        self.code.jump_unless(alike, refused)

    def liberties(self) -> Value:
        self.empty_neighbours = Variable(self.code, 0)
        with self._search():
            pass
        return self.empty_neighbours.value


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

    @contextlib.contextmanager
    def _places(self, backward: bool) -> Iterator[Visit]:
        code, words = self.code, self.world.layout.words
        with code.count(words) as loop:
            word = code.lift(words - 1) - loop.index if backward else loop.index
            left = Variable(code, self._word(word))
            with code.forever() as (top, end):
                bits = left.value
                code.jump_if(bits.equals(0), end)
                bit = (
                    code.call("llvm.ctlz.i64", bits, True) ^ 63
                    if backward
                    else code.call("llvm.cttz.i64", bits, True)
                )
                left.value = bits ^ code.lift(1) << bit if backward else bits & bits - 1
                cell = word * 64 + bit
                yield Visit(cell, cell, top, loop.end)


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


class Near(Domain[W]):
    """The cells within a distance of an origin. Only a window of the board around it is looked at."""

    spread: Value  # for `draw`: no actor's distance is greater

    def prepare(self) -> None:
        """Nothing: decoding an action needs neither the origin nor the distance."""

    def _ends(self) -> tuple[Value, Value]:
        return self.world.value(self.term.origin), self.world.value(self.term.radius)

    def _sides(self, radius: Value) -> list[Value]:
        across = radius.at_least(LONGEST_SIDE if self.world.grid.links else 0).at_most(LONGEST_SIDE) * 2 + 1
        return [across.at_most(side) for side in (self.world.grid.columns, self.world.grid.rows)]

    def _corner(self, origin: Value, radius: Value) -> Value:
        """The window's first cell. At an edge the window slides inwards, so its size stays the same."""
        world, (width, height) = self.world, self._sides(radius)

        def begin(axis: str, length: Value, side: int) -> Value:
            centred = world.coordinate(origin, axis) - 1 - radius.at_least(0)
            return centred.at_most(self.code.lift(side) - length).at_least(0)

        columns = world.grid.columns
        return begin("row", height, world.grid.rows) * columns + begin("left", width, columns)

    def _admit(self, cell: Value, origin: Value, radius: Value, reject: str) -> None:
        self.code.jump_unless(self.world.distance(origin, cell) <= radius, reject)
        self.code.jump_if(cell.equals(self.world.nowhere), reject)

    def size(self) -> Value:
        width, height = self._sides(self.spread)
        return width * height

    def draw(self, index: Value, reject: str) -> tuple[Value, Value]:
        (origin, radius), width = self._ends(), self._sides(self.spread)[0]
        offset = index // width * self.world.grid.columns + index % width
        cell = self.world.present(self._corner(origin, self.spread) + offset)
        self._admit(cell, origin, radius, reject)
        return cell, cell

    @contextlib.contextmanager
    def _window(self, origin: Value, radius: Value, backward: bool) -> Iterator[Visit]:
        world, code, (width, height) = self.world, self.code, self._sides(radius)
        corner = self._corner(origin, radius)
        with code.count(height) as rows, code.count(width) as columns, world.metered(self.radix, self.line):
            x = width - 1 - columns.index if backward else columns.index
            y = height - 1 - rows.index if backward else rows.index
            cell = world.present(corner + y * world.grid.columns + x)
            yield Visit(cell, cell, columns.next, rows.end)

    @contextlib.contextmanager
    def walk(self, backward: bool = False) -> Iterator[Visit]:
        origin, radius = self._ends()
        with self._window(origin, radius, backward) as visit:
            self._admit(visit.item, origin, radius, visit.next)
            yield visit


class Reach(Near[op.Reach]):
    """The origin, and the empty cells that its movement points can pay for. Only friends can be passed."""

    def _ends(self) -> tuple[Value, Value]:
        origin, points = super()._ends()
        return origin, self.world.storable(points.at_least(0), self.line)

    def _admit(self, cell: Value, origin: Value, radius: Value, reject: str) -> None:
        super()._admit(cell, origin, radius, reject)
        self.code.jump_unless(self.world.occupant[cell].equals(0) | cell.equals(origin), reject)

    def confirm(self, item: Value, reject: str) -> None:
        with self._flood(*self._ends(), goal=item) as left:
            self.code.jump_if(left[item] < 0, reject)

    @contextlib.contextmanager
    def walk(self, backward: bool = False) -> Iterator[Visit]:
        origin, points = self._ends()
        with self._flood(origin, points) as left, self._window(origin, points, backward) as visit:
            self.code.jump_if(left[visit.item] < 0, visit.next)
            self._admit(visit.item, origin, points, visit.next)
            yield visit

    @contextlib.contextmanager
    def _flood(self, origin: Value, points: Value, goal: Value | None = None) -> Iterator[Memory]:
        """The most points that can be left on each cell, or -1, by Bellman and Ford's method with a queue."""
        world, code, sides = self.world, self.code, self.world.grid.sides
        me, ring = world.value(self.term.me), 1 << self.radix.bit_length()
        with world.scratch("i", self.radix + 1) as left:
            with world.scratch("H", ring) as queue, world.scratch("?", self.radix + 1) as queued:
                left.fill(-1, self.radix + 1)
                queued.fill(0, self.radix + 1)
                left[origin], queue[0] = points, origin
                head, tail = Variable(code, 0), Variable(code, 1)
                with code.forever() as (_, end):
                    code.jump_if(head.value.equals(tail.value), end)
                    if goal:
                        code.jump_if(left[goal] >= 0, end)
                    cell = queue[head.value & ring - 1]
                    head.value += 1
                    queued[cell], budget = False, left[cell]
                    with code.count(len(sides)) as side, world.metered(self.radix * len(sides), self.line):
                        entered = world.variables[self.term.entered] = world.neighbour(
                            cell, sides, side.index
                        )
                        code.jump_if(entered.equals(world.nowhere) | (left[entered] >= budget - 1), side.next)
                        blocker = world.occupant[entered]
                        code.jump_if(blocker.differs(0) & world.owner[blocker].differs(me), side.next)
                        cost = world.value(self.term.cost)
                        code.jump_unless((cost > 0) & (budget - cost > left[entered]), side.next)
                        left[entered] = budget - cost
                        code.jump_if(queued[entered], side.next)
                        queued[entered], queue[tail.value & ring - 1] = True, entered
                        tail.value += 1
            yield left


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
