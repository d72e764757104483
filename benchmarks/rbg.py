"""Random play through `ludolab.simulate` on one core, beside RBG, which compiles general games to C++.

python benchmarks/rbg.py

RBG_PROGRAMS names a folder that holds GAME/simulation and GAME/benchmark for each of RBG's games below: its
two test programs, built at its release flags. The faster one counts. All times are CPU time.
"""

import os
import re
import resource
import statistics
import subprocess
import time
from pathlib import Path

import ludolab
from ludolab.core.game import Game

GAMES = {
    "breakthrough": "breakthrough",
    "connect-four": "connect4",
    "tic-tac-toe": "ticTacToe",
    "othello": "reversi",
    "checkers": "englishDraughts",
    "hex": "hex",
    "chess": "chess",
}
PLAIN = Path(__file__).with_name("plain")  # the same games, with plain loops in place of built-in selections
SECONDS = 0.5


def our_moves(game: Game) -> float:
    """A second, in one call that is long enough to measure."""
    episodes = 10
    while True:
        began = time.process_time()
        moves = int(ludolab.simulate(game, "random", episodes=episodes, workers=1)["ticks"].sum())
        if (spent := time.process_time() - began) > SECONDS / 2:
            return moves / spent
        episodes = int(episodes * min(20, SECONDS / spent))


def _run(program: Path, argument: int) -> tuple[int, float]:
    """The playouts that a program made, and its moves a second."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.run([program, str(argument)], capture_output=True, text=True, check=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    playouts, moves = map(int, re.findall(r"number of (?:playouts|states): (\d+)", output))
    return playouts, moves / (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def peer_moves(folder: Path) -> float:
    playouts, rate = _run(folder / "benchmark", int(2000 * SECONDS))
    return max(rate, _run(folder / "simulation", playouts)[1])


def compare(title: str, games: dict[str, str | Path], peer: dict[str, float]) -> None:
    print(f"\n{title:<16}{'compile ms':>12}{'moves/s':>14}{'RBG':>14}{'ratio':>8}")
    ratios = []
    for name, file in games.items():
        began = time.process_time()
        game = ludolab.load(file)
        row = f"{name:<16}{(time.process_time() - began) * 1000:>12.0f}{(ours := our_moves(game)):>14,.0f}"
        if peer:
            ratios.append(ours / peer[name])
            row += f"{peer[name]:>14,.0f}{ratios[-1]:>8.1f}"
        print(row)
    if ratios:
        print(f"geometric mean {statistics.geometric_mean(ratios):.1f}, least {min(ratios):.1f}")


def main() -> None:
    if not (folder := os.environ.get("RBG_PROGRAMS")):
        print("RBG_PROGRAMS is not set, so RBG is not run.")
    peer = {name: peer_moves(Path(folder, theirs)) for name, theirs in GAMES.items()} if folder else {}
    ludolab.simulate("pig", episodes=1)  # loads the grammar and the kernels
    compare("bundled", {name: name for name in GAMES}, peer)
    compare("plain", {file.stem: file for file in sorted(PLAIN.glob("*.sgdl"))}, peer)


if __name__ == "__main__":
    main()
