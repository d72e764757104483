import itertools
import json
import pickle

import pytest

import ludolab
from ludolab.api.unit_sets import evolve_units
from ludolab.balancing.base_evaluator import Trial
from ludolab.balancing.default_goal import default_targets
from ludolab.balancing.evaluator import Evaluator
from ludolab.balancing.goal import Target
from ludolab.balancing.parameters import Tunable, tunable_parameters
from ludolab.core.progress import Cancelled, Progress
from ludolab.solvers.variants import Stalemate

UNITS = "name,health,accuracy,damage\n=1+1,6,0.5,3\n<b>,4,0.85,2\nWizard,5,0.75,2\nRogue,5,0.65,3\n"
MARKET = """
    players 2, first by chance
    limit 30 turns, highest score wins
    player
        gold = 0
    class Unit
        cost in 1..12
        might in 0..8
    stats of Unit
                cost  might
        Banner     2      0
        Pike       4      4
        Sword      5      5
        Horse      6      6
    action buy(kind: class of Unit)
        when gold >= kind.cost
        gold -= kind.cost
        create kind
    at turn start
        gold += random(1..3)
    # An army with no banner counts for little.
    score sum(might for each own Unit) * (1 if any(own Banner) else 0.2)
"""
RACE = """
    goal = 6 in 2..12
    head_start = 0 in 0..6
    limit 40 turns
    player
        steps = 0
    action run
        steps += random(1..2)
    win when steps + (head_start if player.number == 2 else 0) >= goal
"""


@pytest.fixture
def units(write):
    return write("units.csv", UNITS)


def value(game, name):
    return next(one.value for one in game.parameters if one.name == name)


def distance(game):
    return abs(value(game, "goal") - 9) + abs(value(game, "head_start") - 2)


def test_the_duel_is_evened_out_by_a_few_gentle_changes():
    found = ludolab.balance("duel", evaluations=100, workers=1)
    solved = ludolab.metagame(found.game).to_json()
    means = [sum(row) / len(row) for row in solved["minimax"]]
    for name in ("Knight", "Archer", "Wizard", "Rogue", "Healer"):
        own = [mean for mean, pair in zip(means, solved["materials"], strict=True) if name in pair]
        assert sum(own) / len(own) == pytest.approx(0.5, abs=0.015)
    assert solved["dominant"] is None
    assert found.met
    assert len(found.changes) <= 4
    assert all(0.8 < found.changes[name] / old < 1.25 for name, old in found.to_json()["was"].items())
    assert found.text.count("#") == ludolab.load("duel").text().count("#")


def test_every_class_of_a_long_roster_can_be_priced(write):
    """There are twice as many stats as this search can probe."""
    rows = [f"U{n},{6 + n},3,0,{60 + 7 * n % 30},{40 + 11 * n % 25},1,1" for n in range(9)]
    sheet = write("roster.csv", "\n".join(["name,hp,atk,def,hit,cost,range,speed", *rows]))
    found = ludolab.balance(sheet, tolerance=0.04, evaluations=160)
    rates = ludolab.metagame(found.game).to_json()["minimax_class_rates"]
    assert max(abs(rate - 0.5) for rate in rates.values()) <= 0.04
    assert len(found.changes) <= 9


def test_moderate_and_round_changes_are_preferred(write):
    params = tunable_parameters(ludolab.load(write("a.csv", "name,hp,atk\nA,40,9\nB,55,7\nC,70,8\n")))
    health, attack = params[:2]
    assert health.costs(45) < health.costs(43)
    assert attack.costs(8) < attack.costs(7)
    assert 2 * health.costs(25) < health.costs(15)


def test_no_single_change_beats_the_one_that_is_found(units):
    game = ludolab.load(units)
    found = ludolab.balance(game, max_changes=1, lock=["accuracy"])
    goal = found.result.goal
    every = [
        {param.name: value}
        for param in tunable_parameters(game, lock=["accuracy"])
        for value in param.options()
    ]
    best = min(goal.imbalance(goal.values(found.evaluator(Trial(one), Progress()))) for one in every)
    shown = [found.result.best, *found.result.alternatives]
    assert min(goal.imbalance(goal.values(fix.estimates)) for fix in shown) == pytest.approx(best, rel=0.02)
    assert not found.met
    assert "The goal was not met" in found.summary()


