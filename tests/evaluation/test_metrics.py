import pytest

import ludolab
from ludolab.evaluation.metrics import METRICS, Metric
from ludolab.measures.estimates import mean

# Each move adds 1 to the clock, so an episode has `goal` moves. Player 1 then wins with the given odds.
COUNTDOWN = """
goal = 6 in 4..12
odds = 0.8
clock = 0
action wait
    clock += 1
    if clock >= goal
        if chance(odds)
            win
        else
            lose
"""
QUICK = {"episodes": 10, "budget": 10}


@pytest.fixture
def game(write):
    return write("countdown.sgdl", COUNTDOWN)


def test_one_new_entry_is_known_to_every_command(game, monkeypatch):
    double = Metric("Twice the moves", ".1f", lambda played: 2 * played.episodes["ticks"], mean, (0, 100))
    monkeypatch.setitem(METRICS, "double", double)

    evaluation = ludolab.evaluate(game, "random", require=["double=11..13", "double>12"], **QUICK)
    assert evaluation.measures["double"].value == 12
    assert "double" in evaluation.summary()
    assert "Twice the moves" in evaluation.html()
    assert [one.met for one in evaluation.requirements] == [True, True, False]

    comparison = ludolab.compare(game, ludolab.load(game, set={"goal": 8}), "random", **QUICK)
    assert {one.name: one.change.value for one in comparison.changed}["double"] == 4

    assert ludolab.balance(game, "double=19..21", agents="random", **QUICK).changes == {"goal": 10}

    made = ludolab.generate_games(game, fitness="double", count=1, evaluations=3, budget=16)
    [new] = made.games
    assert new.verdict.fitness == new.verdict.figures["double"].value > 0


def test_payoffs_are_compared():
    rules = "stake = 1\naction toss\n    win\npayoff stake if won else -stake\n"
    comparison = ludolab.compare(
        ludolab.load(rules), ludolab.load(rules, set={"stake": 3}), "random", **QUICK
    )
    assert {one.name: one.change.value for one in comparison.changed} == {"payoff.1": 2, "payoff.2": -2}


def test_a_seats_share_of_wins_has_two_names(game):
    names = ["share.player2", "seat.2", "share.player1", "seat.1"]
    for games in (game, [game, game]):
        evaluation = ludolab.evaluate(games, "random", episodes=400, require=[f"{one}>50%" for one in names])
        second, same, first, _ = (one.estimate for one in evaluation.requirements[:4])
        assert second == same
        assert second.low < 0.8 < second.high  # player 2 makes the sixth move
        assert first.value == pytest.approx(1 - second.value)
        assert [one.met for one in evaluation.requirements[:4]] == [True, True, False, False]


def test_either_seat_of_a_solved_game_can_be_a_target(game):
    fix = ludolab.balance(game, "seat.2<30%")
    assert fix.changes["goal"] % 2 == 1
    assert fix.to_json()["exact"]
    assert fix.to_json()["figures"]["seat.2"]["value"] == pytest.approx(0.2)


@pytest.mark.parametrize("name", ["seat.3", "share.Archer", "rate.Archer", "win_rate"])
def test_a_metric_that_the_game_lacks_is_refused(game, name):
    with pytest.raises(ludolab.UsageError, match="has no metric"):
        ludolab.evaluate(game, require=f"{name}>0")
    with pytest.raises(ludolab.UsageError, match="has no metric"):
        ludolab.balance(game, f"{name}>0")
