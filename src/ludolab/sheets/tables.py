"""Finding the table in a tab: its headings, its classes, and each cell's value, range and lock."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Self

from ludolab.sgdl.semantics.ontology import MOST_CHOICES, MOST_CLASSES
from ludolab.sgdl.syntax import LARGEST_NUMBER
from ludolab.sgdl.tree import Literal, Number
from ludolab.sheets import numbers
from ludolab.sheets.book import Address, Book, Cell
from ludolab.sheets.formulas import Formulas
from ludolab.sheets.ranges import Range

Row = dict[int, Cell]  # by column

_NAME_HEADINGS = ("name", "unit", "unit_name", "class", "character", "hero")
_BOUNDS = {"min": "min", "minimum": "min", "max": "max", "maximum": "max", "step": "step"}
_LOCKS = ("lock", "locked")
_SUMMARIES = ("total", "totals", "sum", "average", "avg", "mean", "median")
_HEADING_ROWS = 30  # that are searched for the headings


def identifier(text: str) -> str:
    """`Hit Points (base)` becomes `hit_points`."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"\(.*?\)|\[.*?\]", "", text).lower()))


@dataclass(frozen=True)
class Table:
    book: Book
    formulas: Formulas
    tab: str
    headings: dict[int, str]  # of the columns that may hold stats
    rows: dict[str, Row]  # by class
    limits: dict[str, Row]  # the rows called min, max, step and locked
    own_limits: dict[tuple[int | None, str], int]  # (a column or None for all, a limit) -> its own column
    skipped: tuple[str, ...]  # rows that are no class

    @classmethod
    def find(cls, book: Book, formulas: Formulas, tab: str) -> Self | None:
        cells = (cell for cell in book.cells.values() if cell.address.tab == tab)
        lines = [{c.address.column: c for c in line} for _, line in groupby(cells, lambda c: c.address.row)]
        tops = [
            index
            for index, line in enumerate(lines[:-1][:_HEADING_ROWS])
            if not any(map(_is_number, line.values()))
        ]
        if not tops:
            return None
        top = max(tops, key=lambda index: len(lines[index]))
        headings = {column: _label(formulas, cell) for column, cell in lines[top].items()}
        body = [
            line
            for line in lines[top + 1 :]
            if any(_is_number(cell) or cell.formula for cell in line.values())
        ]
        if (key := _name_column(headings, body)) is None:
            return None
        headings.pop(key, None)
        rows, limits, skipped = dict[str, Row](), dict[str, Row](), list[str]()
        for line in lines[top + 1 :]:
            name = _label(formulas, line[key]) if key in line else ""
            word, filled = identifier(name), line.keys() & headings.keys()
            if word in _BOUNDS or word in _LOCKS:
                limits[_BOUNDS.get(word, "lock")] = line
            elif word in _SUMMARIES or not filled or all(line[at].content == headings[at] for at in filled):
                skipped += [name] * bool(word in _SUMMARIES or (name and not filled))
            elif not name and line in body:
                raise book.error(line[min(filled)].address, "this row has no name", "Name it, or delete it.")
            elif name.lower() in map(str.lower, rows):
                raise book.error(
                    line[key].address, f"there is already a row for {name}", "Rename one of them."
                )
            elif name:
                rows[name] = line
            if len(rows) >= MOST_CLASSES:
                raise book.error(line[key].address, f"a sheet has fewer than {MOST_CLASSES} classes")
        own_limits = _limit_columns(headings)
        stats = {column: heading for column, heading in headings.items() if column not in own_limits.values()}
        return cls(book, formulas, tab, stats, rows, limits, own_limits, tuple(skipped)) if rows else None

    def address(self, name: str, column: int = 1) -> Address:
        return next(iter(self.rows[name].values())).address._replace(column=column)

    def has_numbers(self, column: int) -> bool:
        cells = [row[column] for row in self.rows.values() if column in row]
        return any(_is_number(cell) or cell.formula or self._is_flag(cell) for cell in cells)

    def value(self, cell: Cell | None) -> Literal | None:
        if cell is None:
            return None
        try:
            content = self.formulas.content(cell)
            if not isinstance(content, str):
                found = numbers.literal(content, cell.percent)
            elif content.lower() in numbers.BLANKS:
                return None
            else:
                found = numbers.parse(content, self.book.decimal_mark)
        except (ValueError, ArithmeticError) as error:
            raise self.book.error(cell.address, str(error), _how_to_mend(cell)) from None
        if not abs(found.value) <= LARGEST_NUMBER:
            raise self.book.error(cell.address, f"a number must lie within {LARGEST_NUMBER:,} of zero")
        return found

    def values(self, columns: Iterable[int]) -> list[Number]:
        cells = (row.get(column) for column in columns for row in self.rows.values())
        return [found.value for found in map(self.value, cells) if found]

    def is_locked(self, name: str, column: int) -> bool:
        """By its column, by its row, or by its heading being named in the row's lock."""
        row = self.rows[name]
        marks = [self.limits.get("lock", {}).get(column)]
        marks += [row.get(self.own_limits.get((which, "lock"), 0)) for which in (column, None)]
        own = identifier(self.headings[column])
        words = [identifier(word) for cell in marks if cell for word in re.split("[,;]", str(cell.content))]
        return any(word in (own, "1", "x", "y", "yes", "true", "all", *_LOCKS) for word in words)

    def range(self, name: str, column: int, usual: Range | None) -> Range | None:
        """Where search may move a cell: within the usual range, as far as the sheet sets no limits."""
        row = self.rows[name]
        cells = [
            row.get(self.own_limits.get((column, limit), 0)) or self.limits.get(limit, {}).get(column)
            for limit in Range._fields
        ]
        given = {
            limit: value.value
            for limit, value in zip(Range._fields, map(self.value, cells), strict=True)
            if value
        }
        if not given or not usual:
            return usual
        low, high, step = found = usual._replace(**given)
        if step <= 0 or not 0 <= high - low < step * MOST_CHOICES:
            hint = f"A range goes from low to high, in up to {MOST_CHOICES:,} steps above 0."
            place = next(filter(None, cells)).address
            raise self.book.error(place, f"{name}'s range would be {low} to {high} in steps of {step}", hint)
        own = self.value(row[column])
        return found if "min" in given or not own else found.through(own.value)

    def _is_flag(self, cell: Cell) -> bool:
        return str(cell.content).lower() in ("true", "false", "yes", "no")


