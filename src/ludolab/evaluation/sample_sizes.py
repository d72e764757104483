"""Chooses sample sizes. They depend on counts of steps and never on the clock, so the seed fixes them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from ludolab.agents.catalogue import LEARNED, Learned, agent
from ludolab.arena.episodes import Series
from ludolab.arena.tracing import Recording, recordings, trace
from ludolab.core.game import Game
from ludolab.core.player import Agent
from ludolab.evaluation.pilots import Pilots
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.slips import Slipping
from ludolab.measures.profile import BASELINES

PAPER_TRIALS = 200
PAPER_ROLLOUTS = 1000
FORECAST_MOMENTS = 40  # at most, evenly spaced over an episode's turns
LEAST_EPISODES = 10
_STEPS_A_SAMPLE = 4_000_000
_PILOT_EPISODES = 10
_LIGHT_EPISODES, _LIGHT_SHARE = 4, 16  # a search agent's pilot: its episodes, and its budget's divisor
_LEAST_TENSION, _LEAST_QUICK_TENSION = (5, 30), (3, 10)  # episodes, and roll-outs from each moment
_LEAST_BUDGET, _MOST_PILOT_LEVELS = 10, 5
# Fitted to the bundled games: microseconds for each step, each microsecond of it, each piece and each cell.
_NETWORK_COSTS, _LOOKAHEAD_STEPS = (0.1, 0.2, 0.01, 0.003), 11
_LEAST_TICK_COST = 2  # where moves cost less, the time goes into the tables of results
_SCORE_WEIGHT = 0.3  # `Game.call_costs` is fitted to loops that test more than most do
_HIDDEN_FACTOR = 2  # for dealing the unseen cards anew, and for the inputs that zones add
_QUICK_AGENTS: tuple[str, ...] = (
    "do-nothing",
    "random",
    "one-step-score",
    "one-step-heuristic",
    "aggressive",
)
_QUICK_AGENTS += tuple(level for level in LEARNED if level != "expert")  # these look one step ahead


@dataclass(frozen=True)
class SampleSize:
    episodes: int
    trials: int = PAPER_TRIALS  # of each battle that balance needs
    forecasts: int = LEAST_EPISODES  # episodes whose tension is measured
    rollouts: int = PAPER_ROLLOUTS  # from each moment of those

    def times(self, factor: int) -> "SampleSize":
        return SampleSize(
            self.episodes * factor, self.trials * factor, self.forecasts * factor, self.rollouts
        )


def is_quick(player: Agent) -> bool:
    return player.name in _QUICK_AGENTS


@dataclass(frozen=True)
class SampleSizer:
    """Chooses the sample sizes for one game, from the length and the branching of its random play."""

    steps: float
    branching: float
    budget: int
    episodes: int | None  # the user's own choice, which overrides ours
    searches: float = 0.0  # the moves chosen in a search agent's episode, if that is known
    step_cost: float = 1.0
    scale: float = 1.0  # of the effort
    network_cost: float = 1.0  # the microseconds that an expert takes to make a step and value its result
    pilots: Pilots | None = field(default=None, compare=False)  # they correct the figures above

    @classmethod
    def of(cls, game: Game, options: RunOptions, episodes: int | None = None) -> "SampleSizer":
        pilot = _pilot(game, agent("random"), _PILOT_EPISODES, options)
        traces = list(map(trace, recordings(game, pilot)))
        choices = np.concatenate([one.choices for one in traces])
        steps, things = max(len(choices), 1), float(np.mean([one.things for one in traces]))
        cells = game.model.rows * game.model.columns
        network_cost = float(np.dot(_NETWORK_COSTS, (1, search_step_cost(game), things, cells)))
        network_cost *= _HIDDEN_FACTOR if game.type.hidden_information else 1
        sizes = steps / _PILOT_EPISODES, max(choices.sum() / steps, 1), options.budget, episodes
        return cls(*sizes, scale=options.effort.scale, network_cost=network_cost)

    def adjusted_for_search(self, game: Game, options: RunOptions) -> "SampleSizer":
        """Adjust for costly steps, and for agents whose episodes last longer than random ones."""
        if self.episodes:
            return replace(self, step_cost=max(search_step_cost(game), 1))
        light = agent(f"mcts@{max(self.budget // _LIGHT_SHARE, 1)}")
        ticks = _pilot(game, light, _LIGHT_EPISODES, options)["ticks"].to_numpy().mean()
        searches = float(ticks) * (game.players if game.type.is_real_time else 1)
        pilots = None if game.type.is_real_time else Pilots(game, options, self.steps)
        return replace(self, searches=searches, step_cost=max(search_step_cost(game), 1), pilots=pilots)

    @property
    def lookahead_cost(self) -> float:
        """About how many microseconds an expert takes for a move with no search, before one is trained."""
        return self.network_cost * (_LOOKAHEAD_STEPS + self.branching / 2)

    def tick_cost(self, player: Agent) -> float:
        """About how many microseconds an agent takes for a move."""
        player = _without_slips(player)
        budget = getattr(player, "budget", None) or (1 if is_quick(player) else self.budget)
        if not isinstance(player, Learned):
            return self.step_cost * max(budget, self.branching)
        counted = self.pilots.cost(player).tick if self.pilots else None
        return (
            max(counted, _LEAST_TICK_COST)
            if counted
            else max(self.network_cost * budget, self.lookahead_cost)
        )

    def ticks(self, player: Agent) -> float:
        """About how long an episode of an agent against itself is."""
        player = _without_slips(player)
        if self.pilots and (isinstance(player, Learned) or is_quick(player)):
            return self.pilots.cost(player).ticks
        return self.steps

    def fitting(self, work: float, player: Agent, most: int) -> int:
        """How many episodes of an agent against itself fit in some microseconds of work."""
        fit = int(work / (self.ticks(player) * self.tick_cost(player)))
        return min(max(fit // 10 * 10, LEAST_EPISODES), most)

    def searching(self) -> int:
        """The number of episodes to play when an agent spends its whole budget on each move."""
        return self.episodes or self._affordable(
            max(self.steps, self.searches) * self.budget, LEAST_EPISODES, round(100 * max(self.scale, 1))
        )

    def sample(self, player: Agent) -> SampleSize:
        quick = is_quick(player)
        many = self._affordable(
            max(self.steps, self.ticks(player) if quick else 0) * self.branching,
            min(round(100 * self.scale**0.5), 100),
            round(2000 * max(self.scale, 1)),
        )
        episodes = self.episodes or (many if quick else self.searching())
        trials = self.episodes or (PAPER_TRIALS if quick else max(episodes // 6, 2))
        steps_a_rollout = min(self.steps, FORECAST_MOMENTS) * self.steps / 2  # one from every moment
        least_forecasts, least_rollouts = _LEAST_TENSION if self.scale >= 1 else _LEAST_QUICK_TENSION
        fewest = self._affordable(steps_a_rollout * least_rollouts, least_forecasts, LEAST_EPISODES)
        forecasts = min(self._affordable(steps_a_rollout * PAPER_ROLLOUTS, fewest, 50), episodes)
        most_rollouts = min(max(self.budget // 2, least_rollouts), PAPER_ROLLOUTS)
        rollouts = self._affordable(steps_a_rollout * forecasts, least_rollouts, most_rollouts)
        return SampleSize(episodes, trials, forecasts, rollouts)

    def _affordable(self, steps_each: float, least: int, most: int) -> int:
        """How many fit in one sample's steps, rounded down to tens and kept within bounds."""
        return min(
            max(int(self.scale * _STEPS_A_SAMPLE / (steps_each * self.step_cost)) // 10 * 10, least), most
        )


def affordable_budget(game: Game, options: RunOptions) -> int:
    """The effort's steps per move, halved until ten episodes of a search agent fit in its `search_work`."""
    effort, levels = options.effort, game.levels[:_MOST_PILOT_LEVELS]

    def budget_after(stage: str, players: Sequence[str]) -> int:
        series = [Series(game, (agent(name),) * game.players, max(len(levels), 2)) for name in players]
        table = options.play(stage, series, actions=True)
        costs = [
            np.mean(list(map(_episode_cost, recordings(game, one)))) for one in table.partition_by("series")
        ]
        budget = effort.budget
        while budget > _LEAST_BUDGET and LEAST_EPISODES * budget * max(costs) > effort.search_work:
            budget = max(budget // 2, _LEAST_BUDGET)
        return budget

    # Search may last much longer than random play, and meet a more crowded screen.
    rough = budget_after("a first look", BASELINES if game.type.is_real_time else ("random",))
    searchers = ("mcts", "planner") if game.type.is_real_time else ("mcts",)
    return budget_after("a second look", [f"{name}@{max(rough // _LIGHT_SHARE, 1)}" for name in searchers])


def _episode_cost(episode: Recording) -> float:
    """Of one step of search at each move of one seat or, in an arcade game, of all."""
    game, cost = episode.game, 0.0
    if not game.type.is_real_time:
        return len(episode.actions) / game.players * search_step_cost(game)
    state = game.start(episode.seed)
    for move in episode.actions.tolist():
        game.native.step(state.address, move)
        cost += game.last_step_cost(state) * game.players
    return cost


def search_step_cost(game: Game) -> float:
    """Search reads the score too, which may cost far more than the step."""
    return game.step_cost + game.call_costs[2] * _SCORE_WEIGHT


def _without_slips(player: Agent) -> Agent:
    return player.agent if isinstance(player, Slipping) else player


def _pilot(game: Game, player: Agent, episodes: int, options: RunOptions) -> pl.DataFrame:
    series = Series(game, (player,) * game.players, episodes)
    return options.play(f"a pilot by {player.name}", [series], actions=True)
