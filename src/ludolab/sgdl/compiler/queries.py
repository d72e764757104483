"""What others ask of a state without changing it: scores, keys, surroundings and things to draw."""

import ctypes
import math

from ludolab.core.model import NOBODY, ONGOING, Header, Surroundings, Thing
from ludolab.sgdl.compiler.domains import domain
from ludolab.sgdl.compiler.ir import FLAG, POINTER, REAL, WHOLE, Code, Memory, Operand, Value, Variable
from ludolab.sgdl.compiler.knowledge import ZoneAccess, digest, each_zone
from ludolab.sgdl.compiler.layout import REMEMBERED_POSITIONS
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.compiler.resampling import agenda_words
from ludolab.sgdl.compiler.selections import Evaluator
from ludolab.sgdl.compiler.state_access import field_of
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.capacities import PIECES_A_CLASS
from ludolab.sgdl.semantics.independence import names_seats
from ludolab.sgdl.semantics.ontology import LARGEST_ZONE
from ludolab.sgdl.semantics.program import Program, adds_pieces
from ludolab.sgdl.semantics.terms import Classes, Part


def define_score(module: Module) -> None:
    with module.function("score", WHOLE, result=REAL) as code:
        world = Evaluator(module, code, code.arguments[2])
        world.note_faults(lambda: 0.0 if module.program.clips else math.nan)
        code.leave(world.value(module.program.score))


class _Bits:
    """Packs values into 64-bit words. What has been read always says how wide the next value is."""

    def __init__(self, code: Code, out: Memory) -> None:
        self.code, self.out = code, out
        self.word, self.used, self.count = (Variable(code, 0) for _ in range(3))

    def put(self, value: Value, width: Operand) -> None:
        used = self.used.value + width
        self.word.value |= value << self.used.value
        with self.code.when(used >= 64):
            self.out[self.count.value] = self.word.value
            self.count.value += 1
            self.word.value = value >> 1 >> (self.used.value ^ 63)
        self.used.value = used & 63

    def put_any(self, value: Value) -> None:
        """A flag takes 1 bit and a fraction 64. A whole number takes 5, 10 or 34, the small ones least."""
        if value.type == FLAG:
            self.put(value.cast("zext", WHOLE), 1)
        elif value.type == REAL:
            self.put(value.cast("bitcast", WHOLE), 64)
        else:
            tiny, small = value.below(16), value.below(256)
            packed = tiny.choose(value << 1, (value & 2**32 - 1) << 2 | small.choose(1, 3))
            self.put(packed, tiny.choose(5, small.choose(10, 34)))

    def close(self) -> Value:
        self.out[self.count.value] = self.word.value
        return self.count.value + self.used.value.differs(0).choose(1, 0)


def key_words(module: Module) -> int:
    """No key is longer."""
    layout, holders = module.layout, [attribute.holder for attribute in module.layout.stored]
    per_place = 1 + holders.count("piece") + holders.count("cell")
    program = module.program
    of_players = (program.players + 1) * (layout.words + len(holders) + 1)
    of_zones = len(layout.zones) + min(program.zone_places, layout.records) * (1 + holders.count("piece"))
    return 8 + of_players + program.places * per_place + of_zones


def define_key(module: Module) -> None:
    """Everything is told from the mover's side. The key for everyone adds who that is."""
    program, layout = module.program, module.layout
    with module.function("key", WHOLE, POINTER) as code:
        world, bits = Evaluator(module, code), _Bits(code, Memory(code.arguments[3], "q"))
        me, reads, class_width = world.me, program.in_play.reads, program.classes.bit_length()

        def put_attributes(holder: str, subject: Operand) -> None:
            for attribute, field in layout.stored.items():
                if attribute.holder == holder:
                    value = world.field(field)[subject]
                    bits.put_any(_position(world, value) if attribute.sort == "piece" else value)

        named_seat = me if names_seats(program, program.in_play) else (code.arguments[2] < 0).choose(me, 0)
        bits.put(named_seat, (program.players - 1).bit_length())
        over = world.ending.value.differs(ONGOING)
        bits.put_any(over)
        with code.when(over):
            bits.put(world.ending.value, 3)
        if program.limit or Part.TURN in reads:
            bits.put_any(world.turn.value)
        put_attributes("game", 0)
        with code.count(program.players + 1) as rank:
            seat = world.seat_at(rank.index, me)
            with code.when(seat.differs(world.nobody)):
                with code.when(over | (program.players > 2)):
                    bits.put(world.results[seat], 2)
                if Part.MATERIALS in reads:
                    bits.put_any(field_of(world.state, Header, "materials", "h")[seat])
                put_attributes("player", seat)
            if not program.grid:
                bits.put(world.tally(program.pieces, "own", seat), program.area.capacity.bit_length())
            with code.count(layout.words) as word:
                places = world.bits[seat * layout.words + word.index]
                bits.put_any(places.differs(0))
                with code.when(places.differs(0)):
                    bits.put(places, min(program.places, 64))
        with domain(world, op.Pieces(op.ME, None)).walk() as piece:
            if len(program.pieces) > 1:
                bits.put(world.kind[piece.item], class_width)
            if not program.grid and adds_pieces(program.in_play):  # the copies decide where a new piece goes
                bits.put_any(world.field(layout.copy)[piece.item])
            put_attributes("piece", piece.item)
        if program.terrain:
            with code.count(program.places) as cell:
                holder = world.rank_of(world.owner_of(cell.index, "cell"), me)
                width = program.players.bit_length()
                bits.put(world.class_of(cell.index, "cell") << width | holder, class_width + width)
                put_attributes("cell", cell.index)
        if program.zones:
            with each_zone(world) as (zone, _):
                bits.put_any(zone.length.value)
                with zone.each() as (card, _):
                    bits.put(world.kind[card] << 4 | world.owner[card], class_width + 4)
                    if layout.shuffles:
                        bits.put_any(world.field(layout.unsettled_card)[card])
                    put_attributes("piece", card)
        if waiting := _what_waits(world):
            bits.put(digest(world, "waiting", *waiting), 64)
        code.leave(bits.close())


