"""The options that every run shares, and playing episodes with them."""

import base64
import io
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from ludolab.arena.episodes import Series, play
from ludolab.arena.workers import ONE_THREAD, Workers
from ludolab.core.player import DEFAULT_BUDGET
from ludolab.core.progress import Progress
from ludolab.core.streams import child_seed
from ludolab.evaluation.effort import DEFAULT, Effort
from ludolab.evaluation.faults import ATTEMPTS, FaultCount

MOST_RECORDED = 400  # the moves of only this many episodes of a series are kept


@dataclass(frozen=True)
class RunOptions:
    seed: int = 0
    budget: int = DEFAULT_BUDGET
    max_ticks: int | None = None
    workers: Workers = ONE_THREAD
    progress: Progress = field(default_factory=Progress)
    played: dict[str, str] | None = (
        None  # an optional cache of one game's episodes: a packed table for each stage
    )
    attempts: int = ATTEMPTS  # at each episode. With 1, any fault raises a `FaultError`.
    faults: FaultCount = field(default_factory=FaultCount, compare=False)
    effort: Effort = DEFAULT
    variant: str = ""  # keeps the stages of a variant of the game apart from the game's own

    def for_variant(self, name: str) -> "RunOptions":
        """With seeds, stages and a count of faults of its own."""
        return replace(self, seed=child_seed(self.seed, name), faults=FaultCount(), variant=f"{name}: ")

    def once(self, stage: str, work: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        """A stage's table. It is read from `played` if it is there, and computed otherwise."""
        stage = self.variant + stage
        if self.played and stage in self.played:
            return unpacked(self.played[stage])
        table = work()
        if self.played is not None:
            self.played[stage] = packed(table)
        return table

    def play(self, stage: str, series: Sequence[Series], *, actions: bool = False) -> pl.DataFrame:
        """Play episodes, and replace any that end in a fault. Raises `FaultError` if faults are common."""
        return self._stage(stage, series, lambda: self.play_raw(series, actions))

    def record(self, stage: str, series: Sequence[Series]) -> pl.DataFrame:
        """Play series of one length. Only their first episodes keep `actions`, so memory stays flat."""
        return self._stage(stage, series, lambda: self._record(series))

    def _record(self, series: Sequence[Series]) -> pl.DataFrame:
        kept = min(series[0].episodes, MOST_RECORDED)
        recorded = self.play_raw([replace(one, episodes=kept) for one in series], actions=True)
        if kept == series[0].episodes:
            return recorded
        rest = [replace(one, episodes=one.episodes - kept, first=one.first + kept) for one in series]
        return pl.concat([recorded, self.play_raw(rest, actions=False)], how="diagonal").sort(
            "series", "episode"
        )

    def _stage(self, stage: str, series: Sequence[Series], work: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        label = f"{series[0].game.name}: {self.variant}{stage}"
        self.progress.begin(label, sum(one.episodes for one in series))
        table = self.once(stage, work)
        self.faults.add(series[0].game, table)
        return table.drop("faults", "fault")

    def play_raw(self, series: Sequence[Series], actions: bool, analysed: bool = True) -> pl.DataFrame:
        """The arena's own table. Episodes that end in a fault are replaced only if it is to be analysed."""
        return play(
            [replace(one, agents=tuple(map(self.effort.apply_to, one.agents))) for one in series],
            budget=self.budget,
            max_ticks=self.max_ticks,
            actions=actions,
            attempts=self.attempts if analysed else 0,
            analysed=analysed,
            workers=self.workers,
            progress=self.progress,
        )


def packed(table: pl.DataFrame) -> str:
    """A table as a short text: Arrow's stream format, deflated."""
    table.write_ipc_stream(stream := io.BytesIO())
    return base64.b64encode(zlib.compress(stream.getvalue(), 1)).decode()


def unpacked(text: str) -> pl.DataFrame:
    return pl.read_ipc_stream(zlib.decompress(base64.b64decode(text)))
