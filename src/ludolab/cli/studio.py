"""`ludolab studio`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ludolab.cli import options
from ludolab.cli.output import print_json

Port = Annotated[
    int | None, typer.Option(min=0, max=65535, help="0 takes any free one. [default: 8642 if it is free]")
]
NoBrowser = Annotated[bool, typer.Option("--no-browser", help="Only print the address.")]


def command(
    folder: Annotated[Path, typer.Argument(help="Where your games are.")] = Path(),
    port: Port = None,
    no_browser: NoBrowser = False,
    as_json: options.Json = False,
) -> None:
    """Edit, play and evaluate a folder's games in the browser."""
    from ludolab.studio.server import serve

    serve(folder, port=port, browser=not no_browser, announce=lambda url: announce(url, as_json))


def announce(url: str, as_json: bool) -> None:
    if as_json:
        print_json({"url": url})
    else:
        print(f"The studio is at {url}\nCtrl-C stops it.")
    sys.stdout.flush()
