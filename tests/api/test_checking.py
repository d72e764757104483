import json
import subprocess
import sys

import pytest
from vgdl.writing import LEVEL, game

import ludolab


@pytest.fixture
def folder(tmp_path):
    files = {
        "good": game(),
        "good_lvl0": LEVEL,
        "odd": game("bat > Passive sped=1"),
        "bad": game("bat > Bat"),
    }
    for name, content in files.items():
        (tmp_path / f"{name}.txt").write_text(content)
    return tmp_path


def run(folder, *arguments):
    script = "import atexit, sys; atexit.register(lambda: print('numba' in sys.modules, file=sys.stderr))\n"
    script += "from ludolab.cli import main; main()"
    command = [sys.executable, "-c", script, "check", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_every_game_is_checked_whatever_the_others_hold(folder):
    result = ludolab.check([*sorted(folder.iterdir()), folder / "absent.txt"])
    assert [(found.ok, found.levels) for found in result.games] == [
        (False, 0),
        (True, 1),
        (True, 0),
        (False, 0),
    ]
    assert result.summary().endswith("2 of 4 games are well formed.")


def test_strict_counts_warnings_as_errors(folder):
    assert ludolab.check(folder / "odd.txt").ok
    assert not ludolab.check(folder / "odd.txt", strict=True).ok


def test_the_command_prints_json_and_fails_on_errors_without_loading_numba(folder):
    done = run(folder, "good.txt", "bad.txt", "--json")
    (found,) = json.loads(done.stdout)["diagnostics"]
    assert (done.returncode, found["file"], found["line"], found["severity"]) == (1, "bad.txt", 5, "error")
    assert done.stderr == "False\n"


def test_the_command_says_which_dialect_it_read(folder):
    done = run(folder, "good.txt", "--dialect", "py-vgdl")
    assert (done.returncode, done.stdout) == (0, "good.txt: ok (read as py-vgdl, 1 level)\n")
