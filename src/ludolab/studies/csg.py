"""Kavanagh and Miller's Figure 1 and Table 2: where countering the meta leads, before and after a patch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from markupsafe import Markup

import ludolab
from ludolab.core.progress import Progress
from ludolab.report.charts import bars
from ludolab.report.metagame import chain_chart
from ludolab.studies.results import Block, Cell, Claim, Study, Table
from ludolab.studies.trials import TrialRunner

PAPER = (
    "Kavanagh and Miller (2019), Chained Strategy Generation: A Technique for Balancing Multiplayer Games "
    "Using Model Checking."
)
CONFIGURATIONS: dict[str, dict[str, float]] = {
    "former": {},  # Table 1, as the bundled duel has it
    "updated": {"Archer.health": 7, "Archer.accuracy": 0.9, "Rogue.execute": 5, "Rogue.accuracy": 0.6},
}
TABLE_2 = {
    "former": {"Knight": 0.497, "Archer": 0.404, "Wizard": 0.5, "Rogue": 0.602, "Healer": 0.497},
    "updated": {"Knight": 0.478, "Archer": 0.521, "Wizard": 0.484, "Rogue": 0.514, "Healer": 0.504},
}
_PRINTED_PRECISION = 0.0005

Solved = Mapping[str, Any]  # a metagame's JSON


@dataclass(frozen=True)
class Effort:
    """Nothing is sampled, so every effort is the same."""


EFFORTS = dict.fromkeys(("quick", "default", "full"), Effort())


def solve(changes: dict[str, float], progress: Progress) -> Any:
    return ludolab.metagame(ludolab.load("duel", set=changes), exact=True, workers=1, progress=progress)


def run(effort: Effort, runner: TrialRunner) -> Study:
    metagames = runner.map("Solving the duel", solve, list(CONFIGURATIONS.values()))
    solved = dict(zip(CONFIGURATIONS, metagames, strict=True))
    method = "Every figure is exact: all positions of the duel are solved, and nothing is sampled."
    sections: dict[str, list[Block]] = {
        "Figure 1: the chain of metas": [_chain(name, one) for name, one in solved.items()],
        "Table 2: each character's share of wins": _rates(solved),
    }
    counters = pl.DataFrame(
        {"configuration": name, "round": number, "pair": _initials(pair), "wins": value}
        for name, one in solved.items()
        for number, values in enumerate(one["chain"]["values"])
        for pair, value in zip(one["materials"], values, strict=True)
    )
    return Study("csg", PAPER, method, effort, runner.seed, _claims(solved), sections, counters)


def _claims(solved: Mapping[str, Solved]) -> list[Claim]:
    former, updated = solved["former"], solved["updated"]
    ranked = sorted(former["class_rates"], key=former["class_rates"].get)
    before, after = (np.ptp(list(one["class_rates"].values())) for one in (former, updated))
    gap = max(
        abs(solved[name]["class_rates"][character] - rate)
        for name, rates in TABLE_2.items()
        for character, rate in rates.items()
    )
    return [
        Claim(
            "Wizard-Rogue has a dominant strategy in the former configuration",
            former["chain"]["cycle"] == [["Wizard", "Rogue"]],
            _course(former),
        ),
        Claim(
            "the Archer is too weak and the Rogue too strong",
            (ranked[0], ranked[-1]) == ("Archer", "Rogue"),
            f"From weakest to strongest: {', '.join(ranked)}.",
        ),
        Claim(
            "after the update no strategy is dominant",
            updated["chain"]["outcome"] == "cycle",
            _course(updated),
        ),
        Claim(
            "the update evens out the characters",
            bool(after < before),
            f"The gap between the best and the worst falls from {before:.3f} to {after:.3f}.",
        ),
        Claim(
            "Table 2, to its three decimals",
            gap <= _PRINTED_PRECISION,
            f"The largest difference is {gap:.4f}. The authors' scripts depart a little from the paper: "
            "they lose one entry of each strategy a round, and leave some of the Archer's moves open.",
        ),
    ]


def _course(solved: Solved) -> str:
    cycle = " ".join(map(_initials, solved["chain"]["cycle"]))
    return f"After {solved['chain']['length']} rounds of countering, the metas that recur are: {cycle}."


def _initials(pair: list[str]) -> str:
    return "".join(name[0] for name in pair)


def _chain(name: str, solved: Solved) -> Markup:
    pairs, chain = solved["materials"], solved["chain"]
    metas, shorts = list(map(pairs.index, chain["metas"])), list(map(_initials, pairs))
    title = f"Each pair's best counter to the meta: {name}"
    return chain_chart(title, np.array(chain["values"]), metas, shorts, ["-".join(pair) for pair in pairs])


def _rates(solved: Mapping[str, Solved]) -> list[Block]:
    characters = list(TABLE_2["former"])
    rows = {
        who: {name: Cell(one["class_rates"][who], TABLE_2[name][who]) for name, one in solved.items()}
        | {f"{name}, optimal": Cell(one["minimax_class_rates"][who]) for name, one in solved.items()}
        for who in characters
    }
    note = (
        "The ten pairs meet with their final strategies, and a character's figure is the mean of its four "
        "pairs. The last two columns are for optimal play by both sides, which needs no tie-break."
    )
    series = {name: [one["class_rates"][who] for who in characters] for name, one in solved.items()}
    return [
        Table("Table 2", rows, ".3f", note),
        bars("Share of wins", characters, series, spec=".0%", reference=0.5),
    ]
