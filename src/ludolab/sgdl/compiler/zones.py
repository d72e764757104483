"""Moving cards between zones, shuffling and showing them.

A shuffle draws nothing. It marks a pile's cards as *unsettled*: their faces are in no order yet. When a rule
comes to such a card, one of those faces is drawn for it. So a solver meets a few outcomes at a time.
"""

import contextlib
from collections.abc import Callable, Iterator

from ludolab.core.model import Header
from ludolab.sgdl.compiler import pieces
from ludolab.sgdl.compiler.ir import FLAG, WHOLE, Operand, Value, Variable
from ludolab.sgdl.compiler.knowledge import (
    ZoneAccess,
    digest,
    each_record,
    facts,
    is_public,
    make_public,
    marked_attributes,
    marks,
    observe,
    only,
    seen_in,
    whereabouts,
    witness,
)
from ludolab.sgdl.compiler.state_access import World, field_of, subroutine
from ludolab.sgdl.semantics.terms import Zone

_ROUNDS_A_SHOW = 3  # what showing a card costs, in rounds of a plain loop


def _is_nobodys(world: World, zone: ZoneAccess) -> Value:
    """Whether it is the zone of `none`, which takes no cards."""
    assert zone.declared
    holder = zone.number - world.layout.first_zone[zone.declared.position]
    return holder.equals(world.nones.get(zone.declared.holder, -1))


def require_room(world: World, zone: ZoneAccess, full: Operand, otherwise: str) -> None:
    """A zone that `holds` so many takes no more. Any other is not meant to fill up, so that is a fault."""
    assert zone.declared
    world.code.jump_if(_is_nobodys(world, zone), otherwise)
    has_room = zone.length.value < world.program.capacities[zone.declared.position]
    if zone.declared.limit:
        world.code.jump_unless(has_room, otherwise)
    else:
        world.expect(has_room, full)


@subroutine(WHOLE, WHOLE, FLAG, WHOLE)
def transfer(world: World, piece: Value, number: Value, under: Value, full: Value, *, declared: Zone) -> None:
    code, source, zone = (
        world.code,
        world.field(world.layout.zone)[piece],
        ZoneAccess(world, number, declared),
    )
    with code.when(world.exists(piece)) as refused:
        with code.when(source.differs(zone.number)):
            require_room(world, zone, full, refused)
        origin, witnesses = Variable(code, 0), zone.viewers
        with code.when(source.equals(0) & world.program.fields_pieces):
            origin.value = whereabouts(world, piece)
            pieces.leave_play(world, piece)
            pieces.reset(world, "piece", piece, world.kind[piece])
            world.place[piece] = world.nowhere
            make_public(world, piece)
        with code.when(source.differs(0)):
            left = ZoneAccess(world, source)
            origin.value = take_out(world, piece, left, zone.viewers, zone.is_open)
        witnesses |= ZoneAccess(world, source).viewers
        put_in(world, piece, zone, under, origin.value, witnesses)


def swap(world: World, first: ZoneAccess, second: ZoneAccess) -> None:
    """Nothing happens unless each zone's cards fit in the other."""
    code, ways = world.code, ((first, second), (second, first))
    counts, witnesses = (first.length.value, second.length.value), first.viewers | second.viewers
    with code.when(first.number.differs(second.number)) as refused, contextlib.ExitStack() as borrowed:
        lifted = []
        for (_, goal), count in zip(ways, counts, strict=True):
            assert goal.declared
            capacity = world.program.capacities[goal.declared.position]
            code.jump_if(_is_nobodys(world, goal) | (count > capacity), refused)
            lifted.append(borrowed.enter_context(world.scratch("q", 2 * capacity)))
        for (source, goal), count, rows in zip(ways, counts, lifted, strict=True):
            with code.count(count) as loop:
                card = rows[loop.index * 2] = source.cards[0]
                rows[loop.index * 2 + 1] = take_out(world, card, source, witnesses, goal.is_open)
        for (_, goal), count, rows in zip(ways, counts, lifted, strict=True):
            with code.count(count) as loop:
                put_in(world, rows[loop.index * 2], goal, False, rows[loop.index * 2 + 1], witnesses)


