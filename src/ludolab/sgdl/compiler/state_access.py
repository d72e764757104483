"""A state as generated code sees it: its fields, the board's geometry, and the limits on work."""

import contextlib
import functools
import struct
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from ludolab.core.chance import pick
from ludolab.core.events import NO_KIND, log_event
from ludolab.core.faults import MOST_LOOP_ROUNDS, Cause
from ludolab.core.lazy import lazy
from ludolab.core.model import FAULT, HISTORY_FACTOR, NOBODY, ONGOING, OVERFLOW, Header
from ludolab.core.native import entry
from ludolab.core.records import Record
from ludolab.sgdl.compiler.geometry import coordinates
from ludolab.sgdl.compiler.ir import WHOLE, Code, Memory, Operand, Value, Variable
from ludolab.sgdl.compiler.layout import FORMATS, Field
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.compiler.ranges import FAR
from ludolab.sgdl.semantics.board import Grid, Offset
from ludolab.sgdl.semantics.terms import Attribute, Classes, Part, Zone

_FREE_ROUNDS = 100_000  # loops that cannot run longer than this burn no fuel
_FREE_ROUNDS_IN_LOOPS = 100


def field_of(base: Value, record: type[Record], name: str, format: str, stride: int = 0) -> Memory:
    return Memory(base, format, getattr(record, name).offset, stride)


