"""States as RGB arrays [row, column, colour] of one size, with the level at the top left."""

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ludolab.core.game import Game, State
from ludolab.core.model import Header, Model, list_things
from ludolab.core.native import entry
from ludolab.core.pointers import call, copy_bytes, view
from ludolab.core.records import I64, Address, Buffer, Record
from ludolab.envs.task import Task
from ludolab.report.draw_list import BOX_BYTES, THING_BYTES, arrange
from ludolab.report.picture import Painter, Stamps
from ludolab.report.raster import Canvas, paint
from ludolab.report.scene import Scene, View, extent

_RENDERED_SIDE = 640  # pixels, unless that leaves less than one to a cell
_RENDERED_CELL = 48  # at the most


class PixelLayout(Record):
    """A level's `Painter`, as native code sees it."""

    model: Model
    grid: Address  # of the things that stand for empty cells
    cells: I64
    arrange: Address
    scene: Address  # the record that `arrange` reads
    paint: Address
    canvas: Address
    things: Address  # scratch memory
    boxes: Address
    bytes: I64  # of one seat's observation


@entry
def observe(layout: PixelLayout, state: Header, out: int) -> int:
    """Write the same picture for each seat. Returns 0 if it needs a stamp that has not been made."""
    copy_bytes(layout.things, layout.grid, THING_BYTES * layout.cells)
    things = layout.cells + list_things(layout.model, state, layout.things + THING_BYTES * layout.cells)
    boxes = call(layout.arrange, (layout.scene, layout.things, things, layout.boxes))
    if not call(layout.paint, (layout.canvas, layout.boxes, boxes)):
        return 0
    for seat in range(layout.model.players):
        copy_bytes(out + seat * layout.bytes, view(layout.canvas, Canvas).pixels, layout.bytes)
    return 1


class Renderer:
    """Paints any level of a task, with `cell` pixels to a cell."""

    def __init__(self, task: Task, cell: int) -> None:
        first = Scene(task.all_levels[0])  # all levels must draw a sprite type in the same way
        self._cell, self._looks, self._stamps = cell, first.looks, Stamps(first)
        width, height = extent(task.shape[1], task.shape[0], hexagonal=first.hexagonal)
        self.frame = round(height * cell), round(width * cell)
        self._painters: dict[tuple[Game, int | None], Painter] = {}

    @classmethod
    def for_rendering(cls, task: Task) -> "Renderer":
        return cls(task, min(max(_RENDERED_SIDE // max(task.shape), 1), _RENDERED_CELL))

    def painter(self, level: Game, seat: int | None = None) -> Painter:
        if (level, seat) not in self._painters:
            scene = Scene(level, View(zoom=1, seat=seat), self._looks)
            self._painters[level, seat] = Painter(scene, self._cell, self.frame, self._stamps)
        return self._painters[level, seat]

    def render(self, state: State, seat: int | None = None) -> NDArray[np.uint8]:
        """With a seat, only what that seat may see."""
        painter = self.painter(state.game, seat)
        painter.update(state)
        return painter.pixels.copy()


class PixelObserver:
    """A task's observations in pixels: a `PixelLayout` for each level, and the memory that they point to."""

    names: tuple[str, ...] = ()

    def __init__(self, task: Task) -> None:
        renderer = Renderer(task, task.cell)
        self.space = spaces.Box(0, 255, (*renderer.frame, 3), np.uint8)
        self.painters = [renderer.painter(level) for level in task.levels]
        most = max(len(one.scene.grid) + one.scene.game.model.most_things for one in self.painters)
        self._things, self._boxes = Buffer(most * THING_BYTES), Buffer(most * BOX_BYTES)
        self.observe, self.layouts = observe, list(map(self._layout, self.painters))

    def _layout(self, painter: Painter) -> PixelLayout:
        scene = painter.scene
        return PixelLayout(
            model=scene.game.model,
            grid=scene.grid.ctypes.data,
            cells=len(scene.grid),
            arrange=arrange.address,
            scene=scene.layout.address,
            paint=paint.address,
            canvas=painter.canvas.address,
            things=self._things.address,
            boxes=self._boxes.address,
            bytes=painter.pixels.nbytes,
        )
