"""A user's own game, as a Python function that plays one match."""

import copy
import inspect
import math
import numbers
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, Self

from ludolab.core.diagnostics import LudolabError, UsageError, suggest
from ludolab.core.game import Parameter
from ludolab.core.source import Value
from ludolab.sheets import MOST_JUDGED

MOST_PARAMETERS, MOST_STEPS = 1000, 100_000


class SimulatorError(LudolabError):
    """`play(*error.inputs)` raised an exception, or returned something that is no share of a win."""

    def __init__(self, inputs: tuple[dict[str, Value], Any, Any, int], reason: str) -> None:
        super().__init__(inputs, reason)
        self.inputs, self.reason = inputs, reason

    def __str__(self) -> str:
        return f"the simulator {self.reason}, in the call play({', '.join(map(repr, self.inputs))})"


@dataclass(init=False, repr=False, eq=False)
class Simulator:
    """A game of your own, for `balance`, `metagame` and `compare`.

    Args:
        play: `play(values, side_a, side_b, seed)` plays one match, and returns side_a's share of the win:
            1, 0.5 or 0. `values` holds every parameter. All chance should come from the seed.
        sides: what a player may pick, such as decks or factions.
        parameters: for each name `(value, low, high, step)`, or only a value if `balance` may not change it.
        name: for reports. By default, the function's name.
    """

    play: Callable[[dict[str, Any], Any, Any, int], float]
    sides: tuple[Any, ...]
    parameters: tuple[Parameter, ...]
    name: str

    def __init__(
        self,
        play: Callable[[dict[str, Any], Any, Any, int], float],
        sides: Iterable[Any],
        parameters: Mapping[str, Any] | None = None,
        name: str | None = None,
    ) -> None:
        _check_signature(play)
        is_list = isinstance(sides, Iterable) and not isinstance(sides, str)
        self.play, self.sides = play, tuple(sides) if is_list else (sides,)
        if not 2 <= len(set(self.side_names)) == len(self.sides) <= MOST_JUDGED:
            raise UsageError(f"sides takes a list of 2 to {MOST_JUDGED} different names, not {sides!r:.200}")
        if not isinstance(given := parameters or {}, Mapping) or len(given) > MOST_PARAMETERS:
            raise UsageError(f"parameters takes a dict of up to {MOST_PARAMETERS:,} names and their ranges")
        self.parameters = tuple(_parameter(key, described) for key, described in given.items())
        own_name = getattr(play, "__name__", "")
        self.name = name or (own_name if own_name.isidentifier() and own_name != "play" else "simulator")

    @property
    def side_names(self) -> list[str]:
        return list(map(str, self.sides))

    @property
    def values(self) -> dict[str, Value]:
        """What `play` is given."""
        return {parameter.name: parameter.value for parameter in self.parameters}

    def with_values(self, values: Mapping[str, Value]) -> Self:
        """The same simulator with some parameters changed. The new values need not lie in the ranges."""
        for name, value in values.items():
            if name not in self.values:
                raise UsageError(f"{self.name} has no parameter {name!r}. {suggest(name, self.values)}")
            if _is_number(self.values[name]) and not _is_number(value):
                raise UsageError(f"{name} takes a number, not {value!r}")
        changed = copy.copy(self)
        changed.parameters = tuple(
            replace(one, value=_plain(values.get(one.name, one.value))) for one in self.parameters
        )
        return changed

    def __repr__(self) -> str:
        return f"<Simulator {self.name}>"


def _check_signature(play: Any) -> None:
    try:
        inspect.signature(play).bind({}, "", "", 0)
    except ValueError:  # a function from a compiled library may have no signature
        return
    except TypeError as error:
        raise UsageError(f"play must be a function of (values, side_a, side_b, seed): {error}") from None


def _parameter(name: Any, described: Any) -> Parameter:
    if isinstance(name, str) and (_is_number(described) or isinstance(described, str | bool)):
        return Parameter(name, _plain(described))
    parts = list(map(_plain, described)) if isinstance(described, tuple | list) else []
    if not isinstance(name, str) or len(parts) != 4 or not all(map(_is_number, parts)):
        raise UsageError(
            f"a parameter is a name with (value, low, high, step), or with only a value, not {name!r}: "
            f"{described!r:.100}"
        )
    value, low, high, step = (Decimal(str(part)) for part in parts)  # so that 0.1 + 0.2 is 0.3
    if not low <= value <= high or step <= 0 or high - low > step * MOST_STEPS:
        raise UsageError(
            f"{name} is {described!r}, which is read as (value, low, high, step). The value must lie from "
            f"low to high, and the step must be above 0 and cross the range in at most {MOST_STEPS:,} steps."
        )
    kind = int if all(isinstance(part, int) for part in parts) else float
    choices = tuple(kind(low + step * count) for count in range(int((high - low) / step) + 1))
    return Parameter(name, parts[0], choices)


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and math.isfinite(value)


def _plain(value: Any) -> Any:
    """NumPy's numbers as Python's, which can be stored as JSON."""
    if not _is_number(value):
        return value
    return int(value) if isinstance(value, numbers.Integral) else float(value)
