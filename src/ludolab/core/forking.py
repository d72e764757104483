"""Detects a forked process in which Polars would hang.

Polars starts its threads on first use. A child that is forked after that has none of them, and waits for them
forever. They cannot be started again, so the work that needs them must fail at once.
"""

import contextlib
import os
import sys
from pathlib import Path

_polars_started = False
_threads_lost = False


def _before_fork() -> None:
    global _polars_started
    if "polars" in sys.modules:
        for name in Path("/proc/self/task").glob("*/comm"):  # on Linux, the only system that forks by default
            with contextlib.suppress(OSError):  # the thread may just have ended
                _polars_started |= name.read_bytes().startswith(b"polars-")


def _in_child() -> None:
    global _threads_lost
    _threads_lost = _polars_started


def watch_for_forks() -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=_before_fork, after_in_child=_in_child)


def require_polars_threads() -> None:
    if _threads_lost:
        from ludolab.core.diagnostics import UsageError

        raise UsageError(
            "this process was forked after Polars had started its threads, so Polars would hang here. Start "
            'your processes with multiprocessing.get_context("spawn"), or use the option workers= instead.'
        )
