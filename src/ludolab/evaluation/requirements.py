"""Bounds on a game's metrics, such as `seat_advantage<0.05`, for `--require` and `--target`."""

import operator
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from ludolab.core.diagnostics import UsageError, suggest
from ludolab.core.game import Game
from ludolab.evaluation.game_evaluation import GameEvaluation
from ludolab.evaluation.metrics import FAMILIES, METRICS, OVERALL_METRICS, family_of, metrics_of
from ludolab.measures.estimates import Estimate
from ludolab.measures.outcomes import has_rivals
from ludolab.measures.profile import PROFILE_COLUMNS

_RELATIONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_FORM = re.compile(r"([^<>]+)([<>]=?)\s*([-+]?(?:\d+[.,]?\d*|[.,]\d+))\s*(%?)\s*")


@dataclass(frozen=True)
class Requirement:
    metric: str
    relation: str
    bound: float

    @classmethod
    def parse(cls, text: str, noun: str = "requirement") -> list["Requirement"]:
        """One bound from `name<0.05` or `name>=50%`, or two from the range `name=20..30`."""
        band = re.fullmatch(r"([^<>]+)=(.+)\.\.(.+)", text)
        forms = [f"{band[1]}>={band[2]}", f"{band[1]}<={band[3]}"] if band else [text]
        found = [
            cls(parts[1].strip(), parts[2], float(parts[3].replace(",", ".")) / (100 if parts[4] else 1))
            for parts in filter(None, map(_FORM.fullmatch, forms))
        ]
        if len(found) < len(forms) or (band and found[0].bound >= found[1].bound):
            examples = "'seat_advantage<0.05', 'mcts.win_rate>=50%' or 'length=20..30'"
            raise UsageError(f"a {noun} reads like {examples}, not {text!r}")
        return found

    def check_name(self, game: Game | None, agents: Collection[str]) -> None:
        """Refuse an unknown metric before anything is played. With several games, `game` is None."""
        known = ["flaws", "luck", *OVERALL_METRICS]
        known += [*(f"{agent}.{column}" for agent in agents for column in PROFILE_COLUMNS)]
        known += ["win_rate"] * (game is None or not has_rivals(game))
        if game is None or has_rivals(game):
            known += metrics_of(game) if game else [*METRICS, "undecided"]
        if self.metric not in known and (game or family_of(self.metric) not in FAMILIES):
            raise UsageError(f"this evaluation has no metric {self.metric!r}. {suggest(self.metric, known)}")

    def check(self, evaluation: GameEvaluation) -> "RequirementResult":
        if self.metric == "flaws":
            flaws = evaluation.flaws
            return RequirementResult(evaluation.name, self, Estimate.exactly(len(flaws)), flaws)
        found = evaluation.estimate(self.metric)
        return RequirementResult(evaluation.name, self, found if found and found.is_known else None)

    def __str__(self) -> str:
        return f"{self.metric} {self.relation} {self.bound:g}"


@dataclass(frozen=True)
class RequirementResult:
    game: str
    requirement: Requirement
    estimate: Estimate | None  # None if the metric could not be measured; the requirement then fails
    flaws: tuple[str, ...] | None = None  # if the requirement is on their number

    @property
    def met(self) -> bool:
        holds = _RELATIONS[self.requirement.relation]
        return bool(self.estimate and holds(self.estimate.value, self.requirement.bound))

    def to_json(self) -> dict[str, Any]:
        estimate = self.estimate.to_json() if self.estimate else {}
        return {"game": self.game, "require": str(self.requirement), "met": self.met, **estimate}

    def __str__(self) -> str:
        found = f"it is {self.estimate:.3f}" if self.estimate else "it could not be measured"
        if self.flaws is not None:
            found = "; ".join(self.flaws) or "it has none"
        return f"{'met' if self.met else 'NOT MET'}: {self.requirement} in {self.game}: {found}"
