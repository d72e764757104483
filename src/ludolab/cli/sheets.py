"""The options that say how to read a spreadsheet. Every command that takes a game has them."""

import functools
import inspect
import shlex
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer

from ludolab.cli.options import add_options
from ludolab.core.diagnostics import UsageError
from ludolab.sheets import MOST_JUDGED, SUFFIXES
from ludolab.sheets.options import REPEATED, Sheet

_GAME_ARGUMENTS = ("game", "games", "old", "new", "start_from")
_PLAY_EVERY_PAIR = ("metagame", "balance")
_OPTIONS = {
    "ignore": ("NAMES", "leave out these columns, rows or tabs"),
    "column": ("HEADING=ROLE", "what a column means, as in Mag=damage, Reload=cooldown/1000 or Deck1=side_a"),
    "row": ("NAME=class|limit", "what a doubtful row is"),
    "only": ("NAMES", "keep only these classes"),
    "where": ("TEST", "keep the classes that pass, as in Tier=1 or 'Cost<=200'"),
    "chart": ("FILE", "a further file with a chart of damage types"),
    "tab": ("NAME", "the tab that holds the classes"),
    "take": ("first|last", "which number counts in a cell such as 700/800"),
    "decimal": ("point|comma", "the decimal mark"),
    "skip": ("unreadable", "leave out the rows that have a mistake"),
}


def with_sheet_options(name: str, command: Callable[..., None]) -> Callable[..., None]:
    """The command with those options added. It then gets each sheet as a `Sheet` that holds them."""
    if inspect.signature(command).parameters.keys().isdisjoint(_GAME_ARGUMENTS):
        return command

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        chosen = {option: value for option in _OPTIONS if (value := arguments.pop(f"sheet_{option}"))}
        typed, sheets = shlex.join(["ludolab", *sys.argv[1:]]), list[Sheet]()

        def as_sheet(given: Any) -> Any:
            if isinstance(given, list):
                return list(map(as_sheet, given))
            if not (isinstance(given, str) and given.lower().endswith((*SUFFIXES, ".parquet"))):
                return given
            most = MOST_JUDGED if name in _PLAY_EVERY_PAIR else None
            sheets.append(Sheet(given, **chosen, command=typed, most_classes=most))
            return sheets[-1]

        arguments |= {key: as_sheet(arguments[key]) for key in _GAME_ARGUMENTS if key in arguments}
        if chosen and not sheets:
            option = next(iter(chosen))
            raise UsageError(
                f'--{option} is for a sheet. In a rule file, write: stats from "FILE" {option} "..."'
            )
        if len(sheets) == 1 and name not in ("check", "new") and len(arguments.get("games", ())) <= 1:
            from ludolab.sheets.log_columns import is_match_log
            from ludolab.sheets.roster import read_roster

            if not (name == "metagame" and is_match_log(sheets[0])):
                read_roster(sheets[0])  # any questions come at once, and not after the engine's slow imports
        command(**arguments)

    added = {}
    for option, (metavar, text) in _OPTIONS.items():
        flag = typer.Option(f"--{option}", metavar=metavar, help=f"For a sheet: {text}.")
        added[f"sheet_{option}"] = (
            Annotated[list[str] | None if option in REPEATED else str | None, flag],
            None,
        )
    add_options(run, added)
    return run
