"""A position and its actions as numbers for a learner. Owners are told from the side of whoever looks."""

import ctypes
import itertools
from collections.abc import Iterator, Sequence

from ludolab.core.features import ANYWHERE, NO_CLASS, Feature, Features, Party
from ludolab.core.model import HISTORY_FACTOR, ONGOING
from ludolab.core.records import Record
from ludolab.sgdl.compiler.domains import domain
from ludolab.sgdl.compiler.ir import FLAG, POINTER, REAL, WHOLE, Code, Operand, Value, Variable
from ludolab.sgdl.compiler.jit import MachineCode
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.compiler.moves import decode
from ludolab.sgdl.compiler.selections import Evaluator
from ludolab.sgdl.compiler.state_access import field_of
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.board import DIAGONALS
from ludolab.sgdl.semantics.match_setup import LARGEST_MATERIAL
from ludolab.sgdl.semantics.program import Program
from ludolab.sgdl.semantics.terms import Attribute, Classes, Holder, Part

_SUBJECT = -1  # a variable that no rule uses
_FORMATS = {ctypes.c_int16: "h", ctypes.c_int32: "i", ctypes.c_float: "f"}


def compile_features(
    program: Program, class_names: Sequence[str], brief: bool
) -> tuple[Features, MachineCode]:
    """The code must be kept for as long as the features are used."""
    module, grid = Module(program), program.grid
    with module.function("state", WHOLE, POINTER) as code:
        writer = _StateWriter(Evaluator(module, code, code.arguments[2]), class_names, brief)
        writer.put_objects("piece", op.Pieces(op.ME, None), program.pieces)
        if program.terrain:
            writer.put_objects("cell", op.Cells(), program.terrain)
        placed = len(writer.names)
        writer.put_general()
        code.leave(writer.count.value)
    _define_action(module)
    compiled = MachineCode(module.text(), keeps=module.tables)

    indices = range(1, program.zones.capacity + 1)
    places = [f"{side} piece {index}" for side in _sides(program.players) for index in indices]
    halves = [one for one in (*grid.sides, *DIAGONALS * (not grid.hexagonal)) if one > (0, 0)] if grid else []
    offsets = [(sign * x, sign * y) for x, y in halves for sign in (1, -1)]
    neighbours = grid.neighbours(offsets) if grid else []
    each_object = 4 + len(program.attributes)
    features = Features(
        placed=tuple(writer.names[:placed]),
        general=tuple(writer.names[placed:]),
        places=tuple(map(grid.name, range(grid.size)) if grid else places),
        most=program.places * each_object + (program.players + 1) * (each_object + LARGEST_MATERIAL),
        verbs=(
            *((one.name, len(one.targets) + (one.actor != "player")) for one in program.verbs),
            ("pass", 0),
        ),
        neighbours=tuple(zip(*[iter(neighbours)] * len(offsets), strict=True)),
        sides_of_a_cell=len(grid.sides) if grid else 0,
        list_state=compiled.address("state"),
        list_action=compiled.address("action"),
    )
    return features, compiled


def _sides(players: int) -> list[str]:
    enemies = ["enemy"] if players == 2 else [f"enemy {rank}" for rank in range(1, players)]
    return ["own", *enemies, "neutral"]


def _write(code: Code, record: type[Record], index: Operand, **values: Operand) -> None:
    """Fill in one of the records that the function's last argument points to."""
    for name, c_type, *_ in record._fields_:
        field_of(code.arguments[-1], record, name, _FORMATS[c_type], ctypes.sizeof(record))[index] = values[
            name
        ]


def _attributes(world: Evaluator, holder: Holder, subject: Operand) -> Iterator[tuple[Attribute, op.Read]]:
    world.variables[_SUBJECT] = world.code.lift(subject)
    for attribute in world.program.attributes:
        if attribute.holder == holder:
            sort = "number" if holder in ("game", "table") else holder
            yield attribute, op.Read(attribute, op.Variable(sort, _SUBJECT))


def _as_number(value: Value) -> Value:
    return value.cast("zext", WHOLE) if value.type == FLAG else value


