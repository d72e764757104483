"""What a task costs on a Dask cluster: a scheduler and two workers, each a process on this machine."""

import contextlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import distributed
import numpy as np

import ludolab
from ludolab.arena.workers import Workers
from ludolab.core.progress import Progress
from ludolab.report.text import text_table

TASKS = 16  # in each call: all that ludolab makes for two threads
LOCAL = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@contextlib.contextmanager
def cluster() -> Iterator[distributed.Client]:
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        file = str(Path(folder) / "scheduler.json")
        for role in (("scheduler", "--port", "0"), *[("worker", "--nthreads", "1", "--no-nanny")] * 2):
            command = [sys.executable, "-m", "dask", *role, *LOCAL, "--scheduler-file", file]
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(process.terminate)
        with distributed.Client(scheduler_file=file, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            yield client


def clocks(client: distributed.Client) -> np.ndarray:
    """The wall's, then the CPU time of this process, of the scheduler, and of the workers together."""
    others = client.run_on_scheduler(time.process_time), sum(client.run(time.process_time).values())
    return np.array((time.perf_counter(), time.process_time(), *others))


def measure(client: distributed.Client, label: str, calls: int, job: Callable[[object], object]) -> list[str]:
    for where in (None, client):
        job(where)
    began = time.process_time()
    for _ in range(calls):
        job(None)
    threaded, before = time.process_time() - began, clocks(client)
    for _ in range(calls):
        job(client)
    wall, *spent = clocks(client) - before
    per_task = [1000 * seconds / (calls * TASKS) for seconds in (threaded, *spent)]
    return [label, *(f"{cost:.2f}" for cost in per_task), f"{1000 * wall / calls:,.0f}"]


def main() -> None:
    game = ludolab.load("meteor-run")

    def nothing(where: object) -> object:
        return Workers(2, where).map(lambda item, _: item, range(TASKS), Progress())

    def playing(agent: str, episodes: int) -> Callable[[object], object]:
        return lambda where: ludolab.simulate(game, agent, episodes=episodes, workers=2, cluster=where)

    with cluster() as client:
        rows = [
            measure(client, "nothing", 40, nothing),
            measure(client, "1,000 random episodes", 10, playing("random", 1000)),
            measure(client, "32 mcts@500 episodes", 1, playing("mcts@500", 32)),
        ]
    print(f"CPU milliseconds a task, on threads and on the cluster. A call is {TASKS} tasks.")
    print(text_table(["call", "threads", "client", "scheduler", "workers", "wall ms a call"], rows))


if __name__ == "__main__":
    main()
