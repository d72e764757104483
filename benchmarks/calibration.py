"""Are the verdicts of `evaluate` right, and are its intervals honest? It never uses the solver here.

python benchmarks/calibration.py [verdicts] [matchups] [classes] [cards] [metrics]
    [--seed N] [--runs N] [--only NAME...]
"""

import argparse
import time
from collections import Counter

import numpy as np
from known_games import CARDS, CASES, Case

import ludolab
from ludolab.agents import agent
from ludolab.evaluation.conclusions import conclusions_of
from ludolab.evaluation.effort import Trainee
from ludolab.evaluation.judgement import Judgement
from ludolab.evaluation.metrics import METRICS
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import SampleSizer
from ludolab.evaluation.selfplay import SelfPlay
from ludolab.evaluation.worth import Experiment
from ludolab.measures.estimates import Estimate

KEYS = ("too_strong", "too_weak", "never_worth_choosing")
SEAT_SHARE, TWINS = 0.54, 12
ROSTER = "\n".join(
    [
        f"material 1 of {', '.join(f'Twin{n}' for n in range(TWINS))}",
        *(f"class Twin{n}" for n in range(TWINS)),
        f"action fight\n    if chance({SEAT_SHARE})\n        win\n    else\n        lose",
    ]
)


def verdicts(cases: list[Case], seed: int) -> None:
    counts = Counter[str]()
    for case in cases:
        began = time.process_time()
        found = ludolab.evaluate(case.game(), seed=seed, solve=False, workers=1).conclusions
        named = {name: key for key in KEYS for name in getattr(found, key)}
        is_right = (found.balance, found.favoured_seat) == (case.balance, case.seat)
        outcome = "undecided" if found.balance == "undecided" else "right" if is_right else "wrong"
        missed = [name for name, key in case.planted.items() if named.get(name) != key]
        others = [f"{name} ({key})" for name, key in named.items() if name not in case.planted]
        counts.update(
            {outcome: 1, "planted": len(case.planted), "missed": len(missed), "others": len(others)}
        )
        notes = "".join(
            f"  {what}: {', '.join(of)}" for what, of in (("missed", missed), ("also", others)) if of
        )
        print(
            f"{case.name:18}{found.balance:12}{outcome:10}{time.process_time() - began:5.1f} s{notes}",
            flush=True,
        )
    print(
        f"{len(cases)} games:", ", ".join(f"{counts[one]} {one}" for one in ("right", "undecided", "wrong"))
    )
    named_flaws = counts["planted"] - counts["missed"]
    print(f"{named_flaws} of {counts['planted']} planted flaws were named, and {counts['others']} others.")


def matchups(seed: int) -> None:
    """The solver gives only the truth here."""
    exact, estimate = (ludolab.metagame("duel", exact=one, seed=seed, workers=1) for one in (True, False))
    pairs = np.triu_indices(len(exact.materials), 1)
    errors = abs(estimate.minimax - exact.minimax)[pairs]
    cells = (
        (estimate.analysis.choice.matrix[row][column], exact.minimax[row, column])
        for row, column in zip(*pairs, strict=True)
    )
    covered = sum(cell.low <= truth <= cell.high for cell, truth in cells)
    print(f"The duel's matchups: a mean error of {errors.mean():.3f}, and at most {errors.max():.3f}.")
    print(f"{covered} of {len(errors)} intervals cover the value under perfect play.")


def coverage(name: str, estimates: list[Estimate], truth: float | None = None) -> None:
    """Without a known truth, the mean of all runs stands for it."""
    truth = float(np.mean([one.value for one in estimates])) if truth is None else truth
    covered = np.mean([one.low <= truth <= one.high for one in estimates])
    print(f"{name}: {covered:.1%} of {len(estimates):,} intervals cover {truth:.3f}", flush=True)


def identical_classes(runs: int) -> None:
    """Only the parts of an evaluation that judge classes are played, and only their figures are kept."""
    game, player = ludolab.load(ROSTER), agent("random")
    sizer, seats, classes, balances, false = SampleSizer.of(game, RunOptions()), [], [], [], 0
    for options in map(RunOptions, range(runs)):
        judgement = Judgement.of_sides(game, [player], sizer, options)
        seats.append(judgement.sides.of_sort("seat")[0].share)
        classes += [one.share for one in judgement.sides.of_sort("class")]
        balances.append(METRICS["balance"].estimate(SelfPlay(game, player, sizer.sample(player), options)))
        found = conclusions_of(judgement, options.effort)
        false += bool(found.too_strong or found.too_weak)
    coverage("A seat's share, sampled until decided", seats, SEAT_SHARE)
    coverage("A class's share, likewise", classes, 0.5)
    coverage(f"The balance of {TWINS} identical classes", balances, 0.5)
    print(f"{TWINS} identical classes: a false finding in {false} of {runs} runs")


def identical_cards(runs: int) -> None:
    cards = ludolab.load(CARDS)
    experts = [Trainee("expert-fast", None, seed, 3e6) for seed in (0, 1)]
    sizer = SampleSizer.of(cards, RunOptions())
    worths = [Experiment.of(cards, experts, sizer, RunOptions(seed)).measure(0.5e6) for seed in range(runs)]
    classes = [[one for one in found if one.option.sort == "class"] for found in worths]
    coverage("A card's worth", [one.loss for found in classes for one in found])
    false = sum(any(one.standing for one in found) for found in classes)
    print(f"7 identical cards: a false finding in {false} of {runs} runs")


def metrics(runs: int) -> None:
    """The two searchers are equally good, so picking the better one would show."""
    game, agents = ludolab.load("tic-tac-toe"), "random,aggressive,one-step-score"
    options = {"episodes": 50, "budget": 100, "solve": False, "workers": 1}
    found = [ludolab.evaluate(game, agents, seed=seed, **options).measures for seed in range(runs)]
    for name in ("skill", "tension", "length"):
        coverage(f"The {name} of tic-tac-toe", [one[name] for one in found])


SAMPLED = {"classes": identical_classes, "cards": identical_cards, "metrics": metrics}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["verdicts", "matchups", *SAMPLED])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--only", nargs="*", help="The names of some games.")
    asked = parser.parse_args()
    if "verdicts" in asked.parts:
        verdicts([one for one in CASES if not asked.only or one.name in asked.only], asked.seed)
    if "matchups" in asked.parts:
        matchups(asked.seed)
    for name in asked.parts:
        if name in SAMPLED:
            began = time.process_time()
            SAMPLED[name](asked.runs)
            print(f"That took {time.process_time() - began:.0f} s.", flush=True)
