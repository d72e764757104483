"""What all the episodes of one evaluation share."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from ludolab.arena.episodes import Series, play
from ludolab.arena.workers import ONE_THREAD, Workers
from ludolab.core.player import DEFAULT_BUDGET
from ludolab.core.progress import Progress


@dataclass(frozen=True)
class Conditions:
    seed: int = 0
    budget: int = DEFAULT_BUDGET
    max_ticks: int | None = None
    workers: Workers = ONE_THREAD
    progress: Progress = field(default_factory=Progress)

    def play(self, stage: str, series: Sequence[Series], *, actions: bool = False) -> pl.DataFrame:
        self.progress.begin(f"{series[0].game.name}: {stage}", sum(one.episodes for one in series))
        return play(
            series,
            budget=self.budget,
            max_ticks=self.max_ticks,
            actions=actions,
            workers=self.workers,
            progress=self.progress,
        )
