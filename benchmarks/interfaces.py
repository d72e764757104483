"""Every feature through the API, the command line and the studio, on a small and a ten times larger input.

python benchmarks/interfaces.py [FEATURE...]

Times are wall-clock, on every core, with default options and kernels already compiled. The API's is that of a
second call in one process, the command's includes starting Python, and the studio's is one job over HTTP.
Memory is the command's peak. The inputs are written below, and nothing was tuned on them.
"""

import contextlib
import functools
import json
import random
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import ludolab
from ludolab.report.text import text_table

ORCHARD = """BasicGame
  SpriteSet
    apple > Immovable
    wasp > RandomNPC cooldown=3
    avatar > MovingAvatar
  LevelMapping
    a > apple
    v > wasp
  InteractionSet
    avatar wall > stepBack
    wasp wall > stepBack
    apple avatar > killSprite scoreChange=1
    avatar wasp > killSprite
  TerminationSet
    SpriteCounter stype=avatar win=False
    SpriteCounter stype=apple limit={left} win=True
    Timeout limit=60 win=False
"""
BRAWL = """players 2, first by chance
material 2 different of {names}
class Brawler
    health in 2..9
    aim in 0.3..0.95 step 0.05
    power in 1..5
    remove when health <= 0
    action hit(target: enemy Brawler)
        if chance(aim)
            target.health -= power
stats of Brawler
        health aim power
{rows}
lose when count(own Brawler) == 0
score sum(health for each own Brawler) - sum(health for each enemy Brawler)
"""
GARDEN = """board square
{rows}
layer plants
    kinds fern, rose, reed
    per-tile 0..3
require shares
    targets fern 3, rose 2, reed 1
    tolerance 2%
prefer even
    weight 1
"""
# A child's peak starts at its parent's size, so this small process stands between.
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
BRAWLERS = ("Ox 7 0.6 3", "Cat 4 0.9 2", "Boar 5 0.5 4", "Fox 5 0.8 2", "Elk 6 0.7 3")


def write_inputs(folder: Path, size: str, scale: int) -> None:
    """Ten times the cells and sprites, the matchups, or the tiles. The replay is of a random player."""
    rng, columns, rows = random.Random(0), round(20 * scale**0.5), round(14 * scale**0.5)
    cells = [rng.choices(" wav", (80, 10, 8, 2), k=columns) for _ in range(rows)]
    cells[rows // 2][columns // 2] = "A"
    level = "\n".join(["w" * (columns + 2), *(f"w{''.join(row)}w" for row in cells), "w" * (columns + 2)])
    (folder / f"orchard-{size}_lvl0.txt").write_text(level)
    (folder / f"orchard-{size}.txt").write_text(ORCHARD.format(left=level.count("a") - 6))
    walk = ludolab.record(folder / f"orchard-{size}.txt", "random")
    (folder / f"orchard-{size}.json").write_text(walk.replay.text())
    brawlers = BRAWLERS[: 3 if scale == 1 else 5]
    names, stats = ", ".join(row.split()[0] for row in brawlers), "\n".join(f"    {row}" for row in brawlers)
    (folder / f"brawl-{size}.sgdl").write_text(BRAWL.format(names=names, rows=stats))
    units = [
        f"Unit{number},{rng.randint(8, 14)},{rng.randint(2, 4)},{rng.randrange(60, 100, 5)}%"
        for number in range(round(3 * scale**0.5))
    ]
    (folder / f"units-{size}.csv").write_text("\n".join(["name,health,damage,accuracy", *units]))
    side = round(6 * scale**0.5)
    (folder / f"garden-{size}.board").write_text(GARDEN.format(rows="\n".join(["    " + ". " * side] * side)))


class Feature(NamedTuple):
    file: str
    function: Callable[[Path], object]
    command: str  # with {} for the file
    order: dict[str, Any] | None = None  # the studio's job


_ARCADE, _STRATEGY = "orchard-{}.txt", "brawl-{}.sgdl"
_simulate = functools.partial(ludolab.simulate, episodes=10_000)
FEATURES = {
    "check-vgdl": Feature(_ARCADE, ludolab.check, "check {}"),
    "check-sgdl": Feature(_STRATEGY, ludolab.check, "check {}"),
    "simulate-vgdl": Feature(_ARCADE, _simulate, "simulate {} --episodes 10000"),
    "simulate-sgdl": Feature(_STRATEGY, _simulate, "simulate {} --episodes 10000"),
    "replay": Feature("orchard-{}.json", lambda file: ludolab.replay(file).gif(), "replay {} --out out.gif"),
    "evaluate-vgdl": Feature(
        _ARCADE, lambda file: ludolab.evaluate(file).html(), "evaluate {} --out out", {"task": "evaluate"}
    ),
    "evaluate-sgdl": Feature(
        _STRATEGY, lambda file: ludolab.evaluate(file).html(), "evaluate {} --out out", {"task": "evaluate"}
    ),
    "compare": Feature(_STRATEGY, lambda file: ludolab.compare(file, file), "compare {0} {0}"),
    "metagame": Feature(
        _STRATEGY, lambda file: ludolab.metagame(file).html(), "metagame {} --out out", {"task": "metagame"}
    ),
    "balance": Feature(
        _STRATEGY, lambda file: ludolab.balance(file).html(), "balance {}", {"task": "balance"}
    ),
    "balance-sheet": Feature(
        "units-{}.csv", lambda file: ludolab.balance(file).html(), "balance {}", {"task": "balance"}
    ),
    "generate-game": Feature(
        _ARCADE,
        lambda file: ludolab.generate_games(file, count=5).html(),
        "generate game --from {} --count 5",
        {"task": "generate", "method": "mutate"},
    ),
    "evolve-game": Feature(
        _ARCADE,
        lambda file: ludolab.generate_games(file, method="evolve", evaluations=40).html(),
        "generate game --from {} --method evolve --evaluations 40",
    ),
    "generate-level": Feature(
        _ARCADE,
        lambda file: ludolab.generate_levels(file, count=5).html(),
        "generate level {} --count 5",
        {"task": "generate", "method": "levels"},
    ),
    "generate-board": Feature(
        "garden-{}.board", lambda file: ludolab.generate_board(file).html(), "generate board {}"
    ),
}


def seconds(work: Callable[..., object], *arguments: object) -> str:
    began = time.perf_counter()
    work(*arguments)
    return f"{time.perf_counter() - began:.2f}"


def run_command(feature: Feature, file: Path) -> tuple[str, str]:
    """Seconds and peak megabytes. It runs in an empty folder, so that no search resumes."""
    command = [sys.executable, "-m", "ludolab", *(word.format(file) for word in feature.command.split())]
    with tempfile.TemporaryDirectory() as empty:
        began = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-c", PEAK, *command], cwd=empty, capture_output=True, check=True
        )
    return f"{time.perf_counter() - began:.2f}", f"{int(done.stdout) / 1024:.0f}"


