"""What the players have seen, as generated code keeps track of it.

A seat's information key is made of two running hashes: of what everyone has seen, and of what only some have.
Within a step these are sums, so the order in which the rules deal cards or add points does not count.

Each card has the seats that know its face, and a *group*. Everyone knows which faces a group holds, but not
which card has which. Group 0 is for cards that everyone has seen. Resampling deals each group anew.
"""

import contextlib
import zlib
from collections.abc import Iterator

from ludolab.core.model import HISTORY_FACTOR, Header
from ludolab.sgdl.compiler.ir import FLAG, REAL, WHOLE, Loop, Memory, Operand, Value, Variable
from ludolab.sgdl.compiler.layout import PUBLIC, audience_of
from ludolab.sgdl.compiler.state_access import World, field_of, subroutine
from ludolab.sgdl.semantics.terms import Attribute, Zone


def as_word(value: Value) -> Value:
    how = {FLAG: "zext", REAL: "bitcast"}.get(value.type)
    return value.cast(how, WHOLE) if how else value


def digest(world: World, tag: str, *values: Operand) -> Value:
    """A hash of some values. The tag says what they are."""
    total = world.code.lift(zlib.crc32(tag.encode()))
    for value in values:
        total = total * HISTORY_FACTOR + as_word(world.code.lift(value))
    total *= HISTORY_FACTOR
    return (total ^ total >> 31) * HISTORY_FACTOR


def observe(world: World, tag: str, *values: Operand) -> None:
    """Everyone sees something."""
    if world.program.hides:
        world.field(world.layout.public).value += digest(world, tag, *values)


@contextlib.contextmanager
def each_seat(world: World, seats: Operand) -> Iterator[Loop]:
    """A loop over the bits of a set of seats."""
    left = Variable(world.code, seats)
    with world.code.forever() as (top, end):
        bits = left.value
        world.code.jump_if(bits.equals(0), end)
        left.value = bits & bits - 1
        yield Loop(world.code.call("llvm.cttz.i64", bits, True), top, end)


def witness(world: World, seats: Value, tag: str, *values: Operand, tick: Operand | None = None) -> None:
    """Some seats see something, now or at the given tick."""
    remember(world, seats, sighting(world, tag, *values, tick=tick))


def sighting(world: World, tag: str, *values: Operand, tick: Operand | None) -> Value:
    when = field_of(world.state, Header, "tick", "i").value if tick is None else tick
    return digest(world, tag, when, *values)


def remember(world: World, seats: Value, seen: Value) -> None:
    """Add a sighting, or a sum of them, to some seats' memories."""
    with each_seat(world, seats) as seat:
        world.field(world.layout.private)[seat.index] += seen


def has(seats: Value, seat: Operand) -> Value:
    return (seats >> seat & 1).differs(0)


def only(world: World, seat: Value) -> Value:
    """The set of one seat, which is empty for nobody."""
    return world.code.lift(1) << seat & world.everyone


