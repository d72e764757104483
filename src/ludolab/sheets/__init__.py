"""Stats from spreadsheets. A sheet is turned into plain SGDL tables when a game is read."""

from ludolab.core.source import Source

SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm")
OTHER_SUFFIXES = (".xls", ".xlsb", ".ods", ".numbers")  # recognised only to say how to convert them
# In order of preference.
PRICE_HEADINGS = ("cost", "price", "unit_cost", "point_cost", "gold_cost", "points", "pts", "gold")


def notes(source: Source) -> list[str]:
    """What was assumed and what was ignored, in a game that comes from a sheet."""
    return list(source.options.get("sheets", {}).get("notes", ()))