@contextlib.contextmanager
def studio(folder: Path) -> Iterator[Callable[..., Any]]:
    """Start a studio on the folder, and yield a function that asks it."""
    command = [
        sys.executable,
        "-m",
        "ludolab",
        "studio",
        str(folder),
        "--port",
        "0",
        "--no-browser",
        "--json",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        url = json.loads("".join(server.stdout.readline() for _ in range(3)))["url"].rstrip("/")

        def ask(path: str, body: object = None) -> Any:
            data, headers = (
                body and json.dumps(body).encode(),
                {"Content-Type": "application/json", "Origin": url},
            )
            with urllib.request.urlopen(urllib.request.Request(f"{url}/api/{path}", data, headers)) as reply:
                return json.load(reply)

        try:
            yield ask
        finally:
            server.terminate()


def run_job(ask: Callable[..., Any], feature: Feature, file: Path) -> None:
    draft = ask(f"games/{'sheet' if file.suffix == '.csv' else 'file'}?name={file.name}")
    if not feature.order:
        ask("check", draft)
        return
    job = ask("jobs", {**feature.order, "draft": draft})
    while (status := ask(f"jobs/{job}"))["state"] == "running":
        time.sleep(0.05)
    if status["state"] != "done":
        raise RuntimeError(status)


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as name, studio(folder := Path(name)) as ask:
        write_inputs(folder, "small", 1)
        write_inputs(folder, "large", 10)
        for title in sys.argv[1:] or FEATURES:
            feature = FEATURES[title]
            small, large = (folder / feature.file.format(size) for size in ("small", "large"))
            feature.function(small)
            in_studio = feature.order or title.startswith("check")
            api = [seconds(feature.function, file) for file in (small, large)]
            command, memory = zip(*(run_command(feature, file) for file in (small, large)), strict=True)
            jobs = [seconds(run_job, ask, feature, file) for file in (small, large)] if in_studio else ["-"]
            rows.append([title, *map(" / ".join, (api, command, jobs, memory))])
    print(text_table(("small / large", "API, s", "command, s", "studio, s", "peak, MB"), rows))


if __name__ == "__main__":
    main()
