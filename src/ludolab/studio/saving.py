"""Writes a whole game to the folder, without losing or mixing in anything that the user has not seen."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ludolab.core.diagnostics import LudolabError, UsageError
from ludolab.core.files import read_text, write_file
from ludolab.core.levels import level_files, without_levels
from ludolab.studio.drafts import File
from ludolab.studio.folder import Folder, is_rule_file


class Change(NamedTuple):
    name: str
    old: str | None  # None if there is no such file yet
    new: str | None  # None to delete the file


class Conflict(LudolabError):
    """Saving would overwrite or delete text that the page has not seen."""

    def __init__(self, changes: Sequence[Change]) -> None:
        super().__init__(f"saving would replace {', '.join(change.name for change in changes)}")
        self.changes = changes


def save(folder: Folder, files: Sequence[File], accepted: Mapping[str, str]) -> None:
    """Save the rules and the levels or, if there is a conflict, none of them.

    `accepted` has the text of each file on disk that the user has agreed to lose.
    """
    if not files:
        raise UsageError("a game needs a rule file")
    with folder.writing:
        changes, known = [], {file.name: file.saved for file in files}
        for file in files:
            old = _text_on_disk(folder.path(file.name))
            # A file that was not edited here is left to whoever edits it elsewhere, unless it is gone.
            if old is None or file.text not in (old, file.saved):
                changes.append(Change(file.name, old, file.text))
        if files[0].saved is None:
            _check_new_name(folder.path(files[0].name))
            changes += _leftover_levels(folder, files)
        conflicts = [
            one for one in changes if one.old not in (None, known.get(one.name), accepted.get(one.name))
        ]
        if conflicts:
            raise Conflict(conflicts)
        for name, old, new in changes:
            path = folder.path(name)
            if new is None:
                (folder.root / name).unlink()  # of a link, only the link
            else:
                had_crlf = old is not None and b"\r\n" in path.read_bytes()
                write_file(path, new.replace("\n", "\r\n") if had_crlf else new)


def _text_on_disk(path: Path) -> str | None:
    return read_text(path).content if os.path.exists(path) else None  # noqa: PTH110 (never raises)


def _check_new_name(rules: Path) -> None:
    """Levels are found by name, whatever its letter case, so a new game's name must not claim another's."""
    for other in rules.parent.glob("*"):
        pair = [f"{rules.stem}.txt", f"{other.stem}.txt"]
        clashes = rules.stem.lower() == other.stem.lower() or without_levels(pair) != pair
        if clashes and other.name != rules.name and is_rule_file(other):
            raise UsageError(
                f"The levels of {rules.name} and of {other.name} would be mixed up, because levels are found "
                "by their game's name. Use Save as, and choose another name."
            )


def _leftover_levels(folder: Folder, files: Sequence[File]) -> list[Change]:
    """Level files of an earlier game of this name. If they stayed, they would join the new game."""
    rules = PurePosixPath(files[0].name)
    ours = [path for file in files if os.path.exists(path := folder.path(file.name))]  # noqa: PTH110
    found = level_files(folder.root / rules.parent, rules.stem).values()
    names = [str(rules.with_name(level.name)) for level in found if not any(map(level.samefile, ours))]
    return [Change(name, _text_on_disk(folder.path(name)), None) for name in names]
