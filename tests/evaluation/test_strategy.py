"""Each measure, on a game so small that its value is known by hand."""

import pytest

import ludolab
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import SampleSizer
from ludolab.measures.estimates import ERROR_RATE

COIN_AT_THE_END = """
    odds = 0.5
    clock = 0
    action wait
        clock += 1
        if clock == 21
            if chance(odds)
                win
            else
                lose
"""
SEESAW = """
    clock = 0
    player
        points = 0
        action gain(way: 1..3)
            clock += 1
            points += clock
            if clock == 4
                win
    score points
"""
ARMIES = """
    material A, B or A, A or B, B
    class Unit
        strength = 0
    class A is Unit
        strength = 2
    class B is Unit
        strength = 1
    action fight
        if chance(0.5 + 0.2 * (sum(strength for each own Unit) - sum(strength for each enemy Unit)))
            win
        else
            lose
"""
SHOP = """
    limit 6 turns, highest score wins
    class Gold
    class Lead
    class Myth
    action buy_gold
        create Gold
    action buy_lead
        create Lead
    action dream
        when count(Gold) > 99
        create Myth
    score count(own Gold)
"""


@pytest.fixture
def judge(write):
    def evaluate(text, agents="random", episodes=400, **settings):
        game = ludolab.load(write("tiny.sgdl", text), set=settings)
        return ludolab.evaluate(game, agents, episodes=episodes, budget=60).games[0]

    return evaluate


def covers(estimate, value):
    return estimate.low <= value <= estimate.high and estimate.high - estimate.low < 0.2


def headlines(verdict):
    return [finding.headline for finding in verdict.findings]


def test_a_fair_coin_at_the_end_is_even_and_tense(judge):
    verdict = judge(COIN_AT_THE_END)
    measures = verdict.measures
    assert covers(measures["balance"], 0.5)
    assert covers(measures["seat_advantage"], 0)
    assert measures["tension"].value == pytest.approx(1 - 1 / 21, abs=0.03)  # open until the last of 21 turns
    assert [measures[name].value for name in ("length", "branching", "draw_rate")] == [21, 1, 0]
    assert verdict.headline.headline == "tiny is balanced, stays tense and offers no choices."


def test_a_loaded_coin_favours_a_seat(judge):
    verdict = judge(COIN_AT_THE_END, odds=0.8)
    assert covers(verdict.measures["seat_advantage"], 0.3)
    assert covers(verdict.measures["balance"], 0.2)
    assert "Player 1 has the advantage." in headlines(verdict)


def test_a_foregone_conclusion_has_no_tension(judge):
    assert judge(COIN_AT_THE_END, episodes=10, odds=1.0).measures["tension"].value == pytest.approx(0)


def test_a_seesaw_changes_lead_on_every_turn_but_the_first(judge):
    measures = judge(SEESAW, episodes=10).measures  # the scores go 1:0, 1:2, 4:2, 4:6
    assert (measures["lead_changes"].value, measures["branching"].value) == (3 / 4, 3)
    assert measures["drama"].value == pytest.approx(((1 / 6) ** 0.5 + (2 / 6) ** 0.5) / 2)
    assert measures["decisiveness"].value == 1


def test_a_turn_limit_is_a_drawn_time_out(judge):
    measures = judge("limit 4 turns\nclock = 0\naction wait\n    clock += 1\n", episodes=10).measures
    assert (measures["draw_rate"].value, measures["timeout_rate"].value) == (1, 1)


def test_balance_is_the_mixed_armys_worst_battle(judge):
    verdict = judge(ARMIES, episodes=1000)
    assert covers(verdict.measures["balance"], 0.3)  # strength 3 against 4
    assert covers(verdict.multiplayer.matchups[1][2], 0.9)  # 4 against 2
    assert verdict.judgement.solved.balance == pytest.approx(0.3)
    assert verdict.conclusions.too_strong == ["A"]


def test_uses_are_counted_and_a_dead_action_is_named(judge):
    verdict = judge(SHOP)
    uses = {one.rule.text: one.uses for one in verdict.multiplayer.self_plays[0].usage}
    assert covers(uses["create Gold"], 1.5)
    [unused] = [finding.detail for finding in verdict.findings if "ever used" in finding.headline]
    assert "dream" in unused


