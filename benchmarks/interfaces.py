"""Every feature through the API, the command line and the studio, on a small and a ten times larger input.

python benchmarks/interfaces.py [FEATURE...]

Times are wall-clock, on every core, with default options and kernels already compiled. The API's is that of a
second call in one process, the command's includes starting Python, and the studio's is one job over HTTP.
Memory is the command's peak. Experts are trained each time.
"""

import contextlib
import functools
import json
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from interface_inputs import write_inputs

import ludolab
from ludolab.report.text import text_table

# A child's peak starts at its parent's size, so this small process stands between.
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Feature(NamedTuple):
    file: str
    function: Callable[[Path], object]
    command: str  # with {} for the file
    order: dict[str, Any] | None = None  # the studio's job


_ARCADE, _STRATEGY, _CARDS, _SIMULATOR = "orchard-{}.txt", "brawl-{}.sgdl", "joust-{}.sgdl", "arena_{}.py"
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
    "check-cards": Feature(_CARDS, ludolab.check, "check {}"),
    "simulate-cards": Feature(_CARDS, _simulate, "simulate {} --episodes 10000"),
    "train": Feature(
        _CARDS,
        functools.partial(ludolab.train, effort="quick"),
        "train {} --effort quick",
        {"task": "train", "effort": "quick"},
    ),
    "evaluate-cards": Feature(
        _CARDS, lambda file: ludolab.evaluate(file).html(), "evaluate {} --out out", {"task": "evaluate"}
    ),
    "equilibrium": Feature(
        "wager-{}.sgdl",
        lambda file: ludolab.metagame(file).html(),
        "metagame {} --out out",
        {"task": "metagame"},
    ),
    "log": Feature(
        "season-{}.csv",
        lambda file: ludolab.metagame(ludolab.read_matches(file)).html(),
        "metagame {} --out out",
    ),
    "metagame-simulator": Feature(
        _SIMULATOR, lambda file: ludolab.metagame(f"{file}:game").html(), "metagame {}:game --out out"
    ),
    "balance-simulator": Feature(
        _SIMULATOR, lambda file: ludolab.balance(f"{file}:game").html(), "balance {}:game"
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


def edited(file: Path) -> Path:
    """With one more comment, so that no expert for it is in the cache."""
    if file.suffix == ".sgdl":
        file.write_text(f"{file.read_text()}# {time.time()}\n")
    return file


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
            api = [seconds(feature.function, edited(file)) for file in (small, large)]
            command, memory = zip(
                *(run_command(feature, edited(file)) for file in (small, large)), strict=True
            )
            jobs = (
                [seconds(run_job, ask, feature, edited(file)) for file in (small, large)]
                if in_studio
                else ["-"]
            )
            rows.append([title, *map(" / ".join, (api, command, jobs, memory))])
    print(text_table(("small / large", "API, s", "command, s", "studio, s", "peak, MB"), rows))


if __name__ == "__main__":
    main()
