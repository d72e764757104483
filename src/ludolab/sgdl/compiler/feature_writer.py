"""Writing a position as features. Owners are told from the side of whoever looks."""

import ctypes
import itertools
from collections.abc import Iterator, Sequence

from ludolab.core.features import ANYWHERE, NO_CLASS, Feature
from ludolab.core.model import ONGOING
from ludolab.core.records import Record
from ludolab.sgdl.compiler.domains import domain
from ludolab.sgdl.compiler.ir import FLAG, WHOLE, Code, Operand, Value, Variable
from ludolab.sgdl.compiler.knowledge import knows, sees_attribute
from ludolab.sgdl.compiler.selections import Evaluator
from ludolab.sgdl.compiler.state_access import field_of
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.independence import order_is_arbitrary
from ludolab.sgdl.semantics.terms import Attribute, Classes, Holder, Part

_SUBJECT = -1  # a variable that no rule uses
_FORMATS = {ctypes.c_int16: "h", ctypes.c_int32: "i", ctypes.c_float: "f"}


def side_names(players: int) -> list[str]:
    enemies = ["enemy"] if players == 2 else [f"enemy {rank}" for rank in range(1, players)]
    return ["own", *enemies, "neutral"]


def write_record(code: Code, record: type[Record], index: Operand, **values: Operand) -> None:
    """Fill in one of the records that the function's last argument points to."""
    for name, c_type, *_ in record._fields_:
        field_of(code.arguments[-1], record, name, _FORMATS[c_type], ctypes.sizeof(record))[index] = values[
            name
        ]


def attributes_of(world: Evaluator, holder: Holder, subject: Operand) -> Iterator[tuple[Attribute, op.Read]]:
    world.variables[_SUBJECT] = world.code.lift(subject)
    for attribute in world.program.attributes:
        if attribute.holder == holder:
            sort = "number" if holder in ("game", "table") else holder
            yield attribute, op.Read(attribute, op.Variable(sort, _SUBJECT))


def _present(world: Evaluator, read: op.Read) -> Value:
    """With any lasting changes."""
    is_modified = read.attribute in world.program.modified
    return world.value(op.Modified(read, frozenset()) if is_modified else read)


def as_number(value: Value) -> Value:
    return value.cast("zext", WHOLE) if value.type == FLAG else value


class StateWriter:
    """Gives features their numbers as it emits the code that writes them.

    A `brief` list leaves out what never changes, what no rule depends on, and what a feature's side tells.
    """

    def __init__(self, world: Evaluator, class_names: Sequence[str], brief: bool) -> None:
        self.world, self.code, self.program = world, world.code, world.program
        # A learner that knew its seat would learn two strategies by chance, and one seat would seem favoured.
        self.hides_seat = brief and order_is_arbitrary(world.program)
        self.class_names, self.brief, self.names = class_names, brief, list[str]()
        self.count, self.sides = Variable(self.code, 0), side_names(world.players)
        self.most = 0  # features of zones and of the history
        self.of: dict[str, Operand] = {}  # the place, kind and side of what is being written

    def put(self, names: list[str], value: Operand, which: Operand = 0) -> None:
        """Write one of some new features, unless its value is 0."""
        code, value = self.code, as_number(self.code.lift(value))
        with code.when(value.differs(0 if value.type == WHOLE else 0.0)):
            number = code.lift(which) + len(self.names)
            write_record(code, Feature, self.count.value, number=number, value=value, **self.of)
            self.count.value += 1
        self.names += names

    def put_class(self, prefix: str, classes: Classes, kind: Value) -> None:
        ranks = {one: rank for rank, one in enumerate(sorted(classes))}
        which = self.world.listed([ranks.get(one, -1) for one in range(self.program.classes + 1)])[kind]
        self.put([prefix + self.class_names[one] for one in ranks], which >= 0, which)

    def put_attributes(
        self, prefix: str, holder: Holder, subject: Operand, *, changing: bool = False
    ) -> None:
        world = self.world
        changes = {*self.program.stored, *self.program.modified}
        for attribute, read in attributes_of(world, holder, subject):
            if attribute in changes or not (self.brief or changing):
                with self.code.when(sees_attribute(world, attribute, self.code.lift(subject), world.me)):
                    self._put_value(prefix + attribute.name, attribute.sort, _present(world, read))

    def _put_value(self, name: str, sort: str, value: Value) -> None:
        world = self.world
        if sort == "player":
            self.put([f"{name}: {side}" for side in self.sides], 1, world.rank_of(value, world.me))
        elif sort in ("piece", "class"):
            kind = world.kind[value] if sort == "piece" else value
            self.put_class(f"{name}: ", frozenset(range(self.program.classes)), kind)
        else:
            self.put([name], value.equals(world.nowhere).choose(0, value + 1) if sort == "cell" else value)

    def put_objects(self, holder: Holder, items: op.Pieces | op.Cells, classes: Classes) -> None:
        """Each piece's or cell's class, attributes and side. With no board, the place tells the side."""
        world, on_board = self.world, bool(self.program.grid)
        with domain(world, items).walk() as visit:
            if holder == "piece":
                self.code.jump_unless(knows(world, visit.item, world.me), visit.next)
            kind = world.class_of(visit.item, holder)
            side = world.rank_of(world.owner_of(visit.item, holder), world.me)
            self.of = {"place": visit.digit, "kind": kind, "side": side}
            self.put_class("", classes, kind)
            self.put_attributes(f"{holder} " * on_board, holder, visit.item)
            if on_board and not self.brief:
                self.put([f"{name} {holder}" for name in side_names(world.players)], 1, side)

    def put_general(self) -> None:
        """What belongs to no piece and no cell."""
        world, program = self.world, self.program
        self.of = {"place": ANYWHERE, "kind": NO_CLASS, "side": 0}
        self.put(["seat"], 0 if self.hides_seat else world.me)
        self.put(["turn"], world.turn.value)
        self.put_attributes("", "game", 0)
        for rank, side in enumerate(side_names(world.players)[:-1]):
            seat = world.seat_at(rank, world.me)
            if not self.brief:
                to_move = world.ending.value.equals(ONGOING) & world.mover.value.equals(seat)
                self.put([f"{side} to move"], to_move)
            if world.players > 2:
                self.put([f"{side} still playing"], world.results[seat].equals(ONGOING))
            self.put_attributes(f"{side} ", "player", seat)
            if program.materials and (not self.brief or Part.MATERIALS in program.in_play.reads):
                picked = frozenset(itertools.chain(*program.materials))
                with self.code.count(max(map(len, program.materials))) as nth:
                    self.put_class(f"{side} picked ", picked, world.material(seat, nth.index))
