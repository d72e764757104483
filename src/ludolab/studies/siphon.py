"""Nielsen and Scirea's genetic algorithm for boards: the size of its population, and each heuristic."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

import ludolab
from ludolab.api.boards import Genetic
from ludolab.core.progress import Progress
from ludolab.core.streams import child_seed
from ludolab.measures.estimates import Estimate, mean
from ludolab.report.charts import bars, lines
from ludolab.studies.results import Block, Cell, Claim, Study, Table
from ludolab.studies.trials import TrialRunner

PAPER = "Nielsen and Scirea, Balanced Map Generation using Genetic Algorithms in the Siphon Board-game."
TABLE_1 = {100: 1.72, 150: 1.755, 200: 1.75, 400: 1.655, 800: 1.58}  # best fitness by population
HEURISTICS = ("even", "symmetry", "rune-count", "mono-rune")
USUAL_POPULATION = 150
_NEARLY = 0.01


@dataclass(frozen=True)
class Effort:
    generations: int
    runs: int  # of each setting


EFFORTS = {"quick": Effort(2000, 4), "default": Effort(8000, 20), "full": Effort(8000, 100)}


class Setting(NamedTuple):
    population: int = USUAL_POPULATION
    without: str | None = None  # a heuristic


Runs = Mapping[Setting, Sequence[Any]]  # each run's best board, as JSON with its `fitness` and `curve`


def evolve(generations: int, trial: tuple[Setting, int], progress: Progress) -> Any:
    setting, seed = trial
    made = ludolab.generate_board(
        "siphon",
        method=Genetic(setting.population, generations),
        weights={setting.without: 0} if setting.without else None,
        seed=seed,
        workers=1,
        progress=progress,
    )
    return made.to_json()["boards"][0]


def run(effort: Effort, runner: TrialRunner) -> Study:
    settings = [*map(Setting, TABLE_1), *(Setting(without=name) for name in HEURISTICS)]
    orders = [(one, child_seed(runner.seed, str(one), n)) for one in settings for n in range(effort.runs)]
    boards = iter(runner.map("Evolving boards", functools.partial(evolve, effort.generations), orders))
    runs = {one: [next(boards) for _ in range(effort.runs)] for one in settings}
    method = (
        f"Each setting is run {effort.runs} times for {effort.generations:,} generations (the paper: 8,000). "
        "The paper prints neither its formulas nor its hero cards, so the heuristics are ludolab's reading "
        "of its words: compare the trends, and not the levels of fitness."
    )
    sections: dict[str, list[Block]] = {
        "Table 1: the size of the population": _populations(runs),
        "Figures 4 and 5: the course of evolution": _curves(runs),
        "Removing each heuristic": _removals(runs),
    }
    trials = pl.DataFrame(
        [{**one._asdict(), "fitness": run["fitness"], **run["scores"]} for one in runs for run in runs[one]],
        infer_schema_length=None,
    )
    return Study("siphon", PAPER, method, effort, runner.seed, _claims(runs), sections, trials)


def _fitness(runs: Runs, setting: Setting) -> Estimate:
    return mean([run["fitness"] for run in runs[setting]])


def _curve(runs: Runs, population: int, name: str) -> list[Estimate]:
    """The mean over runs, at each stretch of generations."""
    curves = [run["curve"][name] for run in runs[Setting(population)]]
    return [mean(heights) for heights in np.transpose(curves)]


def _claims(runs: Runs) -> list[Claim]:
    usual, largest = _fitness(runs, Setting()), _fitness(runs, Setting(800))
    legal = _curve(runs, 400, "met")[-1].clipped(0, 1)
    without = {name: _fitness(runs, Setting(without=name)) for name in HEURISTICS}
    best_removal = max(without, key=lambda name: without[name].value)
    return [
        Claim.above_zero(
            "the algorithm finds boards that meet the constraint",
            f"A fitness above 1 means that it is met. A population of 150 reaches {usual:.3f}.",
            usual.scaled(1, -1),
        ),
        Claim.above_zero(
            "a population of 150 does better than one of 800",
            f"They reach {usual:.3f} and {largest:.3f}.",
            usual - largest,
        ),
        Claim.above_zero(
            "a population of 400 rarely meets the constraint",
            f"In its last generations {legal:.0%} of the boards meet it.",
            legal.scaled(-1, 0.5),
        ),
        Claim.above_zero(
            "symmetry is the hardest heuristic to satisfy",
            f"Fitness is highest without {best_removal}: {without[best_removal]:.3f}.",
            *(without["symmetry"] - other for name, other in without.items() if name != "symmetry"),
        ),
    ]


def _populations(runs: Runs) -> list[Block]:
    rows = {
        f"population {size}": {
            "best fitness": Cell(_fitness(runs, Setting(size)), published),
            "meet the constraint": Cell(_curve(runs, size, "met")[-1].clipped(0, 1)),
            "plateau": Cell(mean([_plateau(run, size) for run in runs[Setting(size)]]).clipped(0, np.inf)),
        }
        for size, published in TABLE_1.items()
    }
    note = (
        "The share that meets the constraint is for the last generations. The plateau is the generation by "
        f"which the best board is within {_NEARLY} of the run's last; the paper puts it at 7,000 to 8,000."
    )
    return [Table("Table 1", rows, (".3f", ".0%", ".0f"), note)]


def _plateau(run: Any, population: int) -> float:
    reached = np.searchsorted(run["curve"]["best"], run["curve"]["best"][-1] - _NEARLY)
    return float(run["curve"]["evaluations"][reached] / population)


def _curves(runs: Runs) -> list[Block]:
    ends = runs[Setting()][0]["curve"]["evaluations"]
    generations = [evaluations / USUAL_POPULATION for evaluations in ends]
    fitness = {
        f"{name}, population {size}": _curve(runs, size, name)
        for size in (200, 400)
        for name in ("best", "mean")
    }
    legal = {
        f"population {size}": [share.clipped(0, 1).scaled(size) for share in _curve(runs, size, "met")]
        for size in (100, 200, 400)
    }
    return [
        lines("Best and mean fitness", generations, fitness, x_title="generation", spec=".2f"),
        lines("Boards that meet the constraint", generations, legal, x_title="generation", span=(0, 400)),
    ]


def _removals(runs: Runs) -> list[Block]:
    usual = _fitness(runs, Setting())
    gains = {name: _fitness(runs, Setting(without=name)) - usual for name in HEURISTICS}
    rows = {
        name: {
            "its score with all four": Cell(
                mean([run["scores"][name] for run in runs[Setting()]]).clipped(0, 1)
            ),
            "fitness without it": Cell(_fitness(runs, Setting(without=name))),
            "gain": Cell(gain),
        }
        for name, gain in gains.items()
    }
    note = "A population of 150. The paper's Table 2 prints settings where its text promises these figures."
    return [
        Table("Heuristics", rows, ".3f", note),
        bars("Fitness gained by removing a heuristic", HEURISTICS, {"gain": [*gains.values()]}, spec=".3f"),
    ]
