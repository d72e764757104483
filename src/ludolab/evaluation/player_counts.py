"""The balance and the length of a game at each number of players that its rules allow."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ludolab.core.faults import FaultError, fault_text
from ludolab.core.game import Game
from ludolab.core.player import Agent
from ludolab.evaluation.conclusions import balance_sentence
from ludolab.evaluation.judgement import Judgement
from ludolab.evaluation.judges import Panel
from ludolab.evaluation.metrics import METRICS
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import SampleSize, SampleSizer
from ludolab.evaluation.selfplay import SelfPlay
from ludolab.evaluation.sides import measure_sides
from ludolab.measures.estimates import Estimate
from ludolab.measures.findings import Finding

_TRAINING, _WORK = 24e6, 8e6  # at the default effort, shared among the other counts
_LENGTH_WORK, _LENGTH_EPISODES = 0.2e6, 200


@dataclass(frozen=True)
class AtCount:
    judgement: Judgement  # of the sides only
    length: Estimate  # in turns

    @property
    def players(self) -> int:
        return self.judgement.game.players

    def to_json(self) -> dict[str, Any]:
        judgement = self.judgement
        figures = {"sides": judgement.sides.to_json(), "length": self.length.to_json()}
        return {"players": self.players, "balance": judgement.balance, **figures}


@dataclass(frozen=True)
class PlayerCounts:
    usual: int
    measured: Sequence[AtCount]  # the fewest players first
    faults: dict[int, str]  # by the counts at which faults are too common to measure anything

    @classmethod
    def of(cls, judgement: Judgement, sizer: SampleSizer, options: RunOptions) -> "PlayerCounts | None":
        """None if the rules give no range."""
        game, panel = judgement.game, judgement.panel
        others = [count for count in game.player_counts if count != game.players]
        if not others:
            return None
        part, measured, faults = options.effort.scale / len(others), [], {}
        for count in game.player_counts:
            own = options.for_variant(f"{count} players")
            if count == game.players:
                sides_only = replace(judgement, worth=(), classes_in_doubt=())
                measured.append(AtCount(sides_only, _length(game, panel.judges[0], sizer, own)))
                continue
            variant, player = game.with_values({"players": count}), panel.adapted(game, _TRAINING * part)
            try:
                own_sizer = SampleSizer.of(variant, own, sizer.episodes)
                sides = measure_sides(variant, [[(player,) * count]], own_sizer, own, _WORK * part)
                length = _length(variant, player, own_sizer, own)
            except FaultError as error:
                faults[count] = fault_text(error.diagnostics[0])
                continue
            measured.append(AtCount(Judgement(variant, Panel((player,), panel.experts), sides), length))
        return cls(game.players, measured, faults)

    @property
    def uneven(self) -> list[AtCount]:
        """The other counts at which the game is unbalanced."""
        others = (one for one in self.measured if one.players != self.usual)
        return [one for one in others if one.judgement.balance == "unbalanced"]

    def findings(self) -> Iterator[Finding]:
        for one in self.uneven:
            headline = f"With {one.players} players it is unbalanced."
            yield Finding("warning", headline, balance_sentence(one.judgement))
        for count, fault in self.faults.items():
            yield Finding("warning", f"With {count} player{'s' * (count > 1)} it cannot be judged.", fault)


def _length(game: Game, player: Agent, sizer: SampleSizer, options: RunOptions) -> Estimate:
    episodes = sizer.episodes or sizer.fitting(_LENGTH_WORK * options.effort.scale, player, _LENGTH_EPISODES)
    return METRICS["length"].estimate(SelfPlay(game, player, SampleSize(episodes), options))
