"""`ludolab replay`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ludolab.cli import options
from ludolab.cli.output import progress_bar, show
from ludolab.core.files import write_file


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A replay, as `evaluate --out` saves.")],
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER|GIF",
            help="A folder gets the GIF and a page to scrub through. [default: FILE.gif]",
        ),
    ] = None,
    zoom: Annotated[
        float | None, typer.Option(help="Close in on an avatar; 1 shows the whole board.")
    ] = None,
    follow: Annotated[int, typer.Option(metavar="SEAT", help="Whose avatar to follow, from 0.")] = 0,
    verify_only: Annotated[bool, typer.Option("--verify-only", help="Draw nothing.")] = False,
    as_json: options.Json = False,
) -> None:
    """Check that a replay plays out as recorded, and draw it as a GIF."""
    from ludolab.api.replay import replay

    playback = replay(file, zoom=zoom, follow=follow)
    target = out or file.with_name(file.name.removesuffix(".json") + ".gif")
    is_gif = target.suffix.lower() == ".gif"
    show(playback, as_json, None if verify_only or is_gif else target)
    if is_gif and not verify_only:
        with progress_bar() as progress:
            write_file(target, playback.gif(progress))
        print(f"\nSaved {target}", file=sys.stderr)