def test_a_conclusion_that_flips_with_the_agent_is_withheld():
    def first(state):
        return state.legal_actions()[0]

    def last(state):
        return state.legal_actions()[-1]

    rules = "action claim\n    win\naction resign\n    lose\n"
    evaluation = ludolab.evaluate(ludolab.load(rules), [first, last], episodes=20, solve=False)
    assert (evaluation.conclusions.balance, evaluation.conclusions.favoured_seat) == ("undecided", None)
    assert "The judges disagree: they find 0%, 100%." in " ".join(map(str, evaluation.findings))


@pytest.mark.parametrize("rest", ["turn each piece once", "action rest"])
def test_a_game_in_which_acting_only_costs_is_won_by_idling(judge, rest):
    rules = (
        "limit 10 turns, highest score wins\nplayer\n    gold = 9\naction waste\n    gold -= 1\nscore gold"
    )
    verdict = judge(f"{rules}\n{rest}\n", "do-nothing,random,alpha-beta", episodes=20)
    assert (verdict.flaws, verdict.skill.value) == (("idling wins",), 0)


def test_a_game_that_nobody_can_win_is_not_called_balanced(judge):
    verdict = judge(
        "limit 4 turns\nn = 0\naction go(by: 1..2)\n    n += by\n", "random,aggressive", episodes=10
    )
    assert verdict.headline.headline == "tiny was not shown to reward skill: nobody ever wins."


@pytest.mark.parametrize(("stones", "winner"), [(20, 2), (21, 1)])
def test_a_forced_win_that_agents_miss_is_not_called_balanced(judge, stones, winner):
    take = "action take(n: 1..3)\n    when n <= stones\n    stones -= n\n    if stones == 0\n        win\n"
    verdict = judge(f"stones = {stones}\n{take}")
    assert covers(verdict.measures["balance"], 0.5)
    assert verdict.headline.headline.startswith("tiny is unbalanced under perfect play")
    assert f"Player {winner} can force a win." in headlines(verdict)


def test_a_drawn_game_that_favours_a_seat_among_weak_players_is_both():
    [verdict] = ludolab.evaluate("tic-tac-toe", "random", episodes=1000).games
    assert verdict.headline.headline.startswith("tic-tac-toe is balanced only under perfect play")
    assert verdict.to_json()["perfect_play"] == {"first_seat": 0.5, "balance": 0.5}


def test_a_fixed_habit_that_beats_random_players_does_not_hide_skill():
    [verdict] = ludolab.evaluate("connect-four", "do-nothing,alpha-beta", episodes=20, budget=300).games
    assert (verdict.profile.opponent, verdict.flaws) == ("do-nothing", ())
    assert verdict.headline.headline.endswith("rewards skill.")


def test_a_game_that_is_seldom_decided_is_not_decided_early(judge):
    rules = "limit 9 turns\naction try(n: 1..2)\n    if chance(0.002)\n        win\n"
    assert "is balanced, is mostly drawn and" in judge(rules).headline.headline


def test_every_action_of_the_bundled_arena_comes_into_play():
    assert "No agent ever used these:" not in headlines(ludolab.evaluate("rune-wars", "random").games[0])


def test_samples_shrink_where_steps_are_costly_or_searchers_last():
    def episodes(*lines):
        game = ludolab.load("\n".join(["limit 400 turns", "n = 0", "action quit", "    lose", *lines]))
        return (
            SampleSizer.of(game, RunOptions(budget=160)).adjusted_for_search(game, RunOptions()).searching()
        )

    assert episodes() == 100
    assert episodes("action go_on") < 100
    assert episodes("after each action", "    repeat 300000 times", "        n += 1") < 100


def test_compare_finds_an_edit(write):
    old = ludolab.load(write("coin.sgdl", COIN_AT_THE_END))
    comparison = ludolab.compare(old, old.with_values({"odds": 0.6}), "random", episodes=1000)
    changes = {one.name: one.change for one in comparison.changed}
    assert covers(changes["share.player1"], 0.1)
    assert "length" not in changes
    assert "odds=0.6" in comparison.html()


def test_a_game_rarely_differs_from_itself(write):
    game = ludolab.load(write("armies.sgdl", ARMIES))
    alarms = [
        bool(ludolab.compare(game, game, "random", episodes=30, seed=seed, new_seed=-seed, workers=1).changed)
        for seed in range(1, 41)
    ]
    assert sum(alarms) <= ERROR_RATE * len(alarms)
