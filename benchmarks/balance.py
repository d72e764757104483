"""Balancing, against known truth and beside general optimisers.

python benchmarks/balance.py peers           the search against random search and Optuna's TPE
python benchmarks/balance.py duels [SEED]... random duels, balanced by play and then solved exactly
python benchmarks/balance.py plants [GAME [SEED]...]   whether a planted fault is what changes
python benchmarks/balance.py duel|crps       the time of a default run
"""

import sys
import time
from pathlib import Path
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
SHARED = Path(__file__).parents[2] / "shared/faults/verdicts"
PLANTS = {
    "minions": {"Croc.attack": 7, "Croc.health": 7},
    "party": {},  # its Ranger is too strong as it is written
    "tactics": {"Tank.cost": 3},
    "four-banners": {"Sellsword.attack": 7, "Sellsword.health": 7},
    "river-trade": {"Wine.cost": 2, "Wine.coins": 5},
}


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


def duels(seeds: list[str]) -> None:
    for seed in map(int, seeds or range(20)):
        began = time.process_time()
        found = ludolab.balance(unseen_duel(seed), exact=False, tolerance=0.02, seed=seed, workers=1)
        seconds = time.process_time() - began
        gaps = [
            max(
                abs(rate - 0.5)
                for rate in ludolab.metagame(game, workers=1).to_json()["minimax_class_rates"].values()
            )
            for game in (found.evaluator.game, found.game)
        ]
        said = f"{'met' if found.met else 'not met'} with {len(found.changes)} changes"
        reported = farthest(found.result.best.estimates)
        print(
            f"duel {seed}: {said}. Gap {gaps[0]:.3f} to {gaps[1]:.3f}, reported as {reported:.3f}.", end=" "
        )
        print(f"{seconds:.0f} CPU seconds", flush=True)


def plants(arguments: list[str]) -> None:
    for name in arguments[:1] or PLANTS:
        path = SHARED / f"{name}.sgdl"
        if name in ("minions", "party") and not path.exists():
            print(f"{name} needs the reference material in ../shared")
            continue
        for seed in map(int, arguments[1:] or range(5)):
            began, game = time.process_time(), ludolab.load(path if path.exists() else name, set=PLANTS[name])
            found = ludolab.balance(game, seed=seed, workers=1)
            print(
                f"{name}, seed {seed}, {time.process_time() - began:.0f} CPU seconds: {found}\n", flush=True
            )


def main() -> None:
    part, *arguments = sys.argv[1:] or ["peers"]
    began = time.process_time()
    if part in ("duel", "crps"):
        found = ludolab.balance(part) if part == "duel" else evolve_units(part)
        print(f"{found}\n\n{time.process_time() - began:.0f} CPU seconds")
    else:
        {"peers": lambda _: against_peers(), "duels": duels, "plants": plants}[part](arguments)


if __name__ == "__main__":
    main()
