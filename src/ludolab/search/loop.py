"""The loop that every search runs on: a budget, parallel evaluation, progress, and resuming.

    with Search({"job": "tune", "game": game, "seed": seed}, folder, seconds=60) as search:
        for size in search.batches("Searching", 32, until=0.8):
            optimiser.tell(search.evaluate("search", rough_fitness, optimiser.ask(size)))
        confirmed = search.evaluate("Confirming", careful_fitness, optimiser.best())

There are no checkpoints. To resume, the same code runs again from the top, and the journal answers what was
evaluated before and says what the clock read. So that code must depend only on its seed and its outcomes.
"""

import contextlib
import dataclasses
import functools
import hashlib
import inspect
import json
import math
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Generic, Self, TypeVar

from ludolab.arena.workers import ONE_THREAD, Workers
from ludolab.core.diagnostics import UsageError
from ludolab.core.game import Game
from ludolab.core.progress import Cancelled, Progress
from ludolab.search.journal import Journal

C = TypeVar("C")

_LABEL_LENGTH = 500


@dataclasses.dataclass(frozen=True, slots=True)
class Outcome(Generic[C]):
    """One evaluation. The value has been through JSON, so that it is the same fresh or resumed."""

    stage: str
    candidate: C
    value: Any
    failure: str | None = None  # such as "ZeroDivisionError: division by zero"; the value is then None


class Search:
    """One run of a search. Its results depend on neither the workers nor any interruption.

    Args:
        identity: all that the results depend on, except the budget. A folder refuses any other identity.
        folder: where the search is stored as it goes. By default it cannot be resumed.
        evaluations, seconds: the budget of `batches`, which end when either is spent. A rerun with a larger
            budget reuses the stored work for as long as it asks for the same batches.

    Identities, candidates and values are JSON data, dataclasses, NumPy arrays, or have a `to_json` method.
    An identity may also hold games, functions and agents.
    """

    def __init__(
        self,
        identity: Mapping[str, Any],
        folder: str | os.PathLike[str] | None = None,
        *,
        evaluations: int | None = None,
        seconds: float | None = None,
        workers: Workers = ONE_THREAD,
        progress: Progress | None = None,
    ) -> None:
        for name, budget in (("evaluations", evaluations), ("seconds", seconds)):
            if budget is not None and not 0 < budget < math.inf:
                raise UsageError(f"the budget of {name} must be a number above 0, not {budget}")
        self.progress = progress or Progress()
        self.asked = 0  # candidates that `batches` has called for
        self.evaluated = 0  # outcomes of every stage
        self.recalled = 0  # those of them that the journal answered
        self._evaluations, self._seconds, self._workers = evaluations, seconds, workers
        self._journal = Journal(folder, {key: digest_of(value) for key, value in identity.items()})
        self._batches = [""]  # each key digests its batch and the key before, so it names the whole way there
        self._readings = 0
        self._began = time.monotonic()
        self._looping = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._journal.close()

    def batches(self, label: str, size: int, until: float = 1.0) -> Iterator[int]:
        """Yield how many candidates to ask for next, until this share of the whole budget is spent.

        That is `size`, or less where a budget of evaluations runs out. The first batch is always granted.
        A candidate counts once against the budget, however many stages it goes through.
        """
        most = math.ceil(self._evaluations * until) if self._evaluations else math.inf
        deadline = self._seconds * until if self._seconds else math.inf
        self.progress.begin(
            f"{label} (seconds)" if self._seconds else label, self._seconds or self._evaluations
        )
        self._looping = True
        try:
            while self.asked < most:
                self.progress.check()
                self.progress.done = self._clock() if self._seconds else self.asked
                if self.asked and self.progress.done >= deadline:
                    return
                granted = int(min(size, most - self.asked))
                self.asked += granted
                yield granted
        finally:
            self._looping = False

    def evaluate(
        self, stage: str, function: Callable[[C, Progress], Any], candidates: Sequence[C]
    ) -> list[Outcome[C]]:
        """Call `function(candidate, progress)` for each, in parallel, and store each outcome as it comes.

        An exception labels its candidate, and the others go on. For a cluster, the function must pickle.
        Outside `batches`, the stage's name is the label of its progress.
        """
        texts = [_encode(candidate) for candidate in candidates]
        batch = _digest(self._batches[-1], stage, *texts)
        results = {
            position: (value, failure) for position, _, _, value, failure in self._journal.entries(batch)
        }
        waiting = [position for position in range(len(texts)) if position not in results]
        if not self._looping:
            self.progress.begin(stage, len(texts))
            self.progress.advance(len(results))

        def store(index: int, result: tuple[str, str | None]) -> None:
            position = waiting[index]
            self._journal.add(batch, (position, stage, texts[position], *result))
            results[position] = result
            self.progress.advance(not self._looping)

        if waiting:
            items = [candidates[position] for position in waiting]
            self._workers.map(functools.partial(_attempt, function), items, self.progress.muted(), store)
        self._batches.append(batch)
        self.evaluated += len(texts)
        self.recalled += len(texts) - len(waiting)
        return [
            Outcome(stage, candidate, json.loads(results[position][0]), results[position][1])
            for position, candidate in enumerate(candidates)
        ]

    def history(self) -> Iterator[Outcome[Any]]:
        """Every outcome so far, in order, read from the journal: each candidate comes back as JSON data."""
        for batch in self._batches:
            for _, stage, candidate, value, failure in self._journal.entries(batch):
                yield Outcome(stage, json.loads(candidate), json.loads(value), failure)

    def _clock(self) -> float:
        """The seconds spent, over all sittings. A resumed run reads what the first one read."""
        self._readings += 1
        now = time.monotonic()
        seconds = self._journal.clock(f"{self._batches[-1]}/{self._readings}", now - self._began)
        self._began = now - seconds
        return seconds


def digest_of(identity: Any) -> str:
    """A short name for an identity or a part of one, the same in every process."""
    return _digest(_encode(identity, _identify))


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


def _plain(value: Any) -> Any:
    for method in ("to_json", "tolist"):
        if hasattr(value, method):
            return getattr(value, method)()
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    raise TypeError(f"a search cannot store a {type(value).__name__}")


def _identify(value: Any) -> Any:
    """As `_plain`, but code is told by its name and text: an edited function makes a different search."""
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Game):
        return value.source
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    with contextlib.suppress(TypeError):
        return [type(value).__qualname__, _plain(value)]
    code = value if hasattr(value, "__qualname__") else type(value)
    with contextlib.suppress(OSError, TypeError):
        return [code.__qualname__, inspect.getsource(code)]
    return code.__qualname__


def _encode(data: Any, default: Callable[[Any], Any] = _plain) -> str:
    return json.dumps(data, default=default, separators=(",", ":"))


def _digest(*texts: str) -> str:
    return hashlib.blake2b("\n".join(texts).encode(), digest_size=12).hexdigest()
