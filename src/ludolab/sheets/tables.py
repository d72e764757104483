"""Finding the tables in a sheet: their headings, their classes, and each cell's value, range and lock."""

import contextlib
import functools
import re
import statistics
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from ludolab.core.diagnostics import UsageError, file_error, suggest
from ludolab.sgdl.line_parser import LARGEST_NUMBER
from ludolab.sgdl.semantics.ontology import BUILT_IN_MEMBERS, BUILT_IN_NAMES, MOST_CHOICES
from ludolab.sheets import numbers
from ludolab.sheets.blocks import blocks, has_number, is_word, number_of
from ludolab.sheets.headings import identifier, is_id, is_price, meaning_of, total_price, words_of
from ludolab.sheets.numbers import Amount
from ludolab.sheets.options import Sheet
from ludolab.sheets.questions import SKIP_ROW, Answer, Question
from ludolab.sheets.ranges import Range
from ludolab.sheets.tabs import MOST_CELLS, Address, Book, Cell, Row, letters

LIMITS = {"min": "min", "minimum": "min", "max": "max", "maximum": "max", "step": "step"}
LIMITS |= {"lock": "lock", "locked": "lock"}
MOST_ROWS, MOST_COLUMNS, MOST_TABLES = 10_000, 1000, 100
_NAME_HEADINGS = ("name", "unitname", "unit", "class", "character", "hero", "champion", "monster", "enemy")
_SAMPLE = 40  # cells that tell whether a column holds numbers
_RESERVED = {*BUILT_IN_MEMBERS, *BUILT_IN_NAMES, "action", "remove", "look", "true", "false", "not", "if"}
_MARKS = (
    Answer("the point is the decimal mark", ("decimal", "point")),
    Answer("the comma is the decimal mark", ("decimal", "comma")),
)
_TAKE = tuple(Answer(f"take the {end} number of such cells", ("take", end)) for end in ("first", "last"))


