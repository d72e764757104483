"""Who plays the episodes that decide a verdict.

What an expert finds depends on the luck of its training. So two are trained, and their disagreement measures
the players' error.
"""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from ludolab.agents import agent
from ludolab.core.game import Game
from ludolab.core.model import SEQUENTIAL
from ludolab.core.player import Agent
from ludolab.core.progress import in_threads
from ludolab.core.streams import child_seed
from ludolab.evaluation.effort import Trainee
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import SampleSizer
from ludolab.evaluation.skill import match_shares
from ludolab.measures.estimates import Estimate, proportion
from ludolab.measures.outcomes import teams

Lineup = tuple[Agent, ...]  # an agent for each seat

LOWER_LEVELS = ("novice", "intermediate", "advanced")
_FAST = "expert-fast"
_CHALLENGERS = ("aggressive", "mcts")
_MATCH_WORK, _MOST_MATCH_EPISODES = 0.3e6, 2000
_STILL_LEARNING = 0.1  # the lead in share of wins over its own earlier level, as in 55% against 45%
_EPISODE_WORK = 3000  # the most that search may make an episode cost, at the default effort
_LEAST_BUDGET = 100
_LUCK_EPISODES, _LUCK_TICKS = 5, 500
_FEWEST_TRAINING_EPISODES = 2000


@dataclass(frozen=True)
class Panel:
    judges: tuple[Agent, ...]  # the first one leads
    experts: tuple[Trainee, ...] = ()  # with no search. Empty if the judges are other agents.
    challenges: dict[str, Estimate] = field(default_factory=dict)  # other agents' shares against an expert
    plays_across: bool = False  # whether the judges also play each other

    @classmethod
    def of_experts(cls, game: Game, work: float, sizer: SampleSizer, options: RunOptions) -> "Panel":
        """The first expert always has the seed 0, so that another run finds it in the cache."""
        experts = tuple(Trainee(_FAST, None, seed, work) for seed in (0, child_seed(options.seed, "judge")))

        def train() -> pl.DataFrame:
            progress = options.progress
            shown = progress, progress.muted()
            in_threads(
                lambda n: experts[n].prepared(game, 1, shown[n]), (0, 1), options.workers.count, progress
            )
            return pl.DataFrame()

        options.once(f"training with {work:g}", train)
        # Search adds little where there is luck. Where there is none, self-play repeats a few lines of play.
        is_luckless = not has_luck(game)
        affordable = _EPISODE_WORK * options.effort.scale / (1 if is_luckless else 100)
        budget = min(int(affordable / (sizer.steps * sizer.network_cost)) // 100 * 100, options.budget)
        searching = tuple(replace(one, family="expert", budget=budget) for one in experts)
        return cls(searching if budget >= _LEAST_BUDGET else experts, experts, plays_across=is_luckless)

    @property
    def lower_levels(self) -> list[Agent]:
        return [replace(one, family=level) for one in self.experts[:1] for level in LOWER_LEVELS]

    @property
    def searching_expert(self) -> list[Agent]:
        """The leading expert with the whole budget of the run, if there is one."""
        return [replace(one, family="expert") for one in self.experts[:1]]

    def adapted(self, origin: Game, work: float) -> Agent:
        """The leading judge for a variant of its game. An expert first trains on, in that variant."""
        if not self.experts or self.is_outplayed:
            return self.judges[0]
        return replace(self.experts[0], work=work, origin=(origin, self.experts[0]))

    @property
    def is_outplayed(self) -> bool:
        """Whether another agent surely beat the experts, and took the lead."""
        return bool(self.experts) and not isinstance(self.judges[0], Trainee)

    @property
    def name(self) -> str:
        if self.experts and not self.is_outplayed:
            return "expert"
        return " and ".join(one.name for one in self.judges)

    def opinions(self, game: Game) -> list[list[Lineup]]:
        """For each independent opinion, the line-ups that share its episodes."""
        opinions = [[(judge,) * game.players] for judge in self.judges]
        if self.plays_across and len(sides := teams(game)) > 1:
            own = [seat in sides[0] for seat in range(game.players)]
            opinions.append([tuple(self.judges[is_own == swap] for is_own in own) for swap in (False, True)])
        return opinions

    def is_still_learning(self, game: Game, sizer: SampleSizer, options: RunOptions) -> bool:
        """False if the expert is surely little better than it was after an eighth of its training."""
        expert, earlier = self.experts[0], self.lower_levels[-1]
        episodes = sizer.fitting(_MATCH_WORK, expert, _MOST_MATCH_EPISODES)
        own, other = (
            proportion(match_shares(f"{one.name} with {expert.work}", game, one, rival, episodes, options))
            for one, rival in ((expert, earlier), (earlier, expert))
        )
        return (own - other).high > _STILL_LEARNING

    def challenged(self, game: Game, sizer: SampleSizer, options: RunOptions) -> "Panel":
        """The expert does not learn every game. An agent that surely beats it judges beside it, and leads."""
        if len(teams(game)) == 1 or game.model.payoff:  # with payoffs, more wins need not be better play
            return self
        expert, shares = self.judges[0], {}
        for rival in map(agent, _CHALLENGERS):
            episodes = sizer.episodes or sizer.fitting(_MATCH_WORK * options.effort.scale, rival, 200)
            stage = f"{rival.name} against the expert with {self.experts[0].work}"
            shares[rival.name] = proportion(match_shares(stage, game, rival, expert, episodes, options))
        best = max(shares, key=lambda name: shares[name].low)
        if shares[best].low > 1 / len(teams(game)):
            return Panel((agent(best), expert), self.experts, shares)
        return replace(self, challenges=shares)


def training_amounts(sizer: SampleSizer, options: RunOptions) -> list[float]:
    """The amounts of work to try in turn. A short training is left out if it is too short to be enough."""
    *short, full = options.effort.training
    least = _FEWEST_TRAINING_EPISODES * sizer.steps * sizer.lookahead_cost
    return [*(work for work in short if work >= least), full]


def has_luck(game: Game) -> bool:
    """False if the players take turns, see everything, and some random episodes never draw on chance."""
    if game.type.dynamics != SEQUENTIAL or game.type.hidden_information:
        return True
    generator = np.random.default_rng(0)
    for seed in range(_LUCK_EPISODES):
        state = game.start(seed)
        while state.header.chance.state == seed and not state.is_over and state.tick < _LUCK_TICKS:
            game.native.step(state.address, int(generator.choice(state.legal_actions())))
        if state.header.chance.state != seed:
            return True
    return False