class _StateWriter:
    """Gives features their numbers as it emits the code that writes them.

    A `brief` list leaves out what never changes, what no rule depends on, and what a feature's side tells.
    """

    def __init__(self, world: Evaluator, class_names: Sequence[str], brief: bool) -> None:
        self.world, self.code, self.program = world, world.code, world.program
        self.class_names, self.brief, self.names = class_names, brief, list[str]()
        self.count = Variable(self.code, 0)
        self.of: dict[str, Operand] = {}  # the place, kind and side of what is being written

    def put(self, names: list[str], value: Operand, which: Operand = 0) -> None:
        """Write one of some new features, unless its value is 0."""
        code, value = self.code, _as_number(self.code.lift(value))
        with code.when(value.differs(0 if value.type == WHOLE else 0.0)):
            number = code.lift(which) + len(self.names)
            _write(code, Feature, self.count.value, number=number, value=value, **self.of)
            self.count.value += 1
        self.names += names

    def put_class(self, prefix: str, classes: Classes, kind: Value) -> None:
        ranks = {one: rank for rank, one in enumerate(sorted(classes))}
        which = self.world.listed([ranks.get(one, -1) for one in range(self.program.classes + 1)])[kind]
        self.put([prefix + self.class_names[one] for one in ranks], which >= 0, which)

    def put_attributes(self, prefix: str, holder: Holder, subject: Operand) -> None:
        for attribute, read in _attributes(self.world, holder, subject):
            if not self.brief or attribute in self.program.stored:
                self.put([prefix + attribute.name], self.world.value(read))

    def put_objects(self, holder: Holder, items: op.Pieces | op.Cells, classes: Classes) -> None:
        """Each piece's or cell's class, attributes and side. With no board, the place tells the side."""
        world, on_board = self.world, bool(self.program.grid)
        with domain(world, items).walk() as visit:
            kind = world.class_of(visit.item, holder)
            side = world.rank_of(world.owner_of(visit.item, holder), world.me)
            self.of = {"place": visit.digit, "kind": kind, "side": side}
            self.put_class("", classes, kind)
            self.put_attributes(f"{holder} " * on_board, holder, visit.item)
            if on_board and not self.brief:
                self.put([f"{name} {holder}" for name in _sides(world.players)], 1, side)

    def put_general(self) -> None:
        """What belongs to no piece and no cell."""
        world, program = self.world, self.program
        self.of = {"place": ANYWHERE, "kind": NO_CLASS, "side": 0}
        self.put(["seat"], world.me)
        self.put(["turn"], world.turn.value)
        self.put_attributes("", "game", 0)
        for rank, side in enumerate(_sides(world.players)[:-1]):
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


def _define_action(module: Module) -> None:
    verbs = module.program.verbs
    with module.function("action", WHOLE, POINTER) as code:
        world = Evaluator(module, code)
        world.on_fault = lambda fault: code.leave(len(verbs))
        with code.section() as done:
            for verb, items in decode(world, code.arguments[2], done):
                parties = list(
                    zip((verb.actor, *(target.sort for target in verb.targets)), items, strict=True)
                )
                for index, (sort, item) in enumerate(parties[verb.actor == "player" :]):
                    _write(code, Party, index, **_party(world, sort, item))
                code.leave(verbs.index(verb))
        code.leave(len(verbs))


def _party(world: Evaluator, sort: str, item: Value) -> dict[str, Operand]:
    party: dict[str, Operand] = {"kind": NO_CLASS, "side": item, "cell": ANYWHERE, "attributes": 0}
    if sort == "class":
        return party | {"kind": item, "side": 0}
    if sort not in ("piece", "cell", "player"):
        return party
    holder: Holder = "piece" if sort == "piece" else "cell" if sort == "cell" else "player"
    digest = world.code.lift(0)
    for attribute, read in _attributes(world, holder, item):
        if attribute in world.program.stored:
            value = _as_number(world.value(read))
            digest = (
                digest + (value.cast("bitcast", WHOLE) if value.type == REAL else value)
            ) * HISTORY_FACTOR
    party["attributes"] = digest >> 32
    party["side"] = world.rank_of(item if sort == "player" else world.owner_of(item, sort), world.me)
    if sort == "piece" or (sort == "cell" and world.program.terrain):
        party["kind"] = world.class_of(item, sort)
    if sort != "player" and world.program.grid:
        party["cell"] = world.place[item] if sort == "piece" else item
    return party
