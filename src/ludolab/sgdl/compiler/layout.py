"""Where everything lies in a state.

After the header come the turn's bookkeeping, the attributes of the game and the players, the places, and
then the pool of pieces, of which a copy takes only the part in use. A piece is an index into the pool, and
keeps it for life. Record 0 is `none`: it is never written, so reading through it needs no test. Last comes
the agenda, which is part of a state only while a choice is open. What a game does not use takes no room.

Each place holds a piece or 0. On a board, each owner also has a bitboard of their cells, and on a
small one so has each class and each flag of pieces. Pieces are
visited by place, so their order depends on the position alone, never on the history of the pool.
"""

import ctypes
import struct
from typing import NamedTuple

from ludolab.core.faults import MOST_WAITING
from ludolab.core.model import Header
from ludolab.sgdl.compiler.ir import Operand, Value
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.program import Program
from ludolab.sgdl.semantics.terms import Attribute, Audience, Classes, Term, contains, find
from ludolab.sgdl.tree import Number

# An attribute that refers to something holds 0 for none, and else the piece, or the number plus 1.
FORMATS = {
    "number": "i",
    "fraction": "d",
    "flag": "?",
    "piece": "H",
    "cell": "H",
    "class": "H",
    "player": "B",
}
PUBLIC = 1 << 8  # among the seats that were shown a hidden attribute: it was shown to all at once
WIDEST_BITBOARD = 6  # in words: on a larger board, loops over the pieces beat formulas over all cells
_MOST_CLASS_WORDS = 32
RECENT_ACTIONS = 8
REMEMBERED_POSITIONS = 128


class Field(NamedTuple):
    format: str
    offset: int
    stride: int = 0

    def read(self, memory: memoryview, index: int = 0) -> Number:
        value: Number = struct.unpack_from(self.format, memory, self.offset + index * self.stride)[0]
        return value


def tallied(term: Term, program: Program) -> Classes | None:
    """The classes that a term counts, if it asks only for a side and a class, so that a tally answers it."""
    match term:
        case op.Count(op.Select(_, op.Pieces(), tests)) | op.Any(op.Select(_, op.Pieces(), tests)):
            if not tests:
                return program.pieces
            if len(tests) == 1 and isinstance(tests[0], op.Among):
                return tests[0].members
    return None


def _index_format(count: int) -> str:
    return "B" if count < 2**8 else "H" if count < 2**16 else "i"


def audience_of(program: Program, audience: Audience, owner: int) -> int:
    """A bit for each seat that sees something of an owner, who may be nobody."""
    teams = (*(program.seat_teams or range(program.players)), -1)
    everyone = (1 << program.players) - 1
    team = sum(1 << seat for seat in range(program.players) if teams[seat] == teams[owner])
    own = 1 << owner & everyone
    return {"everyone": everyone, "owner": own, "team": team, "others": everyone & ~own, "nobody": 0}[
        audience
    ]


class RecentAction:
    """An action that everyone saw, in 32 bits: its verb counting from 1, the seat, and its first target."""

    @staticmethod
    def packed(number: Operand, seat: Value, target: Operand) -> Value:
        return seat << 13 | number | seat.code.lift(target) << 16

    @staticmethod
    def unpacked(bits: Value) -> tuple[Value, Value, Value]:
        return bits & 2**13 - 1, bits >> 13 & 7, (bits & ~0xFFFF) / 2**16


class ZoneRow(NamedTuple):
    """One holder's zone. Zone 0 stands for none, and `none` has a zone of each name that is always empty."""

    start: int  # in `Layout.cards`
    ordered: bool
    is_open: bool
    owner: int
    viewers: int


