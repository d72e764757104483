"""What the level search aims at: a difficulty, or fairness between the seats."""

from dataclasses import dataclass

from ludolab.agents import agent
from ludolab.arena.episodes import Series
from ludolab.core.game import Game, Result
from ludolab.core.player import Agent
from ludolab.evaluation.depth import habit_win_rate
from ludolab.evaluation.metrics import METRICS, UNDECIDED
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import SampleSize
from ludolab.evaluation.selfplay import SelfPlay
from ludolab.measures import outcomes
from ludolab.measures.estimates import Estimate, proportion

DEFAULT_AGENTS = ("random", "one-step-score", "mcts@40", "planner@40", "planner@160")
_ROUGH_SHARE = 10  # the first measurement plays only this fraction of the episodes that confirm
_HALF_WAY_MOVES = 20  # the length of a solution whose difficulty is a half
_HABIT_WORK = 100_000
Figures = dict[str, Estimate]


@dataclass(frozen=True)
class Difficulty:
    """The share of episodes that some agents, from weak to strong, fail to win."""

    wanted: float | None
    agents: tuple[Agent, ...] = tuple(map(agent, DEFAULT_AGENTS))
    episodes: int | None = None  # for each agent, to confirm

    figure = "difficulty"

    @property
    def aim(self) -> str:
        """The target in words, if there is one."""
        return "" if self.wanted is None else f"a difficulty within {self.tolerance} of {self.wanted:g}"

    @property
    def tolerance(self) -> float | None:
        """The largest miss that still meets the target, or None if any value does."""
        return None if self.wanted is None else 0.1

    @property
    def allows_trivial(self) -> bool:
        """Whether a level that is won without trying can meet the target."""
        return self.wanted is not None and self.wanted < 0.2

    def measure(self, game: Game, options: RunOptions, proof: Figures, thorough: bool) -> Figures:
        few = 2 if self.wanted is None or not thorough else 8
        episodes = (self.episodes if thorough else None) or few
        series = [Series(game, (one,) * game.players, episodes, options.seed) for one in self.agents]
        won = outcomes.has_result(options.play("difficulty", series), Result.WIN).any(axis=1)
        return {self.figure: proportion(~won)}

    def miss(self, figures: Figures) -> float:
        return 0.0 if self.wanted is None else round(abs(figures[self.figure].value - self.wanted), 6)


@dataclass(frozen=True)
class PuzzleDifficulty(Difficulty):
    """Grades a puzzle by its solution, because agents with little search fail at easy and hard ones alike.

    It grows towards 1 with the number of moves, and is less by the share of episodes that a habit wins.
    """

    def measure(self, game: Game, options: RunOptions, proof: Figures, thorough: bool) -> Figures:
        won = habit_win_rate(game, options, _HABIT_WORK if thorough else 0)
        moves = proof["moves"]
        value, low, high = (
            (1 - 0.5 ** (length / _HALF_WAY_MOVES)) * (1 - rate)
            for length, rate in ((moves.value, won.value), (moves.low, won.high), (moves.high, won.low))
        )
        return {self.figure: Estimate(value, low, high, won.samples)}


@dataclass(frozen=True)
class Fairness:
    """How far the best seat's share of wins lies above an even share, for the agent that finds the most."""

    agents: tuple[Agent, ...]
    episodes: int  # for each agent, to confirm

    figure = "seat_advantage"
    tolerance = 0.03
    allows_trivial = False
    aim = "a seat advantage of at most 3 points, with most games decided"

    def measure(self, game: Game, options: RunOptions, proof: Figures, thorough: bool) -> Figures:
        sample = SampleSize(self.episodes if thorough else -(-self.episodes // _ROUGH_SHARE))
        plays = [SelfPlay(game, player, sample, options) for player in self.agents]
        advantages = [METRICS[self.figure].estimate(played) for played in plays]
        undecided = [UNDECIDED.estimate(played) for played in plays]
        return {
            self.figure: max(advantages, key=lambda one: one.value),
            "undecided": min(undecided, key=lambda one: one.value),
        }

    def miss(self, figures: Figures) -> float:
        """The top of the interval if the sample is large enough, and otherwise the estimate.

        Undecided games add to the miss, or else a level that nobody can win would be the fairest.
        """
        advantage = figures[self.figure]
        is_sharp = advantage.high - advantage.value < 0.7 * self.tolerance
        return (advantage.high if is_sharp else advantage.value) + max(figures["undecided"].value - 0.5, 0)


Target = Difficulty | Fairness
