import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default")

PRELUDE = """
import faulthandler, multiprocessing, threading, time
import ludolab

def simulate():
    return ludolab.simulate("pig", episodes=50, actions=True).rows()

def analyse():
    return ludolab.simulate("pig", episodes=50).group_by("result_0").len().sort("result_0").rows()

def evaluate():
    return ludolab.evaluate("pig", agents="random", episodes=4, budget=10).to_json()

def record():
    return ludolab.record("pig", "random").to_json()

def generate():
    return ludolab.generate_levels("labyrinth", count=1).to_json()

def attempt(function):
    faulthandler.dump_traceback_later(120, exit=True)  # so that a hang leaves no process behind
    try:
        return function()
    except ludolab.UsageError as error:
        return str(error)

def in_child(function):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(attempt, [function]).get(120)
"""


def check(program):
    done = subprocess.run([sys.executable, "-c", PRELUDE + program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_polars_works_in_a_child_that_is_forked_after_simulate():
    check("""
rows = simulate()
assert in_child(simulate) == rows
assert in_child(analyse) == analyse()
""")


def test_once_polars_has_threads_a_child_simulates_and_refuses_what_would_hang():
    check("""
analyse()
assert in_child(simulate) == simulate()
for function in (evaluate, record, generate):
    assert in_child(function).startswith("this process was forked"), function
""")


def test_a_child_can_compile_though_another_thread_was_compiling():
    check("""
from ludolab.core.native import COMPILING

def compile_slowly():
    with COMPILING:
        began.set()
        time.sleep(0.5)

began = threading.Event()
threading.Thread(target=compile_slowly).start()
began.wait()
assert in_child(simulate) == simulate()
""")