def take_out(world: World, piece: Value, zone: ZoneAccess, viewers: Value, openly: Value) -> Value:
    """Take a card from its zone, before the eyes of some seats. Gives a hash of where it was seen to be."""
    code, layout = world.code, world.layout
    index, last = zone.take(piece), zone.length.value
    origin = seen_in(world, zone, piece, index)
    if world.program.hides_cards and marked_attributes(world):  # the order of like cards shows in their marks
        witness(world, zone.is_open.choose(0, zone.viewers), "position", index)
    world.field(layout.zone)[piece] = 0
    _pin(world, piece, zone)
    if world.program.hides_cards:
        with code.when(~zone.ordered & ~zone.is_open & last.differs(0)):
            before, after = (zone.cards[at] for at in ((index - 1).at_least(0), index.at_most(last - 1)))
            with code.when(
                world.kind[before].equals(world.kind[piece]) | world.kind[after].equals(world.kind[piece])
            ):
                become_best_known(world, piece, zone.number, -1)
            with code.when(~openly):
                mix(world, zone.number, piece, viewers | zone.viewers)
    world.zones_changed()
    return origin


@contextlib.contextmanager
def _each_twin(world: World, piece: Value, zone: ZoneAccess, stamp: Value) -> Iterator[Value]:
    """The other cards of a sorted zone that cannot be told from this one, and were not shown at a time."""
    code, own = world.code, marks(world, piece)
    with code.when(~zone.ordered), zone.each() as (twin, loop):
        code.jump_if(twin.equals(piece) | world.kind[twin].differs(world.kind[piece]), loop.next)
        if world.layout.shows:
            code.jump_if(world.field(world.layout.shown_at)[twin].equals(stamp), loop.next)
        for theirs, mine in zip(marks(world, twin), own, strict=True):
            code.jump_if(theirs.differs(mine), loop.next)
        yield twin


@subroutine(WHOLE, WHOLE, WHOLE)
def become_best_known(world: World, piece: Value, number: Value, stamp: Value) -> None:
    """Whoever knew one of several like cards takes that one to be the card that now appears or leaves."""
    known, group = world.field(world.layout.known), world.field(world.layout.group)
    with _each_twin(world, piece, ZoneAccess(world, number), stamp) as twin:
        known[twin], known[piece] = known[twin] & known[piece], known[twin] | known[piece]
        with world.code.when(is_public(world, twin)):
            group[twin], group[piece] = group[piece], 0
            for word in range(world.layout.fact_words * world.layout.fact_layers):
                facts(world, twin)[word], facts(world, piece)[word] = facts(world, piece)[word], 0


def put_in(
    world: World, piece: Value, zone: ZoneAccess, under: Operand, origin: Operand, witnesses: Value
) -> None:
    assert zone.declared
    code, layout, declared, kind = world.code, world.layout, zone.declared, world.kind[piece]
    if not declared.is_open:
        pieces.drop_references(world, piece)
        if not declared.ordered:
            _join_hand(world, piece, zone)
    index = Variable(code, zone.length.value)
    zone.length.value += 1
    with code.forever() as (_, found):
        code.jump_if(index.value.equals(0), found)
        below = zone.cards[index.value - 1]
        code.jump_unless(code.lift(under) if declared.ordered else world.kind[below] > kind, found)
        zone.cards[index.value] = below
        index.value -= 1
    zone.cards[index.value], world.field(layout.zone)[piece] = piece, zone.number
    if declared.holder == "player":
        world.owner[piece] = zone.owner
    position = index.value if declared.ordered else 0
    if declared.is_open:
        make_public(world, piece)
    else:
        world.field(layout.known)[piece] |= witnesses
        with code.when(~is_public(world, piece)):
            witness(world, witnesses, "card", kind, zone.number, position)
    observe(world, "moved", origin, zone.number, position, is_public(world, piece).choose(kind, -1))
    world.zones_changed()


