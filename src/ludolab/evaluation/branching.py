"""The native loop of the experiment that bars an option.

An episode with a bar is the same as one without, until the player first wants the barred option. So each
episode is played once, and at each such moment a branch is played to its end with the same luck. Episodes in
which a player never wants an option then add no noise to its worth, and cost nothing.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from ludolab.arena.episodes import default_max_ticks
from ludolab.core.features import MOST_PARTIES
from ludolab.core.game import Game
from ludolab.core.model import (
    MAX_PLAYERS,
    NO_ACTION,
    WIN,
    Header,
    Model,
    are_allies,
    copy_state,
    has_fault,
    legal_actions,
    observe,
    outcome,
    random_action,
    start,
    step,
)
from ludolab.core.native import entry, kernel
from ludolab.core.player import Agent, Mind, choose
from ludolab.core.pointers import array_at, peek, view
from ludolab.core.progress import Progress
from ludolab.core.records import F32, F64, I16, I32, I64, Address, Buffer, Record, dtype_of
from ludolab.core.streams import Stream, below, split, uniform
from ludolab.evaluation.barring import (
    NO_OPTION,
    PARTY_BYTES,
    Bar,
    BarredModel,
    Belonging,
    Option,
    find_options,
)


class Trial(Record):
    """What one option meant to one seat in one episode."""

    offered: I16  # 1 if it was ever legal beside something else
    forced: I16  # 1 if nothing else was legal at some time
    uses: I16
    ended: I16  # 1 if a use of it was the episode's last move
    substitute: I16  # the option of the same sort that was chosen in its place
    ticks: I32  # of its branch, or 0 if there was none
    loss: F32  # the side's share of the win in the episode, less that in the branch


_TRIAL_BYTES = dtype_of(Trial).itemsize


class _Line(Record):
    """A line of play: its state, and all that its players draw from and count."""

    state: Address
    streams: Annotated[list[Address], MAX_PLAYERS]
    moves: Annotated[list[I64], MAX_PLAYERS]


class _Workspace(Record):
    mind: Address  # it takes every seat in the main lines,
    adapted: Address  # and this one in the branches
    blunders: Annotated[list[F64], MAX_PLAYERS]
    armies: Annotated[list[I64], MAX_PLAYERS]  # each seat's material, or -1 to draw it
    materials: I64
    opening: I64  # the first move of every main line, or NO_ACTION
    barred_model: Address
    bar: Address
    options: I64
    quotas: Address
    max_ticks: I64
    stop: Address
    stream: Stream
    main: _Line
    branch: _Line
    seen: Address
    legal: Address
    parties: Address
    found: Belonging
    counts: Address  # of the legal actions that belong to each option
    blundered: I64
    trials: Address  # of the present episode, by [seat, option]
    ticks: I64  # of all main lines


@kernel
def _trial(work: _Workspace, seat: int, option: int) -> Trial:
    return view(work.trials + (seat * work.options + option) * _TRIAL_BYTES, Trial)


@kernel
def _share(model: Model, state: Header, seat: int) -> float:
    """The share of the win that goes to a seat's side. With no rival, that is 1 for a win."""
    best, winners, allies, rivals = -1, 0, 0, 0
    for other in range(model.players):
        best = max(best, outcome(state, other))
        rivals += not are_allies(model, seat, other)
    for other in range(model.players):
        winners += outcome(state, other) == best
        allies += outcome(state, other) == best and are_allies(model, seat, other)
    if has_fault(state):
        return np.nan
    return allies / winners if rivals else 1.0 * (state.results[seat] == WIN)


@kernel
def _ask(work: _Workspace, model: Model, line: _Line, mind: Mind) -> int:
    state, seen = view(line.state, Header), view(work.seen, Header)
    seat = state.mover
    mind.seat, mind.moves, mind.stop = seat, line.moves[seat], work.stop
    # Each move has a stream of its own, so that two lines keep the same luck after they have parted.
    work.stream.state = line.streams[seat] + line.moves[seat] * 0x2545F4914F6CDD1D
    split(work.stream, mind.stream)
    work.blundered = uniform(work.stream) < work.blunders[seat]
    if work.blundered:
        return random_action(model, state, seat, mind.stream)
    observe(model, state, seat, mind.stream, seen)
    return choose(mind, model, seen)


@kernel
def _play_branch(work: _Workspace, model: Model, seat: int, option: int, sort: int) -> None:
    bar, line, trial = view(work.bar, Bar), work.branch, _trial(work, seat, option)
    state = view(line.state, Header)
    copy_state(view(work.main.state, Header), state)
    for other in range(model.players):
        line.streams[other], line.moves[other] = work.main.streams[other], work.main.moves[other]
    bar.barred, bar.seat = option, seat
    while not state.ending and state.tick < work.max_ticks and not peek(work.stop):
        mover, mind = state.mover, view(work.adapted, Mind)
        action = _ask(work, view(work.barred_model, Model) if mover == seat else model, line, mind)
        if not trial.ticks:
            find_options(bar, state, action, work.parties, work.found)
            trial.substitute = work.found.kind if sort else work.found.action
        step(model, state, action)
        line.moves[mover] += 1
        trial.ticks += 1
    trial.loss = -_share(model, state, seat)


