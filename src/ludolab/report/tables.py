"""Tables for a terminal, a page or a file."""

import io
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import polars as pl

from ludolab.measures.estimates import Estimate
from ludolab.report.text import text_table

TableFormat = Literal["csv", "parquet"]


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]  # texts, numbers and estimates
    caption: str = ""  # shown only on a page
    spec: str = ""  # the format of the numbers and estimates

    def text(self) -> str:
        cells = [[one if isinstance(one, str) else _cell(one, self.spec) for one in row] for row in self.rows]
        return text_table(self.header, cells)

    def html(self, *, fold: bool = False) -> str:
        from ludolab.report import page  # it imports Jinja, which a terminal does not need

        columns = [page.Column(title, self.spec) for title in self.header]
        return page.table(columns, self.rows, self.caption, fold=fold)


def _cell(figure: Any, spec: str) -> str:
    return figure.brief(spec) if isinstance(figure, Estimate) else format(figure, spec)


def table_file(table: pl.DataFrame, form: TableFormat = "csv") -> bytes:
    """In CSV, text that a spreadsheet would run as a formula gets a leading apostrophe."""
    stream = io.BytesIO()
    if form == "parquet":
        table.write_parquet(stream)
    else:
        table.with_columns(pl.col(pl.String).str.replace(r"^[=+\-@\t\r]", "'$0")).write_csv(stream)
    return stream.getvalue()
