import mimetypes
import time

import pytest

import ludolab
from ludolab.api.bundled import new_game
from ludolab.studio.drafts import diff


def with_rules(draft, text):
    rules, *levels = draft["files"]
    return {**draft, "files": [{**rules, "text": text}, *levels]}


def test_the_folder_lists_games_and_not_their_levels_or_other_text(client, folder):
    new_game(folder / "arcade" / "maze", "labyrinth")
    new_game(folder / "pig")
    (folder / "requirements.txt").write_text("ludolab\n")
    assert client.get("/api/folder").json()["games"] == ["arcade/maze.txt", "pig.sgdl"]
    files = client.get("/api/games/file", params={"name": "arcade/maze.txt"}).json()["files"]
    assert [file["name"] for file in files[:2]] == ["arcade/maze.txt", "arcade/maze_lvl0.txt"]


@pytest.mark.parametrize(
    ("game", "right", "wrong"),
    [("labyrinth", "PathChaser", "PathChasr"), ("duel", "target.stunned", "target.stuned")],
)
def test_a_misspelt_word_comes_with_the_fix_that_restores_it(ask, bundled, game, right, wrong):
    draft = bundled(game)
    lines = draft["files"][0]["text"].replace(right, wrong).split("\n")
    found = ask("check", with_rules(draft, "\n".join(lines)))["diagnostics"][0]
    line, start = lines[found["line"] - 1], found["column"] - 1
    lines[found["line"] - 1] = line[:start] + found["fix"] + line[start + found["length"] :]
    assert "\n".join(lines) == draft["files"][0]["text"]


@pytest.mark.parametrize(("game", "name"), [("labyrinth", "minotaur.cooldown"), ("duel", "Archer.health")])
def test_a_parameter_changes_one_line_and_a_wrong_value_none(client, ask, bundled, game, name):
    draft = bundled(game)
    text = ask("parameters/set", {"draft": draft, "name": name, "value": "11"})
    assert sum(map(str.__ne__, text.split("\n"), draft["files"][0]["text"].split("\n"))) == 1
    assert {one["name"]: one["value"] for one in ask("parameters", with_rules(draft, text))}[name] == 11
    refusal = client.post("/api/parameters/set", json={"draft": draft, "name": name, "value": "much"})
    assert "much" in refusal.json()["error"]


@pytest.mark.parametrize(
    ("typed", "written"), [("80", "80%"), ("80%", "80%"), ("12.5", "12.5%"), ("0", "0%")]
)
def test_a_percentage_is_shown_and_typed_as_one(ask, bundled, typed, written):
    draft = bundled("tactics")
    shown = next(one for one in ask("parameters", draft) if one["name"] == "counter_share")
    assert (shown["value"], shown["range"]) == ("75%", ["0%", "100%"])
    text = ask("parameters/set", {"draft": draft, "name": "counter_share", "value": typed})
    assert f"counter_share = {written} in" in text


