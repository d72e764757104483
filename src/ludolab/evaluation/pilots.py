"""A few episodes of a player against itself, which tell what a larger sample would cost."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import polars as pl

from ludolab.agents.catalogue import prepared
from ludolab.arena.episodes import Series
from ludolab.arena.workers import ONE_THREAD
from ludolab.core.game import Game
from ludolab.core.player import Agent, Player
from ludolab.evaluation.run_options import RunOptions

_LEAST_TICKS, _MOST_EPISODES = 200, 16


class Cost(NamedTuple):
    ticks: float  # of an episode
    tick: float | None  # the microseconds of each, if the player counts its work


@dataclass(frozen=True)
class _Watched:
    """An agent that keeps its players, so that their work can be read afterwards."""

    agent: Agent
    players: list[Player] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.agent.name

    def player(self, game: Game, budget: int) -> Player:
        self.players.append(made := self.agent.player(game, budget))
        return made


@dataclass(frozen=True)
class Pilots:
    """Experts that differ only by their seeds share one pilot."""

    game: Game
    options: RunOptions
    usual_ticks: float  # of an episode of random play
    _costs: dict[str, Cost] = field(default_factory=dict)

    def cost(self, player: Agent) -> Cost:
        stage = f"the cost of {player.name} with {getattr(player, 'work', 0)}"
        if stage not in self._costs:
            self._costs[stage] = Cost(*self.options.once(stage, lambda: self._play(player)).row(0))
        return self._costs[stage]

    def _play(self, player: Agent) -> pl.DataFrame:
        game, options = self.game, replace(self.options, workers=ONE_THREAD)
        watched = _Watched(prepared(options.effort.apply_to(player), game, options.budget, options.progress))
        episodes = min(2 + int(_LEAST_TICKS / max(self.usual_ticks, 1)), _MOST_EPISODES)
        table = options.play_raw([Series(game, (watched,) * game.players, episodes)], actions=False)
        ticks, counted = (
            max(int(table["ticks"].sum()), 1),
            [one.work() for one in watched.players if one.work],
        )
        return pl.DataFrame(
            {"ticks": [ticks / episodes], "tick": [sum(counted) / ticks if counted else None]}
        )
