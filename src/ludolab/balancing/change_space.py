"""The changes on offer, numbered so that thousands of combinations of them fit in an array."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ludolab.balancing.parameters import Changes, Knob

Plans = NDArray[np.intp]  # [plan, slot]: options in falling order, padded with NOTHING
NOTHING = 0


class Menu:
    """Each single change is an *option*, numbered from 1. `knob`, `shift` and `cost` are by option."""

    def __init__(self, knobs: Sequence[Knob]) -> None:
        self.knobs = knobs
        options = [knob.options() for knob in knobs]
        self.entries = [(knob.name, value) for knob, own in zip(knobs, options, strict=True) for value in own]
        self.knob = np.repeat(np.arange(-1, len(knobs)), [1, *map(len, options)])
        self.shift = np.concatenate([[0], *map(Knob.shifts, knobs, options)])
        self.cost = np.concatenate([[0], *map(Knob.costs, knobs, options)])
        self.first = np.searchsorted(self.knob, np.arange(len(knobs) + 1))  # [knob], and one past the end
        self._numbers = {entry: number for number, entry in enumerate(self.entries, 1)}

    def changes(self, plan: Sequence[int]) -> Changes:
        return dict(self.entries[option - 1] for option in sorted(plan) if option != NOTHING)

    def plan(self, changes: Changes, slots: int) -> tuple[int, ...]:
        options = sorted((self._numbers[entry] for entry in changes.items()), reverse=True)
        return (*options, *[NOTHING] * (slots - len(options)))
