"""`ludolab simulate`."""

from typing import Annotated

import typer

from ludolab.arena.provenance import json_header
from ludolab.cli import options
from ludolab.cli.destination import Destination
from ludolab.cli.output import progress_bar
from ludolab.core.sharing import files_of


def command(
    game: options.GameName,
    agents: Annotated[str, typer.Option(help="One for each seat, with commas, or one for all.")] = "random",
    episodes: Annotated[int, typer.Option(min=1)] = 100,
    budget: options.Budget = 2000,
    max_ticks: options.MaxTicks = None,
    replays: Annotated[int, typer.Option(min=0, help="Save replays of the first so many episodes.")] = 0,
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
    from ludolab.api.simulation import episodes_summary, simulate
    from ludolab.arena.replay import replays as replays_of
    from ludolab.report.tables import table_file

    if replays and not out:
        raise typer.BadParameter("say where to save them, with --out FOLDER", param_hint="--replays")
    loaded = options.open_game(game, level, settings, lenient, dialect)
    names = [f"episodes.{table}", *(f"episode-{n}.replay.json" for n in range(min(replays, episodes)))]
    destination = Destination(out, *names, inputs=files_of(loaded.source), report=False)
    with progress_bar() as progress:
        played = simulate(
            loaded,
            agents,
            episodes=episodes,
            budget=budget,
            max_ticks=max_ticks,
            actions=replays > 0,
            seed=seed,
            workers=workers,
            cluster=cluster,
            progress=progress,
        )
    rows = played.drop("actions", strict=False)
    texts = [replay.text() for replay in replays_of(loaded, played.head(replays))] if replays else []
    destination.save(lambda _: dict(zip(names, [table_file(rows, table), *texts], strict=False)))
    if as_json:
        destination.show({**json_header(), "game": loaded.name, "seed": seed, "episodes": rows.to_dicts()})
    else:
        destination.show(episodes_summary(loaded, rows))
