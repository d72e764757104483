"""`ludolab metagame`."""

from typing import Annotated, Any

import typer

from ludolab.cli import options
from ludolab.cli.destination import Destination
from ludolab.cli.external import open_external
from ludolab.cli.output import progress_bar


@options.run_options()
def command(
    game: Annotated[
        str,
        typer.Argument(
            metavar="GAME",
            help="A rule file, a sheet, a bundled game, a log of matches, or a simulator's MODULE:NAME.",
        ),
    ],
    exact: Annotated[
        bool | None,
        typer.Option(
            "--exact/--estimate",
            help="Solve or refuse; or simulate without trying to solve. [default: solve if it can be done]",
            show_default=False,
        ),
    ] = None,
    max_states: Annotated[
        int, typer.Option(min=1, help="The most positions to list. Each takes up to 150 bytes.")
    ] = 40_000_000,
    tolerance: Annotated[
        float | None,
        typer.Option(help="With hidden information: the exploitability at which to stop. [default: 0.0001]"),
    ] = None,
    agent: Annotated[str, typer.Option(help="Who plays in an estimate.")] = "expert",
    episodes: Annotated[
        int | None,
        typer.Option(min=1, help="For each pair of materials in an estimate. [default: by --effort]"),
    ] = None,
    level: options.Levels = None,
    settings: options.Settings = None,
    out: options.Out = None,
    as_json: options.Json = False,
    **run: Any,
) -> None:
    """What will expert players converge on?"""
    from ludolab.api.metagame import metagame

    destination = Destination(out)
    loaded: Any = open_external(game, level, settings) or options.open_game(game, level, settings)
    with progress_bar() as progress:
        result = metagame(
            loaded,
            exact=exact,
            max_states=max_states,
            tolerance=tolerance,
            agent=agent,
            episodes=episodes,
            folder=out,
            progress=progress,
            **run,
        )
    destination.deliver(result, as_json)
