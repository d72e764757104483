"""No command loses a user's file, and nothing that is made to be shared names a user's folder."""

import html
import json
import os
import sqlite3
from pathlib import Path

import pytest

import ludolab
from ludolab.api.bundled import new_game
from ludolab.api.saving import RECORD, OutputFolder
from ludolab.search.journal import Journal

PRIVATE = "private notes"
SHEET = "name,health,damage,accuracy\nKnight,6,2,0.9\nArcher,4,3,0.7\nRogue,3,2,0.8\n"
QUICK = "--agents random --episodes 2"
# Each command, with files in the folder `@`, and one result that it writes besides any report.
COMMANDS = {
    "evaluate": (f"evaluate @/linked.sgdl {QUICK}", "best.replay.json"),
    "evaluate several": (f"evaluate @/units.csv @/a/pig.sgdl @/b/pig.sgdl @/bad @/none {QUICK}", "games.csv"),
    "compare": (f"compare @/units.csv @/linked.sgdl {QUICK}", "report.json"),
    "metagame": ("metagame @/linked.sgdl", "report.html"),
    "balance": ("balance @/linked.sgdl --evaluations 3", "report.json"),
    "evolve units": (
        "balance @/units.csv --from-scratch --evaluations 2 --episodes 2 --agents random",
        "report.html",
    ),
    "simulate": ("simulate @/units.csv --episodes 2 --replays 1", "episode-0.replay.json"),
    "generate game": ("generate game --from @/corridor.txt --count 1 --max-ticks 30", "candidates.csv"),
    "generate level": ("generate level @/corridor.txt --count 1 --budget 500", "candidates.csv"),
    "generate board": ("generate board @/spec.txt --count 1 --evaluations 500", "report.html"),
    "replay": ("replay @/won.replay.json", "replay.gif"),
}


@pytest.fixture
def inputs(tmp_path, corridor):
    folder = tmp_path / PRIVATE
    for place in ("a", "b"):
        new_game(folder / place / "pig")
    for place in ("bad", "none"):
        (folder / place).mkdir()
    (folder / "units.csv").write_text(SHEET)
    [rules] = new_game(tmp_path / "linked", str(folder / "units.csv"))
    linked = rules.read_text().replace(f'"{PRIVATE}/', f'"{folder.as_posix()}/')
    (folder / "linked.sgdl").write_text(linked)
    (folder / "bad/lost.sgdl").write_text(linked.replace("units.csv", "lost.csv"))
    (folder / "bad/wrong.sgdl").write_text("players two\n")
    for name in ("corridor.txt", "corridor_lvl0.txt"):
        (tmp_path / name).rename(folder / name)
    siphon = next(Path(ludolab.__file__).parent.rglob("boards/*/siphon.*"))
    (folder / "spec.txt").write_bytes(siphon.read_bytes())
    (folder / "won.replay.json").write_text(ludolab.record(folder / "linked.sgdl", "random").replay.text())
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_replaces_only_its_own_results_and_names_no_folder(run, inputs, tmp_path, name):
    command, result = COMMANDS[name]
    out = tmp_path / "out"
    arguments = [*(word.replace("@", str(inputs)) for word in command.split()), "--out", out, "--json"]

    def refused(reason):
        before = contents(out)
        status, output, _ = run(*arguments)
        assert status == 1 and reason in json.loads(output)["error"]
        assert contents(out) == before  # so no search was begun either

    out.mkdir()
    (out / result).write_text("mine")
    refused("ludolab did not write it")
    (out / result).unlink()

    _, output, _ = run(*arguments)
    data = json.loads(output)
    assert data["ludolab_version"] == ludolab.__version__
    printed = {key: value for key, value in data.items() if key not in ("files", "games", "diagnostics")}
    assert tmp_path.name not in json.dumps(printed)
    for path, content in contents(out).items():
        assert PRIVATE.encode() not in content and b"notes/" not in content, path
        assert tmp_path.name.encode() not in content, path
        if path.name in ("report.html", "report.json"):
            assert ludolab.__version__.encode() in content

    # Results whose record is lost are known by their content, as are those of the first release.
    record = (out / RECORD).read_bytes()
    (out / RECORD).unlink()
    OutputFolder(out).check(
        {path.name: None for path in out.glob("*") if f'"{path.name}"'.encode() in record}
    )
    (out / RECORD).write_bytes(record)

    names = set(out.rglob("*"))
    assert "in the way" not in run(*arguments)[2]
    assert set(out.rglob("*")) == names

    with (out / result).open("ab") as stream:
        stream.write(b"\nmy note")
    refused("has changed since ludolab wrote it")


def test_a_sheet_called_games_survives_being_evaluated_into_its_folder(run, tmp_path):
    for name in ("games.csv", "other.csv"):
        (tmp_path / name).write_text(SHEET)
    status, _, message = run("evaluate", tmp_path / "games.csv", tmp_path / "other.csv", "--out", tmp_path)
    assert status == 1 and "games.csv: error: this file is in the way, and it is an input" in message
    assert contents(tmp_path) == {tmp_path / name: SHEET.encode() for name in ("games.csv", "other.csv")}


def test_an_earlier_result_that_is_now_an_input_is_kept(corridor, tmp_path):
    out, quick = tmp_path / "out", {"agents": "random", "episodes": 2}
    ludolab.evaluate([corridor, corridor], **quick).save(out)
    (tmp_path / "link.csv").symlink_to(out / "games.csv")
    before = contents(out)
    with pytest.raises(ludolab.InputError, match="it is an input"):
        ludolab.evaluate([corridor, corridor, tmp_path / "link.csv"], seed=1, **quick | {"episodes": 3}).save(
            out
        )
    assert contents(out) == before


