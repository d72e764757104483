"""What a level is measured by, and the value wanted: difficulty alone, or fairness between seats."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ludolab.agents import agent
from ludolab.arena.episodes import CUT_SHORT, Series
from ludolab.core.game import Game, Result
from ludolab.core.player import Agent
from ludolab.evaluation.conditions import Conditions
from ludolab.evaluation.samples import Sampler
from ludolab.measures import outcomes
from ludolab.measures.estimates import Estimate, proportion

LADDER = ("random", "one-step-score", "mcts@40", "planner@40", "planner@160")
Figures = dict[str, Estimate]


class Target(Protocol):
    @property
    def figure(self) -> str:
        """The name of the figure that is aimed at."""

    @property
    def aim(self) -> str:
        """The target in words, if there is one."""

    @property
    def tolerance(self) -> float | None:
        """The largest miss that counts as a hit. None if any value will do."""

    def measure(self, game: Game, conditions: Conditions, thorough: bool) -> Figures: ...

    def miss(self, figures: Figures) -> float: ...


@dataclass(frozen=True)
class Difficulty:
    """The share of episodes that a ladder of agents fails to win: 0 if even random play wins, 1 if none do."""

    wanted: float | None
    agents: tuple[Agent, ...] = tuple(map(agent, LADDER))
    episodes: int | None = None  # for each agent, to confirm

    figure = "difficulty"

    @property
    def aim(self) -> str:
        return "" if self.wanted is None else f"a difficulty within {self.tolerance} of {self.wanted:g}"

    @property
    def tolerance(self) -> float | None:
        return None if self.wanted is None else 0.1

    def measure(self, game: Game, conditions: Conditions, thorough: bool) -> Figures:
        few = 2 if self.wanted is None or not thorough else 8
        episodes = (self.episodes if thorough else None) or few
        series = [Series(game, (one,) * game.players, episodes, conditions.seed) for one in self.agents]
        won = outcomes.has_result(conditions.play("difficulty", series), Result.WIN).any(axis=1)
        return {self.figure: proportion(~won)}

    def miss(self, figures: Figures) -> float:
        return 0.0 if self.wanted is None else abs(figures[self.figure].value - self.wanted)


@dataclass(frozen=True)
class Fairness:
    """How far the best seat's share of wins lies above an even share, with the judge that finds most."""

    agents: tuple[Agent, ...]
    episodes: int | None = None  # for each judge, to confirm
    usual_draws: float = 0.5  # more than this counts as a miss, or a level where nobody can win would be best

    figure = "seat_advantage"
    tolerance = 0.03
    aim = "a seat advantage of at most 3 points, and most games decided"

    def measure(self, game: Game, conditions: Conditions, thorough: bool) -> Figures:
        sampler, advantages, undecided = Sampler.of(game, conditions), [], []
        for judge in self.agents:
            episodes = self.episodes or 2 * sampler.sample(judge).episodes
            series = Series(
                game, (judge,) * game.players, episodes if thorough else -(-episodes // 8), conditions.seed
            )
            table = conditions.play("fairness", [series])
            advantages.append(outcomes.seat_advantage(table))
            even = np.ptp(outcomes.win_shares(table), axis=1) == 0
            undecided.append(proportion(even | (table["ending"] == CUT_SHORT).to_numpy()))
        return {
            self.figure: max(advantages, key=lambda one: one.value),
            "undecided": min(undecided, key=lambda one: one.value),
        }

    def miss(self, figures: Figures) -> float:
        return figures[self.figure].value + max(figures["undecided"].value - self.usual_draws, 0)
