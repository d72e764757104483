"""Keeps the evaluation of an exploding or very costly game within minutes. Work is counted, never timed."""

from dataclasses import replace

import polars as pl

from ludolab.agents import agent
from ludolab.arena.episodes import Series
from ludolab.core.game import Ending, Game
from ludolab.core.model import NO_ACTION
from ludolab.core.player import DEFAULT_BUDGET
from ludolab.evaluation.conditions import Conditions
from ludolab.evaluation.samples import LEAST_EPISODES
from ludolab.measures.profile import BASELINES

EXPLOSION_SPRITES = 500  # beyond the level's own
EXPLOSION_BUDGET = 100
_MICROSECONDS_A_SAMPLE = 80e6  # that a searcher's fewest episodes may cost
_LEAST_BUDGET = 10
_MOST_LEVELS = 5  # that are tried


def affordable(game: Game, conditions: Conditions, budget: int | None = None) -> tuple[Game, int]:
    """The game to play, and the budget that it allows, unless one is given.

    A game that blind players mostly play into the engine's limit on sprites gets a far lower limit, since
    the last ticks of an explosion cost more than all else together.
    """
    levels = game.levels[:_MOST_LEVELS]
    blind = ("random",) if game.model.idle == NO_ACTION else BASELINES
    series = [Series(game, (agent(name),) * game.players, max(len(levels), 2)) for name in blind]
    pilot = conditions.play("a first look", series)
    if 2 * (pilot["ending"] == Ending.OVERFLOW.value).sum() >= len(pilot):
        if game.source.language == "vgdl":
            options = {"sprite_limit": EXPLOSION_SPRITES, **game.source.options}
            game = type(game)(replace(game.source, options=options))
        return game, budget or EXPLOSION_BUDGET
    if budget:
        return game, budget
    longest = pilot.group_by("series").agg(pl.mean("ticks")).select(pl.max("ticks")).item()
    step_cost = sum(level.step_cost for level in levels) / len(levels)
    steps = _MICROSECONDS_A_SAMPLE / (LEAST_EPISODES * max(longest, 1) * step_cost)
    return game, min(max(int(steps) // _LEAST_BUDGET, 1) * _LEAST_BUDGET, DEFAULT_BUDGET)
