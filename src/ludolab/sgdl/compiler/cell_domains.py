"""The domains that are parts of the board: leaps, lines, groups, and the cells within reach."""

import contextlib
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import TypeVar

from ludolab.sgdl.compiler.domain import Domain, Visit
from ludolab.sgdl.compiler.ir import Memory, Value, Variable
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.board import LONGEST_SIDE, Offset
from ludolab.sgdl.semantics.terms import Term

T = TypeVar("T", bound=Term)
W = TypeVar("W", bound=op.Within)
_LARGEST_TABLE = 10_000


class Leap(Domain[op.Leap]):
    """The cells at some offsets from an origin."""

    def at(self, digit: Value) -> Value:
        return self._step(self.parts[0], digit)

    def _step(self, cell: Value, direction: Value, written: Sequence[Offset] = ()) -> Value:
        """Written offsets are turned round for every second player, who sits across the board."""
        offsets = list(written or self.term.offsets)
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
        is_small = self.world.module.optimise and self.radix * self.world.nowhere <= _LARGEST_TABLE
        if is_small and not blocked and not self.world.grid.links:
            steps = range(1, self.longest + 1)
            return self._step(
                self.parts[0], digit, [(x * n, y * n) for x, y in self.term.offsets for n in steps]
            )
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
