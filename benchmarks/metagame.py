"""The exact solver's speed and memory, in CPU seconds on one thread, with kernels already compiled.

python benchmarks/metagame.py          eight classes, variants for a search, and two chains beside Storm
python benchmarks/metagame.py three    three a side: tens of millions of positions, and a few minutes
python benchmarks/metagame.py pig      one large graph
"""

import argparse
import importlib.util
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import ludolab
from ludolab.core.game import Game
from ludolab.solvers.matchups import enumerate_matchups
from ludolab.solvers.meta_chain import run_chain
from ludolab.solvers.variants import Variants

STORM = Path(__file__).parents[2] / "shared" / "duel" / "storm_baseline.py"
CASES = {
    "former": {},
    "updated": {"Archer.health": 7, "Archer.accuracy": 0.9, "Rogue.execute": 5, "Rogue.accuracy": 0.6},
}
CLASSES = ("Knight", "Archer", "Wizard", "Rogue", "Healer")
MORE_CLASSES = """
class Brute is Character
    health = 10
    accuracy = 0.35
    damage = 5

class Fencer is Character
    health = 6
    accuracy = 0.95
    damage = 3

class Leech is Character
    health = 8
    accuracy = 0.6
    damage = 3
    action attack(target: enemy Character)
        when not stunned
        if chance(accuracy)
            target.health -= damage
            health = min(health + 1, 8)
"""


def seconds(work: Callable[..., object], *arguments: object) -> float:
    began = time.process_time()
    work(*arguments)
    return time.process_time() - began


def edited_duel(old: str, new: str, more: str = "") -> Game:
    rules = ludolab.load("duel").source.rules.content
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "variant.sgdl")
        path.write_text(rules.replace(old, new) + more)
        return ludolab.load(path)


def storm_seconds(case: str) -> float | None:
    """What Storm spends on parsing, building and solving."""
    if not (STORM.exists() and importlib.util.find_spec("stormpy")):
        return None
    command = [sys.executable, STORM, case, "--chain"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return sum(float(total) for total in re.findall(r"all .* sum +([\d.]+) s", printed))


def chains() -> None:
    def whole_run(game: Game) -> None:
        run_chain(enumerate_matchups(game, workers=1), workers=1)

    print("A whole chain, enumeration included")
    for case, settings in CASES.items():
        game = ludolab.load("duel", set=settings)
        ours, storm = sorted(seconds(whole_run, game) for _ in range(3))[1], storm_seconds(case)
        peer = (
            f"Storm {storm:.1f} s: {storm / ours:.0f}x" if storm else "no Storm: needs stormpy and ../shared"
        )
        print(f"  {case:8} {ours:.3f} s   {peer}")


def variants() -> None:
    solver = Variants(ludolab.load("duel"))
    changes = {
        "from nothing": {},
        "every accuracy changed": {f"{name}.accuracy": 0.66 for name in CLASSES},
        "one accuracy changed": {"Wizard.accuracy": 0.8},
        "one health changed": {"Knight.health": 8},
    }
    print("The duel's matrix for a search, to 1e-6")
    for label, change in changes.items():
        print(f"  {label:24} {1000 * seconds(lambda one: solver.matrix(one, workers=1), change):.0f} ms")


def whole_metagame(label: str, game: Game) -> None:
    """Memory is the growth of the process's peak, so nothing larger may have run before."""
    before, began = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    result = ludolab.metagame(game, exact=True, workers=1)
    taken, positions = time.process_time() - began, result.to_json()["positions"]
    peak = 1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
    print(
        f"{label}: {positions:,} positions in {taken:.1f} s, "
        f"{peak / 1e6:,.0f} MB at the peak ({peak / positions:.0f} bytes a position)"
    )
    print(f"  {result.verdict}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", nargs="?", choices=("duel", "three", "pig"), default="duel")
    what = parser.parse_args().what
    small = {f"{name}.health": 3 for name in CLASSES}
    ludolab.metagame(ludolab.load("duel", set=small))  # loads the kernels
    if what == "three":
        whole_metagame("Three a side", edited_duel("material 2", "material 3"))
    elif what == "pig":
        whole_metagame("Pig to 150", ludolab.load("pig", set={"goal": 150}))
    else:
        whole_metagame(
            "Eight classes", edited_duel("Rogue, Healer", "Rogue, Healer, Brute, Fencer, Leech", MORE_CLASSES)
        )
        variants()
        chains()


if __name__ == "__main__":
    main()
