"""A CSV file or a workbook as tabs of cells, and a copy of it with some cells changed."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ludolab.core.diagnostics import InputError, file_error
from ludolab.core.files import MAX_TEXT_BYTES, read_text
from ludolab.sgdl.tree import Number
from ludolab.sheets import SUFFIXES, numbers

MOST_CELLS = 200_000
_MOST_UNPACKED_BYTES = 8 * MAX_TEXT_BYTES
_SEPARATORS = "\t;,|"
_RUNS_AS_FORMULA = ("=", "+", "-", "@")


class Address(NamedTuple):
    tab: str
    row: int  # both count from 1
    column: int


@dataclass(frozen=True)
class Cell:
    address: Address
    content: str | Number | None  # of a formula, the result that was saved with it
    formula: str | None = None
    percent: bool = False  # a number that is shown as one


@dataclass(frozen=True)
class Book:
    path: Path
    cells: Mapping[Address, Cell]  # those that hold something, in reading order
    decimal_mark: str | None  # of numbers that are stored as text; None if they do not show it

    @property
    def tabs(self) -> list[str]:
        return list(dict.fromkeys(address.tab for address in self.cells))

    def error(self, address: Address, message: str, hint: str = "") -> InputError:
        from openpyxl.utils import get_column_letter

        tab = f" of '{address.tab}'" * _is_workbook(self.path)
        place = f"cell {get_column_letter(min(address.column, 16384))}{address.row}{tab}"
        return file_error(self.path, f"{place}: {message}", hint, address.row)


def read_book(path: Path) -> Book:
    if path.suffix.lower() not in SUFFIXES:
        raise file_error(path, "ludolab cannot read this kind of sheet", "Save it as .xlsx or .csv.")
    separator, cells = "", {}
    if _is_workbook(path):
        found = _workbook_cells(path)
    else:
        text = read_text(path).content
        separator = _separator(text)
        found = _text_cells(path.stem, text, separator)
    try:
        for cell in found:
            cells[cell.address] = cell
            if len(cells) > MOST_CELLS:
                raise file_error(path, f"this sheet is over the limit of {MOST_CELLS:,} cells")
    except csv.Error as error:
        raise file_error(path, f"this is not a CSV file: {error}", "Look for an unclosed quote.") from None
    texts = [cell.content for cell in cells.values() if isinstance(cell.content, str)]
    return Book(path, cells, numbers.decimal_mark(texts) or (None if separator == ";" else "."))


def edited(book: Book, values: Mapping[Address, Number], names: Collection[str]) -> bytes:
    """The file with new values in some cells. Cells that hold one of the names are made plain text."""
    risky = [
        address
        for address, cell in book.cells.items()
        if (text := str(cell.formula or cell.content)) in names and text.startswith(_RUNS_AS_FORMULA)
    ]
    return (_edited_workbook if _is_workbook(book.path) else _edited_text)(book, values, risky)


def _is_workbook(path: Path) -> bool:
    return path.suffix.lower().startswith(".xls")


def _records(text: str, separator: str) -> Any:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def _separator(text: str) -> str:
    """The one that cuts the most lines into equally many cells. A title or a note would mislead a sniffer."""

    def regularity(separator: str) -> int:
        lines = text.lstrip("\ufeff").splitlines()[:200]
        widths = Counter(re.sub(r'"[^"]*"', "", line).count(separator) for line in lines)
        return max((min(width, 2) * count for width, count in widths.items()), default=0)

    return max(_SEPARATORS, key=regularity)


def _text_cells(tab: str, text: str, separator: str) -> Iterator[Cell]:
    for row, record in enumerate(_records(text, separator), 1):
        for column, field in enumerate(record, 1):
            if content := field.strip():
                address = Address(tab, row, column)
                yield (
                    Cell(address, None, content) if content[0] == "=" else Cell(address, _unguarded(content))
                )


def _unguarded(text: str) -> str:
    return text[1:] if text[0] == "'" and text[1:].startswith(_RUNS_AS_FORMULA) else text


def _edited_text(book: Book, values: Mapping[Address, Number], risky: Collection[Address]) -> bytes:
    text = book.path.read_bytes().decode()  # with its own line endings
    mark, text = text[:1] * text.startswith("\ufeff"), text.removeprefix("\ufeff")
    separator, lines, pieces = _separator(text), io.StringIO(text, newline="").readlines(), []
    cut = re.compile(rf'(?:^|(?<=[{separator}]))(?: *"(?:[^"]|"")*")?[^{separator}\r\n]*')
    records, taken = _records(text, separator), 0
    for row, _ in enumerate(records, 1):
        record, taken = "".join(lines[taken : records.line_num]), records.line_num
        for column, field in reversed(list(enumerate(cut.finditer(record), 1))):
            address, new = Address(book.path.stem, row, column), field[0]
            if address in values:
                new = numbers.rewritten(new, values[address], book.decimal_mark or ",")
                new = f'"{new}"' if separator in new and '"' not in new else new
            elif address in risky:
                new = re.sub(r'^([\s"]*)(?=[-=+@])', r"\1'", new)
            record = record[: field.start()] + new + record[field.end() :]
        pieces.append(record)
    return (mark + "".join(pieces)).encode()


def _open_workbook(path: Path, **options: bool) -> Any:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_UNPACKED_BYTES:
                raise OverflowError(f"it unpacks to over {_MOST_UNPACKED_BYTES >> 20} MB")
        with warnings.catch_warnings(action="ignore"):  # about features that hold no stats
            return openpyxl.load_workbook(io.BytesIO(path.read_bytes()), **options)
    except Exception as error:  # openpyxl has no error of its own for a damaged file
        why = getattr(error, "strerror", None) or error
        raise file_error(path, f"cannot read this workbook: {why}", "Save it as .xlsx or .csv.") from None


def _workbook_cells(path: Path) -> Iterator[Cell]:
    written, results = _open_workbook(path), _open_workbook(path, data_only=True)
    for tab in sorted(written.worksheets, key=lambda tab: tab.sheet_state != "visible"):
        for place, cell in sorted(tab._cells.items()):  # `iter_rows` would fill in every gap
            content = results[tab.title].cell(*place).value
            formula = str(getattr(cell.value, "text", cell.value)) if cell.data_type == "f" else None
            if not isinstance(content, Number | None):
                content = str(content).strip() or None
            if formula or content is not None:
                yield Cell(Address(tab.title, *place), content, formula, "%" in cell.number_format)


def _edited_workbook(book: Book, values: Mapping[Address, Number], risky: Collection[Address]) -> bytes:
    workbook = _open_workbook(book.path, rich_text=True, keep_vba=book.path.suffix.lower() == ".xlsm")
    for address, value in values.items():
        old = book.cells[address].content
        new = numbers.rewritten(old, value, book.decimal_mark or ".") if isinstance(old, str) else value
        workbook[address.tab].cell(address.row, address.column).value = new
    for address in risky:
        cell = workbook[address.tab].cell(address.row, address.column)
        cell.data_type, cell.quotePrefix = "s", True
    workbook.save(stream := io.BytesIO())
    return stream.getvalue()
