"""A position and its actions as numbers for a learner."""

from collections.abc import Sequence

from ludolab.core.features import ANYWHERE, MOST_PARTIES, NO_CLASS, Features, Party
from ludolab.core.model import HISTORY_FACTOR
from ludolab.sgdl.compiler import fog
from ludolab.sgdl.compiler.card_features import put_history, put_zone, put_zones
from ludolab.sgdl.compiler.domains import domain
from ludolab.sgdl.compiler.feature_writer import (
    StateWriter,
    as_number,
    attributes_of,
    side_names,
    write_record,
)
from ludolab.sgdl.compiler.ir import POINTER, REAL, WHOLE, Operand, Value, Variable
from ludolab.sgdl.compiler.jit import MachineCode
from ludolab.sgdl.compiler.knowledge import ZoneAccess, knows
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.compiler.moves import define_describe
from ludolab.sgdl.compiler.selections import Evaluator
from ludolab.sgdl.compiler.tasks import define_modifiers
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.match_setup import LARGEST_MATERIAL
from ludolab.sgdl.semantics.program import Program
from ludolab.sgdl.semantics.terms import Holder


def compile_features(
    program: Program, class_names: Sequence[str], brief: bool
) -> tuple[Features, MachineCode]:
    """The code must be kept for as long as the features are used."""
    module, grid = Module(program), program.grid
    define_modifiers(module)
    with module.function("state", WHOLE, POINTER) as code:
        writer = StateWriter(Evaluator(module, code, code.arguments[2]), class_names, brief)
        writer.put_objects("piece", op.Pieces(op.ME, None), program.pieces)
        if program.terrain:
            writer.put_objects("cell", op.Cells(), program.terrain)
        for declared in (zone for zone in program.zones if zone.holder == "cell"):
            with domain(writer.world, op.Cells()).walk() as cell:
                number, before = cell.item + module.layout.first_zone[declared.position], writer.most
                put_zone(writer, declared.name, ZoneAccess(writer.world, number, declared), cell.item)
                writer.most += (writer.most - before) * program.places
        placed = len(writer.names)
        writer.put_general()
        put_zones(writer)
        put_history(writer)
        code.leave(writer.count.value)
    _define_action(module)
    compiled = MachineCode(module.text(), keeps=module.tables)

    indices = range(1, program.area.capacity + 1)
    places = [f"{side} piece {index}" for side in side_names(program.players) for index in indices]
    offsets = [(sign * x, sign * y) for x, y in (grid.axes if grid else ()) for sign in (1, -1)]
    neighbours = grid.neighbours(offsets) if grid else []
    each_object = 4 + len(program.attributes)
    features = Features(
        placed=tuple(writer.names[:placed]),
        general=tuple(writer.names[placed:]),
        places=tuple(map(grid.name, range(grid.size)) if grid else places),
        most=program.places * each_object
        + (program.players + 1) * (each_object + LARGEST_MATERIAL)
        + writer.most,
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


def _define_action(module: Module) -> None:
    verbs = module.program.verbs
    define_describe(module)
    fog.wrap_as_seen(module, "describe", (WHOLE, POINTER, WHOLE), seat=2)
    with module.function("action", WHOLE, POINTER) as code:
        world = Evaluator(module, code)
        # Verbs whose parties have the same sorts share their code.
        sorts = [(verb.actor, *(target.sort for target in verb.targets)) for verb in verbs]
        shapes = list(dict.fromkeys(sorts))
        items = code.words(MOST_PARTIES)  # not scratch: a state has only as much as the rules need
        found = world.call("describe", code.arguments[2], items.address(), world.me)
        with code.when(found >= 0):
            for shape in code.cases(world.listed([*map(shapes.index, sorts)])[found], range(len(shapes))):
                first = int(shapes[shape][0] == "player")
                for index, sort in enumerate(shapes[shape][first:]):
                    write_record(code, Party, index, **_party(world, sort, items[first + index]))
            code.leave(found)
        code.leave(len(verbs))


def _party(world: Evaluator, sort: str, item: Value) -> dict[str, Operand]:
    party: dict[str, Operand] = {"kind": NO_CLASS, "side": item, "cell": ANYWHERE, "attributes": 0}
    if sort == "class":
        return party | {"kind": item, "side": 0}
    if sort not in ("piece", "cell", "player"):
        return party
    holder: Holder = "piece" if sort == "piece" else "cell" if sort == "cell" else "player"
    digest = world.code.lift(0)
    for attribute, read in attributes_of(world, holder, item):
        if attribute in world.program.stored and not attribute.is_secret and attribute.sort != "piece":
            value = as_number(world.value(read))
            digest = (
                digest + (value.cast("bitcast", WHOLE) if value.type == REAL else value)
            ) * HISTORY_FACTOR
    party["attributes"] = digest >> 32
    party["side"] = world.rank_of(item if sort == "player" else world.owner_of(item, sort), world.me)
    if sort == "piece" or (sort == "cell" and world.program.terrain):
        party["kind"] = world.class_of(item, sort)
    if sort != "player" and world.program.grid:
        party["cell"] = world.place[item] if sort == "piece" else item
    if sort == "piece" and world.program.zones:
        number, is_seen = world.field(world.layout.zone)[item], knows(world, item, world.me)
        attributes = Variable(world.code, party["attributes"])
        with world.code.when(number.differs(0) & ~is_seen):  # a card that is chosen blindly has its position
            attributes.value = ZoneAccess(world, number).index_of(item) + 1
        party["attributes"], party["kind"] = attributes.value, is_seen.choose(party["kind"], NO_CLASS)
        party["cell"] = number.differs(0).choose(ANYWHERE, party["cell"])
    return party
