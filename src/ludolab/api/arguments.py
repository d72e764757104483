"""Numbers that the public functions share, checked and made plain, since NumPy's do not fit in JSON."""

import numbers

from ludolab.agents.catalogue import MAX_BUDGET
from ludolab.arena.episodes import MAX_EPISODES, require_between
from ludolab.core.diagnostics import UsageError


def checked_seed(seed: object) -> int:
    if not isinstance(seed, numbers.Integral):
        raise UsageError(f"a seed must be a whole number, not {seed!r}")
    return int(seed)


def checked_budget(budget: int) -> int:
    return require_between("budget", budget, 1, MAX_BUDGET)


def checked_episodes(episodes: int) -> int:
    return require_between("episodes", episodes, 1, MAX_EPISODES)
