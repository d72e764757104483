"""Plays series of episodes, and returns one table with a row for each episode."""

import functools
import itertools
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeVar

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
_BLOCK = 8192  # episodes, whose records stay in the processor's cache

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


class _Columns(NamedTuple):
    """The fields of `Episode` for many episodes, along the last axis, as the table will hold them."""

    seed: NDArray[np.int64]
    materials: NDArray[np.int16]
    ticks: NDArray[np.int64]
    fault: NDArray[np.int32]
    faults: NDArray[np.int8]
    ending: NDArray[np.int8]
    results: NDArray[np.int8]
    scores: NDArray[np.float64]
    payoffs: NDArray[np.float64]

    @classmethod
    def blank(cls, count: int, games: Sequence[Game]) -> Self:
        """Materials and payoffs take no room unless one of the games has them."""

        def zeros(dtype: type[np.generic], *shape: int) -> Any:
            return np.zeros((*shape, count), dtype)

        seats = max(game.players for game in games)
        return cls(
            seed=zeros(np.int64),
            materials=zeros(np.int16, seats * any(game.materials for game in games)),
            ticks=zeros(np.int64),
            fault=zeros(np.int32),
            faults=zeros(np.int8),
            ending=zeros(np.int8),
            results=zeros(np.int8, seats),
            scores=zeros(np.float64, seats),
            payoffs=zeros(np.float64, seats * any(game.model.payoff for game in games)),
        )

    def rows(self, chosen: slice) -> Self:
        return type(self)._make(column[..., chosen] for column in self)

    def records(self) -> NDArray[np.void]:
        """To be played: they have only the seeds and materials."""
        records = np.zeros(len(self.seed), episode_dtype(len(self.scores)))
        records["seed"] = self.seed
        for seat, materials in enumerate(self.materials):
            records["materials"][:, seat] = materials
        return records

    def fill(self, records: NDArray[np.void]) -> None:
        for name in ("seed", "ticks", "fault", "faults", "ending"):
            getattr(self, name)[:] = records[name]
        self.results[:] = records["results"].T[: len(self.results)]
        self.scores[:] = records["figures"][..., 0].T
        self.payoffs[:] = records["figures"][..., 1].T[: len(self.payoffs)]


