"""Measures whether a game rewards skill. Agents of different strength play it, alone or in matches."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ludolab.agents import PAPER_AGENTS, agent
from ludolab.arena.episodes import Series, seat_actions
from ludolab.arena.tracing import Recording, Trace, recordings, trace
from ludolab.core.game import Game, Result
from ludolab.core.lazy import lazy
from ludolab.core.model import NO_ACTION
from ludolab.core.player import Agent
from ludolab.core.streams import child_seed
from ludolab.evaluation.run_options import RunOptions
from ludolab.measures.estimates import Estimate, proportion
from ludolab.measures.outcomes import has_result, has_rivals, mixed_armies, side_shares, teams
from ludolab.measures.profile import (
    BASELINES,
    AgentProfile,
    action_counts,
    action_entropy,
    agent_profiles,
    skill_edges,
    with_normalised_scores,
)

MOST_TRACED = 50  # episodes of each agent that are traced, for the map and to see which rules fired
_PROBING_EPISODES = 40


def challenge(game: Game, challenger: Agent, opponent: Agent, episodes: int, seed: int) -> list[Series]:
    """The challenger takes each side in turn, with the opponent in the others, on the same seeds.

    All seats have the same material, so that an uneven matchup does not hide a difference in skill.
    """
    seats, armies = range(game.players), mixed_armies(game.materials, game.players)
    lineups = [tuple(challenger if seat in side else opponent for seat in seats) for side in teams(game)]
    return [
        Series(game, lineup, -(-episodes // len(lineups)), seed, armies, mirrored=True) for lineup in lineups
    ]


def _own_seats(game: Game, table: pl.DataFrame) -> NDArray[np.int64]:
    """For each episode of challenges, the first seat of the challenger's side."""
    seats = np.array([side[0] for side in teams(game)])
    return np.asarray(seats[table["series"].to_numpy() % len(seats)])


def _own_shares(game: Game, table: pl.DataFrame) -> NDArray[np.float64]:
    return side_shares(game, table)[np.arange(len(table)), _own_seats(game, table)]


def match_shares(
    stage: str, game: Game, challenger: Agent, opponent: Agent, episodes: int, options: RunOptions
) -> NDArray[np.float64]:
    """The challenger's share of the win in each episode, on seeds that only this stage uses."""
    series = challenge(game, challenger, opponent, episodes, child_seed(options.seed, stage))
    return _own_shares(game, options.play(stage, series))


def can_idle(game: Game) -> bool:
    return game.model.idle != NO_ACTION or game.pass_action is not None


def _idling_against_random(game: Game, agents: Sequence[Agent], options: RunOptions) -> Estimate | None:
    """How often do-nothing wins against random players, if that is clearly more than an even share.

    If the game allows no idling, this is tested only when do-nothing is one of the agents. A baseline that
    already wins would hide the skill of the others. The seed is fixed, so that every run measures skill
    against the same opponent.
    """
    if not has_rivals(game) or not (can_idle(game) or any(one.name == "do-nothing" for one in agents)):
        return None
    series = challenge(game, agent("do-nothing"), agent("random"), _PROBING_EPISODES, 0)
    table = options.play("do-nothing against random", series)
    won = proportion(has_result(table, Result.WIN)[range(len(table)), _own_seats(game, table)])
    return won if won.low > 1 / len(teams(game)) else None


def _own_actions(recording: Recording, seat: int) -> NDArray[np.int32]:
    """What one seat chose, other than to idle."""
    model, moves = recording.game.model, recording.actions
    if model.players > 1:
        moves = (
            seat_actions(moves, seat) if model.type.is_real_time else moves[trace(recording).movers == seat]
        )
    return np.asarray(moves[moves != model.idle])


