"""A copy of a sheet in which some cells have new values, and nothing else has changed."""

import io
import posixpath
import re
import zipfile
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from ludolab.core.diagnostics import file_error
from ludolab.sgdl.tree import Number
from ludolab.sheets import card_columns, numbers
from ludolab.sheets.formulas import Calculator
from ludolab.sheets.tabs import RUNS_AS_FORMULA, Address, Book, letters, records

_CELL = re.compile(
    r"<(?P<prefix>\w+:|)c\s(?P<attributes>[^>]*?)(?:/>|>(?P<inside>.*?)</(?P=prefix)c>)", re.DOTALL
)
_FORMULA = re.compile(r"<(\w+:|)f\b[^>]*?(?:/>|>.*?</\1f>)", re.DOTALL)


class Edit(NamedTuple):
    value: Number
    take: str | None = None  # which number it replaces, in a cell with several
    top: bool = False  # it is the upper end of a span
    keywords: Mapping[str, Number] | None = None  # instead, the new numbers in a cell of keywords

    def applied(self, text: str, mark: str) -> str:
        if self.keywords:
            return card_columns.rewritten(text, self.keywords)
        return numbers.rewritten(text, self.value, mark, take=self.take, top=self.top)


def edited(book: Book, edits: Mapping[Address, Edit], names: Collection[str]) -> bytes:
    """A formula stays if it gives its cell's new value. Cells that hold one of `names` become text."""
    formulas = [address for address, _ in book.formulas()]
    results: dict[Address, Any] = {}
    if book.model:
        typed = {at: edit.value for at, edit in edits.items() if at not in formulas and not edit.keywords}
        results = Calculator.of(book).results(typed, formulas)
        edits = {at: one for at, one in edits.items() if not _gives(results.get(at), one.value)}
        results = Calculator.of(book).results(
            {at: one.value for at, one in edits.items() if not one.keywords}, formulas
        )
    risky = {
        Address(tab, cell.row, cell.column): text
        for tab, rows in book.tabs.items()
        for row in rows.values()
        for cell in row.values()
        if (text := str(cell.formula or cell.content)) in names and text.startswith(RUNS_AS_FORMULA)
    }
    if book.separator:
        return _edited_text(book, edits, risky)
    fresh = {at: value for at, value in results.items() if value is not None and at not in book.stale}
    values: dict[Address, Any] = {at: _new_content(book, at, edit) for at, edit in edits.items()}
    return _edited_workbook(book, values | risky, fresh)


def _gives(result: object, value: Number) -> bool:
    return isinstance(result, float | bool) and numbers.plain(result) == value


def _new_content(book: Book, at: Address, edit: Edit) -> str | Number:
    old = book.tabs[at.tab][at.row][at.column]
    if not isinstance(old.content, str) or old.formula:
        return edit.value
    return edit.applied(old.content, book.decimal_mark or ".")


def _edited_text(book: Book, edits: Mapping[Address, Edit], risky: Collection[Address]) -> bytes:
    text, separator = book.path.read_bytes().decode(), book.separator  # with its own line endings
    order_mark, text = text[:1] * text.startswith("\ufeff"), text.removeprefix("\ufeff")
    mark = book.decimal_mark or ("," if separator == ";" else ".")
    lines, pieces = io.StringIO(text, newline="").readlines(), []
    cut = re.compile(rf'(?:^|(?<=[{separator}]))(?: *"(?:[^"]|"")*")?[^{separator}\r\n]*')
    reader, taken = records(text, separator), 0
    for row, _ in enumerate(reader, 1):
        record, taken = "".join(lines[taken : reader.line_num]), reader.line_num
        for column, field in reversed(list(enumerate(cut.finditer(record), 1))):
            address, new = Address(book.path.stem, row, column), field[0]
            if edit := edits.get(address):
                new = edit.applied(new, mark)
                new = f'"{new}"' if separator in new and '"' not in new else new
            elif address in risky:
                new = re.sub(r'^([\s"]*)(?=[-=+@])', r"\1'", new)
            record = record[: field.start()] + new + record[field.end() :]
        pieces.append(record)
    return (order_mark + "".join(pieces)).encode()


def _edited_workbook(book: Book, values: Mapping[Address, Any], results: Mapping[Address, Any]) -> bytes:
    """The cells are replaced in the file's own XML, because a library would drop what it does not know."""
    with zipfile.ZipFile(book.path) as old, zipfile.ZipFile(stream := io.BytesIO(), "w") as new:
        parts = _parts_of_tabs(old)
        for member in old.infolist():
            content = old.read(member)
            if (tab := parts.get(member.filename)) is not None:
                own, fresh = (
                    {f"{letters(at.column)}{at.row}": value for at, value in cells.items() if at.tab == tab}
                    for cells in (values, results)
                )
                content = _CELL.sub(lambda cell: _new_cell(cell, own, fresh), content.decode()).encode()  # noqa: B023
                if own:
                    hint = "Open it in a spreadsheet program and save it again."
                    raise file_error(book.path, f"cannot find cell {next(iter(own))} to change it", hint)
            elif member.filename.endswith("calcChain.xml") and values.keys() & dict(book.formulas()):
                continue  # it lists the cells that have formulas, and programs rebuild it
            new.writestr(member, content)
    return stream.getvalue()


def _parts_of_tabs(archive: zipfile.ZipFile) -> dict[str, str]:
    """Each tab's name, by its file within the workbook."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    files = {one.get("Id"): posixpath.normpath(posixpath.join("/xl", one.get("Target", ""))) for one in links}
    return {
        files[value][1:]: tab.get("name", "")
        for tab in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
        for key, value in tab.items()
        if key.endswith("}id")
    }


def _new_cell(cell: re.Match[str], values: dict[str, Any], results: Mapping[str, Any]) -> str:
    """Takes the cell out of `values`, if it is there."""
    named, tag = re.search(r"""\br=["'](\w+)""", cell["attributes"]), cell["prefix"]
    formula = _FORMULA.search(cell["inside"] or "")
    if named and named[1] in values:
        value, kept = values.pop(named[1]), ""
    elif named and formula and named[1] in results:
        value, kept = results[named[1]], formula[0]
    else:
        return cell[0]
    if isinstance(value, str) and not kept:
        kind, inside = "inlineStr", f"<{tag}is><{tag}t>{escape(value)}</{tag}t></{tag}is>"
    else:
        kind = "str" if isinstance(value, str) else "b" if isinstance(value, bool) else "n"
        inside = (
            f"{kept}<{tag}v>{escape(value) if isinstance(value, str) else numbers.plain(value + 0)}</{tag}v>"
        )
    attributes = re.sub(r"""\s*\bt=["']\w*["']""", "", cell["attributes"]).strip()
    return f'<{tag}c {attributes} t="{kind}">{inside}</{tag}c>'