class Table:
    """A row of headings and the rows below it. Whatever is wrong with it gathers in `questions`."""

    def __init__(
        self, book: Book, tab: str, label: str, head: Row, lines: Sequence[Row], sheet: Sheet
    ) -> None:
        self.book, self.tab, self.label, self.sheet, self.lines = book, tab, label, sheet, lines
        self.top = max(cell.row for cell in head.values())
        self.head = head
        self.usual_width = statistics.mode(book.widths.get(number_of(line), 0) for line in lines)
        self.questions: list[Question] = []
        self.rows: dict[str, Row] = {}  # by class
        self.every_name: list[str] = []  # of every row, class or not
        self.every_class: list[Row] = []  # before `only` and `where`,
        self.unchosen = 0  # which left out this many,
        self.tested: set[int] = set()  # by looking at these columns
        self.limits: dict[str, Row] = {}  # the rows called min, max, step and locked
        self.skipped: dict[str, list[str]] = defaultdict(list)  # rows, by the reason
        self.asked_about_rows = 0
        self._amounts: dict[int, dict[str, Amount | None]] = {}

        filled = sorted(set().union(*lines))
        self.headings = {
            column: self.text(head.get(column)) or f"column {letters(column)}" for column in filled
        }
        seen: set[str] = set()
        for column, heading in self.headings.items():  # each needs a name that an option can give
            if heading.casefold() in seen:
                self.headings[column] = f"{heading} (column {letters(column)})"
            seen.add(heading.casefold())
        self.aside = [cell for column, cell in head.items() if column not in self.headings]
        self.numeric = {column for column in filled if self._holds_numbers(column)}
        self.key = self._name_column()
        for column in [one for one in filled if one not in head and one != self.key]:
            if not any(column in line and self.key in line for line in lines):
                self.aside += [line[column] for line in lines if column in line]
                filled.remove(column)
                self.numeric.discard(column)
                del self.headings[column]
        self.own_limits = _limit_columns(self.headings)
        self.ids = {column for column in filled if self._is_id(column)} - {self.key}
        self.numeric -= {self.key, *self.ids, *self.own_limits.values()}
        # The columns that may hold stats, and the attribute that each would give.
        stats = [column for column in filled if column != self.key and column not in self.own_limits.values()]
        self.names = _attribute_names({column: self.headings[column] for column in stats})

    def address(self, name: str, column: int) -> Address:
        return Address(self.tab, number_of(self.rows[name]), column)

    def spellings(self, column: int) -> tuple[str, ...]:
        """The attributes that a column may give a value to, the likeliest first."""
        heading = self.headings[column]
        return self.names[column], identifier(heading), "_".join(words_of(heading))

    def column_called(self, name: str) -> int | None:
        """By its heading, as it is written or else by its words alone."""
        exact = (column for column, heading in self.headings.items() if heading.casefold() == name.casefold())
        loose = (column for column, heading in self.headings.items() if words_of(heading) == words_of(name))
        return next(exact, None) or next(loose, None)

    def text(self, cell: Cell | None) -> str:
        """A name, a heading or a word. One that only looks like a formula is taken as it stands."""
        if cell is None:
            return ""
        content = cell.content
        if cell.formula and (content is None or not re.search(r"[A-Za-z]", cell.formula)):
            content = cell.formula
        text = str(numbers.plain(content) if isinstance(content, float) else content)[:200]
        if not (text.isascii() and text.isprintable()):
            text = "".join(one if one.isprintable() else " " for one in unicodedata.normalize("NFC", text))
        return " ".join(text.replace('"', "'").split())

    def name_of(self, line: Row) -> str:
        return self.text(line.get(self.key))

    def is_words(self, line: Row) -> bool:
        """Whether a row has a word in every column of numbers, as a row of types or of units has."""
        cells = (line[column] for column in self.numeric if column in line)
        above = (other for other in self.lines[:3] if number_of(other) < number_of(line))
        is_near_top = number_of(line) <= self.top + 3 and not any(map(has_number, above))
        return all(
            is_word(cell) and (is_near_top or self.text(cell) == self.headings[cell.column]) for cell in cells
        )

    def number(self, cell: Cell | None) -> float | None:
        """A cell's value, or None if it has none that can be read."""
        with contextlib.suppress(ValueError):
            if amount := self._amount(cell, self.book.decimal_mark or "."):
                return amount.value
        return None

    def peek(self, column: int) -> Iterator[Amount | None]:
        """The cells of a column that can be read, without a question about the others."""
        for row in self.rows.values():
            with contextlib.suppress(ValueError):
                yield self._amount(row.get(column), self.book.decimal_mark or ".")

    @functools.cached_property
    def words(self) -> dict[int, set[str]]:
        """What each column of text holds, in lower case, over all the classes."""
        columns = sorted(self.headings.keys() - self.numeric - self.ids)
        return {
            one: {self.text(line.get(one)).lower() for line in self.every_class} - {""} for one in columns
        }

    def usual(self, column: int) -> float:
        """The median of a column's first cells."""
        return statistics.median(self.number(line.get(column)) or 0 for line in self.lines[:_SAMPLE])

    def magic_rows(self, column: int) -> list[str]:
        """The classes for which a column of damage types says magic."""
        return [name for name, kind in self.kinds(column).items() if kind.startswith("magic")]

    def kinds(self, column: int) -> dict[str, str]:
        """What a column of text says of each class, in lower case."""
        return {name: self.text(row.get(column)).lower() for name, row in self.rows.items()}

    def drop(self, names: Iterable[str]) -> None:
        """Go on without some classes, and forget what was asked about cells and columns."""
        for name in dict.fromkeys(names):
            self.skip(name, self.rows.pop(name), "with a mistake")
        self._amounts.clear()
        del self.questions[self.asked_about_rows :]

    def notes(self) -> Iterator[str]:
        """What was skipped."""
        if self.limits:
            yield f"Read as limits for `balance`: the rows {listed(map(self.name_of, self.limits.values()))}."
        yield from (f"Ignored rows ({why}): {listed(names)}." for why, names in self.skipped.items())
        if cells := [f"{letters(cell.column)}{cell.row} ({self.text(cell)[:30]})" for cell in self.aside]:
            yield f"Ignored cells (outside the table, or with nothing below): {listed(cells)}."

    def amounts(self, column: int) -> dict[str, Amount | None]:
        """A column, by class. A cell that cannot be read is asked about, and its class is left out here."""
        if column not in self._amounts:
            found, mark = self._amounts.setdefault(column, {}), self._mark(column)
            for name, row in self.rows.items():
                try:
                    found[name] = self._amount(row.get(column), mark)
                except ValueError as error:
                    self._unreadable(name, row[column], error)
            units = Counter(one.unit for one in found.values() if one and one.unit not in ("+", "x", "melee"))
            for name, one in list(found.items()):
                if one and one.unit in units and one.unit != units.most_common(1)[0][0]:
                    message = f"{self.text(self.rows[name][column])!r} is in another unit than its column"
                    self.mistake(name, column, message, "Write the whole column in one unit.")
                    del found[name]
        return self._amounts[column]

    def values(self, column: int) -> list[float]:
        return [amount.value for amount in self.filled(column).values()]

    def filled(self, column: int) -> dict[str, Amount]:
        """The cells of a column that hold a value, by class."""
        return {name: amount for name, amount in self.amounts(column).items() if amount}

    def differs(self, column: int) -> bool:
        """Whether some classes have other values in a column than others."""
        cells = (row.get(column) for row in self.rows.values())
        values = (self.text(cell).casefold() if (n := self.number(cell)) is None else n for cell in cells)
        first = next(values, None)
        return any(value != first and (value or first) for value in values)

    def ask(self, cell: Cell, message: str, hint: str, *answers: Answer) -> None:
        at = Address(self.tab, cell.row, cell.column)
        self.questions.append(self.book.question(at, message, hint, *answers))

    def ask_about(self, column: int, message: str, *answers: Answer, hint: str = "") -> None:
        """A question about a whole column."""
        self.ask(Cell(self.top, column, None), message, hint, *answers)

    def mistake(self, name: str, column: int, message: str, hint: str = "", *answers: Answer) -> None:
        at = self.address(name, column)
        self.questions.append(self.book.question(at, message, hint, *answers, SKIP_ROW, row=name))

    def skip(self, name: str, line: Row, why: str) -> None:
        self.skipped[why].append(name or f"row {number_of(line)}")

    def is_locked(self, name: str, column: int) -> bool:
        """By its column, by its row, or by its heading being named in the row's lock."""
        cell = self.rows[name][column]
        is_list = self._total_price(cell) is not None and len(re.findall(r"[\d.]+", str(cell.content))) > 1
        if is_list or self.address(name, column) in self.book.merged:
            return True
        marks = map(self.text, self._limit_cells(name, column, "lock"))
        words = {identifier(word) for text in marks for word in re.split("[,;]", text)}
        return bool(words & {self.names[column], "1", "x", "y", "yes", "true", "all", "lock", "locked"})

    def range(self, name: str, column: int, usual: Range | None) -> Range | None:
        """Where search may move a cell: within the usual range, as far as the sheet sets no limits."""
        row, given, cells = self.rows[name], {}, []
        for limit in Range._fields:
            for cell in self._limit_cells(name, column, limit)[:1]:
                cells.append(cell)
                try:
                    if amount := self._amount(cell, self._mark(column)):
                        given[limit] = amount.value
                except ValueError as error:
                    self.ask(cell, str(error), "A limit is one number.")
        if not given or not usual:
            return usual
        low, high, step = found = usual._replace(**given)
        if step <= 0 or not 0 <= high - low < step * MOST_CHOICES:
            hint = f"A range goes from low to high, in up to {MOST_CHOICES:,} steps above 0."
            self.ask(cells[0], f"{name}'s range would be {low} to {high} in steps of {step}", hint)
            return None
        own = self.number(row[column])
        return found if "min" in given or own is None else found.through(own)

    def _limit_cells(self, name: str, column: int, limit: str) -> list[Cell]:
        """The cells that set a limit on one cell: those in its own row first, then the one for its column."""
        own = (self.rows[name].get(self.own_limits.get((which, limit), 0)) for which in (column, None))
        return [cell for cell in (*own, self.limits.get(limit, {}).get(column)) if cell]

    def _amount(self, cell: Cell | None, mark: str | None) -> Amount | None:
        if cell is None:
            return None
        if cell.content is None:
            raise ValueError(f"the formula {str(cell.formula)[:60]} has no result that ludolab can work out")
        if (total := self._total_price(cell)) is not None:
            found: Amount | None = Amount(numbers.plain(total))
        elif isinstance(cell.content, str):
            found = numbers.parse(cell.content, mark, self.sheet.take)
        else:
            found = Amount(numbers.plain(cell.content, cell.percent), cell.percent)
        if found and not abs(found.value) <= LARGEST_NUMBER:
            raise ValueError(f"a number must lie within {LARGEST_NUMBER:,} of zero")
        return found

    def _total_price(self, cell: Cell) -> float | None:
        is_text = isinstance(cell.content, str) and not cell.content.isdigit()
        is_list = is_text and is_price(self.headings.get(cell.column, ""))
        return total_price(str(cell.content)) if is_list else None

    def _mark(self, column: int) -> str | None:
        """Where no number shows the decimal mark, a file with commas between its cells has a point.

        Not so where that would put 1.200 among hundreds.
        """
        if self.book.decimal_mark or self.book.separator != ",":
            return self.book.decimal_mark
        texts = [str(row[column].content) for row in self.rows.values() if column in row]
        has_hundreds = any(text.isdigit() and len(text) > 2 for text in texts)
        return None if has_hundreds and any("." in text for text in texts) else "."

    def _unreadable(self, name: str, cell: Cell, error: ValueError) -> None:
        answers: Sequence[Answer] = ()
        hint = "Write one such as 1200, 0.85, 85% or 2d6+1."
        if isinstance(error, numbers.EitherWay):
            answers = _MARKS[::-1] if "." in str(cell.content) else _MARKS
            hint = "Write it with no mark between the thousands, or give --decimal point or --decimal comma."
        elif isinstance(error, numbers.SeveralNumbers):
            hint, answers = "Write one number, or give --take first or --take last.", _TAKE
        elif cell.formula:
            hint = "Mend it, or open the file in a spreadsheet program and save it as .xlsx."
        elif re.fullmatch(r"\d+\+", str(cell.content)):
            hint = "A target for a die is no percentage. Write the chance: 3+ on a six-sided die is 67%."
        self.mistake(name, cell.column, str(error), hint, *answers)

    def _holds_numbers(self, column: int) -> bool:
        """If a third of its cells do. A word among numbers is a mistake, and a number among notes is none."""
        cells = islice((line[column] for line in self.lines if column in line), _SAMPLE)
        kinds = [
            not is_word(cell) or self._total_price(cell) is not None
            for cell in cells
            if cell.formula
            or str(cell.content).lower() not in (*numbers.BLANKS, self.headings[column].lower())
        ]
        is_stat = bool(meaning_of(self.headings[column]))
        is_note = identifier(self.headings[column]) in ("note", "notes", "comment", "comments", "description")
        return any(kinds) and not is_note and (is_stat or 3 * sum(kinds) >= len(kinds))

    def _is_id(self, column: int) -> bool:
        if column in self.head:
            return is_id(self.headings[column])
        counted = [self.number(line.get(column)) for line in self.lines[:_SAMPLE]]
        return counted[0] in (0, 1) and counted == [counted[0] + step for step in range(len(counted))]

    def _name_column(self) -> int:
        """Of the columns of text: one that has a fitting heading, repeats nothing, and comes first."""
        for heading, meaning in self.sheet.meanings("column").items():
            if meaning == "name" and (column := self.column_called(heading)):
                return column
        lines = list(islice(filter(has_number, self.lines), _SAMPLE))

        def unfitness(column: int) -> tuple[bool, ...]:
            texts = [self.text(line[column]) for line in lines if column in line]
            heading = "".join(words_of(self.headings[column]))
            is_name = heading in _NAME_HEADINGS or heading.endswith("name")
            is_numbers = column in self.numeric and not (is_name and not all(map(numbers.is_plain, texts)))
            if is_numbers and column == first:  # "2nd Lancers" only begins like a number
                readable = sum(self.number(line.get(column)) is not None for line in lines)
                is_numbers = 2 * readable >= len(texts)
            is_full = 2 * len({*texts}) > len(lines)
            return is_numbers, heading != "name", not is_full, not is_name, len({*texts}) < len(lines)

        ids = [column for column, heading in self.headings.items() if is_id(heading)]
        first = min(self.headings)
        named = (one for one, heading in self.headings.items() if heading.lower() in _NAME_HEADINGS)
        best = min(sorted({first, *named, *self.headings.keys() - self.numeric}), key=unfitness)
        is_numbers, _, repeats, is_no_name, _ = unfitness(best)
        return ids[0] if ids and (is_numbers or (repeats and is_no_name)) else 0 if is_numbers else best


