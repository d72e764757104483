"""Runs a function over many items, on threads or on a cluster."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from ludolab.core.progress import Progress, in_threads, worker_count

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Workers:
    """Threads (by default one for each core), or a Dask cluster given by its client or address."""

    count: int | None = None
    cluster: Any = None

    @property
    def width(self) -> int:
        """How many items run at once."""
        if self.cluster is None:
            return worker_count(self.count)
        from ludolab.arena.cluster import connect, width

        return width(connect(self.cluster))

    def map(
        self,
        work: Callable[[T, Progress], R],
        items: Sequence[T],
        progress: Progress,
        on_result: Callable[[int, R], None] | None = None,
    ) -> list[R]:
        """Call `work(item, progress)` for each item, and return the results in order.

        `on_result(index, result)` is called as each item finishes, one call at a time. For a cluster,
        the function, the items and the results must pickle.
        """
        if self.cluster is not None:
            from ludolab.arena.cluster import connect, map_on

            return map_on(connect(self.cluster), work, items, progress, on_result)
        one_at_a_time = threading.Lock()

        def run(index: int) -> R:
            result = work(items[index], progress)
            progress.check()  # work that was stopped midway must not be reported as a result
            if on_result:
                with one_at_a_time:
                    on_result(index, result)
            return result

        return in_threads(run, range(len(items)), self.count, progress)


ONE_THREAD = Workers(1)
