"""What only some games have: roles, a range of players, decks, luck and secrets. Truths are by hand."""

from dataclasses import replace

import pytest

import ludolab
from ludolab.agents import agent
from ludolab.evaluation.effort import QUICK
from ludolab.evaluation.game_evaluation import evaluate_game, from_record
from ludolab.evaluation.luck import measure_luck
from ludolab.evaluation.peeking import Peeking, seen_by_first
from ludolab.evaluation.perfect_play import PerfectPlay
from ludolab.evaluation.playtest import EvaluationSettings
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import SampleSizer

BRIEF = RunOptions(effort=replace(QUICK, name="default", training=(0.2e6,)))  # every experiment, but small
SETTINGS = EvaluationSettings(None, None, None)

# One player of three is dealt the wolf, and wins with the given odds.
WOLF = """
players 3
teams by 7 if any(Wolf in role) else 1
odds = 0.7
class Wolf
class Sheep
pile roles, hidden
player
    zone role, seen by owner
action wait
at turn end
    if turn == 1
        fill roles with 1 of Wolf, 2 of Sheep
        shuffle roles
        for each player
            deal 1 from roles to role
    else
        let wolf_wins = chance(odds)
        for each player where any(Wolf in role) == wolf_wins
            win
"""
# Each player in turn throws for the win, and the last one cannot miss.
THROWS = """
players 2 in 2..4
action throw(style: 1..2)
    if turn == players or chance(50%)
        win
"""
# A coin decides some games. Otherwise the first player to make a wrong choice loses, or nobody does.
LOTTERY = """
lottery = 0.3
limit 12 turns
action choose_door(door: 1..4)
    if turn == 1 and chance(lottery)
        if chance(50%)
            win
        else
            lose
    else if door > 1
        lose
"""
# Player 1 guesses a card that nobody has seen: right once in four, or always.
GUESS = """
class Card
    rank = each of 1..4
pile deck, hidden
at game start
    fill deck with Card
    shuffle deck
action guess(number: 1..4)
    if top(deck).rank == number
        win
    else
        lose
"""


def covers(estimate, truth, width):
    return estimate.low <= truth <= estimate.high < estimate.low + width


def briefly(rules, may_solve=True, options=BRIEF):
    return evaluate_game(ludolab.load(rules), replace(SETTINGS, may_solve=may_solve), options)


@pytest.mark.parametrize(("odds", "balance", "team"), [(0.7, "unbalanced", 7), (0.5, "balanced", None)])
def test_teams_that_are_dealt_during_play_get_their_own_shares(odds, balance, team):
    evaluation = ludolab.evaluate(ludolab.load(WOLF, set={"odds": odds}), "random", workers=1)
    found = evaluation.conclusions
    assert (found.balance, found.favoured_team, found.favoured_seat) == (balance, team, None)
    sheep, wolf = evaluation.games[0].judgement.sides.of_sort("team")
    assert covers(wolf.share, odds, 0.16)
    assert covers(sheep.share, 1 - odds, 0.16)
    assert "`teams by 7 if any(Wolf in role) else 1`" in " ".join(map(str, evaluation.findings))


def test_each_number_of_players_gets_a_balance_and_a_length():
    options = replace(BRIEF, played={})
    evaluation = briefly(THROWS, options=options)
    counts = evaluation.playtest.player_counts
    assert [one.judgement.balance for one in counts.measured] == ["balanced", "unbalanced", "unbalanced"]
    for one, turns in zip(counts.measured, (1.5, 1.75, 1.875), strict=True):
        assert covers(one.length, turns, 0.6)
        assert one.judgement.sides.answers[0].share.low <= 0.5 <= one.judgement.sides.answers[0].share.high
    assert evaluation.conclusions.balance == "balanced"
    assert "is balanced with 2 players" in evaluation.headline.headline
    assert "With 3 players it is unbalanced." in [one.headline for one in evaluation.findings]
    restored = from_record(evaluation.record(), evaluation.source, SETTINGS, options)
    assert [one.to_json() for one in restored.playtest.player_counts.measured] == restored.details[
        "by_players"
    ]


def test_a_fault_at_another_number_of_players_is_a_finding_and_spoils_nothing_else():
    evaluation = briefly(THROWS.replace("chance(50%)", "chance(1 / (4 - players))"))
    assert evaluation.was_measured
    assert "With 4 players it cannot be judged." in [one.headline for one in evaluation.findings]


def luck_of(rules, weak="random", **settings):
    game, options = ludolab.load(rules, set=settings), RunOptions()
    return measure_luck(game, agent("alpha-beta@20"), [agent(weak)], SampleSizer.of(game, options), options)[
        weak
    ]


