"""`stats from "units.csv"`: the sheet's tables are appended to the rules, which then stand alone."""

import functools
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ludolab.core.diagnostics import Diagnostic, InputError, Reporter, UsageError, file_error, suggest
from ludolab.core.files import Text
from ludolab.core.source import Source
from ludolab.sgdl import parser, printer, tree
from ludolab.sgdl.semantics.analysis import Analysis, analyse
from ludolab.sgdl.semantics.ontology import BUILT_IN_MEMBERS, BUILT_IN_NAMES
from ludolab.sgdl.traversal import walk
from ludolab.sheets import card_columns
from ludolab.sheets.damage_tables import MOST_MULTIPLIER, Chart, chart_name
from ludolab.sheets.formulas import inputs_of
from ludolab.sheets.headings import identifier, is_price
from ludolab.sheets.numbers import Amount, literal
from ludolab.sheets.odds import Odds
from ludolab.sheets.options import Sheet, as_link, names_in
from ludolab.sheets.questions import SheetQuestions, answered
from ludolab.sheets.ranges import Range, declared_range, usual_range
from ludolab.sheets.rows import read_rows
from ludolab.sheets.tables import Table, find_tables, listed, table_called
from ludolab.sheets.tabs import Book, read_book

LINK = re.compile(
    r'stats(?:\s+of\s+(?P<parent>\w+|"[^"]+"))?\s+from\s+"(?P<file>[^"]+)"'
    r'(?P<options>(?:\s+[a-z]+\s+"[^"]+")*)\s*(#.*)?'
)

Cells = Mapping[str, tree.Literal | None]  # one column of a table to append, by class


class _Origin(NamedTuple):
    """Where a constant comes from."""

    table: Table
    row: str
    column: int
    usual: Range | None  # None if it is never to change


def linked(source: Source, locate: Callable[[str], Path] | None = None, books: Iterable[Book] = ()) -> Source:
    """The source with its sheets' data in it.

    `locate` finds a sheet by the name that the rules give, and `books` are any that have been read already.
    The option `sheets` says where each value came from, how far search may move it, and what was ignored.
    """
    lines = source.rules.content.rstrip("\n").split("\n")
    links = {number: link for number, line in enumerate(lines, 1) if (link := LINK.fullmatch(line))}
    if not links:
        return source
    own = [f"# {line}" if number in links else line for number, line in enumerate(lines, 1)]
    linker = _Linker(Text(source.rules.file, "\n".join(own)), books)
    unmeasured: list[str] = []
    for number, link in links.items():
        path = locate(link["file"]) if locate else Path(source.rules.file).parent / link["file"]
        if not path.is_file():
            raise file_error(source.rules.file, f"there is no file {path}", "Check the path.", number)
        try:
            options = re.findall(r'([a-z]+)\s+"([^"]+)"', link["options"])
            unmeasured += [value for name, value in options if name == "unmeasured"]
            own_options = ("unmeasured", *card_columns.OPTIONS)
            sheet = Sheet(path).with_options(option for option in options if option[0] not in own_options)
            linker.add(sheet, number, (link["parent"] or "").strip('"'), options)
        except UsageError as error:
            raise file_error(source.rules.file, str(error).removeprefix("--"), line=number) from None
    rules = Text(source.rules.file, "\n".join([*own, *linker.lines, ""]))
    ranges = linker.checked_ranges(analysis := analyse(rules, None))
    for name in unmeasured if analysis.program else ():
        if name not in (classes := analysis.ontology.classes):
            raise file_error(rules.file, f"unmeasured: there is no class '{name}'", suggest(name, classes))
    record = {"lines": len(own), "files": linker.files, "ranges": ranges, "notes": linker.notes}
    if unmeasured:
        record["unmeasured"] = dict.fromkeys(unmeasured, "the rules say so")
        linker.notes.append(f"Not measured: {listed(unmeasured)} (the rules say so).")
    return replace(source, rules=rules, options={**source.options, "sheets": record})


