"""What a formula reads and, where no result was saved with it, what it comes to."""

import ast
import math
import operator
import statistics
from collections.abc import Callable, Iterator
from decimal import ROUND_DOWN, ROUND_HALF_UP, ROUND_UP, Decimal
from typing import Any

from ludolab.sgdl.tree import Number
from ludolab.sheets import numbers
from ludolab.sheets.book import Address, Book, Cell


def _rounding(mode: str) -> Callable[..., float]:
    return lambda value, places=0: float(
        Decimal(f"{value:.15g}").quantize(Decimal(1).scaleb(-int(places)), mode)
    )


_OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FUNCTIONS: dict[str, Callable[..., float]] = {
    "SUM": lambda *values: sum(values),
    "AVERAGE": lambda *values: statistics.fmean(values),
    "MIN": lambda *values: min(values),
    "MAX": lambda *values: max(values),
    "ROUND": _rounding(ROUND_HALF_UP),
    "ROUNDUP": _rounding(ROUND_UP),
    "ROUNDDOWN": _rounding(ROUND_DOWN),
    "INT": math.floor,
    "ABS": abs,
    "SQRT": math.sqrt,
    "POWER": math.pow,
}


class Formulas:
    def __init__(self, book: Book) -> None:
        self._book = book
        self._tabs = {tab.lower(): tab for tab in book.tabs}
        self._results: dict[Address, str | Number] = {}

    def inputs(self, cells: list[Cell]) -> set[Address]:
        """Every cell that these read, directly or through other formulas."""
        found: set[Address] = set()
        waiting = list(cells)
        while waiting:
            cell = waiting.pop()
            for token in _tokens(cell):
                read = self._referenced(cell, token.value) if token.subtype == "RANGE" else ()
                new = [one for one in read if one.address not in found]
                found.update(one.address for one in new)
                waiting += new
        return found

    def content(self, cell: Cell) -> str | Number:
        """Raises `ValueError` if a formula has no saved result and is beyond plain arithmetic."""
        if cell.content is not None:
            return cell.content
        if cell.address not in self._results:
            try:
                self._results[cell.address] = self._worked_out(cell)
            except (ArithmeticError, LookupError, RecursionError, SyntaxError, TypeError, ValueError):
                raise ValueError(
                    f"no result was saved with {cell.formula}, and ludolab cannot work it out"
                ) from None
        return self._results[cell.address]

    def _worked_out(self, cell: Cell) -> str | Number:
        tokens, source = _tokens(cell), ""
        if len(tokens) == 1 and tokens[0].subtype == "RANGE":
            [only] = self._referenced(cell, tokens[0].value) or [Cell(cell.address, 0)]
            return self.content(only)
        for token in tokens:
            if token.subtype == "RANGE":
                values = [self._number(one) for one in self._referenced(cell, token.value)]
                source += f"*{values}" if ":" in token.value else f"({sum(values)})"
            else:
                source += {"%": "/100", ";": ","}.get(token.value, token.value.upper())
        return float(_evaluated(ast.parse(source.strip(), mode="eval").body))

    def _number(self, cell: Cell) -> float:
        content = self.content(cell)
        return float(
            numbers.parse(content, self._book.decimal_mark).value if isinstance(content, str) else content
        )

    def _referenced(self, origin: Cell, reference: str) -> list[Cell]:
        """A name that is no address could mean any cell."""
        from openpyxl.utils import range_boundaries

        tab, _, area = reference.rpartition("!")
        tab = self._tabs.get(tab.strip("'").replace("''", "'").lower(), "") if tab else origin.address.tab
        cells = self._book.cells
        try:
            left, top, right, bottom = range_boundaries(area)
        except ValueError:
            return list(cells.values())
        if ":" not in area and top and left:
            return [cells[at]] if (at := Address(tab, top, left)) in cells else []
        return [
            cell
            for at, cell in cells.items()
            if (top or 0) <= at.row <= (bottom or math.inf)
            and (left or 0) <= at.column <= (right or math.inf)
            if at.tab == tab
        ]


def _tokens(cell: Cell) -> list[Any]:
    from openpyxl.formula.tokenizer import Tokenizer, TokenizerError

    try:
        return list(Tokenizer(cell.formula).items) if cell.formula else []
    except (TokenizerError, IndexError):
        return []


def _evaluated(node: ast.expr) -> float:
    match node:
        case ast.Constant(int(value) | float(value)):
            return float(value)
        case ast.UnaryOp(sign, operand):
            return _OPERATORS[type(sign)](_evaluated(operand))
        case ast.BinOp(left, sign, right):
            return _OPERATORS[type(sign)](_evaluated(left), _evaluated(right))
        case ast.Call(ast.Name(name), arguments):
            return _FUNCTIONS[name](*_spread(arguments))
    raise ValueError


def _spread(arguments: list[ast.expr]) -> Iterator[float]:
    for argument in arguments:
        match argument:
            case ast.Starred(ast.List(items)):
                yield from map(_evaluated, items)
            case _:
                yield _evaluated(argument)
