"""Conclusions in plain words, and when one may be drawn."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Literal

from ludolab.measures.estimates import Estimate

Tone = Literal["good", "warning", "bad", "note"]
Readings = Mapping[str, Estimate]  # one figure as each agent gives it, the main agent first


@dataclass(frozen=True, slots=True)
class Finding:
    tone: Tone
    headline: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.headline} {self.detail}".strip()


class Support(Enum):
    NONE = "no agent shows it beyond noise"
    SPLIT = "one agent shows it, and another points the other way or finds next to nothing"
    AGREED = "one agent shows it, and the others point the same way"


def above(readings: Readings, threshold: float, margin: float = 0.0) -> Support:
    """Whether a figure lies above a threshold, by a margin that makes it worth saying."""
    sampled = [reading for reading in readings.values() if reading.samples]
    surest = max((reading.low for reading in sampled), default=threshold)
    if not surest > threshold + margin:
        return Support.NONE
    # An agent that surely reads lower than the surest one must clear the margin by itself.
    agreed = all(reading.value > threshold + (margin if reading.high < surest else 0) for reading in sampled)
    return Support.AGREED if agreed else Support.SPLIT


def below(readings: Readings, threshold: float, margin: float = 0.0) -> Support:
    return above({agent: reading.scaled(-1) for agent, reading in readings.items()}, -threshold, margin)


def quoted(readings: Readings, spec: str = ".0%") -> str:
    return "; ".join(
        f"{reading:{spec}} with {agent}" for agent, reading in readings.items() if reading.samples
    )
