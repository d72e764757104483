"""`ludolab.metagame` on games other than the duel, solved and estimated."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pytest

import ludolab
from ludolab.solvers.limits import NotEnumerable, TooLarge
from ludolab.solvers.optimal import Solved
from ludolab.solvers.variants import Variants

# Whoever hits first wins. Player 1 shoots first, and so wins with a / (a + b - a * b).
SHOOT_OUT = """
players 2
material 1 of "<b>Sure</b>", Fair, Wild

class Gunner
    odds = 0.5
    action shoot
        if chance(odds)
            win

class "<b>Sure</b>" is Gunner
    odds = 0.8

class Fair is Gunner

class Wild is Gunner
    odds = 0.2
"""
ODDS = np.array([0.8, 0.5, 0.2])
FIRST_WINS = ODDS[:, None] / (1 - np.outer(1 - ODDS, 1 - ODDS))
SHARES = (FIRST_WINS + 1 - FIRST_WINS.T) / 2


@pytest.fixture
def shoot_out(tmp_path):
    (tmp_path / "shoot-out.sgdl").write_text(SHOOT_OUT)
    return tmp_path / "shoot-out.sgdl"


def test_tic_tac_toe_is_a_draw_that_the_solved_agent_never_loses():
    result = ludolab.metagame("tic-tac-toe")
    document = result.to_json()
    assert (document["positions"], document["value"], document["drawn"]) == (5478, 0.5, 1)
    assert result.verdict.headline == "Optimal play is a draw."
    for seat, agents in enumerate(
        [(Solved(), "random"), ("random", pickle.loads(pickle.dumps(result.strategy)))]
    ):
        assert "loss" not in ludolab.simulate("tic-tac-toe", agents, episodes=2000)[f"result_{seat}"]


def test_pig():
    assert ludolab.metagame("pig").value == pytest.approx(0.5305927253, abs=1e-10)


def test_unlike_seats_are_both_solved(shoot_out):
    result = ludolab.metagame(shoot_out)
    assert np.array(result.to_json()["by_seat"]["values"]) == pytest.approx(FIRST_WINS, abs=1e-12)
    assert result.minimax == pytest.approx(SHARES, abs=1e-12)
    assert result.vs_naive == pytest.approx(SHARES.mean(axis=1), abs=1e-12)
    assert "Player 1 has the edge" in result.summary()


def test_an_estimate_brackets_the_truth_and_says_what_it_is(shoot_out):
    result = ludolab.metagame(shoot_out, max_states=5, agent="random", episodes=3000)
    document = json.loads(json.dumps(result.to_json(), allow_nan=False))
    for cells, truths in zip(document["estimate"]["minimax"], SHARES.round(12), strict=True):
        for cell, truth in zip(cells, truths, strict=True):  # half as wide again, since there are several
            assert abs(cell["value"] - truth) <= 0.75 * (cell["high"] - cell["low"]) < 0.03
    fair = document["estimate"]["minimax_class_rates"]["Fair"]
    assert fair["low"] < SHARES[1].mean() < fair["high"] < fair["low"] + 0.03
    assert (document["exact"], document["dominant"], document["chain"]) == (False, ["<b>Sure</b>"], None)
    assert all(
        finding["headline"].startswith("Estimate") for finding in [document["verdict"], *document["findings"]]
    )
    assert "(estimate)" in result.html()


def test_experts_estimate_the_duel_and_show_each_level_of_skill():
    result = ludolab.metagame("duel", exact=False, effort="quick")
    assert np.abs(result.minimax - ludolab.metagame("duel").minimax).mean() < 0.05
    assert list(result.to_json()["by_skill"]) == ["novice", "intermediate", "advanced", "expert"]
    assert "By level of skill" in result.html()


def test_noise_is_not_called_dominance(shoot_out):
    game = ludolab.load(shoot_out, set={"<b>Sure</b>.odds": 0.5, "Wild.odds": 0.5})
    result = ludolab.metagame(game, exact=False, agent="random", episodes=50)
    assert result.dominant is None
    assert not result.analysis.choice.dominated


def test_names_stay_text_in_the_page(shoot_out):
    page = ludolab.metagame(shoot_out).html()
    assert "&lt;b&gt;Sure" in page
    assert "<b>Sure" not in page


def test_results_do_not_depend_on_workers(shoot_out):
    for options in ({}, {"exact": False, "agent": "random"}):
        one, three = (ludolab.metagame(shoot_out, workers=count, **options).to_json() for count in (1, 3))
        assert one == three


@pytest.mark.parametrize(
    ("game", "error", "message"),
    [
        ("connect-four", TooLarge, "limit of 40,000,000 positions"),
        ("rock-wars", NotEnumerable, "Leave out --exact"),
        ("guilds", NotEnumerable, "3 players"),
    ],
)
def test_exact_refuses_what_it_cannot_solve(game, error, message):
    with pytest.raises(error, match=message):
        ludolab.metagame(game, exact=True)


def test_three_players_are_estimated():
    document = ludolab.metagame("guilds", agent="random", episodes=20).to_json()
    assert sum(seat["value"] for seat in document["estimate"]["seats"]) == pytest.approx(1)
    assert len(document["seats"]) == 3


def test_the_command(shoot_out, tmp_path):
    command = [sys.executable, "-m", "ludolab", "metagame", shoot_out, "--set", "Wild.odds=0.9", "--json"]
    printed = subprocess.run([*command, "--out", tmp_path / "out"], capture_output=True, check=True).stdout
    document = json.loads(printed)
    assert (document["dominant"], document["nash"], document["chain"]["outcome"]) == (
        ["Wild"],
        [0, 0, 1],
        "dominant",
    )
    assert json.loads((tmp_path / "out/report.json").read_text()) == document


def test_a_game_that_nobody_can_win_says_so(shoot_out):
    game = ludolab.load(shoot_out, set={"<b>Sure</b>.odds": 0, "Fair.odds": 0, "Wild.odds": 0})
    assert ludolab.metagame(game).verdict.headline == "Optimal play is a draw."
    estimate = ludolab.metagame(game, exact=False, agent="mcts", max_ticks=1000)
    assert estimate.verdict.headline == "Estimate: No game was decided."
    assert estimate.to_json()["estimate"]["episodes"] == 30  # 200M steps buy 100 such games in all


def test_variants_keep_their_odds_apart_when_a_class_gets_its_own(shoot_out):
    variants = Variants(ludolab.load(shoot_out), tolerance=1e-12)
    variants.matrix({})
    odds = np.array([0.7, 0.4, 0.1])
    values = variants.outlook(
        dict(zip(["<b>Sure</b>.odds", "Fair.odds", "Wild.odds"], odds, strict=True))
    ).values
    assert values == pytest.approx(odds[:, None] / (1 - np.outer(1 - odds, 1 - odds)))


# Each blow takes one point, so a fight of the two giants lasts 60,000 moves.
GIANTS = """
players 2
material 1 of Giant, Titan
class Fighter
    health = 30000
    remove when health <= 0
    action hit(target: enemy Fighter)
        target.health -= 1
