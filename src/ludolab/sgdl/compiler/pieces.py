"""Making, moving and removing pieces, which keeps the places, the bitboards and the tallies in step."""

from ludolab.core.faults import Cause
from ludolab.core.model import Header
from ludolab.sgdl.compiler.agenda import schedule
from ludolab.sgdl.compiler.ir import WHOLE, Memory, Operand, Value, Variable
from ludolab.sgdl.compiler.knowledge import as_word, make_public, observe, seen_in_play, whereabouts
from ludolab.sgdl.compiler.layout import Field
from ludolab.sgdl.compiler.state_access import World, field_of, subroutine
from ludolab.sgdl.semantics.capacities import PIECES_A_CLASS
from ludolab.sgdl.semantics.terms import Attribute, Part


def _flip(world: World, boards: Field, index: Operand, cell: Value, bit: Operand = 1) -> None:
    words = world.layout.words
    word = world.code.lift(index) * words + (cell >> 6) if words > 1 else index
    world.field(boards)[word] ^= world.code.lift(bit) << (cell & 63)


def _toggle(world: World, piece: Value, *cells: Value) -> None:
    """A piece comes to some cells or leaves them."""
    layout = world.layout
    boards: list[tuple[Field, Operand, Operand]] = [(layout.bits, world.owner[piece], 1)]
    boards += [(layout.class_bits, world.kind[piece], 1)] if layout.class_bits else []
    for flag, field in layout.flag_bits.items():
        boards.append((field, 0, as_word(world.field(layout.stored[flag])[piece])))
    for field, index, bit in boards:
        for cell in cells:
            _flip(world, field, index, cell, bit)


def store(world: World, attribute: Attribute, subject: Value, value: Value) -> None:
    """Give an attribute a value. A flag's bitboard follows."""
    values = world.field(world.layout.stored[attribute])
    if attribute in world.layout.flag_bits:
        changes = world.is_alive(subject) & values[subject].differs(value)
        cell = world.place[subject].at_most(world.nowhere - 1)
        _flip(world, world.layout.flag_bits[attribute], 0, cell, as_word(changes))
    values[subject] = value


def _count(world: World, kind: Value, owner: Value, change: int) -> None:
    for classes, tally in world.layout.tallies.items():
        counted = change if classes == world.program.pieces else world.among(kind, classes).choose(change, 0)
        world.field(tally)[owner] += counted


def _put(world: World, piece: Value, place: Value) -> None:
    world.occupant[place], world.place[piece] = piece, place


def leave_play(world: World, piece: Value) -> None:
    """The pieces after it close the gap."""
    owner, place = world.owner[piece], world.place[piece]
    if world.program.grid:
        _toggle(world, piece, place)
    else:
        last = world.area_end(owner) - 1
        with world.code.count(last - place) as loop:
            _put(world, world.occupant[place + loop.index + 1], place + loop.index)
        place = last
    world.occupant[place] = 0
    _count(world, world.kind[piece], owner, -1)
    world.unsettle()


def enter_play(world: World, piece: Value, kind: Value, owner: Value, cell: Value, full: Value) -> None:
    """Put a piece on a cell or, with no board, among its owner's. `full` is the fault if there is no room."""
    if world.program.grid:
        _put(world, piece, cell)
    else:
        _insert(world, piece, kind, owner, full)
    world.kind[piece], world.owner[piece] = kind, owner
    if world.program.grid:
        _toggle(world, piece, cell)
    _count(world, kind, owner, 1)
    world.unsettle()


def _insert(world: World, piece: Value, kind: Value, owner: Value, full: Value) -> None:
    """An owner's pieces are in order of class and then of copy. A piece becomes the first free copy."""
    code, copies, capacity = world.code, world.field(world.layout.copy), world.program.area.capacity
    first, end = owner * capacity, world.area_end(owner)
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


def reset(world: World, holder: str, subject: Value, kind: Value, *, is_new: bool = False) -> None:
    """Give a piece or a cell the starting attributes of a class."""
    for attribute, field in world.layout.stored.items():
        if attribute.holder == holder:
            value = world.starting(attribute, kind)
            if is_new:
                world.field(field)[subject] = value
            else:
                store(world, attribute, subject, value)
            if attribute.is_secret:
                world.field(world.layout.told[attribute])[subject] = 0


def lift(world: World, piece: Value) -> None:
    """Off the board, until `set_down`."""
    _count(world, world.kind[piece], world.owner[piece], -1)
    world.occupant[world.place[piece]] = 0
    _toggle(world, piece, world.place[piece])
    world.place[piece] = world.nowhere


