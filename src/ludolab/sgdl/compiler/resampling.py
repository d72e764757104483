"""A seat's information key, and drawing anew all that the seat has not seen."""

import contextlib
from collections.abc import Iterator

from ludolab.core.model import Header
from ludolab.core.native import entry
from ludolab.core.streams import below
from ludolab.sgdl.compiler import agenda, dealing, fog
from ludolab.sgdl.compiler.domains import domain
from ludolab.sgdl.compiler.ir import POINTER, WHOLE, Memory, Value, Variable
from ludolab.sgdl.compiler.knowledge import (
    ZoneAccess,
    digest,
    each_by_arrival,
    each_record,
    each_seat,
    each_zone,
    facts,
    has,
    is_public,
    knows,
    mark,
    marked_attributes,
    marks,
    observe,
    only,
    remember,
    sees_attribute,
    sighting,
    single_out,
    viewers_of,
    whereabouts,
    which,
    witness,
)
from ludolab.sgdl.compiler.layout import PUBLIC
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.compiler.selections import Evaluator
from ludolab.sgdl.compiler.state_access import World, field_of
from ludolab.sgdl.compiler.zones import sort_zone
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.terms import Attribute


@contextlib.contextmanager
def _subjects(world: Evaluator, attribute: Attribute) -> Iterator[Value]:
    """A loop over all that have an attribute, in an order that depends on nothing hidden."""
    code, program = world.code, world.program
    if attribute.holder != "piece":
        with code.count(
            {"game": 1, "player": world.players, "cell": program.places}[attribute.holder]
        ) as loop:
            yield loop.index
        return
    with world.scratch("H", world.layout.records) as listed:
        count = Variable(code, 0)

        def note(piece: Value) -> None:
            listed[count.value] = piece
            count.value += 1

        if program.sight:
            with each_by_arrival(world) as piece, code.when(world.is_alive(piece)):
                note(piece)
        else:
            with domain(world, op.Pieces(op.ME, None)).walk() as visit:
                note(visit.item)
        if program.zones:
            with each_zone(world) as (zone, _), zone.each() as (card, _):
                note(card)
        with code.count(count.value) as loop:
            yield listed[loop.index]


def define_information(module: Module) -> None:
    layout = module.layout
    with module.function("information", WHOLE) as code:
        world, seat = Evaluator(module, code, code.lift(0)), code.arguments[2]
        header = [world.mover, world.ending, field_of(world.state, Header, "also_moving", "B")]
        header += [field_of(world.state, Header, "results", "q"), world.field(layout.public)]
        key = Variable(
            code, digest(world, "key", world.field(layout.private)[seat], *(one.value for one in header))
        )
        for attribute in (one for one in layout.told if one.holder in ("piece", "cell")):
            # A new owner sees these without any change to them.
            with (
                _subjects(world, attribute) as subject,
                code.when(sees_attribute(world, attribute, subject, seat)),
            ):
                value = world.field(layout.stored[attribute])[subject]
                key.value += digest(world, attribute.name, which(world, attribute, subject), value)
        code.leave(key.value)


def _piece_slots(world: World, task: Value) -> Value:
    """A bit for each word of a task's frame that holds a piece."""
    masks = [
        sum(
            1 << at
            for at, one in enumerate(task.variables, agenda.FIRST_VALUE)
            if one.sort == "piece" and at < 31
        )
        for task in world.program.tasks
    ]
    return world.listed(masks)[task]


@contextlib.contextmanager
def agenda_words(world: World) -> Iterator[tuple[Value, Value, Value]]:
    """A loop over the words of all frames. Yields a word's position, the word, and whether it is a piece."""
    code, width = world.code, world.layout.frame_words
    with code.count(world.field(world.layout.waiting).value) as level, code.count(width) as word:
        words = agenda.frame(world, level.index)
        is_piece = (_piece_slots(world, words[agenda.TASK]) >> word.index.at_most(31) & 1).differs(0)
        yield level.index * width + word.index, words[word.index], is_piece


def observe_agenda(world: World) -> None:
    with agenda_words(world) as (position, word, is_piece):
        seen = Variable(world.code, word)
        with world.code.when(is_piece):
            seen.value = whereabouts(world, word)
            single_out(world, word)
        observe(world, "agenda", position, seen.value)


def define_resample(module: Module) -> None:
    """The other seats get the memory that they would have if all their cards had been dealt at the start."""
    program, layout = module.program, module.layout
    with module.function("resample", WHOLE, POINTER) as code:
        world, (seat, stream) = Evaluator(module, code, code.lift(0)), code.arguments[2:]
        world.on_fault = lambda fault: code.leave()
        others = ~only(world, seat) & world.everyone
        field_of(world.state, Header, "history", "q").value = world.field(layout.public).value
        with each_seat(world, others) as other:
            world.field(layout.private)[other.index] = 0
        if program.hides_cards:
            _resample_cards(world, seat, stream, others)
        for attribute in layout.told:
            _resample_attribute(world, attribute, seat, stream, others)
        if program.sight:
            fog.resample(world, seat, stream)
        if program.simultaneous:
            waiting = only(world, world.mover.value) | field_of(world.state, Header, "also_moving", "B").value
            with each_seat(world, world.field(layout.choosing).value & others & ~waiting) as other:
                world.field(layout.chosen)[other.index] = world.call("sample", other.index, stream)
        code.leave()


