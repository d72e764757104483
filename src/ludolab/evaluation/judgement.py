"""Plays the episodes that decide a game's balance, and the worth of what is in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import polars as pl

from ludolab.agents import agent
from ludolab.core.game import Game
from ludolab.core.player import Agent
from ludolab.evaluation import sides, worth
from ludolab.evaluation.faults import COMMON
from ludolab.evaluation.judges import Panel, has_luck
from ludolab.evaluation.perfect_play import PerfectPlay
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import SampleSizer
from ludolab.evaluation.sides import Sides, measure_sides, sides_among, solved_sides
from ludolab.evaluation.worth import Experiment, Worth
from ludolab.measures.outcomes import has_rivals, mixed_armies, teams

Balance = Literal["balanced", "unbalanced", "undecided"]
Doubt = Literal["cut short", "no luck", "disagreement", "noise"]


@dataclass(frozen=True)
class Judgement:
    game: Game
    panel: Panel
    played: Sides  # by the judges
    solved: PerfectPlay | None = None
    levels: dict[str, Sides] = field(default_factory=dict)  # by the players below the judges, weakest first
    worth: Sequence[Worth] = ()
    blunders: tuple[float, ...] = ()  # each seat's handicap in the experiments on worth

    @classmethod
    def of_sides(
        cls,
        game: Game,
        agents: Sequence[Agent] | None,
        sizer: SampleSizer,
        options: RunOptions,
        solved: PerfectPlay | None = None,
    ) -> "Judgement":
        """By some agents or else by experts, which train more only while that could change the verdict."""

        def judged_by(panel: Panel, stage: str) -> "Judgement":
            work = sides.WORK * options.effort.scale * (0.06 if solved or not has_rivals(game) else 1)
            return cls(
                game, panel, measure_sides(game, panel.opinions(game), sizer, options, work, stage), solved
            )

        if agents or sizer.branching == 1:  # with no choices, there is nothing to learn
            return judged_by(Panel(tuple(agents or [agent("random")])), "balance")
        for work in options.effort.training:
            is_last = bool(solved) or work == options.effort.training[-1]
            panel = Panel.of_experts(game, work, sizer, options)
            if is_last or not panel.is_still_learning(game, sizer, options):
                found = judged_by(panel.challenged(game, sizer, options), f"balance with {work:g}")
                if is_last or (
                    found.doubt not in ("disagreement", "no luck") and not found.panel.is_outplayed
                ):
                    break
        return found

    def with_levels(self, sizer: SampleSizer, options: RunOptions) -> "Judgement":
        levels = {one.name: sides_among(self.game, one, sizer, options) for one in self.panel.lower_levels}
        return replace(self, levels=levels)

    def with_worth(self, sizer: SampleSizer, options: RunOptions) -> "Judgement":
        """Only the expert can adapt to a bar, and its findings would mislead where it plays badly.

        With payoffs, a move that gives up the win may be right, so shares of wins do not tell its worth.
        """
        if not self.panel.experts or self.panel.is_outplayed or self.game.model.payoff:
            return self
        experiment = Experiment.of(self.game, self.panel.experts, sizer, options)
        found = experiment.measure(worth.WORK * options.effort.scale)
        return replace(self, worth=found, blunders=experiment.blunders)

    @property
    def sides(self) -> Sides:
        """What the verdict rests on."""
        return solved_sides(self.game, self.solved.values) if self.solved else self.played

    @property
    def by_skill(self) -> dict[str, Sides]:
        """By who plays, the weakest first."""
        return (
            self.levels
            | {self.panel.name: self.played}
            | ({"perfect play": self.sides} if self.solved else {})
        )

    @property
    def is_cut_short(self) -> bool:
        return not self.solved and self.played.cut_short.low > COMMON

    @property
    def balance(self) -> Balance | None:
        """None for a game without rivals."""
        if not has_rivals(self.game):
            return None
        is_uneven = not self.is_cut_short and any(one.standing for one in self.sides.answers)
        if is_uneven or any(one.standing == "too strong" for one in self.worth):
            return "unbalanced"
        return "undecided" if self.doubt else "balanced"

    @property
    def doubt(self) -> Doubt | None:
        """Why the sides are neither shown to be even nor shown to be uneven."""
        answers = self.sides.answers
        if self.is_cut_short:
            return "cut short"
        if self.solved or not has_rivals(self.game) or any(one.standing for one in answers):
            return None
        if undecided := [one for one in answers if one.standing is None]:
            return "disagreement" if any(one.opinions for one in undecided) else "noise"
        return "no luck" if self._is_forced_win_or_draw and self.played.draws.value < 0.5 else None

    @property
    def _is_forced_win_or_draw(self) -> bool:
        """In such a game an even split of wins shows only that the players make mistakes."""
        game = self.game
        has_one_start = len(game.materials) < 2 or mixed_armies(game.materials, game.players)
        return bool(has_one_start) and len(teams(game)) == 2 and len(game.levels) == 1 and not has_luck(game)

    def tables(self) -> list[tuple[str, pl.DataFrame]]:
        """Its episodes by their purpose, except for those of the experiments on worth."""
        return [("sides", self.played.episodes), *(("levels", one.episodes) for one in self.levels.values())]
