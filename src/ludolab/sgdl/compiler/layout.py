"""Where everything lies in a state.

After the header come the turn's bookkeeping, the attributes of the game and the players, the zones, and
last the pool of pieces, of which a copy takes only the part in use. A piece is an index into the pool, and
keeps it for life. Record 0 is `none`: it is never written, so reading through it needs no test.

Each place of a zone holds a piece or 0. On a board, each owner also has a bitboard of their cells. Pieces
are visited by place, so their order depends on the position alone, never on the history of the pool.
"""

import ctypes
import struct
from typing import NamedTuple

from ludolab.core.model import Header
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.program import Program
from ludolab.sgdl.semantics.terms import Attribute, Classes, Term, find
from ludolab.sgdl.tree import Number

FORMATS = {"number": "i", "fraction": "d", "flag": "?"}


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
    return "B" if count < 2**8 else "H"


class Layout:
    def __init__(self, program: Program) -> None:
        self.size = ctypes.sizeof(Header)
        owners, places, on_board = program.players + 1, program.places, bool(program.grid)
        self.words = -(-places // 64) * on_board  # of a bitboard
        self.records = min(2 * places + 1, 2**16 - 1)  # removed pieces last until the next step
        index, kind = _index_format(self.records), _index_format(program.classes)

        self.bits = self._add("q", owners * self.words)
        self.turn = self._add("i")
        self.top, self.free, self.removed = (self._add("H") for _ in range(3))  # the last two are lists
        self.playing, self.won, self.lost, self.drawn = (self._add("B") for _ in range(4))  # bits by seat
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

        self.pool = self._add("q", 0).offset
        own = sorted((a for a in program.stored if a.holder == "piece"), key=lambda a: a.sort == "flag")
        fields = [self._add(format) for format in (kind, "B", index, index)]
        fields.append(self._add(index, not on_board))
        fields += [self._add(FORMATS[attribute.sort]) for attribute in own]
        self.record = self._add("i", 0).offset - self.pool
        # With no board, `copy` tells apart an owner's pieces of one class, as in "Ant #2".
        self.kind, self.owner, self.place, self.link, self.copy, *rest = (
            field._replace(stride=self.record) for field in fields
        )
        self.stored |= zip(own, rest, strict=True)
        self.size = self.pool + self.records * self.record  # at the most

    def _add(self, format: str, count: int = 1) -> Field:
        width = struct.calcsize(format)
        offset = -(-self.size // width) * width
        self.size = offset + count * width
        return Field(format, offset, width)
