"""Conclusions about games whose truth is known by hand. None of them uses the solver unless it says so."""

import numpy as np
import pytest

import ludolab
from ludolab.agents import agent
from ludolab.evaluation.barring import Option, options_of, without
from ludolab.evaluation.conclusions import judgement_findings
from ludolab.evaluation.effort import QUICK, Trainee
from ludolab.evaluation.judgement import Judgement
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import SampleSizer
from ludolab.evaluation.slips import Slipping
from ludolab.evaluation.worth import Experiment

COIN = """
odds = 0.5
action toss
    if chance(odds)
        win
    else
        lose
"""
ROSTER = """
material 1 of A, B, C, D, E, F
class Hero
    power = 0.0
class A is Hero
class B is Hero
class C is Hero
class D is Hero
class E is Hero
class F is Hero
action fight
    if chance(0.5 + sum(power for each own Hero) - sum(power for each enemy Hero))
        win
    else
        lose
"""
# Each player plays its four cards or passes. Each point of lead then adds 5 points to the chance to win.
CARDS = """
players 2, first by chance
class Card
    value = 0
    action play
        points += value
        remove self
stats of Card
           value
    Ace        6
    Jack       2
    Knave      2
    Blank     -1
player
    points = 0
action rest
at game start
    for each player
        for each k: class of Card
            create k
at turn end
    if turn == 8
        if chance(max(min(0.5 + 0.05 * (points - opponent.points), 1), 0))
            win
        else
            lose
score points
"""
SHOP = """
players 2, first by chance
limit 6 turns, highest score wins
class Metal
    value = 0
stats of Metal
          value
    Gold      3
    Aurum     3
    Lead      0
player
    points = 0
action buy(kind: class of Metal)
    points += kind.value + random(0..4)
    create kind
action polish
score points
"""


def judge(rules, agents="random", seed=0, **settings):
    game = ludolab.load(rules, set=settings)
    return ludolab.evaluate(game, agents, seed=seed, solve=False, workers=1).games[0]


def worth_in(rules):
    game, options = ludolab.load(rules), RunOptions()
    experts = [Trainee("expert-fast", None, seed, 1e6) for seed in (0, 1)]
    found = Experiment.of(game, experts, SampleSizer.of(game, options), options).measure(1e6)
    return {one.option.name: one for one in found if one.option.sort != "opening"}


@pytest.mark.parametrize(
    ("odds", "balance", "seat"),
    [(0.5, "balanced", None), (0.53, "balanced", None), (0.58, "unbalanced", 0), (0.3, "unbalanced", 1)],
)
def test_a_coin_is_tossed_until_it_is_decided(odds, balance, seat):
    verdict = judge(COIN, odds=odds)
    assert (verdict.conclusions.balance, verdict.conclusions.favoured_seat) == (balance, seat)
    assert verdict.headline.headline.startswith(f"game is {balance}")
    first, _ = verdict.to_json()["sides"]
    assert first["low"] < odds < first["high"]


def test_episodes_are_spent_where_the_doubt_is():
    clear, close = (len(judge(COIN, odds=odds).episodes.filter(purpose="sides")) for odds in (0.9, 0.54))
    assert 10 * clear < close


def test_an_undecided_verdict_says_what_is_known_and_how_to_settle_it():
    evaluation = ludolab.evaluate(ludolab.load(COIN, set={"odds": 0.55}), "random", episodes=30, solve=False)
    assert evaluation.conclusions.balance == "undecided"
    [doubt] = [one.detail for one in evaluation.findings if "undecided" in one.headline]
    assert "points of even" in doubt
    assert "--set odds=0.55 --effort thorough`" in doubt


def test_only_the_class_that_stands_out_is_named():
    conclusions = judge(ROSTER, **{"C.power": 0.4}).conclusions  # each of the others then wins only 42%
    assert (conclusions.balance, conclusions.too_strong, conclusions.too_weak) == ("unbalanced", ["C"], [])
    assert "Make C weaker, or harder to get." in conclusions.advice


def test_identical_classes_are_balanced_on_every_seed():
    for seed in range(5):
        verdict = judge(ROSTER, seed=seed)
        assert verdict.conclusions.balance == "balanced"
        assert verdict.measures["balance"].value > 0.46