def find_tables(book: Book, sheet: Sheet) -> list[Table]:
    """Every table of every tab, those of visible tabs first. Their rows are not yet sorted."""
    tables: list[Table] = []
    hint = "Copy what you need into a new file."
    for tab in sorted(book.tabs, key=book.hidden_tabs.__contains__):
        lines = list(book.tabs[tab].values())
        width = len(set().union(*lines))
        if len(lines) > MOST_ROWS or width > MOST_COLUMNS or len(lines) * width > 2 * MOST_CELLS:
            message = f"'{tab}' has over {MOST_ROWS:,} rows or {MOST_COLUMNS:,} columns, or too many cells"
            raise file_error(book.path, message, hint)
        for count, (titles, head, body) in enumerate(blocks(lines)):
            label = f"{tab} row {max(cell.row for cell in head.values())}" if count else tab
            tables.append(table := Table(book, tab, label, head, body, sheet))
            table.aside[:0] = [cell for line in titles if has_number(line) for cell in line.values()]
            if len(tables) > MOST_TABLES:
                raise file_error(book.path, f"a sheet may have {MOST_TABLES} tables", hint)
    return [table for table in tables if table.key]


def table_called(tables: Sequence[Table], label: str) -> Table:
    for table in tables:
        if table.label.casefold() == label.casefold():
            return table
    hint = suggest(label, (table.label for table in tables))
    raise UsageError(f"there is no table in a tab called '{label}'. {hint}")


