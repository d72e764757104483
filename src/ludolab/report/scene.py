"""Lays out a state as boxes to fill with glyphs. `picture` and the browser both draw from this."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ludolab.core.diagnostics import UsageError
from ludolab.core.game import Game, Kind, Result, State
from ludolab.core.model import NOBODY, Thing
from ludolab.core.records import dtype_of
from ludolab.report.appearance import Glyph, Look, choose_looks, draw, empty_cell, owner_mark, piece
from ludolab.report.draw_list import (
    ABOVE,
    FACINGS,
    GROUND,
    HEX_HEIGHT,
    HEX_ROW,
    HIDDEN,
    OWNERS,
    Layout,
    Style,
    arrange,
)

Boxes = NDArray[np.int32]  # from back to front, each a glyph or a pose, then left, top, width and height

MAX_ZOOM = 100
_INSIDE_HEX = 0.8
_SMALLEST, _LARGEST = 0.2, 10  # of a kind's scale
_LEAST_AREA = 100  # cells: on a tiny board, a few coins are not the ground
_MOST_CELLS_IN_VIEW = 64
_EMPTY_CELL, _UNDRAWN = 0, -1  # numbers of glyphs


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
    return (columns + 0.5, (rows - 1) * HEX_ROW + HEX_HEIGHT) if hexagonal else (columns, rows)


def looks_of(game: Game) -> list[Look]:
    counts = Counter(game.start().things()["kind"].tolist() if game.tiling else ())
    area = max(game.model.columns * game.model.rows, _LEAST_AREA)
    return choose_looks(game.kinds, {game.kinds[kind].name: count / area for kind, count in counts.items()})


class Scene:
    """Lays out the states of one game. Glyphs are made as they are first needed."""

    def __init__(self, game: Game, view: View | None = None, looks: Sequence[Look] = ()) -> None:
        view = view or View()
        view.check(game)
        self.game, self.looks = game, looks or looks_of(game)
        self.has_board, self.hexagonal = bool(game.tiling), game.tiling == "hex"
        columns, rows = (game.model.columns, game.model.rows) if self.has_board else (0, 0)
        self.width, self.height = extent(columns, rows, hexagonal=self.hexagonal)
        has_avatar = any(kind.role == "avatar" for kind in game.kinds)
        crowding = max(self.width, self.height) / _MOST_CELLS_IN_VIEW if has_avatar else 0
        self.zoom = view.zoom or (2 * crowding if crowding > 1 else 1)

        # An empty cell is laid out as one more kind of thing.
        styles = [*map(self._style, game.kinds, self.looks), Style(GROUND, False, *self._stretch(fills=True))]
        self._styles = (Style * len(styles))(*styles)
        self.layout = Layout(
            self._styles[0].address, self.hexagonal, view.follow, self.width / 2, self.height / 2
        )
        # A game played in turns shows its empty cells, as a board would.
        in_turns = self.has_board and not game.type.is_real_time
        self.grid = np.delete(self._cells(), list(game.holes)) if in_turns else np.empty(0, dtype_of(Thing))

        self.glyphs: list[Glyph] = [empty_cell(hexagonal=self.hexagonal)]
        self.legend: dict[str, int] = {}  # a glyph for each label, of what has been seen so far
        self._numbers = np.full((len(styles), OWNERS, FACINGS), _UNDRAWN, np.int32)  # of each pose's glyph
        self._numbers[-1] = _EMPTY_CELL

    @property
    def poses(self) -> int:
        return self._numbers.size

    @property
    def focus(self) -> tuple[float, float]:
        """In cells: where the followed avatar was last seen."""
        return self.layout.focus_x, self.layout.focus_y

    def window(self) -> tuple[float, float, float, float]:
        """The left, top, width and height in cells of what the view shows."""
        width, height = self.width / self.zoom, self.height / self.zoom
        left = min(max(self.focus[0] - width / 2, 0), self.width - width)
        top = min(max(self.focus[1] - height / 2, 0), self.height - height)
        return left, top, width, height

    def boxes(self, state: State) -> Boxes:
        """What to draw, by the numbers of `glyphs`."""
        return self._numbered(self.posed(state))

    def posed(self, state: State) -> Boxes:
        """What to draw, by pose."""
        things = state.things() if self.has_board else self.grid
        return self._arranged(np.concatenate((self.grid, things)) if len(self.grid) else things)

    def cells(self) -> Boxes:
        """The box of every cell, row by row."""
        return self._numbered(self._arranged(self._cells()))

    def stack(self, contents: Sequence[tuple[int, int]]) -> Boxes:
        """What to draw for some things, each a kind and an owner, that stand in the first cell."""
        things = np.array([(*thing, 0, 0, 1, 1, 0, 0) for thing in contents], dtype_of(Thing))
        return self._numbered(self._arranged(things))

    def glyph_number(self, pose: int) -> int:
        if self._numbers.flat[pose] == _UNDRAWN:
            index, owner, facing = map(int, np.unravel_index(pose, self._numbers.shape))
            self._numbers.flat[pose] = len(self.glyphs)
            self._add_glyph(self.game.kinds[index], self.looks[index], owner - 1, facing)
        return int(self._numbers.flat[pose])

    def _add_glyph(self, kind: Kind, look: Look, owner: int, facing: int) -> None:
        owned = owner != NOBODY and self.game.players > 1
        self.legend.setdefault(f"{kind.name} (player {owner + 1})" if owned else kind.name, len(self.glyphs))
        if owned and kind.role == "unit":
            self.glyphs.append(piece(look, facing, owner))
        else:
            glyph = draw(look, facing, hexagonal=self.hexagonal)
            self.glyphs.append(glyph + owner_mark(owner) if owned else glyph)

    def _style(self, kind: Kind, look: Look) -> Style:
        layer = HIDDEN if not kind.visible else GROUND if look.shape.fills == "ground" else ABOVE
        scale = min(max(kind.scale, _SMALLEST), _LARGEST)
        wider, taller = self._stretch(fills=bool(look.shape.fills))
        return Style(layer, kind.role == "avatar", scale * wider, scale * taller)

    def _stretch(self, *, fills: bool) -> tuple[float, float]:
        if not self.hexagonal:
            return 1, 1
        return (1, HEX_HEIGHT) if fills else (_INSIDE_HEX, _INSIDE_HEX)

    def _cells(self) -> NDArray[np.void]:
        model = self.game.model
        cells = np.zeros(model.columns * model.rows, dtype_of(Thing))
        cells["kind"], cells["owner"], cells["width"], cells["height"] = len(self.game.kinds), NOBODY, 1, 1
        cells["y"], cells["x"] = np.divmod(np.arange(len(cells)), model.columns)
        return cells

    def _arranged(self, things: NDArray[np.void]) -> Boxes:
        boxes = np.empty((len(things), 5), np.int32)
        if len(things):  # a game with no board need not compile anything
            boxes = boxes[: arrange(self.layout, things.ctypes.data, len(things), boxes.ctypes.data)]
        return boxes

    def _numbered(self, boxes: Boxes) -> Boxes:
        poses = boxes[:, 0]
        for pose in sorted(set(poses[self._numbers.take(poses) == _UNDRAWN].tolist())):
            self.glyph_number(pose)
        boxes[:, 0] = self._numbers.take(poses)
        return boxes


def status(state: State) -> str:
    """The scores, and the outcome once there is one."""
    scores = " : ".join(f"{score:g}" for score in state.scores)
    if not state.is_over:
        return f"score {scores}"
    if state.fault:
        return f"score {scores} · no result ({state.ending})"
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
    return 60 if game.type.is_real_time else 600
