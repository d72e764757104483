"""The native loop under every environment: step or restart many games, and pay their rewards."""

import ctypes
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from ludolab.core.model import FINISHED, LOSS, MAX_PLAYERS, WIN, Header, Model, score, start, step
from ludolab.core.native import entry, kernel, routine
from ludolab.core.pointers import address_of, call, copy_bytes, view
from ludolab.core.records import F64, I8, I64, Address, Bool, Record
from ludolab.core.streams import Stream, below, bits
from ludolab.envs.shelf import Places

RESTART, WAIT = -1, -2  # the orders that are not moves
DRAWN = -1  # a level or a seed that is left to the slot's stream
REFUSED = -1  # moves that `play` would not take


class Slot(Record):
    """One game in play. It holds no address, so saving it is a copy."""

    order: I64  # a move or RESTART, and then WAIT. Once the episode is over, a move restarts it too.
    next_level: I64  # for the next restart alone, or DRAWN
    next_seed: I64
    stream: Stream
    level: I64
    seed: I64
    rewards: Annotated[list[F64], MAX_PLAYERS]  # of the last order
    scores: Annotated[list[F64], MAX_PLAYERS]
    results: Annotated[list[I8], MAX_PLAYERS]
    ending: I8
    fresh: Bool  # the last order restarted it
    over: Bool
    terminated: Bool
    truncated: Bool


class Stage(Record):
    """One level."""

    model: Model
    observe: Address  # of an entry (lens, state, out) that says whether it wrote every seat's observation
    lens: Address


class Loop(Record):
    slots: Address
    count: I64
    places: Places
    stages: Address
    levels: I64
    observation_bytes: I64  # of one slot
    max_ticks: I64
    score_reward: F64
    win_reward: F64
    events: I64  # how many episodes began or ended since this was last set to 0


_SLOT_BYTES, _STAGE_BYTES = ctypes.sizeof(Slot), ctypes.sizeof(Stage)


@kernel
def _slot(loop: Loop, index: int) -> Slot:
    return view(loop.slots + _SLOT_BYTES * index, Slot)


@kernel
def _stage(loop: Loop, slot: Slot) -> Stage:
    return view(loop.stages + _STAGE_BYTES * slot.level, Stage)


@kernel
def _move(source: int, target: int) -> None:
    if source != target:
        copy_bytes(target, source, view(source, Header).size)


@kernel
def _restart(loop: Loop, slot: Slot, state: Header) -> None:
    level, seed = below(slot.stream, loop.levels), np.int64(bits(slot.stream) >> np.uint64(16))
    slot.level = level if slot.next_level == DRAWN else slot.next_level
    slot.seed = seed if slot.next_seed == DRAWN else slot.next_seed  # type: ignore[assignment]
    slot.next_level = slot.next_seed = DRAWN
    state.chance.state = slot.seed
    start(_stage(loop, slot).model, state)


@kernel
def _take_stock(loop: Loop, slot: Slot, state: Header) -> None:
    model = _stage(loop, slot).model
    for seat in range(model.players):
        points, result = score(model, state, seat), state.results[seat]
        reward = loop.score_reward * (points - slot.scores[seat])
        if result != slot.results[seat]:
            reward += loop.win_reward * ((result == WIN) - (result == LOSS))
        slot.rewards[seat] = 0.0 if slot.fresh else reward
        slot.scores[seat], slot.results[seat] = points, result
    slot.ending, slot.over = state.ending, state.ending != 0 or state.tick >= loop.max_ticks
    slot.terminated = state.ending == FINISHED
    slot.truncated = slot.over and not slot.terminated


@entry
def run(loop: Loop, out: int, first: int) -> int:
    """Carry out the orders from the slot `first` on, and observe each slot in the array at `out`.

    It stops at a slot whose state has outgrown the shelf, or cannot be observed yet. Returns how many slots
    are left, with that one.
    """
    places = loop.places
    state = view(places.desk, Header)
    for index in range(first, loop.count):
        slot, place = _slot(loop, index), places.first + places.room * index
        _move(place, places.desk)
        if slot.order != WAIT:
            slot.fresh = slot.over or slot.order == RESTART
            if slot.fresh:
                _restart(loop, slot, state)
            else:
                step(_stage(loop, slot).model, state, slot.order)
            _take_stock(loop, slot, state)
            slot.order = WAIT
            loop.events += slot.fresh or slot.over
            if state.size > places.room:
                return loop.count - index
            _move(places.desk, place)
        stage = _stage(loop, slot)
        if stage.observe and not call(
            stage.observe, (stage.lens, state, out + loop.observation_bytes * index)
        ):
            return loop.count - index
    return 0


@routine
def play(
    run_address: int, loop_address: int, moves: NDArray[np.int64], bound: int, out: NDArray[np.uint8]
) -> int:
    """Order a move in each slot and `run`, or return REFUSED unless all are from 0 to below a bound.

    NumPy would take longer to check a few moves than it takes to play them.
    """
    loop = view(loop_address, Loop)
    for move in moves:
        if not 0 <= move < bound:
            return REFUSED
    for index, move in enumerate(moves):
        _slot(loop, index).order = move
    loop.events = 0
    return call(run_address, (loop, address_of(out), 0))
