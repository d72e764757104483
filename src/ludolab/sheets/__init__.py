"""Stats from spreadsheets. A sheet is turned into plain SGDL tables when a game is read.

One rule holds throughout: every row and column is used, or is plainly not a stat, or is asked about.
"""

from ludolab.core.source import Source

SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm")
OTHER_SUFFIXES = (".xls", ".xlsb", ".ods", ".numbers")  # recognised only to say how to convert them
MOST_JUDGED = 256  # classes, by a command that plays every pair of them


def notes(source: Source) -> list[str]:
    """What was read, assumed and left out, in a game that comes from a sheet."""
    return list(source.options.get("sheets", {}).get("notes", ()))


def unmeasured(source: Source) -> dict[str, str]:
    """The classes whose worth a sheet's fight cannot measure, each with the reason."""
    return dict(source.options.get("sheets", {}).get("unmeasured", {}))