def test_one_seat_of_many_may_be_at_a_disadvantage():
    rules = "players 4\naction go\n    if player.number < 4 and chance(0.1)\n        win\n"
    headlines = [one.headline for one in judge(rules).findings]
    assert "Player 4 is at a disadvantage." in headlines


def test_an_even_split_without_luck_is_not_called_balanced():
    take = "action take(n: 1..3)\n    when n <= stones\n    stones -= n\n    if stones == 0\n        win\n"
    nim = f"stones = 21\n{take}"
    assert judge(nim).conclusions.balance == "undecided"
    by_experts = ludolab.evaluate(ludolab.load(nim), effort="quick", solve=False)
    assert (by_experts.conclusions.balance, by_experts.conclusions.favoured_seat) == ("unbalanced", 0)
    assert "among novices" in by_experts.games[0].headline.detail
    assert "rough answer" in by_experts.games[0].headline.detail


def test_the_worth_of_each_card_is_what_it_adds_to_the_chance_to_win():
    worth = worth_in(CARDS)
    for name, truth in {"Ace": 0.3, "Jack": 0.1, "Knave": 0.1, "Blank": 0}.items():
        assert worth[name].loss.low <= truth <= worth[name].loss.high < truth + 0.15
    standings = {name: one.standing for name, one in worth.items() if one.standing}
    assert standings == {"Ace": "too strong", "Blank": "too weak"}
    assert worth["Ace"].adapted


def test_equal_choices_are_not_weak_although_either_can_be_spared():
    worth = worth_in(SHOP)
    assert worth["Gold"].loss.high < 0.02
    standings = {name: one.standing for name, one in worth.items() if one.standing}
    assert standings == {"Lead": "too weak", "polish": "never worth choosing"}


def test_many_equal_choices_are_not_weak_although_none_is_the_usual_substitute():
    twins = "".join(f"    Twin{number}     3\n" for number in range(4))
    worth = worth_in(SHOP.replace("    Lead", f"{twins}    Lead"))
    assert [name for name, one in worth.items() if one.standing == "too weak"] == ["Lead"]


def test_an_opening_that_decides_is_found_in_a_game_that_one_seat_wins_anyway():
    rules = """
        limit 9 turns, highest score wins
        player
            points = 0
        action work(hours: 1..3)
            points += hours
        action coup
            when turn == 1
            points += 9
        score points
    """
    evaluation = ludolab.evaluate(ludolab.load(rules.replace("\n        ", "\n")), effort="quick")
    assert (evaluation.conclusions.too_strong, evaluation.conclusions.never_worth_choosing) == (["coup"], [])


def test_the_best_opening_is_tried_although_the_players_never_choose_it():
    rules = """
        limit 9 turns, highest score wins
        player
            points = 0
            shares = 0
        action work(hours: 1..3)
            points += hours
        action invest
            when turn == 1
            shares = 1
        score points + (20 * shares if turn > 8 else 0)
    """
    game, options = ludolab.load(rules), RunOptions()
    untrained = [Trainee("novice", None, seed, 1e3) for seed in (0, 1)]
    assert Experiment.of(game, untrained, SampleSizer.of(game, options), options).opening.name == "invest"


@pytest.mark.parametrize(("name", "words"), [("Tank", "build Tank"), ("capture", " capture ")])
def test_a_bar_removes_just_its_own_actions(name, words):
    game, generator, removed = ludolab.load("tactics"), np.random.default_rng(0), 0
    [option] = [one for one in options_of(game) if one.name == name]
    state, barred = (one.start(1, [0, 0]) for one in (game, without(game, option)))
    while not state.is_over:
        names = {action: state.action_name(action) for action in state.legal_actions()}
        kept = [one for one, text in names.items() if words not in text]
        assert barred.legal_actions() == kept
        removed += len(names) - len(kept)
        action = int(generator.choice(kept))
        state.step(action), barred.step(action)
    assert removed


def test_a_forced_move_is_never_barred():
    game = without(ludolab.load(COIN), Option("action", "toss"))
    assert len(game.start().legal_actions()) == 1