def set_down(world: World, piece: Value, cell: Value) -> None:
    _put(world, piece, cell)
    _toggle(world, piece, cell)
    _count(world, world.kind[piece], world.owner[piece], 1)


def move(world: World, piece: Value, cell: Value) -> None:
    with world.code.when(world.is_alive(piece) & world.is_empty(cell)):
        origin = world.place[piece]
        world.occupant[origin] = 0
        _put(world, piece, cell)
        _toggle(world, piece, origin, cell)
        if not world.program.sight:
            observe(world, "moved on the board", origin, cell)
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
    """The last argument of `create` and `convert`."""
    return Cause.TOO_MANY_OBJECTS.at(line)


def allocate(world: World, kind: Value, owner: Value, full: Value) -> Value:
    """A new piece, which is nowhere yet."""
    layout, program = world.layout, world.program
    top, free = world.field(layout.top), world.field(layout.free)
    reused = free.value.differs(0) & layout.reuses_records
    piece = reused.choose(free.value, top.value)
    world.expect(piece.differs(layout.records), full)
    if layout.reuses_records:
        free.value = world.field(layout.link)[free.value]
    top.value += reused.choose(0, 1)
    field_of(world.state, Header, "size", "i").value = top.value * layout.record + layout.pool
    if program.zones or program.sight:
        Memory(world.kind.address(piece), "B").fill(0, layout.record)
        make_public(world, piece)
    world.kind[piece], world.owner[piece] = kind, owner
    reset(world, "piece", piece, kind, is_new=True)
    world.log(lambda: world.listed(program.creation_rules)[kind], owner, lambda: [kind])
    return piece


def arrive(world: World, piece: Value, kind: Value, owner: Value, cell: Value, full: Value) -> None:
    """A piece comes into play."""
    enter_play(world, piece, kind, owner, cell, full)
    if world.program.sight:
        arrivals = world.field(world.layout.arrivals)
        world.field(world.layout.serial)[piece] = arrivals.value = arrivals.value + 1
        for seat in range(world.players):
            Memory(world.field(world.layout.last_cell).address(piece), "H")[seat] = world.nowhere
    if world.program.hides:
        observe(world, "entered", seen_in_play(world, piece), kind, owner)
    if world.program.enters:
        schedule(world, world.program.enters, world.active.value, [piece], True, 0)


@subroutine(WHOLE, WHOLE, WHOLE, WHOLE)
def create(world: World, kind: Value, owner: Value, cell: Value, full: Value) -> None:
    with world.code.when(world.among(kind, world.program.pieces)) as done:
        if world.program.grid:
            world.code.jump_unless(world.is_empty(cell), done)
        arrive(world, allocate(world, kind, owner, full), kind, owner, cell, full)


def retire(world: World, piece: Value) -> None:
    """A piece that is nowhere leaves the game."""
    removed = world.field(world.layout.removed)
    world.field(world.layout.link)[piece], removed.value = removed.value, piece
    drop_references(world, piece)


def drop_references(world: World, piece: Value) -> None:
    """Attributes refer only to pieces that are in play or in an open zone."""
    if any(attribute.sort == "piece" for attribute in world.layout.stored):
        clear_references(world, piece)


@subroutine(WHOLE)
def clear_references(world: World, piece: Value) -> None:
    counts = {"game": 1, "player": world.players, "cell": world.program.places}
    for attribute, field in world.layout.stored.items():
        if attribute.sort == "piece":
            values = world.field(field)
            with world.code.count(
                counts.get(attribute.holder) or world.field(world.layout.top).value
            ) as loop:
                values[loop.index] = values[loop.index].equals(piece).choose(0, values[loop.index])


@subroutine(WHOLE)
def remove(world: World, piece: Value) -> None:
    with world.code.when(world.is_alive(piece)):
        if world.program.hides:
            observe(world, "removed", whereabouts(world, piece))
        leave_play(world, piece)
        retire(world, piece)
        if world.program.dies:
            schedule(world, world.program.dies, world.active.value, [piece], True, 0)


@subroutine(WHOLE, WHOLE, WHOLE, WHOLE)
def convert(world: World, piece: Value, kind: Value, owner: Value, full: Value) -> None:
    """Give a piece in play a class and an owner. Returns whether it could."""
    with world.code.when(world.is_alive(piece) & world.among(kind, world.program.pieces)):
        if world.program.hides:
            observe(world, "converted", whereabouts(world, piece), kind, owner)
        leave_play(world, piece)
        enter_play(world, piece, kind, owner, world.place[piece], full)
        world.code.leave(1)
