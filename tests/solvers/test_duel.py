"""The duel's rule file against the paper, and against values that Storm confirmed."""

import functools
import json

import numpy as np
import pytest

import ludolab
from ludolab.solvers.matchups import enumerate_matchups
from ludolab.solvers.optimal import Solved, optimum, over_seats
from ludolab.solvers.variants import Variants

CASES = {
    "former": {},
    "updated": {"Archer.health": 7, "Archer.accuracy": 0.9, "Rogue.execute": 5, "Rogue.accuracy": 0.6},
}
TABLE_2 = {
    "former": ([0.497, 0.404, 0.5, 0.602, 0.497], 0.002),
    "updated": ([0.478, 0.521, 0.484, 0.514, 0.504], 0.005),
}


@functools.cache
def duel(case):
    return ludolab.metagame(ludolab.load("duel", set=CASES[case]), exact=True)


def initials(materials):
    return ["".join(name[0] for name in material) for material in materials]


def near(expected, tolerance=1e-10):
    return pytest.approx(np.array(expected), abs=tolerance)


@pytest.mark.parametrize("case", CASES)
def test_every_reference_value(shared, case):
    expected = json.loads((shared / "duel/expected.json").read_text())["cases"][case]
    result, chain = duel(case).to_json(), expected["chains"]["first"]
    assert np.array(result["vs_naive"]) == near(expected["vs_naive"])
    assert np.array(result["chain"]["vs_naive_by_opponent"]) == near(expected["vs_naive_by_opponent"])
    assert np.array(result["minimax"]) == near(expected["minimax"])
    assert np.array(result["nash"]) == near(expected["nash"]["mixture"])
    assert 0.5 - np.array(result["loss_against_nash"]) == near(expected["nash"]["pair_vs_mixture"])
    assert initials(result["chain"]["metas"]) == chain["metas"]
    assert initials(result["chain"]["cycle"]) == chain["cycle"]
    assert np.array(result["chain"]["values"]) == near(chain["values"])
    assert list(result["class_rates"].values()) == near(chain["character_rates"])
    assert list(result["minimax_class_rates"].values()) == near(expected["minimax_character_rates"])
    for matchup, graph in enumerate_matchups(duel(case).analysis.game).graphs.items():
        assert graph.unfinished == np.array(expected["states"])[matchup]


@pytest.mark.parametrize("case", CASES)
def test_the_papers_table_2(case):
    assert list(duel(case).class_rates.values()) == near(*TABLE_2[case])


def test_the_papers_verdicts():
    former, updated = duel("former"), duel("updated")
    assert (former.dominant, former.chain.outcome) == (("Wizard", "Rogue"), "dominant")
    assert former.summary().startswith("Wizard + Rogue is dominant.")
    assert (updated.dominant, updated.chain.outcome) == (None, "cycle")
    assert initials(updated.materials[meta] for meta in updated.chain.cycle) == ["RH", "WR", "AH"]


def test_a_healer_who_never_misses_makes_games_endless():
    result = ludolab.metagame(ludolab.load("duel", set={"Healer.accuracy": 1}))
    document, mirror = result.to_json(), result.materials.index(("Knight", "Healer"))
    assert document["by_seat"]["stalling"][mirror][mirror] == pytest.approx(0.841 - 0.159, abs=0.001)
    assert document["error"] < 1e-9
    pair = mirror, result.materials.index(("Wizard", "Healer"))
    episodes = ludolab.simulate(
        result.analysis.game, result.strategy, episodes=4000, materials=pair, max_ticks=300
    )
    endless = document["by_seat"]["endless"][pair[0]][pair[1]]
    assert 0.1 < endless == pytest.approx((episodes["ending"] == "cut short").mean(), abs=0.025)
    assert "never end" in result.summary()


def test_healers_who_outheal_all_damage_are_still_solved():
    game = ludolab.load("duel", set={"Healer.accuracy": 0.95, "Healer.heal": 4, "Healer.damage": 1})
    assert optimum(enumerate_matchups(game)).error < 1e-8


@pytest.mark.parametrize("materials", [(7, 2), (0, 9)])
def test_the_solved_agent_wins_as_often_as_its_value_says(materials):
    result = duel("former")
    episodes = ludolab.simulate(result.analysis.game, Solved(), episodes=40_000, materials=materials)
    assert (episodes["result_0"] == "win").mean() == pytest.approx(result.minimax[materials], abs=0.008)


def test_seats_proven_alike_give_what_both_seatings_do():
    game = ludolab.load("duel")
    assert game.seats_alike
    game.seats_alike = False
    both = ludolab.metagame(game)
    assert both.minimax == near(duel("former").minimax)
    assert both.vs_naive == near(duel("former").vs_naive)


def test_variants_agree_with_a_fresh_solve_whatever_came_before():
    game = ludolab.load("duel")
    variants = Variants(game, tolerance=1e-9)
    assert variants.matrix({}) == near(duel("former").minimax, 1e-9)
    for changes in ({"Wizard.accuracy": 0.61}, {"Wizard.accuracy": 1.0}, {"Rogue.health": 5}):
        matrix = variants.matrix(changes)
        assert matrix == near(over_seats(optimum(enumerate_matchups(game.with_values(changes))).values), 1e-9)
        assert (matrix == Variants(game, tolerance=1e-9).matrix(changes)).all()


def test_variants_enumerate_only_what_a_change_reshapes(monkeypatch):
    from ludolab.solvers import variants as module

    variants, explored, explore = Variants(ludolab.load("duel")), [], module.explore
    variants.matrix({})
    monkeypatch.setattr(module, "explore", lambda *given: explored.append(given[1]) or explore(*given))
    variants.matrix({"Knight.accuracy": 0.6, "Healer.accuracy": 0.5})
    assert not explored
    variants.matrix({"Knight.health": 8})
    assert len(explored) == 45 - 15  # 15 matchups have no Knight


def test_a_stalemate_that_optimal_play_avoids_is_not_told_as_0_percent():
    rules = "action finish\n    when player.number == 2\n    draw\naction stall\n"
    [finding] = ludolab.metagame(rules).to_json()["findings"]
    assert (finding["tone"], finding["headline"]) == ("note", "A player could keep a game from ending.")
