"""Where everything lies in a state.

After the header come the turn's bookkeeping, the attributes of the game and the players, the board, and
last the pool of pieces, of which a copy takes only the part in use. A piece is an index into the pool, and
keeps it for life. Record 0 is `none`: it is never written, so reading through it needs no test.

Each owner has a bit for each place that holds one of their pieces. Walking these bits visits pieces in an
order that depends on the position alone, never on the history of the pool.
"""

import ctypes
import struct
from typing import NamedTuple

from ludolab.core.model import Header
from ludolab.sgdl.semantics.terms import Attribute, Program, Term, subterms
from ludolab.sgdl.tree import Number

FORMATS = {"number": "i", "fraction": "d", "flag": "?"}


class Field(NamedTuple):
    format: str
    offset: int
    stride: int = 0

    def read(self, memory: memoryview, index: int = 0) -> Number:
        value: Number = struct.unpack_from(self.format, memory, self.offset + index * self.stride)[0]
        return value


def tallied(selection: Term, program: Program) -> frozenset[int] | None:
    """The classes of a selection that asks for nothing but a side and a class, so that a tally counts it."""
    domain, *tests = selection.parts
    if domain.operation != "pieces" or len(tests) > 1:
        return None
    if not tests:
        return program.pieces
    classes: frozenset[int] = tests[0].detail
    return classes if tests[0].operation == "among" else None


class Layout:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.size = ctypes.sizeof(Header)
        owners, places = program.players + 1, program.places
        self.words = -(-places // 64)  # of bits, for each owner
        self.spots = places if program.grid else owners * places
        self.records = min(2 * self.spots + 1, 2**16 - 1)  # removed pieces last until the next step
        index = "B" if self.records < 2**8 else "H"
        kind = "B" if program.classes < 2**8 else "H"
        stored = program.stored()

        self.bits = self._add("q", owners * self.words)
        self.turn = self._add("i")
        self.fault_line = self._add("H")
        self.top, self.free, self.removed = (self._add("H") for _ in range(3))  # the last two are lists
        self.playing, self.won, self.lost, self.drawn = (self._add("B") for _ in range(4))  # bits by seat
        self.unsettled = self._add("?")  # something has changed that an end rule or a removal reads
        self.pieces = program.pieces
        counted = [term.parts[0] for term in subterms(program.terms()) if term.operation in ("count", "any")]
        sets = [self.pieces, *filter(None, (tallied(selection, program) for selection in counted))]
        self.tallies = {classes: self._add("H", owners) for classes in dict.fromkeys(sets)}
        self.occupant = self._add(index, self.spots + 1)
        cells = places + 1 if program.terrain else 0
        self.terrain, self.cell_owner = self._add(kind, cells), self._add("B", cells)
        counts = {"game": 1, "player": owners, "cell": places + 1}
        self.stored: dict[Attribute, Field] = {
            attribute: self._add(FORMATS[attribute.sort], counts[attribute.holder])
            for attribute in stored
            if attribute.holder != "piece"
        }

        self.pool = self._add("q", 0).offset
        own = sorted((a for a in stored if a.holder == "piece"), key=lambda a: a.sort == "flag")
        formats = [kind, "B", index, index, *(FORMATS[attribute.sort] for attribute in own)]
        fields = [self._add(format) for format in formats]
        self.record = self._add("i", 0).offset - self.pool
        self.kind, self.owner, self.place, self.link, *rest = (f._replace(stride=self.record) for f in fields)
        self.stored |= zip(own, rest, strict=True)
        self.size = self.pool + self.records * self.record  # at the most

    def _add(self, format: str, count: int = 1) -> Field:
        width = struct.calcsize(format)
        offset = -(-self.size // width) * width
        self.size = offset + count * width
        return Field(format, offset, width)
