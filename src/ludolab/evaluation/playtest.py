"""Plays all the episodes that the evaluation of one game needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from ludolab.agents import PAPER_AGENTS, agent
from ludolab.arena.building import build
from ludolab.core.game import Game
from ludolab.core.lazy import lazy
from ludolab.core.player import Agent
from ludolab.core.source import Source
from ludolab.evaluation.multiplayer import MultiplayerResults
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import LEAST_EPISODES, SampleSizer, affordable_budget, is_quick
from ludolab.evaluation.skill import Profile

ARCADE_AGENTS = (*PAPER_AGENTS, "planner")
STRATEGY_AGENTS = ("do-nothing", "random", "aggressive", "alpha-beta", "mcts", "planner")


@dataclass(frozen=True)
class EvaluationSettings:
    """Which agents play, and how much. None means a default that suits the game."""

    agents: tuple[Agent, ...] | None
    episodes: int | None
    budget: int | None

    def names(self, game: Game | None) -> Sequence[str]:
        """The names of the agents that play this game or, with no game, that may play any."""
        if self.agents:
            return [one.name for one in self.agents]
        if game is None:
            return (*ARCADE_AGENTS, *STRATEGY_AGENTS)
        return ARCADE_AGENTS if game.type.is_real_time else STRATEGY_AGENTS


@dataclass(frozen=True)
class Playtest:
    """Nothing is built or played until it is asked for."""

    given: Game | Source
    settings: EvaluationSettings
    options: RunOptions

    @lazy
    def game(self) -> Game:
        return self.given if isinstance(self.given, Game) else build(self.given)

    @property
    def profile(self) -> Profile:
        return self._results[0]

    @property
    def multiplayer(self) -> MultiplayerResults | None:
        return self._results[1]

    @property
    def budget(self) -> int:
        return self._results[2]

    def episodes(self) -> pl.DataFrame:
        tables = [("profile", self.profile.trials), *(self.multiplayer.tables() if self.multiplayer else ())]
        name = pl.lit(self.given.name).alias("game")
        labelled = [
            table.select(name, pl.lit(purpose).alias("purpose"), pl.all()) for purpose, table in tables
        ]
        return pl.concat(labelled, how="diagonal").drop("series", "actions")

    @lazy
    def _results(self) -> tuple[Profile, MultiplayerResults | None, int]:
        game, settings = self.game, self.settings
        players = settings.agents or tuple(map(agent, settings.names(game)))
        searching = not all(map(is_quick, players))
        affordable = affordable_budget(game, self.options) if searching else self.options.budget
        options = replace(self.options, budget=settings.budget or affordable)
        if game.players == 1:
            each_level_alike = -(-LEAST_EPISODES // len(game.levels)) * len(game.levels)
            profile = Profile.play(game, players, settings.episodes or each_level_alike, options)
            return profile, None, options.budget
        sizer = SampleSizer.of(game, options, settings.episodes)
        sizer = sizer.adjusted_for_search(game, options) if searching else sizer
        profile = Profile.play(game, players, sizer.searching(), options)
        return profile, MultiplayerResults.play(profile, settings.agents, sizer, options), options.budget
