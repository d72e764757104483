"""What a seat sees of a state and of its actions, as short lists of numbers for a learner.

A *side* is an owner as that seat sees it: 0 for the seat itself, then the others in turn order, then nobody.
A *place* is a cell of the board or, with no board, a position in a zone.
"""

import ctypes
from dataclasses import dataclass

from ludolab.core.records import F32, I16, I32, Record

ANYWHERE = -1  # the place of what has none
NO_CLASS = -1
MOST_PARTIES = 7  # of one action


class Feature(Record):
    """One value that is not 0. If the same feature is listed twice for a place, the values add up."""

    number: I32  # index into `Features.names`
    place: I32
    value: F32
    kind: I16  # of the piece or cell that it belongs to: an index into `Game.kinds`, or NO_CLASS
    side: I16


class Party(Record):
    """An action's actor, or one of its targets."""

    kind: I32
    side: I32  # or, for a number, the number itself
    cell: I32  # or ANYWHERE
    attributes: I32  # a hash of those that can change


FEATURE_BYTES = ctypes.sizeof(Feature)


@dataclass(frozen=True)
class Features:
    """A game's features, and the native functions that list them."""

    placed: tuple[str, ...]  # the names of those that each place has, beginning with a flag for each class
    general: tuple[str, ...]
    places: tuple[str, ...]
    most: int  # no list is longer
    verbs: tuple[tuple[str, int], ...]  # each sort of action, by name, and its parties. The last is a pass.
    neighbours: tuple[tuple[int, ...], ...]  # [cell][direction], with the number of cells for no cell
    sides_of_a_cell: int  # the first so many directions. Opposite directions come in pairs.
    # Each takes the game's data and a state, as the functions of a `Model` do.
    list_state: int  # (seat, out): writes each `Feature`, and returns how many
    list_action: int  # (action, out): writes each `Party` as the mover sees it, and returns the verb

    @property
    def names(self) -> tuple[str, ...]:
        return self.placed + self.general
