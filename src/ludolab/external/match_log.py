"""Reads a log of real matches. Each column is parsed once for each distinct word, and not for each row."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from ludolab.core.diagnostics import Diagnostic, InputError, Span, UsageError, file_error
from ludolab.core.forking import require_polars_threads
from ludolab.sheets import MOST_JUDGED, numbers
from ludolab.sheets.log_columns import PARQUET, Head, find_roles, plain_word, read_head
from ludolab.sheets.options import Sheet

MOST_LOCATED = 20  # bad rows
_SAMPLE = 1000  # rows
_MOST_WORDS = 100 * MOST_JUDGED  # distinct ones in a column, of which some may be mistakes
_FRAME = "<frame>"
_SURPLUS = "surplus"  # the cell after the last heading
_RATINGS = ("rating_a", "rating_b")
_DRAWS = dict.fromkeys(("draw", "drawn", "tie", "tied"), 0.5)
_FLAGS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_NUMBERS = {"1": 1.0, "1.0": 1.0, "1,0": 1.0, "0": 0.0, "0.0": 0.0, "0,0": 0.0}
# What each role may hold, besides a side: its words with side_a's share, and the way to say so.
_WORDS = {
    "winner": (_DRAWS, "a, b, draw or one of the row's sides"),
    "first": (_FLAGS, "a, b or one of the row's sides"),
    "a_won": (_DRAWS | _FLAGS | _NUMBERS | {"0.5": 0.5, "0,5": 0.5, "win": 1.0, "loss": 0.0}, "1, 0.5 or 0"),
    "a_first": (_FLAGS | _NUMBERS, "1 or 0"),
}


@dataclass(frozen=True, eq=False, repr=False)
class MatchLog:
    """The matches that could be read.

    `table` has a row for each: `side_a` and `side_b` as indices into `sides`; side_a's `share`, which is null
    if a mirror match names the winner by its side; `first`, which is 1 if side_a moved first, -1 if side_b
    did, and otherwise 0; and `rating_gap`, which is side_a's rating less side_b's, or 0.
    """

    file: str
    sides: tuple[str, ...]
    table: pl.DataFrame
    roles: frozenset[str]  # of the columns that were read
    bad_rows: int
    diagnostics: tuple[Diagnostic, ...]  # the first few of those

    @property
    def name(self) -> str:
        return "the log" if self.file == _FRAME else Path(self.file).stem

    def __len__(self) -> int:
        return self.table.height

    def __repr__(self) -> str:
        return f"<MatchLog: {len(self):,} matches of {len(self.sides)} sides, {self.bad_rows:,} bad rows>"


def read_matches(
    source: Any, columns: Mapping[str, str] | None = None, decimal: str | None = None
) -> MatchLog:
    """Read a log with `side_a`, `side_b` and `winner`, and any of `first`, `rating_a`, `rating_b`.

    Args:
        source: the path of a CSV or Parquet file, or a Polars or pandas frame.
        columns: the roles of columns that have other names, as in `{"deck1": "side_a"}`.
        decimal: `"point"` or `"comma"`: the decimal mark of ratings, where the file does not show it.

    Raises:
        InputError: if a column is missing, or most rows are bad. Otherwise bad rows are left out and counted.
    """
    require_polars_threads()
    is_file = isinstance(source, str | os.PathLike)
    file = os.fspath(source) if is_file else _FRAME
    sheet = source if isinstance(source, Sheet) else Sheet(file, decimal=decimal)
    if unused := [name for name, _ in sheet.options() if name not in ("column", "decimal")]:
        raise UsageError(f"--{unused[0]} is for a sheet of units, and {file} is a log of matches")
    columns = sheet.meanings("column") | dict(columns or {})
    try:
        head, rows = _open_file(Path(file), columns) if is_file else _open_frame(_as_polars(source))
        places = find_roles(file, head, columns)
        cells = _cells(file, head, rows, places, sheet.decimal)
    except (pl.exceptions.PolarsError, OSError) as error:
        hint = "A log is a Parquet file, or a CSV file in UTF-8 in which every quote is closed."
        raise file_error(file, f"cannot read this log: {str(error).splitlines()[0][:200]}", hint) from None
    return _parsed(file, cells, {role: head.headings[place] for role, place in places.items()})


def _open_file(path: Path, columns: Mapping[str, str]) -> tuple[Head, pl.LazyFrame]:
    if path.suffix.lower().startswith((".xls", ".ods")):
        raise file_error(path, "a log of matches cannot be a workbook", "Save it as CSV.")
    if path.suffix.lower() == PARQUET:
        return _open_frame(pl.scan_parquet(path.absolute(), glob=False))
    head = read_head(path, columns)
    rows = pl.scan_csv(
        path.absolute(),
        has_header=False,
        separator=head.separator,
        eol_char=head.line_end,
        skip_lines=head.lines,
        schema=dict.fromkeys([*map(str, range(len(head.headings))), _SURPLUS], pl.String),
        missing_columns="insert",
        extra_columns="ignore",
        truncate_ragged_lines=True,
        raise_if_empty=False,
        glob=False,
    )
    return head, rows


def _open_frame(rows: pl.LazyFrame) -> tuple[Head, pl.LazyFrame]:
    sample = rows.head(_SAMPLE).collect()
    texts = [["" if cell is None else str(cell) for cell in row] for row in sample.rows()]
    return Head(sample.columns, texts), rows


def _as_polars(frame: Any) -> pl.LazyFrame:
    if type(frame).__module__.startswith("pandas"):  # Polars' own conversion would need PyArrow
        frame = {
            str(name): column.to_numpy()
            if type(column.dtype).__module__.startswith("numpy") and column.dtype.kind in "biuf"
            else column.astype("string").to_numpy(object, na_value=None).tolist()
            for name, column in frame.items()
        }
    try:
        return frame if isinstance(frame, pl.LazyFrame) else pl.DataFrame(frame, nan_to_null=True).lazy()
    except (TypeError, ValueError) as error:
        raise UsageError(f"a log is a path or a data frame: {str(error).splitlines()[0]}") from None


def _cells(
    file: str, head: Head, rows: pl.LazyFrame, places: Mapping[str, int], decimal: str | None
) -> pl.DataFrame:
    """A compact column for each role, with the number of each row. Empty rows are dropped."""
    schema, words = rows.collect_schema(), pl.Categorical(pl.Categories.random())
    texts = {role: pl.nth(place).cast(pl.String).str.strip_chars() for role, place in places.items()}
    cells = {role: text.replace("", None).cast(words) for role, text in texts.items()}
    for role in places.keys() & _RATINGS:
        if schema.dtypes()[places[role]].is_numeric():
            cells[role] = pl.nth(places[role]).cast(pl.Float64)
            continue
        mark = {"point": ".", "comma": ","}.get(decimal or "") or _decimal_mark(file, head, places)
        digits = texts[role].str.replace_many([" ", "'", "\xa0", "\u202f", "," if mark == "." else "."], [""])
        digits = digits.str.replace(",", ".", literal=True) if mark == "," else digits
        cells[role] = digits.cast(pl.Float64, strict=False)
    surplus = pl.col(_SURPLUS).str.strip_chars().str.len_bytes() > 0 if head.separator else pl.lit(False)
    found = rows.select(**cells, surplus=surplus.fill_null(False)).with_row_index("row", head.lines + 1)
    found = found.filter(pl.any_horizontal(pl.col(*cells).is_not_null()))
    if places.keys() >= {*_RATINGS}:
        gap = (pl.col("rating_a") - pl.col("rating_b")).cast(pl.Float32)
        found = found.with_columns(rating_gap=gap).drop(_RATINGS)
    return found.collect(engine="streaming")


def _decimal_mark(file: str, head: Head, places: Mapping[str, int]) -> str:
    """That of the ratings. If none shows it, a point is the decimal mark unless 1.200 stands among 900s."""
    ratings = [row[places[role]] for row in head.rows for role in _RATINGS if places[role] < len(row)]
    if mark := numbers.decimal_mark(ratings):
        return mark
    if any(text.isdigit() and len(text) > 2 for text in ratings):
        for text in filter(lambda text: numbers.is_plain(text) and "." in text, ratings):
            hint = "Give --decimal point or --decimal comma."
            raise file_error(
                file, f"the rating {text} could be about {text.split('.')[0]} or thousands", hint
            )
    return "," if head.separator == ";" and not any(map(str.isdigit, ratings)) else "."


def _parsed(file: str, cells: pl.DataFrame, headings: Mapping[str, str]) -> MatchLog:
    spellings = _spellings(file, cells, headings)
    numbered = {name: number for number, name in enumerate(sorted(set(spellings.values())))}
    sides = {word: numbered[name] for word, name in spellings.items()}
    cells = cells.with_columns(
        a=_looked_up("side_a", sides, pl.Int32), b=_looked_up("side_b", sides, pl.Int32)
    )
    outcome = "a_won" if "a_won" in headings else "winner"
    order = next((role for role in ("a_first", "first") if role in headings), None)
    cells = cells.with_columns(
        share=_share(file, cells, outcome, headings, numbered),
        opening=_share(file, cells, order, headings, numbered) if order else pl.lit(None, pl.Float32),
    )
    problems = {
        "it has more cells than there are headings": pl.col(_SURPLUS),
        f"{headings['side_a']} is empty": pl.col("a").is_null(),
        f"{headings['side_b']} is empty": pl.col("b").is_null(),
        outcome: pl.col("share").is_null(),
    }
    if order:  # an empty cell only means that it is not known
        problems[order] = pl.col("opening").is_null() & pl.col(order).is_not_null()
    is_rated = "rating_gap" in cells and cells["rating_gap"].is_finite().any()
    if is_rated:
        message = f"{headings['rating_a']} or {headings['rating_b']} is not a number"
        problems[message] = ~pl.col("rating_gap").is_finite().fill_null(False)
    is_bad = cells.select(pl.any_horizontal(problems.values())).to_series()
    located = tuple(_located(file, cells.filter(is_bad).head(MOST_LOCATED), problems, headings))
    bad_rows = int(is_bad.sum())
    if 2 * bad_rows > len(cells):
        hint = "If a column holds 1 where side_a won and 0 where it lost, give it the role a_won."
        hint *= cells["share"].null_count() == bad_rows and not cells[outcome].is_null().all()
        summary = f"{bad_rows:,} of the {len(cells):,} rows cannot be read"
        raise InputError([*located[:3], Diagnostic("error", summary, file, hint=hint)])

    table = cells.lazy().filter(~is_bad).select(
        side_a="a",
        side_b="b",
        share=pl.col("share").fill_nan(None),
        first=(2 * pl.col("opening") - 1).fill_nan(0).fill_null(0).cast(pl.Int8),
        rating_gap="rating_gap" if is_rated else pl.lit(0, pl.Float32),
    ).collect()  # fmt: skip
    used = sorted({*table["side_a"].unique(), *table["side_b"].unique()})
    if not 2 <= len(used) <= MOST_JUDGED:
        raise _wrong_sides(file, len(used), headings)
    table = table.with_columns(
        pl.col("side_a", "side_b").replace_strict(used, range(len(used)), return_dtype=pl.Int16)
    )
    names = list(numbered)
    return MatchLog(file, tuple(names[one] for one in used), table, frozenset(headings), bad_rows, located)


def _spellings(file: str, cells: pl.DataFrame, headings: Mapping[str, str]) -> dict[str, str]:
    """For each way in which a side is written, the commonest. Letter case and spacing make no other side."""
    counts: Counter[str] = Counter()
    for role in ("side_a", "side_b"):
        if len(found := cells[role].drop_nulls().value_counts()) > _MOST_WORDS:
            raise _wrong_sides(file, len(found), headings)
        counts.update(dict(found.iter_rows()))
    usual: dict[str, str] = {}
    for word in sorted(counts, key=lambda word: (-counts[word], word)):
        usual.setdefault(_folded(word), _tidied(word))
    return {word: usual[_folded(word)] for word in counts}


def _share(
    file: str, cells: pl.DataFrame, role: str, headings: Mapping[str, str], sides: Mapping[str, int]
) -> pl.Expr:
    """What a column gives side_a, from 0 to 1. It is null if unreadable, and NaN if both sides are meant."""
    words, meanings = cells[role].drop_nulls().unique().head(_MOST_WORDS).to_list(), dict(_WORDS[role][0])
    if role in ("winner", "first"):
        for letter, share in (("a", 1.0), ("b", 0.0)):
            own = letter, f"side{letter}", f"player{letter}", plain_word(headings[f"side_{letter}"])
            meanings |= dict.fromkeys(own, share)
    known = {word: meanings[key] for word in words if (key := _meaning_key(word)) in meanings}
    by_word = _looked_up(role, known, pl.Float32)
    folded = {_folded(name): number for name, number in sides.items()}
    named = {word: folded[_folded(word)] for word in words if _folded(word) in folded}
    if role not in ("winner", "first") or not named:
        return by_word
    is_a, is_b = (_looked_up(role, named, pl.Int32) == pl.col(side) for side in "ab")
    others = _looked_up(role, {word: known[word] for word in known.keys() - named}, pl.Float32)
    by_name = pl.when(is_a & is_b).then(float("nan")).when(is_a).then(1.0).when(is_b).then(0.0)
    by_side = by_name.otherwise(others).cast(pl.Float32)
    # Where sides are called A and B, a letter may mean a column or a side. One reading must suit all rows.
    if not (both := sorted(known.keys() & named)):
        return by_side
    misses_by_word, misses_by_side, differing = cells.select(
        word=by_word.null_count(), side=by_side.null_count(), differing=(by_word != by_side).sum()
    ).row(0)
    if misses_by_word == misses_by_side and differing and not {*both} <= {"a", "b"}:
        hint = "Write a and b in lower case to mean the columns, or give the sides longer names."
        raise file_error(file, f"{both[0]!r} in {headings[role]} could mean a side or a column", hint)
    return by_word if misses_by_word <= misses_by_side else by_side


def _looked_up(role: str, meanings: Mapping[str, float], kind: type[pl.DataType]) -> pl.Expr:
    if not meanings:
        return pl.lit(None, kind)
    return pl.col(role).replace_strict(meanings, default=None, return_dtype=kind)


def _located(
    file: str, bad: pl.DataFrame, problems: Mapping[str, pl.Expr], headings: Mapping[str, str]
) -> Iterator[Diagnostic]:
    which = pl.coalesce(pl.when(test).then(pl.lit(problem)) for problem, test in problems.items())
    for row in bad.with_columns(problem=which).iter_rows(named=True):
        if (message := row["problem"]) in _WORDS:
            word = repr(row[message][:60]) if row[message] else "empty"
            message = f"{headings[message]} is {word}, and should be {_WORDS[message][1]}"
        yield Diagnostic("warning", message, file, Span(row["row"]))


def _wrong_sides(file: str, count: int, headings: Mapping[str, str]) -> InputError:
    hint = (
        f"{headings['side_a']} and {headings['side_b']} should hold what the players picked, such as a deck."
    )
    return file_error(file, f"a log needs 2 to {MOST_JUDGED} sides, and this one has {count:,}", hint)


def _tidied(word: str) -> str:
    """Polars keeps the quotes of a cell that has a space before it."""
    printable = "".join(one if one.isprintable() else " " for one in unicodedata.normalize("NFC", word))
    is_quoted = len(printable) > 2 and printable[0] == printable[-1] == '"'
    return " ".join((printable[1:-1] if is_quoted else printable).split())


def _folded(word: str) -> str:
    return unicodedata.normalize("NFKC", _tidied(word)).casefold()


def _meaning_key(word: str) -> str:
    """A minus sign is kept, so that -1 is not read as 1."""
    return word if word.startswith("-") else plain_word(_tidied(word))
