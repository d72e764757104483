"""Runs self-play for an amount of counted work."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ludolab.agents.expert import evaluation, self_play
from ludolab.agents.expert.network import INPUT_BYTES, Rates
from ludolab.agents.expert.self_play import Seat, Style, Trainer
from ludolab.agents.expert.weights import DenseWeights
from ludolab.agents.expert.work import microseconds
from ludolab.agents.lookahead import point_at, raw_memory
from ludolab.core.faults import FaultError, describe_fault
from ludolab.core.game import Game
from ludolab.core.model import Header
from ludolab.core.progress import Progress
from ludolab.core.streams import child_seed

# How a network chooses while it learns.
ITERATION, GRADIENT, MIXING = "expert iteration", "policy gradient", "regularised policy gradient"
METHODS = {
    ITERATION: Style(True, True, greed=20, retention=0.5, temperature=1, exploration=0.08, trace=0.6),
    GRADIENT: Style(greed=5, retention=1, temperature=1, trace=0.96, entropy=0.7),
    MIXING: Style(temperature=1, trace=0.9, entropy=0.3),
}
PLAYING_TEMPERATURE = 0.3  # near-equal moves are all played, or a thousand games would be one game

_VALUE_RATES, _POLICY_RATES = (0.1, 0.05), (0.05, 0.1)
_MOST_INPUTS, _MOST_LESSONS = 2**22, 2**18  # of one episode
_BATCH_MOVES = 1000
_MOST_MATCH_EPISODES = 2000
_OPENING_MOVES = 2  # of a match are random, or two good players would repeat one game
# A game that is quicker than this needs less training, too. It takes more episodes to learn how to mix.
_LEAST_EPISODE_COST, _LEAST_HIDDEN_EPISODE_COST = 60, 10

Player = tuple[DenseWeights, Style]


class Share(NamedTuple):
    """A mean share of wins, and the episodes that it is the mean of."""

    mean: float
    episodes: int


class Round(NamedTuple):
    """Of training."""

    work: float
    suspense: float  # the variance of a seat's outcome, from 0 to 1, for the seat where it is least


def methods_for(game: Game) -> tuple[str, ...]:
    """Training tries each of these, and prefers the first. A look ahead cannot learn how often to bluff."""
    if not game.model.information:
        return ITERATION, GRADIENT
    has_rivals = len({game.type.teams[seat] or -seat for seat in range(game.players)}) > 1
    return (MIXING, ITERATION) if has_rivals else (ITERATION, MIXING)


def playing_style(method: str) -> Style:
    """How a trained network plays with no search."""
    style = METHODS[method]
    if method == MIXING:
        return Style(temperature=1)
    return Style(True, style.uses_patterns, style.greed, style.retention, PLAYING_TEMPERATURE)


class _Level:
    def __init__(self, game: Game, seed: int, progress: Progress) -> None:
        self.game, self.trainer = (
            game,
            Trainer(materials=max(len(game.materials), 1), stop=progress.stop.address),
        )
        trainer, self.evaluator, model = self.trainer, self.trainer.lookahead.evaluator, game.model
        arrays = {
            "state": raw_memory(model.capacity),
            "seen": raw_memory(model.capacity),
            "steps": raw_memory(self_play.MOST_STEPS * self_play.STEP_BYTES),
            "inputs": raw_memory((_MOST_INPUTS + 3 * evaluation.most_inputs(game)) * INPUT_BYTES),
            "lessons": raw_memory((_MOST_LESSONS + model.most_actions + 1) * self_play.LESSON_BYTES),
        }
        self._memory = point_at(trainer, arrays), evaluation.set_up(self.evaluator, game)
        trainer.input_limit, trainer.lesson_limit = trainer.inputs + _MOST_INPUTS * INPUT_BYTES, _MOST_LESSONS
        self.evaluator.stream.state = seed

    def play(self, players: Sequence[Player], moves: int, most_episodes: int) -> tuple[int, float]:
        """Returns the episodes played, and their work."""
        trainer, self.evaluator.work = self.trainer, evaluation.Work()
        trainer.seats[: len(players)] = [Seat(weights.network.address, style) for weights, style in players]
        trainer.faults = 0
        episodes = self_play.play_episodes(trainer, self.game.model, moves, most_episodes)
        if trainer.faults == episodes > 1:
            context = ", in every episode of a round of training"
            raise FaultError(
                [describe_fault(self.game.source.rules, Header.from_address(trainer.state).fault, context)]
            )
        least = _LEAST_HIDDEN_EPISODE_COST if self.game.model.information else _LEAST_EPISODE_COST
        return episodes, max(microseconds(self.game, self.evaluator.work), least * episodes)


class Session:
    """Play on each of a game's levels in turn, from one stream of chance. One thread uses it at a time."""

    def __init__(self, game: Game, seed: int, progress: Progress) -> None:
        self.players, self.progress = game.players, progress
        self.episodes = 0  # that a network has learned from
        self._levels = [_Level(one, child_seed(seed, n), progress) for n, one in enumerate(game.levels)]
        self._batches = 0

    def measure_scales(self, weights: DenseWeights, work: float) -> None:
        """Find how large the game's numbers get, in games with many random moves."""
        players = [(weights, Style(temperature=1, exploration=0.3))] * self.players
        for level in self._levels:
            level.evaluator.encoder.measuring, level.trainer.learner = 1, Seat()
            spent = 0.0
            while spent < work / len(self._levels):
                spent += self._play(level, players)[1]
            level.evaluator.encoder.measuring = 0

    def learn(self, players: Sequence[Player], learner: Player, work: float, rate: float) -> Round:
        """Train one of the players, at a share of the full learning rates."""
        spent, (weights, style) = 0.0, learner
        results, before = np.zeros((2, self.players)), self.episodes
        while spent < work:
            level = self._next_level()
            trainer = level.trainer
            trainer.random_moves, trainer.learner = 0, Seat(weights.network.address, style)
            trainer.value_rates = Rates(*(rate * full for full in _VALUE_RATES))
            trainer.policy_rates = Rates(*(rate * full for full in _POLICY_RATES))
            episodes, done = self._play(level, players)
            self.episodes, spent = self.episodes + episodes, spent + done
            results += np.transpose([(one.wins, one.losses) for one in trainer.seats[: self.players]])
        wins, losses = results / (self.episodes - before)
        return Round(spent, float(min(wins + losses - (wins - losses) ** 2)))

    def seated(self, player: Player, seat: int, rival: Player) -> list[Player]:
        """The player takes a seat and those of its team, and the rival takes the others."""
        teams = self._levels[0].game.type.teams
        return [
            player if one == seat or teams[one] == teams[seat] != 0 else rival for one in range(self.players)
        ]

    def match(
        self, player: Player, rival: Player, work: float, seats: Sequence[int] = (), breaks_ties: bool = False
    ) -> Share:
        """A player's share of wins from each seat in turn, with the rival in the others."""
        spent, total, episodes, each = 0.0, 0.0, 0, 1
        while spent < work and episodes < _MOST_MATCH_EPISODES:
            level = self._next_level()
            level.trainer.learner, level.trainer.random_moves = Seat(), _OPENING_MOVES
            for seat in seats or range(self.players):
                played, done = self._play(level, self.seated(player, seat, rival), 2**62, each)
                totals, spent, episodes = level.trainer.seats[seat], spent + done, episodes + played
                total += totals.value if breaks_ties else totals.share
            each = episodes // 16 + 1
        return Share(total / episodes, episodes)

    def _next_level(self) -> _Level:
        self._batches += 1
        return self._levels[self._batches % len(self._levels)]

    def _play(
        self,
        level: _Level,
        players: Sequence[Player],
        moves: int = _BATCH_MOVES,
        most_episodes: int = _BATCH_MOVES,
    ) -> tuple[int, float]:
        episodes, work = level.play(players, moves, most_episodes)
        self.progress.check()
        self.progress.advance(work / 1e6)
        return episodes, work
