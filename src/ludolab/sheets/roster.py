"""A sheet that is a game by itself: its table of classes, with every row, column and tab accounted for."""

import functools
import os
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ludolab.core.diagnostics import UsageError, file_error, suggest
from ludolab.sgdl.semantics.ontology import MOST_CLASSES
from ludolab.sheets.columns import DAMAGE, TIERS, Columns, Use, parse_meaning
from ludolab.sheets.damage_tables import ATTACKING, DEFENDING, MOST_TYPES, Chart
from ludolab.sheets.formulas import inputs_of
from ludolab.sheets.headings import meaning_of, words_of
from ludolab.sheets.log_columns import refuse_match_log
from ludolab.sheets.numbers import BLANKS
from ludolab.sheets.options import Option, Sheet, names_in
from ludolab.sheets.questions import SKIP_ROW, Answer, Question, SheetQuestions, answered, leave_out
from ludolab.sheets.rows import read_rows
from ludolab.sheets.scales import Scales
from ludolab.sheets.tables import LIMITS, Table, find_tables, listed, table_called
from ludolab.sheets.tabs import Book, read_book

_MOST_GROUPS = 30
_SUPPORT = "healer cleric priest priestess medic monk support worker peasant peon villager builder transport"


def read_roster(sheet: str | os.PathLike[str]) -> "Roster":
    """Raises `SheetQuestions` with all that is open, and the way to go on."""
    refuse_match_log(sheet)
    read = functools.cache(read_book)

    def roster(sheet: Sheet) -> Roster:
        return Roster(sheet, [read(Path(file), sheet.decimal) for file in (str(sheet), *sheet.chart)])

    return answered(roster, sheet if isinstance(sheet, Sheet) else Sheet(sheet))


