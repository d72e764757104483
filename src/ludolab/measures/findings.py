"""Findings, and the test of whether the agents agree on one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Literal

from ludolab.measures.estimates import Estimate

Tone = Literal["good", "warning", "bad", "note"]
ByAgent = Mapping[str, Estimate]  # one metric as each agent measures it, the main agent first


@dataclass(frozen=True, slots=True)
class Finding:
    tone: Tone
    headline: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.headline} {self.detail}".strip()


class Support(Enum):
    NONE = "no agent shows it beyond noise"
    SPLIT = "one agent shows it, and another points the other way"
    AGREED = "one agent shows it, and the others point the same way"


def above(estimates: ByAgent, threshold: float) -> Support:
    """Whether a metric lies above a threshold."""
    sampled = [estimate for estimate in estimates.values() if estimate.samples]
    surest = max((estimate.low for estimate in sampled), default=threshold)
    if not surest > threshold:
        return Support.NONE
    agreed = all(estimate.value > threshold for estimate in sampled)
    return Support.AGREED if agreed else Support.SPLIT


def below(estimates: ByAgent, threshold: float) -> Support:
    return above({agent: estimate.scaled(-1) for agent, estimate in estimates.items()}, -threshold)


def quoted(estimates: ByAgent, spec: str = ".0%") -> str:
    return "; ".join(
        f"{estimate:{spec}} with {agent}" for agent, estimate in estimates.items() if estimate.samples
    )


def listed(items: Iterable[str], most: int = 8, separator: str = "; ") -> str:
    every = list(items)
    return separator.join(every[:most] + [f"and {len(every) - most} more"] * (len(every) > most))
