"""`ludolab replay`."""

from pathlib import Path
from typing import Annotated

import typer

from ludolab.api.saving import OutputFolder
from ludolab.cli import options
from ludolab.cli.destination import Destination, moved_note
from ludolab.cli.output import progress_bar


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
    seat: Annotated[
        int | None, typer.Option(help="Show only what this seat, from 0, may see. [default: reveal all]")
    ] = None,
    verify_only: Annotated[bool, typer.Option("--verify-only", help="Draw nothing.")] = False,
    as_json: options.Json = False,
) -> None:
    """Check that a replay plays out as recorded, and draw it as a GIF."""
    from ludolab.api.replay import replay

    playback = replay(file, zoom=zoom, follow=follow, seat=seat)
    ending = ".gif" if seat is None else f".seat-{seat}.gif"
    target = out or file.with_name(file.name.removesuffix(".json") + ending)
    if verify_only or target.suffix.lower() != ".gif":
        Destination(None if verify_only else target, "replay.gif").deliver(playback, as_json)
        return
    folder = OutputFolder(target.parent, [file])
    with progress_bar() as progress:
        folder.write({target.name: playback.gif(progress)})
    answer = playback.to_json() if as_json else playback.summary()
    Destination(None).show(answer, moved_note(folder), f"Saved {target}")
