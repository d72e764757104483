"""Compares two players of one game: by how each does alone, or in matches between them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ludolab.agents import agent
from ludolab.agents.habits import Habit
from ludolab.arena.episodes import Series, play
from ludolab.arena.tracing import recordings, trace
from ludolab.core.game import Game, Result
from ludolab.core.lazy import lazy
from ludolab.core.player import Agent
from ludolab.core.streams import child_seed
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import is_quick, search_step_cost
from ludolab.measures.estimates import ERROR_RATE, Estimate, paired_change, proportion, wilson
from ludolab.measures.outcomes import has_result, mixed_armies, teams, win_shares

RANDOM = agent("random")
LEAST_EPISODES = 10
_QUICK_STEPS = 3  # for each legal action: what a move without search is counted as


def is_searching(player: Agent) -> bool:
    return not isinstance(player, Habit) and not is_quick(player)


@dataclass(frozen=True)
class Contest:
    """An episode that ends in a fault counts as not won: a poor habit may meet faults that players avoid."""

    game: Game
    options: RunOptions
    work: int  # the steps that one sample may take, unless even the smallest takes more

    def play(self, series: Sequence[Series], actions: bool = False) -> pl.DataFrame:
        options = self.options
        return play(
            series,
            budget=options.budget,
            max_ticks=options.max_ticks,
            actions=actions,
            workers=options.workers,
            progress=options.progress,
        )

    def series(self, player: Agent, opponent: Agent, rounds: int, purpose: str) -> list[Series]:
        """In each round the player takes each side once, with the same luck and the same material."""
        game, seed = self.game, child_seed(self.options.seed, "depth", purpose)
        armies, seats = mixed_armies(game.materials, game.players), range(game.players)
        lineups = [tuple(player if seat in team else opponent for seat in seats) for team in teams(game)]
        return [Series(game, lineup, rounds, seed, armies, mirrored=True) for lineup in lineups]

    @lazy
    def _quick_move(self) -> float:
        played = self.play(self.series(RANDOM, RANDOM, 2, "branching"), actions=True)
        choices = np.concatenate([trace(one).choices for one in recordings(self.game, played)])
        return _QUICK_STEPS * max(float(choices.sum()) / max(len(choices), 1), 1)

    def affordable(self, players: Sequence[Agent], ticks: float) -> float:
        """How many episodes of this length fit in one sample."""
        budgets = [
            getattr(one, "budget", None) or (self.options.budget if is_searching(one) else self._quick_move)
            for one in players
        ]
        a_tick = sum(budgets) / (1 if self.game.type.is_real_time else len(budgets))
        return self.work / (max(ticks, 1) * a_tick * max(search_step_cost(self.game), 1))

    def sample(
        self, players: Sequence[Agent], purpose: str, most: int, actions: bool = False
    ) -> pl.DataFrame:
        """As many rounds as fit, on each level equally often. The first few tell how long they take."""
        sides, levels = len(teams(self.game)), min(len(self.game.levels), LEAST_EPISODES)
        least = -(-LEAST_EPISODES // (sides * levels)) * levels
        series = self.series(players[0], players[-1], least, purpose)
        first = self.play(series, actions)
        rounds = min(int(self.affordable(players, first["ticks"].to_numpy().mean())), most) // sides
        if (more := rounds // levels * levels - least) <= 0:
            return first
        rest = self.play([replace(one, episodes=more, first=least) for one in series], actions)
        return pl.concat([first, rest]).sort("series", "episode")

    def own_shares(self, table: pl.DataFrame) -> NDArray[np.float64]:
        """For each episode of `series`, the share of the win that went to the player's side."""
        sides = teams(self.game)
        shares = has_result(table, Result.WIN) / self.game.players if len(sides) == 1 else win_shares(table)
        by_side = np.stack([shares[:, team].sum(axis=1) for team in sides], axis=1)
        return by_side[np.arange(len(table)), table["series"].to_numpy() % len(sides)]  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Solo(Contest):
    """For a game with one side. Two players are compared on every pair of their episodes of one level."""

    samples: dict[str, pl.DataFrame] = field(default_factory=dict)  # by the player's name

    def episodes(self, player: Agent) -> pl.DataFrame:
        if player.name not in self.samples:
            self.samples[player.name] = self.sample([player], "measure", 100, actions=True)
        return self.samples[player.name]

    def win_rate(self, player: Agent) -> Estimate:
        return proportion(self.episodes(player)["result_0"] == Result.WIN.value)

    @lazy
    def is_won_anyhow(self) -> bool:
        """Whether random play mostly wins, so that only the score can tell good play from bad."""
        return self.win_rate(RANDOM).value >= 0.5

    def lead(self, player: Agent, other: Agent, purpose: str = "measure") -> Estimate:
        """The chance that the player does better than the other, with a tie as half.

        The variance of this statistic is at most that of a proportion in the smaller sample.
        """
        own, theirs = (
            self.episodes(one) if purpose == "measure" else self.sample([one], purpose, 40)
            for one in (player, other)
        )
        (won, points), (they_won, their_points) = self._ranks(own), self._ranks(theirs)
        by_result = won[:, None] - they_won
        better = np.where(by_result, by_result, np.sign(points[:, None] - their_points))
        alike = own["level"].to_numpy()[:, None] == theirs["level"].to_numpy()
        return wilson(0.5 + float(better[alike].mean()) / 2, min(len(own), len(theirs)))

    def _ranks(self, table: pl.DataFrame) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Episodes rank by result and then by score, but a win that takes skill is as good as any other."""
        won = (table["result_0"] == Result.WIN.value).to_numpy()
        points = table["score_0"].fill_null(np.finfo(np.float32).min).to_numpy()
        return won.astype(np.int64), points if self.is_won_anyhow else np.where(won, 0.0, points)


@dataclass(frozen=True)
class Versus(Contest):
    """For a game with several sides."""

    def lead(self, player: Agent, other: Agent, purpose: str = "measure") -> Estimate:
        """The player's share of wins when the other plays the rest, on a scale on which a half is even."""
        table, rivals = self.sample([player, other], purpose, 1000), len(teams(self.game)) - 1
        rounds = self.own_shares(table).reshape(1 + rivals, -1).mean(axis=0)
        share = paired_change(0, 2 * rounds - 1, ERROR_RATE, of_rate=True).scaled(0.5, 0.5)
        value, low, high = (
            rivals * end / (rivals * end + 1 - end) for end in (share.value, share.low, share.high)
        )
        return Estimate(value, low, high, len(table))
