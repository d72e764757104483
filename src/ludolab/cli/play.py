"""`ludolab play`."""

from pathlib import Path
from typing import Annotated

import typer

from ludolab.cli import options, studio


def command(
    game: options.GameName,
    levels: options.Levels = None,
    settings: options.Settings = None,
    lenient: options.Lenient = False,
    dialect: options.Dialect = None,
    seed: Annotated[int | None, typer.Option(help="For every game. [default: a new one each time]")] = None,
    port: studio.Port = None,
    no_browser: studio.NoBrowser = False,
    as_json: options.Json = False,
) -> None:
    """Play a game in the browser, yourself or against an agent."""
    from ludolab.studio.server import serve

    source = options.open_game(game, levels, settings, lenient, dialect).source
    folder = Path(game).parent  # of a bundled name: the current folder
    serve(
        folder,
        source,
        seed,
        port=port,
        browser=not no_browser,
        announce=lambda url: studio.announce(url, as_json),
    )
