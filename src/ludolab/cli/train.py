"""`ludolab train`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from ludolab.cli import options
from ludolab.cli.destination import Destination
from ludolab.cli.output import progress_bar


def command(
    game: options.GameName,
    effort: Annotated[
        Literal["quick", "default", "thorough"],
        typer.Option(help="Each takes ten times as long as the one before."),
    ] = "default",
    start: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="Go on from this expert, as after an edit.")
    ] = None,
    probe: Annotated[
        bool, typer.Option("--probe", help="Measure what a new learner gains against it.")
    ] = False,
    level: options.Levels = None,
    settings: options.Settings = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    out: options.Out = None,
    as_json: options.Json = False,
) -> None:
    """Train a strong player for a strategy game."""
    from ludolab.agents.expert.cache import checkpoint_path
    from ludolab.api.training import FILE_NAME, as_expert, train

    destination = Destination(out, FILE_NAME, inputs=[start] if start else [])
    loaded, earlier = options.open_game(game, level, settings, False, None), as_expert(start)
    try:
        with progress_bar() as progress:
            trained = train(
                loaded,
                seed=seed,
                effort=effort,
                start=earlier,
                probe=probe,
                workers=workers,
                progress=progress,
            )
    except KeyboardInterrupt:
        if (checkpoint := checkpoint_path(loaded, seed, effort, earlier)).exists():
            print(f"\nThe last checkpoint is kept. Go on with: --from {checkpoint}", file=sys.stderr)
        raise
    destination.deliver(trained, as_json)
