"""Balancing by play with experts, on games whose truth is known."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

import ludolab
from ludolab.balancing.expert_evaluator import ExpertTrial
from ludolab.balancing.expert_search import _pooled
from ludolab.balancing.goal import NEARLY_MET, Goal, Target
from ludolab.core.progress import Progress
from ludolab.measures.estimates import Estimate

SPARRING = """
    players 2, first by chance
    material Brute or Fencer or Monk
    class Fighter
        health in 4..16
        skill in 30%..95% step 1%
        remove when health <= 0
        action jab(target: enemy Fighter)
            if chance(skill)
                target.health -= 2
        action swing(target: enemy Fighter)
            if chance(skill / 2)
                target.health -= 5
    stats of Fighter
                health  skill
        Brute       10    90%
        Fencer      10    65%
        Monk        10    65%
    lose when not any(own Fighter)
"""
# Each card may be played once. Player 1 has a head start, which has no range.
CARDS = """
    players 2
    turn while true
    limit 2 turns, highest score wins
    class Card
        points in 0..20
    stats of Card
              points
        Ant        3
        Bee        3
        Cat        3
        Dog       18
        Eel        3
        Fox        3
    player
        zone hand
        zone table
        total = 0
    at game start
        for each player
            fill hand with Card
    action play(card: hand)
        total += card.points * random(0..2)
        move card to table
    score total + (5 if player.number == 1 else 0)
"""
# The best play is to aim three times, and wins with 1 - (1 - odds)^3.
TARGET_PRACTICE = """
    players 1
    odds = 70% in 5%..95% step 5%
    player
        shots = 3
    action aim
        shots -= 1
        if chance(odds)
            win
    action spray
        shots -= 1
        if chance(odds / 4)
            win
    lose when shots == 0
"""


def exact_rates(game):
    return ludolab.metagame(game).to_json()["minimax_class_rates"]


def test_the_solver_confirms_a_fix_that_was_found_by_play(write, tmp_path):
    game = ludolab.load(write("sparring.sgdl", SPARRING))
    options = {"exact": False, "tolerance": 0.03, "effort": "quick", "episodes": 2000, "evaluations": 24}
    found = ludolab.balance(game, folder=tmp_path, workers=2, **options)
    answer, truth = found.to_json(), exact_rates(found.game)
    assert exact_rates(game)["Brute"] > 0.59
    assert found.met
    assert {name.partition(".")[0] for name in found.changes} == {"Brute"}
    assert found.changes.get("Brute.skill", 0) * 100 % 5 == pytest.approx(0)
    assert all(rate == pytest.approx(0.5, abs=0.03) for rate in truth.values())
    assert all(reason.startswith("Brute is too strong.") for reason in answer["reasons"].values())
    assert list(answer["by_skill"]) == ["novice", "intermediate", "advanced"]
    assert "Patch notes" in found.summary()
    assert "By level of skill" in found.html()

    assert ludolab.balance(game, folder=tmp_path, workers=1, **options).to_json() == answer
    trial = ExpertTrial(found.changes, seed=3)
    assert pickle.loads(pickle.dumps(found.evaluator))(trial, Progress()) == found.evaluator(
        trial, Progress()
    )


def test_a_planted_card_changes_and_no_card_pays_for_the_seats(write):
    found = ludolab.balance(write("cards.sgdl", CARDS), exact=False, effort="quick", episodes=600)
    assert list(found.changes) == ["Dog.points"]
    assert 2 <= found.changes["Dog.points"] <= 9
    assert not found.met
    assert "No constant that may change belongs to this: Player 1's wins" in " ".join(found.summary().split())


@pytest.mark.parametrize(("targets", "band"), [((), (0.4, 0.6)), ("win_rate=70%..80%", (0.7, 0.8))])
def test_a_solo_game_is_tuned_to_a_win_rate(write, targets, band):
    found = ludolab.balance(write("practice.sgdl", TARGET_PRACTICE), targets, effort="quick")
    assert found.met
    assert band[0] <= 1 - (1 - found.changes["odds"]) ** 3 <= band[1]


def test_met_allows_for_what_either_expert_finds():
    target = replace(Target("side.1", "Wins", 0.48, 0.52, 0.02), reach=NEARLY_MET)

    def judged(*shares):
        return _pooled([{"side.1": Estimate(one, one - 0.005, one + 0.005, 1000)} for one in shares])[
            "side.1"
        ]

    assert target.is_shown_by(judged(0.49, 0.52))
    assert not target.is_shown_by(judged(0.46, 0.54))


def test_a_target_that_is_only_noisy_does_not_forbid_every_change():
    target = Target("side.1", "Wins with Union", 0.45, 0.55, 0.05, was_sound=True)
    now = Estimate(0.68, 0.45, 0.88, 100)
    goal = Goal([target.no_worse_than(now)])
    assert goal.worsens(np.array([[0.68], [0.87], [0.9], [0.4]])).tolist() == [False, False, True, True]
    assert target.no_worse_than(Estimate(0.54, 0.52, 0.56, 100)) == target
