"""Checks the arguments that the public functions share, and makes NumPy's numbers plain for JSON."""

import numbers
from typing import Any

from ludolab.agents.catalogue import MAX_BUDGET
from ludolab.arena.episodes import MAX_EPISODES, MAX_TICKS, require_between
from ludolab.arena.workers import Workers
from ludolab.core.diagnostics import UsageError
from ludolab.core.player import DEFAULT_BUDGET
from ludolab.core.progress import Progress, worker_count
from ludolab.evaluation.effort import effort_named
from ludolab.evaluation.run_options import RunOptions


def run_options(
    seed: int,
    workers: int | None,
    cluster: Any,
    progress: Progress | None,
    budget: int = DEFAULT_BUDGET,
    max_ticks: int | None = None,
    effort: str = "default",
) -> RunOptions:
    return RunOptions(
        checked_seed(seed),
        require_between("budget", budget, 1, MAX_BUDGET),
        None if max_ticks is None else require_between("max_ticks", max_ticks, 1, MAX_TICKS),
        Workers(None if workers is None else worker_count(workers), cluster),
        progress or Progress(),
        effort=effort_named(effort),
    )


def checked_seed(seed: object) -> int:
    if not isinstance(seed, numbers.Integral):
        raise UsageError(f"a seed must be a whole number, not {seed!r}")
    return int(seed)


def checked_episodes(episodes: int | None) -> int | None:
    return None if episodes is None else require_between("episodes", episodes, 1, MAX_EPISODES)
