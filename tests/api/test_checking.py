import io
import json
import subprocess
import sys
from pathlib import Path

import pytest
from vgdl.writing import ENDINGS, LEVEL, game

import ludolab
from ludolab.api.loading import bundled_games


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


def run(folder, *arguments, piped=None):
    script = "import atexit, sys; atexit.register(lambda: print('numba' in sys.modules, file=sys.stderr))\n"
    script += "from ludolab.cli import main; main()"
    command = [sys.executable, "-c", script, "check", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, input=piped)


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


def test_a_folder_stands_for_its_games_and_a_dash_for_standard_input(folder):
    done = run(folder, ".", "-", "--json", piped=f"Sure!\n```\n{game()}```\n```\n{LEVEL}```\n")
    games = [(one["file"], one["ok"], one["levels"]) for one in json.loads(done.stdout)["games"]]
    assert games == [("bad.txt", False, 0), ("good.txt", True, 1), ("odd.txt", True, 0), ("<stdin>", True, 1)]


def test_a_game_and_its_level_may_be_texts_as_windows_ends_lines():
    state = ludolab.load("\ufeff" + game().replace("\n", "\r\n"), level=LEVEL.replace("\n", "\r\n")).start()
    state.step("RIGHT")
    state.step("RIGHT")
    assert (state.game.name, state.game.warnings, state.results) == ("game", (), ("win",))


def test_a_text_takes_no_level_from_the_working_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert ludolab.check(ludolab.Text("good.txt", game())).games[0].levels == 0


@pytest.mark.parametrize("reply", ["", "I cannot help with that.", "frogger"])
def test_a_reply_without_a_game_is_a_diagnostic(reply):
    [found] = ludolab.check(ludolab.Text("reply", reply)).diagnostics
    assert (found.file, found.message) == ("reply", "this is not a VGDL game")


def test_sgdl_in_a_reply_is_known_and_keeps_its_lines():
    reply = "Here it is:\n\n```sgdl\nstones = 3\naction take\n    stones -= 1\nwin when {} == 0\n```\nEnjoy!"
    [found] = ludolab.check(reply.format("stone")).diagnostics
    assert (found.span.line, found.quote) == (7, "win when stone == 0")
    tuned = ludolab.load(reply.format("stones"), set={"stones": 5}).text()
    assert "stones = 5" in tuned
    assert "Enjoy!" in tuned


def test_the_manuals_loop_tells_a_model_what_is_wrong():
    page = (Path(__file__).parents[2] / "docs/language-models.md").read_text(encoding="utf-8")
    names = {}
    exec(page.split("```python\n")[1].split("```")[0], names)

    def judge(rules):
        return names["judge"](f"Here:\n```\n{rules}```\n```\nwwwwwww\nwpA  gw\nwwwwwww\n```")

    pit = {"sprites": "pit > Immovable", "symbols": "p > pit"}
    assert "reply:14:22: error" in judge(game(**pit, rules="avatar pit > destroy"))
    assert "idling wins" in judge(game(**pit, endings="Timeout limit=9 win=True"))
    corridor = game(**pit, rules="avatar pit > killSprite", endings=f"{ENDINGS}; Timeout limit=9 win=False")
    assert "One habit masters it: hold down RIGHT." in judge(corridor)
    puzzle = bundled_games()["ice-rink"]
    rules, level = (file.read_text() for file in (puzzle, puzzle.with_name("ice-rink_lvl0.txt")))
    assert names["judge"](f"```\n{rules}```\n```\n{level}```") is None


RULES = bundled_games()["pig"].read_bytes()


@pytest.mark.parametrize(
    ("data", "line", "words"),
    [
        (b"# one\r\n# two\r# caf\xe9\n" + RULES, 3, "not UTF-8"),
        (b"\xef\xbb\xbf#\n\xff\n" + RULES, 2, "not UTF-8"),
        (b"# \xed\xa0\x80\n" + RULES, 1, "not UTF-8"),
        (RULES.decode().encode("utf-16"), 1, "not UTF-8"),
        (RULES + b"#" + "\u00e9".encode() * 2**22, 0, "over the limit of 8 MB"),
        (b"\xef\xbb\xbf" + RULES.replace(b"\n", b"\r\n"), None, None),
    ],
    ids=["latin-1", "after a BOM", "surrogate", "UTF-16", "too long", "from Windows"],
)
def test_standard_input_and_texts_are_read_as_files_are(run, monkeypatch, tmp_path, data, line, words):
    (path := tmp_path / "game.sgdl").write_bytes(data)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    status, output, _ = run("check", "-", path, "--json")
    text = ludolab.check(ludolab.Text("reply", data.decode(errors="surrogateescape"))).to_json()
    found = json.loads(output)["diagnostics"] + text["diagnostics"]
    assert status == (1 if words else 0)
    assert [one["file"] for one in found] == (["<stdin>", str(path), "reply"] if words else [])
    assert all(one["line"] == line and words in one["message"] for one in found)
