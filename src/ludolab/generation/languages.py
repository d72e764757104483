"""Chooses the game search space and the level generator for a language, and imports only that language."""

from collections.abc import Sequence
from random import Random

from ludolab.core.diagnostics import UsageError
from ludolab.core.player import Agent
from ludolab.core.source import Source
from ludolab.generation.games.search_space import SearchSpace
from ludolab.generation.levels.generator import LevelGenerator
from ludolab.generation.levels.grid import Shape


def search_space_for(
    origins: Sequence[Source], agents: Sequence[Agent], budget: int, max_ticks: int | None
) -> SearchSpace:
    """The space of games around the origins. With no origins, it is the space of random VGDL games."""
    if len({origin.language for origin in origins}) > 1:
        raise UsageError("the games to start from must all be VGDL, or all SGDL")
    if len({origin.name for origin in origins}) < len(origins):
        raise UsageError("the games to start from must have different names")
    if origins and origins[0].language == "sgdl":
        from ludolab.generation.games.strategy.search_space import StrategySpace

        return StrategySpace(origins, agents, budget, max_ticks)
    from ludolab.generation.games.arcade.search_space import ArcadeSpace

    return ArcadeSpace(origins, agents, budget, max_ticks)


def level_generator_for(source: Source, shape: Shape | None, rng: Random) -> LevelGenerator:
    if source.language == "sgdl":
        from ludolab.generation.levels.maps import MapGenerator

        return MapGenerator(source, shape)
    from ludolab.generation.levels.arcade import ArcadeLevelGenerator

    return ArcadeLevelGenerator(source, shape, rng)
