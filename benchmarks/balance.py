"""Balancing: the search against random search and Optuna's TPE, at equal evaluations.

With the argument `duel`, `crps` or `tactics`, it times the default run on that game instead.
"""

import sys
import time
from collections.abc import Callable
from statistics import median

import numpy as np
import optuna

import ludolab
from ludolab.api.balance import Balance
from ludolab.api.unit_sets import evolve_units
from ludolab.balancing.base_evaluator import Trial
from ludolab.balancing.goal import Estimates
from ludolab.balancing.parameters import Changes, Tunable
from ludolab.balancing.proposer import USUAL_CHANGES
from ludolab.core.game import Game
from ludolab.core.progress import Progress
from ludolab.report.text import text_table
from ludolab.solvers.limits import NotEnumerable

SEEDS = range(10)
EVALUATIONS = 150
CLASSES = ("Knight", "Archer", "Wizard", "Rogue", "Healer")
REACH = 0.7  # the peers may halve or double a constant


def unseen_duel(seed: int) -> Game:
    """Random stats, with little health so that it is quick to solve."""
    draw, values = np.random.default_rng(seed), {"Rogue.execute": 3, "Healer.heal": 1}
    for name in CLASSES:
        values[f"{name}.health"] = int(draw.integers(4, 7))
        values[f"{name}.accuracy"] = int(draw.integers(50, 90)) / 100
        values[f"{name}.damage"] = int(draw.integers(2, 4))
    return ludolab.load("duel", set=values)


def as_changes(params: list[Tunable], shifts: list[float]) -> Changes:
    """The six largest of a shift for each parameter, on their steps."""
    largest = sorted(zip(params, shifts, strict=True), key=lambda pair: -abs(pair[1]))[:USUAL_CHANGES]
    new = (
        (param, param.choices[abs(param.shifts(param.choices) - shift).argmin()]) for param, shift in largest
    )
    return {param.name: value for param, value in new if value != param.value}


def farthest(estimates: Estimates) -> float:
    return max(abs(estimates[f"rate.{name}"].value - 0.5) for name in CLASSES)


def peer(ours: Balance, sampler: optuna.samplers.BaseSampler) -> tuple[bool, float]:
    """Whether it met the goal, and its best balance. It need not care how large its changes are."""
    goal, found = ours.result.goal, [ours.result.before.estimates]
    params = [
        Tunable(one.name, one.value, one.choices) for one in ours.evaluator.game.parameters if one.choices
    ]

    def imbalance(trial: optuna.Trial) -> float:
        # Cubing makes most shifts small, as good changes are.
        shifts = [REACH * trial.suggest_float(param.name, -1, 1) ** 3 for param in params]
        found.append(ours.evaluator(Trial(as_changes(params, shifts)), Progress()))
        return float(goal.imbalance(goal.values(found[-1])))

    optuna.create_study(sampler=sampler).optimize(imbalance, EVALUATIONS, catch=NotEnumerable)
    return any(not goal.missed(estimates) for estimates in found), min(map(farthest, found))


def against_peers() -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    runs: dict[str, list[tuple[bool, float]]] = {"ludolab": [], "random search": [], "Optuna TPE": []}
    for seed in SEEDS:
        ours = ludolab.balance(unseen_duel(seed), evaluations=EVALUATIONS, workers=1)
        fixes = (ours.result.best, *ours.result.alternatives)
        runs["ludolab"].append((ours.met, min(farthest(fix.estimates) for fix in fixes)))
        runs["random search"].append(peer(ours, optuna.samplers.RandomSampler(seed)))
        runs["Optuna TPE"].append(peer(ours, optuna.samplers.TPESampler(seed=seed)))
    rows = [
        [
            name,
            f"{sum(met for met, _ in own)} of {len(SEEDS)}",
            *(f"{pick([miss for _, miss in own]):.4f}" for pick in (median, max)),
            sum(mine[1] < theirs[1] for mine, theirs in zip(runs["ludolab"], own, strict=True)) or "",
        ]
        for name, own in runs.items()
    ]
    header = [f"{EVALUATIONS} evaluations", "goal met", "median miss", "worst miss", "ludolab is closer in"]
    print(text_table(header, rows))


DEFAULT_RUNS: dict[str, Callable[[], object]] = {
    "duel": lambda: ludolab.balance("duel"),
    "crps": lambda: evolve_units("crps"),
    "tactics": lambda: ludolab.balance(ludolab.load("tactics", set={"Tank.cost": 3})),
}


def main() -> None:
    if not sys.argv[1:]:
        against_peers()
    for name in sys.argv[1:]:
        began = time.process_time()
        print(f"{DEFAULT_RUNS[name]()}\n\n{name}: {time.process_time() - began:.0f} CPU seconds\n")


if __name__ == "__main__":
    main()