@dataclass(frozen=True)
class Profile:
    """Each agent's episodes. Its opponents play at random or, if that loses to idling, do nothing."""

    game: Game
    trials: pl.DataFrame  # the arena's columns, and the agent's own `agent`, `seat`, `result` and `score`
    idling: Estimate | None = None  # do-nothing's win rate against random, where that made it the opponent
    retest: "Profile | None" = None  # the best searcher and the baselines again, on new seeds

    @classmethod
    def play(cls, game: Game, agents: Sequence[Agent], episodes: int, options: RunOptions) -> "Profile":
        return cls._play(
            "skill", game, agents, episodes, _idling_against_random(game, agents, options), options
        )

    def retested(self, agents: Sequence[Agent], episodes: int, options: RunOptions) -> "Profile":
        """The best of several searchers owes some of its lead to luck, so its skill is measured again."""
        if len(skill_edges(self.agents)) < 2:
            return self
        again = [one for one in agents if one.name in (*BASELINES, self.best_searcher)]
        options = replace(options, seed=child_seed(options.seed, "retest"))
        return replace(
            self, retest=self._play("skill, again", self.game, again, episodes, self.idling, options)
        )

    @classmethod
    def _play(
        cls,
        stage: str,
        game: Game,
        agents: Sequence[Agent],
        episodes: int,
        idling: Estimate | None,
        options: RunOptions,
    ) -> "Profile":
        opponent = agent("do-nothing" if idling else "random")
        series = [
            one for player in agents for one in challenge(game, player, opponent, episodes, options.seed)
        ]
        table = options.record(stage, series)
        table = table.with_columns(seat=_own_seats(game, table))
        own = {
            column: pl.coalesce(pl.when(seat=seat).then(f"{column}_{seat}") for seat in range(game.players))
            for column in ("agent", "result", "score")
        }
        return cls(game, with_normalised_scores(table.with_columns(**own), PAPER_AGENTS), idling)

    @property
    def opponent(self) -> str:
        return "do-nothing" if self.idling else "random"

    @lazy
    def agents(self) -> dict[str, AgentProfile]:
        model, chosen = self.game.model, defaultdict(list)
        for name, seat, recording in zip(
            self._recorded["agent"], self._recorded["seat"], self._recordings, strict=True
        ):
            chosen[name].append(_own_actions(recording, seat))
        base = model.action_count - 1  # arcade games share one base, as in the paper
        if not model.type.is_real_time:  # most action ids never come up
            base = len(np.unique(np.concatenate(list(itertools.chain(*chosen.values())))))
        entropies = {name: action_entropy(action_counts(episodes), base) for name, episodes in chosen.items()}
        return agent_profiles(self.trials, entropies)

    @lazy
    def _recorded(self) -> pl.DataFrame:
        return self.trials.drop_nulls("actions")

    @lazy
    def _recordings(self) -> list[Recording]:
        return recordings(self.game, self._recorded)

    @property
    def is_ever_won(self) -> bool:
        return Result.WIN.value in self.trials["result"]

    @property
    def is_forced(self) -> bool:
        """Whether players took turns, and never had more than one move."""
        in_turns = not self.game.type.is_real_time
        return in_turns and max(traced.choices.max(initial=0) for traced in self.traces) == 1

    @lazy
    def best_searcher(self) -> str | None:
        edges = skill_edges(self.agents)
        return max(edges, key=lambda name: edges[name].value, default=None)

    @property
    def skill(self) -> Estimate | None:
        """Skill differentiation: None unless both a baseline and a search agent played."""
        return skill_edges((self.retest or self).agents)[self.best_searcher] if self.best_searcher else None

    @lazy
    def traced(self) -> pl.DataFrame:
        return self._recorded.filter(pl.col("episode") < MOST_TRACED)

    @lazy
    def traces(self) -> list[Trace]:
        """One for each row of `traced`."""
        return list(map(trace, itertools.compress(self._recordings, self._recorded["episode"] < MOST_TRACED)))

    @lazy
    def best(self) -> pl.DataFrame:
        """The row of the best recorded episode: a win if there is one, then the highest score, then one by
        the best searcher (since a quick win may be an opponent's blunder), then the quickest."""
        by_another = pl.col("agent").ne_missing(self.best_searcher)
        order = (pl.col("result") != Result.WIN.value, -pl.col("score"), by_another, pl.col("ticks"))
        return self._recorded.sort(order, maintain_order=True).head(1)

    @property
    def best_recording(self) -> Recording:
        return recordings(self.game, self.best)[0]


@dataclass(frozen=True)
class MatchResults:
    """Pairs of agents, and the first one's share of wins with the seats taken in turn."""

    shares: dict[tuple[str, str], Estimate]
    played: list[pl.DataFrame]  # the episodes that the profile did not hold already

    @classmethod
    def play(
        cls,
        stage: str,
        pairs: Sequence[tuple[Agent, Agent]],
        profile: Profile,
        episodes: int,
        options: RunOptions,
    ) -> "MatchResults":
        """`episodes` is the number that the profile was played with."""
        game, names = profile.game, [(one.name, other.name) for one, other in pairs]
        rows = {(name, profile.opponent): profile.trials.filter(agent=name) for name in profile.agents}
        fresh = {name: pair for name, pair in zip(names, pairs, strict=True) if name not in rows}
        series = [one for pair in fresh.values() for one in challenge(game, *pair, episodes, options.seed)]
        played = [options.play(stage, series)] if series else []
        for number, name in enumerate(fresh):
            rows[name] = played[0].filter(pl.col("series") // len(teams(game)) == number)
        return cls({name: proportion(_own_shares(game, rows[name])) for name in names}, played)


def ladder_pairs(budget: int) -> list[tuple[Agent, Agent]]:
    """MCTS with four times the budget at each rung, against the rung below."""
    budgets = sorted({max(budget // part, 1) for part in (16, 4, 1)})
    steps_up = [agent("random"), *(agent(f"mcts@{steps}") for steps in budgets)]
    return [(upper, lower) for lower, upper in itertools.pairwise(steps_up)]


def every_pair(agents: Sequence[Agent]) -> list[tuple[Agent, Agent]]:
    return [(later, earlier) for earlier, later in itertools.combinations(agents, 2)]