class Layout:
    def __init__(self, program: Program) -> None:
        self.size = ctypes.sizeof(Header)
        owners, places, on_board = program.players + 1, program.places, bool(program.grid)
        self.words = -(-places // 64) * on_board  # of a bitboard
        cards = program.most_cards * (1 + contains(op.CreateIn, program.in_play))
        self.records = min(2 * places + cards + 1, 2**16 - 1)  # removed pieces last until the next step
        self.reuses_records = contains(op.Remove, program.everything)
        index, kind = _index_format(self.records), _index_format(program.classes)

        self.bits = self._add("q", owners * self.words)
        self._add_bitboards(program)
        self.turn = self._add("i")
        self.top, self.free, self.removed = (self._add("H") for _ in range(3))  # the last two are lists
        self.playing, self.won, self.lost, self.drawn = (self._add("B") for _ in range(4))  # bits by seat
        self.ended = self._add("B")
        self.unsettled = self._add("?")  # something has changed that an end rule or a removal reads
        counted = filter(None, (tallied(term, program) for term in find(Term, program.everything)))
        self.tallies = {
            classes: self._add("H", owners) for classes in dict.fromkeys([program.pieces, *counted])
        }
        self.occupant = self._add(index, places + 1)
        cells = places + 1 if program.terrain else 0
        self.terrain, self.cell_owner = self._add(kind, cells), self._add("B", cells)
        counts = {"game": 1, "player": owners, "cell": places + 1}
        self.stored: dict[Attribute, Field] = {
            attribute: self._add(FORMATS[attribute.sort], counts[attribute.holder])
            for attribute in program.stored
            if attribute.holder != "piece"
        }
        secrets = [attribute for attribute in program.stored if attribute.is_secret]
        self.told = {one: self._add("H", counts[one.holder]) for one in secrets if one.holder != "piece"}
        self._add_flow(program)
        self._add_zones(program, index)
        self._add_pool(program, kind, index)
        values = (len(one.values) for one in find(op.Schedule, program.everything))
        self.frame_words = 2 + max([*values, *(len(task.variables) for task in program.tasks)], default=0)
        self.agenda = self._add("q", MOST_WAITING * self.frame_words * bool(program.tasks))

    def _add_bitboards(self, program: Program) -> None:
        """Those of each class and of each flag that rules change, if they take little room."""
        flags = [
            one for one in program.stored if (one.holder, one.sort, one.is_secret) == ("piece", "flag", False)
        ]
        classes = (max(program.pieces) + 1) * (len(program.pieces) > 1) if program.pieces else 0
        is_kept = (
            0 < self.words <= WIDEST_BITBOARD and (classes + len(flags)) * self.words <= _MOST_CLASS_WORDS
        )
        self.class_bits = self._add("q", classes * self.words) if is_kept and classes else None
        self.flag_bits = {flag: self._add("q", self.words) for flag in flags if is_kept}

    def _add_flow(self, program: Program) -> None:
        waits, at_once, players = bool(program.tasks), bool(program.simultaneous), program.players
        self.active = self._add("B", waits or at_once)  # whose turn it is, while others may be choosing
        self.stage, self.flow, self.answered = (self._add(format, waits) for format in "BB?")
        self.waiting = self._add("H", waits)  # tasks
        self.acted_in = self._add("H", bool(program.phases))  # the phase of the latest action
        self.passes_turn = contains(op.PassTurn, program.everything)
        self.next_player = self._add("B", self.passes_turn)  # the seat plus 1, or 0
        self.choosing = self._add("B", at_once)  # the seats of a simultaneous move that is under way
        self.chosen = self._add("i", players * at_once)
        self.counts_positions = contains(op.Repetitions, program.everything)
        self.repetitions = self._add("B", self.counts_positions)
        self.positions = self._add("i", REMEMBERED_POSITIONS * self.counts_positions)
        self.public, self.private = self._add("q", program.hides), self._add("q", players * program.hides)
        self.arrivals = self._add("i", bool(program.sight))
        self.recent = self._add("i", RECENT_ACTIONS * program.hides)  # the latest first

    def _add_zones(self, program: Program, index: str) -> None:
        nobody, start = program.players, 0
        self.zones, self.first_zone = [ZoneRow(0, True, True, nobody, 0)], list[int]()
        for zone in program.zones:
            self.first_zone.append(len(self.zones))
            for holder in range(program.holders(zone) + (zone.holder != "game")):
                owner = holder if zone.holder == "player" else nobody
                viewers = audience_of(program, zone.audience, owner)
                self.zones.append(ZoneRow(start, zone.ordered, zone.is_open, owner, viewers))
                start += program.capacities[zone.position] * (holder < program.holders(zone))
        self.shuffles = contains(op.Shuffle, program.everything)
        self.shows = program.hides_cards and (
            contains(op.Show, program.everything) or contains(op.Change, program.everything)
        )
        tells = list(find(op.Tell, program.everything)) * program.hides_cards
        self.fact_words = -(-program.classes // 64) * bool(tells)
        self.fact_layers = 1 + program.players * any(one.viewer for one in tells)
        count = len(self.zones) * bool(program.zones)
        self.zone_length, self.zone_unsettled = self._add("H", count), self._add("H", count * self.shuffles)
        self.groups, self.has_facts = self._add("H", program.hides_cards), self._add("?", bool(tells))
        self.cards = self._add(index, start + bool(program.zones))

    def _add_pool(self, program: Program, kind: str, index: str) -> None:
        """The fields of one record. Their stride is known only at the end."""
        self.pool = self.size = -(-self.size // 8) * 8
        before = set(vars(self))
        in_fog, hides_cards = bool(program.sight), program.hides_cards
        self.kind, self.owner, self.place, self.link = (self._add(one) for one in (kind, "B", index, index))
        # With no board, `copy` tells apart an owner's pieces of one class, as in "Ant #2".
        self.copy = self._add(index, not program.grid)
        self.zone = self._add(_index_format(len(self.zones)), bool(program.zones))
        self.unsettled_card = self._add("?", self.shuffles)
        self.known = self._add("B", hides_cards or in_fog)
        self.group = self._add("H", hides_cards)
        self.shown_at = self._add("H", self.shows)  # tells a card shown twice from two like cards
        self.excluded = self._add("q", self.fact_words * self.fact_layers)
        self.lifted, self.last_cell = self._add("H", in_fog), self._add("H", program.players * in_fog)
        self.serial = self._add("i", in_fog)  # counts the pieces as they come into play, which everyone sees
        self.last_turn = self._add("i", program.players * in_fog)
        own = sorted((a for a in program.stored if a.holder == "piece"), key=lambda a: a.sort == "flag")
        values = {attribute: self._add(FORMATS[attribute.sort]) for attribute in own}
        told = {attribute: self._add("H") for attribute in own if attribute.is_secret}
        self.record = -(-(self.size - self.pool) // 4) * 4
        for name in vars(self).keys() - before - {"record"}:
            setattr(self, name, getattr(self, name)._replace(stride=self.record))
        self.stored |= {one: field._replace(stride=self.record) for one, field in values.items()}
        self.told |= {one: field._replace(stride=self.record) for one, field in told.items()}
        self.size = self.pool + self.records * self.record  # at the most

    def _add(self, format: str, count: int = 1) -> Field:
        width = struct.calcsize(format)
        offset = -(-self.size // width) * width if count else self.size
        self.size = offset + count * width
        return Field(format, offset, width)