def test_an_action_that_is_closed_to_a_class_by_design_is_no_finding():
    evaluation = ludolab.evaluate("tactics", "random", episodes=30, effort="quick", max_ticks=150)
    assert "Engineer.attack" not in evaluation.summary()


def test_experts_give_the_same_verdict_on_any_workers_and_in_a_batch():
    game = ludolab.load(CARDS)
    alone = ludolab.evaluate(game, effort="quick", workers=1)
    together = ludolab.evaluate([game, "tic-tac-toe"], effort="quick", workers=3)
    assert together.games[0] == alone.games[0]
    assert together.games[0].judgement.worth == alone.games[0].judgement.worth
    assert all(part in alone.html() for part in ("What is wrong", "What to try", "Ideal: 50%"))


FIRE = """
players 2  # who win or lose together
saved = 0
action douse(tries: 1..2)
    if chance(0.9 / tries)
        saved += tries
win when saved >= 2
lose when turn > 2
"""


def test_end_rules_that_hold_for_all_players_make_a_game_cooperative():
    evaluation = ludolab.evaluate(ludolab.load(FIRE), effort="quick", require="win_rate>0.5")
    assert evaluation.games[0].headline.headline.startswith("game is a co-operative game that is won")
    best = 0.9 * 0.9 + 0.1 * 0.45  # one try and then another, or two at once after a miss
    assert best - 0.04 < evaluation.measures["win_rate"].low < best < evaluation.measures["win_rate"].high
    assert (evaluation.conclusions.balance, evaluation.passed) == (None, True)
    assert "nobody ever wins" not in evaluation.flaws
    with pytest.raises(ludolab.UsageError, match="one team"):
        ludolab.metagame(ludolab.load(FIRE))
    rivals = ludolab.load(FIRE.replace("saved = 0", "player\n    saved = 0"))
    assert "balance" in ludolab.evaluate(rivals, "random", episodes=10).measures


def test_teams_are_judged_as_sides():
    rules = "players 3\nteams 1, 3 against 2\naction go\n    if chance(0.1)\n        win\n"
    verdict = judge(rules)
    assert "The team of players 1 and 3 has the advantage." in [one.headline for one in verdict.findings]
    team, _ = verdict.to_json()["sides"]
    assert team["low"] < 1.81 / 2.71 < team["high"]


def test_cards_that_were_not_measured_leave_the_verdict_undecided():
    game, options = ludolab.load(CARDS), RunOptions(effort=QUICK)
    judgement = Judgement.of_sides(game, None, SampleSizer.of(game, options), options)
    assert judgement.balance == "balanced"
    hurried = judgement.without_worth()
    assert hurried.balance == "undecided"
    assert "There was no time to measure Ace, Jack" in str(list(judgement_findings(hurried, QUICK))[-1])
    assert judge(CARDS).headline.headline.startswith("game is balanced between its players")


def test_a_small_sample_does_not_clear_a_card_that_is_too_strong():
    game, options = ludolab.load(CARDS), RunOptions(effort=QUICK)
    judgement = Judgement.of_sides(game, None, SampleSizer.of(game, options), options)
    few = judgement.with_worth(SampleSizer.of(game, options, episodes=20), options)
    assert (few.balance, "Ace" in few.classes_in_doubt) == ("undecided", True)


def test_a_slipping_player_makes_its_share_of_random_moves():
    game = ludolab.load("action go(way: 1..2)\n    if way == 1\n        win\n    else\n        lose\n")
    table = ludolab.simulate(game, Slipping(agent("alpha-beta@10"), 0.2), episodes=4000)
    assert (table["result_0"] == "loss").mean() == pytest.approx(0.1, abs=0.015)


@pytest.mark.parametrize(
    "command",
    [
        "simulate",
        "evaluate",
        "metagame",
        "compare",
        "balance",
        "generate game",
        "generate level",
        "generate board",
        "study",
        "train",
    ],
)
def test_every_command_that_plays_has_an_effort(run, command):
    assert "--effort" in run(*command.split(), "--help")[1]


def test_an_unknown_effort_is_refused():
    with pytest.raises(ludolab.UsageError, match="Did you mean 'quick'"):
        ludolab.evaluate("pig", effort="quik")