def _join_hand(world: World, piece: Value, zone: ZoneAccess) -> None:
    """In a sorted zone nobody can follow one face-down card, so all share a group and the same facts."""
    code, group = world.code, world.field(world.layout.group)
    with code.when(~is_public(world, piece)), zone.each() as (other, loop):
        code.jump_if(is_public(world, other), loop.next)
        with code.when(group[other].differs(group[piece])):
            merge_groups(world, group[piece], group[other])
        if world.layout.fact_words:
            with code.when(world.field(world.layout.has_facts).value):
                keep_shared_facts(world, zone.number, piece, True)
        code.jump(loop.end)


@subroutine(WHOLE, WHOLE)
def merge_groups(world: World, old: Value, new: Value) -> None:
    group = world.field(world.layout.group)
    with each_record(world) as piece:
        group[piece] = group[piece].equals(old).choose(new, group[piece])


@subroutine(WHOLE, WHOLE, FLAG)
def keep_shared_facts(world: World, number: Value, extra: Value, spares_public: Value) -> None:
    """Of a zone's cards and one more, if that is not none, only what holds for all stays known."""
    zone, code = ZoneAccess(world, number), world.code
    with code.count(world.layout.fact_words * world.layout.fact_layers) as word:
        shared = Variable(code, extra.differs(0).choose(facts(world, extra)[word.index], -1))
        with zone.each() as (card, _), code.when(~(spares_public & is_public(world, card))):
            shared.value &= facts(world, card)[word.index]
        with zone.each() as (card, _), code.when(~is_public(world, card)):
            facts(world, card)[word.index] = shared.value
        with code.when(extra.differs(0)):
            facts(world, extra)[word.index] = shared.value


@subroutine(WHOLE, WHOLE, WHOLE)
def mix(world: World, number: Value, extra: Value, watching: Value) -> None:
    """All but some seats lose track of a zone's cards, and of one more if that is not none."""
    code, zone, layout = world.code, ZoneAccess(world, number), world.layout
    known, group, groups = map(world.field, (layout.known, layout.group, layout.groups))
    label = groups.value = groups.value % (2**16 - 1) + 1
    with code.count(zone.length.value + extra.differs(0).choose(1, 0)) as loop:
        card = loop.index.equals(zone.length.value).choose(extra, zone.cards[loop.index])
        with code.when(group[card].differs(0) & group[card].differs(label)):
            merge_groups(world, group[card], label)
        group[card], known[card] = label, known[card] & watching
    if layout.fact_words:
        with code.when(world.field(layout.has_facts).value):
            keep_shared_facts(world, number, extra, False)


def shuffle(world: World, zone: ZoneAccess) -> None:
    """The cards become as new. In a pile that anyone sees, the order is drawn at once."""
    assert zone.declared
    code, declared = world.code, zone.declared
    if not declared.is_open:
        mix(world, zone.number, 0, zone.viewers)
    with zone.each() as (card, _):
        world.field(world.layout.unsettled_card)[card], world.owner[card] = True, zone.owner
        pieces.reset(world, "piece", card, world.kind[card])
        pieces.drop_references(world, card)
    zone.unsettled.value = zone.length.value
    observe(world, "shuffled", zone.number)
    if not declared.shuffles_lazily:
        settle_pile(world, zone.number)
        with zone.each() as (card, loop):
            seen = world.kind[card], zone.number, loop.index
            with code.when(zone.is_open):
                observe(world, "card", *seen)
            if not declared.is_open:
                witness(world, zone.viewers, "card", *seen)
    world.zones_changed()


def _pin(world: World, piece: Value, zone: ZoneAccess) -> None:
    """A card keeps the face that it has."""
    if world.layout.shuffles:
        flags = world.field(world.layout.unsettled_card)
        zone.unsettled.value -= flags[piece].choose(1, 0)
        flags[piece] = False


