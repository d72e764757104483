"""States as RGB arrays [row, column, colour] of one size, whichever the level."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ludolab.core.diagnostics import UsageError
from ludolab.core.game import Game, State
from ludolab.envs.task import Task
from ludolab.report.picture import Painter
from ludolab.report.scene import Scenery, View, extent

_RENDERED_SIDE = 640  # pixels, unless that leaves less than one to a cell
_RENDERED_CELL = 48  # at the most


class Camera:
    def __init__(self, task: Task, cell: int) -> None:
        self._cell = cell
        self._looks = Scenery(task.family[0]).looks  # left to itself, each level would choose its own
        self._painters: dict[Game, Painter] = {}
        rows, columns = task.shape
        width, height = extent(columns, rows, hexagonal=task.game.tiling == "hex")
        self.shape = (round(height * cell), round(width * cell), 3)

    @classmethod
    def for_rendering(cls, task: Task) -> "Camera":
        return cls(task, min(max(_RENDERED_SIDE // max(task.shape), 1), _RENDERED_CELL))

    @property
    def space(self) -> spaces.Box[Any]:
        return spaces.Box(0, 255, self.shape, np.uint8)

    def shoot(self, state: State) -> NDArray[np.uint8]:
        """The level lies at the top left, and the rest is black."""
        if state.game not in self._painters:
            scenery = Scenery(state.game, View(zoom=1), self._looks)
            self._painters[state.game] = Painter(scenery, self._cell)
        image = self._painters[state.game].paint(state)
        frame = np.zeros(self.shape, np.uint8)
        frame[: image.height, : image.width] = np.asarray(image)
        return frame


def checked_render_mode(mode: str | None, modes: list[str]) -> str | None:
    if mode is not None and mode not in modes:
        raise UsageError(f"render_mode here is {' or '.join(map(repr, modes))}, not {mode!r}")
    return mode
