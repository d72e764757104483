import json
import pickle
import time
from dataclasses import replace
from pathlib import Path
from random import Random
from types import SimpleNamespace

import polars as pl
import pytest

import ludolab
from ludolab.agents import agent
from ludolab.core.progress import Cancelled, Progress
from ludolab.evaluation.run_options import RunOptions
from ludolab.generation.candidates import Candidate, Rejected, TrialResult
from ludolab.generation.games.arcade import Draft
from ludolab.generation.games.arcade.playtest import EXPLODES, Playtest, find_fault
from ludolab.generation.games.arcade.static_analysis import GOALS, farmable_rules
from ludolab.generation.games.objective import Objective
from ludolab.generation.games.parents import surely_better
from ludolab.generation.languages import search_space_for
from ludolab.generation.screening import build_limited
from ludolab.measures.estimates import Estimate
from ludolab.search.loop import Search

QUICK = {"budget": 200, "max_ticks": 80, "workers": 1}
ENDINGS = ["SpriteCounter stype=goal win=True", "SpriteCounter stype=avatar win=False"]


def rule_count(game):
    return len(game.rules)


@pytest.mark.parametrize("arguments", [("--from", "frogger", "--level", 0), ("--method", "random")])
def test_the_command_writes_just_so_many_playable_games(run, tmp_path, arguments):
    status, out, _ = run(
        "generate", "game", *arguments, "--count", 3, "--max-ticks", 40, "--out", tmp_path, "--json"
    )
    files = [Path(name) for name in json.loads(out)["files"]]
    assert status == 0
    assert [file.name.endswith("_lvl0.txt") for file in files] == [False, True] * 3
    assert len({file.read_text().partition("BasicGame")[2] for file in files[::2]}) == 3
    for file in files[::2]:
        assert file.read_text().startswith("# A ")
        game = ludolab.load(file)
        assert not game.warnings
        assert len(ludolab.simulate(game, "random", episodes=2, max_ticks=20, workers=1)) == 2
    assert pl.read_csv(tmp_path / "candidates.csv")["rejected"].null_count() >= 3


def test_results_depend_on_the_seed_and_not_on_the_workers(corridor):
    def texts(**options):
        return ludolab.generate(corridor, count=4, max_ticks=30, **options).texts

    assert texts(workers=1) == texts(workers=3) != texts(workers=1, seed=1)


def test_an_edited_game_is_never_replaced(corridor, tmp_path):
    games = ludolab.generate(corridor, count=1, max_ticks=30)
    edited = games.save(tmp_path / "out")[0]
    edited.write_text("mine")
    with pytest.raises(ludolab.InputError, match="in the way"):
        games.save(tmp_path / "out")
    assert edited.read_text() == "mine"


def test_evolution_follows_a_users_fitness_and_outlives_its_errors(corridor):
    def fitness(game, figures):
        return len(game.rules) / (len(game.kinds) <= len(corridor.kinds)) + figures["skill"] / 100

    evolved = ludolab.generate(
        corridor, fitness=fitness, descriptors="walls", evaluations=100, count=2, **QUICK
    )
    assert evolved.candidates["rejected"].str.contains("ZeroDivisionError").any()
    assert "most often ZeroDivisionError" in evolved.headline
    assert (evolved.candidates["descriptor_0"] == evolved.candidates["walls"] / 0.4).all()
    assert len(evolved.games[0].game.rules) > len(corridor.rules)
    confirming = evolved.candidates.filter(stage="confirming")
    assert set(confirming["seed"]).isdisjoint(evolved.candidates.filter(stage="evolving")["seed"])
    assert evolved.games[0].verdict.fitness == confirming["fitness"].max()


