import json
import os
import subprocess
import sys

import numpy as np
import pytest

import ludolab
from ludolab.evaluation import run_options

QUICK = {"agents": "do-nothing,random,mcts", "budget": 20, "max_ticks": 20}


def test_numpy_numbers_give_the_same_json_as_plain_ones():
    def report(whole, real):
        game = ludolab.load("space-invaders", level=whole(1), set={"avatar.speed": real(0.5)})
        sizes = {"episodes": whole(2), "budget": whole(20), "max_ticks": whole(20), "seed": whole(3)}
        files = ludolab.evaluate(game, "random", workers=whole(1), **sizes).files()
        return files["report.json"], files["best.replay.json"]

    assert report(np.int32, np.float32) == report(int, float)


@pytest.mark.parametrize(
    "call", [ludolab.simulate, ludolab.evaluate, lambda g, **k: ludolab.compare(g, g, **k)]
)
@pytest.mark.parametrize(
    "wrong", [{"episodes": 0}, {"episodes": 10**12}, {"budget": 0.5}, {"max_ticks": 0}, {"seed": None}]
)
def test_a_wrong_number_is_refused_by_name(corridor, call, wrong):
    with pytest.raises(ludolab.UsageError, match=next(iter(wrong))):
        call(corridor, **wrong)


@pytest.mark.parametrize(
    "name",
    ["simulate", "evaluate", "metagame", "balance", "evolve_units", "generate_games", "generate_levels"],
)
@pytest.mark.parametrize("wrong", [{"budget": 0}, {"max_ticks": 1.5}, {"seed": "1"}, {"workers": 0}])
def test_every_function_checks_the_shared_options(name, wrong):
    with pytest.raises(ludolab.UsageError, match=next(iter(wrong))):
        getattr(ludolab, name)("duel", **wrong)


@pytest.mark.parametrize(
    "call",
    [
        lambda: ludolab.simulate(None),
        lambda: ludolab.load(""),
        lambda: ludolab.check([]),
        lambda: ludolab.load("frogger", level=1.5),
        lambda: ludolab.load("frogger", level=[]),
        lambda: ludolab.load("frogger", set="avatar.speed=1"),
        lambda: ludolab.compare("frogger", "frogger", "random,random"),
        lambda: ludolab.compare("frogger", "frogger", []),
    ],
)
def test_an_argument_of_the_wrong_form_is_refused(call):
    with pytest.raises(ludolab.UsageError):
        call()


def test_a_folder_or_a_level_given_as_a_game_is_named_as_such(corridor, tmp_path):
    (tmp_path / "empty").mkdir()
    folder, level = ludolab.check([tmp_path / "empty", tmp_path / "corridor_lvl0.txt"]).diagnostics
    assert "folder" in folder.message
    assert "--level" in level.hint


def test_games_of_one_name_are_told_apart(corridor):
    evaluation = ludolab.evaluate([corridor, corridor], episodes=2, **QUICK)
    assert evaluation.to_json()["ranking"] == ["corridor (1)", "corridor (2)"]
    assert evaluation.episodes["game"].n_unique() == 2


@pytest.mark.parametrize("game", ["space-invaders", "light-cycles"])
def test_one_episode_shows_no_infinity(game):
    evaluation = ludolab.evaluate(game, episodes=1, **QUICK)
    assert "inf" not in evaluation.summary()
    assert "−inf" not in evaluation.html()
    json.dumps(evaluation.to_json(), allow_nan=False)


def test_what_a_game_without_a_score_cannot_show_has_no_value():
    [game] = ludolab.evaluate("light-cycles", "random", episodes=4, budget=20).to_json()["games"]
    assert game["measures"]["decisiveness"]["value"] is None


def test_recording_only_the_first_episodes_changes_no_outcome(corridor, monkeypatch):
    whole = ludolab.evaluate(corridor, episodes=9, **QUICK)
    monkeypatch.setattr(run_options, "MOST_RECORDED", 4)
    monkeypatch.setattr("ludolab.evaluation.skill.MOST_TRACED", 4)
    part = ludolab.evaluate(corridor, episodes=9, **QUICK)
    assert part.episodes.equals(whole.episodes)
    assert part.games[0].profile.trials["actions"].null_count() == 3 * 5
    assert part.agents["random"].mean_ticks == whole.agents["random"].mean_ticks


def test_a_pattern_that_takes_in_the_levels_evaluates_the_games(run, corridor, tmp_path):
    _, out, _ = run("evaluate", *tmp_path.glob("*.txt"), "--agents", "random", "--json")
    assert [game["name"] for game in json.loads(out)["games"]] == ["corridor"]


@pytest.mark.parametrize("out", ["taken", "taken/below"])
def test_an_out_that_is_a_file_is_refused_before_any_work(run, write, tmp_path, out):
    write("taken", "mine")
    status, printed, err = run("evaluate", "frogger", "--out", tmp_path / out)
    assert (status, printed, (tmp_path / "taken").read_text()) == (2, "", "mine")
    assert "--out takes a folder" in err


def test_a_terminal_without_unicode_gets_no_traceback(write):
    command = [sys.executable, "-m", "ludolab", "check", write("game.txt", "BasicGame 遊戯\n")]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_each_level_of_a_game_plays_as_if_loaded_alone():
    for number, level in enumerate(ludolab.load("space-invaders").levels):
        alone = ludolab.load("space-invaders", level=str(number))
        assert level.source == alone.source
        assert ludolab.simulate(level, episodes=3).equals(ludolab.simulate(alone, episodes=3))


def test_materials_may_come_from_numpy():
    table = ludolab.simulate("duel", episodes=1, materials=np.array([2, 5]))
    assert table.select("material_0", "material_1").row(0) == (2, 5)


def test_a_result_shows_its_summary_at_the_prompt(corridor):
    evaluation = ludolab.evaluate(corridor, "random")
    assert repr(evaluation) == str(evaluation) == evaluation.summary()


def test_a_game_without_a_level_does_not_pass_a_strict_check(corridor, tmp_path):
    (tmp_path / "corridor_lvl0.txt").unlink()
    [lack] = ludolab.check(tmp_path / "corridor.txt", strict=True).diagnostics
    assert (lack.severity, "corridor_lvl0.txt" in lack.hint) == ("error", True)
