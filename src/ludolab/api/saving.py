"""Writing into a user's folder without losing anything that is there.

A file is replaced only if it is a result (a report, table, replay or GIF) that ludolab wrote, that nobody has
changed since, and that is not an input. A hidden file in the folder lists the digest of each result written.
Games, levels, sheets and boards are never replaced, since users build on them.
"""

import contextlib
import fnmatch
import hashlib
import itertools
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ludolab.core.diagnostics import Diagnostic, InputError, file_error
from ludolab.core.files import decode_text, write_file

Files = Mapping[str, str | bytes]  # contents by name; a name may begin with one subfolder

RECORD = ".ludolab-results"
_RECORD_HEADER = "ludolab results, version 1: the files that ludolab wrote here, and may replace"
_WAY_OUT = "Move or rename it, or choose another folder."

# Each kind of result, and how its content begins. That identifies the results of release 0.1.0, which kept
# no record, and those whose record was lost. Parquet names its columns in a compact form, near its end.
_RESULTS = {
    "report.html": rb"<!doctype html>.{,400}<title>[^<]* \xc2\xb7 ludolab</title>",
    "report.json": rb'\{\s+("version": 1,\s+"(seed|study|ludolab_version)"|"old": [^\n]+\s+"new"'
    rb'|"game": [^\n]+\s+"(exact|verdict|seed)"|"specification": [^\n]+\s+"method")',
    "*replay.json": rb'\{\s+"format": "ludolab replay"',
    "*replay.gif": rb"GIF89a.{,800}NETSCAPE2\.0",
    "*.gif": None,
    "expert.npz": None,
    "episodes.csv": rb"(game,purpose,)?episode,level,seed,ticks,ending,",
    "games.csv": rb"game,flaws,[^\n]*\.win_rate\r?\n",
    "candidates.csv": rb"name,stage,operator,parents,seed,fitness,",
    "trials.csv": rb"group,family,game,excluded,|survey,|configuration,round,pair,|population,without,",
    "episodes.parquet": rb"PAR1.*\x05ticks.{,40}\x06ending.{,40}\x07agent_0",
    "games.parquet": rb"PAR1.*\x04game.{,40}\x05flaws",
    "candidates.parquet": rb"PAR1.*\x05stage.{,40}\x08operator.{,40}\x07parents",
}