class World:
    """The view from one function. Pieces, cells, players and classes are all numbers."""

    def __init__(self, module: Module, code: Code) -> None:
        self.module, self.code = module, code
        self.program = program = module.program
        self.layout = layout = module.layout
        self.grid = program.grid or Grid(False, 1, 1)
        self.game, self.state = code.arguments[:2]
        self.players = self.nobody = program.players
        self.nones = module.nones
        self.nowhere, self.everyone = program.places, (1 << program.players) - 1
        self.on_fault: Callable[[Value], None] = self.abort  # emits what this function does with a fault
        self._fuel: Variable | Memory = Variable(code, MOST_LOOP_ROUNDS)
        self._fault = Variable(code, 0)
        self._rounds = 1
        self._scratch = module.scratch

        self.mover = field_of(self.state, Header, "mover", "b")
        self.ending = field_of(self.state, Header, "ending", "b")
        self.fault = field_of(self.state, Header, "fault", "i")
        self.results = field_of(self.state, Header, "results", "b")
        self.bits, self.occupant = self.field(layout.bits), self.field(layout.occupant)
        self.kind, self.owner, self.place = map(self.field, (layout.kind, layout.owner, layout.place))
        self.playing, self.turn = self.field(layout.playing), self.field(layout.turn)
        self.active = self.field(layout.active) if program.tasks or program.simultaneous else self.mover

    def field(self, field: Field) -> Memory:
        return Memory(self.state, *field)

    def table(self, key: Hashable, format: str, values: Callable[[], Iterable[int]]) -> Memory:
        return Memory(self.code.pointer(self.module.table(key, format, values)), format)

    def bitboard(self, key: Hashable, rows: Iterable[int], index: Value) -> Value:
        """One from a constant table. Its rows are read only when the table is first used."""
        words = self.layout.words
        parts = (row >> 64 * word & 2**64 - 1 for row in rows for word in range(words))
        return self.table(("bitboards", key), "Q", lambda: parts).wide(index * words, words)

    def listed(self, values: Sequence[int]) -> Memory:
        return self.table(tuple(values), "i", lambda: values)

    def call(self, name: str, *arguments: Operand, result: str = WHOLE) -> Value:
        return self.code.call(name, self.game, self.state, *arguments, result=result)

    def starting(self, attribute: Attribute, index: Operand = 0) -> Value:
        """An attribute's value in the game's data."""
        format = FORMATS[attribute.sort] if attribute.sort in ("fraction", "flag") else "q"
        return Memory(self.game, format, attribute.slot * 8, 8)[index]

    def decoded(self, attribute: Attribute, stored: Value) -> Value:
        """An attribute's value, from what a state holds."""
        if attribute.sort not in ("cell", "player", "class"):
            return stored
        return stored.equals(0).choose(self.nones[attribute.sort], stored - 1)

    def encoded(self, attribute: Attribute, value: Value) -> Value:
        if attribute.sort not in ("cell", "player", "class"):
            return value
        return value.equals(self.nones[attribute.sort]).choose(0, value + 1)

    # Limits and faults

    @contextlib.contextmanager
    def scratch(self, format: str, count: int) -> Iterator[Memory]:
        """Borrow an array from beyond the end of the state."""
        offset = self._scratch
        self._scratch += -(-count * struct.calcsize(format) // 8) * 8
        self.module.capacity = max(self.module.capacity, self._scratch)
        yield Memory(self.state, format, offset)
        self._scratch = offset

    @contextlib.contextmanager
    def metered(self, rounds: int, line: int) -> Iterator[None]:
        """The body of a loop of up to so many rounds."""
        self.spend(1, line, times=rounds)
        outer = self._rounds
        self._rounds *= max(rounds, 1)
        yield
        self._rounds = outer

    def spend(self, rounds: int, line: int, times: int = 1) -> None:
        """Count work that takes as long as some rounds of a loop, in code that runs up to so many times."""
        self.count_rounds(rounds)
        self.burn(rounds, line, times)

    def count_rounds(self, rounds: int) -> None:
        """In the build that estimates what a step costs."""
        if self.module.counter:
            Memory(self.code.pointer(self.module.counter), "q").value += rounds

    def burn(self, rounds: int, line: int, times: int) -> None:
        if self._rounds * max(times, 1) * rounds > _FREE_ROUNDS:
            left = self._fuel.value = self._fuel.value - rounds
            self.expect(left >= 0, Cause.LOOP_TOO_LONG.at(line))

    def share_fuel(self, *, in_loops: bool = False) -> None:
        """Keep the count of rounds where the caller can read it. A function called `in_loops` counts more."""
        self._fuel = Memory(self.state, "q", self.module.fuel)
        self._fuel.value = MOST_LOOP_ROUNDS
        self._rounds = _FREE_ROUNDS // _FREE_ROUNDS_IN_LOOPS if in_loops else 1

    def call_on_own_fuel(self, name: str, *arguments: Operand, result: str = WHOLE) -> Value:
        """Call a function that shares its count of rounds, and add them to this function's."""
        before = self._fuel.value
        answer = self.call(name, *arguments, result=result)
        left = self._fuel.value = (
            before - 1 - MOST_LOOP_ROUNDS + Memory(self.state, "q", self.module.fuel).value
        )
        self.expect(left >= 0, Cause.LOOP_TOO_LONG.at(0))
        return answer

    def expect(self, condition: Value, fault: Operand) -> None:
        """Go on if a condition holds. Otherwise it is a fault with this code."""
        self._fault.value = fault
        self.code.expect(condition, self._fault_exit)

    @lazy
    def _fault_exit(self) -> str:
        """The label of the code that all of a function's faults share."""
        label = self.code.label()

        def emit() -> None:
            self.code.place(label)
            self.on_fault(self._fault.value)

        self.code.epilogues.append(emit)
        return label

    def abort(self, fault: Value, result: Operand = 0) -> None:
        """End the game with no result, and leave the function. The first fault is the one that counts."""
        with self.code.when(self.ending.value.equals(ONGOING)):
            no_room = (fault & 0xFF).equals(Cause.TOO_MANY_OBJECTS.value)
            self.ending.value, self.fault.value = no_room.choose(OVERFLOW, FAULT), fault
        self.code.leave(result)

    def end_step_at_faults(self, result: int = 0) -> None:
        """For a function after which nothing more runs. A finished state does not include its agenda."""

        def end(fault: Value) -> None:
            if self.program.tasks:
                self.field(self.layout.waiting).value = 0
            self.abort(fault, result)

        self.on_fault = end

    def note_faults(self, result: Callable[[], Operand]) -> None:
        """For a function that must not change the game: at a fault it notes the code, and gives a result."""

        def note(fault: Value) -> None:
            self.fault.value = fault
            self.code.leave(result())

        self.on_fault = note

    def unsettle(self) -> None:
        self.field(self.layout.unsettled).value = True

    def zones_changed(self) -> None:
        """An attribute that refers to a card may have changed too."""
        if any(
            part.sort == "piece" if isinstance(part, Attribute) else part == Part.ZONES
            for part in self.module.watched
        ):
            self.unsettle()

    # Players and classes

    def seat_at(self, rank: Operand, me: Value) -> Value:
        """The owner so many seats after me. The rank after all players is nobody."""
        seat = me + rank
        seat = (seat >= self.players).choose(seat - self.players, seat)
        return self.code.lift(rank).equals(self.nobody).choose(self.nobody, seat)

    def rank_of(self, seat: Value, me: Value) -> Value:
        rank = seat - me
        return seat.equals(self.nobody).choose(self.nobody, (rank < 0).choose(rank + self.players, rank))

    def is_playing(self, seat: Value) -> Value:
        return (self.playing.value >> seat & 1).differs(0)

    def among(self, kind: Value, classes: Classes) -> Value:
        if classes and max(classes) - min(classes) == len(classes) - 1:
            return (kind - min(classes)).below(len(classes))
        return self.listed([index in classes for index in range(self.program.classes + 1)])[kind].differs(0)

    def class_of(self, subject: Value, sort: str) -> Value:
        if sort == "cell" and self.program.terrain:
            return self.field(self.layout.terrain)[subject]
        return self.kind[subject] if sort == "piece" else self.code.lift(self.nones["class"])

    def owner_of(self, subject: Value, sort: str) -> Value:
        if sort == "cell" and self.program.terrain:
            return self.field(self.layout.cell_owner)[subject]
        return self.owner[subject] if sort == "piece" else self.code.lift(self.nobody)

    def material(self, seat: Value, position: Value) -> Value:
        """A class of the seat's material, counting from 0, or none."""
        materials, none = self.program.materials, self.nones["class"]
        width = max(map(len, materials)) + 1
        padded = [(*row, *[none] * (width - len(row))) for row in (*materials, ())]
        rows = self.listed([kind for row in padded for kind in row])
        chosen = field_of(self.state, Header, "materials", "h")[seat.at_most(self.players - 1)]
        row = (seat.differs(self.nobody) & chosen.below(len(materials))).choose(chosen, len(materials))
        return rows[row * width + position.below(width).choose(position, width - 1)]

    def tally(self, classes: Classes, side: str | None, me: Value) -> Value:
        counts = self.field(self.layout.tallies[classes])
        if side in ("own", "neutral"):
            return counts[me if side == "own" else self.nobody]
        total = counts[self.nobody] if side is None else self.code.lift(0)
        for seat in range(self.players):
            total += counts[seat] if side is None else me.equals(seat).choose(0, counts[seat])
        return total

    # Area and the board

    def area_end(self, owner: Value) -> Value:
        """With no board, the place after an owner's last piece."""
        return owner * self.program.area.capacity + self.tally(self.program.pieces, "own", owner)

    def is_alive(self, piece: Value) -> Value:
        return piece.differs(0) & self.occupant[self.place[piece]].equals(piece)

    def exists(self, piece: Value) -> Value:
        """Whether a piece is in play or in a zone."""
        in_play = self.is_alive(piece) & self.program.fields_pieces
        return in_play | self.field(self.layout.zone)[piece].differs(0) if self.program.zones else in_play

    def is_empty(self, cell: Value) -> Value:
        return cell.differs(self.nowhere) & self.occupant[cell].equals(0)

    def present(self, index: Value) -> Value:
        """The cell with this number, or none where the board has a hole."""
        if not self.grid.holes:
            return index
        return self.table("present", "H", lambda: self.grid.neighbours([(0, 0)]))[index]

    def cell_at(self, column: Value, row: Value) -> Value:
        """Counting from 0."""
        if self.grid.slanted:
            column += row >> 1
        inside = column.below(self.grid.columns) & row.below(self.grid.rows)
        return self.present(inside.choose(row * self.grid.columns + column, self.nowhere))

    def neighbour(self, cell: Value, offsets: Sequence[Offset], index: Operand) -> Value:
        cells = self.table(("neighbours", *offsets), "H", lambda: self.grid.neighbours(offsets))
        return cells[cell * len(offsets) + index]

    def coordinate(self, cell: Value, axis: str) -> Value:
        return self.table(axis, "h", lambda: coordinates(self.grid, axis))[cell]

    def distance(self, first: Value, second: Value) -> Value:
        if self.grid.links:
            return self.table("distances", "h", lambda: self.grid.distances(FAR))[
                first * (self.nowhere + 1) + second
            ]
        return self.length(*(self.coordinate(first, axis) - self.coordinate(second, axis) for axis in "xy"))

    def length(self, x: Value, y: Value) -> Value:
        """The steps in an offset."""
        steps = self.magnitude(x) + self.magnitude(y)
        return (steps + self.magnitude(x + y)) >> 1 if self.grid.hexagonal else steps

    def magnitude(self, number: Value) -> Value:
        return self.code.call("llvm.abs.i64", number, False)

    # Chance and events

    def is_free_of_tape(self) -> Value:
        return field_of(self.state, Header, "tape", "q").value.equals(0)

    def pick(self, ways: Operand) -> Value:
        return self.code.call(entry(pick).address, self.state, ways)

    def remembered(self, event: Value) -> Value:
        """Add an action or an outcome of chance to the state's history."""
        history = field_of(self.state, Header, "history", "q")
        history.value = (history.value ^ history.value >> 32 ^ event + 1) * HISTORY_FACTOR
        return event

    def log(self, rule: Callable[[], Operand], seat: Value, kinds: Callable[[], list[Value]] = list) -> None:
        """Report an event, if anyone listens. Only then are the rule and the parties' classes worked out."""
        with self.code.when(field_of(self.state, Header, "log", "q").value.differs(0)):
            none = self.code.lift(self.nones["class"])
            self.call("report", rule(), seat, *[*kinds(), none, none][:2])


def subroutine(*parameters: str) -> Callable[[Callable[..., Value | None]], Callable[..., Value]]:
    """Make an emitter a function of the module, which is defined when first called. It borrows no scratch.

    An emitter that takes a `declared` zone gets a function for each, in which its traits are constants.
    """

    def decorate(emit: Callable[..., Value | None]) -> Callable[..., Value]:
        @functools.wraps(emit)
        def call(world: World, *arguments: Operand, **zone: Zone) -> Value:
            positions = (str(one.position) for one in zone.values())
            name = "_".join([emit.__module__.rpartition(".")[2], emit.__name__, *positions])
            if world.module.is_new(name):
                with world.module.function(name, *parameters, public=False) as code:
                    code.leave(emit(World(world.module, code), *code.arguments[2:], **zone) or 0)
            return world.call(name, *arguments)

        return call

    return decorate


def define_report(module: Module) -> None:
    with module.function("report", WHOLE, WHOLE, WHOLE, WHOLE, public=False) as code:
        _, state, rule, seat, *kinds = code.arguments
        with code.when(rule >= 0):
            seat = seat.equals(module.program.players).choose(NOBODY, seat)
            kinds = [kind.equals(module.program.classes).choose(NO_KIND, kind) for kind in kinds]
            code.call(entry(log_event).address, state, rule, seat, *kinds)
        code.leave()
