"""A state as boxes to fill with glyphs. Both renderers, Pillow's and the browser's, start from this."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ludolab.core.diagnostics import UsageError
from ludolab.core.game import Game, Result, State
from ludolab.core.model import MAX_PLAYERS, NO_ACTION, NOBODY, Thing
from ludolab.core.records import dtype_of
from ludolab.report.looks import (
    DIRECTIONS,
    NO_FACING,
    Glyph,
    Look,
    choose_looks,
    draw,
    empty_cell,
    owner_mark,
    piece,
)

Boxes = NDArray[np.int32]  # from back to front, each a glyph, left, top, width and height

CELL = 100  # a box's units to the width of a cell
MAX_ZOOM = 100
_HEX_HEIGHT = 2 / math.sqrt(3)
_HEX_ROW = 0.75 * _HEX_HEIGHT
_INSIDE_HEX = 0.8
_SMALLEST, _LARGEST = 0.2, 10  # of a kind's scale
_LEAST_AREA = 100  # cells: on a tiny board, a few coins are not the ground
_MOST_CELLS_IN_VIEW = 64
_EMPTY_CELL = 0  # the first glyph


@dataclass(frozen=True, slots=True)
class View:
    """A zoom of 1 shows the whole board, and a closer view follows a seat's avatar.

    With no zoom given, the view closes in only where cells would be too small to make out.
    """

    zoom: float | None = None
    follow: int = 0

    def check(self, game: Game) -> None:
        if not 0 <= self.follow < game.players:
            raise UsageError(f"the seat to follow must be from 0 to {game.players - 1}, not {self.follow}")
        if self.zoom is not None and not 1 <= self.zoom <= MAX_ZOOM:
            raise UsageError(f"zoom must be from 1 to {MAX_ZOOM}, not {self.zoom}")


def extent(columns: int, rows: int, *, hexagonal: bool) -> tuple[float, float]:
    """A board's width and height, in widths of a cell."""
    return (columns + 0.5, (rows - 1) * _HEX_ROW + _HEX_HEIGHT) if hexagonal else (columns, rows)


