"""What formulas read, and their results once some stats have changed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ludolab.core.diagnostics import LudolabError, file_error
from ludolab.core.source import Source, Value
from ludolab.sheets import numbers
from ludolab.sheets.tabs import Address, Book, digest, read_book

Column = tuple[str, int]  # a tab, and a column in it

_REFERENCE = re.compile(
    r"\"(?:[^\"]|\"\")*\"|(?:(?:'(?P<quoted>(?:[^']|'')+)'|(?P<tab>[\w.]+))!)?"
    r"(?:\$?(?P<first>[A-Z]{1,3})(?:\$?\d+|(?=:))(?::\$?(?P<last>[A-Z]{1,3})(?:\$?\d+)?)?(?![\w(])|(?P<name>[\w.]+))"
)


def inputs_of(book: Book, columns: Iterable[Column]) -> set[Column]:
    """The columns that the formulas in some columns read, directly or through other formulas."""
    formulas = defaultdict(set)
    for address, cell in book.formulas():  # those that differ only in their rows read the same columns
        formulas[address.tab, address.column].add(
            re.sub(r"(?<=[A-Z$])\d+\b(?![!'(])", "1", str(cell.formula))
        )
    names = {re.sub(r"(?<=[A-Z])\d+$", "1", name).lower(): text for name, text in book.names.items()}
    filled = {tab: {column for row in rows.values() for column in row} for tab, rows in book.tabs.items()}
    waiting = [(tab, text) for tab, column in columns for text in formulas.pop((tab, column), ())]
    found: set[Column] = set()
    while waiting:
        own, text = waiting.pop()
        for part in _REFERENCE.finditer(text):
            tab = (part["quoted"] or "").replace("''", "'") or part["tab"] or own
            if (name := (part["name"] or "").lower()) in names:
                waiting.append((own, names.pop(name)))
            elif part["first"]:
                first, last = (_column_number(part[end] or part["first"]) for end in ("first", "last"))
                for column in (column for column in filled.get(tab, ()) if first <= column <= last):
                    found.add((tab, column))
                    waiting += [(tab, text) for text in formulas.pop((tab, column), ())]
    return found


def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


@dataclass(frozen=True)
class Calculator:
    """A workbook's formulas. It is plain data, so threads may share it and a cluster may be sent it."""

    model: bytes
    tabs: tuple[str, ...]

    @classmethod
    def of(cls, book: Book) -> "Calculator":
        return cls(book.model, tuple(book.tabs))

    def results(self, values: Mapping[Address, Any], wanted: Iterable[Address]) -> dict[Address, Any]:
        """Some formulas' results with new values in some cells. An error is None."""
        import ironcalc

        from ludolab.sheets.calculator import result

        model = ironcalc.load_from_bytes(self.model)
        for (tab, row, column), value in values.items():
            update = model.update_cell_with_bool if isinstance(value, bool) else model.update_cell_with_number
            update(self.tabs.index(tab), row, column, value)
        model.evaluate()
        return {at: result(model, (self.tabs.index(at.tab), at.row, at.column)) for at in wanted}


@dataclass(frozen=True)
class _Sheet:
    calculator: Calculator
    cells: Mapping[str, Address]  # by constant
    derived: Mapping[str, float]  # the constants that formulas give, and their values as the sheet stands


@dataclass(frozen=True)
class DerivedStats:
    """Completes changes to a game's constants with what its sheets' formulas then give."""

    sheets: tuple[_Sheet, ...] = ()
    digests: tuple[str, ...] = ()  # of their files

    @classmethod
    def of(cls, source: Source) -> "DerivedStats":
        sheets, digests = [], []
        for link in source.options.get("sheets", {}).get("files", ()):
            if derived := link.get("derived"):
                path = Path(link["path"])
                if not path.is_file() or digest(path) != link["digest"]:
                    raise file_error(path, "this sheet has changed since it was read", "Load the game again.")
                cells = {name: Address(*address) for name, address in link["cells"].items()}
                sheets.append(_Sheet(Calculator.of(read_book(path, link["decimal"])), cells, derived))
                digests.append(link["digest"])
        return cls(tuple(sheets), tuple(digests))

    def __call__(self, changes: Mapping[str, Value], settings: Mapping[str, Value]) -> dict[str, Value]:
        """`settings` are those that the game has already."""
        found = dict(changes)
        for sheet in self.sheets:
            before = self._results(sheet, settings) if settings.keys() & sheet.derived else sheet.derived
            # A formula's cell that the user has set by hand keeps that value.
            fixed = {name: value for name, value in settings.items() if value != before.get(name)}
            after = self._results(sheet, changes={**settings, **changes}, fixed={**fixed, **changes})
            found |= {
                name: value
                for name, value in after.items()
                if value != settings.get(name, sheet.derived[name])
            }
        return found

    @staticmethod
    def _results(
        sheet: _Sheet, changes: Mapping[str, Value], fixed: Mapping[str, Value] | None = None
    ) -> dict[str, float]:
        given = {name: value for name, value in changes.items() if name not in sheet.derived}
        given |= fixed or {}
        values = {sheet.cells[name]: _number(value) for name, value in given.items() if name in sheet.cells}
        wanted = {name: sheet.cells[name] for name in sheet.derived if name not in given}
        results = sheet.calculator.results(values, wanted.values())
        for name, address in wanted.items():
            if not isinstance(results[address], float | bool):
                raise LudolabError(f"with these values, the formula for {name} gives no number")
        return {name: numbers.plain(results[address]) for name, address in wanted.items()}


def _number(value: Value) -> float:
    """`--set` may give a number as a text, such as 60%."""
    try:
        amount = numbers.parse(value, ".") if isinstance(value, str) else numbers.Amount(value)
    except ValueError:
        amount = None  # the game itself refuses it, and says why
    return amount.value if amount else 0
