"""The folder of games. Every file name from the page is checked here, so that none leads outside it."""

import contextlib
import itertools
import os
import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath

from ludolab.core.diagnostics import LudolabError, UsageError
from ludolab.core.files import read_text, write_file
from ludolab.core.levels import without_levels
from ludolab.core.source import Source
from ludolab.languages import language, language_by_suffix
from ludolab.sheets import MOST_JUDGED
from ludolab.sheets import SUFFIXES as SHEET_SUFFIXES
from ludolab.sheets.combat import combat_source
from ludolab.sheets.linking import linked
from ludolab.sheets.options import Option, Sheet
from ludolab.studio.drafts import Draft, File
from ludolab.studio.sheets import SheetCopy, own_text

GAME_SUFFIXES = (".txt", ".vgdl", ".sgdl")
REPLAY_SUFFIXES = (".json",)
_KINDS = {"games": GAME_SUFFIXES, "sheets": SHEET_SUFFIXES, "replays": REPLAY_SUFFIXES}
MOST_LISTED = 20_000  # files and folders, nearest first: a home folder must not take minutes to list
_VGDL_OPENING = re.compile(rb"BasicGame|GameSpace|SpriteSet", re.IGNORECASE)
_REPLAY_OPENING = re.compile(rb'"ludolab replay"')
_OPENING_BYTES = 8192


class Forbidden(LudolabError):
    """A name that the studio will not read or write."""


class Missing(LudolabError):
    """A game's rule file is not in the folder."""


class Folder:
    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise UsageError(f"there is no folder {root}. Make it, or name another.")
        self.root = root.resolve()
        self.writing = threading.Lock()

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
        names = without_levels(sorted(itertools.islice(self._names(), MOST_LISTED)))
        found: dict[str, list[str]] = {kind: [] for kind in _KINDS}
        for name, (kind, suffixes) in itertools.product(map(str, names), _KINDS.items()):
            with contextlib.suppress(Forbidden, OSError):
                if name.lower().endswith(suffixes) and not _is_other_text(self.path(name, suffixes)):
                    found[kind].append(name)
        return found

    def read(self, name: str) -> Draft:
        """A game with the levels that lie beside it."""
        if not os.path.exists(self.path(name)):  # noqa: PTH110
            raise Missing(f"There is no file {name} in {self.root}.")
        rules = self.root / name
        levels = language(language_by_suffix(rules.suffix)).levels_beside(rules)
        names = [name, *(str(PurePosixPath(name).with_name(level.name)) for level in levels.values())]
        texts = {name: read_text(self.path(name)).content for name in names}
        return Draft([File(name, text, text) for name, text in texts.items()])

    def start_from_sheet(self, name: str, answers: Iterable[Option] = ()) -> Draft:
        """Rules, not yet saved, under which a sheet's classes fight."""
        source = combat_source(Sheet(self._sheet(name), most_classes=MOST_JUDGED).with_options(answers))
        rules = str(PurePosixPath(name).with_suffix(".sgdl"))
        return Draft([File(rules, own_text(source, source.rules.content))])

    def source(self, draft: Draft) -> Source:
        """A draft with the data of any sheets that it names."""
        source = draft.source()
        beside = PurePosixPath(source.rules.file).parent
        if source.language != "sgdl":
            return source
        return linked(source, lambda name: self._sheet(str(beside / name)))

    def write_sheet_copies(self, rules: str, copies: Sequence[SheetCopy]) -> str:
        """Write changed sheets beside their originals. Returns rules that read the copies."""
        lines = rules.split("\n")
        with self.writing:
            for line, original, content in copies:
                stem = re.sub(r"-balanced-\d+$", "", original.stem)
                names = (original.with_stem(f"{stem}-balanced-{number}") for number in itertools.count(1))
                copy = next(new for new in names if not os.path.lexists(new) or _holds(new, content))
                write_file(self.path(str(copy), SHEET_SUFFIXES), content)
                lines[line - 1] = lines[line - 1].replace(f'{original.name}"', f'{copy.name}"', 1)
        return "\n".join(lines)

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


def is_rule_file(path: Path) -> bool:
    return path.suffix.lower() in GAME_SUFFIXES and path.is_file() and not _is_other_text(path)


def _is_other_text(path: Path) -> bool:
    """Whether it is a .txt file that holds no VGDL rules, such as a level, or JSON that is no replay."""
    opening = {".txt": _VGDL_OPENING, ".json": _REPLAY_OPENING}.get(path.suffix.lower())
    if not opening or path.name.lower().endswith("replay.json"):  # it is listed even if it is damaged
        return False
    with path.open("rb") as stream:
        return not opening.search(stream.read(_OPENING_BYTES))


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and not path.is_symlink() and path.read_bytes() == content
