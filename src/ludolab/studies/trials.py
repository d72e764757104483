"""Runs a study's trials, and stores their results so that the study can be resumed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from ludolab.api.loading import PathLike
from ludolab.arena.workers import Workers
from ludolab.core.diagnostics import LudolabError
from ludolab.core.progress import Progress
from ludolab.search.loop import Search

T = TypeVar("T")


@dataclass(frozen=True)
class TrialRunner:
    seed: int
    folder: PathLike | None
    workers: Workers
    progress: Progress

    def map(self, stage: str, trial: Callable[[T, Progress], Any], items: Sequence[T]) -> list[Any]:
        """What `trial(item, progress)` gives for each item, as JSON data.

        Each stage has its own store, so a changed effort repeats only the stages that it affects.
        """
        identity = {"stage": stage, "trial": trial, "items": list(items)}
        with Search(identity, self.folder, workers=self.workers, progress=self.progress) as search:
            outcomes = search.evaluate(stage, trial, items)
        if failure := next((outcome.failure for outcome in outcomes if outcome.failure), None):
            raise LudolabError(f"the stage '{stage}' failed with {failure}")
        return [outcome.value for outcome in outcomes]