class Roster:
    """Raises `SheetQuestions` unless the sheet can be read in only one way."""

    def __init__(self, sheet: Sheet, books: Sequence[Book]) -> None:
        """`books` are the sheet itself, and then its charts."""
        self.sheet, self.books, self.book = sheet, books, books[0]
        self.tables = [table for book in books for table in find_tables(book, sheet)]
        self.left_out: dict[str, str] = {}  # tabs, with the reason
        self.idle: dict[str, str] = {}  # classes that cannot take part, with the reason
        self.dropped: list[str] = []  # classes that have a mistake, where the user asked to go on without
        self._questions: list[Question] = []
        self._read()
        while sheet.skip and (bad := [one.row for one in self.stats.questions if one.row]):
            self.dropped += dict.fromkeys(bad)
            self.stats.drop(bad)
            self._read_columns()
        self._spare_the_rows()
        asked = [*self._questions, *self.stats.questions]
        if asked := asked + [one for chart in self.charts for one in chart.table.questions]:
            raise SheetQuestions(asked)
        if not self.fighters:
            hint = "A class needs a number above 0 for its damage and, if there are prices, for its cost."
            raise file_error(self.book.path, "no class is left that can fight", hint)

    @property
    def fighters(self) -> list[str]:
        return [name for name in self.stats.rows if name not in self.idle]

    def supports(self) -> dict[str, str]:
        """Classes that are named for work which no column describes, and that do little damage."""
        columns, stats, hits = self.columns, self.stats, [self.columns.hit(name) for name in self.fighters]
        if "cost" not in columns or len(hits) < 3:
            return {}
        texts = stats.headings.keys() - stats.numeric
        found = {}
        for name in self.fighters:
            cells = (stats.text(stats.rows[name].get(column)) for column in texts)
            words = {word for text in cells if len(words_of(text)) <= 3 for word in words_of(text)}
            is_weak = columns.hit(name) <= statistics.median(hits) / 2
            if words & {*_SUPPORT.split()} and is_weak and not columns.value(name, "heal"):
                found[name] = "it seems to be there for support, and no column says what it does"
        return found

    def link_options(self) -> list[Option]:
        """What a rule file must say to read the same classes."""
        rows = {name.casefold() for name in self.stats.every_name}
        ignored = [name for name in names_in(self.sheet.ignore, rows) if name.casefold() in rows]
        stats, used = self.stats, self.columns.used
        taken = {stats.names[column] for column in used}
        namesakes = [
            stats.headings[one] for one in stats.names if one not in used and taken & {*stats.spellings(one)}
        ]
        options = [("ignore", name) for name in (*ignored, *self.dropped, *namesakes)]
        options += [("row", f"{name}=class") for name in stats.rows if name.casefold() in LIMITS]
        roles = self.sheet.meanings("column")
        options += [("column", f"{name}=name") for name, role in roles.items() if role == "name"]
        options += [one for one in self.sheet.options() if one[0] not in ("ignore", "column", "chart", "tab")]
        options += [("unmeasured", name) for name in (*self.idle, *self.supports())]
        return [("tab", self.stats.label)] * (len(self.tables) > 1) + options

    def notes(self) -> Iterator[str]:
        stats, columns, file = self.stats, self.columns, self.book.path.name
        roles = list(map(self._described, columns.every_use))
        charted = (one for chart in self.charts for one in (chart.striker, chart.target) if one != stats.key)
        roles += [stats.headings[column] for column in dict.fromkeys([*charted, self.magic_type]) if column]
        roles += [f"the chart '{chart.table.label}'" for chart in self.charts]
        count = f"{len(stats.rows):,}" + f" of the {len(stats.every_class):,}" * bool(stats.unchosen)
        noun = "class" if len(stats.every_class) == 1 else "classes"
        yield f"Read {count} {noun} from {file}, with {', '.join(roles)}."
        reasons = defaultdict(list)
        for column, why in sorted(columns.left_out.items()):
            reasons[why].append(stats.headings[column])
        yield from (f"Ignored columns ({why}): {listed(names, 100)}." for why, names in reasons.items())
        if not self.charts and any(map(_is_type, reasons.get("text", ()))):
            yield "Ignored types: no chart says what they do. Add one as a further tab, or give --chart FILE."
        yield from stats.notes()
        yield from (f"Ignored the tab '{tab}' ({why})." for tab, why in self.left_out.items())

    def _described(self, use: Use) -> str:
        heading, role = self.stats.headings[use.column], use.role.replace("_", " ")
        scale = {1: "", 0.01: " in percent"}.get(factor := use.scale or 1, f" times {factor:g}")
        return heading + f" as {role}" * (heading.lower() != role) + scale

    def _read(self) -> None:
        sheet = self.sheet
        known = [one for table in self.tables for one in (table.label, *table.headings.values())]
        known += [table.name_of(line) for table in self.tables for line in table.lines if sheet.ignore]
        known += [*self.book.tabs, *(table.text(cell) for table in self.tables for cell in table.aside)]
        self._ignored = {name.casefold(): name for name in names_in(sheet.ignore, known)}
        self.stats = stats = read_rows(self._table_of_classes(), choosing=True)
        lower = {name.casefold() for name in (*known, *stats.every_name)}
        named = [("ignore", name) for name in self._ignored.values()]
        named += [(option, name) for option in ("column", "row") for name in sheet.meanings(option)]
        for option, name in named:
            if name.casefold() in lower or stats.column_called(name):
                continue
            if name == "HEADING":
                raise UsageError("--column: write one of the sheet's headings in place of HEADING")
            raise UsageError(f"--{option}: the sheet has nothing called {name!r}. {suggest(name, known)}")
        if not stats.rows and not stats.questions:
            hint = "Check --only, --where and --ignore."
            raise file_error(self.book.path, "no row is left that is a class", hint)
        self._check_size()
        self._read_columns()

    def _table_of_classes(self) -> Table:
        own = [table for table in self.tables if table.book is self.book]
        if self.sheet.tab:
            return table_called(own, self.sheet.tab)
        if not (own := [table for table in own if table.label.casefold() not in self._ignored]):
            hint = "A sheet needs a row of headings, and below it a row for each class, with its name."
            raise file_error(self.book.path, "found no table of classes", hint)
        fit = [table for table in own if self._has(table, "health")] or own[:1]
        fit = [table for table in fit if self._has(table, *DAMAGE)] or fit
        fit = [table for table in fit if table.tab not in self.book.hidden_tabs] or fit
        if len(fit) > 1:
            answers = tuple(Answer(f"judge the classes of '{one.label}'", ("tab", one.label)) for one in fit)
            raise SheetQuestions([Question(str(self.book.path), "several tables hold classes", answers)])
        return fit[0]

    def _has(self, table: Table, *roles: str) -> bool:
        told = {table.column_called(name): role for name, role in self.sheet.meanings("column").items()}
        meanings = (
            meaning_of(told.get(column, table.headings[column]).split("/")[0]) for column in table.numeric
        )
        return any(meaning and meaning.role in roles for meaning in meanings)

    def _check_size(self) -> None:
        stats, most = self.stats, min(self.sheet.most_classes or MOST_CLASSES, MOST_CLASSES - 1)
        if len(stats.rows) <= most:
            return
        answers = []
        tiers = [column for column in stats.names if stats.headings[column].lower() in TIERS]
        for column in dict.fromkeys([*tiers, *sorted(stats.names.keys() - stats.numeric)]):
            groups = Counter(stats.kinds(column).values())
            fitting = [(value, size) for value, size in groups.items() if value and 2 < size <= most]
            if len(groups) <= _MOST_GROUPS and 2 * len(fitting) > len(groups):
                value, size = fitting[0]
                answers.append(Answer(f"{size} classes", ("where", f"{stats.headings[column]}={value}")))
        last = stats.address(list(stats.rows)[most - 1], stats.key).row
        answers = [*answers[:3], Answer(f"the first {most:,} classes", ("where", f"row<={last}"))]
        message = f"there are {len(stats.rows):,} classes, and {most:,} can be judged at a time"
        hint = "Pick one tier or faction with --where, or some classes with --only."
        raise SheetQuestions([Question(str(self.book.path), message, tuple(answers), hint)])

    def _read_columns(self) -> None:
        stats, meanings = self.stats, self.sheet.meanings("column")
        ignored = {column for name in self._ignored.values() if (column := stats.column_called(name))}
        told = {column: role for name, role in meanings.items() if (column := stats.column_called(name))}
        self.columns = columns = Columns(stats, (ignored - told.keys()) & stats.names.keys(), told)
        self._questions.clear()
        inputs = inputs_of(self.book, ((stats.tab, column) for column in columns.used))
        self.charts = list(self._charts({tab for tab, _ in inputs}))
        effects = {chart.effect for chart in self.charts}
        self.magic_type = self._magic_type()
        if "magic" not in columns and not self.magic_type:
            columns.drop("resistance", "no class does magic damage")
        if columns.of(*DAMAGE) == columns.of("magic") != [] and effects <= {"multiplier"}:
            columns.drop("armour", "all the damage is magic")
        missing = ["health"] * ("health" not in columns)
        missing += ["damage"] * (not columns.of(*DAMAGE) and "damage" not in effects)
        if missing and columns.ask_for(missing):  # the rest is asked once that column has its role
            return
        self.idle = dict(self._idle())
        Scales(columns, self.fighters).settle()
        charted = [column for chart in self.charts for column in (chart.striker, chart.target)]
        columns.account_for_the_rest(
            [*charted, self.magic_type], {at for tab, at in inputs if tab == stats.tab}
        )

    def _spare_the_rows(self) -> None:
        """Where many cells of a column are wrong, going on without it is better than without their rows."""
        stats, needed = self.stats, {use.column for use in self.columns.of("health", *DAMAGE)}
        mistakes = {one for one in stats.questions if one.row and one.answers[:1] == (SKIP_ROW,)}
        counts = Counter(one.cell_column for one in mistakes if one.cell_column not in needed)
        for index, question in enumerate(stats.questions):
            if question in mistakes and counts[question.cell_column] > max(len(stats.rows) / 3, 1):
                answers = leave_out(stats.headings[question.cell_column]), SKIP_ROW
                stats.questions[index] = replace(question, answers=answers)

    def _magic_type(self) -> int:
        """The column that says whose damage is magic, if no column gives magic damage of its own."""
        stats = self.stats
        if "resistance" in self.columns and "magic" not in self.columns:
            for column in sorted(stats.names.keys() - stats.numeric - self.columns.left_out.keys()):
                if _is_type(stats.headings[column], ATTACKING) and stats.magic_rows(column):
                    return column
        return 0

    def _idle(self) -> Iterator[tuple[str, str]]:
        stats, columns = self.stats, self.columns
        for name, row in stats.rows.items():
            for roles, why in ((DAMAGE, "it does no damage"), (("cost",), "it has no price")):
                own = [use.column for use in columns.of(*roles)]
                if not own or any(name not in stats.amounts(column) for column in own):
                    continue
                if not any(column in row for column in own):
                    hint = f"Write a number. A class that {why.removeprefix('it ')} says 0."
                    stats.mistake(name, own[0], f"{name}'s {stats.headings[own[0]]} is empty", hint)
                elif roles == DAMAGE and (
                    columns.value(name, "heal") or any(c.effect == "bonus" for c in self.charts)
                ):
                    continue
                elif not any((amount := stats.amounts(column)[name]) and amount.value for column in own):
                    yield name, why
            for use in columns.of("attacks"):
                amount = stats.amounts(use.column).get(name)
                if (amount and not amount.value) or stats.text(row.get(use.column)).lower() in BLANKS:
                    yield name, "it never strikes"

    def _charts(self, read_by_formulas: set[str]) -> Iterator[Chart]:
        """Also accounts for the tabs that are no chart."""
        told = {name.casefold(): meaning for name, meaning in self.sheet.meanings("column").items()}
        self.left_out = {
            tab: "it counts through formulas" if tab in read_by_formulas else "no table of numbers"
            for tab, rows in self.book.tabs.items()
            if rows and all(table.tab != tab for table in self.tables)
        }
        for table in (table for table in self.tables if table is not self.stats):
            if {table.label.casefold(), table.tab.casefold()} & self._ignored.keys():
                self.left_out[table.label] = "as you asked"
            elif table.book is self.book and table.tab in read_by_formulas - {self.stats.tab}:
                self.left_out[table.label] = "it counts through formulas"
            elif table.tab in self.book.hidden_tabs:
                self.left_out[table.label] = "hidden"
            elif chart := Chart.match(table, self.stats):
                yield self._with_effect(chart, told.get(table.label.casefold()))
            elif self.sheet.tab and self._has(table, "health"):
                self.left_out[table.label] = "other classes"
            elif table.book is not self.book:
                message = "its rows and headings are not the names or types of the classes"
                raise UsageError(f"--chart {table.book.path.name}: {message}")
            else:
                message = f"the fight has no rule for the table '{table.label}'"
                hint = "A chart has the classes' names or types down its first column and along its top."
                self._questions.append(
                    Question(str(self.book.path), message, (leave_out(table.label),), hint, table.top)
                )

    def _with_effect(self, chart: Chart, told: str | None) -> Chart:
        table = chart.table
        if told:
            chart.effect, scale = parse_meaning(told, ("multiplier", "bonus"))
            chart.scale = scale or 1
        else:
            chart.effect = chart.likely_effect() if self.columns.of(*DAMAGE) else "damage"
        if chart.effect == "multiplier" or (chart.effect == "damage" and not chart.is_by_class):
            chart.check_is_complete()
        if not chart.is_by_class and min(len({*kinds.values()}) for kinds in chart.sides) > MOST_TYPES:
            table.ask_about(table.key, f"a chart may have {MOST_TYPES} types", leave_out(table.label))
        return chart


def _is_type(heading: str, kinds: set[str] = ATTACKING | DEFENDING) -> bool:
    """Whether a heading is one such as Damage Type."""
    words = {*words_of(heading)}
    return "type" in words and bool(words & kinds)
