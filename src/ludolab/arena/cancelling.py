"""Cancelling work when a condition becomes true."""

import contextlib
import threading
from collections.abc import Callable, Iterator

from ludolab.core.progress import Progress

POLL_SECONDS = 0.1


@contextlib.contextmanager
def stopped_when(condition: Callable[[], bool]) -> Iterator[Progress]:
    """A progress that is cancelled as soon as the condition holds."""
    progress, ended = Progress(), threading.Event()

    def watch() -> None:
        while not ended.wait(POLL_SECONDS):
            if condition():
                progress.cancel()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield progress
    finally:
        ended.set()