class ZoneAccess:
    """One zone. If its declaration is known when the code is written, what follows from that is constant."""

    def __init__(self, world: World, number: Value, declared: Zone | None = None) -> None:
        self.world: World = world
        self.number: Value = number
        self.declared = declared
        layout = world.layout
        self.length = Memory.at(world.field(layout.zone_length), number)
        self.unsettled = Memory.at(world.field(layout.zone_unsettled), number)
        if declared:
            first = layout.first_zone[declared.position]
            start = (number - first) * world.program.capacities[declared.position] + layout.zones[first].start
        else:
            start = self._column("start")
        self.cards = Memory.at(world.field(layout.cards), start)

    def _column(self, name: str) -> Value:
        rows = self.world.layout.zones
        return self.world.table(f"zone {name}", "i", lambda: (getattr(one, name) for one in rows))[
            self.number
        ]

    def _trait(self, name: str) -> Value:
        if self.declared:
            return self.world.code.lift(bool(getattr(self.declared, name)))
        rows = self.world.layout.zones
        if len(rows) < 64:
            return has(
                self.world.code.lift(sum(getattr(row, name) << at for at, row in enumerate(rows))),
                self.number,
            )
        return self._column(name).differs(0)

    @property
    def ordered(self) -> Value:
        return self._trait("ordered")

    @property
    def is_open(self) -> Value:
        return self._trait("is_open")

    @property
    def owner(self) -> Value:
        if self.declared and self.declared.holder != "player":
            return self.world.code.lift(self.world.nobody)
        return self._column("owner")

    @property
    def viewers(self) -> Value:
        if self.declared and self.declared.audience in ("everyone", "nobody"):
            return self.world.code.lift(self.world.everyone * self.declared.is_open)
        return self._column("viewers")

    @contextlib.contextmanager
    def each(self) -> Iterator[tuple[Value, Loop]]:
        with self.world.code.count(self.length.value) as loop:
            yield self.cards[loop.index], loop

    def index_of(self, piece: Value) -> Value:
        """Of a piece that is in the zone. The search begins at the top."""
        index = Variable(self.world.code, self.length.value)
        with self.world.code.forever() as (_, found):
            index.value -= 1
            self.world.code.jump_if(self.cards[index.value].equals(piece), found)
        return index.value

    def count_below(self, kind: Value) -> Value:
        """The cards of a sorted zone whose classes come before one. Counting has no branch to mispredict."""
        count = Variable(self.world.code, 0)
        with self.each() as (card, _):
            count.value += as_word(self.world.kind[card] < kind)
        return count.value

    def take(self, piece: Value) -> Value:
        """Remove a piece, in one pass from the top. Gives the position that it had."""
        code, last = self.world.code, self.length.value - 1
        index, carried = Variable(code, last), Variable(code, self.cards[last])
        self.length.value = last
        with code.forever() as (_, found):
            code.jump_if(carried.value.equals(piece), found)
            index.value -= 1
            carried.value, self.cards[index.value] = self.cards[index.value], carried.value
        return index.value


@contextlib.contextmanager
def each_zone(world: World) -> Iterator[tuple[ZoneAccess, Loop]]:
    with world.code.count(len(world.layout.zones)) as loop:
        yield ZoneAccess(world, loop.index), loop


@contextlib.contextmanager
def each_record(world: World) -> Iterator[Value]:
    """A loop over the pool, with any pieces that have been removed."""
    with world.code.count(world.field(world.layout.top).value - 1) as loop:
        yield loop.index + 1


@contextlib.contextmanager
def each_by_arrival(world: World) -> Iterator[Value]:
    """In fog, `each_record` in an order that everyone knows. Which record a card has depends on the deal."""
    if not world.program.hides_cards:
        with each_record(world) as piece:
            yield piece
        return
    code, serial, latest = world.code, world.field(world.layout.serial), Variable(world.code, 0)
    with code.forever() as (_, end):
        found, least = Variable(code, 0), Variable(code, 2**31)
        with (
            each_record(world) as piece,
            code.when((serial[piece] > latest.value) & (serial[piece] < least.value)),
        ):
            found.value, least.value = piece, serial[piece]
        code.jump_if(found.value.equals(0), end)
        latest.value = least.value
        yield found.value


def facts(world: World, piece: Value) -> Memory:
    """The classes that a card is known not to have, as words of bits: for everyone, then for each seat."""
    return Memory(world.field(world.layout.excluded).address(piece), "q")


def knows(world: World, piece: Value, seat: Operand) -> Value:
    """Whether a seat sees the face of a card or, in fog, a piece on the board."""
    if not (world.program.hides_cards or world.program.sight):
        return world.code.lift(True)
    return has(world.field(world.layout.known)[piece], seat)


def is_public(world: World, piece: Value) -> Value:
    return (
        world.field(world.layout.group)[piece].equals(0)
        if world.program.hides_cards
        else world.code.lift(True)
    )


def make_public(world: World, piece: Value) -> None:
    layout = world.layout
    if world.program.hides_cards or world.program.sight:
        world.field(layout.known)[piece] = world.everyone
    if world.program.hides_cards:
        world.field(layout.group)[piece] = 0
        for word in range(layout.fact_words * layout.fact_layers):
            facts(world, piece)[word] = 0


def marked_attributes(world: World) -> list[Attribute]:
    """Those of which a face-down card shows how they differ from its class's, as counters on it would."""
    return [one for one in world.layout.stored if one.holder == "piece" and not one.is_secret]


def mark(world: World, attribute: Attribute, card: Value) -> Value:
    value, start = (
        world.field(world.layout.stored[attribute])[card],
        world.starting(attribute, world.kind[card]),
    )
    return value ^ start if attribute.sort == "flag" else value - start


