"""What commands show: progress on standard error, results on standard output."""

import contextlib
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ludolab.api.results import Report
    from ludolab.core.progress import Progress


@contextlib.contextmanager
def progress_bar() -> Iterator["Progress"]:
    """A `Progress` that is drawn on a terminal while the block runs.

    Meanwhile anything printed, as by a user's own agent, goes to standard error and cannot spoil `--json`.
    """
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    from ludolab.core.progress import Progress

    progress = Progress()

    def draw() -> Table:
        count = f"{progress.done:,.0f} of {progress.total:,.0f}" if progress.total else ""
        row = Table.grid(padding=(0, 1))
        row.add_row(Text(progress.label), ProgressBar(progress.total, progress.done, width=30), Text(count))
        return row

    console = Console(stderr=True)
    live = Live(get_renderable=draw, console=console, transient=True, refresh_per_second=5)
    with live if console.is_terminal else contextlib.nullcontext(), contextlib.redirect_stdout(sys.stderr):
        yield progress


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=1, allow_nan=False), flush=True)


def show(report: "Report", as_json: bool, out: Path | None) -> None:
    """Print a result. If a folder was named it is saved first, so that a closed pipe loses nothing."""
    if out:
        report.save(out)
    if as_json:
        print_json(report.to_json())
    else:
        print(report.summary(), flush=True)
    if out:
        print(f"\nSaved in {out}: open {out / 'report.html'}", file=sys.stderr)
