"""The VGDL engine beside GVGAI, on one core, by CPU time. The games are GVGAI's, from ../shared.

python benchmarks/vgdl.py            levels 0 to 2 of the 20 games of Nielsen et al.
python benchmarks/vgdl.py all        level 0 of every one-player game
python benchmarks/vgdl.py start      building a game, and starting with a warm and a cold cache
python benchmarks/vgdl.py scale      large levels, and two threads

GVGAI_CLASSES names the folder of GVGAI's compiled classes. Both engines do the same work: random play that
restarts at the end or at tick 800, and rollouts, which copy a mid-game state and play 10 random ticks.
"""

import argparse
import csv
import ctypes
import functools
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

import ludolab
from ludolab.api.loading import read_source
from ludolab.core import model as forward
from ludolab.core.files import Text
from ludolab.core.game import Game
from ludolab.core.model import Header, Model
from ludolab.core.native import entry
from ludolab.core.pointers import view
from ludolab.core.streams import Stream, below
from ludolab.vgdl.game import VgdlGame

VGDL = Path(__file__).parents[2] / "shared" / "vgdl"
GRID_GAMES = VGDL / "games" / "gridphysics"
RESTART, DEPTH = 800, 10  # ticks
MIDDLES, BETWEEN_MIDDLES = 64, 25

Case = tuple[Path, Path]  # a game and a level
Rates = tuple[float, float]  # ticks and rollouts a second


@entry
def play(model: Model, opening: Header, state: Header, stream: Stream, ticks: int) -> None:
    for _ in range(ticks):
        forward.step(model, state, forward.random_action(model, state, 0, stream))
        if state.ending or state.tick >= RESTART:
            forward.observe(model, opening, 0, stream, state)


@entry
def roll_out(model: Model, middles: int, stride: int, state: Header, stream: Stream, rollouts: int) -> None:
    for _ in range(rollouts):
        forward.observe(model, view(middles + stride * below(stream, MIDDLES), Header), 0, stream, state)
        for _ in range(DEPTH):
            if state.ending:
                break
            forward.step(model, state, forward.random_action(model, state, 0, stream))


def rate(work: Callable[[int], object], seconds: float) -> float:
    """Units of work in a second of this thread's CPU time, from the first batch that lasts long enough."""
    work(1)
    count = 256
    while True:
        start = time.thread_time()
        work(count)
        spent = time.thread_time() - start
        if spent >= seconds:
            return count / spent
        count = int(count * min(20, 1.2 * seconds / max(spent, 1e-6)))


def random_play(game: Game) -> Callable[[int], None]:
    opening, state, stream = game.start(), game.start(), Stream(1)
    return lambda ticks: play(game.model, opening.header, state.header, stream, ticks)


def our_rates(game: Game, seconds: float) -> Rates:
    opening, state, stream = game.start(), game.start(), Stream(0)
    saved = []
    for _ in range(MIDDLES):
        play(game.model, opening.header, state.header, stream, BETWEEN_MIDDLES)
        saved.append(np.frombuffer(ctypes.string_at(state.address, state.header.size), np.uint8))
    stride = max(map(len, saved))
    middles = np.stack([np.pad(middle, (0, stride - len(middle))) for middle in saved])
    return rate(random_play(game), seconds), rate(
        lambda count: roll_out(game.model, middles.ctypes.data, stride, state.header, stream, count), seconds
    )


def peer_rates(cases: list[Case], seconds: float) -> list[Rates]:
    """GVGAI's rates, from one JVM. Each is the better of two passes, as new cases make the JVM recompile."""
    jobs = [f"bench {game} {level} {seconds}" for game, level in 2 * cases]
    probe = [str(VGDL / "reference" / "Probe.java"), "batch", "-"]
    command = ["java", "-cp", os.environ["GVGAI_CLASSES"], *probe]
    done = subprocess.run(command, input="\n".join(jobs), capture_output=True, text=True, check=True)
    rates = [(float(row[2]), float(row[4])) for row in csv.reader(done.stdout.splitlines()[-len(jobs) :])]
    return list(map(tuple, np.reshape(rates, (2, -1, 2)).max(axis=0)))