@pytest.mark.parametrize(
    ("fitness", "words"),
    [(lambda game, figures: figures["skil"], "KeyError: 'skil'"), (lambda game: None, "number, not None")],
)
def test_a_fitness_that_always_fails_is_quoted(corridor, fitness, words):
    with pytest.raises(ludolab.LudolabError, match=f"(?s)Fix the error.*{words}"):
        ludolab.generate(corridor, fitness=fitness, evaluations=8, **QUICK)


def test_the_seconds_end_an_evolution_within_a_batch(corridor, tmp_path):
    def slow(game):
        time.sleep(0.1)
        return 1

    options = {"fitness": slow, "seconds": 0.01, "count": 1, "folder": tmp_path, **QUICK}
    evolved = ludolab.generate(corridor, **options)
    assert len(evolved.games) == 1 and len(evolved.candidates) < 20
    assert ludolab.generate(corridor, **options).candidates.equals(evolved.candidates)


def test_a_folder_of_games_can_be_the_origins_and_a_rerun_says_that_it_resumed(run, corridor, tmp_path):
    parents = ludolab.generate(corridor, count=2, max_ticks=30)
    parents.save(tmp_path / "parents")
    command = (
        "generate",
        "game",
        "--from",
        tmp_path / "parents",
        "--max-ticks",
        30,
        "--out",
        tmp_path / "out",
    )
    assert "Resumed" not in run(*command)[2]
    assert "Resumed" in run(*command)[2]
    assert set(pl.read_csv(tmp_path / "out/candidates.csv")["parents"]) == {one.name for one in parents.games}


def test_an_interrupted_evolution_resumes_to_the_same_games(corridor, tmp_path):
    calls, progress = [], Progress()

    def fitness(game):
        calls.append(game.name)
        if len(calls) == 5:
            progress.cancel()
        return len(game.rules)

    options = {"fitness": fitness, "evaluations": 24, "count": 1, **QUICK}
    with pytest.raises(Cancelled):
        ludolab.generate(corridor, folder=tmp_path, progress=progress, **options)
    resumed = ludolab.generate(corridor, folder=tmp_path, **options)
    assert resumed.recalled >= 4 and calls[5] != calls[0]
    whole = ludolab.generate(corridor, **options)
    assert resumed.texts == whole.texts and resumed.candidates.equals(whole.candidates)


def test_games_evolved_from_nothing_reward_skill_and_come_with_a_winning_replay(tmp_path):
    evolved = ludolab.generate(
        "game", method="evolve", evaluations=130, count=1, budget=400, max_ticks=150, workers=1
    )
    evolved.save(tmp_path)
    [best] = evolved.games
    assert ludolab.replay(tmp_path / f"{best.name}.replay.json").to_json()["results"] == ["win"]
    again = ludolab.evaluate(
        tmp_path / f"{best.name}.txt", "do-nothing,random,planner", episodes=6, budget=400, seed=7
    )
    assert again.games[0].skill.value > 0.3


def test_strategy_games_evolve_and_are_shown_beside_their_parent():
    options = {"evaluations": 3, "count": 1, "agents": "mcts", "budget": 32, "workers": 1}
    evolved = ludolab.generate("game", "tic-tac-toe", fitness="branching", **options)
    [best] = evolved.games
    assert list(best.texts) == [f"{best.name}.sgdl"]
    assert {"skill", "balance", "tension", "depth"} <= best.verdict.figures.keys()
    assert any(mark in best.source.rules.content for mark in ("# was: ", "# now: "))
    assert evolved.to_json()["parents"][0]["fitness"] == evolved.parents["tic-tac-toe"].fitness
    nothing = replace(evolved, games=())
    assert "No game proved better" in nothing.summary()
    for shown in (evolved.summary(), evolved.html(), nothing.summary(), nothing.html()):
        assert "tic-tac-toe (parent)" in shown


