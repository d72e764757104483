"""The values among which search may move a sheet's cell."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from ludolab.sgdl.line_parser import LARGEST_NUMBER
from ludolab.sgdl.tree import Number
from ludolab.sheets.numbers import literal

_MOST_PLACES = 3
_COARSEST = 0.03  # a step, as a share of the least value in its column
_ROUND_PRICES = {100: 10, 50: 10, 25: 4, 10: 1, 5: 1}  # each step, and how many of it the least price must be


class Range(NamedTuple):
    min: Number
    max: Number
    step: Number

    def through(self, value: Number) -> "Range":
        """With its steps counted from a value."""
        low, step, own = _exact(self.min), _exact(self.step), _exact(value)
        return self._replace(min=_plain(own - math.floor((own - low) / step) * step))


def declared_range(choices: Sequence[Number]) -> Range:
    step = _exact(choices[1]) - _exact(choices[0]) if len(choices) > 1 else Decimal(1)
    return Range(choices[0], choices[-1], _plain(step))


def usual_range(column: Sequence[Number], cap: float = math.inf, *, is_price: bool = False) -> Range | None:
    """From half of a column's least value to twice its greatest, as finely as it is written.

    Prices stay as round as they are, and above 0.
    """
    if is_price:
        column = [value for value in column if value > 0] or column
    if any(isinstance(value, bool) for value in column):
        return None
    low, high = min(min(column) / 2, min(column) * 2), max(max(column) / 2, max(column) * 2)
    places = min(max(-int(_exact(value).normalize().as_tuple().exponent) for value in column), _MOST_PLACES)
    if places < 0:  # 1,200 moves in tens or hundreds, but 20 still in ones
        places = max(places, min(0, -math.floor(math.log10(max(min(map(abs, column)) * _COARSEST, 1)))))
    if low >= 0 and max(column) <= 1 and any(isinstance(value, float) for value in column):
        places, cap = max(places, 2), 1  # a share or a chance
    high = max(min(high, cap, LARGEST_NUMBER), *column)
    step = Decimal(10) ** -min(places, 4 - math.ceil(math.log10(max(high - low, 1))))
    if is_price:
        grains = (grain for grain, least in _ROUND_PRICES.items() if min(column) >= least * grain)
        step = max([step, *(Decimal(grain) for grain in grains if not any(one % grain for one in column))])
    return Range(_plain(math.ceil(_exact(low) / step) * step), literal(high).value, _plain(step))


def _exact(value: Number) -> Decimal:
    return Decimal(repr(value + 0))


def _plain(value: Decimal) -> Number:
    return literal(float(value)).value