def test_the_command_writes_a_sheet_that_is_balanced_and_replaces_nothing(run, units, tmp_path):
    out = tmp_path / "out"
    status, printed, _ = run("balance", units, "--evaluations", 120, "--out", out, "--json")
    answer = json.loads(printed)
    assert (status, answer["met"], units.read_text()) == (0, True, UNITS)
    assert answer["notes"][0].startswith("Read 4 classes from units.csv")
    for written in ("units.csv", "units.sgdl"):
        assert ludolab.balance(out / "balanced" / written).changes == {}
    page = (out / "report.html").read_text()
    assert "Wins with &lt;b&gt;" in page
    assert "Wins with <b>" not in page

    (out / "balanced" / "units.sgdl").write_text("my edits")
    again = json.loads(run("balance", units, "--evaluations", 120, "--out", out, "--seed", 5, "--json")[1])
    assert again["changes"] == answer["changes"]
    assert again["files"][0] == str(out / "balanced-2" / "units.sgdl")
    assert (out / "balanced" / "units.sgdl").read_text() == "my edits"


def test_an_interrupted_search_resumes_and_ends_as_an_unbroken_one(write, tmp_path, monkeypatch):
    race, measured, measure = write("race.sgdl", RACE), [], Evaluator.__call__

    def search(stop_at=None, **options):
        def counted(evaluator, trial, progress):
            estimates = measure(evaluator, trial, progress)
            measured.append(trial)
            if len(measured) == stop_at:
                progress.cancel()
                progress.check()
            return estimates

        monkeypatch.setattr(Evaluator, "__call__", counted)
        return ludolab.balance(race, "length>4", goal=distance, episodes=30, evaluations=30, **options)

    whole = search(workers=2)
    measured.clear()
    with pytest.raises(Cancelled):
        search(15, folder=tmp_path, workers=1)
    assert search(folder=tmp_path, workers=1).to_json() == whole.to_json()
    assert len(measured) == whole.evaluations + 1  # only the one that was cut off is done twice
    assert whole.changes == {"goal": 9, "head_start": 2}


def test_seats_are_evened_out_exactly_and_by_play(write):
    race = write("race.sgdl", RACE)
    solved = ludolab.balance(race, tolerance=0.06)
    assert solved.met
    assert solved.to_json()["exact"]
    for seed in range(2):
        played = ludolab.balance(race, tolerance=0.06, exact=False, evaluations=24, episodes=100, seed=seed)
        truth = solved.evaluator(Trial(played.changes), Progress())["seat.1"].value
        assert truth == pytest.approx(0.5, abs=0.06 + 2 * 0.018)  # the tolerance, and two standard errors
        assert played.result.best.estimates["seat.1"].value == pytest.approx(truth, abs=0.06)
        assert played.result.best.second_opinion
    assert pickle.loads(pickle.dumps(played.evaluator))(Trial({}), Progress()) == played.evaluator(
        Trial({}), Progress()
    )


@pytest.mark.parametrize(
    ("rules", "options"),
    [
        (RACE, {"targets": "seat_advantage<0.05", "episodes": 50, "agents": "random"}),
        (RACE, {}),
        (
            RACE.replace("limit 40 turns", "").replace("steps += random(1..2)", "steps = min(steps + 1, 9)"),
            {},
        ),
    ],
    ids=["played", "solved", "solved and endless"],
)
def test_a_game_is_not_evened_out_by_making_it_a_draw(write, rules, options):
    too_far = rules.replace("6 in 2..12", "6 in 6..46 step 40").replace("0 in 0..6", "0")
    found = ludolab.balance(write("race.sgdl", too_far), **options)
    assert (found.met, found.changes) == (False, {})


def test_values_beyond_one_that_is_too_large_to_solve_are_not_tried(write, monkeypatch):
    monkeypatch.setattr("ludolab.balancing.evaluator._ROOM", 0)
    rules = RACE.replace("6 in 2..12", "6 in 2..40").replace("0 in 0..6", "0")
    found = ludolab.balance(write("race.sgdl", rules))
    assert 0 < len(found.result.failures) < 5  # of some thirty
    assert "could not be measured" in found.summary()


def test_a_game_that_would_take_long_to_solve_is_played(write, monkeypatch):
    monkeypatch.setattr("ludolab.solvers.variants._MOST_ERROR", -1)
    race = write("race.sgdl", RACE)
    assert not ludolab.balance(race, evaluations=6, episodes=30).to_json()["exact"]
    with pytest.raises(Stalemate):
        ludolab.balance(race, exact=True)


def test_an_underpriced_unit_is_found_and_a_needed_one_is_spared(write):
    game = ludolab.load(write("market.sgdl", MARKET), set={"Sword.cost": 2})
    found = ludolab.balance(game, agents="random,aggressive", episodes=60, evaluations=30, tolerance=0.12)
    assert found.to_json()["spared"] == ["Banner"]
    assert list(found.changes) == ["Sword.cost"]
    assert 4 <= found.changes["Sword.cost"] <= 6


