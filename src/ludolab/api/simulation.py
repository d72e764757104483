"""`simulate`: play episodes and return them as a table."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ludolab.agents import AgentSpec, agent
from ludolab.api.arguments import run_options
from ludolab.api.loading import GameLike, as_game, plain
from ludolab.arena.episodes import MAX_EPISODES, Series, require_between
from ludolab.core.diagnostics import UsageError
from ludolab.core.faults import describe_fault, fault_text
from ludolab.core.game import Game
from ludolab.core.player import DEFAULT_BUDGET, Agent
from ludolab.core.progress import Progress


def as_agents(agents: AgentSpec | Sequence[AgentSpec]) -> tuple[Agent, ...]:
    """Agents from one spec, a list of them, or names with commas between."""
    if isinstance(agents, str):
        agents = [name.strip() for name in agents.split(",")]
    return tuple(_as_agent(spec) for spec in (agents if isinstance(agents, Iterable) else [agents]))


def distinct_agents(agents: AgentSpec | Sequence[AgentSpec]) -> tuple[Agent, ...]:
    """Agents to compare. Their results are listed by name, so the names must differ."""
    players = as_agents(agents)
    names = [one.name for one in players]
    if not names:
        raise UsageError("give at least one agent")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise UsageError(f"two of the agents are called {repeated[0]}: name each once")
    return players


def _as_agent(spec: AgentSpec) -> Agent:
    if isinstance(spec, str) and spec.lower() == "solved":
        from ludolab.solvers.optimal import Solved

        return Solved()
    return agent(spec)


def simulate(
    game: GameLike,
    agents: AgentSpec | Sequence[AgentSpec] = "random",
    *,
    episodes: int = 100,
    max_ticks: int | None = None,
    budget: int = DEFAULT_BUDGET,
    materials: Sequence[int | Sequence[str]] | None = None,
    actions: bool = False,
    effort: str = "default",
    seed: int = 0,
    workers: int | None = None,
    cluster: Any = None,
    progress: Progress | None = None,
) -> pl.DataFrame:
    """Play episodes, and return a row for each. The table depends on the seed, never on the workers.

    Args:
        agents: one for each seat, or one that fills every seat.
        max_ticks: where to cut an episode short. By default 800 ticks (10,000 moves in a turn-based
            game), or the game's own time-out if that is longer.
        budget: forward-model steps that an agent may take for each move.
        materials: what each seat fields, in a game that has a choice. By default, drawn for each episode.
        actions: keep each episode's moves, which a replay needs.
        effort: "quick", "default" or "thorough". Here it sets how long `expert` trains.
        cluster: a Dask client or a scheduler's address. By default, threads on `workers` cores.
    """
    game, seated = as_game(game), as_agents(agents)
    options = run_options(seed, workers, cluster, progress, budget, max_ticks, effort)
    series = Series(
        game,
        seated * game.players if len(seated) == 1 else seated,
        require_between("episodes", episodes, 1, MAX_EPISODES),
        options.seed,
        None if materials is None else game.material_indices([plain(one) for one in materials]),
    )
    options.progress.begin(f"Playing {game.name}", episodes)
    table = options.play_raw([series], actions, analysed=False)
    # `drop` and `with_columns` would start Polars' threads, which do not survive a fork.
    _, faults, codes = (table.drop_in_place(name) for name in ("series", "faults", "fault"))
    return table.hstack([_fault_texts(game, faults.to_numpy() > 0, codes.to_numpy())], in_place=True)


def _fault_texts(game: Game, is_faulty: NDArray[np.bool_], codes: NDArray[np.int32]) -> pl.Series:
    if not is_faulty.any():
        return pl.Series("fault", [None], pl.String).new_from_index(0, len(codes))  # `clear` starts threads
    distinct, places = np.unique(codes[is_faulty], return_inverse=True)
    texts = [fault_text(describe_fault(game.source.rules, int(code))) for code in distinct]
    rows = np.zeros(len(codes), np.uint32)
    rows[is_faulty] = places + 1
    return pl.Series("fault", [None, *texts], pl.String)[rows]