def _position(world: Evaluator, piece: Value) -> Value:
    """A number for a piece that does not depend on the history of the pool."""
    found = Variable(world.code, world.exists(piece).choose(world.place[piece] + 1, 0))
    if world.program.zones:
        with world.code.when((number := world.field(world.layout.zone)[piece]).differs(0)):
            found.value = (
                number * (LARGEST_ZONE + 1) + ZoneAccess(world, number).index_of(piece) + world.nowhere
            )
    return found.value


def _what_waits(world: Evaluator) -> list[Value]:
    """All that is kept for later: the next player, choices that are under way, and earlier positions."""
    program, layout, code = world.program, world.layout, world.code
    found = [world.field(layout.next_player).value] if layout.passes_turn else []
    if program.simultaneous:
        found += [world.active.value, world.field(layout.choosing).value]
        found += [world.field(layout.chosen)[seat] for seat in range(program.players)]
    total = Variable(code, 0)
    if program.asks:
        with code.when(world.field(layout.waiting).value.differs(0)):
            flow = (world.field(field).value for field in (layout.active, layout.stage, layout.flow))
            phase = world.field(layout.acted_in).value if program.phases else 0
            total.value = digest(world, "flow", phase, *flow)
        with agenda_words(world) as (position, word, is_piece):
            value = Variable(code, word)
            with code.when(is_piece):
                value.value = _position(world, word) << 16 | world.kind[word]
            total.value += digest(world, "word", position, value.value)
    if layout.counts_positions:
        with code.count(REMEMBERED_POSITIONS) as loop:
            total.value += digest(world, "position", loop.index, world.field(layout.positions)[loop.index])
    return found + [total.value] * (program.asks or layout.counts_positions)


def _foes(program: Program) -> Classes:
    """The classes that some action takes as an enemy target: the others are not worth approaching."""
    foes: set[int] = set()
    for target in (target for verb in program.verbs for target in verb.targets if target.sort == "piece"):
        if any(isinstance(part, op.Pieces | op.OnSide) and part.side == "enemy" for part in target.parts):
            foes |= target.classes
    return frozenset(foes or range(program.classes))


def define_survey(module: Module) -> None:
    with module.function("survey", WHOLE, POINTER) as code:
        world, out = Evaluator(module, code, code.arguments[2]), code.arguments[3]
        world.on_fault = lambda fault: code.leave()
        foes = Variable(code, 0)
        with world.scratch("h", module.program.places) as xs, world.scratch("h", module.program.places) as ys:
            with domain(world, op.Pieces(op.ME, "enemy")).walk() as foe:
                code.jump_unless(world.among(world.kind[foe.item], _foes(module.program)), foe.next)
                if module.program.grid:
                    xs[foes.value], ys[foes.value] = (world.coordinate(foe.digit, axis) for axis in "xy")
                foes.value += 1
            field_of(out, Surroundings, "foes", "q").value = foes.value
            if module.program.grid:
                with code.when(foes.value.differs(0)):
                    total = _distance_to_nearest(world, xs, ys, foes.value)
                    field_of(out, Surroundings, "foe_distance", "d").value = total.cast("sitofp", REAL)
        code.leave()


def _distance_to_nearest(world: Evaluator, xs: Memory, ys: Memory, count: Value) -> Value:
    """Summed over the player's pieces."""
    total = Variable(world.code, 0)
    with domain(world, op.Pieces(op.ME, "own")).walk() as own:
        x, y = (world.coordinate(own.digit, axis) for axis in "xy")
        least = Variable(world.code, 2**30)
        with world.code.count(count) as loop:
            least.value = least.value.at_most(world.length(x - xs[loop.index], y - ys[loop.index]))
        total.value += least.value
    return total.value


def define_things(module: Module) -> None:
    """Terrain, then pieces. With no board, each owner's pieces stand in a row."""
    program = module.program
    with module.function("things", POINTER) as code:
        world, count = Evaluator(module, code, code.lift(0)), Variable(code, 0)
        width = program.grid.columns if program.grid else program.area.capacity

        def put(format: str, **values: Operand) -> None:
            for name, value in values.items():
                field_of(code.arguments[2], Thing, name, format, ctypes.sizeof(Thing))[count.value] = value

        for items in (*[op.Cells()] * bool(program.terrain), op.Pieces(op.ME, None)):
            with domain(world, items).walk() as visit:
                kind, owner = world.class_of(visit.item, items.sort), world.owner_of(visit.item, items.sort)
                put("i", kind=kind, owner=owner.equals(world.nobody).choose(NOBODY, owner))
                x = visit.digit % width
                if program.clips and not program.grid:  # the checksums of old replays hold this order
                    x = kind * _old_row_width(program) + world.field(module.layout.copy)[visit.item]
                put("f", x=x, y=visit.digit // width)
                put("f", width=1, height=1, facing_x=0, facing_y=0)
                count.value += 1
        code.leave(count.value)


def _old_row_width(program: Program) -> int:
    """With no board, release 0.1.0 kept this many places for each class."""
    if adds_pieces(program.everything):
        return PIECES_A_CLASS
    return max((material.count(kind) for material in program.materials for kind in material), default=1)


DEFINITIONS = (define_score, define_key, define_survey, define_things)
