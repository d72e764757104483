"""`ludolab generate board`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ludolab.cli import options
from ludolab.cli.destination import Destination
from ludolab.cli.output import progress_bar
from ludolab.core.diagnostics import UsageError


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
        typer.Option("--weight", "--set", metavar="NAME=VALUE", help="Reweigh a heuristic; 0 removes it."),
    ] = None,
    fair: Annotated[bool, typer.Option("--fair", help="Aim at even wins, judged by play.")] = False,
    handicap: Annotated[
        float | None,
        typer.Option(help="Aim at this much under half the wins for the first seat, such as 0.2."),
    ] = None,
    episodes: Annotated[int, typer.Option(help="Games that confirm each board's fairness.")] = 1000,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="Write here; the same command resumes. [default: in ludolab-out]"
        ),
    ] = None,
    as_json: options.Json = False,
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
    out = out or Path("ludolab-out") / f"{Path(spec).stem}-boards"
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
            seed=seed,
            folder=out,
            workers=workers,
            cluster=cluster,
            progress=progress,
        )
    destination.save(boards.files_for)
    files = []
    if destination.folder:
        boards = boards.numbered_for(destination.folder.path)
        files = [str(destination.folder.path / name) for name in boards.board_files()]
    destination.show({"files": files, **boards.to_json()} if as_json else boards.summary())
