"""Games with hidden information or simultaneous moves, against OpenSpiel and values known by hand."""

import json
import pickle
import re
import textwrap
from collections import Counter

import numpy as np
import pytest

import ludolab
from ludolab.api.loading import find_game
from ludolab.arena.seated_agent import SeatedAgent
from ludolab.core.progress import Progress
from ludolab.solvers.limits import NotEnumerable, TooLarge
from ludolab.solvers.tree import estimated_histories, list_tree

# Player 1 has one chance to win if both choose left, another if both choose right, and otherwise none.
# So player 1 chooses left with the chance right / (left + right), and wins left * right / (left + right).
GUESS = """
    turn all at once
    left = 0.9 in 0.05..1 step 0.05
    right = 0.3 in 0.05..1 step 0.05
    miss = 0 in 0..1 step 0.05
    player
        side = 0
    action choose(way: 1..2)
        side = way
    at turn end
        for each player where it == player(1)
            if chance(miss if side != opponent.side else left if side == 1 else right)
                win
            else
                lose
    """


def load(text, **edits):
    return ludolab.load(textwrap.dedent(text), set=edits)


def edited(name, old, new):
    text = find_game(name).read_text(encoding="utf-8")
    assert old in text
    return ludolab.load(text.replace(old, new))


def uniform(state):
    return dict.fromkeys(state.legal_actions(), 1 / len(state.legal_actions()))


@pytest.mark.parametrize(
    ("name", "tolerance", "sets", "value", "within", "nash_conv"),
    [  # from OpenSpiel 2.0.2
        ("kuhn-poker", 1e-8, 12, -1 / 18, 2e-8, 0.916667),
        ("leduc-poker", 1e-4, 936, -0.0856, 1e-4, 4.747222),
        ("liars-dice", 1e-3, 24_576, -0.0275, 1e-3, 1.561489),
    ],
)
def test_known_values(name, tolerance, sets, value, within, nash_conv):
    result = ludolab.metagame(name, tolerance=tolerance)
    assert result.information_sets == sets
    assert result.payoffs == pytest.approx((value, -value), abs=within)
    assert result.exploitability <= tolerance
    assert ludolab.exploitability(name, uniform).nash_conv == pytest.approx(nash_conv, abs=1e-6)


@pytest.mark.parametrize("name", ["kuhn-poker", "leduc-poker", "liars-dice"])
def test_openspiel_measures_the_same_exploitability(name):
    pyspiel = pytest.importorskip("pyspiel")
    result, peer = ludolab.metagame(name, tolerance=1e-3), pyspiel.load_game(name.replace("-", "_"))
    [solved] = result.play.equilibria.values()
    faces, ours, theirs = [kind.name for kind in result.play.game.kinds if kind.name != "Card"], {}, {}
    for _, moves, state in solved.tree.visit(np.ones(result.information_sets, bool), Progress()):
        view = state.view(state.mover)
        cards = [
            faces.index(card.kind)
            for zone in view.zones
            for card in zone.cards
            if getattr(card, "kind", None)
        ]
        known = (
            [view.players[state.mover]["die"] - 1] if name == "liars-dice" else sorted(cards, key=cards.index)
        )
        choices = (before.legal_actions().index(action) for before, action in moves)
        ours[tuple(known), *choices] = list(result.strategy.probabilities(state).values())

    def walk(state, dealt, choices):
        if state.is_chance_node():
            for outcome, _ in state.chance_outcomes():
                walk(state.child(outcome), [*dealt, outcome], choices)
        elif not state.is_terminal():
            chances = ours[(*dealt[2:], dealt[state.current_player()]), *choices]
            theirs[state.information_state_string()] = list(zip(state.legal_actions(), chances, strict=True))
            for place, action in enumerate(state.legal_actions()):
                walk(state.child(action), dealt, [*choices, place])

    walk(peer.new_initial_state(), [], [])
    assert pyspiel.exploitability(peer, theirs) == pytest.approx(result.exploitability, abs=1e-9)


def test_the_strategy_in_words(run):
    status, out, _ = run("metagame", "kuhn-poker", "--tolerance", 1e-6, "--json")
    data = json.loads(out)
    assert (status, data["exact"], data["information_sets"]) == (0, True, 12)
    assert data["exploitability"] <= 1e-6
    assert data["payoffs"] == pytest.approx([-1 / 18, 1 / 18], abs=1e-5)
    advice = [one["advice"] for one in data["strategy"]]
    assert "Player 2, with hand: Jack, after pass: pass (67%) or bet (33%)." in advice
    assert sum(one["frequency"] for one in data["strategy"] if one["seat"] == 1) == pytest.approx(1)