@pytest.mark.parametrize(
    ("path", "media_type"),
    [
        ("/", "text/html"),
        ("/static/main.js", "text/javascript"),
        ("/vs/loader.js", "text/javascript"),
        ("/report/style.css", "text/css"),
        ("/static/logo.svg", "image/svg+xml"),
    ],
)
def test_a_file_is_served_with_its_type_whatever_the_system_says(client, monkeypatch, path, media_type):
    mimetypes.init()
    for suffix in (".js", ".css", ".svg", ".html"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    assert mimetypes.guess_type("main.js")[0] == "text/plain"
    assert client.get(path).headers["Content-Type"].partition(";")[0] == media_type


def test_the_digests_follow_the_texts_and_not_the_file_names(ask, bundled):
    draft = bundled("rune-wars")
    text, before = draft["files"][0]["text"], ask("check", draft)["digests"]

    def changed(edited):
        return {name for name, digest in ask("check", edited)["digests"].items() if digest != before[name]}

    assert changed({"files": [{"name": "other.sgdl", "text": text}]}) == set()
    assert changed(with_rules(draft, text.replace("_ 1 .", "_ . 1"))) == {"game"}
    assert changed(with_rules(draft, text.replace("limit 24", "limit 25"))) == {"game", "rules"}
    assert changed({**draft, "settings": {"Hero.health": 7}}) == {"game", "rules"}


@pytest.mark.parametrize("level", [None, "www\nw w\nwww\n"])
def test_a_level_can_be_painted_before_it_exists_or_has_an_avatar(ask, bundled, level):
    rules = bundled("labyrinth")["files"][0]
    levels = [{"name": "labyrinth_lvl0.txt", "text": level}] if level else []
    assert "A" in [brush["symbol"] for brush in ask("canvas", {"files": [rules, *levels]})["palette"]]


def test_the_solved_strategy_never_loses_and_its_episode_replays(client, ask, bundled, write):
    setup = {"players": ["random", "solved"]}
    for seed in range(5):
        session = ask("sessions", {"draft": bundled("tic-tac-toe"), "setup": {**setup, "seed": seed}})
        position = session["position"]
        while not position["over"]:
            position = ask(f"sessions/{session['id']}/step", [None, None])
        assert position["winners"] in ([], [1])
    file = write("game.replay.json", client.get(f"/api/sessions/{session['id']}/replay").text)
    assert list(ludolab.replay(file).replay.agents) == setup["players"]


def test_two_people_move_at_once_and_an_illegal_move_is_refused(client, ask, bundled):
    setup = {"players": ["human", "human"]}
    key = ask("sessions", {"draft": bundled("tank-duel"), "setup": setup})["id"]
    assert ask(f"sessions/{key}/step", ["UP", None])["frame"]["move"] == "UP / NIL"
    key = ask("sessions", {"draft": bundled("pig"), "setup": setup})["id"]
    for actions in (["hold", "hold"], [None, None], [10**12, 0], []):
        assert client.post(f"/api/sessions/{key}/step", json=actions).status_code == 400


def await_job(client, key, until=lambda status: False):
    while (status := client.get(f"/api/jobs/{key}").json())["state"] == "running" and not until(status):
        time.sleep(0.05)
    return status


def test_a_cancelled_job_stops_and_makes_way_for_the_next(client, ask, bundled):
    key = ask("jobs", {"task": "evaluate", "draft": bundled("rock-wars")})
    assert await_job(client, key, lambda status: status["total"])["state"] == "running"
    ask(f"jobs/{key}/cancel")
    assert await_job(client, key)["state"] == "cancelled"
    key = ask("jobs", {"task": "metagame", "draft": bundled("tic-tac-toe")})
    assert await_job(client, key)["state"] == "done"
    page = client.get(f"/api/jobs/{key}/page")
    assert "tic-tac-toe" in page.text
    assert page.headers["Content-Security-Policy"].startswith("sandbox allow-scripts;")


def test_a_job_that_cannot_be_done_says_why(client, ask, bundled):
    status = await_job(client, ask("jobs", {"task": "metagame", "draft": bundled("labyrinth")}))
    assert (status["state"], "has one player" in status["error"]) == ("failed", True)


def test_a_fix_to_a_sheet_goes_into_a_copy_unless_the_sheet_has_changed(client, ask, folder, lopsided):
    (folder / "runners.csv").write_text(sheet := "name,pace\nHare,0.5\nFox,0.8\n")
    draft = {"files": [{"name": "race.sgdl", "text": lopsided + 'stats from "runners.csv"\n'}]}
    assert {one["sheet"] for one in ask("parameters", draft)} == {"runners.csv"}
    key = ask("jobs", {"task": "balance", "draft": draft, "lock": "Hare"})
    assert await_job(client, key)["facts"]["met"]
    copy = "runners-balanced-1.csv"
    (folder / "runners.csv").write_text(sheet.replace("0.5", "0.6"))
    assert "out of date" in client.post(f"/api/jobs/{key}/apply", json=draft).json()["error"]
    assert not (folder / copy).exists()
    (folder / "runners.csv").write_text(sheet)
    (folder / "race.sgdl").write_text(fixed := ask(f"jobs/{key}/apply", draft))
    assert fixed == lopsided + f'stats from "{copy}"\n'
    assert [one.value for one in ludolab.load(folder / "race.sgdl").parameters] == [0.5, 0.5]
    assert (folder / "runners.csv").read_text() == sheet


def test_a_bare_sheet_opens_as_rules_that_read_it(client, ask, folder):
    (folder / "units.csv").write_text("name,health,damage\nOgre,9,3\nImp,4,2\n")
    assert client.get("/api/folder").json()["sheets"] == ["units.csv"]
    draft = client.get("/api/games/sheet", params={"name": "units.csv"}).json()
    before = ask("check", draft)
    (folder / "units.csv").write_text("name,health,damage\nOgre,7,3\nImp,4,2\n")
    assert before["ok"] and ask("check", draft)["digests"]["game"] != before["digests"]["game"]
    assert {one["name"]: one["value"] for one in ask("parameters", draft)}["Ogre.health"] == 7


def test_replays_are_listed_by_their_content_and_a_damaged_one_opens_as_a_page(client, folder):
    text = ludolab.record("tic-tac-toe", "random").replay.text()
    for name, content in {"x.replay (1).json": text, "cut.replay.json": text[:9], "other.json": "{}"}.items():
        (folder / name).write_text(content)
    assert client.get("/api/folder").json()["replays"] == ["cut.replay.json", "x.replay (1).json"]
    whole, cut = (
        client.get("/api/replay", params={"name": name}) for name in ("x.replay (1).json", "cut.replay.json")
    )
    assert "Player 2: mark" in whole.text
    assert cut.headers["Content-Type"].startswith("text/html") and "cannot be played" in cut.text


@pytest.mark.parametrize(
    ("game", "label"), [("tactics", "Engineer or Settler (player 1)"), ("crps", "A or B or C (player 1)")]
)
def test_a_unit_that_depends_on_the_material_has_a_picture(ask, bundled, game, label):
    brushes = {one["label"]: one for one in ask("canvas", bundled(game))["palette"]}
    assert len(brushes[label]["boxes"]) == len(brushes["open"]["boxes"]) + 1


def test_a_diff_shows_the_headings_of_a_table_once():
    old = "stats\n    health\n" + "".join(f"    Unit{number} 1\n" for number in range(20))
    lines = diff(old, old.replace("Unit8 1", "Unit8 2").replace("Unit17 1", "Unit17 2"))
    assert [line for line in lines if "Unit" not in line and "@@" not in line] == [" stats", "     health"]
    assert diff(old, old.replace("Unit0 1", "Unit0 2"))[1:4] == [" stats", "     health", "-    Unit0 1"]


def test_running_jobs_are_listed_whatever_their_game(client, ask, bundled):
    key = ask("jobs", {"task": "evaluate", "draft": bundled("rock-wars")})
    assert {"id": key, "title": "evaluate rock-wars"} in client.get("/api/jobs").json()
    ask(f"jobs/{key}/cancel")
    assert key not in client.get("/api/jobs").text
