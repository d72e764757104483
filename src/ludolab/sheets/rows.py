"""What each row of a table is: a class, a row of limits, something to skip, or a doubt."""

import fnmatch
import math
import operator
import re
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence

from ludolab.core.diagnostics import UsageError, suggest
from ludolab.sheets import numbers
from ludolab.sheets.blocks import is_word, number_of
from ludolab.sheets.headings import words_of
from ludolab.sheets.options import Sheet, names_in
from ludolab.sheets.questions import SKIP_ROW, Answer, leave_out
from ludolab.sheets.tables import LIMITS, Table
from ludolab.sheets.tabs import Address, Row, letters

_TOTALS = {"total", "totals", "subtotal"}
_SUMMARIES = {*_TOTALS, "sum", "average", "averages", "avg", "mean", "median", "stdev", "std", "variance"}
_SUMMARY = re.compile("|".join(_SUMMARIES), re.IGNORECASE)
_MOST_DOUBTFUL = 200  # rows. Each is compared with all the others, and no real sheet has more.
_ALSO_NAMES = {"sum", "mean", "std"}
_QUALIFIERS = {"grand", "sub", "overall", "all", "dev", "units", "of"}
_TEST = re.compile(r"(.+?)\s*(<=|>=|!=|==|=|<|>)\s*(.*)")
_AGGREGATE = r"\b(SUM|AVERAGE|MEDIAN|MIN|MAX|SUBTOTAL|STDEV)[\w.]*\((\d+,)?\$?{0}\$?\d+:\$?{0}\$?\d"
_ORDER: dict[str, Callable[[float, float], bool]] = {"<": operator.lt, "<=": operator.le}
_ORDER |= {">": operator.gt, ">=": operator.ge}
_ROUNDING = 0.006  # of an average that was typed in, as a share of it


def read_rows(table: Table, *, choosing: bool) -> Table:
    """Sort the rows. Only in the table of classes do `only` and `where` choose among them."""
    if not table.every_name:
        if not choosing:
            table.sheet = Sheet(table.sheet.path, take=table.sheet.take, row=table.sheet.row)
        _sort_rows(table, table.lines)
        table.asked_about_rows = len(table.questions)
    return table


def _sort_rows(table: Table, lines: Sequence[Row]) -> None:
    """Fill in a table's `rows`, `limits` and `skipped`, and ask about the rows that are in doubt."""
    sheet, named = table.sheet, [(table.name_of(line), line) for line in lines]
    told = {name.casefold(): meaning for name, meaning in sheet.meanings("row").items()}
    if wrong := {*told.values()} - {"class", "limit"}:
        raise UsageError(f"--row takes NAME=class or NAME=limit, not {wrong.pop()!r}")
    ignored = {name.casefold() for name in names_in(sheet.ignore, (name for name, _ in named))}
    told |= {name.casefold(): "class" for name in names_in(sheet.only, ()) if name.casefold() not in told}
    marks_comments = not all(_is_comment(table, line) for line in lines)
    table.every_name, kept = [name for name, _ in named], []
    for name, line in named:
        if name.casefold() in ignored:
            table.skip(name, line, "as you asked")
        elif name.casefold() not in told and (why := _plainly_no_class(table, line, marks_comments)):
            table.skip(name, line, why)
        else:
            kept.append((name, line))

    classes: list[tuple[str, Row]] = []
    ordinary = [index for index, (name, _) in enumerate(kept) if name.casefold() not in LIMITS]
    doubtful = section = 0  # `section` is where the classes below the last total begin
    for index, (name, line) in enumerate(kept):
        kind, is_last = told.get(name.casefold()), index == len(kept) - 1
        is_doubtful = is_last or not name or name.casefold() in LIMITS or _SUMMARY.search(name)
        doubtful += bool(is_doubtful)
        if not kind and _sums_up_its_column(table, line):
            kind = "total"
        elif not kind and (not is_doubtful or doubtful > _MOST_DOUBTFUL):
            kind = "class"
        elif not kind and name.casefold() in LIMITS:
            is_inside = bool(ordinary) and ordinary[0] < index < ordinary[-1]
            kind = _limit_or_class(table, name, line, is_inside, kept)
        elif not kind:
            kind = _total_or_class(table, name, line, classes, section, is_last)
        if kind == "limit" and name.casefold() in LIMITS:
            table.limits[LIMITS[name.casefold()]] = line
        elif kind == "total":
            table.skip(name, line, "totals or averages")
            section = len(classes)
        elif kind:
            classes.append((name, line))
    table.every_class = [line for _, line in classes]
    _keep(table, list(_chosen(table, classes)))


