"""The `ludolab` command: a thin shell over the public functions."""

import atexit
import gc
import importlib
import io
import json
import os
import sys
from typing import Annotated

import typer

from ludolab import __version__
from ludolab.cli.sheets import with_sheet_options
from ludolab.core.diagnostics import InputError, LudolabError, UsageError

# Each command is the function `command`, or the Typer group `app`, of the module that it names.
_COMMANDS = (
    *("evaluate", "check", "simulate", "metagame", "balance", "compare", "generate", "train"),
    *("replay", "play", "studio", "list", "new", "study"),
)
_INTERRUPTED = 130


def _print_version(asked: bool) -> None:
    if asked:
        print(f"ludolab {__version__}")
        raise typer.Exit


def _global_options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the release.")
    ] = False,
) -> None:
    """Typer reads the options that come before a command from this signature."""


def _application() -> typer.Typer:
    app = typer.Typer(
        help="Write a game's rules as text. Learn whether it rewards skill, whether it is balanced, "
        "and what to change.",
        callback=_global_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for name in _COMMANDS:
        module = importlib.import_module(f"ludolab.cli.{name}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command(name)(with_sheet_options(name, module.command))
    return app


def main() -> None:
    # Imports make many objects and little garbage: searching them often would add a third to a short command.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack the letters of a user's names
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _application()(prog_name="ludolab")
    except SystemExit as stop:
        if stop.code == _INTERRUPTED:
            sys.stdout.flush()
            os._exit(_INTERRUPTED)  # a normal exit would wait for any thread that is still compiling
        raise
    except LudolabError as error:
        located = isinstance(error, InputError)
        print(error if located else f"error: {error}", file=sys.stderr)
        if "--json" in sys.argv:
            found = [one.to_json() for one in error.diagnostics] if isinstance(error, InputError) else []
            print(json.dumps({"error": str(error), "diagnostics": found}))
        sys.exit(2 if isinstance(error, UsageError) else 1)
