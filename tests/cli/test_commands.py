import json
import re
import signal
import subprocess
import sys

import polars as pl
import pytest

import ludolab

QUICK = ("--agents", "random,mcts", "--episodes", 3, "--budget", 50, "--max-ticks", 30)


def test_evaluate_prints_one_json_document(run):
    status, out, _ = run("evaluate", "space-invaders", *QUICK, "--json")
    [game] = json.loads(out)["games"]
    assert status == 0
    assert list(game["agents"]) == ["random", "mcts"]
    for figure in ("win_rate", "mean_score", "normalised_score", "action_entropy"):
        low, high = game["agents"]["mcts"]["intervals"][figure]
        assert low <= game["agents"]["mcts"][figure] <= high


def test_a_failed_requirement_exits_with_1(run):
    status, out, _ = run("evaluate", "space-invaders", *QUICK, "--require", "random.win_rate>0.9")
    assert status == 1
    assert "NOT MET: random.win_rate > 0.9" in out


@pytest.mark.parametrize(
    ("arguments", "expected", "words"),
    [
        (("evaluate", "nowhere.txt"), 1, "nowhere.txt: error: there is no such file"),
        (("evaluate", "space-invader"), 1, "Did you mean 'space-invaders'?"),
        (("evaluate", "space-invaders", "--agents", "mtcs"), 2, "Did you mean 'mcts'?"),
        (("evaluate", "space-invaders", "--set", "speed"), 2, "NAME=VALUE"),
        (("evaluate", "space-invaders", "--episodes", 0), 2, "--episodes"),
        (("simulate", "space-invaders", "--agents", "random,mcts"), 2, "1 seat"),
        (("new", "mine"), 2, "--from"),
    ],
)
def test_mistakes_get_a_message_and_a_status(run, arguments, expected, words):
    status, _, err = run(*arguments)
    assert status == expected
    assert words in err


def test_a_chatty_agent_does_not_spoil_json(run, write, tmp_path, monkeypatch):
    write("chatty_agent.py", "def play(state):\n    print('thinking')\n    return 'LEFT'\n")
    monkeypatch.chdir(tmp_path)
    _, out, err = run(
        "simulate",
        "space-invaders",
        "--agents",
        "chatty_agent:play",
        "--episodes",
        1,
        "--max-ticks",
        2,
        "--json",
    )
    assert json.loads(out)["episodes"][0]["ticks"] == 2
    assert "thinking" in err


def test_simulate_saves_its_table_and_replays(run, tmp_path):
    run(
        "simulate", "space-invaders", "--episodes", 4, "--replays", 1, "--table", "parquet", "--out", tmp_path
    )
    assert pl.read_parquet(tmp_path / "episodes.parquet")["episode"].to_list() == [0, 1, 2, 3]
    assert [file.name for file in tmp_path.glob("*.replay.json")] == ["episode-0.replay.json"]


def test_new_copies_a_game_with_its_levels_and_never_overwrites(run, tmp_path):
    _, out, _ = run("new", tmp_path / "mine", "--from", "space-invaders", "--json")
    assert json.loads(out)["files"][:2] == [str(tmp_path / "mine.txt"), str(tmp_path / "mine_lvl0.txt")]
    assert run("check", tmp_path / "mine.txt")[0] == 0
    (tmp_path / "mine.txt").write_text("edited")
    assert run("new", tmp_path / "mine", "--from", "space-invaders")[0] == 1
    assert (tmp_path / "mine.txt").read_text() == "edited"


def test_every_bundled_game_is_listed_with_a_description(run):
    games = json.loads(run("list", "--json")[1])["games"]
    assert "space-invaders" in [game["name"] for game in games]
    assert all(len(game["about"].split()) > 3 for game in games)


def test_the_release_is_shown(run):
    assert re.fullmatch(r"\d+\.\d+\.\d+", ludolab.__version__)
    assert run("--version") == (0, f"ludolab {ludolab.__version__}\n", "")


def test_help_imports_nothing_heavy():
    probe = "import sys, ludolab.cli; ludolab.cli._application(); print(*sys.modules)"
    imported = subprocess.run(
        [sys.executable, "-c", probe], capture_output=True, text=True, check=True
    ).stdout
    assert not {"numba", "numpy", "polars", "scipy"} & set(imported.split())


def test_ctrl_c_stops_an_endless_run(write, tmp_path):
    write("herald.py", "def play(state):\n    print('playing', flush=True)\n    return 'NIL'\n")
    command = [sys.executable, "-m", "ludolab", "simulate", "space-invaders", "--agents", "herald:play"]
    with subprocess.Popen(
        [*command, "--episodes", "1000000"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell may have switched it off
    ) as process:
        next(line for line in process.stderr if "playing" in line)
        process.send_signal(signal.SIGINT)
        try:
            _, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode == 130
    assert "Traceback" not in errors
