"""The parameters that a search may change, and the cost of each change."""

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
from ludolab.external.simulator import Simulator
from ludolab.sheets import unmeasured
from ludolab.sheets.headings import is_price

Changes = Mapping[str, Value]
Reals = NDArray[np.float64]

_SIZE_WEIGHT = 3.0  # one change of 30% costs as much as two tiny ones
_PRICE_WEIGHT = 1.5  # lower, since a new price does not change how a unit plays
_UNROUND_COST = 3.0  # more than a further change, so an odd number is chosen only if the goal needs it
_ROUND_STEPS = (1000, 500, 100, 50, 10, 5)  # multiples of a constant's own step
_FEWEST_ROUND_STEPS = 3  # in a typical value
_FLAG_SIZE = 0.5
_MOST_OPTIONS = 100
_RANGES = {"sgdl": "health = 9 in 6..12", "vgdl": "SPEED > values=1:1:5", "python": '"health": (9, 6, 12, 1)'}


@dataclass(frozen=True)
class Tunable:
    name: str
    value: Value
    choices: tuple[Value, ...]
    is_price: bool = False
    round_step: float = 0.0  # if not 0, all the classes have multiples of it, as with 40, 55 and 70
    owners: tuple[str, ...] = ()  # the sides that it is expected to affect, where `parts` does not tell

    @property
    def parts(self) -> list[str]:
        """Its class and attribute, or its table, row and column."""
        return re.split(r"\.(?! )", self.name)  # not within "St. George"

    def concerns(self, classes: Collection[str]) -> bool:
        """Whether it is likely to move a metric of these classes, or of none."""
        return not classes or not {*self.parts, *self.owners}.isdisjoint(classes)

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
        """The cost of each new value: 1 for making any change, and more for its size.

        Halving a stat changes the nature of a unit, so several moderate changes cost less than a large one.
        """
        size = abs(self.shifts(values))
        costs = 1 + (_PRICE_WEIGHT * size if self.is_price else _SIZE_WEIGHT * size * (1 + size))
        return np.asarray(
            costs + _UNROUND_COST * ~_are_multiples(values, self.round_step) if self.round_step else costs
        )

    def options(self) -> list[Value]:
        """The other choices. If there are very many, those far from the present value are thinned out."""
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
        if self.round_step:
            options = [one for one in options if _are_multiples(one, self.round_step)] or options
        shifts = self.shifts(options)
        for size in sizes:
            for side in (-1, 1):
                left = [i for i in np.flatnonzero(shifts * side > 0) if options[i] not in found]
                if left:
                    found.append(options[min(left, key=lambda i: abs(shifts[i] - side * size))])
        return found


def tunable_parameters(
    game: Game | Simulator, vary: Sequence[str] = (), lock: Sequence[str] = ()
) -> list[Tunable]:
    """The parameters that have a range, match a pattern of `vary` if there is any, and none of `lock`.

    Those of one class stand together.
    """
    unknown = unmeasured(game.source) if isinstance(game, Game) else {}  # it cannot measure these classes
    every = (
        Tunable(one.name, one.value, one.choices)
        for one in game.parameters
        if one.name.rpartition(".")[0] not in unknown
    )
    params = [param for param in every if any(choice != param.value for choice in param.choices)]
    if not params:
        example = _RANGES[game.source.language if isinstance(game, Game) else "python"]
        raise UsageError(f"{game.name} has no constant that may change. Give some a range, as in: {example}")
    free = _matching(params, vary or ["*"]) - _matching(params, lock)
    if not free:
        raise UsageError("every constant is locked, so there is nothing to search")
    columns: dict[str, list[Value]] = defaultdict(list)
    for param in params:
        columns[param.parts[-1]].append(param.value)
    owners = list(dict.fromkeys(param.parts[0] for param in params))
    params.sort(key=lambda param: owners.index(param.parts[0]))
    return [
        replace(param, round_step=_round_step(param, columns[param.parts[-1]]))
        for param in params
        if param.name in free
    ]


def with_prices(params: Sequence[Tunable], paid: Collection[str]) -> list[Tunable]:
    """Mark the attributes that purchases pay, and those of classes that are called a price."""
    return [
        replace(param, is_price=name in paid or (is_price(name) and owner not in ("", "player")))
        for param in params
        for owner, _, name in [param.name.rpartition(".")]
    ]


def _round_step(param: Tunable, column: Sequence[Value]) -> float:
    if len(param.choices) < 2:
        return 0.0
    steps = np.multiply(_ROUND_STEPS, float(param.choices[1]) - float(param.choices[0]))
    largest = np.abs(np.asarray(column, float)).mean() / _FEWEST_ROUND_STEPS
    return next((float(one) for one in steps if one <= largest and _are_multiples(column, one).all()), 0.0)


def _are_multiples(values: ArrayLike, round_step: float) -> NDArray[np.bool_]:
    counts = np.asarray(values, float) / round_step
    return np.asarray(np.isclose(counts, counts.round()))


def _matching(params: Sequence[Tunable], patterns: Sequence[str]) -> set[str]:
    """A pattern names a whole constant or one part of it: `Tank.cost`, `Tank`, `cost` or `damage.Tank.*`."""
    found: set[str] = set()
    for pattern in patterns:
        matches = {
            param.name
            for param in params
            if any(fnmatch.fnmatchcase(part.lower(), pattern.lower()) for part in (param.name, *param.parts))
        }
        if not matches:
            names = [param.name for param in params]
            raise UsageError(f"no constant with a range matches {pattern!r}. {suggest(pattern, names)}")
        found |= matches
    return found
