"""`ludolab evaluate`."""

import os
import sys
from dataclasses import replace
from typing import Annotated, Any

import typer

from ludolab.cli import options
from ludolab.cli.destination import Destination
from ludolab.cli.output import progress_bar


@options.run_options("budget")
def command(
    games: options.GameNames,
    agents: options.Agents = None,
    estimate: Annotated[
        bool, typer.Option("--estimate", help="Judge even a small game by play alone.")
    ] = False,
    episodes: options.Episodes = None,
    budget: Annotated[
        int | None,
        typer.Option(min=1, help="Steps an agent may take for a move. [default: 2000; fewer if very costly]"),
    ] = None,
    require: Annotated[
        list[str] | None,
        typer.Option(metavar="CONDITION", help="Exit with 1 unless this holds, as in 'flaws<1'."),
    ] = None,
    level: options.Levels = None,
    settings: options.Settings = None,
    lenient: options.Lenient = False,
    dialect: options.Dialect = None,
    out: options.Out = None,
    table: options.TableFormat = "csv",
    as_json: options.Json = False,
    **run: Any,
) -> None:
    """Is it any good, and why? Several games are ranked, and with --out a stopped run resumes."""
    from ludolab.api.evaluation import evaluate
    from ludolab.api.loading import listed_games

    given = listed_games(options.named_games(games))
    paths = [str(game) for game in given if isinstance(game, str | os.PathLike)]
    extra = f"games.{table}" if len(given) > 1 else "best.replay.json"
    destination = Destination(out, f"episodes.{table}", extra, inputs=[*paths, *(level or ())])
    with progress_bar() as progress:
        evaluation = evaluate(
            given,
            agents,
            solve=not estimate,
            episodes=episodes,
            budget=budget,
            require=require or (),
            folder=out,
            progress=progress,
            level=level,
            set=options.parse_settings(settings),
            lenient=lenient,
            dialect=dialect,
            **run,
        )
    destination.deliver(replace(evaluation, table_format=table), as_json)
    if not (out or as_json):
        print("Add --out FOLDER for the report, with charts and a replay.", file=sys.stderr)
    raise typer.Exit(0 if evaluation.passed else 1)
