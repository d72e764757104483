"""Counts the episodes that end in a fault. They are replaced by others, so no metric includes them."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from ludolab.core.diagnostics import Diagnostic
from ludolab.core.faults import FaultError, describe_fault, fault_text
from ludolab.core.game import Game
from ludolab.measures.estimates import Estimate, wilson
from ludolab.measures.findings import Finding

ATTEMPTS = 5  # at one episode; agents that fail so often in a row cannot be measured
COMMON = 0.05  # if clearly more than this share of episodes end in a fault, the rest are a biased sample
_FEWEST_COMMON = 3  # an evaluation plays many small samples, so one or two faults in a sample prove little


@dataclass
class FaultCount:
    faulty: int = 0
    completed: int = 0
    first: Diagnostic | None = None

    def add(self, game: Game, episodes: pl.DataFrame) -> None:
        """Count a table that was played with `ATTEMPTS`. Raises `FaultError` if faults are common in it."""
        faults, codes = episodes["faults"].to_numpy(), episodes["fault"].to_numpy()
        own = FaultCount(int(faults.sum()), len(episodes))
        self.faulty, self.completed = self.faulty + own.faulty, self.completed + own.completed
        if own.faulty:
            code = int(codes[faults > 0][0])
            self.first = self.first or describe_fault(game.source.rules, code)
            if own.faulty >= _FEWEST_COMMON and own.share.low > COMMON:
                raise FaultError([describe_fault(game.source.rules, code, f", in {own}")])

    @property
    def share(self) -> Estimate:
        episodes = self.faulty + self.completed
        return wilson(self.faulty / max(episodes, 1), episodes)

    def findings(self) -> list[Finding]:
        if not self.first:
            return []
        note = f"That ended {self}, or {self.share:.1%}. They are left out of every metric."
        return [fault_finding(self.first, note)]

    def to_json(self) -> dict[str, Any]:
        return {"episodes": self.faulty, "share": self.share.to_json(), **fault_json(self.first)}

    def __str__(self) -> str:
        return f"{self.faulty:,} of {self.faulty + self.completed:,} episodes"


def fault_finding(fault: Diagnostic, note: str) -> Finding:
    """A fault with no line comes from the engine, which has run out of memory for sprites."""
    headline = "A rule could not be carried out." if fault.span.line else "Sprites multiply without bound."
    text = fault_text(fault)
    return Finding("bad", headline, f"{text[0].upper()}{text[1:]}. {note} {fault.hint}")


def fault_json(fault: Diagnostic | None) -> dict[str, Any]:
    return {"line": fault and fault.span.line, "message": fault and fault.message}
