import random
import time

import pytest

import ludolab
from ludolab.api.bundled import new_game
from ludolab.api.loading import bundled_games
from ludolab.report.scene import Scenery
from ludolab.studio.choices import choices

BOARD_GAMES = ["labyrinth", "tank-duel", "lunar-lander", "tactics", "rune-wars", "rock-wars"]


def with_rules(draft, text):
    rules, *levels = draft["files"]
    return {**draft, "files": [{**rules, "text": text}, *levels]}


def with_first_level(draft):
    return {**draft, "files": draft["files"][:2]}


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


@pytest.mark.parametrize("game", BOARD_GAMES)
def test_painting_nothing_changes_nothing(ask, bundled, game):
    draft = with_first_level(bundled(game))
    canvas = ask("canvas", draft)
    assert set("".join(canvas["rows"])) <= {brush["symbol"] for brush in canvas["palette"]}
    drawing = {"rows": canvas["rows"], "layers": canvas["layers"]}
    text = ask("canvas/text", {"draft": draft, "drawing": drawing, "own_map": len(draft["files"]) == 1})
    assert text == draft["files"][-1]["text"]


def test_painting_a_plain_board_gives_its_rules_a_map(ask, bundled, write):
    drawing = {"rows": ["...", "._.", "..."]}
    text = ask("canvas/text", {"draft": bundled("tic-tac-toe"), "drawing": drawing, "own_map": True})
    game = ludolab.load(write("holed.sgdl", text))
    assert len(game.start().legal_actions()) == 8
    assert len(Scenery(game).boxes(game.start())) == 8, "a hole is not drawn as a cell"


@pytest.mark.parametrize("level", [None, "www\nw w\nwww\n"])
def test_a_level_can_be_painted_before_it_exists_or_has_an_avatar(ask, bundled, level):
    rules = bundled("labyrinth")["files"][0]
    levels = [{"name": "labyrinth_lvl0.txt", "text": level}] if level else []
    assert "A" in [brush["symbol"] for brush in ask("canvas", {"files": [rules, *levels]})["palette"]]


def leaves(tree):
    assert len({(one["label"], one["cell"]) for one in tree}) == len(tree), "two choices look alike"
    return [action for one in tree for action in (leaves(one["next"]) if "next" in one else [one["action"]])]


@pytest.mark.parametrize("name", [name for name, file in bundled_games().items() if file.suffix == ".sgdl"])
def test_every_legal_move_can_be_clicked_in_exactly_one_way(name):
    state, chance = ludolab.load(name).start(1), random.Random(1)
    while not state.is_over and state.tick < 12:
        assert sorted(leaves(choices(state))) == sorted(state.legal_actions())
        state.step(chance.choice(state.legal_actions()))


def test_the_solved_strategy_never_loses_and_its_episode_replays(client, ask, bundled, write):
    seating = {"players": ["random", "solved"]}
    for seed in range(5):
        sitting = ask("sittings", {"draft": bundled("tic-tac-toe"), "seating": {**seating, "seed": seed}})
        position = sitting["position"]
        while not position["over"]:
            position = ask(f"sittings/{sitting['id']}/step", [None, None])
        assert position["winners"] in ([], [1])
    file = write("game.replay.json", client.get(f"/api/sittings/{sitting['id']}/replay").text)
    assert list(ludolab.replay(file).replay.agents) == seating["players"]


def test_two_people_move_at_once_and_an_illegal_move_is_refused(client, ask, bundled):
    seating = {"players": ["human", "human"]}
    key = ask("sittings", {"draft": bundled("tank-duel"), "seating": seating})["id"]
    assert ask(f"sittings/{key}/step", ["UP", None])["frame"]["move"] == "UP / NIL"
    key = ask("sittings", {"draft": bundled("pig"), "seating": seating})["id"]
    for actions in (["hold", "hold"], [None, None], [10**12, 0], []):
        assert client.post(f"/api/sittings/{key}/step", json=actions).status_code == 400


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


def test_a_fix_to_a_sheet_goes_into_a_copy_that_the_rules_then_read(client, ask, folder, lopsided):
    (folder / "runners.csv").write_text(sheet := "name,pace\nHare,0.5\nFox,0.8\n")
    draft = {"files": [{"name": "race.sgdl", "text": lopsided + 'stats from "runners.csv"\n'}]}
    assert {one["sheet"] for one in ask("parameters", draft)} == {"runners.csv"}
    key = ask("jobs", {"task": "balance", "draft": draft, "lock": "Hare"})
    assert await_job(client, key)["facts"]["met"]
    copy = "runners-balanced-1.csv"
    (folder / "race.sgdl").write_text((fix := ask(f"jobs/{key}/adopt"))["text"])
    assert fix == {"text": lopsided + f'stats from "{copy}"\n', "sheets": [copy]}
    assert [one.value for one in ludolab.load(folder / "race.sgdl").parameters] == [0.5, 0.5]
    assert (folder / "runners.csv").read_text() == sheet


def test_a_bare_sheet_opens_as_rules_that_read_it(client, ask, folder):
    (folder / "units.csv").write_text("name,health,damage\nOgre,9,3\nImp,4,2\n")
    assert client.get("/api/folder").json()["sheets"] == ["units.csv"]
    draft = client.get("/api/games/sheet", params={"name": "units.csv"}).json()
    before = ask("check", draft)
    (folder / "units.csv").write_text("name,health,damage\nOgre,7,3\nImp,4,2\n")
    assert before["ok"] and ask("check", draft)["sheets"] != before["sheets"]
    assert {one["name"]: one["value"] for one in ask("parameters", draft)}["Ogre.health"] == 7
