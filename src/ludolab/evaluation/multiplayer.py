"""What is measured when a game has several players."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from ludolab.agents import agent
from ludolab.core.game import Game
from ludolab.core.lazy import lazy
from ludolab.core.player import Agent
from ludolab.evaluation.metrics import MEASURES
from ludolab.evaluation.perfect_play import Solution
from ludolab.evaluation.run_options import Conditions
from ludolab.evaluation.sample_sizes import Sampler
from ludolab.evaluation.selfplay import SelfPlay
from ludolab.evaluation.skill import Bouts, Profile, every_pair, ladder_pairs
from ludolab.measures import outcomes
from ludolab.measures.estimates import Estimate, proportion
from ludolab.measures.findings import Readings

MOST_CHARTED_MATERIALS = 60


def quick_agent(game: Game) -> Agent:
    """The agent that is cheap enough for large samples."""
    return agent("one-step-score" if game.type.is_real_time else "aggressive")


def choose_judges(game: Game, asked: Sequence[Agent] | None, budget: int) -> list[Agent]:
    """The agents whose self-play is measured. The first gives the headline figures; the others check them."""
    quick = quick_agent(game)
    if asked is None:
        return [quick, agent("mcts"), agent(f"mcts@{2 * budget}")]
    playing = [one for one in reversed(asked) if one.name != "do-nothing"] or list(asked)
    return sorted(playing, key=lambda one: one.name != quick.name)


@dataclass(frozen=True)
class Contest:
    judges: tuple[SelfPlay, ...]
    measures: dict[str, Readings]
    matchups: list[list[Estimate]] | None  # [row][column] of materials, by the first judge
    ladder: Bouts | None
    head_to_head: Bouts | None
    solution: Solution | None

    @classmethod
    def play(
        cls, profile: Profile, asked: Sequence[Agent] | None, sampler: Sampler, conditions: Conditions
    ) -> "Contest":
        game = profile.game
        players = choose_judges(game, asked, conditions.budget)
        judges = tuple(SelfPlay(game, one, sampler.sample(one), conditions) for one in players)
        measures = {
            name: {one.agent.name: measure.estimate(one) for one in judges}
            for name, measure in MEASURES.items()
        }
        matchups = None
        if game.players == 2 and 1 < len(game.materials) <= MOST_CHARTED_MATERIALS:
            matchups = outcomes.matchup_matrix(judges[0].material_episodes, len(game.materials))

        def bouts(stage: str, pairs: list[tuple[Agent, Agent]]) -> Bouts | None:
            return Bouts.play(stage, pairs, profile, sampler.searching(), conditions) if pairs else None

        has_mcts = any(one.name == "mcts" for one in players)
        ladder = bouts("ladder", ladder_pairs(conditions.budget) if has_mcts else [])
        head_to_head = bouts("agent against agent", every_pair(asked or [agent("random"), *players[:2]]))
        return cls(
            judges, dict(measures), matchups, ladder, head_to_head, Solution.of(game, conditions.progress)
        )

    @lazy
    def seat_shares(self) -> list[Readings]:
        return self._by_judge([outcomes.seat_shares(judge.episodes) for judge in self.judges])

    @lazy
    def material_shares(self) -> list[Readings]:
        """Each material's share of wins against the others. Empty where balance is judged by battles."""
        game = self.judges[0].game
        if not game.materials or self.judges[0].battles:
            return []
        won = [outcomes.material_shares(judge.episodes, len(game.materials)) for judge in self.judges]
        return self._by_judge([list(map(proportion, materials)) for materials in won])

    @lazy
    def uses(self) -> list[Readings]:
        """For each entry of a judge's `usage`."""
        return self._by_judge([[one.uses for one in judge.usage] for judge in self.judges])

    @lazy
    def values(self) -> list[Readings]:
        return self._by_judge([[one.value for one in judge.usage] for judge in self.judges])

    def tables(self) -> list[tuple[str, pl.DataFrame]]:
        """Every episode that was played, by its purpose."""
        tables = [("self-play", judge.episodes) for judge in self.judges]
        tables += [("balance", judge.balance_episodes) for judge in self.judges if judge.battles]
        if self.matchups and self.judges[0].battles:
            tables.append(("matchups", self.judges[0].material_episodes))
        bouts = {"ladder": self.ladder, "head to head": self.head_to_head}
        return tables + [(purpose, table) for purpose, one in bouts.items() if one for table in one.played]

    def _by_judge(self, figures: Sequence[Sequence[Estimate]]) -> list[Readings]:
        names = [judge.agent.name for judge in self.judges]
        return [dict(zip(names, readings, strict=True)) for readings in zip(*figures, strict=True)]