@pytest.mark.parametrize("kind", ["link", "dangling link", "hard link", "other case", "folder", "record"])
def test_whatever_is_in_the_way_stops_every_file_from_being_written(tmp_path, kind):
    out, mine = tmp_path / "out", tmp_path / "mine"
    OutputFolder(out).write({"report.html": "old", "report.json": "old"})
    (out / "report.json").unlink()
    mine.write_text("old" if kind == "link" else "mine")
    {
        "link": lambda path: path.symlink_to(mine),
        "dangling link": lambda path: path.symlink_to(tmp_path / "later"),
        "hard link": lambda path: os.link(mine, path),
        "other case": lambda path: path.with_name("Report.JSON").write_text("mine"),
        "folder": Path.mkdir,
        "record": lambda path: path.with_name(RECORD).write_text("mine"),
    }[kind](out / "report.json")
    before = contents(tmp_path), sorted(out.iterdir())
    with pytest.raises(ludolab.InputError, match="in the way"):
        OutputFolder(out).write({"report.html": "new", "report.json": "new"})
    assert (contents(tmp_path), sorted(out.iterdir())) == before


def test_a_game_is_never_replaced_even_if_ludolab_wrote_it(tmp_path):
    folder = OutputFolder(tmp_path)
    folder.write({"maze.txt": "one\n", "balanced/games.csv": "one"})
    (tmp_path / "maze.txt").write_bytes(b"\xef\xbb\xbfone\r\n")
    folder.write({"maze.txt": "one\n"})
    assert (tmp_path / "maze.txt").read_bytes() == b"\xef\xbb\xbfone\r\n"
    assert not folder.accepts({"maze.txt": "two\n"})
    assert folder.in_subfolder("balanced", {"games.csv": "two"}) == {"balanced-2/games.csv": "two"}


def test_new_does_not_replace_a_dangling_link_or_hide_a_level(tmp_path):
    (tmp_path / "one.sgdl").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "TWO_lvl1.txt").write_text("mine")
    for name, original in (("one", "pig"), ("two", "labyrinth")):
        with pytest.raises(ludolab.InputError, match="exists already"):
            new_game(tmp_path / name, original)
    assert len(list(tmp_path.iterdir())) == 2


def test_a_new_level_does_not_take_the_number_of_one_that_is_there(corridor, tmp_path):
    levels = ludolab.generate("level", corridor, count=1, budget=500)
    (tmp_path / "corridor_lvl0.txt").rename(tmp_path / "Corridor_level0.txt")
    assert [path.name for path in levels.save(tmp_path) if path.suffix == ".txt"] == ["corridor_lvl1.txt"]


def test_a_finished_result_is_saved_elsewhere_if_its_place_is_taken(run, inputs, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    (out / "1-corridor.replay.json").write_text("mine")
    games = inputs / "corridor.txt", inputs / "units.csv"
    status, output, message = run("evaluate", *games, *QUICK.split(), "--out", out, "--json")
    assert status == 1 and f"Saved in {out / 'results'} instead" in message
    assert [game["file"] for game in json.loads(output)["games"]] == list(map(str, games))
    saved = json.loads((out / "results/report.json").read_text())
    assert [game["file"] for game in saved["games"]] == ["corridor.txt", "units.csv"]
    assert (out / "1-corridor.replay.json").read_text() == "mine" and not (out / "report.json").exists()


@pytest.mark.parametrize("table", ["csv", "parquet"])
def test_a_result_with_no_record_is_moved_aside(run, tmp_path, table):
    arguments = "evaluate", "pig", "pig", *QUICK.split(), "--table", table, "--out", tmp_path
    run(*arguments)
    (tmp_path / RECORD).unlink()
    old = (tmp_path / f"episodes.{table}").read_bytes()
    status, _, message = run(*arguments, "--seed", 1)
    assert status == 0 and "were moved to" in message and "a new search was started beside" in message
    assert (tmp_path / f"replaced/episodes.{table}").read_bytes() == old


def test_a_replay_and_a_picture_beside_it_are_kept(run, corridor, tmp_path):
    ludolab.record(corridor, "random").save(tmp_path)
    file = tmp_path / "replay.json"
    file.write_text(compact := json.dumps(json.loads(file.read_text())))
    assert run("replay", file, "--out", tmp_path)[0] == 0 and file.read_text() == compact
    (picture := tmp_path / "mine.gif").write_bytes(b"GIF89a of my own")
    assert run("replay", file, "--out", picture)[0] == 1 and picture.read_bytes() == b"GIF89a of my own"
    assert [run("replay", file, "--out", tmp_path / "new.gif", "--zoom", zoom)[0] for zoom in (1, 2)] == [
        0,
        0,
    ]


def test_a_search_is_not_stored_in_another_programs_database(tmp_path):
    database = sqlite3.connect(tmp_path / "search.sqlite")
    database.execute("CREATE TABLE mine (note TEXT)")
    database.close()
    before = contents(tmp_path)
    with pytest.raises(ludolab.InputError, match="did not write"):
        Journal(tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["x<b>", "<i>"])
def test_a_name_with_angle_brackets_is_kept(write, name):
    result = ludolab.metagame(write(f"{name}.csv", SHEET))
    assert result.to_json()["game"] == name
    assert html.escape(name) in result.html()
    assert result.minimax_class_rates == result.to_json()["minimax_class_rates"]
    assert list(result.minimax_class_rates.values()) == pytest.approx(result.minimax.mean(axis=1))
