"""Board search: the default against Nielsen and Scirea's genetic algorithm, and its cost on larger boards."""

import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

from ludolab.api.boards import Boards, generate_board
from ludolab.generation.boards.parser import load_spec
from ludolab.report.text import text_table

SEEDS = range(10)


def timed(spec: str | Path, **options: Any) -> tuple[Boards, float]:
    began = time.process_time()
    return generate_board(spec, workers=1, **options), time.process_time() - began


def evaluations_to_reach(result: Boards, fitness: float) -> float:
    curve = result.boards[0].curve
    reached = (count for count, best in zip(curve.evaluations, curve.best, strict=True) if best >= fitness)
    return next(reached, float("inf"))


def against_the_paper(name: str) -> None:
    timed(name, method="genetic", evaluations=150)  # compiles
    timed(name)
    paper = [timed(name, method="genetic", seed=seed) for seed in SEEDS]
    single = [timed(name, count=1, seed=seed) for seed in SEEDS]
    default = [timed(name, seed=seed) for seed in SEEDS]
    rows = []
    for title, runs in (("genetic", paper), ("default, one board", single), ("default", default)):
        fitness = [result.fitness for result, _ in runs]
        level = sum(ours >= theirs.fitness for ours, (theirs, _) in zip(fitness, paper, strict=True))
        spread = (f"{pick(fitness):.3f}" for pick in (min, median, max))
        seconds = f"{median(seconds for _, seconds in runs):.2f}"
        rows.append([title, f"{runs[0][0].evaluations:,}", seconds, *spread, f"{level} of {len(SEEDS)}"])
    print(
        text_table([name, "evaluations", "CPU s", "worst", "median", "best", "no lower than genetic"], rows)
    )
    needed = [
        evaluations_to_reach(ours, theirs.fitness)
        for (ours, _), (theirs, _) in zip(single, paper, strict=True)
    ]
    print(f"One run reaches that seed's genetic fitness in {median(needed):,.0f} evaluations", end=" ")
    print(f"(median; at worst {max(needed):,.0f}).\n")


def on_larger_boards(folder: Path) -> None:
    rules = "layer" + load_spec("siphon").text.content.partition("\nlayer")[2].replace(", C 6", "")
    rows = []
    for width, height in ((7, 5), (21, 17), (65, 57), (209, 177)):
        drawing = "\n".join("." * (width + row % 2) for row in range(height))
        (spec := folder / "large.board").write_text(f"board hex\n{drawing}\n{rules}")
        result, seconds = timed(spec, count=1)
        tiles = len(result.boards[0].board.tiles)
        rows.append([tiles, f"{result.evaluations:,}", f"{seconds:.2f}", f"{result.fitness:.3f}"])
    print(text_table(["tiles", "evaluations", "CPU s", "fitness"], rows))


def main() -> None:
    for name in ("siphon", "island"):
        against_the_paper(name)
    with tempfile.TemporaryDirectory() as folder:
        on_larger_boards(Path(folder))


if __name__ == "__main__":
    main()
