"""An SGDL action chosen in parts: the verb, the actor, then each target.

A game may have half a million action ids, too many for a policy's output. An id is a number in mixed
radix, and its digits take few values, so an agent picks one digit at a time under a mask.
"""

import ctypes
import math

import numpy as np
from numpy.typing import NDArray

from ludolab.core.native import routine
from ludolab.core.records import Buffer
from ludolab.sgdl.game import SgdlGame
from ludolab.sgdl.semantics.actions import MOST_TARGETS
from ludolab.sgdl.semantics.program import Verb

Ints = NDArray[np.int32]
UNUSED = -1
_A_CELL = -1  # in place of a radix: the digit is a cell of the board


@routine
def _split(actions: Ints, spans: Ints, radices: Ints, cells: Ints, out: Ints) -> None:
    """A verb's span is its first id, the ids per actor, the number of actors, and its own ids per actor."""
    passing = len(spans)
    for row, action in enumerate(actions):
        for part in range(out.shape[1]):
            out[row, part] = UNUSED if part else passing
        for verb in range(passing):
            first, per_actor, actors, size = spans[verb, 0], spans[verb, 1], spans[verb, 2], spans[verb, 3]
            actor, rest = (action - first) // per_actor, (action - first) % per_actor
            if 0 <= actor < actors and rest < size:
                out[row, 0] = verb
                number = actor * size + rest
                for part in range(out.shape[1] - 1, 0, -1):
                    radix = radices[verb, part]
                    if radix == _A_CELL:
                        out[row, part] = passing + 1 + cells[number % len(cells)]
                        number //= len(cells)
                    elif radix:
                        out[row, part] = passing + 1 + number % radix
                        number //= radix
                break


def _argument_sorts(verb: Verb) -> list[str]:
    return [verb.actor, *(target.sort for target in verb.targets)]


class ActionParts:
    """One level's actions as rows of choices. The first choices are the verbs, and the rest are digits."""

    def __init__(self, game: SgdlGame, shape: tuple[int, int]) -> None:
        self._game, places, grid = game, game.program.places, game.program.grid
        names, spans, radices = [], [], []
        for group in game.engine.numbering.groups:
            for index, (verb, targets) in enumerate(zip(group.verbs, group.radices, strict=True)):
                names.append(verb.name)
                first = group.first + group.offset(index)
                spans.append((first, max(group.per_actor, 1), group.actors, math.prod(targets)))
                arguments = zip(_argument_sorts(verb), (group.actors, *targets), strict=True)
                row = [
                    _A_CELL if grid and sort in ("piece", "cell") and radix == places else radix
                    for sort, radix in arguments
                ]
                radices.append(row[1:] if group.actor == "player" else row)
        self.verbs = (*names, "pass")
        self.length = 1 + max(map(len, radices))
        self._spans = np.array(spans, np.int32)
        self._radices = np.array([(0, *row, *[0] * self.length)[: self.length] for row in radices], np.int32)
        # A cell is numbered as in the padded observation, so that it is the same choice on every level.
        self._cells = np.arange(places, dtype=np.int32)
        if grid:
            self._cells += self._cells // grid.columns * (shape[1] - grid.columns)
        widths = [math.prod(shape) if radix == _A_CELL else radix for row in radices for radix in row]
        self.choices = len(self.verbs) + max(widths, default=0)

    def split(self, actions: Ints) -> Ints:
        """Choices [action, part], with UNUSED after an action's last part."""
        rows = np.empty((len(actions), self.length), np.int32)
        _split(actions, self._spans, self._radices, self._cells, rows)
        return rows

    def cells(self, state: Buffer, action: int) -> list[int | None]:
        """The cell that each part after the verb points to, if any."""
        game, arguments = self._game, (ctypes.c_int64 * (1 + MOST_TARGETS))()
        found = game.engine.describe(game.model.game, state.address, action, ctypes.addressof(arguments))
        verb = game.program.verbs[found]

        def cell_of(sort: str, argument: int) -> int | None:
            if sort == "piece":
                if game.program.zones and game.engine.layout.zone.read(state.bytes.data, argument):
                    return None
                return int(game.engine.layout.place.read(state.bytes.data, argument))
            return argument if sort == "cell" else None

        cells = list(map(cell_of, _argument_sorts(verb), arguments))
        return cells[1:] if verb.actor == "player" else cells
