"""Keeps the evaluation of a very costly game within minutes. Work is counted, never timed."""

import polars as pl

from ludolab.agents import agent
from ludolab.arena.episodes import Series
from ludolab.core.game import Game
from ludolab.core.player import DEFAULT_BUDGET
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import LEAST_EPISODES
from ludolab.measures.profile import BASELINES

_MICROSECONDS_A_SAMPLE = 80e6  # that a searcher's fewest episodes may cost
_LEAST_BUDGET = 10
_MOST_LEVELS = 5  # that are tried


def affordable_budget(game: Game, options: RunOptions) -> int:
    """The steps a move that searchers can be given."""
    levels = game.levels[:_MOST_LEVELS]
    blind = BASELINES if game.type.is_real_time else ("random",)
    series = [Series(game, (agent(name),) * game.players, max(len(levels), 2)) for name in blind]
    pilot = options.play("a first look", series)
    longest = pilot.group_by("series").agg(pl.mean("ticks")).select(pl.max("ticks")).item()
    step_cost = sum(level.step_cost for level in levels) / len(levels)
    steps = _MICROSECONDS_A_SAMPLE / (LEAST_EPISODES * max(longest, 1) * step_cost)
    return min(max(int(steps) // _LEAST_BUDGET, 1) * _LEAST_BUDGET, DEFAULT_BUDGET)
