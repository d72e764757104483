"""A rule that cannot be carried out ends the episode at its line, and never gives a result."""

import math
from random import Random

import polars as pl
import pytest

import ludolab
from ludolab.core.faults import FaultError
from ludolab.evaluation.faults import FaultCount

PRELUDE = "limit 9 turns\nn = 0\nbig = 1000000000\nodds = 0.5\nclass Ant\nat game start\n    create Ant\n"
FAULTS = {  # the line to blame is marked with #!
    "action go\n    repeat 1000000000 times #!\n        n += 0": "loops ran",
    "action go\n    when any(a: 1..9999 where any(b: 1..9999 where a * b < n)) #!": "loops ran",
    "action go(a: 1..999, b: 1..999) #!": "legal actions",
    "action go\nat game start\n    require n > 0 #!": "requirement failed",
    "action go\n    repeat 300 times\n        create Ant #!": "more objects",
    "action go\n    big *= 3 #!": "past its limit",
    "action go\n    n -= 3 * big #!": "past its limit",
    "action go\n    at once\n        n = 1\n        big += 2 * big #!": "past its limit",
    "action go\n    when big * big * 10 > 0 #!": "past its limit",
    "action go\n    n = 1 if 9 * big * big + big * big > 0 else 0 #!": "past its limit",
    "action go\n    n = min(1, sum(big * big for each 1..10)) #!": "past its limit",
    "action go\n    n = min(1, random(1..5 * big)) #!": "past its limit",
    "action go\n    odds = odds * big * big * big #!": "past its limit",
    "action go\n    odds = 1 / n #!": "divided by 0",
    "action go\n    n = 7 mod n #!": "divided by 0",
    "action go\n    n = 7 mod -2 #!": "divided by 0",
    "action go\n    if chance(odds + 0.6) #!\n        win": "outside 0 to 1",
    "action go\n    when chance(odds - 0.6) #!": "outside 0 to 1",
    "action go\nwin when 1 / n > player.number #!": "divided by 0",
    "action go\nat turn end\n    big *= 3 #!": "past its limit",
}


def marked_line(text):
    return next(number for number, line in enumerate(text.split("\n"), 1) if "#!" in line)


@pytest.mark.parametrize(("rules", "cause"), FAULTS.items())
def test_a_fault_is_located_and_gives_no_result(rules, cause):
    game = ludolab.load(text := PRELUDE + rules)
    state = game.start()
    if not state.is_over:
        state.step(*state.legal_actions())
    assert state.ending == ("too many objects" if "objects" in cause else "rule fault")
    assert state.results == ("ongoing", "ongoing")
    assert all(map(math.isnan, state.payoffs))
    assert (state.fault.span.line, cause in state.fault.message) == (marked_line(text), True)
    assert cause in state.captions()[0]

    [row] = ludolab.simulate(game, "aggressive", episodes=1).to_dicts()
    assert (row["result_0"], row["score_0"]) == ("ongoing", None)
    assert row["fault"].startswith(f"on line {marked_line(text)}, ")
    with pytest.raises(FaultError) as refusal:
        ludolab.metagame(game)
    assert refusal.value.diagnostics[0].span.line == marked_line(text)


@pytest.mark.parametrize("limit", ["", ", highest score wins"])
def test_a_score_that_cannot_be_worked_out_is_not_0(limit):
    game = ludolab.load(f"n = 0\nlimit 2 turns{limit}\naction go\n    n += 0\nscore 1 / n\n")
    assert all(map(math.isnan, game.start().scores))
    for agent in ("random", "mcts", "alpha-beta", "aggressive", "planner"):
        [row] = ludolab.simulate(game, agent, episodes=1, budget=50).to_dicts()
        assert (row["ending"], row["result_0"], row["fault"][:9]) == ("rule fault", "ongoing", "on line 5")


def test_a_test_that_guards_a_division_runs_before_it():
    game = ludolab.load("""
        limit 1 turns
        n = 0
        class Ant
        action spend(amount: 1..3)
            when amount <= n and 6 / n > 1
        action share(foe: enemy Ant)
            when 6 / count(enemy Ant) > 1
    """)
    assert [game.start().action_name(action) for action in game.start().legal_actions()] == ["pass"]


def test_arithmetic_is_exact_or_a_fault():
    rng, ends = Random(0), [0, 1, -1, 46341, -46341, 10**9, -(10**9)]
    game = ludolab.load("a = 0\nb = 0\nc = 0\nlimit 9 turns\naction go\n    c = a * b * c - abs(a) + b\n")
    for _ in range(300):
        a, b, c = (rng.choice([*ends, rng.randrange(-2000, 2000)]) for _ in range(3))
        state, exact = game.with_values({"a": a, "b": b, "c": c}).start(), a * b * c - abs(a) + b
        state.step("go")
        assert (None if state.fault else state.attributes()["c"]) == (exact if abs(exact) < 2**31 else None)