class Scenery:
    """Lays out the states of one game. Glyphs are made as they are first needed."""

    def __init__(self, game: Game, view: View | None = None, looks: Sequence[Look] = ()) -> None:
        view = view or View()
        view.check(game)
        self.game = game
        self.has_board = bool(game.tiling and game.model.things)
        self.hexagonal = game.tiling == "hex"
        columns, rows = (game.model.columns, game.model.rows) if self.has_board else (0, 0)
        self.width, self.height = extent(columns, rows, hexagonal=self.hexagonal)

        counts = Counter(game.start().things()["kind"].tolist() if self.has_board else ())
        area = max(columns * rows, _LEAST_AREA)
        cover = {game.kinds[kind].name: count / area for kind, count in counts.items()}
        self.looks = looks or choose_looks(game.kinds, cover)
        self.glyphs: list[Glyph] = [empty_cell(hexagonal=self.hexagonal)]
        self.legend: dict[str, int] = {}  # a glyph for each label, of what has been seen so far

        self._visible = np.array([kind.visible for kind in game.kinds], bool)
        self._ground = np.array([look.shape.fills == "ground" for look in self.looks], bool)
        sizes = [
            (min(max(kind.scale, _SMALLEST), _LARGEST), look)
            for kind, look in zip(game.kinds, self.looks, strict=True)
        ]
        self._stretches = np.array(
            [self._stretch(scale, fills=bool(look.shape.fills)) for scale, look in sizes]
        )
        self._avatar = np.array([kind.role == "avatar" for kind in game.kinds], bool)
        self._glyph_of = np.zeros((len(game.kinds), 1 + MAX_PLAYERS, DIRECTIONS + 1), np.int32)
        # A game played in turns shows its empty cells, as a board would.
        has_grid = self.has_board and game.model.idle == NO_ACTION
        self._grid = np.delete(self.cells(), list(game.holes), 0) if has_grid else np.empty((0, 5), np.int32)
        self._last_things = np.empty((0, dtype_of(Thing).itemsize // 4), np.int32)
        self._last_boxes = self._grid

        self.follow = view.follow
        self.focus = (self.width / 2, self.height / 2)  # in cells: where the followed avatar was last seen
        crowding = max(self.width, self.height) / _MOST_CELLS_IN_VIEW if self._avatar.any() else 0
        self.zoom = view.zoom or (2 * crowding if crowding > 1 else 1)

    def cells(self) -> Boxes:
        """The box of every cell, row by row."""
        model = self.game.model
        cells = np.ones(model.columns * model.rows, dtype_of(Thing))
        cells["y"], cells["x"] = np.divmod(np.arange(len(cells)), model.columns)
        return self._place(cells, _EMPTY_CELL, *self._stretch(1, fills=True))

    def boxes(self, state: State) -> Boxes:
        """What to draw. Ground goes under all else, whatever the game's own order."""
        if not self.has_board:
            return self._grid
        things = state.things()
        kind = things["kind"].astype(np.intp)
        for avatar in things.take(np.flatnonzero(self._avatar[kind] & (things["owner"] == self.follow))):
            self.focus = (float(avatar["x"] + avatar["width"] / 2), float(avatar["y"] + avatar["height"] / 2))
        visible = self._visible[kind]
        ground = visible & self._ground[kind]
        things = things.take(np.concatenate((np.flatnonzero(ground), np.flatnonzero(visible & ~ground))))

        # Most of a level lies at the back and never changes, so only the rest is laid out again.
        words = things.view(np.int32).reshape(-1, self._last_things.shape[1])
        kept = common_start(self._last_things, words)
        fresh = self._lay_out(things[kept:])
        self._last_things = words
        self._last_boxes = np.concatenate((self._last_boxes[: len(self._grid) + kept], fresh))
        return self._last_boxes

    def stack(self, contents: Sequence[tuple[int, int]]) -> Boxes:
        """What to draw for some things, each a kind and an owner, that stand in the first cell."""
        seen = [thing for thing in contents if self._visible[thing[0]]]
        seen.sort(key=lambda thing: not self._ground[thing[0]])
        things = np.array([(*thing, 0, 0, 1, 1, 0, 0) for thing in seen], dtype_of(Thing))
        return self._lay_out(things)

    def window(self) -> tuple[float, float, float, float]:
        """The left, top, width and height in cells of what the view shows."""
        width, height = self.width / self.zoom, self.height / self.zoom
        left = min(max(self.focus[0] - width / 2, 0), self.width - width)
        top = min(max(self.focus[1] - height / 2, 0), self.height - height)
        return left, top, width, height

    def _stretch(self, scale: float, *, fills: bool) -> tuple[float, float]:
        """How much wider and taller than its own size a thing is drawn."""
        if not self.hexagonal:
            return scale, scale
        return (scale, scale * _HEX_HEIGHT) if fills else (scale * _INSIDE_HEX, scale * _INSIDE_HEX)

    def _lay_out(self, things: NDArray[np.void]) -> Boxes:
        return self._place(things, self._glyphs(things), *self._stretches.take(things["kind"], axis=0).T)

    def _place(
        self, things: NDArray[np.void], glyphs: ArrayLike, wider: ArrayLike, taller: ArrayLike
    ) -> Boxes:
        x, y = things["x"] + things["width"] / 2, things["y"] + things["height"] / 2
        if self.hexagonal:
            x, y = x + things["y"] % 2 / 2, things["y"] * _HEX_ROW + _HEX_HEIGHT / 2
        width, height = things["width"] * wider, things["height"] * taller
        boxes = np.empty((len(things), 5), np.int32)
        boxes[:, 0] = glyphs
        boxes[:, 1:] = np.rint(CELL * np.array((x - width / 2, y - height / 2, width, height))).T
        return boxes

    def _glyphs(self, things: NDArray[np.void]) -> NDArray[np.int32]:
        facing_x, facing_y = things["facing_x"], things["facing_y"]
        turns = np.rint(np.nan_to_num(np.arctan2(facing_y, facing_x)) * (DIRECTIONS / math.tau)).astype(int)
        facing = np.where((facing_x == 0) & (facing_y == 0), NO_FACING, turns % DIRECTIONS)
        keys = (things["kind"], things["owner"] + 1, facing)
        glyphs: NDArray[np.int32] = self._glyph_of[keys]
        if not glyphs.all():
            for kind, owner, direction in np.unique(np.stack(keys, 1)[glyphs == 0], axis=0).tolist():
                self._glyph_of[kind, owner, direction] = self._add_glyph(kind, owner - 1, direction)
            glyphs = self._glyph_of[keys]
        return glyphs

    def _add_glyph(self, index: int, owner: int, facing: int) -> int:
        kind, look = self.game.kinds[index], self.looks[index]
        owned = owner != NOBODY and self.game.players > 1
        if owned and kind.role == "unit":
            self.glyphs.append(piece(look, facing, owner))
        else:
            glyph = draw(look, facing, hexagonal=self.hexagonal)
            self.glyphs.append(glyph + owner_mark(owner) if owned else glyph)
        self.legend.setdefault(
            f"{kind.name} (player {owner + 1})" if owned else kind.name, len(self.glyphs) - 1
        )
        return len(self.glyphs) - 1


def common_start(old: NDArray[np.int32], new: NDArray[np.int32]) -> int:
    """How many rows two arrays begin with alike."""
    rows = min(len(old), len(new))
    differ = (old[:rows] != new[:rows]).ravel()
    return int(differ.argmax()) // old.shape[1] if differ.any() else rows


def status(state: State) -> str:
    """The scores, and the outcome once there is one."""
    scores = " : ".join(f"{score:g}" for score in state.scores)
    if not state.is_over:
        return f"score {scores}"
    winners = [str(seat + 1) for seat, result in enumerate(state.results) if result is Result.WIN]
    if state.game.players == 1:
        outcome = str(state.results[0])
    elif winners:
        outcome = f"won by player {' and '.join(winners)}"
    else:
        outcome = "draw" if Result.DRAW in state.results else "nobody wins"
    return f"score {scores} · {outcome}" + ("" if state.ending == "finished" else f" ({state.ending})")


def caption_cards(state: State) -> list[tuple[str, str]]:
    """Each caption as a title, which may be empty, and the rest."""
    parts = (caption.partition(": ") for caption in state.captions())
    return [(title, rest) if rest else ("", title) for title, _, rest in parts]


def step_milliseconds(game: Game) -> int:
    """How long a step is shown at normal speed."""
    return 600 if game.model.idle == NO_ACTION else 60
