"""Tables as files."""

import io
from typing import Literal

import polars as pl

TableFormat = Literal["csv", "parquet"]


def table_file(table: pl.DataFrame, form: TableFormat = "csv") -> bytes:
    """In CSV, text that a spreadsheet would run as a formula gets a leading apostrophe."""
    stream = io.BytesIO()
    if form == "parquet":
        table.write_parquet(stream)
    else:
        table.with_columns(pl.col(pl.String).str.replace(r"^[=+\-@\t\r]", "'$0")).write_csv(stream)
    return stream.getvalue()
