"""How much each action and class is used."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ludolab.core.game import Rule
from ludolab.measures.estimates import Estimate, mean


@dataclass(frozen=True)
class Usage:
    rule: Rule
    uses: Estimate  # for each player in an episode

    def to_json(self) -> dict[str, Any]:
        rule = self.rule
        return {"name": rule.text, "sort": rule.sort, "class": rule.kind, "uses": self.uses.to_json()}


def usage(rules: Sequence[Rule], fired: NDArray[np.int32]) -> list[Usage]:
    """From counts [episode, rule, seat]."""
    return [
        Usage(rule, mean(fired[:, index].mean(axis=1)).clipped(0, np.inf))
        for sort in ("creation", "action")
        for index, rule in enumerate(rules)
        if rule.sort == sort
    ]
