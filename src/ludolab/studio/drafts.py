"""A game as the page holds it: texts that may differ from the files on disk, or be in no file yet."""

import difflib
import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Self

from ludolab.core.diagnostics import UsageError
from ludolab.core.files import Text
from ludolab.core.source import Source, Value
from ludolab.languages import language, language_by_suffix

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))?")


@dataclass(frozen=True)
class File:
    name: str  # its path within the folder
    text: str
    saved: str | None = None  # what was on disk when the page last read or wrote it

    def __post_init__(self) -> None:
        (self.name + self.text).encode()  # refuses a lone surrogate, which JSON allows and UTF-8 does not


@dataclass(frozen=True)
class Draft:
    files: list[File]  # the rules, then each level
    settings: dict[str, Value] = field(default_factory=dict)
    lenient: bool = False
    dialect: str | None = None

    @classmethod
    def copy_of(cls, source: Source) -> Self:
        """A game that is not in the folder, under the names that saving it would give its files."""
        rules = File(source.name + language(source.language).SUFFIX, source.rules.content)
        levels = [File(f"{source.name}_lvl{n}.txt", level.content) for n, level in enumerate(source.levels)]
        options = source.options
        return cls([rules, *levels], dict(source.settings), "lenient" in options, options.get("dialect"))

    def source(self) -> Source:
        if not self.files:
            raise UsageError("a game needs a rule file")
        rules, *levels = (Text(file.name, file.text) for file in self.files)
        path = PurePosixPath(rules.file)
        options = {"lenient": self.lenient, "dialect": self.dialect}
        given = {name: value for name, value in options.items() if value}
        return Source(language_by_suffix(path.suffix), path.stem, rules, tuple(levels), self.settings, given)


def diff(old: str, new: str) -> list[str]:
    """The lines of a unified diff, without its heading. A row of a table comes with the table's headings."""
    lines, shown = old.splitlines(), set[int]()
    found = []
    for line in list(difflib.unified_diff(lines, new.splitlines(), lineterm="", n=2))[2:]:
        found.append(line)
        if hunk := _HUNK.match(line):
            start, length = int(hunk[1]) - 1, int(hunk[2] or 1)
            if headings := [number for number in _headings(lines, start) if number not in shown]:
                found += [f" {lines[number]}" for number in headings] + ["@@"] * (headings[-1] + 1 < start)
            shown |= {*headings, *range(start, start + length)}
    return found


def _headings(lines: list[str], start: int) -> list[int]:
    """Before a line: the one that opens its block and, in a table, the names of the columns."""
    for number in range(min(start, len(lines) - 1), -1, -1):
        if lines[number][:1].strip():
            is_table = lines[number].split()[0] in ("stats", "table")
            return list(range(number, min(number + 1 + is_table, start)))
    return []