def _swap_with_unsettled(world: World, piece: Value, zone: ZoneAccess) -> Value:
    """Exchange faces with one of a pile's unsettled cards, drawn at random. Gives that card."""
    code, flags = world.code, world.field(world.layout.unsettled_card)
    skip = Variable(code, world.remembered(world.pick(zone.unsettled.value)))
    other = Variable(code, zone.cards[skip.value])
    with code.when(zone.unsettled.value.differs(zone.length.value)), zone.each() as (card, loop):
        other.value = card
        skip.value -= flags[card].choose(1, 0)
        code.jump_if(skip.value < 0, loop.end)
    faces = world.kind[piece], world.kind[other.value]
    for card, face in zip((other.value, piece), faces, strict=True):
        world.kind[card] = face
        pieces.reset(world, "piece", card, face)
    return other.value


def _if_unsettled(world: World, piece: Value, keeps: Callable[[Value], Value]) -> Value:
    settled = Variable(world.code, piece)
    if world.layout.shuffles:
        with world.code.when(world.field(world.layout.unsettled_card)[piece]):
            zone = ZoneAccess(world, world.field(world.layout.zone)[piece])
            settled.value = keeps(_swap_with_unsettled(world, piece, zone))
            _pin(world, settled.value, zone)
    return settled.value


@subroutine(WHOLE)
def settle(world: World, piece: Value) -> Value:
    """Draw the face of a card that was found by its position."""
    return _if_unsettled(world, piece, lambda other: piece)


@subroutine(WHOLE)
def scatter(world: World, piece: Value) -> Value:
    """Draw the position of a card that was found by its face. Gives the card that now has that face."""
    return _if_unsettled(world, piece, lambda other: other)


@subroutine(WHOLE)
def settle_pile(world: World, number: Value) -> Value:
    with ZoneAccess(world, number).each() as (card, _):
        settle(world, card)
    return number


def show(world: World, piece: Value, viewer: Value | None = None, index: Operand = -1) -> None:
    if world.program.hides_cards:
        show_card(world, piece, only(world, viewer) if viewer else -1, index)


def show_all(world: World, zone: ZoneAccess, viewer: Value | None) -> None:
    with zone.each() as (card, loop):
        world.count_rounds(_ROUNDS_A_SHOW)
        show(world, card, viewer, loop.index)


@subroutine(WHOLE, WHOLE, WHOLE)
def show_card(world: World, piece: Value, seats: Value, index: Value) -> None:
    """To some seats or, for -1, to everyone. The others do not notice that some were shown it.

    An `index` other than -1 spares a search for the card in its zone.
    """
    code, layout, number = world.code, world.layout, world.field(world.layout.zone)[piece]
    zone, shown_at, known = ZoneAccess(world, number), world.field(layout.shown_at), world.field(layout.known)
    stamp = field_of(world.state, Header, "tick", "i").value % (2**16 - 1) + 1
    with code.when(~zone.is_open):
        _pin(world, piece, zone)
        position = Variable(code, index)
        with code.when(zone.ordered & (index < 0)):
            position.value = zone.index_of(piece)
        seen = seen_in(world, zone, piece, position.value), world.kind[piece]
        with code.when(seats < 0):
            become_best_known(world, piece, number, stamp)
            make_public(world, piece)
            observe(world, "shown", *seen)
        with code.when(seats > 0):
            witness(world, seats, "shown", *seen)
            with (
                code.when((known[piece] & seats).equals(0)),
                _each_twin(world, piece, zone, stamp) as twin,
                code.when((known[twin] & seats).differs(0)),
            ):
                shown_at[twin] = stamp
                code.leave()
            known[piece] |= seats
        shown_at[piece] = stamp