def test_only_a_child_that_is_better_beyond_noise_and_no_less_balanced_is_kept(corridor):
    truths = {
        "tiny": (0.5, 0.4),
        "tiny-better": (0.7, 0.4),
        "tiny-lucky": (0.5, 0.4),
        "tiny-skewed": (0.9, 0.3),
    }

    def evaluate(candidate, progress, thorough, screened):
        fitness, balance = truths[candidate.name]
        noise = Random(f"{candidate.name}{candidate.seed}").gauss(0, 0.03)
        return TrialResult(None, fitness + noise, {"balance": Estimate.exactly(balance)})

    parent, *sources = (replace(corridor.source, name=name) for name in truths)
    space = SimpleNamespace(origins=[parent], guarded={"balance": 1})
    children = [(Candidate(source, "", (), 0), TrialResult(None, 0.9)) for source in sources]
    with Search({}) as search:
        objective = SimpleNamespace(space=space, evaluate=evaluate)
        [(child, result)] = surely_better(objective, children, {"tiny": TrialResult()}, 0, search)
    assert child.name == "tiny-better" and result.gain.low < 0.2 < result.gain.high


@pytest.mark.parametrize(
    ("added", "kept"),
    [
        ("at turn end\n    if metres < 0\n        metres = 0\n", ""),
        ("at turn end\n    if metres > 20\n        metres -= 1\n", "metres -= 1"),
        ("action rest\n    if chance(0.5)\n        metres = max(metres, 0)\n", None),
    ],
)
def test_polishing_removes_idle_lines_and_rejects_an_idle_action(write, added, kept):
    rules = "player\n    metres = 0\naction run\n    metres += random(1..6)\nwin when metres >= 30\n"
    space = search_space_for([ludolab.load(write("run.sgdl", rules)).source], (), 32, None)
    child, [origin] = ludolab.load(write("child.sgdl", rules + added)).source, space.origins
    if kept is None:
        with pytest.raises(Rejected, match="dead rule"):
            space.polish(child, origin, 0, Progress())
    else:
        polished = space.polish(child, origin, 0, Progress()).rules.content
        assert kept in polished and ("at turn end" in polished) == bool(kept)


@pytest.mark.parametrize(
    ("rules", "farmable"),
    [
        (["coin avatar > killSprite scoreChange=1"], 0),
        (["coin avatar > killSprite scoreChange=1", "avatar wall > spawn stype=coin"], 1),
        (["avatar coin > stepBack scoreChange=1"], 1),
        (["avatar coin > stepBack scoreChange=-1"], 0),
        (["coin avatar > subtractHealthPoints scoreChange=2", "coin avatar > addHealthPoints"], 1),
    ],
)
def test_points_can_be_farmed_unless_they_use_something_up(arcade, rules, farmable):
    game = arcade("wwww\nwAcw\nwwww", sprites=["coin > Passive"], mapping=["c > coin"], rules=rules)
    assert len(farmable_rules(Draft.of(game.source))) == farmable


def test_a_game_of_simultaneous_moves_can_be_measured():
    game = ludolab.load("goofspiel")
    space = search_space_for([game.source], (agent("planner"),), 32, None)
    assert space.playtest(game, 0, Progress(), thorough=False, reject_trivial=True).fitness > 0


def test_a_cooperative_game_needs_a_fitness(write):
    rules = "players 2, together\nlimit 9 turns\naction try(n: 1..2)\n    if chance(0.1 * n)\n        win\n"
    with pytest.raises(ludolab.UsageError, match="work together"):
        ludolab.generate("game", write("team.sgdl", rules), method="evolve")


def test_first_generations_have_every_kind_of_goal():
    space, rng = search_space_for([], (), 100, None), Random(0)
    assert {space.goal(space.initial_game(None, rng)) for _ in range(30)} == set(GOALS)


def test_an_objective_pickles_for_a_cluster(corridor):
    objective = Objective.of(search_space_for([corridor.source], (), 100, None), "skill", [rule_count])
    copy, candidate = pickle.loads(pickle.dumps(objective)), Candidate(corridor.source, "none", (), 0)
    assert copy.evaluate(candidate, Progress()) == objective.evaluate(candidate, Progress())


