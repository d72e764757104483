"""`ludolab new`."""

from pathlib import Path
from typing import Annotated

import typer

from ludolab.cli import options
from ludolab.cli.output import print_json


def command(
    name: Annotated[str, typer.Argument(help="The new game's name or path.")],
    start_from: Annotated[
        str | None,
        typer.Option("--from", metavar="GAME", help="The bundled game to copy, or a sheet. [default: NAME]"),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where to put it.")] = Path(),
    as_json: options.Json = False,
) -> None:
    """Start a game of your own from a copy of a bundled one."""
    from ludolab.api.bundled import new_game

    files = new_game(out / name, start_from)
    if as_json:
        print_json({"files": list(map(str, files))})
    else:
        print(*(f"Wrote {file}" for file in files), f"\nEdit it, then: ludolab evaluate {files[0]}", sep="\n")
