"""RunOptions on a game's figures, such as `seat_advantage<0.05`."""

import operator
import re
from collections.abc import Collection
from dataclasses import dataclass, fields
from typing import Any

from ludolab.core.diagnostics import UsageError, suggest
from ludolab.evaluation.game_evaluation import GameEvaluation
from ludolab.evaluation.metrics import METRICS
from ludolab.measures.estimates import Estimate
from ludolab.measures.profile import AgentProfile

_RELATIONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_FORM = re.compile(r"\s*([^<>\s]+)\s*([<>]=?)\s*([-+]?(?:\d+[.,]?\d*|[.,]\d+))\s*(%?)\s*")


@dataclass(frozen=True)
class Requirement:
    estimate: str  # a measure, or an agent's own figure, as in `mcts.win_rate`
    relation: str
    bound: float

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        if not (parts := _FORM.fullmatch(text)):
            raise UsageError(
                f"a requirement reads like 'seat_advantage<0.05' or 'mcts.win_rate>=50%', not {text!r}"
            )
        estimate, relation, number, percent = parts.groups()
        return cls(estimate, relation, float(number.replace(",", ".")) / (100 if percent else 1))

    def check_figure(self, is_contest: bool, agents: Collection[str]) -> None:
        """Refuse a figure that the evaluation will not give, before any time is spent on it."""
        known = ["skill", "flaws", *(METRICS if is_contest else ())]
        known += [f"{agent}.{field.name}" for agent in agents for field in fields(AgentProfile)]
        if self.estimate not in known:
            raise UsageError(
                f"this evaluation has no figure {self.estimate!r}. {suggest(self.estimate, known)}"
            )

    def check(self, evaluation: GameEvaluation) -> "Checked":
        if self.estimate == "flaws":
            return Checked(evaluation.name, self, Estimate.exactly(len(evaluation.flaws)), evaluation.flaws)
        agent, _, field = self.estimate.rpartition(".")
        found = (
            getattr(evaluation.agents.get(agent), field, None) if agent else evaluation.measures.get(field)
        )
        return Checked(evaluation.name, self, found if found and found.samples else None)

    def met_by(self, value: float) -> bool:
        return bool(_RELATIONS[self.relation](value, self.bound))

    def __str__(self) -> str:
        return f"{self.estimate} {self.relation} {self.bound:g}"


@dataclass(frozen=True)
class Checked:
    game: str
    requirement: Requirement
    estimate: Estimate | None  # None if the figure could not be measured, which fails
    counted: tuple[str, ...] | None = None  # the flaws, if they are the figure

    @property
    def met(self) -> bool:
        return self.estimate is not None and self.requirement.met_by(self.estimate.value)

    def to_json(self) -> dict[str, Any]:
        estimate = self.estimate.to_json() if self.estimate else {}
        return {"game": self.game, "require": str(self.requirement), "met": self.met, **estimate}

    def __str__(self) -> str:
        found = f"it is {self.estimate:.3f}" if self.estimate else "it could not be measured"
        if self.counted is not None:
            found = "; ".join(self.counted) or "it has none"
        return f"{'met' if self.met else 'NOT MET'}: {self.requirement} in {self.game}: {found}"
