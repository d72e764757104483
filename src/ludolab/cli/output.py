"""What commands show: progress on standard error, results on standard output."""

import contextlib
import json
import sys
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ludolab.core.progress import Progress

LOG_SECONDS = 15


@contextlib.contextmanager
def progress_bar() -> Iterator["Progress"]:
    """A `Progress` that is shown while the block runs: as a bar on a terminal, and as lines in a log.

    Meanwhile anything printed, as by a user's own agent, goes to standard error and cannot spoil `--json`.
    """
    from ludolab.core.progress import Progress

    progress = Progress()
    display = _bar if sys.stderr.isatty() else _log
    with display(progress), contextlib.redirect_stdout(sys.stderr):
        yield progress


def _count(progress: "Progress") -> str:
    return f"{progress.done:,.0f} of {progress.total:,.0f}" if progress.total else ""


def _bar(progress: "Progress") -> contextlib.AbstractContextManager[object]:
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    def draw() -> Table:
        bar, row = ProgressBar(progress.total, progress.done, width=30), Table.grid(padding=(0, 1))
        row.add_row(Text(progress.label), bar, Text(_count(progress)))
        return row

    return Live(get_renderable=draw, console=Console(stderr=True), transient=True, refresh_per_second=5)


@contextlib.contextmanager
def _log(progress: "Progress") -> Iterator[None]:
    over = threading.Event()

    def write_lines() -> None:
        while not over.wait(LOG_SECONDS):
            if progress.label:
                print(f"{progress.label}... {_count(progress)}".rstrip(), file=sys.stderr, flush=True)

    threading.Thread(target=write_lines, daemon=True).start()
    try:
        yield
    finally:
        over.set()


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=1, allow_nan=False), flush=True)
