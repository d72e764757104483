import os
import subprocess
import sys

import pytest

from ludolab.agents import agent
from ludolab.search.identity import digest_of

SCRIPT = """
import dataclasses, functools, logging, threading
import numba, numpy as np

WEIGHT, TABLE, WORDS = 11, np.array([12.0]), {"wall", "gem", "van", 13}
LOCK, LOG, CYCLE = threading.Lock(), logging.getLogger("taste"), {(0, 1): 14}
CYCLE["self"] = CYCLE
EVALUATIONS = 100

@functools.cache
def cached(): return 15

@numba.njit
def compiled(): return 16

def helper(depth): return helper(depth - 1) if depth else [17 * WEIGHT for _ in TABLE]

def capturing(value):
    return lambda: value

class Base:
    SCALE = 18
    @property
    def offset(self): return 19
    @staticmethod
    def bonus(): return 20

@dataclasses.dataclass
class Taste(Base):
    field: int
    closure: object
    def score(self, game, given, default=21, *, keyword=22):
        # a comment
        with LOCK:
            LOG.info("%s", WORDS)
            return helper(1), cached(), compiled(), CYCLE

fitness = functools.partial(Taste(23, capturing(24)).score, given=25)
"""


def identity(script):
    scope = {"__name__": "taste"}
    exec(script, scope)
    return digest_of(scope["fitness"])


@pytest.mark.parametrize("number", range(11, 26))
def test_any_value_that_a_function_can_reach_is_part_of_it(number):
    assert SCRIPT.count(str(number)) == 1
    assert identity(SCRIPT.replace(str(number), "99")) != identity(SCRIPT)


def test_what_it_cannot_reach_is_not():
    edited = "\n\n" + SCRIPT.replace("= 100", "= 200").replace("a comment", "other words")
    assert identity(edited + "cached()") == identity(SCRIPT)


def test_it_is_the_same_in_another_process():
    program = f"{SCRIPT}\nfrom ludolab.search.identity import digest_of\nprint(digest_of(fitness))"
    digests = {
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(digests) == 1


def test_an_agent_given_by_name_is_told_by_the_modules_that_it_uses(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "my_habits.py").write_text("FAVOURITE = 0")
    (tmp_path / "my_bot.py").write_text("def play(state):\n import my_habits\n return my_habits.FAVOURITE")
    bot = agent("my_bot:play")
    before = digest_of(bot)
    assert digest_of(bot) == before
    sys.modules["my_habits"].FAVOURITE = 1
    assert digest_of(bot) != before