class Giant is Fighter
class Titan is Fighter
    health = 40000
lose when not any(own Fighter)
"""


def test_long_forced_fights_are_played_to_the_end():
    found = ludolab.metagame(GIANTS, exact=False, episodes=40)
    assert found.analysis.endless.value == 0
    assert found.dominant == ("Titan",)


def test_games_that_are_often_cut_short_get_no_verdict():
    coin = "players 3\naction toss\n    if chance(10%)\n        win\n"
    found = ludolab.metagame(coin, exact=False, max_ticks=7, agent="random")
    assert "Too many games were cut short" in found.verdict.headline
    assert "too often cut short" in ludolab.evaluate(coin + "action wait\n", "random", max_ticks=7).summary()


def test_a_metagame_covers_every_level(tmp_path):
    """Whoever fills the last cell wins, so each seat is sure to win one of the two levels."""
    rules = tmp_path / "fill.sgdl"
    rules.write_text(
        "players 2\nboard square\nclass Stone\naction put(c: cell where empty(c))\n"
        "    create Stone at c\n    if not any(cell where empty(it))\n        win\n"
    )
    (tmp_path / "fill_lvl0.txt").write_text(". . .\n")
    (tmp_path / "fill_lvl1.txt").write_text(". . . .\n")
    assert ludolab.metagame(rules, effort="quick").value == 0.5
    assert [ludolab.metagame(ludolab.load(rules, level=n), exact=True).value for n in (0, 1)] == [1, 0]
    with pytest.raises(NotEnumerable, match="several levels"):
        ludolab.metagame(rules, exact=True)
