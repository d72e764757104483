"""`ludolab check`"""

from typing import Annotated

import typer

from ludolab.cli import options
from ludolab.cli.output import print_json


def command(
    games: options.GameNames,
    level: options.Levels = None,
    settings: options.Settings = None,
    strict: Annotated[bool, typer.Option("--strict", help="Count warnings as errors.")] = False,
    lenient: options.Lenient = False,
    dialect: options.Dialect = None,
    as_json: options.Json = False,
) -> None:
    """Is it well formed? Lists every mistake, with its line and the way out."""
    from ludolab.api.checking import check

    values = options.parse_settings(settings)
    result = check(
        options.named_games(games), level=level, set=values, strict=strict, lenient=lenient, dialect=dialect
    )
    if as_json:
        print_json(result.to_json())
    else:
        print(result.summary(), flush=True)
    raise typer.Exit(0 if result.ok else 1)
