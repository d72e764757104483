"""`stats from "units.csv"`: the sheet's tables are appended to the rules, which then stand alone."""

import hashlib
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ludolab.core.diagnostics import Diagnostic, InputError, Reporter, file_error, suggest
from ludolab.core.files import Text
from ludolab.core.source import Source
from ludolab.sgdl import parser, printer, tree
from ludolab.sgdl.semantics.analysis import Analysis, analyse
from ludolab.sgdl.semantics.ontology import BUILT_IN_MEMBERS, BUILT_IN_NAMES
from ludolab.sgdl.traversal import walk
from ludolab.sheets.book import Book, read_book
from ludolab.sheets.formulas import Formulas
from ludolab.sheets.odds import Odds
from ludolab.sheets.ranges import Range, declared_range, usual_range
from ludolab.sheets.tables import Table, identifier

LINK = re.compile(
    r'stats(?:\s+of\s+(?P<parent>\w+|"[^"]+"))?\s+from\s+"(?P<file>[^"]+)"(?:\s+tab\s+"(?P<tab>[^"]+)")?\s*(#.*)?'
)


def read_tables(book: Book) -> dict[str, Table | InputError | None]:
    """Each tab's table. A mistake in one matters only if that tab is used."""
    formulas, found = Formulas(book), dict[str, Table | InputError | None]()
    for tab in book.tabs:
        try:
            found[tab] = Table.find(book, formulas, tab)
        except InputError as error:
            found[tab] = error
    return found


def is_two_keyed(table: Table, classes: Iterable[str]) -> bool:
    known = {name.lower() for name in (*classes, *table.rows)}
    headings = [heading for column, heading in table.headings.items() if table.has_numbers(column)]
    return 2 * sum(heading.lower() in known for heading in headings) > len(headings)


def linked(source: Source, locate: Callable[[str], Path] | None = None) -> Source:
    """The source with its sheets' data in it. `locate` finds a sheet by the name that the rules give.

    The option `sheets` says where each value came from, how far search may move it, and what was ignored.
    """
    lines = source.rules.content.rstrip("\n").split("\n")
    links = {number: link for number, line in enumerate(lines, 1) if (link := LINK.fullmatch(line))}
    if not links:
        return source
    own = [f"# {line}" if number in links else line for number, line in enumerate(lines, 1)]
    linker = _Linker(Text(source.rules.file, "\n".join(own)))
    for number, link in links.items():
        path = locate(link["file"]) if locate else Path(source.rules.file).parent / link["file"]
        if not path.is_file():
            raise file_error(source.rules.file, f"there is no file {path}", "Check the path.", number)
        linker.add(read_book(path), number, (link["parent"] or "").strip('"'), link["tab"])
    rules = Text(source.rules.file, "\n".join([*own, *linker.lines, ""]))
    analysis = analyse(rules, None)
    linker.check(analysis)
    ranges = linker.ranges(analysis)
    record = {"lines": len(own), "files": linker.files, "ranges": ranges, "notes": linker.notes}
    return replace(source, rules=rules, options={**source.options, "sheets": record})


def digest(path: Path) -> str:
    return hashlib.blake2b(path.read_bytes(), digest_size=12).hexdigest()


