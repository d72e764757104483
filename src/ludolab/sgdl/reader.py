"""Reads the memory of a state into objects, leaving out what a seat does not see."""

import ctypes
from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ludolab.core.game import Game
from ludolab.sgdl.compiler.engine import Engine
from ludolab.sgdl.compiler.expressions import modifier_name
from ludolab.sgdl.compiler.layout import Field, audience_of
from ludolab.sgdl.objects import Attributes, Cell, FaceDown, Piece, Zone
from ludolab.sgdl.semantics import terms
from ludolab.sgdl.semantics.program import Program
from ludolab.sgdl.tree import Number

_RESULT_TYPES: dict[str, type] = {"fraction": ctypes.c_double, "flag": ctypes.c_uint8}


class CompiledGame(Game):
    """The parts of a game that are needed to read its states."""

    program: Program
    engine: Engine
    _data: NDArray[np.int64]  # the constants, and then the map

    def starting(self, attribute: terms.Attribute, kind: int) -> Number:
        """An attribute's value for a new object of a class."""
        slots = self._data.view(np.float64) if attribute.sort == "fraction" else self._data
        value: Number = slots[attribute.slot + kind].item()
        return bool(value) if attribute.sort == "flag" else value


class Reader:
    def __init__(self, game: CompiledGame, address: int, memory: memoryview, viewer: int | None) -> None:
        """With no viewer it reads everything."""
        self.game, self.address, self.memory, self.viewer = game, address, memory, viewer
        self.program, self.layout = game.program, game.engine.layout
        self._copies_by_zone: dict[int, dict[int, int]] = {}

    def read(self, field: Field, index: int = 0) -> int:
        return int(field.read(self.memory, index))

    def _seat(self, owner: int) -> int | None:
        return owner if owner < self.program.players else None

    def _is_among(self, seats: int) -> bool:
        return self.viewer is None or bool(seats >> self.viewer & 1)

    def attributes(self, holder: str, index: int, kind: int | None = None, owner: int = 0) -> Attributes:
        return {
            attribute.name: self._value(attribute, index, kind or 0, index if holder == "player" else owner)
            for attribute in self.program.attributes
            if attribute.holder == holder and (kind is None or kind in attribute.classes)
        }

    def _value(self, attribute: terms.Attribute, index: int, kind: int, owner: int) -> Number | str | None:
        sort = attribute.sort
        if attribute.is_secret:
            seats = audience_of(self.program, attribute.audience, owner)
            if not self._is_among(seats | self.read(self.layout.told[attribute], index)):
                return None
        if attribute in self.program.modified:
            result = _RESULT_TYPES.get(sort, ctypes.c_int64)
            present = self.game.engine.function(modifier_name(attribute), result, 1)
            value: Number = present(self.game.model.game, self.address, index)
            value = bool(int(value) & 1) if sort == "flag" else value
        else:
            field = self.layout.stored.get(attribute)
            value = field.read(self.memory, index) if field else self.game.starting(attribute, kind)
            if sort in terms.REFERENCES and sort != "piece":
                value -= 1
        return self._referent(sort, int(value)) if sort in terms.REFERENCES else value

    def _referent(self, sort: str, number: int) -> int | str | None:
        if number < 0:
            return None
        if sort == "piece":
            return self._piece_name(number) if number and self.knows(number) else None
        if sort == "cell":
            return (
                self.program.grid.name(number) if self.program.grid and number < self.program.places else None
            )
        if sort == "class":
            return self.game.kinds[number].name if number < self.program.classes else None
        return self._seat(number)

    def cell(self, index: int) -> Cell:
        program, layout = self.program, self.layout
        assert program.grid
        name, (y, x) = program.grid.name(index), divmod(index, program.grid.columns)
        if not program.terrain:
            return Cell(name, x, y, None, None, {})
        kind, owner = self.read(layout.terrain, index), self.read(layout.cell_owner, index)
        return Cell(
            name,
            x,
            y,
            self.game.kinds[kind].name,
            self._seat(owner),
            self.attributes("cell", index, kind, owner),
        )

    def cell_numbers(self) -> list[int]:
        grid = self.program.grid
        return [index for index in range(grid.size) if index not in grid.holes] if grid else []

    def fog(self) -> frozenset[str]:
        if not self.program.sight or not (grid := self.program.grid):
            return frozenset()
        watchers = self.game.engine.function("watchers", ctypes.c_int64, 1)
        seats = {cell: watchers(self.game.model.game, self.address, cell) for cell in self.cell_numbers()}
        return frozenset(grid.name(cell) for cell in seats if not self._is_among(seats[cell]))

    def knows(self, piece: int) -> bool:
        is_hidden = self.program.hides_cards or self.program.sight
        return not is_hidden or self._is_among(self.read(self.layout.known, piece))

    def _zone_number(self, piece: int) -> int:
        return self.read(self.layout.zone, piece) if self.program.zones else 0

    def _piece_name(self, piece: int) -> str:
        layout, kind = self.layout, self.read(self.layout.kind, piece)
        name = self.game.kinds[kind].name
        if number := self._zone_number(piece):
            copy = self._copies(number)[piece]
        elif self.program.grid:
            return f"{name} {self.program.grid.name(self.read(layout.place, piece))}"
        else:
            copy = self.read(layout.copy, piece)
        return name + f" #{copy + 1}" * bool(copy)

    def piece(self, index: int) -> Piece:
        layout, number = self.layout, self._zone_number(index)
        kind, owner, place = (self.read(field, index) for field in (layout.kind, layout.owner, layout.place))
        cell = self.cell(place) if self.program.grid and not number else None
        attributes, zone = (
            self.attributes("piece", index, kind, owner),
            self._title(number) if number else None,
        )
        return Piece(
            self._piece_name(index), self.game.kinds[kind].name, self._seat(owner), cell, attributes, zone
        )

    def pieces(self) -> list[Piece]:
        """Those in play: by cell or, with no board, by owner and class."""
        return [self.piece(index) for index in self.in_play() if self.knows(index)]

    def in_play(self) -> list[int]:
        """The records of all pieces in play, seen or not. A piece keeps its record for life."""
        indices = (self.read(self.layout.occupant, place) for place in range(self.program.places))
        return list(filter(None, indices))

    def zone_of(self, piece: int) -> terms.Zone | None:
        number = self._zone_number(piece)
        return self._declared(number)[0] if number else None

    def _cards(self, number: int) -> list[int]:
        start, length = self.layout.zones[number].start, self.read(self.layout.zone_length, number)
        return [self.read(self.layout.cards, start + index) for index in range(length)]

    def _copies(self, number: int) -> dict[int, int]:
        """For each known card of a zone, how many known cards of its class come before it."""
        if number not in self._copies_by_zone:
            copies, counts = self._copies_by_zone.setdefault(number, {}), Counter[int]()
            for card in filter(self.knows, self._cards(number)):
                copies[card] = counts[kind := self.read(self.layout.kind, card)]
                counts[kind] += 1
        return self._copies_by_zone[number]

    def _declared(self, number: int) -> tuple[terms.Zone, int]:
        """A zone's declaration, and its holder."""
        position = sum(first <= number for first in self.layout.first_zone) - 1
        return self.program.zones[position], number - self.layout.first_zone[position]

    def _title(self, number: int) -> str:
        declared, holder = self._declared(number)
        if declared.holder == "cell" and self.program.grid:
            return f"{declared.name} on {self.program.grid.name(holder)}"
        return f"player {holder + 1}'s " * (declared.holder == "player") + declared.name

    def card(self, piece: int, position: int | None = None) -> Piece | FaceDown:
        """A piece in play, or a card at its position in a pile."""
        if self.knows(piece) or not (number := self._zone_number(piece)):
            return self.piece(piece)
        position = self._cards(number).index(piece) if position is None else position
        return FaceDown(f"card {position + 1} of {self._title(number)}", self._excluded(piece))

    def _excluded(self, piece: int) -> tuple[str, ...]:
        layout, bits = self.layout, 0
        for layer in {0, (self.viewer or 0) + 1 if layout.fact_layers > 1 else 0}:
            start = layout.excluded.offset + piece * layout.record + layer * layout.fact_words * 8
            bits |= int.from_bytes(self.memory[start : start + layout.fact_words * 8], "little")
        return (
            tuple(kind.name for index, kind in enumerate(self.game.kinds) if bits >> index & 1)
            if bits
            else ()
        )

    def zones(self) -> Iterator[Zone]:
        for declared, first in zip(self.program.zones, self.layout.first_zone, strict=True):
            on_board = declared.holder == "cell"
            for holder in self.cell_numbers() if on_board else range(self.program.holders(declared)):
                title, numbers = self._title(first + holder), self._cards(first + holder)
                cards = [
                    self.card(piece, at)
                    for at, piece in enumerate(numbers)
                    if declared.ordered or self.knows(piece)
                ]
                unseen = sorted(
                    self._excluded(one) for one in numbers if not (declared.ordered or self.knows(one))
                )
                cards += (FaceDown(f"a card of {title}", excluded) for excluded in unseen)
                seat, cell = (
                    holder if declared.holder == "player" else None,
                    self.cell(holder) if on_board else None,
                )
                yield Zone(declared.name, title, seat, cell, declared.ordered, tuple(cards))
