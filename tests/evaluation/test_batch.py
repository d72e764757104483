"""Many games at once."""

import json
import shutil

import pytest

import ludolab
from ludolab.core.progress import Cancelled, Progress
from ludolab.evaluation import batch
from ludolab.evaluation.run_options import RunOptions

QUICK = {"agents": "random,mcts", "episodes": 2, "budget": 20, "max_ticks": 30}


@pytest.fixture
def folder(corridor, tmp_path):
    """Nine games, each a longer corridor than the last."""
    (folder := tmp_path / "games").mkdir()
    for number in range(9):
        shutil.copy(tmp_path / "corridor.txt", folder / f"g{number}.txt")
        (folder / f"g{number}_lvl0.txt").write_text(f"wpA{' ' * number}gw")
    return folder


@pytest.fixture
def judged(monkeypatch):
    """The names of the games that are judged, rather than recalled."""
    names, judge = [], batch.evaluate_game
    monkeypatch.setattr(
        batch, "evaluate_game", lambda game, *rest: names.append(game.name) or judge(game, *rest)
    )
    return names


def test_a_stopped_run_resumes_and_ends_as_a_whole_one(folder, judged, tmp_path):
    class Impatient(Progress):
        def advance(self, amount=1):
            super().advance(amount)
            if self.done == 4:
                self.cancel()

    with pytest.raises(Cancelled):
        ludolab.evaluate(folder, **QUICK, folder=tmp_path / "out", workers=1, progress=Impatient())
    resumed = ludolab.evaluate(folder, **QUICK, folder=tmp_path / "out", workers=2)
    assert sorted(judged) == [f"g{number}" for number in range(9)]
    assert resumed.files() == ludolab.evaluate(folder, **QUICK, workers=3).files()


def test_only_what_changed_is_judged_again(folder, judged, tmp_path):
    def again(**changes):
        judged.clear()
        ludolab.evaluate([folder / "g1.txt", folder / "g2.txt"], **QUICK | changes, folder=tmp_path / "out")
        return judged

    def always(action):
        return lambda state: action

    assert [len(again()), len(again()), len(again(require="skill>0"))] == [2, 0, 0]
    (folder / "g2_lvl0.txt").write_text("wgAw")
    assert again() == ["g2"]
    for change in [
        *({name: 5} for name in ("seed", "episodes", "budget", "max_ticks")),
        {"set": {"avatar.speed": 0.5}},
        {"agents": [always("LEFT")]},
        {"agents": [always("RIGHT")]},
    ]:
        assert len(again(**change)) == 2, change


@pytest.mark.parametrize("game", ["light-cycles", "crps"])
def test_a_game_is_judged_alike_in_a_batch_and_its_details_need_no_play(game, corridor, monkeypatch):
    alone = ludolab.evaluate(game, **QUICK)
    together = ludolab.evaluate([game, corridor], **QUICK)
    assert together.games[0] == alone.games[0]
    assert together.games[0].episodes.equals(alone.episodes)
    monkeypatch.delattr(RunOptions, "play_raw")
    monkeypatch.delattr("ludolab.evaluation.selfplay.forecast")
    assert together.games[0].multiplayer.measures == alone.games[0].multiplayer.measures


def test_files_with_errors_are_reported_and_the_rest_judged(run, folder, tmp_path):
    (folder / "g1.txt").write_text((folder / "g1.txt").read_text().replace("stepBack", "stepBak"))
    (folder / "g2.txt").write_bytes(b"\xff")
    status, out, _ = run("evaluate", folder, "--agents", "random", "--json", "--out", tmp_path / "out")
    report = json.loads(out)
    assert (status, len(report["games"])) == (1, 7)
    assert report["diagnostics"] == json.loads(run("check", folder, "--json")[1])["diagnostics"]
    assert "stepBak" in (tmp_path / "out/report.html").read_text()


def test_an_agent_that_fails_in_one_game_spoils_no_other(folder):
    def fussy(state):
        return 1 / 0 if state.game.name == "g3" else "RIGHT"

    evaluation = ludolab.evaluate(folder, [fussy], episodes=1)
    assert (len(evaluation.games), evaluation.passed) == (8, False)
    assert "g3.txt: error: this game could not be judged: agent fussy failed" in evaluation.summary()
    with pytest.raises(ludolab.InputError, match="ZeroDivisionError"):
        ludolab.evaluate([folder / "g3.txt", folder / "none.txt"], [fussy])


def test_one_game_stores_nothing(run, folder, tmp_path):
    run("evaluate", folder / "g0.txt", "--agents", "random", "--out", tmp_path / "out")
    saved = {file.name for file in (tmp_path / "out").iterdir()}
    assert saved == {"report.html", "report.json", "episodes.csv", "best.replay.json", ".ludolab-results"}


@pytest.mark.parametrize(
    ("files", "games"),
    [
        ("Maze.TXT maze_lvl0.txt", "Maze.TXT"),
        ("game.txt level.txt ._game.txt notes.md", "game.txt"),
        ("bait_desc_0.txt bait_lvl0.txt", "bait_desc_0.txt"),
        ("a.txt b.vgdl b_lvl1.txt level1.txt", "a.txt b.vgdl level1.txt"),
    ],
)
def test_a_folder_stands_for_its_rule_files(write, tmp_path, files, games):
    for name in files.split():
        write(name, "?")
    assert [found.file for found in ludolab.check(tmp_path).games] == [
        str(tmp_path / name) for name in games.split()
    ]