class _Linker:
    def __init__(self, rules: Text) -> None:
        parsed, _ = parser.parse_leniently(Reporter(rules.file, rules.content))
        nodes = list(walk(parsed))
        self.lines: list[str] = []
        self.files: list[dict[str, Any]] = []
        self.notes: list[str] = []
        self._first_line = rules.content.count("\n") + 2
        self._classes = {
            node.name.lower(): node.name
            for node in nodes
            if isinstance(node, tree.ClassName | tree.ClassDefinition)
        }
        self._attributes = {name.lower(): name for name in _attribute_names(parsed, nodes)}
        self._caps = dict(filter(None, map(_capped, nodes)))
        written = {table.name for table in parsed.all(tree.Table)}
        self._tables = {
            n.table.lower(): n.table for n in nodes if isinstance(n, tree.Lookup) and n.table not in written
        }
        self._cells: dict[str, tuple[Table, str, int, Range | None]] = {}  # row, column, usual range
        self._origins: dict[int, tuple[Table, str]] = {}  # the row that each appended line comes from

    def add(self, book: Book, line: int, parent: str, tab: str | None) -> None:
        tables, known = read_tables(book), set(self._cells)
        if tab and tab not in tables:
            raise file_error(book.path, f"there is no tab called '{tab}'", suggest(tab, tables))
        readable = {name: table for name, table in tables.items() if isinstance(table, Table)}
        plain = [
            t for name, t in readable.items() if tab in (None, name) and not is_two_keyed(t, self._classes)
        ]
        used = [table for table in plain if self._columns(table)][:1]
        if isinstance(failed := tables.get(tab or next(iter(tables), "")), InputError):
            raise failed
        for table in used:
            self._add_stats(table, parent)
        for name, other in tables.items():
            if identifier(name) in self._tables and isinstance(other, InputError):
                raise other
            if identifier(name) in self._tables and isinstance(other, Table) and other not in used:
                self._add_table(other, self._tables.pop(identifier(name)))
                used.append(other)
        if not used:
            hint = "It needs a row of headings that the rules use as attributes, and a row for each class."
            raise file_error(book.path, "found no stats here", hint)
        self._note(book, "tabs", [name for name in tables if all(name != table.tab for table in used)])
        cells = {
            name: table.rows[row][column].address
            for name, (table, row, column, _) in self._cells.items()
            if name not in known
        }
        self.files.append({"path": str(book.path), "digest": digest(book.path), "line": line, "cells": cells})

    def check(self, analysis: Analysis) -> None:
        """Raises `InputError` if the appended tables have mistakes, at their places in the sheets."""
        mistakes = [
            one
            for one in analysis.diagnostics
            if one.severity == "error" and one.span.line >= self._first_line
        ]
        if mistakes:
            raise InputError(dict.fromkeys(map(self._relocated, mistakes)))
        if analysis.program:
            odds = Odds(analysis.program)
            for name, (table, row, column, _) in self._cells.items():
                if constant := analysis.ontology.constants.get(name):
                    odds.check(constant.attribute, table, table.rows[row][column])

    def ranges(self, analysis: Analysis) -> dict[str, Range | None]:
        read = set()  # a change to these would change a formula's result too
        for table, row, column, _ in self._cells.values():
            if (cell := table.rows[row][column]).formula:
                read |= {(table.book.path, at) for at in (cell.address, *table.formulas.inputs([cell]))}
        found: dict[str, Range | None] = {}
        for name, (table, row, column, usual) in self._cells.items():
            if constant := analysis.ontology.constants.get(name):
                locked = (
                    table.is_locked(row, column) or (table.book.path, table.rows[row][column].address) in read
                )
                if locked or constant.attribute.sort != "flag":
                    declared = declared_range(constant.choices) if constant.choices else usual
                    found[name] = None if locked else table.range(row, column, declared)
        return found

    def _relocated(self, mistake: Diagnostic) -> Diagnostic:
        table, row = self._origins[
            min((n for n in self._origins if n >= mistake.span.line), default=max(self._origins))
        ]
        line = table.address(row).row
        return file_error(table.book.path, mistake.message, mistake.hint, line).diagnostics[0]

    def _columns(self, table: Table) -> dict[int, str]:
        found: dict[int, str] = {}
        for column, heading in table.headings.items():
            if (name := self._attributes.get(identifier(heading))) and table.has_numbers(column):
                if name in found.values():
                    raise file_error(table.book.path, f"two columns give the {name}", "Rename one of them.")
                found[column] = name
        return found

    def _class(self, name: str) -> str:
        return self._classes.setdefault(name.lower(), name)

    def _add_stats(self, table: Table, parent: str) -> None:
        columns = self._columns(table)
        usual = {
            column: usual_range(values, self._caps.get(name) or _cap_of(table.headings[column], values))
            for column, name in columns.items()
            if (values := table.values([column]))
        }
        rows = self._rows(table, usual, lambda row, column: f"{row}.{columns[column]}")
        headings = tuple(tree.Name(columns[column]) for column in usual)
        self._append(table, tree.Stats(None, tree.ClassName(parent) if parent else None, headings, rows))

    def _add_table(self, table: Table, name: str) -> None:
        columns = {
            column: self._classes[heading.lower()]
            for column, heading in table.headings.items()
            if heading.lower() in self._classes
        }
        if not (values := table.values(columns)):
            raise file_error(table.book.path, f"the table '{table.tab}' has no classes as its headings")
        rows = self._rows(
            table,
            dict.fromkeys(columns, usual_range(values)),
            lambda row, column: f"{name}.{row}.{columns[column]}",
        )
        self._append(table, tree.Table(name, None, tuple(map(tree.ClassName, columns.values())), rows))

    def _rows(
        self, table: Table, usual: Mapping[int, Range | None], parameter: Callable[[str, int], str]
    ) -> tuple[tree.Row, ...]:
        rows = []
        for row, cells in table.rows.items():
            values = {column: table.value(cells.get(column)) for column in usual}
            rows.append(tree.Row(tree.ClassName(self._class(row)), tuple(values.values())))
            for column in filter(values.get, values):
                self._cells[parameter(self._class(row), column)] = table, row, column, usual[column]
        self._note(
            table.book,
            "columns",
            [heading for column, heading in table.headings.items() if column not in usual],
        )
        self._note(table.book, "rows", table.skipped)
        return tuple(rows)

    def _append(self, table: Table, block: tree.Declaration) -> None:
        self.lines += ["", *printer.to_text(tree.Rules((block,))).splitlines()]
        first_row = self._first_line + len(self.lines) - len(table.rows)
        self._origins |= {line: (table, row) for line, row in enumerate(table.rows, first_row)}

    def _note(self, book: Book, what: str, names: Iterable[str]) -> None:
        if listed := ", ".join(names):
            self.notes.append(f"Ignored {what} of {book.path.name}: {listed}.")


def _cap_of(heading: str, values: Sequence[tree.Number]) -> float:
    return 100 if "%" in heading and max(values) < 100 else math.inf


def _capped(node: tree.Node) -> tuple[str, tree.Number] | None:
    """The attribute in a term such as `chance(aim / 100)`, and the value that makes it certain."""
    match node:
        case tree.Call(
            "chance", (tree.Binary(tree.Name(name) | tree.Member(_, name), "/", tree.Literal(cap)),)
        ):
            return name, cap
    return None


def _attribute_names(rules: tree.Rules, nodes: list[tree.Node]) -> set[str]:
    """The names in the rules that a column could give a value to."""
    own = [
        *rules.declarations,
        *(member for player in rules.all(tree.PlayerDefinition) for member in player.body),
    ]
    bound = {node.name for node in own if isinstance(node, tree.Attribute)}
    bound |= {
        node.name for node in nodes if isinstance(node, tree.Let | tree.Selection | tree.Define) and node.name
    }
    bound |= {name for helper in rules.all(tree.Define) for name in helper.parameters}
    bare = {node.name for node in nodes if isinstance(node, tree.Name)} - bound
    declared = {
        m.name for kind in rules.all(tree.ClassDefinition) for m in kind.body if isinstance(m, tree.Attribute)
    }
    members = {node.name for node in nodes if isinstance(node, tree.Member)}
    return (bare | declared | members) - {*BUILT_IN_MEMBERS, *BUILT_IN_NAMES}
