"""A user's own simulator, whose true shares of wins are known by formula."""

import json
import math
import os
import random
import threading

import distributed
import numpy as np
import pytest

import ludolab
from ludolab.arena import processes

SIDES = ["aggro", "control", "combo"]


def chance(values, side, other):
    return 1 / (1 + (values[f"{other}_damage"] / values[f"{side}_damage"]) ** 2)


def play(values, side_a, side_b, seed):
    random.seed(seed)  # the global generator, which threads would spoil
    return random.random() < chance(values, side_a, side_b)


def cards(function=play, **values):
    parameters = {f"{side}_{stat}": (20, 10, 40, 1) for side in SIDES for stat in ("damage", "colour")}
    return ludolab.Simulator(function, SIDES, parameters).with_values(values)


def true_miss(values):
    rates = (np.mean([chance(values, side, other) for other in SIDES if other != side]) for side in SIDES)
    return max(abs(rate - 0.5) for rate in rates)


@pytest.mark.parametrize("seed", range(4))
def test_balance_repairs_the_planted_parameter_in_few_calls(seed):
    calls = []
    planted = f"{SIDES[seed % 3]}_damage"
    counted = cards(lambda *inputs: calls.append(1) or play(*inputs), **{planted: (32, 13)[seed % 2]})
    fix = ludolab.balance(counted, seed=seed, workers=1)
    assert list(fix.changes) == [planted]
    assert fix.met
    assert true_miss(fix.game.values) <= 0.05
    assert fix.calls == len(calls) < 9000


def test_balance_leaves_even_sides_alone_and_says_when_it_fails():
    assert ludolab.balance(cards()).changes == {}
    stuck = ludolab.balance(cards(aggro_damage=32), lock=["*_damage"])
    assert (stuck.met, stuck.changes) == (False, {})


def test_balance_makes_several_changes_and_follows_targets():
    fix = ludolab.balance(cards(aggro_damage=34, combo_damage=12))
    assert fix.met
    assert true_miss(fix.game.values) <= 0.05
    aimed = ludolab.balance(cards(), "matchup.aggro.combo=65%..75%")
    assert 0.64 < chance(aimed.game.values, "aggro", "combo") < 0.76


def test_a_fix_may_not_turn_the_matches_into_draws():
    def drawn(values, side_a, side_b, seed):
        return 0.5 if values["aggro_colour"] < 18 else play(values, side_a, side_b, seed)

    assert list(ludolab.balance(cards(drawn, aggro_damage=32)).changes) == ["aggro_damage"]
    expected = cards(
        lambda values, a, b, seed: chance(values, a, b), aggro_damage=32
    )  # a half is no draw here
    assert ludolab.balance(expected).met


def test_metagame_finds_a_known_mixture_despite_a_first_move_advantage():
    lead = {("rock", "scissors"): 0.1, ("scissors", "paper"): 0.2, ("paper", "rock"): 0.1}

    def cycle(values, a, b, seed):
        return random.Random(seed).random() < 0.6 + lead.get((a, b), 0) - lead.get((b, a), 0)

    result = ludolab.metagame(ludolab.Simulator(cycle, ["rock", "paper", "scissors"]), episodes=6000)
    assert result.nash == pytest.approx([0.5, 0.25, 0.25], abs=0.04)
    assert result.minimax[2, 1] == pytest.approx(0.7, abs=0.02)
    assert result.first_player.low < 0.6 < result.first_player.high
    data = json.loads(json.dumps(result.to_json(), allow_nan=False))
    assert data["dominant"] is None
    assert data["conclusions"]["favoured_seat"] == 0
    assert data["estimate"]["nash"][0]["low"] < 0.5 < data["estimate"]["nash"][0]["high"]


def test_the_effort_sets_the_number_of_matches():
    assert [ludolab.metagame(cards(), effort=one).analysis.matches for one in ("quick", "default")] == [
        180,
        3600,
    ]
    quick, usual = (ludolab.balance(cards(aggro_damage=32), effort=one).calls for one in ("quick", "default"))
    assert quick < usual


def test_compare_names_what_changed_and_nothing_else():
    changed = ludolab.compare(cards(), cards(aggro_damage=24), seed=1).changed
    assert {"side.aggro", "matchup.aggro.combo"} <= {one.name for one in changed}
    assert {"matchup.control.combo", "seat.1"}.isdisjoint(one.name for one in changed)
    assert not ludolab.compare(cards(), cards(), new_seed=1).changed
    with pytest.raises(ludolab.UsageError, match="another simulator"):
        ludolab.compare(cards(), "duel")


def test_an_exception_is_reported_with_inputs_that_raise_it_again():
    def fragile(values, a, b, seed):
        return 1 / (seed % 97) and play(values, a, b, seed)

    with pytest.raises(
        ludolab.SimulatorError, match=r"ZeroDivisionError at line \d+ of test_simulator"
    ) as error:
        ludolab.metagame(cards(fragile))
    assert str(error.value.inputs[3]) in str(error.value)
    with pytest.raises(ZeroDivisionError):
        fragile(*error.value.inputs)
    for wrong in (None, "a", 2, math.nan):
        with pytest.raises(ludolab.SimulatorError, match="instead of side_a's share"):
            ludolab.balance(cards(lambda *_, wrong=wrong: wrong))


