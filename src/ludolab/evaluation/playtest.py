"""All the play behind one game's verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from ludolab.agents import PAPER_AGENTS, agent
from ludolab.arena.building import build
from ludolab.core.game import Game
from ludolab.core.lazy import lazy
from ludolab.core.player import Agent
from ludolab.core.source import Source
from ludolab.evaluation.effort import affordable_budget
from ludolab.evaluation.multiplayer import Contest
from ludolab.evaluation.run_options import Conditions
from ludolab.evaluation.sample_sizes import LEAST_EPISODES, Sampler, is_quick
from ludolab.evaluation.skill import Profile

ARCADE_AGENTS = (*PAPER_AGENTS, "planner")
STRATEGY_AGENTS = ("do-nothing", "random", "aggressive", "alpha-beta", "mcts", "planner")


@dataclass(frozen=True)
class Jury:
    """Who plays, and how much. None stands for a default that suits the game."""

    agents: tuple[Agent, ...] | None
    episodes: int | None
    budget: int | None

    def names(self, game: Game | None) -> Sequence[str]:
        """Of the agents that play a game, or that may play any."""
        if self.agents:
            return [one.name for one in self.agents]
        if game is None:
            return (*ARCADE_AGENTS, *STRATEGY_AGENTS)
        return ARCADE_AGENTS if game.type.is_real_time else STRATEGY_AGENTS


@dataclass(frozen=True)
class Evidence:
    """Nothing is built or played until it is asked for."""

    given: Game | Source
    jury: Jury
    conditions: Conditions

    @lazy
    def game(self) -> Game:
        return self.given if isinstance(self.given, Game) else build(self.given)

    @property
    def profile(self) -> Profile:
        return self._gathered[0]

    @property
    def contest(self) -> Contest | None:
        return self._gathered[1]

    @property
    def budget(self) -> int:
        return self._gathered[2]

    def episodes(self) -> pl.DataFrame:
        tables = [("profile", self.profile.trials), *(self.contest.tables() if self.contest else ())]
        name = pl.lit(self.given.name).alias("game")
        labelled = [
            table.select(name, pl.lit(purpose).alias("purpose"), pl.all()) for purpose, table in tables
        ]
        return pl.concat(labelled, how="diagonal").drop("series", "actions")

    @lazy
    def _gathered(self) -> tuple[Profile, Contest | None, int]:
        game, jury = self.game, self.jury
        players = jury.agents or tuple(map(agent, jury.names(game)))
        searching = not all(map(is_quick, players))
        affordable = affordable_budget(game, self.conditions) if searching else self.conditions.budget
        conditions = replace(self.conditions, budget=jury.budget or affordable)
        if game.players == 1:
            each_level_alike = -(-LEAST_EPISODES // len(game.levels)) * len(game.levels)
            profile = Profile.play(game, players, jury.episodes or each_level_alike, conditions)
            return profile, None, conditions.budget
        sampler = Sampler.of(game, conditions, jury.episodes)
        sampler = sampler.weighed(game, conditions) if searching else sampler
        profile = Profile.play(game, players, sampler.searching(), conditions)
        return profile, Contest.play(profile, jury.agents, sampler, conditions), conditions.budget
