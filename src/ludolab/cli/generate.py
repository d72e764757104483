"""`ludolab generate`."""

import itertools
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ludolab.api.saving import OutputFolder
from ludolab.cli import options
from ludolab.cli.destination import Destination
from ludolab.cli.output import progress_bar
from ludolab.core.diagnostics import UsageError
from ludolab.core.path_privacy import files_of

if TYPE_CHECKING:
    from ludolab.api.generate_common import Generated

app = typer.Typer(help="Make new games, levels and boards.", no_args_is_help=True)

_DEFAULT_OUT = Path("ludolab-out")
Evaluations = Annotated[int | None, typer.Option(min=1, help="Try at most this many candidates.")]
Seconds = Annotated[float | None, typer.Option(help="Search for about this long.")]
Table = Annotated[Literal["csv", "parquet"], typer.Option(help="The format of the table of candidates.")]


@app.command()
@options.run_options()
def game(
    origins: Annotated[
        list[str] | None,
        typer.Option(
            "--from", metavar="GAME", help="Start from this game, or folder of games; may be repeated."
        ),
    ] = None,
    method: Annotated[
        Literal["mutate", "random", "evolve"] | None,
        typer.Option(help="[default: mutate with --from, else random]"),
    ] = None,
    count: Annotated[int | None, typer.Option(min=1, help="Games to make. [default: 10; evolve: 5]")] = None,
    evaluations: Evaluations = None,
    seconds: Seconds = None,
    fitness: Annotated[
        str | None, typer.Option(metavar="FIGURE|MODULE:NAME", help="What evolution maximises.")
    ] = None,
    descriptor: Annotated[
        list[str] | None,
        typer.Option(metavar="FIGURE|MODULE:NAME", help="What its games should vary in; may be repeated."),
    ] = None,
    agents: options.Agents = None,
    level: options.Levels = None,
    settings: options.Settings = None,
    dialect: options.Dialect = None,
    out: options.SearchOut = None,
    table: Table = "csv",
    as_json: options.Json = False,
    **run: Any,
) -> None:
    """Mutants of a game, random games, or games evolved to reward skill."""
    from ludolab.api.games import generate_games
    from ludolab.api.loading import listed_games, read_source

    if (level or settings or dialect) and not origins:
        raise UsageError("--level, --set and --dialect describe the game given with --from")
    values = options.parse_settings(settings)
    given = listed_games(options.named_games(origins)) if origins else []
    sources = [read_source(game, level=level, set=values, dialect=dialect) for game in given]
    out = out or _DEFAULT_OUT / (f"{sources[0].name}-games" if len(sources) == 1 else "games")
    destination = Destination(out, f"candidates.{table}", inputs=itertools.chain(*map(files_of, sources)))
    with progress_bar() as progress:
        games = generate_games(
            sources,
            method=method,
            count=count,
            evaluations=evaluations,
            seconds=seconds,
            fitness=fitness,
            descriptors=descriptor or (),
            agents=agents or (),
            folder=out,
            progress=progress,
            **run,
        )
    _deliver(replace(games, table_format=table), destination, as_json)


@app.command()
@options.run_options()
def level(
    game: options.GameName,
    count: Annotated[
        int | None, typer.Option(min=1, help="Levels to make. [default: 10; fair ones: 3]")
    ] = None,
    size: Annotated[
        str | None, typer.Option(metavar="COLUMNSxROWS", help="As in 20x12. [default: as the game's own]")
    ] = None,
    difficulty: Annotated[
        float | None, typer.Option(help="From 0 (anyone wins) to 1 (no agent does).")
    ] = None,
    fair: Annotated[
        bool | None,
        typer.Option("--fair/--no-fair", help="Aim at even wins. [default: with several players]"),
    ] = None,
    agents: options.Agents = None,
    episodes: Annotated[int | None, typer.Option(min=1, help="For each agent, to confirm a level.")] = None,
    evaluations: Evaluations = None,
    seconds: Seconds = None,
    level: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE|N", help="An example level; may be repeated. [default: all]"),
    ] = None,
    settings: options.Settings = None,
    lenient: options.Lenient = False,
    dialect: options.Dialect = None,
    out: options.SearchOut = None,
    table: Table = "csv",
    as_json: options.Json = False,
    **run: Any,
) -> None:
    """Levels that can be won, each with its replay; or fair maps for a strategy game."""
    from ludolab.api.levels import game_copy, generate_levels
    from ludolab.api.loading import read_source
    from ludolab.generation.candidates import fingerprint

    values = options.parse_settings(settings)
    source = read_source(game, level=level, set=values, lenient=lenient, dialect=dialect)
    out = out or _DEFAULT_OUT / f"{source.name}-levels-{fingerprint(source)}"
    destination = Destination(out, f"candidates.{table}", inputs=files_of(source))
    OutputFolder(out).check(game_copy(source, out))
    with progress_bar() as progress:
        levels = generate_levels(
            source,
            count=count,
            size=None if size is None else _parse_size(size),
            difficulty=difficulty,
            fair=fair,
            agents=agents or (),
            episodes=episodes,
            evaluations=evaluations,
            seconds=seconds,
            folder=out,
            progress=progress,
            **run,
        )
    _deliver(replace(levels, table_format=table), destination, as_json)