def test_a_candidate_that_raises_is_left_out_and_reported():
    def picky(values, a, b, seed):
        assert values["aggro_colour"] >= 20, "too pale"
        return play(values, a, b, seed)

    fix = ludolab.balance(cards(picky, aggro_damage=32))
    assert fix.met
    assert "too pale" in fix.summary()
    assert "'aggro_colour': 10" in fix.to_json()["failures"][0]


@pytest.mark.parametrize("command", [ludolab.balance, ludolab.metagame])
def test_an_interrupted_run_resumes(command, tmp_path, monkeypatch):
    tally = tmp_path / "calls"  # outside the function, whose variables are part of a search's identity

    def interruptible(*inputs):
        with tally.open("ab") as stream:
            stream.write(b".")
            if stream.tell() == int(os.environ["STOP_AT"]):
                raise KeyboardInterrupt
        return play(*inputs)

    monkeypatch.setenv("STOP_AT", "2000")
    own = cards(interruptible, aggro_damage=32)
    with pytest.raises(KeyboardInterrupt):
        command(own, folder=tmp_path, workers=1)
    resumed, calls = command(own, folder=tmp_path, workers=1), tally.stat().st_size
    assert resumed.to_json() == command(own, workers=1).to_json()
    assert calls <= tally.stat().st_size - calls + 25


def test_processes_and_a_cluster_give_the_same_results():
    own = cards(aggro_damage=32)
    alone = ludolab.balance(own, workers=1).to_json()
    assert ludolab.balance(own, workers=2).to_json() == alone
    here = os.getpid()
    elsewhere = ludolab.metagame(cards(lambda *_: os.getpid() != here), workers=2, episodes=4)
    assert elsewhere.first_player.value == 1
    with pytest.raises(ludolab.SimulatorError, match=r"line \d+ of test_simulator"):
        ludolab.metagame(cards(lambda *_: 1 / 0), workers=2)
    with pytest.raises(ludolab.LudolabError, match="process died"):
        ludolab.metagame(cards(lambda *_: os._exit(3)), workers=2)
    options = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.Client(processes=False, protocol="tcp://", **options) as client:
        assert ludolab.balance(own, cluster=client).to_json() == alone


def test_a_function_that_cannot_be_pickled_stays_in_this_process(monkeypatch):
    monkeypatch.setattr(processes, "_WORTH_PROCESSES", 0)
    lock = threading.Lock()
    own = cards(lambda *inputs: lock and play(*inputs))
    assert ludolab.metagame(own).verdict.tone == "good"
    with pytest.raises(ludolab.UsageError, match="use one worker"):
        ludolab.metagame(own, workers=2)


def test_steps_are_exact_and_mistakes_are_named():
    own = ludolab.Simulator(
        play, ["a", "b"], {"odds": (0.2, 0.1, 0.4, 0.1), "n": (np.int64(2), 1, 3, 1), "map": "x"}
    )
    assert [one.choices for one in own.parameters] == [(0.1, 0.2, 0.3, 0.4), (1, 2, 3), ()]
    for arguments, message in [
        ((play, ["a", "a"]), "different names"),
        ((play, "ab"), "different names"),
        ((lambda a, b: 1, SIDES), "values, side_a, side_b, seed"),
        ((play, SIDES, {"x": (1, 9, 1, 4)}), "from low to high"),
        ((play, SIDES, {"x": (1, 9)}), "value, low, high, step"),
        ((play, SIDES, {"x": (1, 0, 1, 1e-9)}), "100,000 steps"),
    ]:
        with pytest.raises(ludolab.UsageError, match=message):
            ludolab.Simulator(*arguments)
    with pytest.raises(ludolab.UsageError, match="Did you mean 'odds'"):
        own.with_values({"ods": 1})


def test_the_manuals_example_on_the_command_line(run, tmp_path, monkeypatch, request):
    page = (request.config.rootpath / "docs/simulators.md").read_text(encoding="utf-8")
    (tmp_path / "own_cards.py").write_text(page.split("```python\n")[1].split("```")[0] + "print('noise')")
    monkeypatch.chdir(tmp_path)
    status, out, _ = run("balance", "own_cards:game", "--json")
    changes = json.loads(out)["changes"]
    assert status == 0
    assert changes.items() <= json.loads(next(tmp_path.rglob("values.json")).read_text()).items()
    assert json.loads(run("metagame", "own_cards:game", "--json")[1])["dominant"] == ["aggro"]
    [(name, value)] = changes.items()
    assert json.loads(run("compare", *["own_cards:game"] * 2, "--set", f"{name}={value}", "--json")[1])[
        "changed"
    ]
    status, _, messages = run("metagame", "own_cards:play")
    assert (status, "is not a simulator" in messages) == (2, True)
    for command in (
        ("balance", "own_cards.py"),
        ("evaluate", "own_cards:game"),
        ("check", "own_cards.py:game"),
    ):
        status, *said = run(*command)
        assert status
        assert "Name it as in cards.py:game" in "".join(said)
