"""An SGDL action chosen in parts: the verb, the actor, then each target.

A game may have half a million action ids, too many for a policy's output. An id is a number in mixed
radix, and its digits take few values, so an agent picks one digit at a time under a mask.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ludolab.core.game import State
from ludolab.sgdl.game import SgdlGame
from ludolab.sgdl.state import Cell, Piece, SgdlState

Ints = NDArray[np.int64]
UNUSED = -1


class Parts:
    """One level's actions as rows of choices. The first choices are the verbs, and the rest are digits."""

    def __init__(self, game: SgdlGame, shape: tuple[int, int]) -> None:
        self._numbering, grid = game.engine.numbering, game.program.grid
        self._forms = [  # for each verb: its group, its place there, and the radix of each party
            (group, index, (group.actors,) * (group.actor != "player") + radices)
            for group in self._numbering.groups
            for index, radices in enumerate(group.radices)
        ]
        self.verbs = (*(group.verbs[index].name for group, index, _ in self._forms), "pass")
        self.length = 1 + max((len(radices) for *_, radices in self._forms), default=0)
        # A cell is numbered as in the padded observation, so that it is the same choice on every level.
        self._places, self._columns, self._padding = game.program.places, 1, 0
        if grid:
            self._columns, self._padding = grid.columns, shape[1] - grid.columns
        widths = (
            math.prod(shape) if grid and radix == self._places else radix
            for *_, radices in self._forms
            for radix in radices
        )
        self.choices = len(self.verbs) + max(widths, default=0)

    def split(self, actions: Ints) -> Ints:
        """Choices [action, part], with UNUSED after an action's last part."""
        rows = np.full((len(actions), self.length), UNUSED)
        rows[:, 0] = len(self._forms)
        for verb, (group, index, radices) in enumerate(self._forms):
            actor, rest = np.divmod(actions - group.first, max(group.per_actor, 1))
            first, stop = group.offset(index), group.offset(index + 1)
            found = np.flatnonzero((actor >= 0) & (actor < group.actors) & (rest >= first) & (rest < stop))
            rows[found, 0] = verb
            if radices and len(found):
                digits = np.unravel_index(actor[found] * (stop - first) + rest[found] - first, radices)
                for part, (digit, radix) in enumerate(zip(digits, radices, strict=True), 1):
                    padding = digit // self._columns * self._padding if radix == self._places else 0
                    rows[found, part] = len(self.verbs) + digit + padding
        return rows


def party_cells(state: State, action: int) -> list[Cell | None]:
    """Where each part after the verb points on the board, if anywhere."""
    assert isinstance(state, SgdlState)
    move = state.move(action)
    parties = [move.actor, *move.targets] if move.actor else move.targets
    return [one.cell if isinstance(one, Piece) else one if isinstance(one, Cell) else None for one in parties]
