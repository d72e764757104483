"""A table of moves as an agent."""

from dataclasses import dataclass

import numpy as np

from ludolab.core.game import Game
from ludolab.core.model import Header, Model, legal_actions, random_action
from ludolab.core.native import entry
from ludolab.core.player import Mind, Player
from ludolab.core.pointers import array_at, view
from ludolab.core.records import I64, Address, Bool, Buffer, Record
from ludolab.solvers.arrays import Ints
from ludolab.solvers.state_index import ABSENT, Index, decision_print, slot_of


class _Book(Record):
    prints: Address
    slots: Address
    mask: I64
    table: Address
    key: Address
    legal: Address
    seats_alike: Bool


@dataclass(frozen=True, eq=False)
class Strategy:
    """A move for every position, whichever material it is dealt. Elsewhere it plays at random."""

    name: str
    index: Index
    table: Ints

    def player(self, game: Game, budget: int) -> Player:
        key, legal = Buffer(8 * game.model.key_words), Buffer(4 * game.model.most_actions)
        prints, slots, table = (
            array.ctypes.data for array in (self.index.prints, self.index.slots, self.table)
        )
        book = _Book(prints, slots, self.index.mask, table, key.address, legal.address, game.seats_alike)
        return Player(Mind(choose=_look_up.address, memory=book.address, blind=1), (self, book, key, legal))


@entry
def _look_up(mind: Mind, model: Model, state: Header) -> int:
    book = view(mind.memory, _Book)
    size = book.mask + 1
    prints = array_at(book.prints, size, np.int64)
    index = Index(prints, array_at(book.slots, size, np.int32), book.mask, prints)
    if model.key and state.mover == mind.seat:
        number = index.slots[slot_of(index, decision_print(model, state, book.key, book.seats_alike))]
        count = legal_actions(model, state, mind.seat, book.legal)
        move = array_at(book.table, size, np.int32)[number] if number != ABSENT else count
        if move < count:
            return int(array_at(book.legal, count, np.int32)[move])
    return random_action(model, state, mind.seat, mind.stream)
