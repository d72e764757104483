"""What happened inside recorded episodes, found by playing their actions again.

That costs one step for each tick, where an agent uses thousands. So the playing loop records only actions.
"""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ludolab.arena.match import Episode, begin
from ludolab.core import model as forward
from ludolab.core.events import TALLY_COLUMNS, EventLog
from ludolab.core.game import Game
from ludolab.core.model import EVERYONE, WIN, Header, Model, Thing
from ludolab.core.native import kernel, routine
from ludolab.core.pointers import address_of, peek, view
from ludolab.core.progress import Progress
from ludolab.core.records import I64, Address, Buffer, Record, dtype_of
from ludolab.core.streams import Stream, child_seed


@dataclass(frozen=True)
class Trace:
    """One episode. A moment is the state before a step, or the last state."""

    movers: NDArray[np.int8]  # [step]
    choices: NDArray[np.int32]  # [step]: the mover's number of legal actions, or seat 0's
    scores: NDArray[np.float64]  # [moment, seat]
    places: NDArray[np.int32]  # [moment, seat]: the avatar's cell, or -1
    fired: NDArray[np.int32]  # [rule, 1 + seat]
    things: NDArray[np.int64]  # how many there were at the start, halfway and at the end

    @property
    def turns(self) -> NDArray[np.intp]:
        """The moments at which a turn (a run of one seat's moves, or a tick) begins, then the last."""
        begins = (np.diff(self.movers, prepend=-2) != 0) | (self.movers == EVERYONE)
        return np.append(np.flatnonzero(begins), len(self.movers))


class _Workspace(Record):
    """The buffers in which an episode is played again."""

    model: Model
    episode: Episode
    state: Address
    spare: Address
    listing: Address
    log: EventLog
    stream: Stream
    max_ticks: I64
    stop: Address


class Recording(NamedTuple):
    """Everything needed to play an episode again."""

    game: Game  # on the episode's level
    seed: int
    materials: tuple[int, ...]
    actions: NDArray[np.int32]

    @contextlib.contextmanager
    def workspace(self) -> Iterator[_Workspace]:
        model = self.game.model
        listing = max(4 * model.most_actions, dtype_of(Thing).itemsize * model.most_things)
        memory = [Buffer(size) for size in (model.capacity, model.capacity, listing)]
        workspace = _Workspace(
            model, Episode(self.seed, self.materials), *(buffer.address for buffer in memory)
        )
        yield workspace


def recordings(game: Game, episodes: pl.DataFrame) -> list[Recording]:
    """The rows of a table that was played with `actions=True`."""
    materials = episodes.select(r"^material_\d$").rows() or [()] * len(episodes)
    ends = np.cumsum(episodes["ticks"].to_numpy())
    actions = np.split(np.array(episodes["actions"].explode().drop_nulls(), np.int32), ends[:-1])
    levels = [game.levels[level] for level in episodes["level"]]
    return list(map(Recording, levels, episodes["seed"], materials, actions))


def trace(recording: Recording) -> Trace:
    game, steps = recording.game, len(recording.actions)
    found = Trace(
        movers=np.empty(steps, np.int8),
        choices=np.empty(steps, np.int32),
        scores=np.empty((steps + 1, game.players)),
        places=np.empty((steps + 1, game.players), np.int32),
        fired=np.zeros((len(game.rules), TALLY_COLUMNS), np.int32),
        things=np.zeros(3, np.int64),
    )
    with recording.workspace() as workspace:
        workspace.log.tally = found.fired.ctypes.data
        _retrace(
            workspace.address,
            recording.actions,
            found.movers,
            found.choices,
            found.scores,
            found.places,
            found.things,
        )
    return found


@routine
def _retrace(
    address: int,
    actions: NDArray[np.int32],
    movers: NDArray[np.int8],
    choices: NDArray[np.int32],
    scores: NDArray[np.float64],
    places: NDArray[np.int32],
    things: NDArray[np.int64],
) -> None:
    workspace = view(address, _Workspace)
    model, state, last = workspace.model, view(workspace.state, Header), len(actions)
    state.log = address_of(workspace.log)
    begin(model, state, workspace.episode)
    for moment in range(last + 1):
        for seat in range(model.players):
            scores[moment, seat] = forward.score(model, state, seat)
            places[moment, seat] = forward.place(model, state, seat)
        for stage in range(3):
            if moment == last * stage // 2:
                things[stage] = forward.list_things(model, state, workspace.listing)
        if moment < last:
            movers[moment] = state.mover
            choices[moment] = forward.legal_actions(model, state, max(state.mover, 0), workspace.listing)
            forward.step(model, state, actions[moment])


class Forecast(NamedTuple):
    """A request for random roll-outs from some moments of an episode."""

    recording: Recording
    moments: NDArray[np.intp]  # rising
    rollouts: int
    max_ticks: int


def forecast(request: Forecast, progress: Progress) -> NDArray[np.int32]:
    """Counts [moment, outcome] of roll-outs: the wins of each seat or team, then the rest."""
    recording = request.recording
    outcomes = np.zeros((len(request.moments), recording.game.players + 1), np.int32)
    with recording.workspace() as workspace:
        workspace.stream.state = child_seed(recording.seed, "forecast")
        workspace.max_ticks, workspace.stop = request.max_ticks, progress.stop.address
        _forecast(workspace.address, recording.actions, request.moments, request.rollouts, outcomes)
    progress.advance()
    return outcomes


@routine
def _forecast(
    address: int,
    actions: NDArray[np.int32],
    moments: NDArray[np.intp],
    rollouts: int,
    outcomes: NDArray[np.int32],
) -> None:
    workspace = view(address, _Workspace)
    model, state, future = workspace.model, view(workspace.state, Header), view(workspace.spare, Header)
    state.log = 0
    begin(model, state, workspace.episode)
    for index in range(len(moments)):
        while state.tick < moments[index]:
            forward.step(model, state, actions[state.tick])
        for _ in range(rollouts):
            if peek(workspace.stop):
                return
            forward.fork_state(state, workspace.stream, future)
            while not future.ending and future.tick < workspace.max_ticks:
                forward.step(model, future, forward.random_move(model, future, workspace.stream))
            outcomes[index, _outcome(model, future)] += not forward.has_fault(future)


@kernel
def _outcome(model: Model, state: Header) -> int:
    """The first seat among the winners stands for them all, as it does for a team."""
    for seat in range(model.players):
        if state.results[seat] == WIN:
            return seat
    return model.players
