"""`ludolab balance`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ludolab.cli import options
from ludolab.cli.destination import Destination
from ludolab.cli.external import open_simulator
from ludolab.cli.output import progress_bar
from ludolab.core.diagnostics import UsageError


def _repeated(metavar: str, told: str) -> Any:
    return typer.Option(metavar=metavar, help=f"{told}; may be repeated.")


@options.run_options()
def command(
    game: Annotated[
        str,
        typer.Argument(
            metavar="GAME", help="A rule file, a sheet, a bundled game, or a simulator's MODULE:NAME."
        ),
    ],
    target: Annotated[
        list[str] | None,
        _repeated("METRIC<BOUND", "Such as 'seat_advantage<0.05', 'length=20..30' or 'default'"),
    ] = None,
    goal: Annotated[
        str | None, typer.Option(metavar="MODULE:NAME", help="A function of a game: how far off it is, or 0.")
    ] = None,
    tolerance: Annotated[
        float | None, typer.Option(help="How far from even a share may lie. [default: 0.015 to 0.05]")
    ] = None,
    max_changes: Annotated[
        int | None, typer.Option(min=1, help="[default: 6, or more if over 6 targets are missed]")
    ] = None,
    vary: Annotated[
        list[str] | None, _repeated("PATTERN", "Change only these, as in Tank, cost or 'damage.*'")
    ] = None,
    lock: Annotated[list[str] | None, _repeated("PATTERN", "Never change these")] = None,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Evolve whole unit sets instead.")
    ] = False,
    maximise: Annotated[
        list[str] | None, _repeated("METRIC|MODULE:NAME", "What evolution aims at, by default balance")
    ] = None,
    exact: Annotated[
        bool | None,
        typer.Option(
            "--exact/--estimate",
            help="Solve or refuse; or always play. [default: solve if small]",
            show_default=False,
        ),
    ] = None,
    agents: Annotated[
        str | None, typer.Option(metavar="A,B", help="One to search with, and one to check the answer.")
    ] = None,
    episodes: Annotated[
        int | None, typer.Option(min=1, help="For each candidate. Close ones get more.")
    ] = None,
    evaluations: Annotated[int | None, typer.Option(min=1, help="Try this many candidates.")] = None,
    seconds: Annotated[
        float | None, typer.Option(help="Search for about this long, and then confirm.")
    ] = None,
    level: options.Levels = None,
    settings: options.Settings = None,
    lenient: options.Lenient = False,
    dialect: options.Dialect = None,
    out: options.SearchOut = None,
    as_json: options.Json = False,
    **run: Any,
) -> None:
    """What is the smallest change that fixes it?"""
    from ludolab.api.balance import BalanceReport, balance
    from ludolab.api.unit_sets import UnitSets, evolve_units

    evolving = from_scratch or bool(maximise)
    if evolving and any(one is not None for one in (target, goal, tolerance, max_changes, exact)):
        raise UsageError(
            "evolution takes --maximise, not --target, --goal, --tolerance, --max-changes or --exact"
        )
    simulator = open_simulator(game, level, settings)
    if simulator and evolving:
        raise UsageError("--from-scratch and --maximise need a game's rules, and cannot take a simulator")
    loaded: Any = simulator or options.open_game(game, level, settings, lenient, dialect)
    out = out or Path("ludolab-out") / f"{loaded.name}-{'units' if evolving else 'balance'}"
    destination = Destination(out)
    result: BalanceReport | UnitSets
    with progress_bar() as progress:
        shared: dict[str, Any] = {
            "vary": vary or (),
            "lock": lock or (),
            "agents": agents or (),
            "episodes": episodes,
            "evaluations": evaluations,
            "seconds": seconds,
            "folder": out,
            "progress": progress,
            **run,
        }
        if evolving:
            result = evolve_units(loaded, maximise or "balance", **shared)
        else:
            result = balance(
                loaded,
                target or (),
                goal=goal,
                tolerance=tolerance,
                max_changes=max_changes,
                exact=exact,
                **shared,
            )
    destination.save(result.files_for)
    files, where = destination.written, ""
    if files and result.changes:
        changed = ", ".join(path.name for path in files if path.parent == files[0].parent)
        where = f"The {'new values are' if simulator else 'changed game is'} in {files[0].parent}: {changed}"
    data = {**result.to_json(), "files": list(map(str, files))}
    destination.show(data if as_json else result.summary(), where)
