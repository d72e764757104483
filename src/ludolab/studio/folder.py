"""The folder of games. Every read and write of the studio passes through here, and none leaves it."""

import contextlib
import itertools
import os
import re
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from ludolab.core.diagnostics import LudolabError, UsageError
from ludolab.core.files import read_text, write_file
from ludolab.core.levels import level_files, without_levels
from ludolab.core.source import Source
from ludolab.sgdl.sheets import SUFFIXES as SHEET_SUFFIXES
from ludolab.sgdl.sheets.combat import combat_source
from ludolab.sgdl.sheets.linking import linked
from ludolab.studio.drafts import Draft, File
from ludolab.studio.sheets import SheetCopy, own_text
from ludolab.vgdl.loading import levels_beside

GAME_SUFFIXES = (".txt", ".vgdl", ".sgdl")
REPLAY_SUFFIX = "replay.json"
_SORTS = {"games": GAME_SUFFIXES, "sheets": SHEET_SUFFIXES, "replays": (REPLAY_SUFFIX,)}
MOST_LOOKED_AT = 20_000  # files and folders, nearest first: a home folder must not take minutes to list
_VGDL_OPENING = re.compile(rb"BasicGame|GameSpace|SpriteSet", re.IGNORECASE)
_OPENING_BYTES = 8192


class Forbidden(LudolabError):
    """A name that the studio will not read or write."""


class ChangedOnDisk(LudolabError):
    """Saving would overwrite text that the page has not seen. Carries each such file, as it now stands."""

    def __init__(self, files: Sequence[File]) -> None:
        super().__init__(f"{', '.join(file.name for file in files)} changed on disk")
        self.files = files


class Folder:
    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise UsageError(f"there is no folder {root}. Make it, or name another.")
        self.root = root.resolve()
        self._saving = threading.Lock()

    def path(self, name: str, suffixes: tuple[str, ...] = GAME_SUFFIXES) -> Path:
        """Where a name leads once links are followed, if that is a visible file of this folder."""
        try:
            path = Path(os.path.realpath(self.root / name))
            parts = path.relative_to(self.root).parts
        except ValueError:
            raise Forbidden(f"{name} is outside the folder {self.root}") from None
        if any(part.startswith(".") for part in parts) or not path.name.lower().endswith(suffixes):
            raise Forbidden(f"{name} is hidden, or is not a {' or '.join(suffixes)} file")
        if os.path.exists(path) and not path.is_file():  # noqa: PTH110 (never raises)
            raise Forbidden(f"{name} is not a plain file")
        return path

    def contents(self) -> dict[str, list[str]]:
        """The names of the games, the sheets and the replays."""
        names = without_levels(sorted(itertools.islice(self._names(), MOST_LOOKED_AT)))
        found: dict[str, list[str]] = {sort: [] for sort in _SORTS}
        for name, (sort, suffixes) in itertools.product(map(str, names), _SORTS.items()):
            with contextlib.suppress(Forbidden, OSError):
                if name.lower().endswith(suffixes) and not _is_other_text(self.path(name, suffixes)):
                    found[sort].append(name)
        return found

    def read(self, name: str) -> Draft:
        """A game with the levels that lie beside it."""
        self.path(name)
        rules = self.root / name
        is_sgdl = rules.suffix.lower() == ".sgdl"
        levels = level_files(rules.parent, rules.stem) if is_sgdl else levels_beside(rules)
        names = [name, *(str(PurePosixPath(name).with_name(level.name)) for level in levels.values())]
        texts = {name: read_text(self.path(name)).content for name in names}
        return Draft([File(name, text, text) for name, text in texts.items()])

    def start_from_sheet(self, name: str) -> Draft:
        """Rules, not yet saved, under which a sheet's classes fight."""
        source = combat_source(self._sheet(name))
        rules = str(PurePosixPath(name).with_suffix(".sgdl"))
        return Draft([File(rules, own_text(source, source.rules.content))])

    def source(self, draft: Draft) -> Source:
        """A draft with the data of any sheets that it names."""
        source = draft.source()
        beside = PurePosixPath(source.rules.file).parent
        if source.language != "sgdl":
            return source
        return linked(source, lambda name: self._sheet(str(beside / name)))

    def adopt(self, rules: str, copies: Sequence[SheetCopy]) -> tuple[str, list[str]]:
        """Write changed sheets beside their originals. Returns rules that read them, and their names."""
        lines, written = rules.split("\n"), []
        with self._saving:
            for line, original, content in copies:
                stem = re.sub(r"-balanced-\d+$", "", original.stem)
                names = (original.with_stem(f"{stem}-balanced-{number}") for number in itertools.count(1))
                copy = next(new for new in names if not os.path.lexists(new) or _holds(new, content))
                write_file(self.path(str(copy), SHEET_SUFFIXES), content)
                lines[line - 1] = lines[line - 1].replace(f'{original.name}"', f'{copy.name}"', 1)
                written.append(copy.name)
        return "\n".join(lines), written

    def save(self, files: Sequence[File]) -> None:
        """Write the files or, if any is not on disk as the page last saw it, write none."""
        with self._saving:
            paths = [self.path(file.name) for file in files]
            on_disk = [read_text(path).content if os.path.exists(path) else None for path in paths]  # noqa: PTH110
            changed = [
                File(file.name, file.text, now)
                for file, now in zip(files, on_disk, strict=True)
                if now not in (None, file.saved, file.text)
            ]
            if changed:
                raise ChangedOnDisk(changed)
            for file, path, now in zip(files, paths, on_disk, strict=True):
                if now != file.text:
                    had_crlf = now is not None and b"\r\n" in path.read_bytes()
                    write_file(path, file.text.replace("\n", "\r\n") if had_crlf else file.text)

    def _sheet(self, name: str) -> Path:
        self.path(name, SHEET_SUFFIXES)
        return self.root / name

    def _names(self) -> Iterator[str]:
        """Everything that is not hidden, breadth first. Links to folders are not followed."""
        folders = [""]
        for folder in folders:
            with contextlib.suppress(OSError), os.scandir(self.root / folder) as entries:
                for entry in entries:
                    if not entry.name.startswith(".") and entry.name.isprintable():
                        if entry.is_dir(follow_symlinks=False):
                            folders.append(f"{folder}{entry.name}/")
                        yield folder + entry.name


def _is_other_text(path: Path) -> bool:
    if path.suffix.lower() != ".txt":
        return False
    with path.open("rb") as stream:
        return not _VGDL_OPENING.search(stream.read(_OPENING_BYTES))


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and not path.is_symlink() and path.read_bytes() == content
