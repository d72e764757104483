import json
import pickle
from collections import Counter
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import pytest

import ludolab
from ludolab.api.bundled import new_game
from ludolab.api.loading import read_source
from ludolab.generation.languages import level_generator_for
from ludolab.generation.levels.grid import (
    cells,
    components,
    distances,
    draw_walls,
    nearest,
    to_codes,
    to_grid,
)


@pytest.mark.parametrize("shape", [(1, 1), (2, 7), (3, 3), (8, 11), (14, 20)])
@pytest.mark.parametrize("density", [0, 0.15, 0.3, 0.45])
def test_walls_never_cut_a_level_in_two(shape, density):
    for seed in range(5):
        walls = draw_walls(shape, density, Random(seed))
        assert walls.shape == shape and len(components(~walls)) == 1
        if walls.size > 80:
            assert walls.mean() == pytest.approx(density, abs=0.06)


def test_distance_ignores_cells_that_are_bare_in_both():
    one, *others = (to_codes(to_grid([row]), (1, 6), ".") for row in ("ab....", "ab....", "a.b...", "..ab.."))
    assert distances(one, np.array(others)).tolist() == [0, 2 / 3, 1]


@pytest.mark.parametrize("method", ["compose", "remix"])
def test_layouts_keep_the_frame_and_the_counts_that_the_rules_rely_on(method):
    rng = Random(0)
    generator = pickle.loads(pickle.dumps(level_generator_for(read_source("labyrinth"), (9, 25), rng)))
    for _ in range(10):
        level = generator.make(method, rng)
        rows, counts = level.splitlines(), Counter(generator.alter(level, rng))
        assert (len(rows), set(map(len, rows)), rows[0]) == (9, {25}, "w" * 25)
        assert (counts["A"], counts["D"], counts["g"]) == (1, 1, 5)


def test_each_level_is_new_and_has_a_replay_that_wins_it(run, tmp_path):
    status, out, _ = run(
        "generate", "level", "labyrinth", "--count", 3, "--size", "13x9", "--out", tmp_path, "--json"
    )
    made = json.loads(out)
    assert status == 0 and len(ludolab.load(tmp_path / "labyrinth.txt").levels) == 3
    for file, level in zip(map(Path, made["files"]), made["levels"], strict=True):
        playback = ludolab.replay(tmp_path / level["replay"])
        assert playback.to_json()["results"] == ["win"]
        assert playback.replay.recording.game.source.levels[0].content == file.read_text()
        assert [len(row) for row in level["rows"]] == [13] * 9 and level["novelty"] > 0.3


def test_a_games_own_levels_are_never_replaced(run, tmp_path):
    files = new_game(tmp_path / "maze", "labyrinth")
    before = [file.read_bytes() for file in files]
    _, out, _ = run("generate", "level", files[0], "--count", 1, "--out", tmp_path, "--json")
    assert json.loads(out)["files"] == [str(tmp_path / "maze_lvl3.txt")]
    assert [file.read_bytes() for file in files] == before


@pytest.mark.parametrize("template", ["rock-wars", "labyrinth"])
def test_new_levels_do_not_hide_a_games_own_map_or_its_unnumbered_level(run, tmp_path, template):
    rules, *levels = new_game(tmp_path / "mine", template)
    for level in levels:
        level.replace(tmp_path / "level.txt")
    before = read_source(rules)
    options = ("--count", 1, "--episodes", 10, "--evaluations", 2, "--out", tmp_path)
    _, out, _ = run("generate", "level", rules, *options)
    assert read_source(rules) == before
    assert "mine_new0" in out and "--level" in out
    assert len(ludolab.load(rules, level=tmp_path / "mine_new0.txt").levels) == 1


def test_a_two_player_level_is_confirmed_on_enough_games_to_show_fairness():
    made = ludolab.generate(
        "level", "tank-duel", count=1, size=(7, 7), max_ticks=40, evaluations=4, workers=1
    )
    assert made.levels[0].verdict.figures["undecided"].samples == 4000


def test_a_game_with_no_level_gets_one_from_its_rules(corridor):
    made = ludolab.generate("level", replace(corridor.source, levels=()), count=2, budget=500, workers=1)
    assert [level.text.count("A") for level in made.levels] == [1, 1]
    assert len(made.game.levels) == 2


