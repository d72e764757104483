"""Making, moving and removing pieces, which keeps the zones, the bitboards and the tallies in step."""

from ludolab.core.faults import Cause
from ludolab.core.model import Header
from ludolab.sgdl.compiler.ir import WHOLE, Value, Variable
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.compiler.state_access import World, field_of
from ludolab.sgdl.semantics.analysis import PIECES_A_CLASS
from ludolab.sgdl.semantics.terms import Part


def _toggle(world: World, owner: Value, cell: Value) -> None:
    word = owner * world.layout.words + (cell >> 6) if world.layout.words > 1 else owner
    world.bits[word] ^= world.code.lift(1) << (cell & 63)


def _tally(world: World, kind: Value, owner: Value, change: int) -> None:
    for classes, tally in world.layout.tallies.items():
        counted = change if classes == world.program.pieces else world.among(kind, classes).choose(change, 0)
        world.field(tally)[owner] += counted
    world.unsettle()


def _put(world: World, piece: Value, place: Value) -> None:
    world.occupant[place], world.place[piece] = piece, place


def _leave_zone(world: World, piece: Value) -> None:
    """The pieces after it close the gap."""
    owner, place = world.owner[piece], world.place[piece]
    if world.program.grid:
        _toggle(world, owner, place)
    else:
        last = world.zone_end(owner) - 1
        with world.code.count(last - place) as loop:
            _put(world, world.occupant[place + loop.index + 1], place + loop.index)
        place = last
    world.occupant[place] = 0
    _tally(world, world.kind[piece], owner, -1)


def _enter_zone(world: World, piece: Value, kind: Value, owner: Value, cell: Value, full: Value) -> None:
    """Put a piece on a cell or, with no board, among its owner's. `full` is the fault if there is no room."""
    if world.program.grid:
        _toggle(world, owner, cell)
        _put(world, piece, cell)
    else:
        _insert(world, piece, kind, owner, full)
    world.kind[piece], world.owner[piece] = kind, owner
    _tally(world, kind, owner, 1)


def _insert(world: World, piece: Value, kind: Value, owner: Value, full: Value) -> None:
    """An owner's zone is in order of class and then of copy. A piece becomes the first copy that is free."""
    code, copies, capacity = world.code, world.field(world.layout.copy), world.program.zones.capacity
    first, end = owner * capacity, world.zone_end(owner)
    place, copy = Variable(code, first), Variable(code, 0)
    with code.count(end - first) as loop:
        other = world.occupant[place.value]
        alike = world.kind[other].equals(kind)
        code.jump_if((world.kind[other] > kind) | (alike & copies[other].differs(copy.value)), loop.end)
        copy.value += alike.choose(1, 0)
        place.value += 1
    world.expect(copy.value < PIECES_A_CLASS if world.program.clips else end - first < capacity, full)
    with code.count(end - place.value) as loop:
        _put(world, world.occupant[end - loop.index - 1], end - loop.index)
    _put(world, piece, place.value)
    copies[piece] = copy.value


def reset(world: World, holder: str, subject: Value, kind: Value) -> None:
    """Give a piece or a cell the starting attributes of a class."""
    for attribute, field in world.layout.stored.items():
        if attribute.holder == holder:
            world.field(field)[subject] = world.starting(attribute, kind)


def move(world: World, piece: Value, cell: Value) -> None:
    with world.code.when(world.is_alive(piece) & world.is_empty(cell)):
        owner, origin = world.owner[piece], world.place[piece]
        world.occupant[origin] = 0
        _put(world, piece, cell)
        _toggle(world, owner, origin)
        _toggle(world, owner, cell)
        if Part.PLACES in world.module.watched:
            world.unsettle()


def release(world: World) -> None:
    """Free the records of the pieces that the last step removed: no rule can still be naming them."""
    link, free, removed = map(world.field, (world.layout.link, world.layout.free, world.layout.removed))
    with world.code.forever() as (_, end):
        piece = removed.value
        world.code.jump_if(piece.equals(0), end)
        removed.value, link[piece], free.value = link[piece], free.value, piece


def no_room(line: int) -> int:
    """The last argument of "create" and "convert"."""
    return Cause.TOO_MANY_OBJECTS.at(line)


def define_create(module: Module) -> None:
    with module.function("create", WHOLE, WHOLE, WHOLE, WHOLE, public=False) as code:
        world, layout = World(module, code), module.layout
        kind, owner, cell, full = code.arguments[2:]
        with code.when(world.among(kind, module.program.pieces)) as done:
            if module.program.grid:
                code.jump_unless(world.is_empty(cell), done)
            top, free = world.field(layout.top), world.field(layout.free)
            reused = free.value.differs(0)
            piece = reused.choose(free.value, top.value)
            world.expect(piece.differs(layout.records), full)
            _enter_zone(world, piece, kind, owner, cell, full)
            free.value = world.field(layout.link)[free.value]
            top.value += reused.choose(0, 1)
            field_of(world.state, Header, "size", "i").value = top.value * layout.record + layout.pool
            reset(world, "piece", piece, kind)
            world.log(lambda: world.listed(module.program.creation_rules)[kind], owner, lambda: [kind])
        code.leave()


def define_remove(module: Module) -> None:
    with module.function("remove", WHOLE, public=False) as code:
        world, piece = World(module, code), code.arguments[2]
        with code.when(world.is_alive(piece)):
            _leave_zone(world, piece)
            removed = world.field(module.layout.removed)
            world.field(module.layout.link)[piece], removed.value = removed.value, piece
        code.leave()


def define_convert(module: Module) -> None:
    """Give a piece a class and an owner. Returns whether it could."""
    with module.function("convert", WHOLE, WHOLE, WHOLE, WHOLE, public=False) as code:
        world = World(module, code)
        piece, kind, owner, full = code.arguments[2:]
        with code.when(world.is_alive(piece) & world.among(kind, module.program.pieces)):
            _leave_zone(world, piece)
            _enter_zone(world, piece, kind, owner, world.place[piece], full)
            code.leave(1)
        code.leave(0)