@app.command()
@options.run_options("budget", "max_ticks")
def board(
    spec: Annotated[str, typer.Argument(metavar="SPEC", help="A specification's file, or siphon or island.")],
    count: Annotated[int | None, typer.Option(help="Boards to make. [default: 4; genetic: 1]")] = None,
    method: Annotated[
        Literal["annealing", "genetic"], typer.Option(help="Genetic is Nielsen and Scirea's algorithm.")
    ] = "annealing",
    population: Annotated[int | None, typer.Option(help="For the genetic method. [default: 150]")] = None,
    generations: Annotated[int | None, typer.Option(help="For the genetic method. [default: 8000]")] = None,
    evaluations: Annotated[int | None, typer.Option(help="Boards to score in all.")] = None,
    seconds: Annotated[float | None, typer.Option(help="Search this long, and keep the best.")] = None,
    heuristic: Annotated[
        list[str] | None,
        typer.Option(metavar="MODULE:NAME", help="A heuristic of your own; may be repeated."),
    ] = None,
    weight: Annotated[
        list[str] | None,
        typer.Option(
            "--weight", "--set", metavar="NAME=VALUE", help="Set a heuristic's weight; 0 removes it."
        ),
    ] = None,
    fair: Annotated[bool, typer.Option("--fair", help="Aim at even wins, judged by play.")] = False,
    handicap: Annotated[
        float | None,
        typer.Option(help="Aim at this much under half the wins for the first seat, such as 0.2."),
    ] = None,
    episodes: Annotated[int, typer.Option(help="Games that confirm each board's fairness.")] = 1000,
    out: options.SearchOut = None,
    as_json: options.Json = False,
    **run: Any,
) -> None:
    """Place pieces on a board so as to meet a specification."""
    from ludolab.agents.importing import import_callable
    from ludolab.api.boards import Genetic, generate_board

    sizes = {"population": population, "generations": generations}
    given = {name: size for name, size in sizes.items() if size is not None}
    if given and method != "genetic":
        raise UsageError(f"--{next(iter(given))} goes with --method genetic")
    if generations and evaluations:
        raise UsageError("give --generations or --evaluations, not both")
    out = out or _DEFAULT_OUT / f"{Path(spec).stem}-boards"
    destination = Destination(out)
    with progress_bar() as progress:
        boards = generate_board(
            spec,
            count=count,
            method=Genetic(**given) if method == "genetic" else method,
            evaluations=evaluations,
            seconds=seconds,
            heuristics={
                text.rpartition(":")[2]: import_callable(text, Path.cwd()) for text in heuristic or ()
            },
            weights=options.parse_settings(weight),  # type: ignore[arg-type]
            fair=fair,
            handicap=handicap,
            episodes=episodes,
            folder=out,
            progress=progress,
            **run,
        )
    _deliver(boards, destination, as_json)


def _parse_size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d{1,9})\s*(?:[xX×,]\s*(\d{1,9})\s*)?", text)
    if not found:
        raise UsageError(f"--size takes COLUMNSxROWS, such as 20x12, not {text!r}")
    return int(found[1]), int(found[2] or found[1])


def _deliver(made: "Generated", destination: Destination, as_json: bool) -> None:
    from ludolab.api.generate_common import Playable

    destination.save(made.files_for)
    files, resumed = [], ""
    if destination.folder:
        made = made.numbered_for(destination.folder.path)
        files = [str(destination.folder.path / name) for name in made.texts]
    if isinstance(made, Playable) and made.recalled:
        resumed = f"Resumed: {made.recalled:,} of {len(made.candidates):,} trials were stored."
    destination.show({"files": files, **made.to_json()} if as_json else made.summary(), resumed)