def test_a_rounding_error_is_no_impossible_chance():
    state = ludolab.load("p = 0.1\naction go\n    if chance(p * 3 + 0.7 + p * 0)\n        win\n").start()
    state.step("go")
    assert state.results == ("win", "loss")


def test_a_constant_that_cannot_be_a_chance_is_refused_before_play(run):
    status, _, error = run("metagame", "duel", "--set", "Archer.accuracy=85")
    assert (status, "Archer.accuracy is 85" in error, "Write 85%" in error) == (1, True, True)
    with pytest.raises(ludolab.InputError, match=r"Rogue\.accuracy is -0\.1"):
        ludolab.load("duel").with_values({"Rogue.accuracy": -0.1})
    rules = "material A or B\nclass U\n    action go(foe: enemy U)\n        when chance(hit[self, foe])\n"
    rules += "        win\nclass A is U\nclass B is U\n"
    table = "table hit in 0..2 step 0.5\n    A B\n    A 0.5 1\n    B 0 {}\n"
    [error] = ludolab.check(rules + table.format(40)).diagnostics
    assert (error.severity, error.span.line) == ("error", 11)
    assert ludolab.load(rules + table.format(1)).parameters[0].choices == (0, 0.5, 1)


def test_an_owner_has_room_for_hundreds_of_pieces_with_no_board():
    game = ludolab.load("""
        material Queen or Drone
        class Ant
        class Queen
            action breed
                repeat 50 times
                    create Ant
        class Drone
        win when count(own Ant) >= 200
    """)
    assert ludolab.metagame(game).dominant == ("Queen",)


# Player 1 wins every game that has a result. As draws, the faults would lower that share.
def sometimes_faulty(share):
    return f"n = 0\naction go\n    if chance({share})\n        n = 1 mod n\n    win\n"


def test_rare_faults_are_counted_apart():
    result = ludolab.evaluate(sometimes_faulty(0.02), "random", episodes=1000)
    [game] = result.to_json()["games"]
    assert (game["seat_shares"][0]["value"], game["measures"]["draw_rate"]["value"]) == (1, 0)
    assert game["faults"]["line"] == 4
    assert game["faults"]["share"]["low"] < 0.02 < game["faults"]["share"]["high"]
    assert result.flaws[0] == "a rule could not be carried out"
    assert set(result.episodes["ending"]) == {"finished"}
    estimate = ludolab.metagame(sometimes_faulty(0.02), exact=False, episodes=1000)
    comparison = ludolab.compare(sometimes_faulty(0), sometimes_faulty(0.02), "random", episodes=1000)
    assert (estimate.value, comparison.changed) == (1, [])
    assert all("could not be carried out" in one.summary() for one in (estimate, comparison))


@pytest.mark.parametrize("share", [0.15, 1])
def test_common_faults_are_the_verdict_and_a_folder_goes_on(share, write, run, tmp_path):
    write("faulty.sgdl", sometimes_faulty(share))
    write("sound.sgdl", "action go\n    win\n")
    status, output, _ = run("evaluate", tmp_path, "--agents", "random", "--out", tmp_path / "out")
    assert (status, "faulty cannot be judged" in output, "On line 4" in output) == (0, True, True)
    faulty, sound = ludolab.evaluate(tmp_path, "random").games
    assert (faulty.flaws, faulty.measures, faulty.agents) == (("a rule could not be carried out",), {}, {})
    assert sound.measures["seat_advantage"].value == 0.5
    for command in (["metagame", "--estimate"], ["compare", tmp_path / "sound.sgdl"]):
        status, _, error = run(*command, tmp_path / "faulty.sgdl")
        assert (status, "faulty.sgdl:4:" in error) == (1, True)


@pytest.mark.parametrize("name", ["saturates", "wraps", "long-score", "long-loop", "chance-85"])
def test_the_known_cases_are_refused_at_a_line(shared, name):
    with pytest.raises(ludolab.InputError) as refusal:
        ludolab.metagame(shared / f"faults/rules/{name}.sgdl")
    assert refusal.value.diagnostics[0].span.line


def test_generating_from_a_faulty_game_names_the_line_as_written():
    rules = "players 2\nplayer\n    n = 0\n    gold = 0\naction earn\n    gold += floor(10 / n)\n"
    with pytest.raises(FaultError) as raised:
        ludolab.generate("game", origins=rules + "action rest\nlimit 9 turns\n", count=1)
    assert raised.value.diagnostics[0].span.line == 6


def test_one_fault_in_a_tiny_sample_is_not_called_common():
    count = FaultCount()
    game = ludolab.load("players 2\nplayer\n    n = 0\naction split\n    n = floor(1 / n)\n")
    state = game.start()
    state.step(0)
    count.add(game, pl.DataFrame({"faults": [1, 1], "fault": [state.header.fault] * 2}))
    assert (count.faulty, count.completed) == (2, 2)
