"""Policies for each matchup, as an agent that reads nothing of a state but its own information key."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ludolab.core.game import Game, State
from ludolab.core.model import Header, Model, legal_actions, random_action, step
from ludolab.core.native import entry, kernel
from ludolab.core.player import Mind, Player
from ludolab.core.pointers import array_at, view
from ludolab.core.records import I64, Address, Buffer, Record
from ludolab.core.streams import uniform
from ludolab.solvers.arrays import Ints, Reals
from ludolab.solvers.state_index import ABSENT, Index, slot_of
from ludolab.solvers.tree_kernel import set_print


class PolicyTable(NamedTuple):
    """Of one matchup."""

    sets: Index
    first: Ints  # [information set]: its first sequence
    policy: Reals  # [sequence]


class _Page(Record):
    """The addresses of a `PolicyTable`."""

    prints: Address
    slots: Address
    mask: I64
    first: Address
    policy: Address


class _Book(Record):
    pages: Address  # the addresses of pages, by seat 0's material and then seat 1's
    materials: I64
    legal: Address


@dataclass(frozen=True, eq=False)
class MixedStrategy:
    """At an information set that it does not know, it plays at random."""

    name: str
    tables: Sequence[PolicyTable]  # by seat 0's material and then seat 1's

    def player(self, game: Game, budget: int) -> Player:
        pages = [
            _Page(
                sets.prints.ctypes.data,
                sets.slots.ctypes.data,
                sets.mask,
                first.ctypes.data,
                policy.ctypes.data,
            )
            for sets, first, policy in self.tables
        ]
        addresses, legal = np.array([page.address for page in pages]), Buffer(4 * game.model.most_actions)
        book = _Book(addresses.ctypes.data, round(len(pages) ** 0.5), legal.address)
        return Player(
            Mind(choose=_choose.address, memory=book.address), (self, book, pages, addresses, legal)
        )

    def probabilities(self, state: State, seat: int | None = None) -> dict[int, float]:
        """The chance of each legal action of a seat, by default the mover."""
        if not (actions := state.legal_actions(seat)):
            return {}
        player, own = self.player(state.game, 0), state.copy()
        player.mind.seat = state.header.mover if seat is None else seat
        if not (address := entry(_chances)(player.mind, state.game.model, own.header)):
            return dict.fromkeys(actions, 1 / len(actions))
        return dict(zip(actions, (ctypes.c_double * len(actions)).from_address(address), strict=True))


@kernel
def _chances(mind: Mind, model: Model, state: Header) -> int:
    """The address of the chances of the seat's legal actions, or 0 if they are not known."""
    # In the tree, seats choose one after another. The earlier choices stay secret, so any will do.
    while state.mover != mind.seat and state.also_moving >> mind.seat & 1:
        step(model, state, random_action(model, state, state.mover, mind.stream))
    book = view(mind.memory, _Book)
    if max(state.materials[0], state.materials[1]) >= book.materials:
        return 0
    pages = array_at(book.pages, book.materials**2, np.int64)
    page = view(pages[state.materials[0] * book.materials + state.materials[1]], _Page)
    prints = array_at(page.prints, page.mask + 1, np.int64)
    sets = Index(prints, array_at(page.slots, page.mask + 1, np.int32), page.mask, prints)
    number = sets.slots[slot_of(sets, set_print(model, state, mind.seat))]
    if number == ABSENT:
        return 0
    first = array_at(page.first, number + 2, np.int32)
    is_alike = first[number + 1] - first[number] == legal_actions(model, state, mind.seat, book.legal)
    return int(page.policy + 8 * first[number]) if is_alike else 0


@entry
def _choose(mind: Mind, model: Model, state: Header) -> int:
    address = _chances(mind, model, state)
    if not address:
        return random_action(model, state, mind.seat, mind.stream)
    legal = view(mind.memory, _Book).legal
    count = legal_actions(model, state, mind.seat, legal)
    chances, left, place = array_at(address, count, np.float64), uniform(mind.stream), 0
    while place < count - 1 and left >= chances[place]:
        left, place = left - chances[place], place + 1
    return int(array_at(legal, count, np.int32)[place])
