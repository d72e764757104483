"""A CSV file or a workbook as tabs of cells."""

import contextlib
import csv
import hashlib
import io
import marshal
import re
import subprocess
import sys
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ludolab.core.diagnostics import file_error
from ludolab.core.files import MAX_TEXT_BYTES, read_text
from ludolab.sgdl.tree import Number
from ludolab.sheets import SUFFIXES, numbers
from ludolab.sheets.questions import Answer, Question

MOST_CELLS = 200_000
RUNS_AS_FORMULA = ("=", "+", "-", "@")
_MOST_UNPACKED_BYTES = 8 * MAX_TEXT_BYTES
_MOST_PARTS = 5000
_COMMENTS = re.compile(rb"<Relationship\s(?=[^<>]*/comments\")[^<>]*/>")
_SEPARATORS = "\t;,|"
_SAVE_AGAIN = "Save it as .xlsx or .csv."


class Address(NamedTuple):
    tab: str
    row: int  # both count from 1
    column: int


class Cell(NamedTuple):
    row: int
    column: int
    content: str | Number | None  # of a formula, its result, or None if that cannot be worked out
    formula: str | None = None
    percent: bool = False  # a number that is shown as one


Row = dict[int, Cell]  # by column: those that hold something


@dataclass
class Book:
    path: Path
    digest: str
    tabs: dict[str, dict[int, Row]] = field(default_factory=dict)  # rows by number, in order
    separator: str = ""  # of a text file
    decimal_mark: str | None = None  # of numbers that are stored as text, if any of them shows it
    widths: dict[int, int] = field(default_factory=dict)  # of a text file's rows, empty cells included
    hidden_tabs: set[str] = field(default_factory=set)
    hidden_rows: set[tuple[str, int]] = field(default_factory=set)
    struck: set[Address] = field(default_factory=set)  # text with a line through it
    merged: set[Address] = field(default_factory=set)  # cells that share their value with others
    names: dict[str, str] = field(default_factory=dict)  # that formulas may use, and what they stand for
    model: bytes = b""  # the engine's copy, if it has worked out the formulas
    stale: set[Address] = field(default_factory=set)  # formulas of which there is only a saved result

    def place(self, address: Address) -> str:
        return f"cell {letters(address.column)}{address.row}" + f" of '{address.tab}'" * (not self.separator)

    def question(self, at: Address, message: str, hint: str, *answers: Answer, row: str = "") -> Question:
        return Question(
            str(self.path), f"{self.place(at)}: {message}", answers, hint, at.row, row, cell_column=at.column
        )

    def formulas(self) -> Iterator[tuple[Address, Cell]]:
        for tab, rows in self.tabs.items():
            cells = (cell for row in rows.values() for cell in row.values() if cell.formula)
            yield from ((Address(tab, cell.row, cell.column), cell) for cell in cells)


def letters(column: int) -> str:
    """A column's name: A for 1, and AA for 27."""
    return letters((column - 1) // 26) + chr(ord("A") + (column - 1) % 26) if column else ""


def digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: hashlib.blake2b(digest_size=12)).hexdigest()


def read_book(path: Path, decimal: str | None = None) -> Book:
    if path.suffix.lower() not in SUFFIXES:
        raise file_error(path, "ludolab cannot read this kind of sheet", _SAVE_AGAIN)
    book = _read_workbook(path) if path.suffix.lower().startswith(".xls") else _read_text(path)
    cells = (cell.content for rows in book.tabs.values() for row in rows.values() for cell in row.values())
    texts = (text for text in cells if isinstance(text, str) and ("." in text or "," in text))
    book.decimal_mark = {"point": ".", "comma": ","}.get(decimal or "") or numbers.decimal_mark(texts)
    if book.separator and any(book.formulas()):
        _work_out_text(book)
    return book


