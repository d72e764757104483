"""A position as numbers for a learner. Owners are told from the side of whoever looks."""

import ctypes
import itertools
from collections.abc import Iterator

from ludolab.core.features import ANYWHERE, Feature
from ludolab.core.model import ONGOING
from ludolab.sgdl.compiler.domains import domain
from ludolab.sgdl.compiler.ir import FLAG, POINTER, WHOLE, Operand, Value, Variable
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.compiler.selections import Evaluator
from ludolab.sgdl.compiler.world import field_of
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.terms import Attribute, Classes, Holder


def sides(players: int) -> list[str]:
    """The owners, by how many seats they come after the observer."""
    enemies = ["enemy"] if players == 2 else [f"enemy {rank}" for rank in range(1, players)]
    return ["own", *enemies, "neutral"]


class _Writer:
    """Gives features their numbers as it emits the code that writes them."""

    def __init__(self, world: Evaluator, class_names: list[str]) -> None:
        self.world, self.code, self.program = world, world.code, world.program
        self.class_names, self.names = class_names, list[str]()
        self.count = Variable(self.code, 0)

    def put(self, names: list[str], value: Operand, place: Operand = ANYWHERE, which: Operand = 0) -> None:
        """Write one of some new features, unless its value is 0."""
        code, value = self.code, self.code.lift(value)
        value = value.cast("zext", WHOLE) if value.type == FLAG else value
        with code.when(value.differs(0 if value.type == WHOLE else 0.0)):
            fields = ("number", "i", code.lift(which) + len(self.names)), ("place", "i", place)
            for name, format, item in (*fields, ("value", "f", value)):
                out = field_of(code.arguments[3], Feature, name, format, ctypes.sizeof(Feature))
                out[self.count.value] = item
            self.count.value += 1
        self.names += names

    def put_class(self, prefix: str, classes: Classes, kind: Value, place: Operand = ANYWHERE) -> None:
        ranks = {one: rank for rank, one in enumerate(sorted(classes))}
        which = self.world.listed([ranks.get(one, -1) for one in range(self.program.classes + 1)])[kind]
        self.put([prefix + self.class_names[one] for one in ranks], which >= 0, place, which)

    def attributes(self, holder: Holder, subject: Operand) -> Iterator[tuple[Attribute, Value]]:
        world = self.world
        world.variables[op.SELF] = self.code.lift(subject)
        sort = "number" if holder in ("game", "table") else holder
        for attribute in self.program.attributes:
            if attribute.holder == holder:
                yield attribute, world.value(op.Read(attribute, op.Variable(sort, op.SELF)))

    def put_objects(self, holder: Holder, items: op.Pieces | op.Cells, classes: Classes) -> None:
        """Each piece's or cell's class, attributes and side. With no board, the place tells the side."""
        world = self.world
        with domain(world, items).walk() as visit:
            self.put_class("", classes, world.class_of(visit.item, holder), visit.digit)
            for attribute, value in self.attributes(holder, visit.item):
                self.put([f"{holder} " * bool(self.program.grid) + attribute.name], value, visit.digit)
            if self.program.grid:
                rank = world.rank_of(world.owner_of(visit.item, holder), world.me)
                self.put([f"{side} {holder}" for side in sides(world.players)], 1, visit.digit, rank)

    def put_general(self) -> None:
        """What belongs to no piece and no cell."""
        world, materials = self.world, self.program.materials
        self.put(["seat"], world.me)
        self.put(["turn"], world.turn.value)
        for attribute, value in self.attributes("game", 0):
            self.put([attribute.name], value)
        for rank, side in enumerate(sides(world.players)[:-1]):
            seat = world.seat_at(rank, world.me)
            self.put([f"{side} to move"], world.ending.value.equals(ONGOING) & world.mover.value.equals(seat))
            if world.players > 2:
                self.put([f"{side} still playing"], world.results[seat].equals(ONGOING))
            for attribute, value in self.attributes("player", seat):
                self.put([f"{side} {attribute.name}"], value)
            with self.code.count(max(map(len, materials), default=0)) as nth:
                picked = frozenset(itertools.chain(*materials))
                if picked:
                    self.put_class(f"{side} picked ", picked, world.material(seat, nth.index))


def define_features(module: Module, class_names: list[str]) -> tuple[list[str], list[str]]:
    """Returns the names of the features that have a place, and of the general ones."""
    program = module.program
    with module.function("features", WHOLE, POINTER) as code:
        writer = _Writer(Evaluator(module, code, code.arguments[2]), class_names)
        writer.put_objects("piece", op.Pieces(op.ME, None), program.pieces)
        if program.terrain:
            writer.put_objects("cell", op.Cells(), program.terrain)
        placed = len(writer.names)
        writer.put_general()
        code.leave(writer.count.value)
    return writer.names[:placed], writer.names[placed:]
