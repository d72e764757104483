"""How much each action and class is used, and how well the players who rely on it do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ludolab.core.game import Rule
from ludolab.measures.estimates import Estimate, mean, proportion


@dataclass(frozen=True)
class Usage:
    rule: Rule
    uses: Estimate  # for each player in an episode
    value: Estimate  # the share of wins of the seat that relied on it most, less an even share

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.rule.text,
            "sort": self.rule.sort,
            "class": self.rule.kind,
            "uses": self.uses.to_json(),
            "value": self.value.to_json() if self.value.samples else None,
        }


def usage(rules: Sequence[Rule], fired: NDArray[np.int32], shares: NDArray[np.float64]) -> list[Usage]:
    """From counts [episode, rule, seat] and shares of wins [episode, seat].

    Reliance is a rule's share of all that a seat did of that sort. Plain counts would mislead, since a winner
    has more units left and does more of everything.
    """
    found = []
    for sort in ("creation", "action"):
        indices = [index for index, rule in enumerate(rules) if rule.sort == sort]
        counts = fired[:, indices]
        parts = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        for column, index in enumerate(indices):
            most = parts[:, column] == parts[:, column].max(axis=1, keepdims=True)
            keenest = most & (most.sum(axis=1, keepdims=True) == 1)
            uses = mean(counts[:, column].mean(axis=1)).clipped(0, np.inf)
            found.append(
                Usage(rules[index], uses, proportion(shares[keenest]).scaled(1, -1 / shares.shape[1]))
            )
    return found