def test_simultaneous_moves_are_mixed_and_stay_secret():
    game = load(GUESS)
    result = ludolab.metagame(game, tolerance=1e-7)
    assert result.value == pytest.approx(0.9 * 0.3 / 1.2, abs=1e-6)
    assert [one.after for one in result.decisions] == [(), ("a hidden move",)]
    assert "choose 2 (75%) or choose 1 (25%)" in result.html()
    for seat in range(2):  # the second seat may be asked before the first has chosen
        assert list(result.strategy.probabilities(game.start(), seat).values()) == pytest.approx(
            [0.25, 0.75], abs=1e-5
        )
    agent = SeatedAgent(
        pickle.loads(pickle.dumps(result.strategy)), game, 1, budget=1, seed=0, progress=Progress()
    )
    assert sorted(Counter(agent.action(game.start()) for _ in range(2000)).values())[0] == pytest.approx(
        500, abs=70
    )


def test_goofspiel_with_four_cards_is_even():
    result = ludolab.metagame(edited("goofspiel", "1..13", "1..4"))
    assert result.payoffs == pytest.approx((0, 0), abs=2e-4)
    assert "Neither seat" in result.verdict.headline
    assert {one.after.count("a hidden move") for one in result.decisions} == {0, 1}  # earlier bids were shown
    assert len({(one.seat, one.sees, one.after) for one in result.decisions}) == len(result.decisions)


def test_solved_plays_the_equilibrium():
    assert ludolab.exploitability("leduc-poker", "solved").value <= 1e-4
    episodes = ludolab.simulate(load(GUESS), ["solved", "random"], episodes=20_000, workers=1)
    assert (episodes["result_0"] == "win").mean() == pytest.approx(0.225, abs=0.01)

    class Sampled:  # hides the chances, so that only its moves can be seen
        name, player = "sampled", ludolab.metagame("kuhn-poker").strategy.player

    found = ludolab.exploitability("kuhn-poker", Sampled(), samples=20_000)
    assert found.low == 0 < found.value < found.high < 0.01


def test_the_exploitability_of_agents():
    sampled = ludolab.exploitability("leduc-poker", "random", samples=200)
    assert sampled.low < 4.747222 / 2 < sampled.high < sampled.low + 0.3
    always_bets = ludolab.exploitability("kuhn-poker", lambda state: {"bet": 1})
    assert always_bets.best_responses == pytest.approx((1 / 3, 1 / 3))  # a Jack folds, and the rest call
    assert ludolab.exploitability("kuhn-poker", lambda state: "bet", samples=10).value == pytest.approx(1 / 3)
    with pytest.raises(ludolab.UsageError, match="add up to 1"):
        ludolab.exploitability("kuhn-poker", lambda state: {"bet": 0.5})


def test_each_matchup_of_materials_is_solved():
    game = load(
        """
        turn all at once
        material 1 of Loaded, Plain
        class Loaded
        class Plain
        player
            side = 0
        action choose(way: 1..2)
            side = way
        define edge = count(own Loaded) - count(enemy Loaded)
        at turn end
            for each player where it == player(1)
                if chance(0.5 + (0.2 if side == opponent.side else 0) * edge)
                    win
                else
                    lose
        """
    )
    result = ludolab.metagame(game)
    assert result.minimax == pytest.approx(np.array([[0.5, 0.6], [0.4, 0.5]]), abs=1e-4)
    assert (result.dominant, result.nash.tolist()) == (("Loaded",), [1, 0])
    assert "as Plain against Loaded" in result.summary()
    assert ludolab.exploitability(game, result.strategy).value < 1e-4


def test_balance_uses_the_equilibrium():
    fix = ludolab.balance(load(GUESS), workers=1)
    left, right, miss = (one.value for one in fix.game.parameters if one.choices)
    is_mixed = miss < min(left, right) or miss > max(left, right)
    truth = (left * right - miss**2) / (left + right - 2 * miss) if is_mixed else miss
    assert fix.met
    assert fix.to_json()["exact"]
    assert abs(truth - 0.5) <= 0.016


def test_what_cannot_be_solved_is_refused_or_estimated():
    with pytest.raises(TooLarge, match="40,000,000 histories"):
        ludolab.metagame("goofspiel", exact=True)
    assert not ludolab.metagame("leduc-poker", max_states=1000, agent="random", episodes=20).exact
    with pytest.raises(NotEnumerable, match="not zero-sum"):
        ludolab.metagame(edited("kuhn-poker", "-stake, zero sum", "0"), exact=True)
    with pytest.raises(NotEnumerable, match="may last over"):
        ludolab.metagame(
            edited("kuhn-poker", "action pass", "action wait\n    stake = 1\naction pass"), exact=True
        )
    with pytest.raises(ludolab.UsageError, match="tolerance"):
        ludolab.metagame("kuhn-poker", tolerance=0)


def test_the_tree_of_tic_tac_toe_and_its_estimated_size():
    game = ludolab.load("tic-tac-toe")
    tree = list_tree(game)
    assert (tree.histories, len(tree.ends.chance)) == (549_946, 255_168)
    assert estimated_histories(game, (0, 0), 1e9, Progress()) == pytest.approx(549_946, rel=0.25)


def test_the_manuals_examples_run(request):
    page, names = (request.config.rootpath / "docs/equilibria.md").read_text(encoding="utf-8"), {}
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, names)
    assert names["found"].low <= names["found"].value <= names["found"].high