@pytest.mark.parametrize("lottery", [0.05, 0.3, 1.0])
def test_luck_is_the_share_of_games_that_a_lottery_decides(lottery):
    def careful(state):
        return state.legal_actions()[0]

    game, options = ludolab.load(LOTTERY, set={"lottery": lottery}), RunOptions()
    sizer = SampleSizer.of(game, options, 1000)
    assert covers(
        measure_luck(game, agent(careful), [agent("random")], sizer, options)["random"], lottery, 0.13
    )


def test_luck_alone_is_how_often_the_result_goes_against_skill():
    rules = (
        "players 1\naction go(way: 1..4)\n    if chance(0.9 if way == 1 else 0.1)\n        win\n    lose\n"
    )
    rules = rules.replace("    lose", "    else\n        lose")
    assert covers(luck_of(rules), 0.1 + (0.9 + 3 * 0.1) / 4, 0.1)


def test_a_game_without_chance_or_secrets_has_no_luck():
    luck = luck_of("tic-tac-toe")
    assert (luck.low, luck.high) == (0, 0)


def test_a_small_game_with_hidden_cards_is_solved_with_them_hidden():
    evaluation = briefly("kuhn-poker")
    solved = evaluation.details["perfect_play"]
    assert solved["payoff"] == pytest.approx(-1 / 18, abs=2e-4)
    assert solved["exploitability"] <= 1e-4
    assert "of the winnings under perfect play" in evaluation.headline.detail
    # Player 1 gets 1 against a Jack, -1 against a King and, with some bluffs, 1/3 against a Queen.
    assert evaluation.details["seeing_all"]["seeing"]["value"] == pytest.approx(1 / 9, abs=2e-4)


def test_seeing_a_hidden_card_is_worth_what_the_solver_finds_and_search_finds_the_same():
    game, options = ludolab.load(GUESS), RunOptions()
    sizer = SampleSizer.of(game, options)
    exact = Peeking.of(game, PerfectPlay.of(game, options), sizer, options)
    assert (exact.gain.value, exact.gain.samples) == (pytest.approx(0.75, abs=1e-3), 0)
    assert covers(Peeking.of(game, None, sizer, options).gain, 0.75, 0.04)


SECRETS = """
    board square 2 by 1
    terrain Field
        zone buried, hidden
    class Spy
        code = 1..9, seen by owner
    key = 1..9, hidden
    player
        die = 1..6, seen by owner
    at game start
        for each Field
            create Spy in it.buried
        create Spy at first(Field) for player(2)
    action wait
    limit 4 turns
"""


@pytest.mark.parametrize(
    "rules", ["leduc-poker", "liars-dice", "tactics-fog", SECRETS], ids=lambda of: of[:12]
)
def test_the_variant_shows_all_to_the_first_player_and_nothing_more_to_the_second(rules):
    game = ludolab.load(rules)
    usual, shown = game.start(1), seen_by_first(game).start(1)
    assert replace(shown.view(0), seat=None) == shown.view() != replace(usual.view(0), seat=None)
    assert replace(shown.view(1), seat=None) != shown.view()


def test_an_open_game_has_nothing_to_see():
    assert seen_by_first(ludolab.load("pig")) is None


def test_decks_get_their_matchups():
    rules = """
        material Ash or Oak or Elm
        class Deck
            power = 0.0
        stats of Deck
                power
            Ash   0.2
            Oak   0.0
            Elm  -0.1
        action fight(style: 1..2)
            if chance(0.5 + sum(power for each own Deck) - sum(power for each enemy Deck))
                win
            else
                lose
    """
    exact, played = briefly(rules), briefly(rules, may_solve=False)
    assert exact.multiplayer.matchups[0][2].value == pytest.approx(0.8)
    assert covers(played.multiplayer.matchups[0][2], 0.8, 0.2)
    assert "The most uneven matchup is Ash against Elm." in [one.headline for one in exact.findings]


def test_an_estimate_of_a_hidden_game_has_payoffs():
    found = ludolab.metagame("kuhn-poker", exact=False, agent="random", episodes=4000, workers=1).to_json()
    first, _ = found["estimate"]["payoffs"]
    assert first["low"] < 1 / 8 < first["high"]  # that of uniform play
    assert found["payoffs"] == [first["value"], -first["value"]]
    assert (found["exploitability"], found["information_sets"]) == (None, None)


def test_the_outcome_of_a_game_between_teams_is_uncertain_until_a_team_wins():
    rules = "players 4\nteams 1, 3 against 2, 4\naction go\n    if turn == 6\n        if chance(50%)\n"
    rules += "            win\n        else\n            for each enemy player\n                win\n"
    evaluation = ludolab.evaluate(ludolab.load(rules), "random", episodes=10, workers=1)
    assert evaluation.games[0].multiplayer.main.uncertainties[0][:-1] == pytest.approx(1, abs=0.02)