def records(text: str, separator: str) -> Any:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def _too_large(path: Path) -> Exception:
    hint = "Copy the rows and columns that you need into a new file."
    return file_error(path, f"this sheet is over the limit of {MOST_CELLS:,} cells", hint)


def separator_of(text: str) -> str:
    """The one that cuts the most lines into equally many cells. A title or a note would mislead a sniffer."""
    lines = [re.sub(r'"[^"]*"', "", line) for line in text[:200_000].splitlines()[:200]]

    def regularity(separator: str) -> int:
        widths = Counter(line.count(separator) for line in lines)
        return max((min(width, 2) * count for width, count in widths.items()), default=0)

    return max(_SEPARATORS, key=regularity)


def _read_text(path: Path) -> Book:
    text = read_text(path).content
    book = Book(path, digest(path), {path.stem: (rows := {})}, separator := separator_of(text))
    filled = text.rstrip(f"\n {separator}")
    text = filled + text[len(filled) :].partition("\n")[0]
    if text.count("\n") > MOST_CELLS or text.count(separator) > 10 * MOST_CELLS:
        raise _too_large(path)
    _check_quotes(book, text)
    cells = 0
    try:
        for number, record in enumerate(records(text, separator), 1):
            if (cells := cells + len(record) - record.count("")) > MOST_CELLS:
                raise _too_large(path)
            fields = enumerate(map(str.strip, record), 1)
            if row := {column: _text_cell(number, column, content) for column, content in fields if content}:
                rows[number], book.widths[number] = row, len(record)
    except csv.Error as error:
        raise file_error(path, f"this is not a CSV file: {error}", "Look for an unclosed quote.") from None
    return book


def _check_quotes(book: Book, text: str) -> None:
    """An opening quote with no end would swallow the rows below it, up to the next quote."""
    ends = re.escape(book.separator) + r"\n"
    quoted = re.compile(rf'(?<![^{ends}]) *+"((?:[^"]++|"")*+)("?) *+([^{ends}]?)')
    for found in quoted.finditer(text) if '"' in text else ():
        if not found[2] or (found[3] and "\n" in found[1]):
            lines = text[: found.start()].split("\n")
            place = book.place(Address("", len(lines), lines[-1].count(book.separator) + 1))
            hint = 'End the cell with a second ", or take the first one out.'
            raise file_error(book.path, f"{place}: this quote is never closed", hint, len(lines))


def _text_cell(row: int, column: int, text: str) -> Cell:
    if text[0] == "=":
        return Cell(row, column, None, text)
    return Cell(row, column, text[1:] if text[0] == "'" and text[1:].startswith(RUNS_AS_FORMULA) else text)


def _work_out_text(book: Book) -> None:
    """Give the formulas in a text file their results."""
    [rows], mark = book.tabs.values(), book.decimal_mark or ("." if book.separator == "," else None)

    def typed(cell: Cell) -> str | Number:
        if cell.formula:  # where the decimal mark is a comma, arguments are separated by semicolons
            has_commas = mark == "," or ";" in cell.formula
            return cell.formula.replace(",", ".").replace(";", ",") if has_commas else cell.formula
        with contextlib.suppress(ValueError):
            amount = numbers.parse(str(cell.content), mark)
            if amount and not amount.sides and not isinstance(amount.value, bool):
                return amount.value
        return str(cell.content)

    cells = [(cell.row, cell.column, typed(cell)) for row in rows.values() for cell in row.values()]
    _, results, book.model = _run_engine(book.path, cells)
    for (_, row, column), value in results.items():
        rows[row][column] = rows[row][column]._replace(content=value)


