"""Plays series of episodes, and returns one table with a row for each episode."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ludolab.agents.catalogue import prepared
from ludolab.arena.match import SEED_BITS, Match, episode_dtype, play_episodes
from ludolab.arena.workers import ONE_THREAD, Workers
from ludolab.core.diagnostics import LudolabError, UsageError
from ludolab.core.faults import FaultError, describe_fault
from ludolab.core.forking import require_polars_threads
from ludolab.core.game import ENDINGS, RESULTS, Game
from ludolab.core.model import NOBODY, joint
from ludolab.core.player import DEFAULT_BUDGET, Agent
from ludolab.core.progress import Progress
from ludolab.core.records import Buffer
from ludolab.core.streams import child_seed

CUT_SHORT = "cut short"  # the ending of an episode that reached `max_ticks`; its results stay "ongoing"
ARCADE_TICKS = 800  # as in Nielsen et al.
TURN_BASED_TICKS = 10_000
MAX_TICKS = 10_000_000
MAX_EPISODES = 10_000_000  # their table takes some 2 GB
_LEAST_DRAWS = 5  # for each episode: its seed, then each seat's material. Released seeds follow from this.
_CHUNKS_PER_WORKER = 16
_SLICE_SECONDS = 0.05

Moves = TypeVar("Moves", int, NDArray[np.int32])


class AgentError(LudolabError):
    """An agent raised an exception or chose an illegal action, which is this error's cause."""


@dataclass(frozen=True)
class Series:
    """Episodes with the same agents. Episode i has a seed that depends on `seed` and i alone, and the game's
    levels take turns, so two series with the same seed get the same random draws."""

    game: Game
    agents: tuple[Agent, ...]  # one for each seat
    episodes: int
    seed: int = 0
    # An index for each seat, or an array of them by [episode, seat]. By default, drawn for each episode.
    materials: tuple[int, ...] | NDArray[np.int64] | None = None
    first: int = 0  # the number of the first episode, to extend an earlier series
    mirrored: bool = False  # drawn materials are the same in every seat


@dataclass(frozen=True)
class _Chunk:
    """Episodes on one level, for one worker."""

    game: Game
    agents: tuple[Agent, ...]
    episodes: NDArray[np.void]
    budget: int
    max_ticks: int
    keep_actions: bool
    attempts: int


def default_max_ticks(game: Game) -> int:
    """Where to cut an episode short: never before the game's own time-out."""
    usual = ARCADE_TICKS if game.type.is_real_time else TURN_BASED_TICKS
    return min(max(usual, game.tick_limit or 0), MAX_TICKS)


def require_between(name: str, value: int, low: int, high: int) -> int:
    """An argument as a plain integer, if it is one within bounds."""
    if not isinstance(value, int | np.integer) or not low <= value <= high:
        raise UsageError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}")
    return int(value)


def play(
    series: Sequence[Series],
    *,
    budget: int = DEFAULT_BUDGET,
    max_ticks: int | None = None,
    actions: bool = False,
    attempts: int = 0,
    analysed: bool = True,
    workers: Workers = ONE_THREAD,
    progress: Progress | None = None,
) -> pl.DataFrame:
    """Play every series, advancing `progress` by one for each episode.

    Columns: `series`, `episode`, `level`, `seed`, `ticks`, `ending`; for each seat N `agent_N`, `result_N`,
    `score_N` and, in games that have them, `payoff_N` and `material_N`; and on request `actions`, a joint
    move a tick.

    `faults` counts an episode's attempts that ended in a fault, and `fault` is the code of the last.

    Given `attempts`, an episode that ends in a fault is played again on another seed, so that no row of the
    table has one. If all of an episode's attempts do, this raises `FaultError`.

    Building the table needs none of Polars' threads, so it works in a forked process. Analysing it does need
    them: a caller that only hands the table on passes `analysed=False`.
    """
    if analysed:
        require_polars_threads()
    if max_ticks is not None:
        max_ticks = require_between("max_ticks", max_ticks, 1, MAX_TICKS)
    chunks, labels, dtype = [], [], episode_dtype(max(one.game.players for one in series))
    progress = progress or Progress()
    for index, one in enumerate(series):
        limit = max_ticks or default_max_ticks(one.game)
        agents = tuple(prepared(agent, one.game, budget, progress) for agent in one.agents)
        for level, numbers, episodes in _split(one, workers.width, dtype):
            chunks.append(_Chunk(one.game.levels[level], agents, episodes, budget, limit, actions, attempts))
            labels.append(np.stack(np.broadcast_arrays(index, numbers, level), axis=1))
    played = workers.map(_play_chunk, chunks, progress)

    labelled = np.concatenate(labels)
    order = _order(series, labelled)
    table = _table(
        series,
        labelled[order],
        np.concatenate([_raw(episodes) for episodes, _ in played]).take(order).view(dtype),
    )
    if actions:
        taken = [moves for _, of_chunk in played for moves in of_chunk]
        table.hstack([action_lists([taken[row] for row in order]).alias("actions")], in_place=True)
    return table


