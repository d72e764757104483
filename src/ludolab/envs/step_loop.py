"""The native loop of every environment. It steps or restarts many games, and works out their rewards."""

import ctypes
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from ludolab.core.model import (
    FAULT,
    FINISHED,
    MAX_PLAYERS,
    ONGOING,
    TIMED_OUT,
    Header,
    Model,
    has_fault,
    outcome,
    payoff,
    score,
    start,
    step,
)
from ludolab.core.native import entry, kernel, routine
from ludolab.core.pointers import address_of, call, copy_bytes, view
from ludolab.core.records import F64, I8, I64, Address, Bool, Record
from ludolab.core.streams import Stream, below, bits
from ludolab.envs.state_pool import PoolLayout

RESTART, WAIT = -1, -2  # the commands that are not moves
RANDOM = -1  # in place of a level or a seed: draw it from the slot's stream
INVALID_MOVES = -1  # a result of `play`


class Slot(Record):
    """One of the games of a batch. It holds no address, so it can be saved by copying it."""

    command: I64  # a move or RESTART; WAIT once it is carried out. A move after the end restarts too.
    next_level: I64  # for the next restart only, or RANDOM
    next_seed: I64
    stream: Stream
    level: I64
    seed: I64
    rewards: Annotated[list[F64], MAX_PLAYERS]  # for the last command
    scores: Annotated[list[F64], MAX_PLAYERS]
    results: Annotated[list[I8], MAX_PLAYERS]
    ending: I8
    restarted: Bool  # by the last command
    ended: Bool  # the game ended or reached `max_ticks`, which `info` reports
    over: Bool  # terminated or truncated
    terminated: Bool
    truncated: Bool


class LevelModel(Record):
    """How to step and observe one level."""

    model: Model
    observe: Address  # an entry (observer, state, out), which returns whether it wrote the observations
    observer: Address  # the record that this entry reads


class Loop(Record):
    slots: Address
    count: I64
    pool: PoolLayout
    level_models: Address
    levels: I64
    observation_bytes: I64  # of one slot
    max_ticks: I64
    max_episode_steps: I64
    time_out_terminates: Bool
    scores_wait: Bool  # until the episode ends, since they could tell a secret
    results_wait: Bool  # likewise, since a player who is out may yet win or be paid
    score_reward: F64
    win_reward: F64
    events: I64  # how many episodes began or ended since this was last set to 0


_SLOT_BYTES, _LEVEL_BYTES = ctypes.sizeof(Slot), ctypes.sizeof(LevelModel)


@kernel
def _slot(loop: Loop, index: int) -> Slot:
    return view(loop.slots + _SLOT_BYTES * index, Slot)


@kernel
def _level(loop: Loop, slot: Slot) -> LevelModel:
    return view(loop.level_models + _LEVEL_BYTES * slot.level, LevelModel)


@kernel
def _copy_state(source: int, target: int) -> None:
    if source != target:
        copy_bytes(target, source, view(source, Header).size)


@kernel
def _restart(loop: Loop, slot: Slot, state: Header) -> None:
    level, seed = below(slot.stream, loop.levels), np.int64(bits(slot.stream) >> np.uint64(16))
    slot.level = level if slot.next_level == RANDOM else slot.next_level
    slot.seed = seed if slot.next_seed == RANDOM else slot.next_seed  # type: ignore[assignment]
    slot.next_level = slot.next_seed = RANDOM
    for seat in range(MAX_PLAYERS):
        slot.scores[seat], slot.results[seat] = 0.0, ONGOING
    state.chance.state = slot.seed
    start(_level(loop, slot).model, state)


@kernel
def _record_rewards(loop: Loop, slot: Slot, state: Header) -> None:
    """A step that meets a fault was not carried out, so it pays nothing and changes no score or result."""
    model = _level(loop, slot).model
    is_last = state.ending != ONGOING or state.tick >= loop.max_ticks
    for seat in range(model.players):
        slot.rewards[seat] = score(model, state, seat)  # held here until all are known to be valid
        is_paid = state.ending != ONGOING and not has_fault(state)
        if not has_fault(state) and (
            np.isnan(slot.rewards[seat]) or (is_paid and np.isnan(payoff(model, state, seat)))
        ):
            state.ending = FAULT
    for seat in range(model.players):
        points, result, reward = slot.rewards[seat], state.results[seat], 0.0
        if not has_fault(state) and (is_last or slot.restarted or not loop.scores_wait):
            reward += loop.score_reward * (points - slot.scores[seat])
            slot.scores[seat] = points
        if not has_fault(state) and result != slot.results[seat] and (state.ending or not loop.results_wait):
            reward += loop.win_reward * (payoff(model, state, seat) if state.ending else outcome(state, seat))
            slot.results[seat] = result
        slot.rewards[seat] = 0.0 if slot.restarted else reward


@kernel
def _record_ending(loop: Loop, slot: Slot, state: Header) -> None:
    slot.ending, slot.ended = state.ending, state.ending != ONGOING or state.tick >= loop.max_ticks
    slot.terminated = state.ending == FINISHED or (state.ending == TIMED_OUT and loop.time_out_terminates)
    # Like Gymnasium's TimeLimit wrapper, `max_episode_steps` truncates even a step that terminates.
    slot.truncated = (slot.ended and not slot.terminated) or state.tick >= loop.max_episode_steps
    slot.over = slot.terminated or slot.truncated


@entry
def run(loop: Loop, out: int, first: int) -> int:
    """Carry out the commands from the slot `first` on, and write the observations to the array at `out`.

    It stops at a slot whose state has outgrown the pool, or cannot be observed yet. Returns how many slots
    are left, including that one.
    """
    pool = loop.pool
    state = view(pool.working, Header)
    for index in range(first, loop.count):
        slot, stored = _slot(loop, index), pool.first + pool.stride * index
        _copy_state(stored, pool.working)
        if slot.command != WAIT:
            slot.restarted = slot.over or slot.command == RESTART
            if slot.restarted:
                _restart(loop, slot, state)
            else:
                step(_level(loop, slot).model, state, slot.command)
            _record_rewards(loop, slot, state)
            _record_ending(loop, slot, state)
            slot.command = WAIT
            loop.events += slot.restarted or slot.over
            if state.size > pool.stride:
                return loop.count - index
            _copy_state(pool.working, stored)
        level, observations = _level(loop, slot), out + loop.observation_bytes * index
        if level.observe and not call(level.observe, (level.observer, state, observations)):
            return loop.count - index
    return 0


@routine
def play(
    run_address: int, loop_address: int, moves: NDArray[np.int64], bound: int, out: NDArray[np.uint8]
) -> int:
    """Give each slot its move and call `run`. Returns INVALID_MOVES unless 0 <= move < bound for all.

    NumPy would take longer to check a few moves than it takes to play them.
    """
    loop = view(loop_address, Loop)
    for move in moves:
        if not 0 <= move < bound:
            return INVALID_MOVES
    for index, move in enumerate(moves):
        _slot(loop, index).command = move
    loop.events = 0
    return call(run_address, (loop, address_of(out), 0))