def _resample_attribute(
    world: Evaluator, attribute: Attribute, seat: Value, stream: Value, others: Value
) -> None:
    values, told = world.field(world.layout.stored[attribute]), world.field(world.layout.told[attribute])
    low, high = attribute.bounds
    with _subjects(world, attribute) as subject:
        told[subject] = (told[subject] & PUBLIC).differs(0).choose(told[subject], told[subject] & ~others)
        with world.code.when(~sees_attribute(world, attribute, subject, seat)):
            values[subject] = world.code.call(entry(below).address, stream, high - low + 1) + low
        seen = which(world, attribute, subject), values[subject]
        viewers = viewers_of(world, attribute, subject) & others
        witness(world, viewers, f"{attribute.holder} {attribute.name}", *seen, tick=0)


def _known_facts(world: World, card: Value, seat: Value) -> list[Value]:
    words, known = world.layout.fact_words, facts(world, card)
    if world.layout.fact_layers == 1:
        return [known[word] for word in range(words)]
    return [known[word] | known[(seat + 1) * words + word] for word in range(words)]


@contextlib.contextmanager
def _each_closed_zone(world: World) -> Iterator[ZoneAccess]:
    numbers = [number for number, row in enumerate(world.layout.zones) if not row.is_open]
    with world.code.count(len(numbers)) as loop:
        zone = ZoneAccess(world, world.listed(numbers)[loop.index])
        world.code.jump_if(zone.length.value.equals(0), loop.next)
        yield zone


def _resample_cards(world: World, seat: Value, stream: Value, others: Value) -> None:
    code, layout, most = world.code, world.layout, world.layout.records
    width = dealing.FIRST_FACT + layout.fact_words
    with (
        world.scratch("q", most * width) as rows,
        world.scratch("q", dealing.work_words(most, world.program.classes, bool(layout.fact_words))) as work,
        world.scratch("H", most) as unseen,
    ):
        count = Variable(code, 0)
        _mark_named_cards(world, work)
        with _each_closed_zone(world) as zone:
            with code.when(~zone.ordered & ~has(zone.viewers, seat) & (zone.length.value > 1)):
                _put_in_seen_order(world, zone, seat, work)
            with zone.each() as (card, _), code.when(~knows(world, card, seat)):
                row, unseen[count.value] = Memory.at(rows, count.value * width), card
                words = world.field(layout.group)[card], world.kind[card], *_known_facts(world, card, seat)
                for index, value in enumerate(words):
                    row[index] = value
                count.value += 1
        sizes = count.value, width, world.program.classes
        code.call(entry(dealing.deal_faces).address, rows.address(), *sizes, work.address(), stream)
        with code.count(count.value) as loop:
            _give_face(world, unseen[loop.index], rows[loop.index * width + dealing.FACE])
    known = world.field(layout.known)
    with _each_closed_zone(world) as zone:
        with code.when(~zone.ordered):
            sort_zone(world, zone, world.kind.__getitem__)
        seen, shown_to = Variable(code, 0), zone.viewers
        viewers = shown_to & others
        with zone.each() as (card, position), code.when(~is_public(world, card)):
            known[card] = known[card] & ~others | shown_to
            with code.when(viewers.differs(0)):
                at = zone.ordered.choose(position.index, 0)
                seen.value += sighting(world, "card", world.kind[card], zone.number, at, tick=0)
            if layout.fact_layers > 1:
                with each_seat(world, others) as other:
                    for word in range(layout.fact_words):
                        facts(world, card)[(other.index + 1) * layout.fact_words + word] = 0
        remember(world, viewers, seen.value)


def _mark_named_cards(world: World, names: Memory) -> None:
    """A card that a waiting task names is set apart from the others in its zone."""
    if world.program.tasks:
        with each_record(world) as piece:
            names[piece] = 0
        with agenda_words(world) as (position, word, is_piece), world.code.when(is_piece):
            names[word] += digest(world, "named", position)


def _put_in_seen_order(world: World, zone: ZoneAccess, seat: Value, keys: Memory) -> None:
    """A sorted zone's order depends on the true faces. Sort it by what the seat sees of each card instead."""
    with zone.each() as (card, _):
        looks = [is_public(world, card), world.owner[card], *_known_facts(world, card, seat)]
        looks += marks(world, card)
        looks += [keys[card]] if world.program.tasks else []
        face = knows(world, card, seat).choose(world.kind[card] + 1, 0)
        keys[card] = face << 48 | digest(world, "looks", *looks) >> 16
    sort_zone(world, zone, keys.__getitem__)


def _give_face(world: World, card: Value, face: Value) -> None:
    for attribute in marked_attributes(world):
        change, start = mark(world, attribute, card), world.starting(attribute, face)
        world.field(world.layout.stored[attribute])[card] = (
            change ^ start if attribute.sort == "flag" else change + start
        )
    world.kind[card] = face