def _attribute_names(headings: dict[int, str]) -> dict[int, str]:
    """A heading in lower case. What it has in brackets is left out, unless that alone tells two apart."""
    short = {column: identifier(heading) for column, heading in headings.items()}
    counts, names = Counter(short.values()), dict[str, int]()
    for column, name in short.items():
        if counts[name] > 1:
            name = identifier(re.sub(r"[][()]", " ", headings[column]))
        if not name[:1].isalpha() or name in _RESERVED:
            name = f"stat_{name}"
        names[f"{name}_{letters(column).lower()}" if name in names else name] = column
    return {column: name for name, column in names.items()}


def _limit_columns(headings: dict[int, str]) -> dict[tuple[int | None, str], int]:
    """Columns such as `health max` and `locked`, by the column they bind (None for all) and the limit."""
    columns = {identifier(heading): column for column, heading in headings.items()}
    found: dict[tuple[int | None, str], int] = {}
    for word, column in columns.items():
        stem, _, suffix = word.rpartition("_")
        if suffix in LIMITS and ((stem and stem in columns) or word in ("lock", "locked")):
            found[columns.get(stem) if stem else None, LIMITS[suffix]] = column
    return found


def listed(names: Iterable[str], most: int = 30) -> str:
    every = list(names)
    return ", ".join(every[:most]) + f" and {len(every) - most:,} more" * (len(every) > most)
