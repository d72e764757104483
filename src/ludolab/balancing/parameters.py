"""The constants that a search may turn, and how large a turn is."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ludolab.core.diagnostics import UsageError, suggest
from ludolab.core.game import Game
from ludolab.core.source import Value
from ludolab.sheets import unmeasured
from ludolab.sheets.headings import is_price

Changes = Mapping[str, Value]
Reals = NDArray[np.float64]

_SIZE_WEIGHT = 3.0  # one change of 30% is as unwelcome as two tiny ones
_PRICE_WEIGHT = 1.5  # a new price, however far off, leaves a unit playing as it did
_UNROUND_COST = 0.4
_ROUND_STEPS = 5
_FLAG_SIZE = 0.5
_MOST_OPTIONS = 100


@dataclass(frozen=True)
class Knob:
    name: str
    value: Value
    choices: tuple[Value, ...]
    is_price: bool = False
    grain: float = 0.0  # if not 0, all the classes have multiples of it, as with 40, 55 and 70

    @property
    def parts(self) -> list[str]:
        """Its class and attribute, or its table, row and column."""
        return re.split(r"\.(?! )", self.name)  # not within "St. George"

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
        """How unwelcome each new value is: one for making a change at all, and more for its size.

        A stat that is halved makes another unit, so several moderate changes cost less than a drastic one.
        """
        size = abs(self.shifts(values))
        costs = 1 + (_PRICE_WEIGHT * size if self.is_price else _SIZE_WEIGHT * size * (1 + size))
        return np.asarray(
            costs + _UNROUND_COST * ~_are_multiples(values, self.grain) if self.grain else costs
        )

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
    """The parameters that have a range, match a pattern of `vary` if there is any, and none of `lock`.

    Those of one class stand together.
    """
    unknown = unmeasured(game.source)  # the worth of these lies outside the game
    every = (
        Knob(one.name, one.value, one.choices)
        for one in game.parameters
        if one.name.rpartition(".")[0] not in unknown
    )
    knobs = [knob for knob in every if any(choice != knob.value for choice in knob.choices)]
    if not knobs:
        example = "health = 9 in 6..12" if game.source.language == "sgdl" else "SPEED > values=1:1:5"
        raise UsageError(f"{game.name} has no constant that may change. Give some a range, as in: {example}")
    free = _matching(knobs, vary or ["*"]) - _matching(knobs, lock)
    if not free:
        raise UsageError("every constant is locked, so there is nothing to search")
    columns: dict[str, list[Value]] = defaultdict(list)
    for knob in knobs:
        columns[knob.parts[-1]].append(knob.value)
    owners = list(dict.fromkeys(knob.parts[0] for knob in knobs))
    knobs.sort(key=lambda knob: owners.index(knob.parts[0]))
    return [replace(knob, grain=_grain(knob, columns[knob.parts[-1]])) for knob in knobs if knob.name in free]


def with_prices(knobs: Sequence[Knob], paid: Collection[str]) -> list[Knob]:
    """Mark the attributes that purchases pay, and those of classes that are called a price."""
    return [
        replace(knob, is_price=name in paid or (is_price(name) and owner not in ("", "player")))
        for knob in knobs
        for owner, _, name in [knob.name.rpartition(".")]
    ]


def _grain(knob: Knob, column: Sequence[Value]) -> float:
    if len(knob.choices) < 2 or len({*column}) < 3:
        return 0.0
    grain = _ROUND_STEPS * (float(knob.choices[1]) - float(knob.choices[0]))
    return grain if _are_multiples(column, grain).all() else 0.0


def _are_multiples(values: ArrayLike, grain: float) -> NDArray[np.bool_]:
    counts = np.asarray(values, float) / grain
    return np.asarray(np.isclose(counts, counts.round()))


def _matching(knobs: Sequence[Knob], patterns: Sequence[str]) -> set[str]:
    """A pattern names a whole constant or one part of it: `Tank.cost`, `Tank`, `cost` or `damage.Tank.*`."""
    found: set[str] = set()
    for pattern in patterns:
        matches = {
            knob.name
            for knob in knobs
            if any(fnmatch.fnmatchcase(part.lower(), pattern.lower()) for part in (knob.name, *knob.parts))
        }
        if not matches:
            names = [knob.name for knob in knobs]
            raise UsageError(f"no constant with a range matches {pattern!r}. {suggest(pattern, names)}")
        found |= matches
    return found
