"""A position as numbers, for learners. Owners are told from the side of whoever looks.

A game on a board is planes [feature, row, column], and a game without one is a flat vector.
"""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ludolab.core.model import Header
from ludolab.sgdl.compiler.layout import Field
from ludolab.sgdl.game import SgdlGame
from ludolab.sgdl.semantics.terms import Attribute

Reals = NDArray[np.float32]

_BYTE_VALUES = 256  # a state holds a class in a byte


def _array(memory: NDArray[np.uint8], field: Field, length: int) -> NDArray[Any]:
    return np.ndarray(length, field.format, memory, field.offset, (field.stride,))


def _held_by(game: SgdlGame, holder: str) -> list[Attribute]:
    return [attribute for attribute in game.program.attributes if attribute.holder == holder]


def _sides(players: int) -> list[str]:
    enemies = ["enemy"] if players == 2 else [f"enemy {rank}" for rank in range(1, players)]
    return ["own", *enemies, "neutral"]


def _owners(players: int) -> list[list[int]]:
    """For each seat that looks, the owner on each of the `_sides`."""
    return [[*range(seat, players), *range(seat), players] for seat in range(players)]


class Features:
    """Reads the state that lies in some memory, whenever it is asked."""

    def __init__(self, game: SgdlGame, memory: NDArray[np.uint8]) -> None:
        self._game, self._memory, self._header = game, memory, Header.from_buffer(memory.data)
        program, layout = game.program, game.engine.layout
        self._sides, self._owners = _sides(game.players), _owners(game.players)
        self._fielded = sorted({kind for material in program.materials for kind in material})
        self._occupants = _array(memory, layout.occupant, layout.spots)
        self._pieces = _Things(game, memory, "piece")
        self._cells = _Things(game, memory, "cell") if program.grid and program.terrain else None
        self._of_player, self._of_game = _held_by(game, "player"), _held_by(game, "game")

        general = [name for name, _ in self._general(0)]
        if program.grid:
            self._board = np.ones(program.places, np.float32)
            self._board[list(program.grid.holes)] = 0
            self.names = ("board", *self._pieces.names, *(self._cells.names if self._cells else ()), *general)
        else:
            listed = list(self._roster())
            self._listed = tuple(np.array([place for _, place in listed], np.intp).reshape(-1, 3).T)
            self.names = (*(name for name, _ in listed), *general)

    def observe(self, seat: int) -> Reals:
        general = np.array([value for _, value in self._general(seat)], np.float32)
        pieces, grid = self._pieces.at(self._occupants, seat), self._game.program.grid
        if not grid:
            by_side = pieces.reshape(len(pieces), len(self._sides), -1).take(self._owners[seat], axis=1)
            return np.concatenate((by_side[self._listed], general))
        cells = [self._cells.at(slice(None), seat)] if self._cells else []
        planes = np.concatenate(([self._board], pieces, *cells, general[:, None] * self._board))
        return planes.reshape(-1, grid.rows, grid.columns)

    def _general(self, seat: int) -> Iterator[tuple[str, float]]:
        """What belongs to no piece and no cell."""
        game, header, layout = self._game, self._header, self._game.engine.layout
        memory, materials = self._memory.data, game.program.materials

        def value(attribute: Attribute, index: int) -> float:
            field = layout.stored.get(attribute)
            return field.read(memory, index) if field else game.starting(attribute, 0)

        yield "seat", seat
        yield "turn", layout.turn.read(memory)
        for attribute in self._of_game:
            yield attribute.name, value(attribute, 0)
        for side, owner in zip(self._sides[:-1], self._owners[seat], strict=False):
            yield f"{side} to move", header.mover == owner and not header.ending
            if game.players > 2:
                yield f"{side} still playing", not header.results[owner]
            for attribute in self._of_player:
                yield f"{side} {attribute.name}", value(attribute, owner)
            for kind in self._fielded:
                yield f"{side} picked {game.kinds[kind].name}", materials[header.materials[owner]].count(kind)

    def _roster(self) -> Iterator[tuple[str, tuple[int, int, int]]]:
        """With no board: each name, with its row among the pieces' features, its side and its place."""
        copies, pieces = self._game.program.copies, self._pieces
        for (rank, side), (row, kind), copy in itertools.product(
            enumerate(self._sides), enumerate(pieces.classes), range(copies)
        ):
            piece, place = f"{side} {pieces.names[row]}" + f" #{copy + 1}" * bool(copy), kind * copies + copy
            yield piece, (row, rank, place)
            for index, attribute in enumerate(pieces.attributes, len(pieces.classes)):
                if kind in attribute.classes:
                    yield f"{piece} {attribute.name}", (index, rank, place)


class _Things:
    """Pieces or cells. Their features: a flag for each class, the attributes, and a flag for each side."""

    def __init__(self, game: SgdlGame, memory: NDArray[np.uint8], holder: str) -> None:
        layout, sides = game.engine.layout, _sides(game.players)
        if holder == "piece":
            classes, fields, count = sorted(layout.pieces), (layout.kind, layout.owner), layout.records
        else:
            classes, fields = sorted(game.program.terrain), (layout.terrain, layout.cell_owner)
            count = game.program.places
        self.classes, self.attributes, stored = classes, _held_by(game, holder), layout.stored
        self.names = [
            *(game.kinds[kind].name for kind in classes),
            *(f"{holder} {attribute.name}" for attribute in self.attributes),
            *(f"{side} {holder}" for side in sides),
        ]
        self._kinds, self._owners = (_array(memory, field, count) for field in fields)
        self._sides = np.array(_owners(game.players))[:, :, None]
        # What a class settles, by class and then for "none". A stored attribute has 1 where it applies.
        self._by_class = np.zeros((len(self.names), _BYTE_VALUES), np.float32)
        self._by_class[range(len(classes)), classes] = 1
        self._by_class[-len(sides) :, classes] = 1
        self._stored = []
        for row, attribute in enumerate(self.attributes, len(classes)):
            for number in attribute.classes:
                self._by_class[row, number] = attribute in stored or game.starting(attribute, number)
            if attribute in stored:
                self._stored.append((row, _array(memory, stored[attribute], count)))

    def at(self, indices: NDArray[Any] | slice, seat: int) -> Reals:
        """Features [feature, thing]."""
        values: Reals = self._by_class.take(self._kinds[indices], axis=1)
        for row, stored in self._stored:
            values[row] *= stored[indices]
        values[-len(self._sides[seat]) :] *= self._owners[indices] == self._sides[seat]
        return values
