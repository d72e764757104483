"""The native loop that plays episodes."""

import functools
from typing import Annotated

import numpy as np

from ludolab.core.model import (
    EVERYONE,
    FAULT,
    MAX_PLAYERS,
    ONGOING,
    Header,
    Model,
    has_fault,
    joint,
    observe,
    payoff,
    score,
    start,
    step,
)
from ludolab.core.native import entry, kernel
from ludolab.core.player import GAVE_UP, Mind, choose
from ludolab.core.pointers import array_at, peek, view
from ludolab.core.records import F64, I8, I16, I32, I64, Address, Record, dtype_of
from ludolab.core.streams import Stream, bits, split

SEED_BITS = 48  # a seed of this size is exact in JSON and in spreadsheets
_AGENTS_SALT = 0x5851F42D4C957F2D  # keeps the agents' streams apart from the game's own


class Episode(Record):
    """The caller sets the seed and materials, and playing fills in the rest."""

    seed: I64
    materials: Annotated[list[I16], MAX_PLAYERS]
    ticks: I32
    fault: I32  # the code of the last fault that it met
    faults: I8  # attempts that ended in one
    ending: I8
    results: Annotated[list[I8], MAX_PLAYERS]
    figures: Annotated[list[F64], 2 * MAX_PLAYERS]  # each seat's score, then its payoff


@functools.cache
def episode_dtype(players: int) -> np.dtype[np.void]:
    """For arrays of episodes, which leave off the figures of the seats that nobody has."""
    fields = dtype_of(Episode).descr
    return np.dtype([*fields[:-1], ("figures", np.float64, (players, 2))])


class Match(Record):
    """One thread's players, and the memory in which they play."""

    minds: Annotated[list[Address], MAX_PLAYERS]
    state: Address
    seen: Address  # the copy that an agent gets
    next_action: Address  # where to record the next action taken, or 0
    max_ticks: I64
    attempts: I64  # at an episode that ends in a fault, each on a new seed. 0 keeps such an episode as it is.
    stop: Address
    seeds: Stream
    failed_seat: I64  # of the agent that gave up, if one did


@kernel
def begin(model: Model, state: Header, episode: Episode) -> None:
    state.chance.state = episode.seed
    state.tape = 0
    for seat in range(MAX_PLAYERS):
        state.materials[seat] = episode.materials[seat]
    start(model, state)


@kernel
def _ask(model: Model, match: Match, state: Header, seat: int) -> int:
    mind = view(match.minds[seat], Mind)
    if mind.blind:
        return choose(mind, model, state)
    seen = view(match.seen, Header)
    observe(model, state, seat, mind.stream, seen)
    return choose(mind, model, seen)


@kernel
def _next_move(model: Model, match: Match, state: Header) -> int:
    together = state.mover == EVERYONE
    move = 0
    for index in range(model.players if together else 1):
        seat = index if together else state.mover
        action = _ask(model, match, state, seat)
        if action == GAVE_UP:
            match.failed_seat = seat
            return GAVE_UP
        move = joint(move, index, action)
    return move


@kernel
def _play(model: Model, match: Match, episode: Episode) -> bool:
    """False if the episode was stopped, or an agent failed."""
    state = view(match.state, Header)
    state.log = 0
    begin(model, state, episode)
    match.seeds.state = episode.seed ^ _AGENTS_SALT
    for seat in range(model.players):
        mind = view(match.minds[seat], Mind)
        mind.seat, mind.moves, mind.stop = seat, 0, match.stop
        split(match.seeds, mind.stream)

    while not state.ending and state.tick < match.max_ticks:
        move = _next_move(model, match, state)
        if move == GAVE_UP or peek(match.stop):
            return False
        if match.next_action:
            array_at(match.next_action, 1, np.int32)[0] = move
            match.next_action += 4
        step(model, state, move)

    episode.ticks, episode.ending = state.tick, state.ending
    for seat in range(model.players):
        episode.results[seat] = state.results[seat]
        points = np.nan if has_fault(state) else score(model, state, seat)
        worth = payoff(model, state, seat) if state.ending and not has_fault(state) else np.nan
        episode.figures[2 * seat], episode.figures[2 * seat + 1] = points, worth
        if not has_fault(state) and (np.isnan(points) or (state.ending and np.isnan(worth))):
            state.ending = FAULT
    if has_fault(state):
        episode.ending, episode.fault = state.ending, state.fault
        episode.faults += 1
        for seat in range(model.players):
            episode.results[seat] = ONGOING
            episode.figures[2 * seat] = episode.figures[2 * seat + 1] = np.nan
    return True


@entry
def play_episodes(model: Model, match: Match, episodes: int, stride: int, count: int) -> int:
    """Play an array of `episode_dtype`. Returns how many were played out."""
    for index in range(count):
        episode, first_action = view(episodes + index * stride, Episode), match.next_action
        while True:
            if not _play(model, match, episode):
                return index
            if not match.attempts or not has_fault(view(match.state, Header)):
                break
            if episode.faults == match.attempts:
                return index
            episode.seed, match.next_action = bits(match.seeds) >> np.uint64(64 - SEED_BITS), first_action  # type: ignore[assignment]
    return count
