import random
import sqlite3
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from ludolab.arena.workers import Workers
from ludolab.core.diagnostics import InputError, UsageError
from ludolab.core.progress import Cancelled, Progress
from ludolab.search.journal import FILE_NAME
from ludolab.search.loop import Search


def height(x, progress):
    return -((x - 3) ** 2)


def climb(folder, function=height, **options):
    """A search in two stages, each batch depending on the one before."""
    chance, best = random.Random(1), 0.0
    with Search({"seed": 1}, folder, **options) as search:
        for size in search.batches("Climbing", 8):
            outcomes = search.evaluate("climb", function, [chance.gauss(best, 1) for _ in range(size)])
            best = max(outcomes, key=lambda outcome: outcome.value).candidate
        search.evaluate("confirm", function, [best])
        return list(search.history()), search.recalled


def stored(folder):
    with Search({}, folder):
        return next(folder.glob(f"searches/*/{FILE_NAME}"))


def test_the_budget_is_spent_exactly_whatever_the_workers():
    alone, _ = climb(None, evaluations=50)
    assert [outcome.stage for outcome in alone] == ["climb"] * 50 + ["confirm"]
    assert climb(None, evaluations=50, workers=Workers(3))[0] == alone


def test_a_long_search_widens_its_batches():
    with Search({}, evaluations=100_000) as search:
        sizes = list(search.batches("Asking", lambda: search.widened(64)))
    assert (set(sizes[:48]), max(sizes), sum(sizes)) == ({64}, 1024, 100_000)


def test_a_failure_labels_its_candidate_and_the_batch_goes_on():
    jobs = [lambda: 1 / 0, lambda: sys.exit(3), object, lambda: (np.float32(0.5), np.arange(2))]
    with Search({}) as search:
        outcomes = search.evaluate("try", lambda index, _: jobs[index](), range(4))
    assert [(outcome.value, outcome.failure) for outcome in outcomes] == [
        (None, "ZeroDivisionError: division by zero"),
        (None, "SystemExit: 3"),
        (None, "TypeError: a search cannot store a object"),
        ([0.5, [0, 1]], None),
    ]


def test_one_candidate_can_be_evaluated_again_with_more_care():
    with Search({}) as search:
        values = [search.evaluate("race", lambda x, _, n=n: x * n, [2])[0].value for n in (1, 10)]
    assert values == [2, 20]


KILLED = """
import itertools, os, sys
from test_loop import climb, height
calls = itertools.count()
climb(sys.argv[1], lambda x, _: os._exit(9) if next(calls) == 29 else height(x, _), evaluations=50)
"""


@pytest.mark.parametrize(("torn_bytes", "kept"), [(0, 29), (100, 28)])
def test_a_killed_search_loses_nothing_finished_and_ends_as_if_uninterrupted(tmp_path, torn_bytes, kept):
    child = subprocess.run([sys.executable, "-c", KILLED, tmp_path], cwd=Path(__file__).parent, check=False)
    assert child.returncode == 9
    [log] = tmp_path.glob(f"searches/*/{FILE_NAME}-wal")
    with log.open("r+b") as stream:  # as if it died in the middle of writing its last entry
        stream.truncate(log.stat().st_size - torn_bytes)
    assert climb(tmp_path, evaluations=50) == (climb(None, evaluations=50)[0], kept)


def test_work_that_was_cancelled_midway_is_not_stored(tmp_path):
    progress, calls = Progress(), []

    def interrupted(x, _):
        calls.append(x)
        if len(calls) == 12:
            progress.cancel()
            return 1e9
        return height(x, _)

    with pytest.raises(Cancelled):
        climb(tmp_path, interrupted, evaluations=50, progress=progress)
    assert climb(tmp_path, evaluations=50) == (climb(None, evaluations=50)[0], 11)


def test_a_timed_search_replays_exactly_and_a_larger_budget_extends_it(tmp_path):
    def slow(x, _):
        time.sleep(0.001)
        return height(x, _)

    first, _ = climb(tmp_path, slow, seconds=0.05)
    assert climb(tmp_path, seconds=0.05) == (first, len(first))
    longer, recalled = climb(tmp_path, slow, seconds=1e6, evaluations=len(first) + 15)
    assert longer[: len(first) - 1] == first[:-1]
    assert (len(longer), recalled) == (len(first) + 16, len(first) - 1)


def test_the_deadline_stops_a_batch_and_a_larger_budget_finishes_it(tmp_path):
    def run(seconds, function):
        with Search({}, tmp_path, seconds=seconds) as search:
            for _ in search.batches("Waiting", 4):
                outcomes = search.evaluate("wait", function, range(4), enough=lambda found: len(found) >= 2)
                break
        return [outcome.value for outcome in outcomes]

    def endless_from_the_third(x, progress):
        while x >= 2:
            progress.check()
            time.sleep(0.01)
        time.sleep(0.15)  # so the deadline passes before there is enough
        return x

    assert run(0.01, endless_from_the_third) == [0, 1]
    assert run(0.01, height) == [0, 1]
    assert run(1000, height) == [0, 1, -1, 0]


def test_a_failure_is_tried_again_since_its_cause_may_be_mended(tmp_path):
    def read(name, _):
        return (tmp_path / name).read_text()

    def run():
        with Search({}, tmp_path) as search:
            return [outcome.value for outcome in search.evaluate("read", read, ["a", "b"])], search.recalled

    (tmp_path / "a").write_text("here")
    assert run() == (["here", None], 0)
    (tmp_path / "b").write_text("late")
    assert run() == (["here", "late"], 1)


def test_a_folder_keeps_searches_apart_but_not_for_what_a_function_does_to_itself(tmp_path):
    calls, weights = [], [2]

    def weighted(x, _):
        calls.append(x)
        return weights[0] * x

    def run():
        with Search({"fitness": weighted}, tmp_path) as search:
            return search.evaluate("weigh", weighted, [5])[0].value, search.recalled

    assert [run(), run()] == [(10, 0), (10, 1)]
    weights[0] = 3
    assert run() == (15, 0)


def test_a_folder_refuses_a_second_run_at_once(tmp_path):
    with Search({}, tmp_path), pytest.raises(UsageError, match="another run is using"):
        Search({}, tmp_path)


def test_a_store_that_cannot_be_read_is_left_alone(tmp_path):
    store = stored(tmp_path)
    store.write_text("my notes " * 50)
    with pytest.raises(InputError, match="not a database"):
        Search({}, tmp_path)
    assert store.read_text() == "my notes " * 50
    with pytest.raises(InputError, match="cannot keep the search here"):
        Search({}, store)


def test_a_newer_format_is_refused(tmp_path):
    newer = sqlite3.connect(stored(tmp_path))
    newer.execute("PRAGMA user_version = 99")
    newer.close()
    with pytest.raises(InputError, match="newer ludolab"):
        Search({}, tmp_path)


@pytest.mark.parametrize("budget", [{"evaluations": 0}, {"seconds": -1}, {"seconds": float("nan")}])
def test_a_senseless_budget_is_refused(budget):
    with pytest.raises(UsageError, match="above 0"):
        Search({}, **budget)


def test_candidates_are_not_kept_in_memory():
    tracemalloc.start()
    with Search({}, evaluations=2000) as search:
        for size in search.batches("Many", 20):
            search.evaluate("big", lambda text, _: text, ["x" * 5000] * size)
        assert sum(1 for _ in search.history()) == 2000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000  # of 20 MB stored