def compare(cases: list[Case], seconds: float) -> None:
    ours = [our_rates(ludolab.load(game, level=level, lenient=True), seconds / 2) for game, level in cases]
    if "GVGAI_CLASSES" not in os.environ:
        print("GVGAI_CLASSES is not set, so GVGAI is not run.")
    theirs = peer_rates(cases, seconds) if "GVGAI_CLASSES" in os.environ else [(np.nan, np.nan)] * len(cases)
    rows = {
        level.stem: np.array([mine, peer]) for (_, level), mine, peer in zip(cases, ours, theirs, strict=True)
    }
    rows["geometric mean"] = np.exp(np.log(list(rows.values())).mean(axis=0))
    print(f"{'':28}{'ticks/s':>12}{'GVGAI':>10}{'ratio':>8}{'rollouts/s':>14}{'GVGAI':>10}{'ratio':>8}")
    for name, rates in rows.items():
        ticks, rollouts = (f"{mine:12,.0f}{peer:10,.0f}{mine / peer:8.1f}" for mine, peer in rates.T)
        print(f"{name:28}{ticks}  {rollouts}")


def classic_cases() -> list[Case]:
    with (VGDL / "reference" / "speed.csv").open() as rows:
        names = [row["game"] for row in csv.DictReader(rows)][:-1]
    return [
        (GRID_GAMES / f"{name}.txt", GRID_GAMES / f"{name}_lvl{n}.txt") for name in names for n in range(3)
    ]


def all_cases() -> list[Case]:
    levels = sorted([*GRID_GAMES.glob("*_lvl0.txt"), *VGDL.glob("games/contphysics/*_lvl0.txt")])
    return [(level.with_name(level.name.replace("_lvl0", "")), level) for level in levels]


def child_seconds(code: str, **environment: str) -> float:
    before = os.times()
    subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, check=True, capture_output=True
    )
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def starting() -> None:
    times = []
    for game, level in all_cases():
        source = read_source(game, level=level, lenient=True)
        built = timeit.repeat(functools.partial(VgdlGame, source), timer=time.thread_time, number=1, repeat=3)
        times.append(1000 * min(built))
    print(f"text to playable game: median {statistics.median(times):.1f} ms, worst {max(times):.1f} ms")
    first_step = (
        f"import ludolab; ludolab.load({str(GRID_GAMES / 'zelda.txt')!r}, level=0).start().step('UP')"
    )
    print(f"new process to first step of Zelda, warm cache: {child_seconds(first_step):.2f} s")
    with tempfile.TemporaryDirectory() as empty:
        print(f"the same with an empty cache: {child_seconds(first_step, LUDOLAB_CACHE=empty):.1f} s")


def zelda_field(side: int, monsters: int) -> Game:
    """Zelda on a square level with walls and keys strewn over it."""
    random = np.random.default_rng(0)
    cells = random.choice(list(".w+"), (side, side), p=(0.85, 0.1, 0.05))
    cells[1:-1, 1:-1].flat[random.choice((side - 2) ** 2, monsters + 2, replace=False)] = list(
        "Ag" + "1" * monsters
    )
    cells[[0, -1], :] = cells[:, [0, -1]] = "w"
    level = Text(file="field", content="\n".join(map("".join, cells)))
    return VgdlGame(replace(read_source(GRID_GAMES / "zelda.txt", level=0), levels=(level,)))


def scaling(seconds: float) -> None:
    for side, monsters in ((20, 10), (200, 10), (1000, 10), (200, 100), (200, 1000)):
        ticks, rollouts = our_rates(zelda_field(side, monsters), seconds)
        print(f"{side}x{side}, {monsters} monsters: {ticks:,.0f} ticks/s, {rollouts:,.0f} rollouts/s")

    zelda = ludolab.load(GRID_GAMES / "zelda.txt", level=0)
    spent = []
    for threads in (1, 2):
        start = np.array([time.perf_counter(), time.process_time()])
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(lambda work: work(10_000_000), [random_play(zelda) for _ in range(threads)]))
        spent.append(np.array([time.perf_counter(), time.process_time()]) - start)
    by_clock, by_cpu = 2 * spent[0] / spent[1]
    print(
        f"two threads on Zelda: {by_clock:.2f}x one by the clock; {2 * by_cpu:.2f}x by CPU time on free cores"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", nargs="?", default="classic", choices=("classic", "all", "start", "scale"))
    parser.add_argument("--seconds", type=float, default=0.2, help="spent on each figure")
    arguments = parser.parse_args()
    if not VGDL.is_dir():
        sys.exit("This benchmark needs GVGAI's games in ../shared.")
    if arguments.what == "start":
        starting()
    elif arguments.what == "scale":
        scaling(arguments.seconds)
    else:
        compare(classic_cases() if arguments.what == "classic" else all_cases(), arguments.seconds)


if __name__ == "__main__":
    main()
