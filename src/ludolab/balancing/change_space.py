"""Numbers the possible changes, so that thousands of combinations of them fit in an array."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ludolab.balancing.parameters import Changes, Tunable

Plans = NDArray[np.intp]  # [plan, slot]: options in falling order, padded with NOTHING
NOTHING = 0


class ChangeSpace:
    """An *option* is one change, numbered from 1. `param`, `shift` and `cost` are indexed by option."""

    def __init__(self, params: Sequence[Tunable]) -> None:
        self.params = params
        options = [param.options() for param in params]
        self.entries = [
            (param.name, value) for param, own in zip(params, options, strict=True) for value in own
        ]
        self.param = np.repeat(np.arange(-1, len(params)), [1, *map(len, options)])
        self.shift = np.concatenate([[0], *map(Tunable.shifts, params, options)])
        self.cost = np.concatenate([[0], *map(Tunable.costs, params, options)])
        self.first = np.searchsorted(
            self.param, np.arange(len(params) + 1)
        )  # [parameter], and one past the end
        self._numbers = {entry: number for number, entry in enumerate(self.entries, 1)}

    def changes(self, plan: Sequence[int]) -> Changes:
        return dict(self.entries[option - 1] for option in sorted(plan) if option != NOTHING)

    def has(self, changes: Changes) -> bool:
        return all(entry in self._numbers for entry in changes.items())

    def plan(self, changes: Changes, slots: int) -> tuple[int, ...]:
        options = sorted((self._numbers[entry] for entry in changes.items()), reverse=True)
        return (*options, *[NOTHING] * (slots - len(options)))
