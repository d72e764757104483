"""Runs self-play for some work: microseconds as counted and never timed, so the seed fixes the result."""

from collections.abc import Sequence
from typing import NamedTuple

from ludolab.agents.expert import evaluation, self_play
from ludolab.agents.expert.network import INPUT_BYTES, Rates
from ludolab.agents.expert.self_play import Seat, Style, Trainer
from ludolab.agents.expert.weights import DenseWeights
from ludolab.agents.lookahead import point_at, raw_memory
from ludolab.core.faults import FaultError, describe_fault
from ludolab.core.game import Game
from ludolab.core.model import Header
from ludolab.core.progress import Progress
from ludolab.core.streams import child_seed

# How a network chooses while it learns. Which does better depends on the game, so training tries both.
METHODS = {
    "expert iteration": Style(True, greed=20, retention=0.5, temperature=1, exploration=0.12, trace=0.7),
    "policy gradient": Style(False, greed=5, retention=1, temperature=1, trace=0.96, entropy=0.7),
}
PLAYING_TEMPERATURE = 0.3  # near-equal moves are all played, or a thousand games would be one game

_VALUE_RATE, _POLICY_RATES = 0.1, (0.05, 0.1)
_MOST_INPUTS, _MOST_LESSONS = 2**22, 2**18  # of one episode
_BATCH_MOVES = 1000
_MOST_MATCH_EPISODES = 2000
_OPENING_MOVES = 2  # of a match are random, or two good players would repeat one game
# Microseconds, fitted to the bundled games: a step besides its loops, and an input of each kind.
_STEP_COST, _ACTION_INPUT_COST, _STATE_INPUT_COST = 0.04, 0.01, 0.0058
_LOOP_WEIGHT = 0.2  # `Game.call_costs` is fitted to loops that test more than most do
_LEAST_EPISODE_COST = 60  # a game that is quicker than this needs less training, too

Player = tuple[DenseWeights, Style]


class Share(NamedTuple):
    """A mean share of wins, and the episodes that it is the mean of."""

    mean: float
    episodes: int


def playing_style(method: str) -> Style:
    """How a trained network plays with no search."""
    style = METHODS[method]
    return Style(True, style.greed, style.retention, PLAYING_TEMPERATURE)


class _Level:
    def __init__(self, game: Game, seed: int, progress: Progress) -> None:
        self.game, self.trainer = (
            game,
            Trainer(materials=max(len(game.materials), 1), stop=progress.stop.address),
        )
        trainer, self.evaluator, model = self.trainer, self.trainer.lookahead.evaluator, game.model
        arrays = {
            "state": raw_memory(model.capacity),
            "steps": raw_memory(self_play.MOST_STEPS * self_play.STEP_BYTES),
            "inputs": raw_memory((_MOST_INPUTS + 2 * evaluation.most_inputs(game)) * INPUT_BYTES),
            "lessons": raw_memory((_MOST_LESSONS + model.most_actions + 1) * self_play.LESSON_BYTES),
        }
        self._memory = point_at(trainer, arrays), evaluation.set_up(self.evaluator, game)
        trainer.input_limit, trainer.lesson_limit = trainer.inputs + _MOST_INPUTS * INPUT_BYTES, _MOST_LESSONS
        self.evaluator.stream.state = seed

    def play(self, players: Sequence[Player], moves: int, most_episodes: int) -> tuple[int, float]:
        """Returns the episodes played, and their work."""
        trainer, self.evaluator.work = self.trainer, evaluation.Work()
        trainer.seats[: len(players)] = [Seat(weights.network.address, style) for weights, style in players]
        self.evaluator.network, trainer.faults = players[0][0].network.address, 0
        episodes = self_play.play_episodes(trainer, self.game.model, moves, most_episodes)
        if trainer.faults == episodes > 1:
            context = ", in every episode of a round of training"
            raise FaultError(
                [describe_fault(self.game.source.rules, Header.from_address(trainer.state).fault, context)]
            )
        done, (step, legal, score) = self.evaluator.work, self.game.call_costs
        work = _LOOP_WEIGHT * (done.steps * step + done.listings * legal + done.scores * score)
        work += _STEP_COST * done.steps + _ACTION_INPUT_COST * done.action_inputs
        return episodes, max(work + _STATE_INPUT_COST * done.state_inputs, _LEAST_EPISODE_COST * episodes)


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
            level.evaluator.encoder.measuring, level.trainer.learner = 1, 0
            spent = 0.0
            while spent < work / len(self._levels):
                spent += self._play(level, players)[1]
            level.evaluator.encoder.measuring = 0

    def learn(self, players: Sequence[Player], learner: Player, work: float, rate: float) -> float:
        """Train one of the players, at a share of the full learning rates. Returns the work done."""
        spent, (weights, style) = 0.0, learner
        while spent < work:
            level = self._next_level()
            trainer = level.trainer
            trainer.random_moves, trainer.learner, trainer.trace = 0, weights.network.address, style.trace
            trainer.value_rates = Rates(rate * _VALUE_RATE, rate * _VALUE_RATE)
            trainer.policy_rates = Rates(*(rate * full for full in _POLICY_RATES))
            episodes, done = self._play(level, players)
            self.episodes, spent = self.episodes + episodes, spent + done
        return spent

    def match(self, player: Player, rival: Player, work: float, seats: Sequence[int] = ()) -> Share:
        """A player's share of wins from each seat in turn, with the rival in the others."""
        spent, total, episodes, each = 0.0, 0.0, 0, 1
        while spent < work and episodes < _MOST_MATCH_EPISODES:
            level = self._next_level()
            level.trainer.learner, level.trainer.random_moves = 0, _OPENING_MOVES
            for seat in seats or range(self.players):
                players = [player if other == seat else rival for other in range(self.players)]
                played, done = self._play(level, players, 2**62, each)
                spent, total, episodes = (
                    spent + done,
                    total + level.trainer.seats[seat].share,
                    episodes + played,
                )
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
