"""Plays the episodes that decide a game's balance, and the worth of what is in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import polars as pl

from ludolab.agents import agent
from ludolab.core.game import Game
from ludolab.core.player import Agent
from ludolab.evaluation import sides, worth
from ludolab.evaluation.barring import options_of
from ludolab.evaluation.faults import COMMON
from ludolab.evaluation.judges import Panel, has_luck, training_amounts
from ludolab.evaluation.perfect_play import PerfectPlay
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import SampleSizer
from ludolab.evaluation.sides import Sides, measure_sides, sides_among, solved_sides
from ludolab.evaluation.slips import Slipping
from ludolab.evaluation.worth import Experiment, Worth
from ludolab.measures.estimates import Estimate, running_mean
from ludolab.measures.outcomes import has_rivals, matchup_matrix, mixed_armies, teams

Balance = Literal["balanced", "unbalanced", "undecided"]
Doubt = Literal["cut short", "no luck", "disagreement", "noise"]

SLIP_RATE = 0.15  # the share of random moves that varies a game without luck
_FEWER_SLIPS, _SLIPS_WORK = 0.05, 3e6


@dataclass(frozen=True)
class Judgement:
    game: Game
    panel: Panel
    played: Sides  # by the judges
    solved: PerfectPlay | None = None
    levels: dict[str, Sides] = field(default_factory=dict)  # by the players below the judges, weakest first
    worth: Sequence[Worth] = ()
    blunders: tuple[float, ...] = ()  # each seat's handicap in the experiments on worth
    classes_in_doubt: Sequence[str] = ()  # too little was played to rule out that they are too strong
    with_slips: Sides | None = None  # by experts who sometimes move at random, if that decided the seats
    forced_opening: str | None = None  # in the experiments on worth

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
        amounts = options.effort.training[:1] if solved else training_amounts(sizer, options)
        for work in amounts:
            is_last = work == amounts[-1]
            panel = Panel.of_experts(game, work, sizer, options)
            if is_last or not panel.is_still_learning(game, sizer, options):
                found = judged_by(panel.challenged(game, sizer, options), f"balance with {work:g}")
                if is_last or (
                    found.doubt not in ("disagreement", "no luck") and not found.panel.is_outplayed
                ):
                    break
        is_varied = (
            found.doubt == "disagreement" and found._is_forced_win_or_draw and found.panel.plays_across
        )
        return found._settled_by_slips(sizer, options) if is_varied else found

    def _settled_by_slips(self, sizer: SampleSizer, options: RunOptions) -> "Judgement":
        """Without luck, two experts repeat a few lines of play, and their training decides who wins those.

        Random moves make the games differ. A seat is favoured if it surely wins those games, and its lead
        holds for every judge when the slips get rarer.
        """

        def sides_at(rate: float) -> Sides:
            panel = Panel(tuple(Slipping(one, rate) for one in self.panel.experts), plays_across=True)
            work, stage = _SLIPS_WORK * options.effort.scale, f"balance with slips of {rate:.0%}"
            return measure_sides(self.game, panel.opinions(self.game), sizer, options, work, stage)

        often = sides_at(SLIP_RATE)
        for index, seat in enumerate(often.answers):
            if seat.question.sort == "seat" and seat.standing == 1:
                rarely, never = sides_at(_FEWER_SLIPS).answers[index], self.played.answers[index]
                least = min([rarely.share.value, *rarely.opinions])
                holds = rarely.share.value >= seat.share.low and least > seat.question.even
                if holds and never.share.high >= seat.share.value:
                    return replace(self, with_slips=often)
        return self

    def with_levels(self, sizer: SampleSizer, options: RunOptions) -> "Judgement":
        levels = {one.name: sides_among(self.game, one, sizer, options) for one in self.panel.lower_levels}
        return replace(self, levels=levels)

    def with_worth(self, sizer: SampleSizer, options: RunOptions) -> "Judgement":
        if not self._can_measure_worth:
            return self
        experiment = Experiment.of(self.game, self.panel.experts, sizer, options)
        found = experiment.measure(worth.WORK * options.effort.scale)
        return replace(
            self,
            worth=found,
            blunders=experiment.blunders,
            classes_in_doubt=worth.in_doubt(found),
            forced_opening=experiment.opening.name if experiment.opening else None,
        )

    def without_worth(self) -> "Judgement":
        """For a run that has no time for the experiments."""
        return replace(self, classes_in_doubt=self.unmeasured_classes if self._can_measure_worth else ())

    @property
    def _can_measure_worth(self) -> bool:
        """Only the expert can adapt to a bar, and its findings would mislead where it plays badly.

        With payoffs, a move that gives up the win may be right, so shares of wins do not tell its worth.
        """
        return bool(self.panel.experts) and not self.panel.is_outplayed and not self.game.model.payoff

    @property
    def unmeasured_classes(self) -> list[str]:
        """Those that players choose during play, if no experiment was made."""
        if self.worth or self.game.type.is_real_time:
            return []
        return [one.name for one in options_of(self.game) if one.sort == "class"]

    @property
    def sides(self) -> Sides:
        """What the verdict rests on."""
        if self.solved:
            return solved_sides(self.game, self.solved.values)
        both = zip(self.played.answers, (self.with_slips or self.played).answers, strict=True)
        return replace(self.played, answers=tuple(pair[pair[0].question.sort == "seat"] for pair in both))

    @property
    def by_skill(self) -> dict[str, Sides]:
        """By who plays, the weakest first."""
        return (
            self.levels
            | ({"expert with slips": self.with_slips} if self.with_slips else {})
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
        return "undecided" if self.doubt or self.classes_in_doubt else "balanced"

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

    @property
    def matchups(self) -> list[list[Estimate]] | None:
        """[row][column] of materials, for two players. None if the judges did not play them all."""
        game, count = self.game, len(self.game.materials)
        if game.players != 2 or count < 2 or not has_rivals(game):
            return None
        if self.solved:
            shares = 0.5 + (self.solved.values - self.solved.values.T) / 2
            return [list(map(Estimate.exactly, row)) for row in shares]
        if mixed_armies(game.materials, 2):
            return None
        return matchup_matrix(self.played.episodes, count, running_mean)

    def tables(self) -> list[tuple[str, pl.DataFrame]]:
        """Its episodes by their purpose, except for those of the experiments on worth."""
        sides = [("sides", one.episodes) for one in (self.played, self.with_slips) if one]
        return [*sides, *(("levels", one.episodes) for one in self.levels.values())]
