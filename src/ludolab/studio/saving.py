"""Writes a whole game to the folder, without losing or mixing in anything that the user has not seen."""

import codecs
import os
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ludolab.core.diagnostics import LudolabError, UsageError
from ludolab.core.files import read_text, write_file
from ludolab.core.levels import level_files, without_levels
from ludolab.sheets.linking import LINK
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


@dataclass(frozen=True)
class SaveRequest:
    files: list[File]  # the rules, then each level
    accepted: dict[str, str] = field(default_factory=dict)  # texts on disk that the user has agreed to lose
    removed: list[File] = field(default_factory=list)  # levels to delete
    origins: dict[str, str] = field(default_factory=dict)  # under Save as: by new name, the old one


def save(folder: Folder, request: SaveRequest) -> str:
    """Save the rules and the levels or, if there is a conflict, none of them. Returns the rules as saved."""
    if not request.files:
        raise UsageError("a game needs a rule file")
    rules = _relinked(request.files[0], request.origins)
    files = [rules, *request.files[1:]]
    with folder.writing:
        changes, known = [], {file.name: file.saved for file in (*files, *request.removed)}
        for file in files:
            old = _text_on_disk(folder.path(file.name))
            # A file that was not edited here is left to whoever edits it elsewhere, unless it is gone.
            if old is None or file.text not in (old, file.saved):
                changes.append(Change(file.name, old, file.text))
        if rules.saved is None:
            _check_new_name(folder.path(rules.name))
        gone = None if rules.saved is None else [file.name for file in request.removed]
        changes += [one for one in _leftover_levels(folder, files) if gone is None or one.name in gone]
        conflicts = [
            one
            for one in changes
            if one.old not in (None, known.get(one.name), request.accepted.get(one.name))
        ]
        if conflicts:
            raise Conflict(conflicts)
        for name, _, new in changes:
            if new is None:
                (folder.root / name).unlink()  # of a link, only the link
            else:
                write_file(
                    folder.path(name), _encoded_like(folder.path(request.origins.get(name, name)), new)
                )
    return rules.text


def _encoded_like(model: Path, text: str) -> bytes:
    """With the line endings and the byte order mark of a file, if it exists."""
    old = model.read_bytes() if os.path.exists(model) else b""  # noqa: PTH110 (never raises)
    encoding = "utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8"
    return (text.replace("\n", "\r\n") if b"\r\n" in old else text).encode(encoding)


def _relinked(rules: File, origins: Mapping[str, str]) -> File:
    """Rules that move to another folder must still find their sheets."""
    old, new = (posixpath.dirname(name) or "." for name in (origins.get(rules.name, rules.name), rules.name))

    def moved(line: str) -> str:
        if old == new or not (link := LINK.fullmatch(line)):
            return line
        start, end = link.span("file")
        return line[:start] + posixpath.relpath(posixpath.join(old, link["file"]), new) + line[end:]

    return replace(rules, text="\n".join(map(moved, rules.text.split("\n"))))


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
    """Level files that are not among these, such as an earlier game's. If they stay, they join the game."""
    rules = PurePosixPath(files[0].name)
    ours = [path for file in files if os.path.exists(path := folder.path(file.name))]  # noqa: PTH110
    found = level_files(folder.root / rules.parent, rules.stem).values()
    names = [str(rules.with_name(level.name)) for level in found if not any(map(level.samefile, ours))]
    return [Change(name, _text_on_disk(folder.path(name)), None) for name in names]