@dataclass(frozen=True)
class _Chunk:
    """Episodes on one level, for one worker."""

    game: Game
    agents: tuple[Agent, ...]
    episodes: _Columns
    budget: int
    max_ticks: int
    keep_actions: bool
    attempts: int
    in_place: bool  # on a cluster a chunk may be played twice, so its seeds must stay as they are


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
    counts = [require_between("episodes", one.episodes, 1, MAX_EPISODES) for one in series]
    columns = _Columns.blank(sum(counts), [one.game for one in series])
    chunks, rows, progress = [], [], progress or Progress()
    pieces = 1 if workers.width == 1 else -(-workers.width * _CHUNKS_PER_WORKER // len(series))
    for one, first_row in zip(series, itertools.accumulate(counts, initial=0), strict=False):
        limit = max_ticks or default_max_ticks(one.game)
        agents = tuple(prepared(agent, one.game, budget, progress) for agent in one.agents)
        _draw_seeds(one, columns.rows(slice(first_row, first_row + one.episodes)))
        for level, chosen in _split(one, first_row, pieces):
            options = budget, limit, actions, attempts, workers.cluster is None
            chunks.append(_Chunk(one.game.levels[level], agents, columns.rows(chosen), *options))
            rows.append(chosen)
    taken: list[NDArray[np.int32]] = [np.empty(0, np.int32)] * (sum(counts) * actions)
    for chosen, (episodes, moves) in zip(rows, workers.map(_play_chunk, chunks, progress), strict=True):
        if workers.cluster is not None:
            for name, played in episodes._asdict().items():
                getattr(columns, name)[..., chosen] = played
        if actions:
            taken[chosen] = moves
    table = _table(series, columns)
    return table.hstack([action_lists(taken).alias("actions")], in_place=True) if actions else table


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


def _draw_seeds(series: Series, blanks: _Columns) -> None:
    """Give a series' episodes their seeds and materials."""
    game = series.game
    if len(series.agents) != game.players:
        raise UsageError(
            f"{game.name} has {game.players} seat(s), but {len(series.agents)} agents were given"
        )
    each = max(1 + game.players, _LEAST_DRAWS)
    generator = np.random.PCG64(child_seed(series.seed, "episodes")).advance(series.first * each)
    for first in range(0, series.episodes, _BLOCK):
        block = blanks.rows(slice(first, first + _BLOCK))
        draws = generator.random_raw((len(block.seed), each))
        block.seed[:] = draws[:, 0] >> 64 - SEED_BITS
        if game.materials:
            drawn = draws[:, 1 : 2 if series.mirrored else 1 + game.players]
            block.materials[: game.players] = drawn.T % len(game.materials)
    if series.materials is not None and game.materials:
        blanks.materials.T[:, : game.players] = series.materials


def _split(series: Series, first_row: int, pieces: int) -> Iterator[tuple[int, slice]]:
    """Split a series into about so many chunks: the level and the rows of each."""
    levels, end = len(series.game.levels), first_row + series.episodes
    parts = -(-pieces // levels)
    length = -(-series.episodes // (levels * parts)) * levels
    for begin in range(first_row, end, length):
        for offset in range(min(levels, end - begin)):
            yield (series.first + offset) % levels, slice(begin + offset, min(begin + length, end), levels)


def _play_chunk(chunk: _Chunk, progress: Progress) -> tuple[_Columns, list[NDArray[np.int32]]]:
    model, episodes = chunk.game.model, chunk.episodes
    if not chunk.in_place:
        episodes = _Columns._make(column.copy() for column in episodes)
    players = [agent.player(chunk.game, chunk.budget) for agent in chunk.agents]
    state, seen = Buffer(model.capacity), Buffer(model.capacity)
    match = Match(state=state.address, seen=seen.address, stop=progress.stop.address)
    match.minds[: len(players)] = [player.mind.address for player in players]
    match.max_ticks, match.attempts, match.failed_seat = chunk.max_ticks, chunk.attempts, NOBODY

    taken: list[NDArray[np.int32]] = []
    done, size = 0, 1
    while done < len(episodes.seed):  # in slices that grow until they are long enough to hide Python's cost
        rows = episodes.rows(slice(done, done + size))
        batch = rows.records()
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
        rows.fill(batch)
        progress.advance(played)
        done += played
        if time.perf_counter() - began < _SLICE_SECONDS and buffer.size < MAX_TICKS:
            size = min(4 * size, _BLOCK)
    return episodes, taken


def _fault_error(chunk: _Chunk, episode: np.void) -> FaultError:
    game, agents = chunk.game, " against ".join(agent.name for agent in chunk.agents)
    fielded = [
        " + ".join(game.materials[one]) for one in episode["materials"][: game.players] if game.materials
    ]
    where = f", in {chunk.attempts} episodes in a row of" if chunk.attempts > 1 else ", in an episode of"
    context = f"{where} {agents}" + (f" ({' against '.join(fielded)})" if fielded else "")
    return FaultError([describe_fault(game.source.rules, int(episode["fault"]), context)])


def _table(series: Sequence[Series], episodes: _Columns) -> pl.DataFrame:
    def named(names: Sequence[str | None], codes: NDArray[np.integer]) -> pl.Series:
        distinct = pl.Series(names, dtype=pl.String)
        if len(names) == 1 or codes.min() == codes.max():
            return distinct.new_from_index(int(codes[0]), len(codes))
        return distinct[codes.astype(np.uint32)]

    def by_series(parts: list[NDArray[np.int64]]) -> NDArray[np.int64]:
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    games = [one.game for one in series]
    numbers = [np.arange(one.first, one.first + one.episodes) for one in series]
    levels = [
        its % len(game.levels) if len(game.levels) > 1 else np.zeros(len(its), np.int64)
        for its, game in zip(numbers, games, strict=True)
    ]
    indices = by_series([np.full(one.episodes, index) for index, one in enumerate(series)])
    agents = functools.cache(lambda names: named(names, indices))  # seats with the same agents share a column
    columns = {
        "series": indices,
        "episode": by_series(numbers),
        "level": by_series(levels),
        "seed": episodes.seed,
        "ticks": episodes.ticks,
        "ending": named([CUT_SHORT, *ENDINGS[1:]], episodes.ending),
        "faults": episodes.faults,
        "fault": episodes.fault,
    }
    for seat in range(len(episodes.scores)):
        seated = tuple(one.agents[seat].name if seat < one.game.players else None for one in series)
        columns[f"agent_{seat}"] = agents(seated)
        columns[f"result_{seat}"] = named(RESULTS, episodes.results[seat])
        columns[f"score_{seat}"] = pl.Series(episodes.scores[seat], nan_to_null=True)
        if len(episodes.payoffs):
            columns[f"payoff_{seat}"] = pl.Series(episodes.payoffs[seat], nan_to_null=True)
        if len(episodes.materials):
            columns[f"material_{seat}"] = episodes.materials[seat]
    return pl.DataFrame(columns)
