"""The constants that a search may turn, and how large a turn is."""

import fnmatch
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ludolab.core.diagnostics import UsageError, suggest
from ludolab.core.game import Game
from ludolab.core.source import Value

Changes = Mapping[str, Value]
Reals = NDArray[np.float64]

SIZE_WEIGHT = 3.0  # one change of 40% is as unwelcome as two tiny ones
_PRICE_DISCOUNT = 0.5  # a new price leaves a unit playing as it did
_FLAG_SIZE = 0.5
_MOST_OPTIONS = 100


@dataclass(frozen=True)
class Knob:
    name: str
    value: Value
    choices: tuple[Value, ...]
    is_price: bool = False

    def shifts(self, values: ArrayLike) -> Reals:
        """How far values lie from the present one, as the log of their ratio: halving is as far as doubling.

        A range that reaches zero is first moved above it.
        """
        old, new = float(self.value), np.asarray(values, float)
        if isinstance(self.value, bool):
            return np.asarray((new - old) * _FLAG_SIZE)
        ends = [old, *map(float, (self.choices[0], self.choices[-1]))]
        lift = 0 if min(ends) > 0 else np.ptp(ends) / 8 - min(ends)
        return np.asarray(np.log((new + lift) / (old + lift)))

    def costs(self, values: ArrayLike) -> Reals:
        """How unwelcome each new value is: one for making a change at all, and more for its size."""
        weight = SIZE_WEIGHT * (_PRICE_DISCOUNT if self.is_price else 1)
        return np.asarray(1 + weight * abs(self.shifts(values)))

    def options(self) -> list[Value]:
        """The other choices. Of very many, all near the present value and fewer far from it."""
        others = [choice for choice in self.choices if choice != self.value]
        if len(others) <= _MOST_OPTIONS:
            return others
        here = int(abs(self.shifts(others)).argmin())
        steps = np.geomspace(1, len(others), _MOST_OPTIONS // 2).round().astype(int)
        kept = np.unique(np.clip([here, *(here - steps), *(here + steps)], 0, len(others) - 1))
        return [others[index] for index in kept]

    def probes(self, sizes: Sequence[float]) -> list[Value]:
        """The options nearest to each size of shift, down and up."""
        options, found = self.options(), []
        shifts = self.shifts(options)
        for size in sizes:
            for side in (-1, 1):
                left = [i for i in np.flatnonzero(shifts * side > 0) if options[i] not in found]
                if left:
                    found.append(options[min(left, key=lambda i: abs(shifts[i] - side * size))])
        return found


def knobs_of(game: Game, vary: Sequence[str] = (), lock: Sequence[str] = ()) -> list[Knob]:
    """The parameters that have a range, match a pattern of `vary` if there is any, and none of `lock`."""
    every = (Knob(one.name, one.value, one.choices) for one in game.parameters)
    knobs = [knob for knob in every if any(choice != knob.value for choice in knob.choices)]
    if not knobs:
        example = "health = 9 in 6..12" if game.source.language == "sgdl" else "SPEED > values=1:1:5"
        raise UsageError(f"{game.name} has no constant that may change. Give some a range, as in: {example}")
    names = [knob.name for knob in knobs]
    free = (_matching(names, vary) if vary else set(names)) - _matching(names, lock)
    if not free:
        raise UsageError("every constant is locked, so there is nothing to search")
    return [knob for knob in knobs if knob.name in free]


def _matching(names: Sequence[str], patterns: Sequence[str]) -> set[str]:
    """A pattern names a whole constant or one part of it: `Tank.cost`, `Tank`, `cost` or `damage.Tank.*`."""
    found: set[str] = set()
    for pattern in patterns:
        matches = {
            name
            for name in names
            if any(fnmatch.fnmatchcase(part.lower(), pattern.lower()) for part in (name, *name.split(".")))
        }
        if not matches:
            raise UsageError(f"no constant with a range matches {pattern!r}. {suggest(pattern, names)}")
        found |= matches
    return found
