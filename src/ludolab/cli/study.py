"""`ludolab study`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from ludolab.cli import options
from ludolab.cli.destination import Destination
from ludolab.cli.output import progress_bar
from ludolab.core.diagnostics import UsageError


@options.run_options("budget", "max_ticks", "effort")
def command(
    name: Annotated[Literal["profiles", "sgdl", "csg", "siphon"], typer.Argument(help="Which paper's.")],
    quick: Annotated[bool, typer.Option("--quick", help="A small sample, in under a minute.")] = False,
    full: Annotated[
        bool, typer.Option("--full", help="The paper's own effort: for profiles and sgdl, use a cluster.")
    ] = False,
    effort: Annotated[
        options.EffortName, typer.Option(help="The same as --quick, neither, or --full.")
    ] = "default",
    games: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="For profiles: a GVGAI checkout, or a folder of VGDL games. [default: the bundled games]",
        ),
    ] = None,
    out: options.SearchOut = None,
    as_json: options.Json = False,
    **run: Any,
) -> None:
    """Rerun a paper's experiment, and set our figures beside its own."""
    from ludolab.studies import study

    quick, full = quick or effort == "quick", full or effort == "thorough"
    if quick and full:
        raise UsageError("give --quick or --full, not both")
    size = "quick" if quick else "full" if full else "default"
    out = out or Path("ludolab-out") / f"study-{name}-{size}".removesuffix("-default")
    destination = Destination(out, "trials.csv")
    with progress_bar() as progress:
        result = study(name, size, games=games, folder=out, progress=progress, **run)
    destination.deliver(result, as_json)
