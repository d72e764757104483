"""What all agents that look ahead share: working memory, and steps taken from one seat's point of view."""

import functools
import random
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ludolab.core.game import Game, State
from ludolab.core.model import (
    EVERYONE,
    NO_ACTION,
    NOBODY,
    Header,
    Model,
    are_allies,
    fork_state,
    joint,
    legal_actions,
    outcome,
    random_action,
    score,
    step,
)
from ludolab.core.native import Entry, kernel
from ludolab.core.player import Mind, Player
from ludolab.core.pointers import array_at, view
from ludolab.core.records import Address, Buffer, Record
from ludolab.core.streams import Stream, below

DECISIVE = 1e9  # the worth of a win, which outweighs any score
_PROBE_STEPS = 200


class Scratch(Record):
    """Memory for one state and one list of actions. An agent's memory is a record with a field `scratch`."""

    state: Address
    actions: Address


class Memory(Record):
    """Of an agent that needs nothing more."""

    scratch: Scratch


def raw_memory(size: int) -> NDArray[np.uint8]:
    """Raw memory. Its pages cost nothing until they are touched."""
    memory: NDArray[np.uint8] = Buffer(size).bytes
    return memory


def allocate(record: Any, game: Game, arrays: Mapping[str, NDArray[Any]]) -> object:
    """As `point_at`, for a record that also needs scratch memory."""
    actions = np.empty(game.model.most_actions, np.int32)
    scratch: dict[str, NDArray[Any]] = {
        "scratch.state": raw_memory(game.model.capacity),
        "scratch.actions": actions,
    }
    return point_at(record, {**scratch, **arrays})


def point_at(record: Any, arrays: Mapping[str, NDArray[Any]]) -> object:
    """Point each field (`name` or `part.name`) at its array. The result owns the memory, so keep it."""
    for path, array in arrays.items():
        *parts, field = path.split(".")
        setattr(functools.reduce(getattr, parts, record), field, array.ctypes.data)
    return record, arrays


def new_player(
    choose: Entry[..., int], game: Game, budget: int, record: Any, /, **arrays: NDArray[Any]
) -> Player:
    """A player whose memory is the record, with its fields pointing at the arrays."""
    mind = Mind(choose=choose.address, budget=budget, memory=record.address)
    return Player(mind, keeps=allocate(record, game, arrays))


@kernel
def aligned(size: int) -> int:
    """The bytes that a state of this size takes in a row of states."""
    return (size + 15) & -16


@kernel
def copy_of(scratch: Scratch, state: Header, stream: Stream) -> Header:
    """A copy of a state in the scratch memory, with fresh chance."""
    copy = view(scratch.state, Header)
    fork_state(state, stream, copy)
    return copy


@kernel
def legal_list(scratch: Scratch, model: Model, state: Header, seat: int) -> NDArray[np.int32]:
    """The seat's legal actions, which the next call overwrites."""
    return array_at(scratch.actions, legal_actions(model, state, seat, scratch.actions), np.int32)


@kernel
def is_legal(scratch: Scratch, model: Model, state: Header, seat: int, action: int) -> bool:
    legal = action == model.idle != NO_ACTION
    for choice in legal_list(scratch, model, state, seat):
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
    """Take the mover's action in a seat's search. Those who move together with the seat do so at random.

    So the seat sees what its action does, and is the next to choose, wherever it comes in the order of seats.
    """
    if state.mover == EVERYONE and model.players > 1:
        action = joint(0, seat, action)
        for other in range(model.players):
            if other != seat:
                action = joint(action, other, random_action(model, state, other, stream))
    others_follow = state.mover == seat and state.also_moving != 0
    step(model, state, action)
    while not state.ending and (others_follow or state.also_moving >> seat & 1):
        others_follow = others_follow and state.also_moving != 0
        step(model, state, random_action(model, state, state.mover, stream))


@kernel
def known_score(model: Model, state: Header, seat: int) -> float:
    """The score as a guide to search. One that cannot be worked out guides nowhere."""
    points = score(model, state, seat)
    return 0.0 if np.isnan(points) else points


@kernel
def lead(model: Model, state: Header, seat: int) -> float:
    """The seat's score, less that of its best rival where one side's gain is another's loss."""
    own, best = known_score(model, state, seat), -np.inf
    for other in range(0 if model.type.general_sum else model.players):
        if not are_allies(model, seat, other):
            best = max(best, known_score(model, state, other))
    return own - best if best > -np.inf else own


@kernel
def state_value(model: Model, state: Header, seat: int) -> float:
    """A state's value to the paper's controllers: the result first, then the score."""
    return DECISIVE * outcome(state, seat) + known_score(model, state, seat)


@kernel
def clear(address: int, size: int) -> None:
    memory = array_at(address, size, np.uint8)
    for index in range(size):
        memory[index] = 0


def _random_play(game: Game) -> Iterator[State]:
    """One state, after each step of a short episode, from its start until just before its end."""
    state, chooser = game.start(), random.Random(0)
    while not state.is_over and state.tick < _PROBE_STEPS:
        yield state
        state.step(*(chooser.choice(state.legal_actions(seat)) for seat in state.movers))


@functools.lru_cache(maxsize=8)  # each new player asks
def keeps_score(game: Game) -> bool:
    """Whether random play changes the score before the game is over."""
    opening = game.start().scores
    return any(state.scores != opening for state in _random_play(game))


@functools.lru_cache(maxsize=8)
def scenery(game: Game) -> tuple[bool, ...]:
    """For each kind, whether random play leaves all of that kind that nobody owns as it was at the start."""
    if not game.model.columns:
        return (False,) * len(game.kinds)

    def places(state: State) -> set[tuple[int, float, float]]:
        things = state.things()
        return set(things[things["owner"] == NOBODY][["kind", "x", "y"]].tolist())

    opening = places(game.start())
    sampled = (state for state in _random_play(game) if state.tick.bit_count() == 1)
    changed = {kind for state in sampled for kind, _, _ in places(state) ^ opening}
    return tuple(kind not in changed for kind in range(len(game.kinds)))
