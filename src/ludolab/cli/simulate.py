"""`ludolab simulate`."""

from typing import Annotated, Any

import typer

from ludolab.arena.provenance import json_header
from ludolab.cli import options
from ludolab.cli.destination import Destination
from ludolab.cli.output import progress_bar
from ludolab.core.path_privacy import files_of


@options.run_options()
def command(
    game: options.GameName,
    agents: Annotated[str, typer.Option(help="One for each seat, with commas, or one for all.")] = "random",
    episodes: Annotated[int, typer.Option(min=1)] = 100,
    replays: Annotated[int, typer.Option(min=0, help="Save replays of the first so many episodes.")] = 0,
    level: options.Levels = None,
    settings: options.Settings = None,
    lenient: options.Lenient = False,
    dialect: options.Dialect = None,
    out: options.Out = None,
    table: options.TableFormat = "csv",
    as_json: options.Json = False,
    **run: Any,
) -> None:
    """Play episodes and tabulate them."""
    from ludolab.api.simulation import simulate
    from ludolab.arena.replay import replays as replays_of
    from ludolab.report.simulation import episodes_summary
    from ludolab.report.tables import table_file

    if replays and not out:
        raise typer.BadParameter("say where to save them, with --out FOLDER", param_hint="--replays")
    loaded = options.open_game(game, level, settings, lenient, dialect)
    names = [f"episodes.{table}", *(f"episode-{n}.replay.json" for n in range(min(replays, episodes)))]
    destination = Destination(out, *names, inputs=files_of(loaded.source), report=False)
    with progress_bar() as progress:
        played = simulate(loaded, agents, episodes=episodes, actions=replays > 0, progress=progress, **run)
    rows = played.drop("actions", strict=False)
    texts = [replay.text() for replay in replays_of(loaded, played.head(replays))] if replays else []
    destination.save(lambda _: dict(zip(names, [table_file(rows, table), *texts], strict=False)))
    if as_json:
        destination.show(
            {**json_header(), "game": loaded.name, "seed": run["seed"], "episodes": rows.to_dicts()}
        )
    else:
        destination.show(episodes_summary(loaded, rows))
