"""What all agents that look ahead share: working memory, and steps taken from one seat's point of view."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ludolab.core.game import Game
from ludolab.core.model import (
    EVERYONE,
    LOSS,
    NO_ACTION,
    WIN,
    Header,
    Model,
    copy_state,
    joint,
    legal_actions,
    random_action,
    score,
    step,
)
from ludolab.core.native import Entry, kernel
from ludolab.core.player import Mind, Player
from ludolab.core.pointers import array_at, view
from ludolab.core.records import Address, Buffer, Record
from ludolab.core.streams import Stream, below, split

DECISIVE = 1e9  # the worth of a win, which outweighs any score


class Room(Record):
    """Space for one state and one list of actions. An agent's memory is a record with a field `room`."""

    state: Address
    actions: Address


class Memory(Record):
    """Of an agent that needs nothing more."""

    room: Room


def space(size: int) -> NDArray[np.uint8]:
    """Raw memory. Its pages cost nothing until they are touched."""
    memory: NDArray[np.uint8] = Buffer(size).bytes
    return memory


def furnish(record: Any, game: Game, arrays: Mapping[str, NDArray[Any]]) -> object:
    """Give a record a room, and point each field (`name` or `part.name`) at its array. Keep the result."""
    actions = np.empty(game.model.most_actions, np.int32)
    arrays = {"room.state": space(game.model.capacity), "room.actions": actions, **arrays}
    for path, array in arrays.items():
        *parts, field = path.split(".")
        setattr(functools.reduce(getattr, parts, record), field, array.ctypes.data)
    return record, arrays


def equip(choose: Entry[..., int], game: Game, budget: int, record: Any, /, **arrays: NDArray[Any]) -> Player:
    """A player whose memory is the record, furnished."""
    mind = Mind(choose=choose.address, budget=budget, memory=record.address)
    return Player(mind, keeps=furnish(record, game, arrays))


@kernel
def aligned(size: int) -> int:
    """The bytes that a state of this size takes in a row of states."""
    return (size + 15) & -16


@kernel
def copy_of(room: Room, state: Header, stream: Stream) -> Header:
    """A copy of a state in the room, with fresh chance."""
    copy = view(room.state, Header)
    copy_state(state, copy)
    split(stream, copy.chance)
    return copy


@kernel
def choices(room: Room, model: Model, state: Header, seat: int) -> NDArray[np.int32]:
    """The seat's legal actions, good until the room's next list."""
    return array_at(room.actions, legal_actions(model, state, seat, room.actions), np.int32)


@kernel
def is_legal(room: Room, model: Model, state: Header, seat: int, action: int) -> bool:
    legal = action == model.idle != NO_ACTION
    for choice in choices(room, model, state, seat):
        legal |= choice == action
    return legal


@kernel
def shuffle(actions: NDArray[np.int32], stream: Stream) -> None:
    """Breaks ties fairly, and makes a fair sample of the first few where the budget allows no more."""
    for last in range(len(actions) - 1, 0, -1):
        other = below(stream, last + 1)
        actions[last], actions[other] = actions[other], actions[last]


@kernel
def to_move(state: Header, seat: int) -> bool:
    return state.mover == seat or state.mover == EVERYONE


@kernel
def advance(model: Model, state: Header, seat: int, action: int, stream: Stream) -> None:
    """Take one step with the seat's action. Whoever moves at the same time does so at random."""
    if state.mover == EVERYONE and model.players > 1:
        action = joint(0, seat, action)
        for other in range(model.players):
            if other != seat:
                action = joint(action, other, random_action(model, state, other, stream))
    step(model, state, action)


@kernel
def lead(model: Model, state: Header, seat: int) -> float:
    """The seat's score, less that of its best rival in a game of turns."""
    own = score(model, state, seat)
    if model.players == 1 or state.mover == EVERYONE:  # players who move at once may well be allies
        return own
    best = -np.inf
    for other in range(model.players):
        if other != seat:
            best = max(best, score(model, state, other))
    return own - best


@kernel
def verdict(state: Header, seat: int) -> int:
    """1 if the seat has won, -1 if it has lost, else 0."""
    return int(state.results[seat] == WIN) - int(state.results[seat] == LOSS)


@kernel
def worth(model: Model, state: Header, seat: int) -> float:
    """A state's value to the paper's controllers: the result first, then the score."""
    return DECISIVE * verdict(state, seat) + score(model, state, seat)


@kernel
def clear(address: int, size: int) -> None:
    memory = array_at(address, size, np.uint8)
    for index in range(size):
        memory[index] = 0
