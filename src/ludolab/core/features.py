"""What a seat sees of a state, as a sparse list of numbers for a learner."""

import ctypes
from dataclasses import dataclass

from ludolab.core.records import F32, I32, Record

ANYWHERE = -1  # the place of a general feature


class Feature(Record):
    """One value that is not 0. If the same feature is listed twice for a place, the values add up."""

    number: I32  # index into `Features.names`
    place: I32
    value: F32


FEATURE_BYTES = ctypes.sizeof(Feature)


@dataclass(frozen=True)
class Features:
    """A game's features. A place is a cell of the board or, with no board, a position in a zone."""

    placed: tuple[str, ...]  # the names of those that each place has
    general: tuple[str, ...]
    places: tuple[str, ...]
    most: int  # no list is longer
    address: int  # of a function (game, state, seat, out) that writes each `Feature`, and returns how many

    @property
    def names(self) -> tuple[str, ...]:
        return self.placed + self.general