class _Linker:
    def __init__(self, rules: Text, books: Iterable[Book]) -> None:
        parsed, _ = parser.parse_leniently(Reporter(rules.file, rules.content))
        nodes = list(walk(parsed))
        self.lines: list[str] = []
        self.files: list[dict[str, Any]] = []
        self.notes: list[str] = []
        self._file, self._first_line = rules.file, rules.content.count("\n") + 2
        self._books, self._read = {book.path: book for book in books}, functools.cache(read_book)
        self._classes = {
            node.name.lower(): node.name
            for node in nodes
            if isinstance(node, tree.ClassName | tree.ClassDefinition)
        }
        self._declared = {kind.name.lower(): kind.name for kind in parsed.all(tree.ClassDefinition)}
        listed_values = (value for node in nodes if isinstance(node, tree.Variants) for value in node.values)
        self._words = {one.name.lower(): one.name for one in listed_values if isinstance(one, tree.ClassName)}
        self._attributes = {name.lower(): name for name in _attribute_names(parsed, nodes)}
        self._taken = {name for node in nodes if isinstance(name := getattr(node, "name", None), str)}
        self._caps = dict(filter(None, map(_capped, nodes)))
        written = {one.name for one in parsed.declarations if isinstance(one, tree.Table | tree.Define)}
        lookups = {node.table for node in nodes if isinstance(node, tree.Lookup)} - written
        calls = {node.function for node in nodes if isinstance(node, tree.Call)} - written
        self._lookups, self._calls = ({name.lower(): name for name in names} for names in (lookups, calls))
        self._stats: Table | None = None  # the latest table of classes
        self._origins: dict[str, _Origin] = {}  # by constant
        self._keywords: dict[str, _Origin] = {}  # the constants that are the number of a keyword
        counts = (node.count for node in nodes if isinstance(node, tree.Portion) and node.count)
        self._counts = {one.name for count in counts for one in walk(count) if isinstance(one, tree.Name)}
        self._spans: list[str] = []  # the constants that are the upper end of a span
        self._rows: dict[int, tuple[Table, str]] = {}  # the row that each appended line comes from

    def add(self, sheet: Sheet, line: int, parent: str, given: Sequence[tuple[str, str]]) -> None:
        def way_on(_: Sheet, options: Sequence[tuple[str, str]]) -> str:
            return f"To go on, add this to line {line} of {Path(self._file).name}:{as_link(options)}"

        known = {*self._origins, *self._keywords}
        book, stats, charts, unused = answered(self._tables_of, sheet, way_on)
        if stats:
            self._stats = stats
            self._add_stats(stats, parent, [one for one in given if one[0] in card_columns.OPTIONS])
        for table in charts:
            name = chart_name(table)
            if name in self._lookups:
                self._add_table(table, self._lookups.pop(name))
            else:
                self._add_helper(table, self._calls.pop(name))
        if unused:
            self.notes.append(f"Ignored tabs of {book.path.name}: {listed(unused)}.")
        origins = {name: origin for name, origin in self._origins.items() if name not in known}
        cells = {name: table.address(row, column) for name, (table, row, column, _) in origins.items()}
        derived = {
            name: table.number(cell)
            for name, (table, row, column, _) in origins.items()
            if (cell := table.rows[row][column]).formula and not isinstance(cell.content, str)
            if book.model and cells[name] not in book.stale
        }
        reading = {"decimal": sheet.decimal, "take": sheet.take, "derived": derived, "spans": self._spans}
        keywords = {name: origin for name, origin in self._keywords.items() if name not in known}
        cells |= {name: table.address(row, column) for name, (table, row, column, _) in keywords.items()}
        words = {"keywords": {name: name.rpartition(".")[2].lower() for name in keywords}} if keywords else {}
        self.files.append(
            {"path": str(book.path), "digest": book.digest, "line": line, "cells": cells, **reading, **words}
        )

    def checked_ranges(self, analysis: Analysis) -> dict[str, Range | None]:
        """Raises `InputError` if the appended tables have mistakes, at their places in the sheets."""
        errors = (one for one in analysis.diagnostics if one.severity == "error")
        if mistakes := [one for one in errors if one.span.line >= self._first_line]:
            raise InputError(dict.fromkeys(map(self._relocated, mistakes)))
        odds, found = analysis.program and Odds(analysis.program), dict[str, Range | None]()
        tables = {origin.table: set[tuple[str, int]]() for origin in self._origins.values()}
        for table, frozen in tables.items():  # the columns on which a result depends that cannot be redone
            used = {(table.tab, one.column) for one in self._origins.values() if one.table is table}
            book = table.book
            stale = {(at.tab, at.column) for at, _ in book.formulas() if at in book.stale or not book.model}
            frozen |= inputs_of(book, stale & (used | inputs_of(book, used))) if stale else set()
        for name, (table, row, column, usual) in self._origins.items():
            if not (constant := analysis.ontology.constants.get(name)):
                continue
            if odds:
                odds.check(constant.attribute, table, row, column)
            is_fixed = table.rows[row][column].formula or (table.tab, column) in tables[table]
            if is_fixed or table.is_locked(row, column):
                found[name] = None
            elif constant.attribute.name in self._counts and not constant.choices:
                found[name] = None  # the size of a deck changes only if the rules give it a range
            elif constant.attribute.sort != "flag":
                declared = declared_range(constant.choices) if constant.choices else usual
                found[name] = table.range(row, column, self._fitted(name, declared))
        for name, (table, row, column, usual) in self._keywords.items():
            if (constant := analysis.ontology.constants.get(name)) and not constant.choices:
                found[name] = None if table.is_locked(row, column) else usual
        if questions := [question for table in tables for question in table.questions]:
            raise SheetQuestions(questions)
        return found

    def _fitted(self, name: str, usual: Range | None) -> Range | None:
        """Dice move by whole numbers, and the end of a span stays above its beginning."""
        table, row, column, _ = self._origins[name]
        amount = table.amounts(column).get(row)
        if not usual or not amount or not amount.varies:
            return usual
        if name in self._spans and amount.ends:
            return usual._replace(min=max(usual.min, amount.ends[0])).through(amount.ends[1])
        least = amount.value - amount.ends[0] if amount.ends else amount.dice * (amount.sides - 1) / 2
        return Range(max(usual.min, least), usual.max, max(round(usual.step), 1)).through(amount.value)

    def _tables_of(self, sheet: Sheet) -> tuple[Book, Table | None, list[Table], list[str]]:
        """The sheet, its table of classes, its charts, and the names of its other tabs."""
        book = self._books.get(path := Path(sheet)) or self._read(path, sheet.decimal)
        tables = find_tables(book, sheet)
        charts = [table for table in tables if chart_name(table) in self._lookups | self._calls]
        others = [table_called(tables, sheet.tab)] if sheet.tab else [t for t in tables if t not in charts]
        stats = next((table for table in others if self._columns(table)), None)
        if not stats and not charts:
            hint = "It needs a row of headings that the rules use as attributes, and a row for each class."
            raise file_error(path, "found no stats here", hint)
        used = [read_rows(table, choosing=table is stats) for table in (stats, *charts) if table]
        if stats:
            self._check_cells(stats)
            if sheet.skip:
                stats.drop([one.row for one in stats.questions if one.row])
        for table in charts:
            for column in table.numeric:
                table.amounts(column)
        if questions := [question for table in used for question in table.questions]:
            raise SheetQuestions(questions)
        unused = [table.label for table in tables if table not in used]
        unused += [tab for tab, rows in book.tabs.items() if rows and all(one.tab != tab for one in tables)]
        return book, stats, charts, unused

    def _check_cells(self, table: Table) -> None:
        """Dice and spans are read only by rules that have a use for their parts."""
        for column, name in self._columns(table).items():
            has_dice, has_least = (f"{name}_{part}".lower() in self._attributes for part in ("dice", "least"))
            for row, amount in table.filled(column).items():
                if amount.varies and not has_dice and not (amount.ends and has_least):
                    message = f"the rules take one number for {name}"
                    hint = f"Write the average, {amount.value:g}, or use {name}_dice and {name}_sides."
                    table.mistake(row, column, message, hint)

    def _relocated(self, mistake: Diagnostic) -> Diagnostic:
        below = (line for line in self._rows if line >= mistake.span.line)
        table, row = self._rows[min(below, default=max(self._rows))]
        line = table.address(row, table.key).row
        return file_error(table.book.path, mistake.message, mistake.hint, line).diagnostics[0]

    def _columns(self, table: Table) -> dict[int, str]:
        """Those that the rules use, and the attribute that each gives."""
        found: dict[int, str] = {}
        ignored = {*map(table.column_called, names_in(table.sheet.ignore, table.headings.values()))}
        for column in (column for column in table.names if column not in ignored):
            name = next(filter(None, map(self._attributes.get, table.spellings(column))), None)
            if name and (column in table.numeric or column in table.ids):
                if name in found.values():
                    raise file_error(table.book.path, f"two columns give the {name}", "Rename one of them.")
                found[column] = name
        return found

    def _class(self, name: str) -> str:
        return self._classes.setdefault(name.lower(), name)

    def _add_stats(self, table: Table, parent: str, of_words: Sequence[tuple[str, str]]) -> None:
        used, block, parents = self._columns(table), dict[str, Cells](), dict[str, str]()
        for option, heading in of_words:
            if option == "types":
                parents |= card_columns.types(table, heading, self._declared)
            elif option == "values":
                block[identifier(heading)] = card_columns.values(table, heading, self._words)
            else:
                block |= self._keywords_from(table, heading)
        if table.questions:
            raise SheetQuestions(table.questions)
        inputs = inputs_of(table.book, ((table.tab, column) for column in used if table.book.model))
        for column in sorted(table.numeric - used.keys()):  # search may change what a formula reads
            is_plain = len(amounts := list(table.peek(column))) == len(table.rows) and all(
                not one or one == Amount(one.value + 0, one.percent) for one in amounts
            )
            if (table.tab, column) in inputs and is_plain and table.names[column] not in self._taken:
                used[column] = table.names[column]
        for column, name in used.items():
            block |= self._attributes_from(table, column, name)
        for column, own in table.names.items():
            if flag := self._attributes.get(f"{own}_is_magic"):
                block[flag] = dict.fromkeys(table.magic_rows(column), tree.Literal(True))
        for kind in dict.fromkeys(parents.get(row, parent) for row in table.rows):
            self._append_stats(
                table, block, kind, [row for row in table.rows if parents.get(row, parent) == kind]
            )
        read = {*used, *(table.column_called(heading) for _, heading in of_words)}
        ignored = [table.headings[column] for column in table.names if column not in read]
        self.notes += [f"Ignored columns of {table.book.path.name}: {listed(ignored, 100)}."] * bool(ignored)
        self.notes += table.notes()

    def _keywords_from(self, table: Table, heading: str) -> dict[str, Cells]:
        """Search may change a keyword's number, but not to 0, which would take the keyword away."""
        block, column = (
            card_columns.keywords(table, heading, self._attributes),
            table.column_called(heading) or 0,
        )
        for name, cells in block.items():
            usual = usual_range([one.value for one in cells.values()])
            for row in cells if usual and usual.min > 0 else ():
                self._keywords[f"{self._class(row)}.{name}"] = _Origin(table, row, column, usual)
        return dict(block)

    def _attributes_from(self, table: Table, column: int, name: str) -> dict[str, Cells]:
        """A column's values and, as further attributes, the parts of its dice or spans."""
        amounts, block = table.filled(column), dict[str, Cells]()
        if least := self._attributes.get(f"{name}_least".lower()):
            spans = {row: amount.ends for row, amount in amounts.items() if amount.ends}
            block[least] = {row: literal(ends[0]) for row, ends in spans.items()}
            amounts |= {row: Amount(ends[1]) for row, ends in spans.items()}
            self._spans += [f"{self._class(row)}.{name}" for row in spans]
        for part in ("dice", "sides"):
            if further := self._attributes.get(f"{name}_{part}".lower()):
                block[further] = {
                    row: literal(getattr(one, part)) for row, one in amounts.items() if one.sides
                }
        if values := [amount.value for amount in amounts.values()]:
            cap = self._caps.get(name) or _cap_of(table.headings[column], values)
            usual = usual_range(values, cap, is_price=is_price(table.headings[column]))
            self._origins |= {
                f"{self._class(row)}.{name}": _Origin(table, row, column, usual) for row in amounts
            }
        return {name: {row: literal(one.value, one.percent) for row, one in amounts.items()}, **block}

    def _add_table(self, table: Table, name: str) -> None:
        stats = self._stats
        unchosen = {one.lower() for one in stats.every_name} - self._classes.keys() if stats else set()
        rows = [row for row in table.rows if row.lower() not in unchosen]
        columns = {
            column: self._classes[heading.lower()]
            for column, heading in table.headings.items()
            if heading.lower() in self._classes and column != table.key
        }
        if not (values := [value for column in columns for value in table.values(column)]):
            raise file_error(table.book.path, f"the table '{table.label}' has no classes as its headings")
        usual, block = usual_range(values), dict[str, Cells]()
        for column, target in columns.items():
            amounts = {row: amount for row in rows if (amount := table.amounts(column).get(row))}
            block[target] = {row: literal(one.value, one.percent) for row, one in amounts.items()}
            self._origins |= {
                f"{name}.{self._class(row)}.{target}": _Origin(table, row, column, usual) for row in amounts
            }
        headings = tuple(map(tree.ClassName, block))
        self._append(table, rows, tree.Table(name, None, headings, self._tree_rows(rows, block)))

    def _add_helper(self, table: Table, name: str) -> None:
        """A chart of types. Each class gets its row, and a helper picks the entry for the other's type."""
        if not (stats := self._stats) or not (chart := Chart.match(table, stats)):
            hint = "Its first column and its headings must each hold the words of one column of the classes."
            raise file_error(table.book.path, f"the table '{table.label}' is not a chart of types", hint)
        cells, sides = chart.cells(), list(zip(("striker", "target"), chart.sides, strict=True))
        if is_turned := len({*sides[1][1].values()}) > len({*sides[0][1].values()}):
            sides.reverse()
        (holder, own), (other, theirs) = sides
        values = [amount.value for amount in cells.values() if amount]
        is_bonus = max(values, default=0) > MOST_MULTIPLIER or len(values) < len(cells)
        neutral = 100 if 100 in values else 0 if is_bonus else 1
        types = {kind: number for number, kind in enumerate(dict.fromkeys(theirs.values()), 1)}
        block: dict[str, Cells] = {
            f"{name}_type": {row: literal(types[kind]) for row, kind in theirs.items()}
        }
        choices = []
        for kind, number in types.items():
            attribute = f"{name}_{number}_{identifier(kind)}".rstrip("_")
            amounts = {row: cells.get((kind, one) if is_turned else (one, kind)) for row, one in own.items()}
            block[attribute] = {row: literal(one.value if one else neutral) for row, one in amounts.items()}
            choices.append(f"    {holder}.{attribute}) if {other}.{name}_type == {number} else (")
        self._append_stats(stats, block, "", list(stats.rows))
        self.lines += ["", f"define {name}(striker, target) = (", *choices, "    0)"]

    def _tree_rows(self, rows: Iterable[str], block: Mapping[str, Cells]) -> tuple[tree.Row, ...]:
        return tuple(
            tree.Row(tree.ClassName(self._class(row)), tuple(cells.get(row) for cells in block.values()))
            for row in rows
        )

    def _append_stats(
        self, table: Table, block: Mapping[str, Cells], parent: str, names: Sequence[str]
    ) -> None:
        of_class, rows = tree.ClassName(parent) if parent else None, self._tree_rows(names, block)
        self._append(table, names, tree.Stats(None, of_class, tuple(map(tree.Name, block)), rows))

    def _append(self, table: Table, rows: Sequence[str], block: tree.Declaration) -> None:
        self.lines += ["", *printer.to_text(tree.Rules((block,))).splitlines()]
        first_row = self._first_line + len(self.lines) - len(rows)
        self._rows |= {line: (table, row) for line, row in enumerate(rows, first_row)}


def _cap_of(heading: str, values: Sequence[tree.Number]) -> float:
    return 100 if "%" in heading and max(values) < 100 else math.inf


def _capped(node: tree.Node) -> tuple[str, tree.Number] | None:
    """The attribute in a term such as `chance(aim / 100)`, and the value that makes it certain."""
    match node:
        case tree.Call(
            "chance", (tree.Binary(tree.Name(name) | tree.Member(_, name), "/", tree.Literal(cap)),)
        ):
            return name, cap
        case tree.Call("chance", (tree.Name(name) | tree.Member(_, name),)):
            return name, 1
    return None


def _attribute_names(rules: tree.Rules, nodes: list[tree.Node]) -> set[str]:
    """The names in the rules that a column could give a value to."""
    own = [
        *rules.declarations,
        *(member for player in rules.all(tree.PlayerDefinition) for member in player.body),
    ]
    bound = {node.name for node in own if isinstance(node, tree.Attribute | tree.Zone | tree.Phase)}
    bound |= {name for node in nodes if isinstance(node, tree.Handler) for name in node.parameters}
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