def marks(world: World, card: Value) -> list[Value]:
    return [mark(world, one, card) for one in marked_attributes(world) if one.sort != "piece"]


def seen_in(world: World, zone: ZoneAccess, card: Value, index: Value) -> Value:
    """A hash of what everyone sees of a card in a zone. In a hand that is not which card it is."""
    position = (zone.ordered | zone.is_open).choose(index, -1)
    return digest(world, "card", zone.number, position, *marks(world, card))


def seen_in_play(world: World, piece: Value) -> Value:
    return world.field(world.layout.serial)[piece] if world.program.sight else world.place[piece]


def whereabouts(world: World, piece: Value) -> Value:
    """A hash of what everyone sees of where a piece is. In fog that is only which piece it is."""
    if world.program.zones:
        return _whereabouts_among_zones(world, piece)
    return seen_in_play(world, piece)


@subroutine(WHOLE)
def _whereabouts_among_zones(world: World, piece: Value) -> Value:
    number = world.field(world.layout.zone)[piece]
    with world.code.when(number.equals(0)):
        world.code.leave(seen_in_play(world, piece))
    zone, index = ZoneAccess(world, number), Variable(world.code, 0)
    with world.code.when(zone.ordered | zone.is_open):
        index.value = zone.index_of(piece)
    return seen_in(world, zone, piece, index.value)


def single_out(world: World, piece: Value) -> None:
    """A card is marked or set aside, so whoever knows it sees that it is this one."""
    if world.program.hides_cards:
        with world.code.when(world.field(world.layout.zone)[piece].differs(0)):
            _single_out_in_zone(world, piece)


@subroutine(WHOLE)
def _single_out_in_zone(world: World, piece: Value) -> None:
    zone, kind = ZoneAccess(world, world.field(world.layout.zone)[piece]), world.kind[piece]
    with world.code.when(is_public(world, piece)):
        observe(world, "singled out", kind)
    with world.code.when(~is_public(world, piece)):
        witness(world, world.field(world.layout.known)[piece], "singled out", kind)
    with world.code.when(~zone.is_open):
        witness(world, zone.viewers, "position", zone.index_of(piece))


def viewers_of(world: World, attribute: Attribute, subject: Value) -> Value:
    """The seats that see a hidden attribute whenever it changes."""
    seats = [audience_of(world.program, attribute.audience, owner) for owner in range(world.players + 1)]
    return world.listed(seats)[
        subject if attribute.holder == "player" else world.owner_of(subject, attribute.holder)
    ]


def sees_attribute(world: World, attribute: Attribute, subject: Value, seat: Operand) -> Value:
    if not attribute.is_secret:
        return world.code.lift(True)
    return has(
        viewers_of(world, attribute, subject) | world.field(world.layout.told[attribute])[subject], seat
    )


def which(world: World, attribute: Attribute, subject: Value) -> Value:
    return whereabouts(world, subject) if attribute.holder == "piece" else subject


def observe_change(world: World, attribute: Attribute, subject: Value, old: Value, new: Value) -> None:
    """Of a card that is face down, the others see the difference, as they would see a counter put on it."""
    tag, where = f"{attribute.holder} {attribute.name}", which(world, attribute, subject)
    if attribute.is_secret:
        told, viewers = world.field(world.layout.told[attribute]), viewers_of(world, attribute, subject)
        witness(world, viewers, tag, where, new)
        witness(world, told[subject] & ~viewers & world.everyone, f"changed {tag}", where)
        told[subject] = 0
        return
    if attribute.holder == "piece":
        single_out(world, subject)
    if attribute.sort == "piece":
        old, new = whereabouts(world, old), whereabouts(world, new)
    change = as_word(new ^ old) if attribute.sort == "flag" else as_word(new) - as_word(old)
    world.field(world.layout.public).value += change * (digest(world, tag, where) | 1)


def show_attribute(world: World, attribute: Attribute, subject: Value, viewer: Value | None) -> None:
    with world.code.when(subject.differs(world.nones.get(attribute.holder, -1))):
        seen = which(world, attribute, subject), world.field(world.layout.stored[attribute])[subject]
        seats = only(world, viewer) if viewer else world.code.lift(world.everyone | PUBLIC)
        world.field(world.layout.told[attribute])[subject] |= seats
        if viewer:
            witness(world, seats, f"shown {attribute.name}", *seen)
        else:
            observe(world, f"shown {attribute.name}", *seen)
