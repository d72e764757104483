"""How fast games and levels are made, and that a large batch runs in flat memory. There is no peer.

python benchmarks/generate.py [--games 10000] [--evolve 600] [--workers 2]
"""

import argparse
import resource
import time
from collections import Counter
from collections.abc import Callable
from random import Random

import ludolab
from ludolab.api.loading import bundled_games, read_source
from ludolab.api.results import Report
from ludolab.arena.workers import Workers
from ludolab.core.progress import Progress
from ludolab.core.source import Source
from ludolab.generation.games.arcade import GRID, PAPER, Draft, mutate, random_game
from ludolab.generation.screening import build_limited
from ludolab.search.loop import Search


def play_baselines(source: Source, progress: Progress) -> str:
    game = build_limited(source)
    endings = {
        ludolab.simulate(game, name, episodes=1, max_ticks=800, workers=1)["ending"][0]
        for name in ("do-nothing", "random")
    }
    return "exploded" if "too many objects" in endings else "played"


def batch(games: int, workers: int) -> None:
    """Mutants of the bundled games and random games, as the operators give them: none is screened."""
    rng, labels, peaks = Random(0), Counter[str](), []
    drafts = [
        Draft.of(read_source(name, level=0))
        for name, file in bundled_games().items()
        if file.suffix == ".txt"
    ]

    def draw() -> Source:
        lexicon = rng.choice((PAPER, GRID))
        return (
            mutate(rng.choice(drafts), rng, lexicon) if rng.random() < 0.5 else random_game(rng, lexicon)
        ).source()

    began = time.process_time()
    with Search({"job": "benchmark"}, evaluations=games, workers=Workers(workers)) as search:
        for size in search.batches("Playing", 50):
            outcomes = search.evaluate("play", play_baselines, [draw() for _ in range(size)])
            labels.update(outcome.failure or outcome.value for outcome in outcomes)
            peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
    print(
        f"{games:,} games by do-nothing and random: {time.process_time() - began:.1f} CPU s, {dict(labels)}"
    )
    print(f"  peak memory: {peaks[len(peaks) // 10]:.0f} MB after a tenth, {peaks[-1]:.0f} MB at the end")


def timed(job: str, make: Callable[[], Report]) -> Report:
    cpu, wall = time.process_time(), time.perf_counter()
    made = make()
    print(f"{job:<42}{time.process_time() - cpu:>8.1f}{time.perf_counter() - wall:>8.1f}")
    return made


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=2000)
    parser.add_argument("--evolve", type=float, help="also evolve games for so many seconds")
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()

    def generate(*what: str, **more: object) -> Callable[[], Report]:
        return lambda: ludolab.generate(*what, workers=options.workers, **more)

    generate("level", "labyrinth", count=1)()  # loads the native code
    batch(options.games, options.workers)
    print(f"\n{'':<42}{'CPU s':>8}{'wall s':>8}")
    timed("100 playable random games", generate("game", count=100))
    timed("100 playable mutants of frogger", generate("game", "frogger", count=100))
    timed("20 winnable levels for labyrinth", generate("level", "labyrinth", count=20))
    maps = timed("a fair map for rock-wars", generate("level", "rock-wars", count=1))
    print(f"  seat advantage: {maps.levels[0].verdict.figures['seat_advantage']:.1%}")
    if options.evolve:
        print(timed("evolution from random games", generate("game", method="evolve", seconds=options.evolve)))


if __name__ == "__main__":
    main()
