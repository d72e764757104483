"""Lays out a state as boxes to fill with glyphs. `picture` and the browser both draw from this."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ludolab.core.diagnostics import UsageError
from ludolab.core.game import Game, Kind, Result, State
from ludolab.core.lazy import lazy
from ludolab.core.model import NOBODY, Thing
from ludolab.core.records import dtype_of
from ludolab.report.appearance import Drawing, Look, choose_looks, draw, empty_cell, owner_mark, piece
from ludolab.report.board_marks import PLACE_SIZE, BoardMarks, Mark
from ludolab.report.draw_list import (
    ABOVE,
    CELL,
    FACINGS,
    GROUND,
    HEX_HEIGHT,
    HEX_ROW,
    HIDDEN,
    NO_FACING,
    OWNERS,
    Layout,
    Style,
    arrange,
)
from ludolab.report.panels import Panel, Panels, caption_panels
from ludolab.sgdl import objects
from ludolab.sgdl.game import SgdlGame
from ludolab.sgdl.onlooker import score_is_public, seen
from ludolab.sgdl.state import SgdlState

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

    With no zoom given, the view closes in only where cells would be too small to make out. With a `seat`,
    it shows only what that seat may see.
    """

    zoom: float | None = None
    follow: int = 0
    seat: int | None = None

    def viewer(self, game: Game) -> int | None:
        """The seat from which something is to be kept, if any."""
        return self.seat if game.type.hidden_information else None

    def check(self, game: Game) -> None:
        if self.seat is not None and self.seat not in range(game.players):
            raise UsageError(
                f"seats count from 0, so it must be from 0 to {game.players - 1}, not {self.seat}"
            )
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
        self.viewer, self._marks = view.viewer(game), None
        if isinstance(game, SgdlGame) and self.has_board:
            self._marks = BoardMarks(game, self.looks, self._stacked_piece)
        self._is_graph = bool(self._marks and self._marks.is_graph)
        self.has_marks = bool(self._marks and (self._marks.vary or self._is_graph))
        self._kinds = {kind.name: index for index, kind in enumerate(game.kinds)}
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

        self.glyphs: list[Drawing] = [empty_cell(hexagonal=self.hexagonal, in_graph=self._is_graph)]
        self._mark_numbers: dict[Drawing, int] = {}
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
        if not (self._marks and self.has_marks and isinstance(state, SgdlState)):
            return self._numbered(self.posed(state))
        view = seen(state, self.viewer).view
        things = self._numbered(self._on_grid(self._things_in(view)))
        return np.concatenate((self._links, things, self._names, self._placed(self._marks.of(view))))

    def panels(self, state: State, *, of_pieces: bool = True) -> list[Panel]:
        """What to show beside the board."""
        if not isinstance(state, SgdlState):
            return caption_panels(state)
        fault = caption_panels(state)[:1] if state.fault else []
        results = () if state.is_over else state.results
        out = [seat for seat, result in enumerate(results) if result is not Result.ONGOING]
        view = seen(state, self.viewer).view
        pieces = self._panels.of_pieces(view) if of_pieces else []
        return fault + self._panels.of(view, state.movers, out) + pieces

    @lazy
    def _panels(self) -> Panels:
        assert isinstance(self.game, SgdlGame)
        return Panels(self.game)

    @lazy
    def _links(self) -> Boxes:
        return self._placed(self._marks.links() if self._marks else ())

    @lazy
    def _names(self) -> Boxes:
        return self._placed(self._marks.names() if self._marks else ())

    def _things_in(self, view: objects.View) -> NDArray[np.void]:
        """As `State.things`, less the pieces that fog hides."""
        seen = [(cell.kind, cell.owner, cell) for cell in view.cells]
        standing = [(one.kind, one.owner, one.cell) for one in view.pieces if one.cell]
        things = [
            (self._kinds[kind], NOBODY if owner is None else owner, cell.x, cell.y, 1, 1, 0, 0)
            for kind, owner, cell in (*seen, *standing)
            if kind
        ]
        return np.array(things, dtype_of(Thing))

    def _stacked_piece(self, top: objects.Piece) -> Drawing:
        owner = NOBODY if top.owner is None else top.owner
        pose = np.ravel_multi_index((self._kinds[top.kind], 1 + owner, NO_FACING), self._numbers.shape)
        glyph = self.glyphs[self.glyph_number(int(pose))]
        return tuple((colour, tuple(polygon)) for colour, polygon in glyph)  # type: ignore[arg-type]

    def _placed(self, marks: Iterable[Mark]) -> Boxes:
        boxes = []
        for mark in marks:
            number = self._mark_numbers.setdefault(mark.drawing, len(self.glyphs))
            if number == len(self.glyphs):
                self.glyphs.append(mark.drawing)
            if mark.meaning:
                self.legend.setdefault(mark.meaning, number)
            _, left, top, width, height = self._cell_boxes[mark.row * self.game.model.columns + mark.column]
            size = CELL * complex(mark.width, mark.height)
            corner = complex(left + width / 2, top + height / 2) + CELL * mark.shift - size / 2
            boxes.append((number, *map(round, (corner.real, corner.imag, size.real, size.imag))))
        return np.array(boxes, np.int32).reshape(-1, 5)

    @lazy
    def _cell_boxes(self) -> list[list[int]]:
        return list(self.cells().tolist())

    def posed(self, state: State) -> Boxes:
        """The true state's things, by pose, with no marks."""
        return self._on_grid(state.things() if self.has_board else self.grid)

    def _on_grid(self, things: NDArray[np.void]) -> Boxes:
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
            return (PLACE_SIZE, PLACE_SIZE) if self._is_graph else (1, 1)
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


def hides_score(game: Game, viewer: int | None) -> bool:
    """Whether the scores could tell the viewer a secret, so that they must wait until the game is over."""
    return viewer is not None and isinstance(game, SgdlGame) and not score_is_public(game.program)


def status(state: State, viewer: int | None = None) -> str:
    """The scores, and the outcome once there is one."""
    game, scores = state.game, f"score {_listed(state.scores)}"
    if not state.is_over:
        return "score hidden" if hides_score(game, viewer) else scores
    if state.fault:
        return f"{scores} · no result ({state.ending})"
    winners = [str(seat + 1) for seat, result in enumerate(state.results) if result is Result.WIN]
    if game.players == 1:
        outcome = str(state.results[0])
    elif len(winners) > 1:
        outcome = f"won by players {', '.join(winners[:-1])} and {winners[-1]}"
    elif winners:
        outcome = f"won by player {winners[0]}"
    else:
        outcome = "draw" if Result.DRAW in state.results else "nobody wins"
    if game.model.payoff:
        scores = f"payoff {_listed(state.payoffs)}"
    return f"{scores} · {outcome}" + ("" if state.ending == "finished" else f" ({state.ending})")


def _listed(numbers: Iterable[float]) -> str:
    return " : ".join(f"{number + 0:g}" for number in numbers)


def step_milliseconds(game: Game) -> int:
    """How long a step is shown at normal speed."""
    return 60 if game.type.is_real_time else 600