def test_an_explosion_is_a_label(arcade):
    game = arcade(
        "wwww\nwAbw\nwwww",
        sprites=["bug > Passive"],
        mapping=["b > bug"],
        rules=["bug TIME > cloneSprite timer=1 repeating=True"],
    )
    assert find_fault(build_limited(game.source), RunOptions()) == EXPLODES


def test_a_pile_that_would_stall_a_searcher_is_a_label(arcade):
    sprites = ["bug > Passive", "nest > SpawnPoint stype=bug total=40"]
    game = arcade(
        "wwww\nwAnw\nwwww", sprites=sprites, mapping=["n > nest"], rules=["bug bug > flipDirection"]
    )
    assert find_fault(game, RunOptions(max_ticks=80)).startswith("crowded")


def test_a_game_too_slow_to_search_is_a_label_unless_its_origin_is_as_slow(arcade, corridor):
    sprites = ["bug > RandomNPC", "nest > SpawnPoint stype=bug total=30"]
    rules = ["bug wall > stepBack", "bug bug > killIfFromAbove prob=0"]
    heap = arcade("wwwww\nwAwnw\nwwwww", sprites=sprites, mapping=["n > nest"], rules=rules)

    def playtest(origin):
        space = search_space_for([origin.source], (agent("mcts@1"),), 16, 5)
        return space.playtest(build_limited(heap.source), 0, Progress(), thorough=False, reject_trivial=False)

    with pytest.raises(Rejected, match="too slow"):
        playtest(corridor)
    assert not playtest(heap).rejected


MAZE = (
    "wwwwwwwwwwwww\nwA w   w   gw\nww w w w wwww\nw  w w w    w\nw ww w wwww w\nw    w      w\nwwwwwwwwwwwww"
)


@pytest.mark.parametrize(
    ("level", "rule", "reason"),
    [
        (MAZE, "goal TIME > killSprite timer=30 nextExecution=1", "do-nothing wins"),
        ("w" * 44 + "\nwA" + " " * 40 + "gw\n" + "w" * 44, "", "a habit wins"),
        (
            "wwwwwwwwww\nwA ppppppw\nwp  pppppw\nwpp  ppppw\nwppp  pppw\nwpppp gppw\nwwwwwwwwww",
            "",
            "won in a few moves",
        ),
        (
            MAZE,
            "goal TIME > flipDirection timer=1 repeating=True scoreChange=1",
            "score pump",
        ),
        (MAZE, "avatar TIME > killSprite timer=5 nextExecution=1", "deadly before"),
    ],
)
def test_games_that_exploit_the_measure_are_rejected(arcade, level, rule, reason):
    rules = ["avatar wall > stepBack", "goal avatar > killSprite", "avatar pit > killSprite", rule]
    game = arcade(
        level,
        sprites=["goal > Immovable", "pit > Immovable"],
        mapping=["g > goal", "p > pit"],
        rules=rules,
        endings=ENDINGS,
    )
    with pytest.raises(Rejected, match=reason):
        Playtest(
            game, [agent("planner")], RunOptions(budget=300, max_ticks=200), None, 3, reject_trivial=True
        ).result()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("--method", "mutate"), "--from GAME"),
        (("--method", "random", "--from", "frogger"), "start from nothing"),
        (("--from", "frogger", "--from", "pig"), "all be VGDL"),
        (("--fitness", "skil"), "Did you mean 'skill'"),
        (("--fitness", "os.path:relpath", "--method", "random"), "only with the method evolve"),
        (("--fitness", "os:getcwd"), "must be a function of (game)"),
        (("--seconds", -1), "above 0"),
    ],
)
def test_wrong_usage_is_explained(run, tmp_path, arguments, words):
    status, _, error = run("generate", "game", *arguments, "--out", tmp_path / "out")
    assert status == 2 and words in error
    assert not (tmp_path / "out").exists()
