"""Making, moving and removing pieces, which keeps the places, their bits and the tallies in step."""

from ludolab.core.model import OVERFLOW, Header
from ludolab.sgdl.compiler.ir import WHOLE, Value, Variable
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.compiler.world import World, field_of


def _toggle(world: World, owner: Value, place: Value) -> None:
    word = owner * world.layout.words + (place >> 6) if world.layout.words > 1 else owner
    world.bits[word] ^= world.code.lift(1) << (place & 63)


def _enrol(world: World, piece: Value, kind: Value, owner: Value, place: Value, present: bool) -> None:
    world.occupant[world.spot(owner, place)] = piece if present else 0
    _toggle(world, owner, place)
    change = 1 if present else -1
    for classes, tally in world.layout.tallies.items():
        counted = change if classes == world.layout.pieces else world.among(kind, classes).choose(change, 0)
        world.field(tally)[owner] += counted
    world.unsettle()


def _lift(world: World, piece: Value) -> None:
    _enrol(world, piece, world.kind[piece], world.owner[piece], world.place[piece], False)


def _drop(world: World, piece: Value, kind: Value, owner: Value, place: Value) -> None:
    world.kind[piece], world.owner[piece], world.place[piece] = kind, owner, place
    _enrol(world, piece, kind, owner, place, True)


def _free_place(world: World, kind: Value, owner: Value) -> Value:
    """With no board, the owner's first free place for a class."""
    code, copies = world.code, world.program.copies
    found = Variable(code, 0)
    with code.section() as done:
        with code.count(copies) as loop:
            found.value = kind * copies + loop.index
            code.jump_if(world.occupant[world.spot(owner, found.value)].equals(0), done)
        world.abort(OVERFLOW, 0)
    return found.value


def reset(world: World, holder: str, subject: Value, kind: Value) -> None:
    """Give a piece or a cell the starting attributes of a class."""
    for attribute, field in world.layout.stored.items():
        if attribute.holder == holder:
            world.field(field)[subject] = world.starting(attribute, kind)


def move(world: World, piece: Value, cell: Value) -> None:
    with world.code.when(world.is_alive(piece) & world.is_empty(cell)):
        owner, origin = world.owner[piece], world.place[piece]
        world.occupant[origin], world.occupant[cell], world.place[piece] = 0, piece, cell
        _toggle(world, owner, origin)
        _toggle(world, owner, cell)
        if "places" in world.module.watched:
            world.unsettle()


def release(world: World) -> None:
    """Free the records of the pieces that the last step removed: no rule can still be naming them."""
    link, free, removed = map(world.field, (world.layout.link, world.layout.free, world.layout.removed))
    with world.code.forever() as (_, end):
        piece = removed.value
        world.code.jump_if(piece.equals(0), end)
        removed.value, link[piece], free.value = link[piece], free.value, piece


def define_create(module: Module) -> None:
    with module.function("create", WHOLE, WHOLE, WHOLE, public=False) as code:
        world, layout = World(module, code), module.layout
        kind, owner, place = code.arguments[2:]
        with code.when(world.among(kind, layout.pieces)) as done:
            if module.program.grid:
                code.jump_unless(world.is_empty(place), done)
            else:
                place = _free_place(world, kind, owner)
            top, free = world.field(layout.top), world.field(layout.free)
            reused = free.value.differs(0)
            piece = reused.choose(free.value, top.value)
            with code.when(piece.equals(layout.records)):
                world.abort(OVERFLOW, 0)
            free.value = world.field(layout.link)[free.value]
            top.value += reused.choose(0, 1)
            field_of(world.state, Header, "size", "i").value = top.value * layout.record + layout.pool
            _drop(world, piece, kind, owner, place)
            reset(world, "piece", piece, kind)
            world.log(lambda: world.listed(module.program.creation_rules)[kind], owner, lambda: [kind])
        code.leave()


def define_remove(module: Module) -> None:
    with module.function("remove", WHOLE, public=False) as code:
        world, piece = World(module, code), code.arguments[2]
        with code.when(world.is_alive(piece)):
            _lift(world, piece)
            removed = world.field(module.layout.removed)
            world.field(module.layout.link)[piece], removed.value = removed.value, piece
        code.leave()


def define_convert(module: Module) -> None:
    """Give a piece a class and an owner. Returns whether it could."""
    with module.function("convert", WHOLE, WHOLE, WHOLE, public=False) as code:
        world = World(module, code)
        piece, kind, owner = code.arguments[2:]
        with code.when(world.is_alive(piece) & world.among(kind, module.layout.pieces)):
            _lift(world, piece)
            place = world.place[piece] if module.program.grid else _free_place(world, kind, owner)
            _drop(world, piece, kind, owner, place)
            code.leave(1)
        code.leave(0)
