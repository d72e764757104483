"""`ludolab simulate`."""

from typing import Annotated

import typer

from ludolab.cli import options
from ludolab.cli.output import progress_bar


def command(
    game: options.GameName,
    agents: Annotated[str, typer.Option(help="One for each seat, with commas, or one for all.")] = "random",
    episodes: Annotated[int, typer.Option(min=1)] = 100,
    budget: options.Budget = 2000,
    max_ticks: options.MaxTicks = None,
    level: options.Levels = None,
    settings: options.Settings = None,
    lenient: options.Lenient = False,
    dialect: options.Dialect = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    out: options.Out = None,
    table: options.TableFormat = "csv",
    as_json: options.Json = False,
) -> None:
    """Play episodes and tabulate them."""
    from ludolab.api.simulation import simulate

    loaded = options.open_game(game, level, settings, lenient, dialect)
    with progress_bar() as progress:
        played = simulate(
            loaded,
            agents,
            episodes=episodes,
            budget=budget,
            max_ticks=max_ticks,
            seed=seed,
            workers=workers,
            cluster=cluster,
            progress=progress,
        )
    print(played)
