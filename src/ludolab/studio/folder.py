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
from ludolab.studio.drafts import Draft, File
from ludolab.vgdl import loading as vgdl

GAME_SUFFIXES = (".txt", ".vgdl", ".sgdl")
REPLAY_SUFFIX = "replay.json"
MOST_LOOKED_AT = 20_000  # files and folders, nearest first: a home folder must not take minutes to list
_VGDL_OPENING = re.compile(rb"^\W*(BasicGame|GameSpace|SpriteSet)", re.MULTILINE | re.IGNORECASE)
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
        """The names of the games and of the replays."""
        games, replays = [], []
        for name in vgdl.without_levels(sorted(itertools.islice(self._names(), MOST_LOOKED_AT))):
            with contextlib.suppress(Forbidden, OSError):
                if str(name).endswith(REPLAY_SUFFIX):
                    self.path(str(name), (REPLAY_SUFFIX,))
                    replays.append(str(name))
                elif str(name).lower().endswith(GAME_SUFFIXES) and _is_game(self.path(str(name))):
                    games.append(str(name))
        return {"games": games, "replays": replays}

    def read(self, name: str) -> Draft:
        """A game with the levels that lie beside it."""
        self.path(name)
        rules = PurePosixPath(name)
        levels = [level.name for level in vgdl.levels_beside(self.root / name).values()]
        if rules.suffix.lower() == ".sgdl":  # which has only the one way to name them
            levels = [level for level in levels if level.startswith(f"{rules.stem}_lvl")]
        names = [name, *(str(rules.with_name(level)) for level in levels)]
        texts = {name: read_text(self.path(name)).content for name in names}
        return Draft([File(name, text, text) for name, text in texts.items()])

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


def _is_game(path: Path) -> bool:
    if path.suffix.lower() != ".txt":
        return True
    with path.open("rb") as stream:
        return bool(_VGDL_OPENING.search(stream.read(_OPENING_BYTES)))
