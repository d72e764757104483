"""Long jobs: progress, cancelling, and threads."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from numbers import Integral
from typing import TypeVar

from ludolab.core.diagnostics import LudolabError, UsageError
from ludolab.core.records import I64, Record

T = TypeVar("T")
R = TypeVar("R")

_PATIENCE = 0.25  # seconds


class Cancelled(LudolabError):
    """The job was stopped before it finished."""


class Flag(Record):
    raised: I64


class Progress:
    """A job's line to whoever waits for it. This one shows nothing; a display reads its attributes.

    Native loops poll `peek(progress.stop.address)` and return early once it is set.
    """

    def __init__(self) -> None:
        self.stop = Flag()
        self.label = ""
        self.done = 0.0
        self.total: float | None = None

    def begin(self, label: str, total: float | None = None) -> None:
        """Start a stage of the job."""
        self.check()
        self.label, self.done, self.total = label, 0.0, total

    def advance(self, amount: float = 1) -> None:
        self.done += amount

    def muted(self) -> "Progress":
        """For a part of the job that should stop with it, but not report stages of its own."""
        part = Progress()
        part.stop = self.stop
        return part

    def cancel(self) -> None:
        self.stop.raised = 1

    def check(self) -> None:
        if self.stop.raised:
            raise Cancelled("cancelled")


def worker_count(workers: int | None) -> int:
    """The number asked for, or else the cores that CPU affinity and a container's CPU quota allow."""
    if workers is None:
        import joblib  # it takes 0.1 s

        return int(joblib.cpu_count())
    if not isinstance(workers, Integral) or workers < 1:
        raise UsageError(f"workers must be a whole number, 1 or more, not {workers!r}")
    return int(workers)


def in_threads(
    work: Callable[[T], R], items: Iterable[T], workers: int | None, progress: Progress
) -> list[R]:
    """Map over threads, keeping the order.

    The main thread never does the work itself: it stays free to hear Ctrl-C and pass it on.
    """

    def checked(item: T) -> R:
        progress.check()
        result = work(item)
        progress.check()  # a loop that was stopped returns unfinished work
        return result

    count = worker_count(workers)
    if count == 1 and threading.current_thread() is not threading.main_thread():
        return [checked(item) for item in items]
    pool, futures = ThreadPoolExecutor(count), []
    try:
        futures = [pool.submit(checked, item) for item in items]
        return [_result(future) for future in futures]
    except KeyboardInterrupt:
        progress.cancel()
        raise
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        # Work that has been told to stop does so at once, unless it is compiling.
        wait([future for future in futures if future.running()], _PATIENCE if progress.stop.raised else None)


def _result(future: Future[R]) -> R:
    while not wait([future], _PATIENCE).done:  # Polars' signal handler keeps Ctrl-C from an endless wait
        pass
    return future.result()
