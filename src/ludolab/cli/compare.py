"""`ludolab compare`."""

from typing import Annotated, Any

import typer

from ludolab.cli import options
from ludolab.cli.destination import Destination
from ludolab.cli.external import open_simulator
from ludolab.cli.output import progress_bar


@options.run_options()
def command(
    old: Annotated[str, typer.Argument(help="The game before the edit.")],
    new: Annotated[str, typer.Argument(help="The game after it. --set changes this one only.")],
    agents: options.Agents = None,
    episodes: options.Episodes = None,
    level: options.Levels = None,
    settings: options.Settings = None,
    lenient: options.Lenient = False,
    dialect: options.Dialect = None,
    new_seed: Annotated[int | None, typer.Option(help="Play the new game on other seeds.")] = None,
    out: options.Out = None,
    as_json: options.Json = False,
    **run: Any,
) -> None:
    """What did my edit do?"""
    from ludolab.api.compare import compare

    destination = Destination(out)
    before: Any = open_simulator(old, level, None) or options.open_game(old, level, None, lenient, dialect)
    after: Any = open_simulator(new, level, settings) or options.open_game(
        new, level, settings, lenient, dialect
    )
    with progress_bar() as progress:
        comparison = compare(
            before,
            after,
            agents,
            episodes=episodes,
            new_seed=new_seed,
            folder=out,
            progress=progress,
            **run,
        )
    destination.deliver(comparison, as_json)
