"""An SGDL position as numbers. Owners are named from the observer's side: own, enemy or neutral.

A game on a board is planes [feature, row, column], and a game without one is a flat vector.
"""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ludolab.core.model import ONGOING, Header
from ludolab.envs.sgdl_feature_kernels import (
    BYTE,
    INT,
    REAL,
    SHORT,
    Feature,
    Reader,
    Term,
    read_planes,
    read_vector,
)
from ludolab.sgdl.compiler.layout import Field
from ludolab.sgdl.game import SgdlGame
from ludolab.sgdl.semantics.terms import Attribute

Named = Iterator[tuple[str, Feature]]

_FORMATS = {"?": BYTE, "B": BYTE, "H": SHORT, "i": INT, "d": REAL}
_BYTE_VALUES = 256


def _in_header(name: str, format: str = "B", offset: int = 0) -> Field:
    return Field(format, getattr(Header, name).offset + offset)


def _of_one(field: Field, index: int) -> Field:
    return Field(field.format, field.offset + index * field.stride)


class Features:
    """One level's features for one seat."""

    def __init__(self, game: SgdlGame, seat: int) -> None:
        self._game, self._seat, self._layout = game, seat, game.engine.layout
        enemies = ["enemy"] if game.players == 2 else [f"enemy {rank}" for rank in range(1, game.players)]
        owners = [*range(seat, game.players), *range(seat), game.players]
        self._sides = dict(zip(["own", *enemies, "neutral"], owners, strict=True))
        self._tables: dict[tuple[tuple[int, float], ...], NDArray[np.float32]] = {}

        program, layout, grid = game.program, self._layout, game.program.grid
        self._board = np.ones(program.places, np.float32)
        if grid:
            self._board[list(grid.holes)] = 0
            pieces = list(self._things("piece", layout.pieces, layout.kind, layout.owner))
        else:
            pieces = list(self._pieces_without_board())
        cells = self._things("cell", program.terrain, layout.terrain, layout.cell_owner)
        groups = pieces, list(cells) if grid and program.terrain else [], list(self._general())
        names, features = zip(*itertools.chain(*groups), strict=True)
        self.names: tuple[str, ...] = ("board", *names) if grid else names
        self._features = (Feature * len(features))(*features)
        self._reader = Reader(
            self._term(layout.occupant),
            self._features[0].address,
            *map(len, groups),
            game.model.columns,
            game.model.rows,
            self._board.ctypes.data,
        )
        self._read = read_planes if grid else read_vector

    def fill(self, state: int, out: NDArray[np.float32]) -> None:
        """Read the state at an address into an array of zeros, which may be larger than they need."""
        self._read(self._reader.address, state, out)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._game, self._seat)

    def _term(self, field: Field, lookup: Mapping[int, float] | None = None) -> Term:
        """A field's value. With `lookup`, the value is looked up there, and is 0 if it is absent."""
        term = Term(_FORMATS[field.format], field.offset, field.stride)
        if lookup is not None:
            if (key := tuple(lookup.items())) not in self._tables:
                self._tables[key] = np.zeros(max(len(lookup), _BYTE_VALUES), np.float32)
                self._tables[key][list(lookup)] = list(lookup.values())
            term.table = self._tables[key].ctypes.data
        return term

    def _constant(self, value: float) -> Feature:
        return Feature(self._term(_in_header("ending"), dict.fromkeys(range(_BYTE_VALUES), value)))

    def _held_by(self, holder: str) -> list[Attribute]:
        return [attribute for attribute in self._game.program.attributes if attribute.holder == holder]

    def _attribute(self, attribute: Attribute, kind: Field) -> Feature:
        """An attribute of a piece or a cell, which is 0 where its class has none."""
        if stored := self._layout.stored.get(attribute):
            return Feature(self._term(kind, dict.fromkeys(attribute.classes, 1)), self._term(stored))
        return Feature(
            self._term(kind, {one: self._game.starting(attribute, one) for one in attribute.classes})
        )

    def _things(self, holder: str, classes: frozenset[int], kind: Field, owner: Field) -> Named:
        """For pieces or cells on a board: a flag for each class, the attributes, and a flag for each side."""
        for one in sorted(classes):
            yield self._game.kinds[one].name, Feature(self._term(kind, {one: 1}))
        for attribute in self._held_by(holder):
            yield f"{holder} {attribute.name}", self._attribute(attribute, kind)
        exists = self._term(kind, dict.fromkeys(classes, 1))
        for side, seat in self._sides.items():
            yield f"{side} {holder}", Feature(exists, self._term(owner, {seat: 1}))

    def _pieces_without_board(self) -> Named:
        """With no board: whether each side has each piece that it could have, and its attributes."""
        program, layout = self._game.program, self._layout
        attributes = {
            attribute: self._attribute(attribute, layout.kind) for attribute in self._held_by("piece")
        }
        for (side, owner), kind, copy in itertools.product(
            self._sides.items(), sorted(layout.pieces), range(program.copies)
        ):
            piece = f"{side} {self._game.kinds[kind].name}" + (f" #{copy + 1}" if copy else "")
            spot = owner * program.places + kind * program.copies + copy
            yield piece, Feature(self._term(layout.kind, {kind: 1}), spot=spot)
            for attribute, feature in attributes.items():
                if kind in attribute.classes:
                    yield f"{piece} {attribute.name}", Feature(feature.first, feature.second, spot)

    def _general(self) -> Named:
        """The features of the game and the players."""
        game, layout, materials = self._game, self._layout, self._game.program.materials

        def held(attribute: Attribute, index: int) -> Feature:
            if stored := layout.stored.get(attribute):
                return Feature(self._term(_of_one(stored, index)))
            return self._constant(game.starting(attribute, 0))

        yield "seat", self._constant(self._seat)
        yield "turn", Feature(self._term(layout.turn))
        for attribute in self._held_by("game"):
            yield attribute.name, held(attribute, 0)
        goes_on = self._term(_in_header("ending"), {ONGOING: 1})
        for side, owner in list(self._sides.items())[:-1]:
            yield f"{side} to move", Feature(goes_on, self._term(_in_header("mover"), {owner: 1}))
            if game.players > 2:
                yield (
                    f"{side} still playing",
                    Feature(self._term(_in_header("results", "B", owner), {ONGOING: 1})),
                )
            for attribute in self._held_by("player"):
                yield f"{side} {attribute.name}", held(attribute, owner)
            picked = _in_header("materials", "H", 2 * owner)
            for kind in sorted(set(itertools.chain(*materials))):
                counts = {index: material.count(kind) for index, material in enumerate(materials)}
                yield f"{side} picked {game.kinds[kind].name}", Feature(self._term(picked, counts))
