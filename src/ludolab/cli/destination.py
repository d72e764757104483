"""Where a command saves: checked before the work starts, and never at the cost of a finished result."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from ludolab.api.saving import Files, OutputFolder
from ludolab.cli.output import print_json
from ludolab.core.diagnostics import InputError, UsageError

if TYPE_CHECKING:
    from ludolab.api.results import Report


class Destination:
    """The folder of `--out`, if there is one. Make it before the work, so that it can refuse early.

    Args:
        names: the results that will be written, as far as they are known, besides any report.
    """

    def __init__(
        self, path: Path | None, *names: str, inputs: Iterable[str | Path] = (), report: bool = True
    ) -> None:
        self.folder = None if path is None else OutputFolder(path, inputs)
        self.written: list[Path] = []
        self._failure: InputError | None = None
        if self.folder:
            _require_writable(self.folder.path)
            self.folder.check(dict.fromkeys([*names, *("report.html", "report.json") * report]))
        self._path = path
        self._earlier_searches = self._searches()

    def save(self, files_for: Callable[[OutputFolder], Files]) -> None:
        """If something unforeseen is in the way, everything goes into a new subfolder instead."""
        if not self.folder:
            return
        try:
            self.written = self.folder.write(files_for(self.folder))
        except InputError as error:
            self._failure, self.folder = error, OutputFolder(self.folder.unused("results"))
            try:
                self.written = self.folder.write(files_for(self.folder))
            except InputError:
                self.folder = None

    def show(self, answer: str | Mapping[str, Any], *notes: str) -> None:
        """Print a summary or a JSON document, then where the files are. Fail if they are not where asked."""
        if isinstance(answer, str):
            print(answer, flush=True)
        elif self._failure:
            found = [*answer.get("diagnostics", ()), *(one.to_json() for one in self._failure.diagnostics)]
            print_json({**answer, "error": str(self._failure), "diagnostics": found})
        else:
            print_json(answer)
        if told := list(filter(None, [*notes, *self._messages()])):
            print("", *told, sep="\n", file=sys.stderr)
        if self._failure:
            raise typer.Exit(1)

    def deliver(self, report: "Report", as_json: bool) -> None:
        """Save a report and print it. Saving comes first, so that a closed pipe loses nothing."""
        if self.folder:
            self.folder.inputs += report.inputs()
        self.save(report.files_for)
        self.show(report.to_json() if as_json else report.summary())

    def _messages(self) -> Iterable[str]:
        if self._earlier_searches and self._searches() - self._earlier_searches:
            yield (
                f"What {self._path} had stored was for another game, other options or another release, "
                "so a new search was started beside it."
            )
        if self._failure:
            yield str(self._failure)
        if not self.folder:
            return
        yield moved_note(self.folder)
        page = self.folder.path / "report.html"
        where = f"Saved in {self.folder.path}{' instead' * bool(self._failure)}"
        yield f"{where}: open {page}" if page in self.written else where

    def _searches(self) -> set[Path]:
        return set(self._path.glob("searches/*")) if self._path else set()


def moved_note(folder: OutputFolder) -> str:
    if not folder.moved:
        return ""
    names = ", ".join(path.name for path in folder.moved)
    return f"Earlier results, which you may have edited, were moved to {folder.moved[0].parent}: {names}"


def _require_writable(folder: Path) -> None:
    nearest = next(filter(os.path.lexists, (folder, *folder.absolute().parents)))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise UsageError(f"--out takes a folder that can be written to, and {nearest} is not one")
