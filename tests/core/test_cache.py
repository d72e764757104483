import os
import subprocess
import sys

CALLER = """
from ludolab.callee import bonus
from ludolab.core.native import entry, routine

@entry
def of_number(number: int) -> int:
    return number + bonus()

@routine
def of_array(numbers):
    return numbers[0] + bonus()
"""
CALLEE = """
from ludolab.core.native import kernel

@kernel
def bonus():
    return {}
"""
PROGRAM = """
import ludolab, numpy
ludolab.__path__.append(".")
from ludolab.caller import of_array, of_number
print(of_number(100), of_array(numpy.array([200])))
"""


def run(folder, bonus, cache="cache"):
    """What a new process answers, and whether it had to compile."""
    (folder / "caller.py").write_text(CALLER)
    (folder / "callee.py").write_text(CALLEE.format(bonus))
    environment = {**os.environ, "LUDOLAB_CACHE": str(folder / cache)}
    command = [sys.executable, "-c", PROGRAM]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=True)
    return done.stdout.strip(), "compiling" in done.stderr


def test_code_is_reused_until_a_module_that_it_calls_changes(tmp_path):
    assert run(tmp_path, 1) == ("101 201", True)
    assert run(tmp_path, 1) == ("101 201", False)
    assert run(tmp_path, 22) == ("122 222", True)


def test_code_runs_where_the_cache_cannot_be_written(tmp_path):
    assert run(tmp_path, 1, cache="caller.py/cache")[0] == "101 201"