def lineup(episodes: pl.DataFrame, row: int = 0) -> tuple[str, ...]:
    """The name of the agent in each seat of one episode."""
    return episodes.select(r"^agent_\d$").row(row)


def joint_move(actions: Iterable[int]) -> int:
    """The actions of the seats that move now, as the one number that an engine takes."""
    return sum(joint(0, index, action) for index, action in enumerate(actions))


def seat_actions(moves: Moves, seat: int) -> Moves:
    """One seat's part of simultaneous moves: what `core.model.joint` put there."""
    return moves >> 8 * seat & 0xFF


def action_lists(actions: Sequence[NDArray[np.int32]]) -> pl.Series:
    lists = pl.List(pl.Int32)
    return pl.Series(actions, dtype=lists).cast(lists)  # Polars makes arrays of equal length an Array


def _raw(records: NDArray[np.void]) -> NDArray[np.void]:
    """Records as plain bytes. NumPy copies those many times faster than it copies field by field."""
    return records.view(f"V{records.itemsize}")


def _split(
    series: Series, width: int, dtype: np.dtype[np.void]
) -> Iterator[tuple[int, NDArray[np.int64], NDArray[np.void]]]:
    """Split a series into chunks: the level, episode numbers and blank records of each."""
    game = series.game
    require_between("episodes", series.episodes, 1, MAX_EPISODES)
    if len(series.agents) != game.players:
        raise UsageError(
            f"{game.name} has {game.players} seat(s), but {len(series.agents)} agents were given"
        )
    numbers = np.arange(series.first, series.first + series.episodes)
    blanks = np.zeros(series.episodes, dtype)
    each = max(1 + game.players, _LEAST_DRAWS)
    generator = np.random.PCG64(child_seed(series.seed, "episodes")).advance(series.first * each)
    draws = generator.random_raw((series.episodes, each))
    blanks["seed"] = draws[:, 0] >> 64 - SEED_BITS
    drawn = draws[:, 1 : 2 if series.mirrored else 1 + game.players] % max(len(game.materials), 1)
    blanks["materials"][:, : game.players] = drawn if series.materials is None else series.materials
    levels = len(game.levels)
    parts = 1 if width == 1 else -(-width * _CHUNKS_PER_WORKER // levels)
    for offset in range(min(levels * parts, series.episodes)):
        chosen = slice(offset, None, levels * parts)
        yield int(numbers[offset] % levels), numbers[chosen], _raw(blanks)[chosen].copy().view(dtype)


def _play_chunk(chunk: _Chunk, progress: Progress) -> tuple[NDArray[np.void], list[NDArray[np.int32]]]:
    model, episodes = chunk.game.model, _raw(chunk.episodes).copy().view(chunk.episodes.dtype)
    players = [agent.player(chunk.game, chunk.budget) for agent in chunk.agents]
    state, seen = Buffer(model.capacity), Buffer(model.capacity)
    match = Match(state=state.address, seen=seen.address, stop=progress.stop.address)
    match.minds[: len(players)] = [player.mind.address for player in players]
    match.max_ticks, match.attempts, match.failed_seat = chunk.max_ticks, chunk.attempts, NOBODY

    taken: list[NDArray[np.int32]] = []
    done, size = 0, 1
    while done < len(episodes):  # in slices that grow until they are long enough to hide Python's cost
        batch = episodes[done : done + size]
        buffer = np.empty(len(batch) * chunk.max_ticks if chunk.keep_actions else 0, np.int32)
        match.next_action = buffer.ctypes.data if chunk.keep_actions else 0
        began = time.perf_counter()
        played = play_episodes(model, match, batch.ctypes.data, batch.itemsize, len(batch))
        progress.check()
        if played < len(batch) and match.failed_seat == NOBODY:
            raise _fault_error(chunk, batch[played])
        if played < len(batch):
            failure = players[match.failed_seat].failure
            why = f"{type(failure).__name__}: {failure}"
            name = chunk.agents[match.failed_seat].name
            raise AgentError(f"agent {name} failed in {chunk.game.name}: {why}") from failure
        if chunk.keep_actions:
            ends = np.cumsum(batch["ticks"])
            taken += np.split(buffer[: ends[-1]].copy(), ends[:-1])
        progress.advance(played)
        done += played
        if time.perf_counter() - began < _SLICE_SECONDS and buffer.size < MAX_TICKS:
            size *= 4
    return episodes, taken


def _fault_error(chunk: _Chunk, episode: np.void) -> FaultError:
    game, agents = chunk.game, " against ".join(agent.name for agent in chunk.agents)
    fielded = [
        " + ".join(game.materials[one]) for one in episode["materials"][: game.players] if game.materials
    ]
    where = f", in {chunk.attempts} episodes in a row of" if chunk.attempts > 1 else ", in an episode of"
    context = f"{where} {agents}" + (f" ({' against '.join(fielded)})" if fielded else "")
    return FaultError([describe_fault(game.source.rules, int(episode["fault"]), context)])


def _order(series: Sequence[Series], labels: NDArray[np.int64]) -> NDArray[np.intp]:
    """The rows by series, then by episode."""
    ends = np.cumsum([one.episodes for one in series])
    offsets = ends - [one.episodes + one.first for one in series]
    order = np.empty(len(labels), np.intp)
    order[offsets[labels[:, 0]] + labels[:, 1]] = np.arange(len(labels))
    return order


def _table(series: Sequence[Series], labels: NDArray[np.int64], episodes: NDArray[np.void]) -> pl.DataFrame:
    def named(names: Sequence[str | None], codes: NDArray[np.integer]) -> pl.Series:
        return pl.Series(names, dtype=pl.String)[codes.astype(np.uint32)]

    columns = {
        **dict(zip(("series", "episode", "level"), labels.T, strict=True)),
        "seed": episodes["seed"],
        "ticks": episodes["ticks"].astype(np.int64),
        "ending": named([CUT_SHORT, *ENDINGS[1:]], episodes["ending"]),
        "faults": episodes["faults"],
        "fault": episodes["fault"],
    }
    for seat in range(max(one.game.players for one in series)):
        seated = [one.agents[seat].name if seat < one.game.players else None for one in series]
        columns[f"agent_{seat}"] = named(seated, labels[:, 0])
        columns[f"result_{seat}"] = named(RESULTS, episodes["results"][:, seat])
        columns[f"score_{seat}"] = pl.Series(episodes["figures"][:, seat, 0], nan_to_null=True)
        if any(one.game.model.payoff for one in series):
            columns[f"payoff_{seat}"] = pl.Series(episodes["figures"][:, seat, 1], nan_to_null=True)
        if any(one.game.materials for one in series):
            columns[f"material_{seat}"] = episodes["materials"][:, seat]
    return pl.DataFrame(columns)