def _is_comment(table: Table, line: Row) -> bool:
    first = line[min(line)].content
    return isinstance(first, str) and first.startswith(("#", "//", ";", "--")) and not first[1:].isdigit()


def _plainly_no_class(table: Table, line: Row, marks_comments: bool) -> str:
    """The reason, if there is one."""
    address = Address(table.tab, number_of(line), table.key)
    if address[:2] in table.book.hidden_rows:
        return "hidden"
    if address in table.book.struck:
        return "struck through"
    if marks_comments and _is_comment(table, line):
        return "comments"
    is_bare = table.key not in line and not re.search(r"\d", "".join(map(table.text, line.values())))
    if is_bare or line.keys().isdisjoint(table.numeric) or table.is_words(line):
        return "no numbers"
    return ""


def _sums_up_its_column(table: Table, line: Row) -> bool:
    """Whether all of a row's numbers are formulas such as =SUM(B2:B9) in column B."""
    cells = (line[column] for column in table.numeric if column in line)
    return all(
        cell.formula and re.search(_AGGREGATE.format(letters(cell.column)), cell.formula, re.IGNORECASE)
        for cell in cells
    )


def _limit_or_class(
    table: Table, name: str, line: Row, is_inside: bool, rows: Sequence[tuple[str, Row]]
) -> str | None:
    """For a row called Min, Max, Step or Lock."""
    others = [(other, row) for other, row in rows if other.casefold() not in LIMITS]
    stats = [column for column in table.numeric if all(column in row for _, row in others)]
    values = {column: table.number(line.get(column)) for column in stats}
    is_lock = LIMITS[name.casefold()] == "lock" and {*values.values()} <= {None, 0, 1}
    if is_lock or (name.islower() and not any(other.islower() for other, _ in others)):
        return "limit"
    gaps = sum(value is None for value in values.values())  # a class fills what all the others fill
    if is_inside and not gaps:
        return "class"
    if gaps and not is_inside and (2 * gaps >= len(stats) or len(rows) - len(others) > 1):
        return "limit"
    ends = {LIMITS.get(other.casefold()): row for other, row in rows}
    if (
        name.islower()
        and not is_inside
        and {"min", "max"} <= ends.keys()
        and all(
            (table.number(ends["min"].get(column)) or 0)
            <= (table.number(row[column]) or 0)
            <= (table.number(ends["max"].get(column)) or math.inf)
            for column in stats
            for _, row in others
        )
    ):
        return "limit"
    answers = (
        Answer("it is a class", ("row", f"{name}=class")),
        Answer("it sets limits", ("row", f"{name}=limit")),
    )
    table.ask(line[table.key], f"{name} could be a class, or a row of limits for `balance`", "", *answers)
    return None


def _total_or_class(
    table: Table, name: str, line: Row, above: Sequence[tuple[str, Row]], section: int, is_last: bool
) -> str | None:
    """A total shows in its name and in its numbers. With only one of the two, it may be a class."""
    words = {*words_of(name)}
    if words & _SUMMARIES - _ALSO_NAMES and words <= _SUMMARIES | _QUALIFIERS:
        return "total"
    if not (words & _SUMMARIES or is_last or not name):
        return "class"
    ways: Sequence[Callable[[list[float]], float]] = [sum]
    if words & _SUMMARIES or not name:
        ways = [sum, statistics.fmean, statistics.median]
    elif len(above) + len(table.numeric) < 5 or len(table.numeric) < 2:  # so few numbers may add up by chance
        return "class"
    adds_up = any(_summarises(table, line, rows, way) for way in ways for rows in (above, above[section:]))
    if adds_up and len(ways) > 1:
        return "total"
    if adds_up or words & _TOTALS or (words and words <= _ALSO_NAMES):
        answers = leave_out(name), Answer("it is a class", ("row", f"{name}=class"))
        table.ask(line[table.key], f"{name} looks like a total of the rows above it", "", *answers)
        return None
    return "class"