def _run_engine(path: Path, given: Any) -> tuple[dict[str, Any], dict[tuple[int, int, int], Any], bytes]:
    """The workbook as it was saved, the results of its formulas, and the engine's copy of it."""
    command = [sys.executable, "-P", str(Path(__file__).with_name("calculator.py"))]
    done = subprocess.run(command, input=marshal.dumps((given, MOST_CELLS)), capture_output=True, check=False)
    if not done.stdout:
        told = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        why = told[:200] if done.returncode > 0 else "it needs too much time or memory"
        raise file_error(path, f"cannot read this workbook: {why}", _SAVE_AGAIN)
    output = io.BytesIO(done.stdout)
    saved = marshal.loads(marshal.load(output))
    if saved["count"] > MOST_CELLS:
        raise _too_large(path)
    rest = output.read()
    results, model = marshal.loads(rest) if rest and not done.returncode else ({}, b"")
    return saved, results, model


def _without_comments(path: Path, copy: Path) -> None:
    """The engine fails on the comments that some programs write, and has no use for pictures."""
    try:
        with zipfile.ZipFile(path) as old, zipfile.ZipFile(copy, "w") as new:
            parts = [one for one in old.infolist() if one.filename.endswith((".xml", ".rels"))]
            if sum(one.file_size for one in parts) > _MOST_UNPACKED_BYTES or len(parts) > _MOST_PARTS:
                raise OSError(f"it unpacks to over {_MOST_UNPACKED_BYTES >> 20} MB or {_MOST_PARTS:,} parts")
            for name, part in {one.filename: one for one in parts}.items():
                content = old.read(part)
                new.writestr(name, _COMMENTS.sub(b"", content) if name.endswith(".rels") else content)
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        why = getattr(error, "strerror", None) or error
        raise file_error(path, f"cannot read this workbook: {why}", _SAVE_AGAIN) from None


def _read_workbook(path: Path) -> Book:
    with tempfile.TemporaryDirectory() as folder:
        _without_comments(path, copy := Path(folder, "book.xlsx"))
        saved, results, model = _run_engine(path, str(copy))
    tabs = [name for name, _ in saved["tabs"]]
    book = Book(path, digest(path), {tab: {} for tab in tabs}, names=saved["names"], model=model)
    book.hidden_tabs = {name for name, is_visible in saved["tabs"] if not is_visible}
    book.hidden_rows = {(tabs[tab], row) for tab, row in saved["hidden"]}
    book.struck = {Address(tabs[tab], row, column) for tab, row, column in saved["struck"]}
    for (tab, row), cells in saved["rows"].items():
        line = {cell[1]: Cell._make(cell) for cell in cells}
        for cell in [cell for cell in line.values() if cell.formula]:
            if (value := results.get((tab, row, cell.column))) is None:
                # Programs that do not calculate save 0 in place of every result.
                value = None if not cell.content or str(cell.content).startswith("#") else cell.content
                book.stale.add(Address(tabs[tab], row, cell.column))
            line[cell.column] = cell._replace(content=value)
            if value == "":
                del line[cell.column]
        if line:
            book.tabs[tabs[tab]][row] = line
    _fill_merged(book, [(tabs[tab], area) for tab, area in saved["merged"]])
    return book


def _fill_merged(book: Book, areas: list[tuple[str, dict[str, int]]]) -> None:
    """Give a merged area's value to each of its cells, as far as the tab has anything in it."""
    bottoms = {tab: max(rows, default=0) for tab, rows in book.tabs.items()}
    edges = {tab: max(map(max, rows.values()), default=0) for tab, rows in book.tabs.items()}
    room = MOST_CELLS
    for tab, area in areas:
        rows, top, left = book.tabs[tab], area["row"], area["column"]
        if not (cell := rows.get(top, {}).get(left)):
            continue
        down = range(top, min(top + area["height"], bottoms[tab] + 1))
        # A text across several columns is a title, and says nothing of the columns after its first.
        width = 1 if isinstance(cell.content, str) else area["width"]
        across = range(left, min(left + width, edges[tab] + 1))
        if (room := room - len(down) * len(across)) < 0:
            raise _too_large(book.path)
        for row, column in ((row, column) for row in down if row in rows for column in across):
            rows[row][column] = cell._replace(row=row, column=column)
            book.merged.add(Address(tab, row, column))
