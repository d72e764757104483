"""Does the game reward skill? Agents of unlike strength play it, alone or against each other."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ludolab.agents import PAPER_AGENTS, agent
from ludolab.arena.episodes import Series, action_lists, seat_actions
from ludolab.arena.tracing import Recording, Trace, recordings, trace
from ludolab.core.game import Game, Result
from ludolab.core.lazy import lazy
from ludolab.core.model import NO_ACTION
from ludolab.core.player import Agent
from ludolab.evaluation.conditions import Conditions
from ludolab.measures.estimates import Estimate, proportion
from ludolab.measures.outcomes import mixed_armies, win_shares
from ludolab.measures.profile import AgentProfile, agent_profiles, skill_edges, with_normalised_scores

MOST_TRACED = 50  # episodes an agent, for the map and for which rules fired


def challenge(game: Game, challenger: Agent, holder: Agent, episodes: int, seed: int) -> list[Series]:
    """The challenger in each seat in turn, with the holder in the others, on the same seeds.

    All seats field the same material, so that an uneven matchup does not drown a difference in skill.
    """
    seats, armies = range(game.players), mixed_armies(game.materials, game.players)
    lineups = [tuple(challenger if other == seat else holder for other in seats) for seat in seats]
    return [
        Series(game, lineup, -(-episodes // len(seats)), seed, armies, mirrored=True) for lineup in lineups
    ]


@dataclass(frozen=True)
class Profile:
    """Each agent's episodes, against random players where the game has other seats."""

    game: Game
    trials: pl.DataFrame  # the arena's columns, and the agent's own `agent`, `seat`, `result` and `score`

    @classmethod
    def play(cls, game: Game, agents: Sequence[Agent], episodes: int, conditions: Conditions) -> "Profile":
        random = agent("random")
        series = [
            one for player in agents for one in challenge(game, player, random, episodes, conditions.seed)
        ]
        table = conditions.record("skill", series).with_columns(seat=pl.col("series") % game.players)
        own = {
            column: pl.coalesce(pl.when(seat=seat).then(f"{column}_{seat}") for seat in range(game.players))
            for column in ("agent", "result", "score")
        }
        return cls(game, with_normalised_scores(table.with_columns(**own), PAPER_AGENTS))

    @lazy
    def agents(self) -> dict[str, AgentProfile]:
        model, actions = self.game.model, action_lists(list(self._own_actions()))
        # Arcade games share one base, as in the paper. Elsewhere most action ids never come up.
        base = (
            actions.explode().drop_nulls().n_unique() if model.idle == NO_ACTION else model.action_count - 1
        )
        unrecorded = self.trials.filter(pl.col("actions").is_null())
        rows = pl.concat([self._recorded.with_columns(own_actions=actions), unrecorded], how="diagonal")
        return agent_profiles(rows, base)

    @property
    def _recorded(self) -> pl.DataFrame:
        return self.trials.drop_nulls("actions")

    def _own_actions(self) -> Iterator[NDArray[np.int32]]:
        """What the agent itself chose in each recorded episode, other than to idle."""
        game, rows = self.game, self._recorded
        simultaneous = game.start().mover is None
        for seat, recording in zip(rows["seat"], recordings(game, rows), strict=True):
            moves = recording.actions
            if simultaneous:
                moves = seat_actions(moves, seat)
            elif game.players > 1:
                moves = moves[trace(recording).movers == seat]
            yield moves[moves != game.model.idle]

    @lazy
    def best_searcher(self) -> str | None:
        edges = skill_edges(self.agents)
        return max(edges, key=lambda name: edges[name].value, default=None)

    @property
    def skill(self) -> Estimate | None:
        """Skill differentiation: None unless both a baseline and a searcher played."""
        return skill_edges(self.agents)[self.best_searcher] if self.best_searcher else None

    @lazy
    def traced(self) -> pl.DataFrame:
        return self.trials.filter(pl.col("episode") < MOST_TRACED)

    @lazy
    def traces(self) -> list[Trace]:
        return [trace(recording) for recording in recordings(self.game, self.traced)]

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
class Bouts:
    """Pairs of agents, and the first one's share of wins with the seats taken in turn."""

    shares: dict[tuple[str, str], Estimate]
    episodes: pl.DataFrame

    @classmethod
    def play(
        cls,
        stage: str,
        game: Game,
        pairs: Sequence[tuple[Agent, Agent]],
        episodes: int,
        conditions: Conditions,
    ) -> "Bouts":
        series = [one for pair in pairs for one in challenge(game, *pair, episodes, conditions.seed)]
        table = conditions.play(stage, series)
        won = win_shares(table)[range(len(table)), table["series"] % game.players].reshape(len(pairs), -1)
        return cls({(a.name, b.name): proportion(row) for (a, b), row in zip(pairs, won, strict=True)}, table)


def ladder(game: Game, episodes: int, conditions: Conditions) -> Bouts:
    """MCTS with four times the budget at each rung, against the rung below."""
    budgets = sorted({max(conditions.budget // part, 1) for part in (16, 4, 1)})
    rungs = [agent("random"), *(agent(f"mcts@{budget}") for budget in budgets)]
    pairs = [(upper, lower) for lower, upper in itertools.pairwise(rungs)]
    return Bouts.play("ladder", game, pairs, episodes, conditions)


def round_robin(game: Game, agents: Sequence[Agent], episodes: int, conditions: Conditions) -> Bouts:
    pairs = [(later, earlier) for earlier, later in itertools.combinations(agents, 2)]
    return Bouts.play("agent against agent", game, pairs, episodes, conditions)
