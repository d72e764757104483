"""Finds the headings of a log of matches, and tells such a log from a sheet of units."""

import csv
import os
import re
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from ludolab.core.diagnostics import InputError, UsageError, file_error, suggest
from ludolab.core.files import decode_text
from ludolab.sheets import numbers
from ludolab.sheets.options import Sheet, as_flags
from ludolab.sheets.tabs import records, separator_of

ROLES = ("side_a", "side_b", "winner", "a_won", "first", "a_first", "rating_a", "rating_b")
PARQUET = ".parquet"
_HEAD_BYTES = 2**18
_MOST_TITLE_ROWS = 50
_OUTCOME = re.compile(r"winner|winning(side|player|team)|victor|result|outcome|won|win")


@dataclass(frozen=True)
class Head:
    """The start of a log. Only a text file has a separator."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]  # the first few below the headings
    separator: str = ""
    line_end: str = "\n"
    lines: int = 0  # down to and including the headings


def plain_word(text: str) -> str:
    """So that `Side A`, `sideA` and `side_a` are the same."""
    return re.sub(r"[\s_-]+", "", text.casefold())


def read_head(path: Path, columns: Mapping[str, str]) -> Head:
    try:
        with path.open("rb") as stream:
            data = stream.read(_HEAD_BYTES)
    except OSError as error:
        raise file_error(path, f"cannot read this file: {error.strerror}", "Check the path.") from None
    line_end = "\r" if b"\r" in data and b"\n" not in data else "\n"
    whole_lines = data if len(data) < _HEAD_BYTES else data.rpartition(line_end.encode())[0]
    text = decode_text(str(path), whole_lines).content
    reader = records(text, separator := separator_of(text))
    try:
        rows = [([cell.strip() for cell in row], reader.line_num) for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise file_error(path, f"this is not a CSV file: {error}", "Look for an unclosed quote.") from None
    if not rows:
        raise file_error(path, "this file is empty")
    known = set(map(plain_word, (*ROLES, *columns)))
    usual = statistics.mode(sum(map(bool, row)) for row, _ in rows)

    def fitness(index: int) -> tuple[int, bool]:
        cells = list(filter(None, rows[index][0]))
        return len(known.intersection(map(plain_word, cells))), len(cells) >= usual

    top = max(range(min(len(rows), _MOST_TITLE_ROWS)), key=fitness)
    return Head(rows[top][0], [row for row, _ in rows[top + 1 :]], separator, line_end, rows[top][1])


def find_roles(file: str, head: Head, columns: Mapping[str, str]) -> dict[str, int]:
    """The place of each role's column. `columns` gives the roles of headings that are not named for them."""
    words, roles = list(map(plain_word, head.headings)), {plain_word(role): role for role in ROLES}
    chosen = {word: roles[word] for word in words if word in roles}
    for heading, role in columns.items():
        if plain_word(heading) not in words and plain_word(role) in words:  # it was given the other way round
            heading, role = role, heading
        if plain_word(role) not in roles:
            raise UsageError(f"a column of a log cannot be {role!r}. {suggest(role, ROLES)}")
        if plain_word(heading) not in words:
            raise UsageError(
                f"{Path(file).name} has no column {heading!r}. {suggest(heading, head.headings)}"
            )
        role = roles[plain_word(role)]
        chosen = {word: own for word, own in chosen.items() if own != role} | {plain_word(heading): role}
    for word in chosen:
        if words.count(word) > 1:
            message = f"two columns are called {head.headings[words.index(word)]!r}"
            raise file_error(file, message, "Rename one of them.", head.lines)
    found = {role: words.index(word) for word, role in chosen.items()}
    needed = ["side_a", "side_b", "a_won" if "a_won" in found else "winner"]
    needed += ["rating_a", "rating_b"] if found.keys() & {"rating_a", "rating_b"} else []
    if missing := [role for role in needed if role not in found]:
        guessed = {role: _guessed_columns(head).get(role, "HEADING") for role in missing}
        flags = as_flags(("column", f"{heading}={role}") for role, heading in guessed.items())
        in_python = {heading: role for role, heading in guessed.items()}
        hint = (
            f"Its columns are: {', '.join(filter(None, head.headings))[:400]}. Say which is which, as in "
            f"`{flags}`, or in Python `read_matches(..., columns={in_python})`."
        )
        raise file_error(
            file, f"this log of matches has no column for {' or '.join(missing)}", hint, head.lines
        )
    return found


def is_match_log(sheet: str | os.PathLike[str]) -> bool:
    """Whether a file that was given as a game has a row for each match, and not one for each class."""
    path, columns = Path(sheet), sheet.meanings("column") if isinstance(sheet, Sheet) else {}
    if path.suffix.lower() not in (".csv", ".tsv"):
        return path.suffix.lower() == PARQUET
    try:
        head = read_head(path, columns)
    except InputError:  # the reader of sheets says what is wrong
        return False
    named = set(map(plain_word, (*head.headings, *columns.values())))
    return bool(named & {"sidea", "sideb"}) or len(_guessed_columns(head)) == 3


def refuse_match_log(sheet: str | os.PathLike[str]) -> None:
    if is_match_log(sheet):
        hint = "`ludolab metagame` analyses it. Other commands need rules to play, or a sheet of stats."
        raise file_error(sheet, "this is a log of matches, and not a sheet of units", hint)


def _guessed_columns(head: Head) -> dict[str, str]:
    """Headings by role: one that names an outcome, and the two columns that share the fewest names."""
    outcomes = [heading for heading in head.headings if _OUTCOME.fullmatch(plain_word(heading))]
    names = {
        heading: {row[place] for row in head.rows if place < len(row) and row[place]}
        for place, heading in enumerate(head.headings[:100])
        if heading not in outcomes
    }
    names = {heading: own for heading, own in names.items() if not any(map(numbers.is_plain, own))}
    alike = [
        (one, other)
        for one, other in combinations(names, 2)
        if 2 * len(names[one] & names[other]) >= len(names[one] | names[other]) > 1
    ]
    sides = min(alike, key=lambda pair: len(names[pair[0]]), default=())
    return dict(zip(("side_a", "side_b"), sides, strict=False)) | dict(
        zip(["winner"], outcomes, strict=False)
    )
