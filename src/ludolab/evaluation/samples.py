"""How much to play. Sizes follow from counts of steps, never from the clock, so a seed fixes them."""

from dataclasses import dataclass

import numpy as np

from ludolab.agents import agent
from ludolab.arena.episodes import Series, play
from ludolab.arena.tracing import recordings, trace
from ludolab.core.game import Game
from ludolab.core.player import Agent
from ludolab.evaluation.conditions import Conditions

PAPER_TRIALS = 200
PAPER_ROLLOUTS = 1000
FORECAST_MOMENTS = 40  # at most, evenly spaced over an episode's turns
LEAST_EPISODES = 10
_STEPS_A_SAMPLE = 4_000_000
_PILOT_EPISODES = 10
_LEAST_ROLLOUTS = 30
_QUICK_AGENTS = ("do-nothing", "random", "one-step-score", "one-step-heuristic", "aggressive")


@dataclass(frozen=True)
class Sample:
    episodes: int
    trials: int = PAPER_TRIALS  # of each battle that balance needs
    forecasts: int = LEAST_EPISODES  # episodes whose tension is measured
    rollouts: int = PAPER_ROLLOUTS  # from each moment of those


@dataclass(frozen=True)
class Sampler:
    """Sizes samples for one game, from how long and how wide its random play is."""

    steps: float
    branching: float
    budget: int
    episodes: int | None  # the user's own choice, which overrides ours

    @classmethod
    def of(cls, game: Game, conditions: Conditions, episodes: int | None = None) -> "Sampler":
        series = Series(game, (agent("random"),) * game.players, _PILOT_EPISODES)
        pilot = play(
            [series], max_ticks=conditions.max_ticks, actions=True, progress=conditions.progress.muted()
        )
        choices = np.concatenate([trace(recording).choices for recording in recordings(game, pilot)])
        steps = max(len(choices), 1)
        return cls(steps / _PILOT_EPISODES, max(choices.sum() / steps, 1), conditions.budget, episodes)

    def searching(self) -> int:
        """Episodes for a line-up with an agent that spends its whole budget."""
        return self.episodes or self._afford(self.steps * self.budget, LEAST_EPISODES, 100)

    def sample(self, player: Agent) -> Sample:
        quick = player.name in _QUICK_AGENTS
        many = self._afford(self.steps * self.branching, 100, 2000)
        episodes = self.episodes or (many if quick else self.searching())
        trials = self.episodes or (PAPER_TRIALS if quick else max(episodes // 6, 2))
        steps_a_rollout = min(self.steps, FORECAST_MOMENTS) * self.steps / 2  # one from every moment
        forecasts = min(self._afford(steps_a_rollout * PAPER_ROLLOUTS, LEAST_EPISODES, 50), episodes)
        most_rollouts = min(max(self.budget // 2, _LEAST_ROLLOUTS), PAPER_ROLLOUTS)
        rollouts = self._afford(steps_a_rollout * forecasts, _LEAST_ROLLOUTS, most_rollouts)
        return Sample(episodes, trials, forecasts, rollouts)

    @staticmethod
    def _afford(steps_each: float, least: int, most: int) -> int:
        """As many tens as one sample's steps pay for, within bounds."""
        return min(max(int(_STEPS_A_SAMPLE / steps_each) // 10 * 10, least), most)
