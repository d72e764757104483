"""Features of what is in zones, and of the latest actions. They hold only what the seat sees."""

from ludolab.core.features import ANYWHERE, NO_CLASS
from ludolab.sgdl.compiler import agenda
from ludolab.sgdl.compiler.feature_writer import StateWriter
from ludolab.sgdl.compiler.ir import Operand, Value, Variable
from ludolab.sgdl.compiler.knowledge import ZoneAccess, facts, knows
from ludolab.sgdl.compiler.layout import RECENT_ACTIONS, RecentAction
from ludolab.sgdl.semantics.terms import Zone

LONGEST_LISTED_PILE = 8  # a pile that holds no more has features for each of its positions


def put_zones(writer: StateWriter) -> None:
    """Those of the game and of the players."""
    world = writer.world
    for declared in world.program.zones:
        first = world.layout.first_zone[declared.position]
        if declared.holder == "game":
            put_zone(writer, declared.name, ZoneAccess(world, world.code.lift(first), declared), ANYWHERE)
        for rank, side in enumerate(writer.sides[:-1] if declared.holder == "player" else ()):
            zone = ZoneAccess(world, world.seat_at(rank, world.me) + first, declared)
            put_zone(writer, f"{side} {declared.name}", zone, ANYWHERE)


def put_zone(writer: StateWriter, name: str, zone: ZoneAccess, place: Operand) -> None:
    """Its size, and each card that the seat knows, by class. A feature's side is the card's owner."""
    world, code, declared = writer.world, writer.code, zone.declared
    assert declared
    pieces, capacity = world.program.pieces, world.program.capacities[declared.position]
    writer.of = {"place": place, "kind": NO_CLASS, "side": world.rank_of(zone.owner, world.me)}
    writer.put([f"{name} size"], zone.length.value)
    with zone.each() as (card, loop), code.when(knows(world, card, world.me)):
        kind = world.kind[card]
        writer.of = {"place": place, "kind": kind, "side": world.rank_of(world.owner[card], world.me)}
        writer.put_class(f"{name}: ", pieces, kind)
        writer.put_attributes(f"{name} ", "piece", card, changing=True)
        if declared.ordered:
            with code.when(loop.index.equals(zone.length.value - 1)):
                writer.put_class(f"{name} top: ", pieces, kind)
            with code.when(loop.index.equals(0)):
                writer.put_class(f"{name} bottom: ", pieces, kind)
        for position in range(capacity if _is_short_pile(declared, capacity) else 0):
            with code.when(loop.index.equals(position)):
                writer.put_class(f"{name} {position + 1}: ", pieces, kind)
    writer.most += capacity * (2 + len(world.program.attributes)) + 3
    if world.layout.fact_words and not declared.is_open:
        for position in range(capacity if _is_short_pile(declared, capacity) else 0):
            _put_facts(writer, f"{name} {position + 1} is not ", zone, place, position)
        if not declared.ordered:
            _put_facts(writer, f"{name} lacks ", zone, place, None)


def _is_short_pile(declared: Zone, capacity: int) -> bool:
    return declared.ordered and capacity <= LONGEST_LISTED_PILE


def _put_facts(
    writer: StateWriter, prefix: str, zone: ZoneAccess, place: Operand, position: int | None
) -> None:
    """The classes that the seat knows a card not to have, or none of a zone's unseen cards to have."""
    world, code, layout = writer.world, writer.code, writer.world.layout
    with code.count(world.program.classes) as kind:
        is_excluded, is_unseen = Variable(code, True), Variable(code, False)
        with zone.each() as (card, loop), code.when(~knows(world, card, world.me)):
            if position is not None:
                code.jump_unless(loop.index.equals(position), loop.next)
            bits = facts(world, card)[kind.index >> 6]
            if layout.fact_layers > 1:
                bits |= facts(world, card)[(world.me + 1) * layout.fact_words + (kind.index >> 6)]
            is_excluded.value, is_unseen.value = (bits >> (kind.index & 63) & 1).differs(0), True
            code.jump_unless(is_excluded.value, loop.end)
        code.jump_unless(is_unseen.value, kind.end)
        with code.when(is_excluded.value):
            writer.of = {"place": place, "kind": kind.index, "side": world.rank_of(zone.owner, world.me)}
            writer.put_class(prefix, world.program.pieces, kind.index)
    writer.most += world.program.classes


def put_history(writer: StateWriter) -> None:
    """The latest actions that everyone saw, and the choice that is open."""
    world, code, verbs = writer.world, writer.code, writer.world.program.verbs
    names = [*(verb.name for verb in verbs), "pass"]
    distinct = {name: index for index, name in enumerate(dict.fromkeys(names))}
    by_name = world.listed([0, *map(distinct.__getitem__, names)])
    sorts = ["", *(verb.targets[0].sort if verb.targets else "" for verb in verbs), ""]

    def is_about(number: Value, *wanted: str) -> Value:
        return world.listed([sort in wanted for sort in sorts])[number].differs(0)

    is_told = world.program.hides and not writer.hides_seat  # their order would give the seat away
    for age in range(RECENT_ACTIONS if is_told else 0):
        number, seat, detail = RecentAction.unpacked(world.field(world.layout.recent)[age])
        with code.when(number.differs(0)):
            side, has_class = world.rank_of(seat, world.me), is_about(number, "piece", "class")
            kind = (has_class & detail.below(world.program.classes)).choose(detail, NO_CLASS)
            writer.of, prefix = {"place": ANYWHERE, "kind": kind, "side": side}, f"{age + 1} back: "
            writer.put([prefix + name for name in distinct], 1, by_name[number])
            writer.put([f"{prefix}by {name}" for name in writer.sides[:-1]], 1, side)
            target = is_about(number, "player").choose(world.rank_of(detail, world.me), detail)
            writer.put([prefix + "target"], is_about(number, "number", "player", "cell").choose(target, 0))
    if world.program.asks:
        with code.when(world.field(world.layout.waiting).value.differs(0)):
            asked = {verb.task: distinct[verb.name] for verb in verbs}
            which = world.listed([asked.get(task, 0) for task in range(len(world.program.tasks))])
            writer.of = {"place": ANYWHERE, "kind": NO_CLASS, "side": 0}
            writer.put([f"now: {name}" for name in distinct], 1, which[agenda.top_frame(world)[agenda.TASK]])
    writer.most += 3 * RECENT_ACTIONS + 1