class OutputFolder:
    """A folder to save in. `inputs` are the files that the results were made from."""

    def __init__(self, path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]] = ()) -> None:
        self.path = Path(path)
        self.inputs = list(inputs)
        self.moved: list[Path] = []  # where `write` kept the results that it could not be sure were unchanged
        self._listings: dict[Path, dict[str, list[Path]]] = {}

    def accepts(self, files: Files) -> bool:
        return not any(self._obstacles(files))

    def check(self, files: Mapping[str, str | bytes | None]) -> None:
        """Raise `InputError` if anything is in the way of these files. A content of None is not known yet."""
        self._listings.clear()
        if obstacles := list(dict.fromkeys(self._obstacles(files))):
            raise InputError(obstacles)

    def write(self, files: Files) -> list[Path]:
        """Write the files or, if anything is in the way of one of them, raise `InputError` and write none."""
        self.check(files)
        new = {name: _as_bytes(body) for name, body in files.items() if not _holds(self.path / name, body)}
        results = {name: content for name, content in files.items() if _is_result(name)}
        try:
            if results:
                recorded = self._recorded()
                self._set_aside([name for name in new if name in results and name not in recorded])
                self._record(results, recorded)
        except OSError as error:
            raise file_error(
                self.path, f"cannot write here: {error.strerror}", "Choose another place."
            ) from None
        for name, content in new.items():
            write_file(self.path / name, content)
        self._listings.clear()
        return [self.path / name for name in files]

    def in_subfolder(self, name: str, files: Files) -> Files:
        """The files renamed to lie in the subfolder `name` or, if others are in the way there, `name-2`..."""
        moved = ({f"{place}/{file}": body for file, body in files.items()} for place in _numbered(name))
        return next(filter(self.accepts, moved))

    def unused(self, name: str) -> Path:
        """The first of `name`, `name-2` and so on that does not exist in this folder."""
        return next(self.path / one for one in _numbered(name) if not os.path.lexists(self.path / one))

    def existing(self, name: str) -> list[Path]:
        """What goes by this name here. Letter case is ignored, as on Windows and macOS and in level names."""
        path = self.path / name
        if path.parent not in self._listings:
            listing = self._listings[path.parent] = {}
            with contextlib.suppress(OSError):
                for entry in path.parent.iterdir():
                    listing.setdefault(entry.name.casefold(), []).append(entry)
        listed = self._listings[path.parent].get(path.name.casefold(), [])
        return listed or [path] * os.path.lexists(path)

    def _obstacles(self, files: Mapping[str, str | bytes | None]) -> Iterator[Diagnostic]:
        recorded = self._recorded() if any(map(_is_result, files)) else {}
        for name, content in files.items():
            parent = (self.path / name).parent
            if "/" in name and os.path.lexists(parent) and not os.path.isdir(parent):  # noqa: PTH112
                yield Diagnostic("error", "this is not a folder", str(parent), hint=_WAY_OUT)
            for path in self.existing(name):
                if content is not None and _holds(path, content):
                    continue
                if reason := self._reason_to_keep(path, name, recorded):
                    message = f"this file is in the way, and {reason}"
                    yield Diagnostic("error", message, str(path), hint=_WAY_OUT)

    def _reason_to_keep(self, path: Path, name: str, recorded: Mapping[str, set[str]]) -> str | None:
        if any(same_file(path, one) for one in self.inputs):
            return "it is an input"
        if not _is_result(name):
            return "it differs from the new one"
        content = None if path.is_symlink() or path.name != name else _content(path)
        if content is not None and name in recorded:
            return None if _digest(content) in recorded[name] else "it has changed since ludolab wrote it"
        return None if content is not None and _looks_like(name, content) else "ludolab did not write it"

    def _set_aside(self, names: Iterable[str]) -> None:
        """Without a record we cannot tell whether a result was edited, so it is kept in a subfolder."""
        place = self.unused("replaced")
        for name in names:
            if (self.path / name).exists():
                place.mkdir(exist_ok=True)
                self.moved.append((self.path / name).rename(place / name))

    def _recorded(self) -> dict[str, set[str]]:
        """The digests of all that ludolab has written under each name."""
        path = self.path / RECORD
        content = _content(path) or b""
        header, *lines = content.decode(errors="replace").splitlines() or [_RECORD_HEADER]
        if header != _RECORD_HEADER or path.is_symlink() or path.is_dir():
            raise file_error(path, "this file is in the way, and this release did not write it", _WAY_OUT)
        recorded: dict[str, set[str]] = {}
        for line in lines:
            with contextlib.suppress(ValueError, TypeError):  # a line that a crash cut short
                name, digest = json.loads(line)
                recorded.setdefault(name, set()).add(digest)
        return recorded

    def _record(self, results: Files, recorded: Mapping[str, set[str]]) -> None:
        """Lines are appended, before the files are written, so a crash or a second run at once loses none."""
        digests = {name: _digest(_as_bytes(content)) for name, content in results.items()}
        lines = [json.dumps(pair) for pair in digests.items() if pair[1] not in recorded.get(pair[0], ())]
        self.path.mkdir(parents=True, exist_ok=True)
        with (self.path / RECORD).open("a", encoding="ascii") as stream:
            stream.write(_RECORD_HEADER * (stream.tell() == 0) + "".join(f"\n{line}" for line in lines))


def same_file(one: str | os.PathLike[str], other: str | os.PathLike[str]) -> bool:
    """Whether two paths lead to one file, whatever their links and letter case."""
    try:
        return Path(one).samefile(other)
    except (OSError, ValueError):
        return False


def _numbered(name: str) -> Iterator[str]:
    return itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))


def _is_result(name: str) -> bool:
    return "/" not in name and any(fnmatch.fnmatchcase(name.lower(), kind) for kind in _RESULTS)


def _looks_like(name: str, content: bytes) -> bool:
    beginning = next(one for kind, one in _RESULTS.items() if fnmatch.fnmatchcase(name.lower(), kind))
    return bool(beginning and re.match(beginning, content, re.DOTALL))


def _content(path: Path) -> bytes | None:
    """None unless it is an ordinary file that can be read."""
    try:
        return path.read_bytes() if path.is_file() else None
    except OSError:
        return None


def _holds(path: Path, content: str | bytes) -> bool:
    """Whether a file has this content already. A text may differ in its line endings and its BOM."""
    found = _content(path)
    if found == _as_bytes(content):
        return True
    with contextlib.suppress(InputError):
        return found is not None and decode_text(path.name, found).content == content
    return False


def _digest(content: bytes) -> str:
    """Git may change a file's line endings on Windows, which is no edit."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def _as_bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content
