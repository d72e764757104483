"""The options that commands share."""

import contextlib
import inspect
import math
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ludolab.core.diagnostics import UsageError
from ludolab.core.files import MAX_TEXT_BYTES, Text
from ludolab.core.source import Value

if TYPE_CHECKING:
    from ludolab.core.game import Game


GameName = Annotated[str, typer.Argument(metavar="GAME", help="A rule file, or a bundled game's name.")]
GameNames = Annotated[
    list[str],
    typer.Argument(
        metavar="GAME...", help="Rule files, folders of them, bundled games, or - for standard input."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document instead of a summary.")]
Levels = Annotated[
    list[str] | None,
    typer.Option(
        "--level", metavar="FILE|N", help="A level; may be repeated. [default: all beside the game]"
    ),
]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change a parameter; may be repeated.")
]
Out = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="Write the report and its data here."),
]
SearchOut = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="Write here; the same command resumes. [default: in ludolab-out]"),
]
TableFormat = Annotated[Literal["csv", "parquet"], typer.Option(help="The format of the saved episodes.")]
Lenient = Annotated[bool, typer.Option("--lenient", help="Recover from VGDL mistakes as GVGAI does.")]
Dialect = Annotated[str | None, typer.Option(help="The VGDL dialect, where the file does not show it.")]
Agents = Annotated[
    str | None,
    typer.Option(
        metavar="A,B", help="Names, name@budget or module:name. [default: a set that suits the game]"
    ),
]
Episodes = Annotated[
    int | None,
    typer.Option(min=1, help="The size of every sample. [default: as many as --effort allows]"),
]
Seed = Annotated[int, typer.Option(help="Results depend on this alone.")]
Workers = Annotated[int | None, typer.Option(min=1, help="Threads to use. [default: every core]")]
_Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")]
_Budget = Annotated[int, typer.Option(min=1, help="Forward-model steps an agent may take for a move.")]
_MaxTicks = Annotated[
    int | None,
    typer.Option(min=1, help="Cut episodes short here. [default: 800, or the game's time-out if longer]"),
]
EffortName = Literal["quick", "default", "thorough"]
_Effort = Annotated[
    EffortName,
    typer.Option(help="Time against certainty: quick is rough, and thorough takes ten times as long."),
]
_RUN_OPTIONS = {
    "effort": (_Effort, "default"),
    "budget": (_Budget, 2000),
    "max_ticks": (_MaxTicks, None),
    "seed": (Seed, 0),
    "workers": (Workers, None),
    "cluster": (_Cluster, None),
}


def add_options(command: Callable[..., None], added: Mapping[str, tuple[Any, Any]]) -> None:
    """Show Typer more options, by annotation and default. The command takes them as `**` arguments."""
    own = [one for one in inspect.signature(command).parameters.values() if one.kind != one.VAR_KEYWORD]
    own += [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
        for name, (annotation, default) in added.items()
    ]
    command.__signature__ = inspect.Signature(own)  # type: ignore[attr-defined]
    command.__annotations__ = {one.name: one.annotation for one in own}


def run_options(*left_out: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """A decorator that gives a command the options that every run shares, as its `**run`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        add_options(command, {name: one for name, one in _RUN_OPTIONS.items() if name not in left_out})
        return command

    return decorate


def parse_value(text: str) -> Value:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    for number in (int, float):
        with contextlib.suppress(ValueError, OverflowError):
            if math.isfinite(value := number(text)):
                return value
    return text


def parse_settings(settings: list[str] | None) -> dict[str, Value]:
    values = {}
    for setting in settings or ():
        name, _, value = (part.strip() for part in setting.partition("="))
        if not name or not value:
            raise UsageError(f"--set takes NAME=VALUE, such as Archer.health=7, not {setting!r}")
        values[name] = parse_value(value)
    return values


def named_games(names: list[str]) -> list[str | Text]:
    """`GameNames`, with standard input read."""
    return [_standard_input() if name == "-" else name for name in names]


def _standard_input() -> Text:
    """It is checked later, like any text, so that its mistakes are listed among those of other games."""
    from ludolab.api.loading import STANDARD_INPUT

    return Text(STANDARD_INPUT, sys.stdin.buffer.read(MAX_TEXT_BYTES + 1).decode(errors="surrogateescape"))


def open_game(
    name: str,
    levels: list[str] | None = None,
    settings: list[str] | None = None,
    lenient: bool = False,
    dialect: str | None = None,
) -> "Game":
    """Load a game as the shared options describe it, and mention its warnings."""
    from ludolab.api.loading import load

    values = parse_settings(settings)
    game = load(name, level=levels, set=values, lenient=lenient, dialect=dialect)
    if (read_as := getattr(game, "dialect", "gvgai")) != "gvgai":
        print(f"{name}: read as the {read_as} dialect of VGDL.", file=sys.stderr)
    if game.warnings:
        print(f"{name}: {len(game.warnings)} warning(s); `ludolab check` shows them.", file=sys.stderr)
    return game
