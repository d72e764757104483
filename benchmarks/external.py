"""A user's own simulator and logs: calls to repair a planted fault, beside Optuna's TPE; and large logs.

The argument `simulator` or `log` runs only that part.
"""

import math
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from statistics import mean, median

import numpy as np
import optuna
import polars as pl

import ludolab
from ludolab.report.text import text_table

SEEDS = range(9)
SIDES = (3, 5)
STATS = {"damage": 2.0, "health": 1.5, "cost": -2.5}  # a side's strength is the sum of these times their logs
TOLERANCE = 0.05
MATCHES_A_SIDE = (100, 400)  # in one of TPE's trials
MOST_TRIALS = 300
ROWS = 10_000_000


def chance(values: Mapping[str, float], side: str, other: str) -> float:
    lead = sum(
        weight * math.log(values[f"{side}_{stat}"] / values[f"{other}_{stat}"])
        for stat, weight in STATS.items()
    )
    return 1 / (1 + math.exp(-lead))


def play(values: Mapping[str, float], side_a: str, side_b: str, seed: int) -> float:
    return float(random.Random(seed).random() < chance(values, side_a, side_b))


def true_miss(values: Mapping[str, float], sides: list[str]) -> float:
    rates = (mean(chance(values, side, other) for other in sides if other != side) for side in sides)
    return max(abs(rate - 0.5) for rate in rates)


def planted(count: int, seed: int) -> ludolab.Simulator:
    """Equal sides, until one stat of one side is made 60% larger or 40% smaller."""
    draw, sides = random.Random(seed), [f"deck{number}" for number in range(count)]
    parameters = {f"{side}_{stat}": (20, 10, 40, 1) for side in sides for stat in STATS}
    parameters[draw.choice(list(parameters))] = (draw.choice([12, 32]), 10, 40, 1)
    return ludolab.Simulator(play, sides, parameters)


def tpe_calls(simulator: ludolab.Simulator, matches_a_side: int, seed: int) -> float:
    """Until its best trial is truly repaired. It is told when that is, and so confirms nothing."""
    sides, draw, calls = list(simulator.sides), np.random.default_rng(seed), 0
    each, pairs = matches_a_side // (len(sides) - 1), np.triu_indices(len(sides), 1)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.enqueue_trial(simulator.values)
    for _ in range(MOST_TRIALS):
        trial = study.ask()
        values = {one.name: trial.suggest_int(one.name, 10, 40) for one in simulator.parameters}
        leads = np.zeros((len(sides), len(sides)))
        leads[pairs] = [
            draw.binomial(each, chance(values, sides[a], sides[b])) / each - 0.5
            for a, b in zip(*pairs, strict=True)
        ]
        calls += each * len(pairs[0])
        study.tell(trial, float(np.square((leads - leads.T).sum(axis=1)).sum()))
        if true_miss(study.best_params, sides) <= TOLERANCE:
            return calls
    return math.inf


def simulators() -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    rows = []
    for count in SIDES:
        games = {seed: planted(count, seed) for seed in SEEDS}
        fixes = [ludolab.balance(game, seed=seed, workers=1) for seed, game in games.items()]
        ours = [
            fix.calls if true_miss(fix.game.values, list(fix.game.sides)) <= TOLERANCE else math.inf
            for fix in fixes
        ]
        runs = {f"ludolab ({mean(len(fix.changes) for fix in fixes):.1f} changes)": ours}
        for matches in MATCHES_A_SIDE:
            name = f"TPE, {matches} matches a side, up to {MOST_TRIALS * matches * count // 2:,} calls"
            runs[name] = [tpe_calls(game, matches, seed) for seed, game in games.items()]
        for name, calls in runs.items():
            repaired = f"{sum(map(math.isfinite, calls))} of {len(SEEDS)}"
            ratio = f"{median(calls) / median(ours):.1f}"
            rows.append([f"{count} sides: {name}", repaired, f"{median(calls):,.0f}", ratio])
    print(text_table(["", "repaired", "median calls", "times ludolab's"], rows))


def confounded_log(rows: int, sides: int, seed: int = 0) -> pl.DataFrame:
    """The sides are equal, but strong players prefer the first. Moving first is worth 5 points."""
    draw = np.random.default_rng(seed)
    ratings = draw.normal(1500, 200, (2, rows)).round()
    prefers = draw.random((2, rows)) < 3 / sides / (1 + np.exp((1650 - ratings) / 80))
    picks, first = np.where(prefers, 0, draw.integers(1, sides, (2, rows))), draw.integers(0, 2, rows)
    lead = (ratings[0] - ratings[1]) * math.log(10) / 400 + 0.2 * (1 - 2 * first)
    lost = (draw.random(rows) > 1 / (1 + np.exp(-lead))).astype(int)
    names, letters = pl.Series([f"faction {number + 1}" for number in range(sides)]), pl.Series(["a", "b"])
    columns = {
        "side_a": names[picks[0]],
        "side_b": names[picks[1]],
        "winner": letters[lost],
        "first": letters[first],
    }
    return pl.DataFrame(columns | {"rating_a": ratings[0].astype(int), "rating_b": ratings[1].astype(int)})


def measure(file: str) -> None:
    """In a process of its own, so that its memory is not that of making the log."""
    result = ludolab.metagame(ludolab.read_matches(file))
    result.summary()
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    print(
        f"{len(result.sides)} sides, {Path(file).suffix}: {time.process_time():.1f} CPU seconds, "
        f"{peak / 2**20:.2f} GB. {result.verdict.headline} The preferred side took "
        f"{result.analysis.logged.plain_rates[0]:.1%}, and {result.win_rates['faction 1']:.1%} once adjusted."
    )


def logs() -> None:
    print(f"{ROWS:,} matches, including the start of Python:", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for sides, form in ((3, "csv"), (3, "parquet"), (100, "csv")):
            file = Path(folder) / f"log.{form}"
            with file.open("wb") as stream:
                getattr(confounded_log(ROWS, sides), f"write_{form}")(stream)
            subprocess.run([sys.executable, __file__, "measure", file], check=True)


if __name__ == "__main__":
    parts = {"simulator": simulators, "log": logs}
    if sys.argv[1:2] == ["measure"]:
        measure(sys.argv[2])
    else:
        for part in sys.argv[1:] or parts:
            parts[part]()
