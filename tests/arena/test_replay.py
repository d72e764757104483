import json
import sys
from pathlib import Path

import pytest
from PIL import Image

import ludolab
from ludolab.api.replay import record
from ludolab.arena.replay import replays
from ludolab.cli import main

STORED = Path(__file__).with_name("version-1.replay.json")


def edited(tmp_path, change):
    data = json.loads(STORED.read_text())
    change(data)
    (file := tmp_path / "edited.json").write_text(json.dumps(data))
    return file


def run(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["ludolab", "replay", *map(str, arguments)])
    with pytest.raises(SystemExit) as stop:
        main()
    return stop.value.code


def test_a_file_of_version_1_still_plays():
    assert ludolab.replay(STORED).to_json()["results"] == ["win"]


def test_a_strategy_game_of_version_1_still_plays():
    played = ludolab.replay(STORED.with_name("version-1-sgdl.replay.json")).to_json()
    assert (played["results"], played["scores"], played["verified"]) == (["loss", "win"], [0, 4], True)


@pytest.mark.parametrize(
    ("name", "results", "scores"),
    [("clipped", ["draw", "draw"], [2**31 - 1] * 2), ("overflow", ["ongoing", "ongoing"], [0, 0])],
)
def test_version_1_still_plays_where_its_rules_now_meet_a_fault(tmp_path, name, results, scores):
    stored = ludolab.replay(STORED.with_name(f"version-1-{name}.replay.json"))
    (saved := tmp_path / "again.json").write_text(stored.files()["replay.json"])
    for played in (stored.to_json(), ludolab.replay(saved).to_json()):
        assert (played["results"], played["scores"], played["verified"]) == (results, scores, True)


@pytest.mark.parametrize(
    ("name", "settings"),
    [("meteor-run", {"SHIELDS": 4}), ("tank-duel", {}), ("duel", {"Archer.health": 3}), ("rock-wars", {})],
)
def test_a_saved_episode_plays_as_the_arena_played_it(tmp_path, name, settings):
    game = ludolab.load(name, set=settings)
    row = ludolab.simulate(game, "random", episodes=1, seed=3, max_ticks=120).row(0, named=True)
    text = record(game, "random", seed=3, max_ticks=120).replay.text()
    (file := tmp_path / "replay.json").write_text(text)
    again = ludolab.replay(file)
    assert again.replay.text() == text
    assert (again.to_json()["ticks"], again.to_json()["scores"][0]) == (row["ticks"], row["score_0"])
    assert str(Path(game.source.rules.file).parent) not in text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data.update(version=3), "of version 3.*\n.*Upgrade"),
        (lambda data: data.update(format="other"), "not a replay"),
        (lambda data: data.pop("seed"), "'seed' is missing or damaged"),
        (lambda data: data["moves"].append([3]), "'moves' is missing or damaged"),
        (lambda data: data["moves"].insert(2, ["JUMP"]), "move 3 cannot be played"),
        (lambda data: data["moves"].insert(0, ["UP", "UP"]), "move 1 cannot be played"),
        (lambda data: data["moves"].append(["UP"]), "The game is over"),
        (lambda data: data["moves"].pop(), "does not play out as recorded"),
        (lambda data: data["outcome"].update(scores=[999]), r"scores \[4\], not \[999\]"),
        (lambda data: data.update(checksum="0"), "checksum"),
        (lambda data: data.update(materials=[["Knight"]]), "game inside this replay is damaged"),
        (lambda data: data["game"].update(extra=1), "game inside this replay is damaged"),
        (
            lambda data: data["game"]["rules"].update(content="Nonsense"),
            "game inside this replay has mistakes",
        ),
    ],
)
def test_a_changed_file_is_refused_with_the_cause(tmp_path, change, message):
    with pytest.raises(ludolab.InputError, match=message):
        ludolab.replay(edited(tmp_path, change))


@pytest.mark.parametrize("text", ["", "[" * 100_000, STORED.read_text()[:300]], ids=["empty", "deep", "cut"])
def test_a_file_that_is_not_json_is_refused(tmp_path, text):
    (file := tmp_path / "bad.json").write_text(text)
    with pytest.raises(ludolab.InputError, match="not well-formed JSON"):
        ludolab.replay(file)


def test_the_checksum_notices_a_change_that_leaves_the_outcome_alone(tmp_path):
    def move_the_rock(data):
        [level] = data["game"]["levels"]
        level["content"] = level["content"].replace("r.", ".r")

    with pytest.raises(ludolab.InputError, match="checksum"):
        ludolab.replay(edited(tmp_path, move_the_rock))


def test_the_command_draws_a_gif_beside_the_file_or_a_page_in_a_folder(tmp_path, monkeypatch, capsys):
    file = edited(tmp_path, lambda data: None)
    assert run(monkeypatch, file, "--json") == 0
    with Image.open(tmp_path / "edited.gif") as gif:
        assert gif.n_frames == json.loads(capsys.readouterr().out)["ticks"] + 1
    assert run(monkeypatch, file, "--out", tmp_path / "look") == 0
    assert {"replay.gif", "report.html"} <= {path.name for path in (tmp_path / "look").iterdir()}
    assert run(monkeypatch, file, "--follow", 1) == 2
    assert run(monkeypatch, edited(tmp_path, lambda data: data["moves"].pop())) == 1


def test_simulate_gives_the_payoffs_that_the_rules_define():
    game = ludolab.load("leduc-poker")
    played = ludolab.simulate(game, episodes=20, actions=True, workers=1)
    payoffs = played.select("payoff_0", "payoff_1").rows()
    assert payoffs == [tuple(one.outcome["payoffs"]) for one in replays(game, played)]
    assert max(map(max, payoffs)) > 1 and not any(map(sum, payoffs))
    assert ludolab.simulate(game, episodes=1, max_ticks=1)["payoff_0"].to_list() == [None]
    assert "payoff_0" not in ludolab.simulate("pig", episodes=1).columns