def test_a_vgdl_variable_is_tuned(write):
    write("far_lvl0.txt", "wwwwwwwww\nwA     gw\nwwwwwwwww\n")
    rules = """
        GameSpace
          SpriteSet
            goal > Immovable
            avatar > MovingAvatar
          LevelMapping
            g > goal
          InteractionSet
            avatar wall > stepBack
            goal avatar > killSprite
          TerminationSet
            SpriteCounter stype=goal win=True
            Timeout limit=TIME win=False
          ParameterSet
            TIME > values=10:10:300 value=10  # in ticks
    """
    found = ludolab.balance(write("far.txt", rules), agents="random,do-nothing", episodes=60, evaluations=20)
    won = ludolab.simulate(found.game, "random", episodes=1000)["result_0"] == "win"
    assert 0.35 < won.mean() < 0.65
    assert f"value={found.changes['TIME']}  # in ticks" in found.patched["far.txt"]
    assert "depends on who plays" in found.summary()


def test_evolved_sets_form_a_front(write):
    def longer(game):
        return value(game, "goal")

    def shorter(game):
        return -value(game, "goal") - value(game, "head_start")

    found = evolve_units(write("race.sgdl", RACE), [longer, shorter], evaluations=200, episodes=5)
    assert [one.changes["head_start"] for one in found.sets].count(0) >= len(found.sets) - 1 >= 4
    for first, second in itertools.pairwise(one.changes["goal"] for one in found.sets):
        assert first > second
    assert "Set 2" in found.html()


def test_a_crps_set_is_evolved_from_scratch():
    found = evolve_units("crps", evaluations=240, agents="aggressive,random", episodes=50)
    assert len(found.changes) == 21
    assert found.sets[0].estimates["balance"].value > 0.4


@pytest.mark.parametrize(
    ("text", "band"),
    [
        ("length=20..30", (20, 30)),
        (" length >= 5% ", (0.05, float("inf"))),
        ("length<-0,5", (-float("inf"), -0.5)),
    ],
)
def test_targets_are_read(text, band):
    target = Target.parse(text, {"length": Target("length", "Length")})
    assert (target.low, target.high) == band


def test_options_stay_on_their_steps():
    param = Tunable("health", 500, tuple(range(0, 5001, 5)))
    assert {495, 505, 0, 5000} <= set(param.options()) <= set(param.choices) - {500}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("duel", "--target", "lenght<5"), "Did you mean 'length'?"),
        (("duel", "--target", "length=30..20"), "a target reads like"),
        (("duel", "--target", "length>9", "--target", "length<5"), "contradict"),
        (("duel", "--lock", "Dragon"), "no constant with a range matches 'Dragon'"),
        (("duel", "--from-scratch", "--max-changes", 2), "evolution takes --maximise"),
        (("tic-tac-toe",), "Give some a range"),
    ],
)
def test_wrong_usage_is_explained(run, tmp_path, arguments, words):
    status, _, error = run("balance", *arguments, "--out", tmp_path)
    assert status == 2
    assert words in error


def test_a_fix_does_not_spoil_what_was_sound(write):
    """A head start evens out the seats, but only by making the game shorter than it may be."""
    race = write("race.sgdl", RACE.replace("goal = 6 in 2..12", "goal = 6"))

    def untouched(game):
        return value(game, "head_start")

    assert ludolab.balance(race, tolerance=0.1).changes
    assert ludolab.balance(race, "default", goal=untouched, tolerance=0.1).changes == {}


def test_every_change_and_every_other_fix_has_its_reason(units):
    found = ludolab.balance(units, evaluations=120)
    answer = found.to_json()
    assert answer["reasons"].keys() == found.changes.keys()
    assert answer["alternatives"]
    for other in answer["alternatives"]:
        assert ("misses the goal" in other["why_not"] or "spoils" in other["why_not"]) == (not other["met"])
        assert other["why_not"] in " ".join(found.summary().split())


@pytest.mark.parametrize(("classes", "tolerance"), [(4, 0.015), (10, 0.03), (30, 0.05)])
def test_the_default_tolerance_grows_with_the_roster(write, classes, tolerance):
    sheet = write("twins.csv", "name,hp,atk\n" + "".join(f"U{n},6,3\n" for n in range(classes)))
    [first, *_] = default_targets(ludolab.load(sheet), (), None, exact=True)
    assert first.tolerance == pytest.approx(tolerance)
