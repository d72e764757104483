"""The loop that every search runs on: a budget, parallel evaluation, progress, and resuming.

    with Search({"job": "tune", "game": game, "seed": seed}, folder, seconds=60) as search:
        for size in search.batches("Searching", 32, share_of_time=0.8):
            optimiser.tell(search.evaluate("search", rough_fitness, optimiser.ask(size)))
        confirmed = search.evaluate("Confirming", careful_fitness, optimiser.best())

There are no checkpoints. To resume, the same code runs again from the start, and gets earlier evaluations and
clock readings from the journal. So that code must depend only on its seed and on the outcomes.
"""

import contextlib
import dataclasses
import functools
import json
import math
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from ludolab.arena.cancelling import stopped_when
from ludolab.arena.workers import ONE_THREAD, Workers
from ludolab.core.diagnostics import UsageError
from ludolab.core.forking import require_polars_threads
from ludolab.core.progress import Cancelled, Progress
from ludolab.search.identity import digest, fields_of, place_of
from ludolab.search.journal import Journal

C = TypeVar("C")

_LABEL_LENGTH = 500
_BATCHES_BEFORE_WIDENING, _WIDEST_BATCH = 48, 1024
_OVERTIME = 60  # extra seconds for a batch with too few results at the deadline; it may have had to compile

# A function that counts or caches its calls changes its own hash during a search, but must still resume.
_places_at_start: dict[Path | None, Path | None] = {}  # from the folder for the new hash to the first one


@dataclasses.dataclass(frozen=True, slots=True)
class Outcome(Generic[C]):
    """One evaluation. Its value is always read back from JSON, so it is the same in a resumed search."""

    stage: str
    candidate: C
    value: Any
    failure: str | None = None  # such as "ZeroDivisionError: division by zero"; the value is then None


