"""Solving games with hidden information, beside OpenSpiel's CFR+ and LiteEFG's discounted CFR.

python benchmarks/cfr.py           CPU seconds to an exploitability, on one thread, listing included
python benchmarks/cfr.py largest   the time and memory of a very large game; it takes minutes

The peers are the PyPI packages `open-spiel` and `liteefg`. They are not charged for measuring their
exploitability, and ludolab is.
"""

import contextlib
import importlib.util
import io
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable

import ludolab
from ludolab.api.loading import find_game
from ludolab.report.text import text_table

CASES = (("leduc-poker", "leduc_poker", 1e-4), ("liars-dice", "liars_dice", 1e-3))


def ours(name: str, tolerance: float) -> tuple[float, float]:
    """The seconds to compile the rules, and then to list and solve the game."""
    began = time.process_time()
    game = ludolab.load(name)
    game.start()
    loaded = time.process_time()
    assert ludolab.metagame(game, exact=True, tolerance=tolerance, workers=1).exploitability <= tolerance
    return loaded - began, time.process_time() - loaded


def until(tolerance: float, iterate: Callable[[], object], exploitability: Callable[[], float]) -> float:
    """The seconds spent on iterations. It is measured after every twentieth more of them."""
    spent, done = 0.0, 0
    while not done or exploitability() > tolerance:
        began, count = time.process_time(), max(done // 20, 10)
        for _ in range(count):
            iterate()
        spent, done = spent + time.process_time() - began, done + count
    return spent


def open_spiel(name: str, tolerance: float) -> float:
    import pyspiel

    game, began = pyspiel.load_game(name), time.process_time()
    solver = pyspiel.CFRPlusSolver(game)
    listing = time.process_time() - began
    return listing + until(
        tolerance,
        solver.evaluate_and_update_policy,
        lambda: pyspiel.exploitability(game, solver.average_policy()),
    )


def lite_efg(name: str, tolerance: float) -> float:
    import LiteEFG
    import pyspiel
    from LiteEFG.baselines import DCFR

    with tempfile.TemporaryDirectory() as home, contextlib.redirect_stdout(io.StringIO()):
        own, os.environ["HOME"] = os.environ["HOME"], home  # it writes its listing of the game there
        began, graph = time.process_time(), DCFR.graph()
        game = LiteEFG.OpenSpielEnv(pyspiel.load_game(name), traverse_type="Enumerate", regenerate=True)
        game.set_graph(graph)
        listing, os.environ["HOME"] = time.process_time() - began, own
    average = graph.current_strategy("average-iterate")

    def exploitability() -> float:
        game.update_strategy(average)
        return sum(game.exploitability(average, "last-iterate")) / 2

    return listing + until(tolerance, lambda: graph.update_graph(game), exploitability)


def beside_peers() -> None:
    ours("kuhn-poker", 1e-4)  # loads the solver's machine code
    peers = {"pyspiel": open_spiel, "LiteEFG": lite_efg}
    rows = []
    for name, theirs, tolerance in CASES:
        compiling, solving = ours(name, tolerance)
        times = [
            run(theirs, tolerance) if importlib.util.find_spec(peer) else None for peer, run in peers.items()
        ]
        best = min(filter(None, times), default=None)
        ratios = [f"{best / own:.0f}" if best else "" for own in (solving, compiling + solving)]
        shown = [f"{one:.1f}" if one else "not installed" for one in times]
        rows.append([f"{name} to {tolerance:g}", f"{solving:.3f}", f"{compiling:.3f}", *shown, *ratios])
    header = ["CPU seconds", "ludolab", "compiling rules", "OpenSpiel", "LiteEFG", "ratio", "with compiling"]
    print(text_table(header, rows))


def largest(faces: int = 10, tolerance: float = 0.01) -> None:
    """Liar's dice with larger dice. Each further face makes the tree about five times as large."""
    rules = find_game("liars-dice").read_text(encoding="utf-8")
    game = ludolab.load(rules.replace("1..6", f"1..{faces}").replace("== 6", f"== {faces}"))
    result = ludolab.metagame(game, exact=True, max_states=250_000_000, tolerance=tolerance, workers=1)
    result.summary()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(
        f"Liar's dice with {faces} faces: {result.play.histories:,} histories, {result.information_sets:,} "
        f"information sets, exploitability {result.exploitability:.2g}, "
        f"{time.process_time():.0f} CPU seconds, {peak:.2f} GB"
    )


if __name__ == "__main__":
    if sys.argv[1:2] == ["largest"]:
        largest(*map(int, sys.argv[2:]))
    else:
        beside_peers()
