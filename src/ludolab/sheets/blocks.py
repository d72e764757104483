"""Cutting a tab into tables: where the headings are, and where the rows below them end."""

from collections.abc import Iterator, Sequence

from ludolab.sheets import numbers
from ludolab.sheets.headings import meaning_of
from ludolab.sheets.tabs import Cell, Row

_HEADING_ROWS = 30  # that are searched for the headings
# A single letter may be a class's name, or a tier.
_NOT_WORDS = {"melee", *numbers.BLANKS, *numbers.FLAGS} - {*"xyn"}


def blocks(lines: Sequence[Row]) -> Iterator[tuple[Sequence[Row], Row, Sequence[Row]]]:
    """Each table's titles, headings and rows. A new table begins with other words after an empty row."""
    while tops := [at for at, line in enumerate(lines[:-1][:_HEADING_ROWS]) if _could_be_headings(line)]:
        below = range(tops[0] + 1, min(len(lines) - 1, _HEADING_ROWS))
        first = next((at for at in below if _is_data(lines[at]) and _is_data(lines[at + 1])), len(lines))
        top = max((at for at in tops if at < first), key=lambda at: _fitness_as_headings(lines[at]))
        head = dict(lines[top])
        if top and number_of(lines[top - 1]) + 1 == number_of(head) and len(lines[top - 1]) > 1:
            head = {column: cell for column, cell in lines[top - 1].items() if is_word(cell)} | head
        words = {str(cell.content) for cell in head.values()}
        later = range(top + 2, len(lines) - 1)
        end = next(
            (at for at in later if _begins_a_table(*lines[at - 1 : at + 2], headings=words)), len(lines)
        )
        if any(map(has_number, body := lines[top + 1 : end])):
            yield lines[:top], head, body
        lines = lines[end:]


def _begins_a_table(*rows: Row, headings: set[str]) -> bool:
    above, line, below = rows
    if len(line) < 2 or has_number(line) or not has_number(below):
        return False
    is_apart = number_of(line) > number_of(above) + 1 or len(above) == 1
    heads_numbers = all(column in line for column, cell in below.items() if not is_word(cell))
    return is_apart and heads_numbers and not {str(cell.content) for cell in line.values()} <= headings


def _could_be_headings(line: Row) -> bool:
    return 2 * sum(map(is_word, line.values())) > len(line)


def _is_data(line: Row) -> bool:
    """Whether a row is surely no row of headings, nor a title such as "Version,3"."""
    words = [cell for cell in line.values() if is_word(cell)]
    return len(line) - len(words) >= 2 and sum(bool(meaning_of(str(cell.content))) for cell in words) < 2


def _fitness_as_headings(line: Row) -> tuple[int, int, int]:
    """The most headings that are known, the later of two such rows, or else the most words."""
    words = {str(cell.content) for cell in line.values() if is_word(cell)}
    known = sum(bool(meaning_of(word)) for word in words)
    return (known, number_of(line), 0) if known > 1 else (0, 0, len(words))


def is_word(cell: Cell) -> bool:
    text = cell.content
    if not isinstance(text, str):
        return False
    return not (text.isdigit() or numbers.starts_as_a_number(text) or text.lower() in _NOT_WORDS)


def has_number(line: Row) -> bool:
    return not all(map(is_word, line.values()))


def number_of(line: Row) -> int:
    return next(iter(line.values())).row