@kernel
def _note_offers(work: _Workspace, model: Model, state: Header) -> int:
    """Count the legal actions of each option. Returns the number of all legal actions."""
    count, found = legal_actions(model, state, state.mover, work.legal), work.found
    counts = array_at(work.counts, work.options + 1, np.int32)  # the last is for NO_OPTION
    counts[:] = 0
    for action in array_at(work.legal, count, np.int32):
        find_options(view(work.bar, Bar), state, action, work.parties, found)
        for option in (found.action, found.kind, found.opening):
            counts[option] += 1
    for option in range(work.options):
        _trial(work, state.mover, option).offered |= 0 < counts[option] < count
        _trial(work, state.mover, option).forced |= counts[option] == count
    return count


@kernel
def _must_open(work: _Workspace, model: Model, state: Header) -> bool:
    is_legal = False
    if state.tick == 0 and work.opening != NO_ACTION:
        for action in array_at(work.legal, legal_actions(model, state, state.mover, work.legal), np.int32):
            is_legal |= action == work.opening
    return is_legal


@kernel
def _play_episode(work: _Workspace, model: Model, number: int) -> None:
    line, found, quotas = work.main, work.found, array_at(work.quotas, work.options, np.int64)
    state, counts = view(line.state, Header), array_at(work.counts, work.options, np.int32)
    split(work.stream, state.chance)
    state.tape = state.log = 0
    for seat in range(model.players):
        drawn = below(work.stream, work.materials)
        state.materials[seat] = drawn if work.armies[seat] < 0 else work.armies[seat]
        line.streams[seat], line.moves[seat] = below(work.stream, 2**30) << 32 | below(work.stream, 2**30), 0
    start(model, state)
    while not state.ending and state.tick < work.max_ticks and not peek(work.stop):
        seat = state.mover
        action = _ask(work, model, line, view(work.mind, Mind))
        if _must_open(work, model, state):
            action, work.blundered = work.opening, 0
        count = 0 if work.blundered else _note_offers(work, model, state)  # a blunder is no choice
        find_options(view(work.bar, Bar), state, action, work.parties, found)
        chosen = found.action, found.kind, found.opening
        for sort in range(3):
            option = chosen[sort]
            if option != NO_OPTION and count and counts[option] < count:
                trial = _trial(work, seat, option)
                if not trial.uses and number < quotas[option]:
                    _play_branch(work, model, seat, option, sort)
                trial.uses = min(trial.uses + 1, 2**14)
        step(model, state, action)
        line.moves[seat] += 1
        for option in chosen:
            if option != NO_OPTION and state.ending:
                _trial(work, seat, option).ended = 1
    work.ticks += state.tick
    for seat in range(model.players):
        for option in range(work.options):
            trial = _trial(work, seat, option)
            trial.loss += _share(model, state, seat) if trial.ticks else 0.0


@entry
def _play_episodes(work: _Workspace, model: Model, seeds: int, count: int, shares: int) -> None:
    for number in range(count):
        work.stream.state = array_at(seeds, count, np.int64)[number]
        _play_episode(work, model, number)
        for seat in range(model.players):
            share = _share(model, view(work.main.state, Header), seat)
            array_at(shares, count * model.players, np.float64)[number * model.players + seat] = share
        work.trials += model.players * work.options * _TRIAL_BYTES


@dataclass(frozen=True)
class Batch:
    """Episodes for one worker. The players must be native, and remember nothing between moves."""

    game: Game  # on one level
    options: list[Option]
    player: Agent
    adapted: Agent | None  # takes over in each branch
    blunders: tuple[float, ...]  # each seat's share of random moves
    armies: tuple[int, ...] | None
    max_ticks: int | None
    seed: int
    episodes: int
    quotas: NDArray[np.int64]  # for each option: so many of the first episodes get its branches
    opening: int = NO_ACTION  # a first move that is forced, except in the branch that bars it


def play_batch(batch: Batch, progress: Progress) -> tuple[NDArray[np.void], NDArray[np.float64], int]:
    """Returns trials [episode, seat, option], shares of wins [episode, seat], and the episodes' ticks."""
    game, model, barred = batch.game, batch.game.model, BarredModel(batch.game, batch.options)
    player = batch.player.player(game, 1)
    adapted = batch.adapted.player(game, 1) if batch.adapted else player
    trials = np.zeros((batch.episodes, game.players, len(batch.options)), dtype_of(Trial))
    shares = np.zeros((batch.episodes, game.players))
    seeds = np.random.PCG64(batch.seed).random_raw(batch.episodes)
    sizes = *[model.capacity] * 3, 4 * model.most_actions, MOST_PARTIES * PARTY_BYTES
    memory = [Buffer(size) for size in (*sizes, 4 * len(batch.options) + 4)]
    work = _Workspace(
        mind=player.mind.address,
        adapted=adapted.mind.address,
        materials=max(len(game.materials), 1),
        opening=batch.opening,
        barred_model=barred.model.address,
        bar=barred.bar.address,
        options=len(batch.options),
        quotas=batch.quotas.ctypes.data,
        max_ticks=batch.max_ticks or default_max_ticks(game),
        stop=progress.stop.address,
        trials=trials.ctypes.data,
    )
    work.main.state, work.branch.state, work.seen, work.legal, work.parties, work.counts = (
        one.address for one in memory
    )
    work.blunders[: game.players] = batch.blunders
    work.armies[: game.players] = batch.armies or [-1] * game.players
    _play_episodes(work, model, seeds.ctypes.data, batch.episodes, shares.ctypes.data)
    return trials, shares, work.ticks