def test_levels_follow_the_difficulty_asked_for(corridor):
    def wins_of_a_weak_agent(difficulty):
        source = replace(corridor.source, levels=())
        options = {
            "agents": "random,mcts@20",
            "max_ticks": 100,
            "budget": 500,
            "evaluations": 80,
            "workers": 1,
        }
        made = ludolab.generate("level", source, count=2, size=(9, 7), difficulty=difficulty, **options)
        played = ludolab.simulate(made.game, "mcts@20", episodes=40, max_ticks=100, seed=9, workers=1)
        return (played["result_0"] == "win").mean()

    assert wins_of_a_weak_agent(0.1) > wins_of_a_weak_agent(0.9) + 0.4


def test_a_game_that_cannot_be_won_says_so(arcade):
    game = arcade("www\nwAw\nwww", rules=["avatar wall > stepBack"], endings=["Timeout limit=20 win=False"])
    with pytest.raises(ludolab.InputError, match="cannot be won"):
        ludolab.generate("level", game)
    game = arcade("www\nwAw\nwww", rules=["avatar wall > stepBack"], endings=["Timeout limit=20 win=True"])
    with pytest.raises(ludolab.LudolabError, match="no level that can be won"):
        ludolab.generate("level", game, size=(8, 8), evaluations=4, budget=20, max_ticks=10)


def test_only_the_things_beyond_an_endings_limit_grow_with_the_level(arcade):
    game = arcade(
        "wwwwwwww\nwAaaaaaw\nwaaaaa w" + "\nw      w" * 8 + "\nwwwwwwww",
        sprites=["apple > Immovable"],
        mapping=["a > apple"],
        rules=["apple avatar > killSprite"],
        endings=["SpriteCounter stype=apple limit=8 win=True"],
    )
    rng = Random(0)
    generator = level_generator_for(game.source, (24, 16), rng)
    assert {generator.make("compose sparse", rng).count("a") - 8 for _ in range(20)} <= {1, 2, 3, 4}
    assert {generator.make("compose", rng).count("a") - 8 for _ in range(20)} <= {6, 7, 8, 9, 10}


def test_the_nearest_cell_is_as_near_as_any():
    rng = np.random.default_rng(0)
    for share in (0, 0.001, 0.02, 0.5) * 10:
        mask, aim = rng.random((50, 70)) < share, rng.integers(-5, 60, 2)
        steps = {cell: np.abs(aim - cell).sum() for cell in cells(mask)}
        assert steps.get(nearest(mask, aim.tolist())) == min(steps.values(), default=None)


@pytest.mark.parametrize("name", ["zelda", "sokoban", "frogs", "aliens", "clusters"])
def test_gvgais_games_get_levels(shared, name):
    made = ludolab.generate(
        "level", shared / f"vgdl/games/gridphysics/{name}.txt", count=1, agents="random", workers=1
    )
    [level] = made.levels
    state = level.game.start(level.verdict.script.seed)
    for action in level.verdict.script.actions:
        state.step(action)
    assert state.results == ("win",)


def test_a_map_that_is_called_fair_is_fair_on_other_seeds():
    made = ludolab.generate("level", "crps", count=1, size=(8, 8), workers=1)
    assert made.levels[0].on_target
    armies = [["A", "B", "C"]] * 2
    played = ludolab.simulate(made.game, "aggressive", episodes=5000, materials=armies, seed=5, workers=1)
    assert abs((played["result_0"] == "win").mean() - (played["result_1"] == "win").mean()) / 2 < 0.04


def test_mirrored_maps_give_both_seats_the_same():
    rng = Random(0)
    generator = level_generator_for(read_source("tactics"), (8, 13), rng)
    for _ in range(5):
        land = "".join(generator.make("mirrored", rng).split())
        assert land[::-1] == land.translate(str.maketrans("bceBCE", "BCEbce"))
        assert (len(land), land.count("c"), land.count("b")) == (104, 1, 2)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("pig",), "has no board"),
        (("labyrinth", "--size", "big"), "COLUMNSxROWS"),
        (("labyrinth", "--size", "2x900"), "from 3 to 100"),
        (("labyrinth", "--difficulty", 3), "from 0 to 1"),
        (("labyrinth", "--fair"), "several players"),
    ],
)
def test_wrong_usage_is_explained(run, tmp_path, arguments, words):
    status, _, error = run("generate", "level", *arguments, "--out", tmp_path)
    assert status == 2 and words in error
