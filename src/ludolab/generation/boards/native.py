"""A board as native code holds it, and the changes from one board to the next.

An array that is declared with a place for every tile is allocated only as large as the board needs.
"""

from typing import Annotated

from ludolab.core.native import kernel
from ludolab.core.pointers import address_of, copy_bytes, view
from ludolab.core.records import I8, I64, Record

MAX_TILES = 50_000
MAX_KINDS = 32  # over all layers
MAX_PIECES = 12  # of one layer on one tile


class Pile(Record):
    count: Annotated[list[I8], MAX_KINDS]


class _Words(Record):
    """A pile, eight kinds at a time."""

    words: Annotated[list[I64], MAX_KINDS // 8]


class Layout(Record):
    """The pieces on each tile."""

    piles: Annotated[list[Pile], MAX_TILES]


class Scope(Record):
    """The board's size, and the kinds that make up one layer."""

    tiles: I64
    first: I64
    stop: I64


class Change(Record):
    tile: I64
    before: Pile
    after: Pile


class Changes(Record):
    """In order, so a tile may come twice."""

    count: I64
    items: Annotated[list[Change], MAX_TILES]


@kernel
def height(scope: Scope, pile: Pile) -> int:
    pieces = 0
    for kind in range(scope.first, scope.stop):
        pieces += pile.count[kind]
    return pieces


@kernel
def added(change: Change, kind: int) -> int:
    """How many pieces of a kind a change adds. It is negative if the change removes some."""
    return change.after.count[kind] - change.before.count[kind]


@kernel
def differ(pile: Pile, other: Pile) -> bool:
    ours, theirs, difference = view(address_of(pile), _Words), view(address_of(other), _Words), 0
    for index in range(MAX_KINDS // 8):
        difference |= ours.words[index] ^ theirs.words[index]
    return difference != 0


@kernel
def copy_pile(target: Pile, source: Pile) -> None:
    copy_bytes(address_of(target), address_of(source), MAX_KINDS)