class Search:
    """One run of a search. Its results depend on neither the workers nor any interruption.

    Args:
        identity: all that the results depend on, except the budget. It may hold games, agents and functions.
        folder: the user's output folder. Each identity is stored in its own subfolder of `searches/`.
            By default the search cannot be resumed.
        evaluations, seconds: the budget of `batches`, which end when either is spent. A rerun with a larger
            budget reuses the stored work for as long as it asks for the same batches.

    Candidates and values are JSON data, dataclasses, NumPy arrays, or have a `to_json` method.
    """

    def __init__(
        self,
        identity: Mapping[str, Any],
        folder: str | os.PathLike[str] | None = None,
        evaluations: int | None = None,
        seconds: float | None = None,
        workers: Workers = ONE_THREAD,
        progress: Progress | None = None,
    ) -> None:
        require_polars_threads()  # now, because a later error would only be recorded against a candidate
        for name, budget in (("evaluations", evaluations), ("seconds", seconds)):
            if budget is not None and not 0 < budget < math.inf:
                raise UsageError(f"the budget of {name} must be a number above 0, not {budget}")
        self.progress = progress or Progress()
        self.asked = 0  # candidates that `batches` has called for
        self.evaluated = 0  # outcomes of every stage
        self.recalled = 0  # how many of those came from the journal
        self._evaluations, self.seconds, self.workers = evaluations, seconds, workers
        self._identity, self._folder = identity, folder
        self._place = _places_at_start.get(place := place_of(self._folder, self._identity), place)
        self._journal = Journal(self._place)
        self._batches = [""]  # each key is a hash of its batch and of the key before it
        self._readings = 0
        self._began = time.monotonic()
        self._deadline = seconds or math.inf
        self._looping = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._journal.close()
        _places_at_start[place_of(self._folder, self._identity)] = self._place

    def batches(self, label: str, size: int | Callable[[], int], share_of_time: float = 1.0) -> Iterator[int]:
        """How many candidates to ask for next, until the evaluations or this share of the seconds are spent.

        That is `size`, or less where a budget of evaluations runs out. The first batch is always granted.
        A candidate counts once against the budget, however many stages it goes through.
        """
        most, whole = self._evaluations or math.inf, self._deadline
        self.progress.begin(
            f"{label} (seconds)" if self.seconds else label, self.seconds or self._evaluations
        )
        self._looping, self._deadline = True, whole * share_of_time
        try:
            while self.asked < most:
                self.progress.check()
                self.progress.done = self._read_clock() if self.seconds else self.asked
                if self.asked and self.progress.done >= self._deadline:
                    return
                granted = int(min(size() if callable(size) else size, most - self.asked))
                self.asked += granted
                yield granted
        finally:
            self._looping, self._deadline = False, whole

    @property
    def is_spent(self) -> bool:
        """Whether `batches` would grant no more."""
        is_late = bool(self.asked and self.seconds) and self._read_clock() >= self._deadline
        return is_late or self.asked >= (self._evaluations or math.inf)

    def show(self, label: str, found: int, wanted: int) -> None:
        """Show the number found instead of the budget spent, for a search that seldom needs all of it."""
        self.progress.begin(label, wanted)
        self.progress.advance(found)

    def widened(self, size: int) -> int:
        """A batch size that grows as the search gets longer, so that a cluster stays busy."""
        return min(max(size, self.asked // _BATCHES_BEFORE_WIDENING), _WIDEST_BATCH)

    def evaluate(
        self,
        stage: str,
        function: Callable[[C, Progress], Any],
        candidates: Sequence[C],
        enough: Callable[[list[Outcome[C]]], bool] | None = None,
    ) -> list[Outcome[C]]:
        """Call `function(candidate, progress)` for each, in parallel, and store each outcome as it comes.

        An exception is stored as that candidate's failure, and the others go on. A later run tries it again,
        since the cause may have been fixed. For a cluster, the function must pickle.
        Outside `batches`, the stage's name is the label of its progress.

        If the time is up and `enough` is true of the outcomes so far, the other candidates are left out.
        """
        texts = list(map(_encode, candidates))
        batch = digest(self._batches[-1], stage, *texts)
        done = {
            position: Outcome(stage, candidates[position], json.loads(value), failure)
            for position, _, _, value, failure in self._journal.entries(batch)
        }
        waiting = [
            position for position in range(len(texts)) if position not in done or done[position].failure
        ]
        self.recalled += len(texts) - len(waiting)
        if not self._looping:
            self.progress.begin(stage, len(texts))
            self.progress.advance(len(texts) - len(waiting))

        def store(index: int, result: tuple[str, str | None]) -> None:
            position, (value, failure) = waiting[index], result
            self._journal.add(batch, (position, stage, texts[position], value, failure))
            done[position] = Outcome(stage, candidates[position], json.loads(value), failure)
            self.progress.advance(not self._looping)

        def work(progress: Progress) -> None:
            items = [candidates[position] for position in waiting]
            self.workers.map(functools.partial(_attempt, function), items, progress, store)

        if waiting and enough and self.seconds:
            self._in_time(batch, work, lambda: enough(list(done.values())))
        elif waiting:
            work(self.progress.muted())
        if len(done) < len(texts):
            self._readings += 1  # a longer run will finish this batch, and must then read the clock again
        self._batches.append(batch)
        self.evaluated += len(done)
        return [done[position] for position in sorted(done)]

    def history(self) -> Iterator[Outcome[Any]]:
        """Every outcome so far, in order, read from the journal: each candidate comes back as JSON data."""
        for batch in self._batches:
            for _, stage, candidate, value, failure in self._journal.entries(batch):
                yield Outcome(stage, json.loads(candidate), json.loads(value), failure)

    def _in_time(self, batch: str, work: Callable[[Progress], None], has_enough: Callable[[], bool]) -> None:
        """Work on a batch until the time is up. A resumed search continues from when it was stopped."""

        def must_stop() -> bool:
            late = self._spent() - self._deadline
            if self.progress.stop.raised or (self._looping and late >= _OVERTIME):
                return True
            return late >= 0 and has_enough()

        stop = f"{batch}/stopped"
        if (seconds := self._journal.time_of(stop)) is not None:
            self._began = time.monotonic() - seconds
        if not must_stop():
            with contextlib.suppress(Cancelled), stopped_when(must_stop) as progress:
                work(progress)
                return
        self.progress.check()
        self._journal.note_time(stop, self._spent())

    def _spent(self) -> float:
        """The seconds spent, including those of earlier runs."""
        return time.monotonic() - self._began

    def _read_clock(self) -> float:
        """The seconds spent. A resumed search gets the same readings as the first run did."""
        self._readings += 1
        reading = f"{self._batches[-1]}/{self._readings}"
        if (seconds := self._journal.time_of(reading)) is None:
            self._journal.note_time(reading, seconds := self._spent())
        self._began = time.monotonic() - seconds
        return seconds


def _attempt(
    function: Callable[[C, Progress], Any], candidate: C, progress: Progress
) -> tuple[str, str | None]:
    try:
        return _encode(function(candidate, progress)), None
    except Cancelled:
        raise
    except (Exception, SystemExit) as error:
        label = f"{type(error).__name__}: {error}"[:_LABEL_LENGTH]
        return "null", label.encode(errors="replace").decode()  # SQLite refuses a lone surrogate


def _encode(data: Any) -> str:
    return json.dumps(data, default=_plain, separators=(",", ":"))


def _plain(value: Any) -> Any:
    for method in ("to_json", "tolist"):
        if hasattr(value, method):
            return getattr(value, method)()
    if dataclasses.is_dataclass(value):
        return fields_of(value)
    raise TypeError(f"a search cannot store a {type(value).__name__}")
