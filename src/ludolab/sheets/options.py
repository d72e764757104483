"""A sheet's path together with the user's choices of how to read it."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from ludolab.core.diagnostics import UsageError

REPEATED = ("ignore", "column", "row", "only", "where", "chart")
SINGLE = {"tab": (), "take": ("first", "last"), "decimal": ("point", "comma"), "skip": ("unreadable",)}

Option = tuple[str, str]  # a name and a value, as in ("ignore", "Mana")


@dataclass(frozen=True)
class Sheet:
    """A spreadsheet and how to read it. It may be given wherever a game's path is taken.

    Each argument is the command line's option of the same name. The first six take one text or several.

    Args:
        ignore: columns, rows or tabs to leave out.
        column: what a column means, as in `"Mag=damage"` or `"Reload=cooldown/1000"`.
        row: what a doubtful row is: `"Max=class"` or `"Max=limit"`.
        only: the classes to keep. `*` stands for any letters.
        where: tests that a class must pass, as in `"Tier=1"` or `"Cost<=200"`.
        chart: further files that hold a chart of damage.
        tab: the tab that holds the classes.
        take: `"first"` or `"last"`: which number counts in a cell such as `700/800`.
        decimal: `"point"` or `"comma"`: the decimal mark.
        skip: `"unreadable"` leaves out the rows that have a mistake.
    """

    path: str | os.PathLike[str]
    ignore: Sequence[str] = ()
    column: Sequence[str] = ()
    row: Sequence[str] = ()
    only: Sequence[str] = ()
    where: Sequence[str] = ()
    chart: Sequence[str] = ()
    tab: str | None = None
    take: str | None = None
    decimal: str | None = None
    skip: str | None = None
    command: str = field(default="", repr=False)  # as it was typed, for a message to print it again
    most_classes: int | None = field(default=None, repr=False)  # that this command can judge

    def __post_init__(self) -> None:
        for name in REPEATED:
            given = getattr(self, name) or ()
            if isinstance(given, Mapping):
                given = [f"{subject}={meaning}" for subject, meaning in given.items()]
            several = [given] if isinstance(given, str | os.PathLike) else given
            object.__setattr__(self, name, tuple(map(str, several)))
        for name, choices in SINGLE.items():
            if choices and getattr(self, name) not in (None, *choices):
                raise UsageError(f"--{name} takes {' or '.join(choices)}, not {getattr(self, name)!r}")

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    __str__ = __fspath__

    def options(self) -> Iterator[Option]:
        yield from ((name, value) for name in REPEATED for value in getattr(self, name))
        yield from ((name, value) for name in SINGLE if (value := getattr(self, name)))

    def with_options(self, options: Iterable[Option]) -> Self:
        changes: dict[str, list[str] | str] = {}
        lists = {name: list(getattr(self, name)) for name in REPEATED}
        for name, value in options:
            if name in SINGLE:
                changes[name] = value
            elif name in lists:
                lists[name].append(value)
            else:
                raise UsageError(f"a sheet has no option {name!r}. It has: {', '.join([*REPEATED, *SINGLE])}")
        return replace(self, **lists, **changes)  # type: ignore[arg-type]

    def meanings(self, option: str) -> dict[str, str]:
        """`column` or `row`, by subject. Of two for one subject, the later counts."""
        found = {}
        for text in getattr(self, option):
            subject, _, meaning = (part.strip() for part in text.rpartition("="))
            if not subject or not meaning:
                example = "Mag=damage" if option == "column" else "Max=class"
                raise UsageError(f"--{option} takes NAME=MEANING, such as {example!r}, not {text!r}")
            found[subject] = meaning.lower()
        return found


def names_in(lists: Iterable[str], known: Iterable[str]) -> list[str]:
    """The names in some comma-separated lists. A known name may itself hold a comma."""
    whole = {name.casefold() for name in known}
    parts = ([text] if text.strip().casefold() in whole else text.split(",") for text in lists)
    return [name.strip() for part in parts for name in part if name.strip()]


def as_flags(options: Iterable[Option]) -> str:
    """Options as they are typed into a shell."""

    def flag(name: str, value: str) -> str:
        quoted = shlex.quote(value)
        if quoted != value and not re.search(r'["$`\\!]', value):
            quoted = f'"{value}"'  # which Windows understands too
        return f"--{name}{'=' if value.startswith('-') else ' '}{quoted}"

    return " ".join(flag(name, value) for name, value in _joined(options))


def as_link(options: Iterable[Option]) -> str:
    """Options as they follow `stats from "FILE"` in a rule file."""
    return "".join(f' {name} "{value.replace(chr(34), chr(39))}"' for name, value in _joined(options))


def as_python(sheet: Sheet) -> str:
    given = {name: list(getattr(sheet, name)) for name in REPEATED} | {n: getattr(sheet, n) for n in SINGLE}
    arguments = "".join(f", {name}={value!r}" for name, value in given.items() if value)
    return f"ludolab.Sheet({os.fspath(sheet)!r}{arguments})"


def _joined(options: Iterable[Option]) -> list[Option]:
    """With the names to ignore in one list."""
    distinct = list(dict.fromkeys(options))
    plain = [value for name, value in distinct if name == "ignore" and "," not in value]
    rest = [(name, value) for name, value in distinct if name != "ignore" or "," in value]
    return [("ignore", ",".join(plain))] * bool(plain) + rest