def _is_number(cell: Cell) -> bool:
    return numbers.looks_numeric(cell.content) if isinstance(cell.content, str) else cell.content is not None


def _how_to_mend(cell: Cell) -> str:
    if cell.formula:
        return "Save the file as .xlsx from a spreadsheet program."
    if (average := numbers.average(str(cell.content))) is not None:
        return f"A cell holds one number. Write the average, {average:g}."
    return "Write one such as 1200, 0.85 or 85%."


def _label(formulas: Formulas, cell: Cell) -> str:
    """A name or a heading. One that only looks like a formula is taken as it stands."""
    content: object = cell.formula
    if cell.content is not None or formulas.inputs([cell]):
        try:
            content = formulas.content(cell)
        except ValueError:
            content = cell.formula
    printable = "".join(
        letter if letter.isprintable() else " " for letter in unicodedata.normalize("NFC", str(content))
    )
    return " ".join(printable.replace('"', "'").split())


def _name_column(headings: dict[int, str], body: Sequence[Row]) -> int | None:
    """Of the columns of text: one that repeats nothing, has a fitting heading, and comes first."""

    def unfitness(column: int) -> tuple[bool, bool, bool, int]:
        texts = [line[column].content or line[column].formula for line in body if column in line]
        heading = identifier(headings.get(column, ""))
        return heading != "name", len(set(texts)) < len(body), heading not in _NAME_HEADINGS, column

    columns = {
        column
        for line in body
        for column, cell in line.items()
        if isinstance(cell.content, str) and not _is_number(cell)
    }
    first = min(columns, default=0)
    named = [c for c in columns if c == first or identifier(headings.get(c, "")) in _NAME_HEADINGS]
    return min(named, key=unfitness, default=None)


def _limit_columns(headings: dict[int, str]) -> dict[tuple[int | None, str], int]:
    """Columns such as `health max` beside a `health`, and `locked`."""
    columns = {identifier(heading): column for column, heading in headings.items()}
    found: dict[tuple[int | None, str], int] = {}
    for word, column in columns.items():
        stem, _, suffix = word.rpartition("_")
        if (suffix in _BOUNDS or suffix in _LOCKS) and (stem in columns or word in _LOCKS):
            found[columns.get(stem), _BOUNDS.get(suffix, "lock")] = column
    return found
