"""Runs a user's Python code on processes, since threads would only take turns at it."""

import concurrent.futures
import os
import pickle
import signal
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ludolab.arena.cancelling import POLL_SECONDS
from ludolab.arena.workers import Workers
from ludolab.core.diagnostics import LudolabError, UsageError
from ludolab.core.progress import Progress, worker_count

T = TypeVar("T")
R = TypeVar("R")

_WORTH_PROCESSES = 3.0  # seconds of work. Starting processes takes about as long.
_TASKS_A_PROCESS, _MOST_ITEMS_A_TASK = 8, 8


@dataclass
class _Use:
    seconds: float = 0.0  # spent on work in this process
    can_send: bool = True
    pool: Any = None  # its processes end when it is no longer referred to


@dataclass(frozen=True)
class ProcessWorkers(Workers):
    """Processes, or a cluster. With a count of 1, all work is done by the calling thread.

    With no count, work starts in the calling thread too. It moves to a process for each core once it has
    taken a few seconds, unless it cannot be pickled.
    """

    _use: _Use = field(default_factory=_Use, compare=False)

    def map(
        self,
        work: Callable[[T, Progress], R],
        items: Sequence[T],
        progress: Progress,
        on_result: Callable[[int, R], None] | None = None,
    ) -> list[R]:
        if self.cluster is not None:
            return super().map(work, items, progress, on_result)
        results: dict[int, R] = {}

        def keep(index: int, result: R) -> None:
            results[index] = result
            if on_result:
                on_result(index, result)

        count = worker_count(self.count)
        for index, item in enumerate(items):
            if count > 1 and (pickled := self._pickled(work)):
                _map_on_processes(self._use, count, pickled, items, index, progress, keep)
                break
            began = time.monotonic()
            keep(index, work(item, progress))
            self._use.seconds += time.monotonic() - began
        return [results[index] for index in range(len(items))]

    def _pickled(self, work: Callable[..., Any]) -> bytes | None:
        """None if the work is to stay in this process."""
        if self.count is None and (self._use.seconds < _WORTH_PROCESSES or not self._use.can_send):
            return None
        from ludolab.arena.serialisation import Serialiser

        try:
            return Serialiser().serialise(work)
        except UsageError as error:
            if self.count:
                raise UsageError(
                    f"cannot send your function to other processes: {error.__cause__}. Open files, locks and "
                    "connections inside the function, or use one worker."
                ) from None
            self._use.can_send = False
            return None


def _map_on_processes(
    use: _Use,
    count: int,
    work: bytes,
    items: Sequence[Any],
    first: int,
    progress: Progress,
    keep: Callable[[int, Any], None],
) -> None:
    """Loky's processes do not run the user's script again, so it needs no `if __name__ == "__main__"`."""
    from joblib.externals import loky

    use.pool = use.pool or loky.ProcessPoolExecutor(count, initializer=_prepare_process)
    size = min(max((len(items) - first) // (count * _TASKS_A_PROCESS), 1), _MOST_ITEMS_A_TASK)
    starts, waiting = deque(range(first, len(items), size)), dict[Any, int]()
    try:
        while starts or waiting:
            progress.check()
            while starts and len(waiting) < 2 * count:  # with a longer queue, Loky fails when it is stopped
                start = starts.popleft()
                waiting[use.pool.submit(_run_task, work, items[start : start + size])] = start
            for future in concurrent.futures.wait(waiting, POLL_SECONDS, "FIRST_COMPLETED").done:
                for index, result in enumerate(future.result(), waiting[future]):
                    keep(index, result)
                del waiting[future]
    except loky.BrokenProcessPool as error:
        raise LudolabError(
            "a process died while it ran your function. It may have crashed, or run out of memory."
        ) from error
    finally:
        if waiting:
            use.pool.shutdown(kill_workers=True)
            use.pool = None


def _prepare_process() -> None:
    """What a user's function prints must not spoil `--json`, and Ctrl-C is for the parent to handle."""
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)


_unpickled: dict[bytes, Any] = {}  # only the latest work, which thus keeps its caches from task to task


def _run_task(work: bytes, items: Sequence[Any]) -> list[Any]:
    if work not in _unpickled:
        _unpickled.clear()
        _unpickled[work] = pickle.loads(work)
    return [_unpickled[work](item, Progress()) for item in items]