def tell(world: World, piece: Value, where: Value, passing: list[Value], viewer: Value | None) -> None:
    """Show whether a card is of one of some classes, which are given as words of bits."""
    layout, kind, words = world.layout, world.kind[piece], world.layout.fact_words
    own_word = passing[0]
    for word in range(1, words):
        own_word = (kind >> 6).equals(word).choose(passing[word], own_word)
    passes = (own_word >> (kind & 63) & 1).differs(0)
    with world.code.when(~is_public(world, piece) & (viewer.differs(world.nobody) if viewer else True)):
        for word in range(words):
            at = (viewer + 1) * words + word if viewer else word
            facts(world, piece)[at] |= passes.choose(~passing[word], passing[word])
        world.field(layout.has_facts).value = True
        seen = digest(world, "fact", where, passes, *passing)
        if viewer:
            witness(world, only(world, viewer), "told", seen)
        else:
            world.field(layout.public).value += seen


def sort_zone(world: World, zone: ZoneAccess, key: Callable[[Value], Value]) -> None:
    """By insertion, which keeps equal cards in their order."""
    code = world.code
    with zone.each() as (card, loop):
        index, rank = Variable(code, loop.index), key(card)
        with code.forever() as (_, found):
            code.jump_if(index.value.equals(0), found)
            below = zone.cards[index.value - 1]
            code.jump_unless(key(below) > rank, found)
            zone.cards[index.value] = below
            index.value -= 1
        zone.cards[index.value] = card


@subroutine(WHOLE, WHOLE, WHOLE, WHOLE, WHOLE)
def create(
    world: World, kind: Value, owner: Value, number: Value, full: Value, no_record: Value, *, declared: Zone
) -> None:
    """Everyone sees which card is made."""
    zone = ZoneAccess(world, number, declared)
    with world.code.when(world.among(kind, world.program.pieces)) as refused:
        require_room(world, zone, full, refused)
        piece = pieces.allocate(world, kind, zone.owner if declared.holder == "player" else owner, no_record)
        world.place[piece] = world.nowhere
        put_in(world, piece, zone, False, ~world.owner[piece], zone.viewers)


@subroutine(WHOLE)
def withdraw(world: World, piece: Value) -> None:
    """Take a card from its zone, and show it to everyone."""
    zone, code = ZoneAccess(world, world.field(world.layout.zone)[piece]), world.code
    origin = take_out(world, piece, zone, code.lift(world.everyone), code.lift(True))
    make_public(world, piece)
    observe(world, "withdrawn", origin, world.kind[piece])


@subroutine(WHOLE, WHOLE, WHOLE, WHOLE)
def enter_play(world: World, piece: Value, owner: Value, cell: Value, full: Value) -> None:
    with world.code.when(world.field(world.layout.zone)[piece].differs(0)) as refused:
        if world.program.grid:
            world.code.jump_unless(world.is_empty(cell), refused)
        withdraw(world, piece)
        pieces.arrive(world, piece, world.kind[piece], owner, cell, full)


def remove(world: World, piece: Value) -> None:
    """A piece in play, or a card in a zone."""
    if world.program.zones:
        with world.code.when(world.field(world.layout.zone)[piece].differs(0)):
            withdraw(world, piece)
            pieces.retire(world, piece)
    pieces.remove(world, piece)


def convert(world: World, piece: Value, kind: Value, owner: Value, line: int, *, shows: bool) -> Value:
    """Give a piece in play, or a card in a zone, a class and an owner. Gives whether it could."""
    done = Variable(world.code, pieces.convert(world, piece, kind, owner, pieces.no_room(line)).differs(0))
    if world.program.zones:
        number = world.field(world.layout.zone)[piece]
        with world.code.when(number.differs(0) & world.among(kind, world.program.pieces)):
            if shows:
                show(world, piece)
            observe(world, "converted", whereabouts(world, piece), kind if shows else -1, owner)
            world.kind[piece], world.owner[piece], done.value = kind, owner, True
            with world.code.when(~(zone := ZoneAccess(world, number)).ordered):
                sort_zone(world, zone, world.kind.__getitem__)
            world.zones_changed()
    return done.value