def _summarises(
    table: Table, line: Row, rows: Sequence[tuple[str, Row]], way: Callable[[list[float]], float]
) -> bool:
    own = {column: value for column in table.numeric if (value := table.number(line.get(column))) is not None}
    return (len(rows) > 1 and bool(own)) and all(
        math.isclose(value, way([table.number(row.get(column)) or 0 for _, row in rows]), rel_tol=_ROUNDING)
        for column, value in own.items()
    )


def _chosen(table: Table, classes: Sequence[tuple[str, Row]]) -> Iterator[tuple[str, Row]]:
    """Those that `only` and `where` let through."""
    names = [name for name, _ in classes]
    wanted = set(names) if not table.sheet.only else set()
    for pattern in names_in(table.sheet.only, names):
        literal = pattern.casefold().replace("[", "[[]")
        if not (matches := {name for name in names if fnmatch.fnmatchcase(name.casefold(), literal)}):
            raise UsageError(f"--only: there is no class called {pattern!r}. {suggest(pattern, names)}")
        wanted |= matches
    tests = [_test(table, text, [line for _, line in classes]) for text in table.sheet.where]
    return ((name, line) for name, line in classes if name in wanted and all(test(line) for test in tests))


def _test(table: Table, text: str, lines: Sequence[Row]) -> Callable[[Row], bool]:
    if not (parts := _TEST.fullmatch(text.strip())):
        raise UsageError(f'--where takes a test such as "Tier=1" or "Cost<=200", not {text!r}')
    heading, relation, wanted = parts.groups()
    column = table.column_called(heading)
    if column is None and heading.lower() != "row":
        raise UsageError(
            f"--where: there is no column {heading!r}. {suggest(heading, table.headings.values())}"
        )
    table.tested |= {column or 0}

    def number(line: Row) -> float | None:
        return number_of(line) if column is None else table.number(line.get(column))

    def text_of(line: Row) -> str:
        return table.text(line.get(column or 0))

    bounds = {one: _as_number(one) for one in names_in([wanted], map(text_of, lines)) or [""]}
    if relation in _ORDER:
        if (limit := bounds.get(wanted)) is None:
            raise UsageError(f"--where: {relation} needs a number after it, not {wanted!r}")
        return lambda line: (own := number(line)) is not None and _ORDER[relation](own, limit)

    def is_equal(line: Row, values: Mapping[str, float | None] = bounds) -> bool:
        texts = (one.casefold() for one in values)
        return text_of(line).casefold() in texts or (
            (own := number(line)) is not None and own in values.values()
        )

    for one, bound in bounds.items():
        if not any(is_equal(line, {one: bound}) for line in lines):
            raise UsageError(f"--where: no class has {heading} {one!r}. {suggest(one, map(text_of, lines))}")
    return lambda line: is_equal(line) != (relation == "!=")


def _as_number(text: str) -> float | None:
    amount = numbers.parse(text, ".") if numbers.is_plain(text) else None
    return amount.value if amount else None


def _keep(table: Table, classes: Sequence[tuple[str, Row]]) -> None:
    table.unchosen = len(table.every_class) - len(classes)
    seen: set[str] = set()
    for name, line in classes:
        place = line.get(table.key) or line[min(line)]
        if not name:
            mistake = place, "this row has no name", "Name it, or delete it."
        elif name.lower() in seen:
            mistake = place, f"there is already a row for {name}", "Rename one of them."
        elif _is_too_long(table, line):
            hint = 'Is there a comma inside a number? Write 1200, or "1,200" in quotes.'
            mistake = line[max(line)], "this row is longer than the headings, or than the other rows", hint
        else:
            table.rows[name] = line
            seen.add(name.lower())
            continue
        if table.sheet.skip:
            table.skip(name, line, "with a mistake")
        else:
            table.ask(*mistake, SKIP_ROW)


def _is_too_long(table: Table, line: Row) -> bool:
    """In a text file, a separator inside a cell pushes the rest of its row to the right."""
    widths, own = table.book.widths, number_of(line)
    if not widths:
        return False
    if max(line) > widths[table.top]:
        return True
    if table.book.separator != ",":
        return False
    last = line[max(line)]  # it may have landed in a column that is usually empty, or that holds text
    is_moved = widths[own] > table.usual_width or (last.column not in table.numeric and not is_word(last))
    return is_moved and any(
        re.fullmatch(r"\d{1,3} \d{3}", f"{cell.content} {line[column + 1].content}")
        and (widths[own] > widths[table.top] or 30 * int(str(cell.content)) < table.usual(column))
        for column, cell in line.items()
        if column + 1 in line
    )
