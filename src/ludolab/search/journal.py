"""Stores a search's finished evaluations in an SQLite file.

Each entry is committed as it arrives, so a killed process loses none, and a half-written one is never read.
"""

import contextlib
import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ludolab.core.diagnostics import UsageError, file_error
from ludolab.core.path_privacy import shareable_data, shareable_words

FILE_NAME = "search.sqlite"
FORMAT = 1

_TABLES = (
    "CREATE TABLE clock (reading TEXT PRIMARY KEY, seconds REAL)",
    "CREATE TABLE evaluations (batch TEXT, position INTEGER, stage TEXT, candidate TEXT, value TEXT,"
    " failure TEXT, PRIMARY KEY (batch, position))",
)

Entry = tuple[int, str, str, str, str | None]  # position, stage, candidate and value as JSON, failure


class Journal:
    """The store of one search. It is locked against other runs while it is open.

    With no folder it uses a temporary file, so memory does not grow with the search in either case.
    """

    def __init__(self, folder: Path | None) -> None:
        self._path = "" if folder is None else folder / FILE_NAME
        with self._explained():
            if folder:
                folder.mkdir(parents=True, exist_ok=True)
            self._file = sqlite3.connect(self._path, timeout=1, isolation_level=None, check_same_thread=False)
        try:
            self._claim()
        except BaseException:
            self.close()
            raise

    def _claim(self) -> None:
        self._run("PRAGMA locking_mode = EXCLUSIVE")  # held until we close, or die
        if self._run("PRAGMA user_version") == [(0,)] and self._run("SELECT name FROM sqlite_master"):
            raise file_error(self._path, "ludolab did not write this database", "Choose another folder.")
        self._run("PRAGMA journal_mode = WAL")
        self._run("PRAGMA synchronous = NORMAL")
        self._run("BEGIN EXCLUSIVE")
        [(version,)] = self._run("PRAGMA user_version")
        if version > FORMAT:
            raise file_error(
                self._path, "a newer ludolab stored this search", "Upgrade ludolab to resume it."
            )
        if version == 0:
            for statement in (*_TABLES, f"PRAGMA user_version = {FORMAT}"):
                self._run(statement)
        self._run("COMMIT")

    def add(self, batch: str, entry: Entry) -> None:
        """The file may be shared with the results, so the names of the user's folders are removed."""
        position, stage, candidate, value, failure = entry
        candidate = json.dumps(shareable_data(json.loads(candidate)), separators=(",", ":"))
        row = batch, position, stage, candidate, value, failure and shareable_words(failure)
        self._run("INSERT OR REPLACE INTO evaluations VALUES (?, ?, ?, ?, ?, ?)", *row)

    def entries(self, batch: str) -> list[Entry]:
        """The finished evaluations of a batch, in order."""
        columns = "position, stage, candidate, value, failure"
        return self._run(f"SELECT {columns} FROM evaluations WHERE batch = ? ORDER BY position", batch)

    def note_time(self, reading: str, seconds: float) -> None:
        self._run("INSERT OR REPLACE INTO clock VALUES (?, ?)", reading, seconds)

    def time_of(self, reading: str) -> float | None:
        """The clock reading at a point of the search, if an earlier run got there."""
        rows = self._run("SELECT seconds FROM clock WHERE reading = ?", reading)
        return float(rows[0][0]) if rows else None

    def close(self) -> None:
        self._file.close()

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._explained():
            return self._file.execute(statement, values).fetchall()

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.DatabaseError) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise UsageError(
                    f"another run is using {self._path}. Wait for it, or choose another folder."
                ) from None
            why = getattr(error, "strerror", error)
            raise file_error(
                self._path, f"cannot keep the search here: {why}", "Choose another folder."
            ) from None
