"""A game in play: its choices, previews, undo and advice, and what a seat is never sent."""

import json
import random

import pytest

import ludolab
from ludolab.agents.expert.cache import trained
from ludolab.api.loading import bundled_games, read_source
from ludolab.measures.estimates import Estimate
from ludolab.studio.advice import turning_points
from ludolab.studio.move_tree import move_tree
from ludolab.studio.play_session import PlaySession, PlaySetup
from ludolab.studio.previews import preview

LITTLE_WORK = 0.3e6


def session_of(name, *players, **setup):
    return PlaySession(read_source(name), PlaySetup(list(players), **setup))


def leaves(tree):
    assert len({(one["label"], one["cell"], one["face"]) for one in tree}) == len(tree), "two look alike"
    return [action for one in tree for action in (leaves(one["next"]) if "next" in one else [one["action"]])]


def step(session, position, chance):
    action = chance.choice(leaves(position["choices"])) if position["choices"] else None
    return session.step([action] * session.game.players)


@pytest.mark.parametrize("name", [name for name, file in bundled_games().items() if file.suffix == ".sgdl"])
def test_every_legal_move_can_be_clicked_in_exactly_one_way(name):
    state, chance = ludolab.load(name).start(1), random.Random(1)
    while not state.is_over and state.tick < 12:
        assert sorted(leaves(move_tree(state))) == sorted(state.legal_actions())
        state.game.native.step(state.address, chance.choice(state.legal_actions()))


def test_an_attack_begins_with_a_click_on_the_enemy_and_no_move_looks_like_one():
    state, chance, attacks = ludolab.load("tactics").start(1), random.Random(0), 0
    while attacks < 10:
        enemies = {one.cell.y * 11 + one.cell.x for one in state.pieces() if one.owner != state.mover}
        for target in (one for actor in move_tree(state) for one in actor.get("next", ())):
            verbs = {state.move(action).verb for action in leaves([target])}
            assert (target["role"] == "attack") == (target["cell"] in enemies) == ("attack" in verbs)
            attacks += "attack" in verbs
        state.step(chance.choice(state.legal_actions()))


def test_a_preview_gives_the_cost_and_the_odds_that_the_rules_state():
    state = ludolab.load("guilds", set={"raid_odds": 0.7}).start(1)
    me, victim = state.mover + 1, (state.mover + 1) % 3 + 1
    assert preview(state, state.action_id("build Farm"))["costs"] == [("Costs 3: gold 4 → 1", "")]
    assert dict(preview(state, state.action_id(f"raid player {victim}"))["effects"]) == {
        f"Player {me} gold 4 → 7, deeds 2 → 1": "70%",
        f"Player {victim} gold 4 → 1": "70%",
        "The attempt fails": "30%",
        f"Player {me} deeds 2 → 1": "30%",
    }


def test_a_preview_in_a_hidden_game_has_the_odds_that_the_seat_could_work_out():
    states = (ludolab.load("liars-dice").start(seed) for seed in range(99))
    state = next(one for one in states if one.attributes(1)["die"] == 2 and one.attributes(0)["die"] == 5)
    state.step("bid 1, 5")  # true in fact, and for all that player 2 knows, true with a 5 or a 6
    effects = dict(preview(state, state.action_id("challenge"))["effects"])
    odds = next(odds for text, odds in effects.items() if text == "Player 2 wins")
    _, low, high = (float(part.strip("[],%")) for part in odds.split())
    assert low < 100 * 4 / 6 < high < low + 12


@pytest.mark.parametrize("name", ["four-banners", "tactics-fog", "goofspiel"])
def test_choices_previews_and_advice_are_the_same_whatever_the_hidden_truth(name):
    session, chance = session_of(name, "human", "human", seed=1), random.Random(1)
    session.use_expert(trained(session.game, effort=LITTLE_WORK / 10, workers=1))
    adviser, state = session._adviser, session.game.start(1)
    for _ in range(9):
        state.game.native.step(state.address, chance.choice(state.legal_actions()))

    def sent(one):
        previews = [preview(one, action) for action in one.legal_actions()[-3:]]
        return move_tree(one), previews, adviser.chance(one, one.mover), adviser.hint(one)

    twin = state.resample(state.mover, 7)
    assert twin.snapshot() != state.snapshot() and sent(twin) == sent(state)


@pytest.mark.parametrize("name", ["tactics", "goofspiel"])
def test_after_an_undo_the_frames_are_those_of_a_game_without_that_move(name):
    session, chance = session_of(name, "random", "human", seed=3), random.Random(0)
    position, before_my_moves = session.describe()["position"], []
    while len(before_my_moves) < 4:
        before_my_moves += [session.describe()] * bool(position["choices"])
        position = step(session, position, chance)
    for earlier in before_my_moves[:1:-1]:
        assert session.undo() == earlier
    step(session, before_my_moves[2]["position"], chance)
    resumed = session_of(name, resume=session.key)

    def log(one):
        return [(frame.get("entry"), frame.get("notes")) for frame in one.describe()["frames"]]

    assert log(resumed) == log(session) and resumed.describe()["players"] == ["random", "human"]


def test_a_key_resumes_only_its_own_game_and_names_no_file():
    session = session_of("pig", "human", "human")
    session.step(["roll", "roll"])
    frames = [
        len(session_of(*pair[:1], resume=pair[1]).describe()["frames"])
        for pair in (
            ("pig", session.key),
            ("tic-tac-toe", session.key),
            ("pig", f"../unfinished-games/{session.key}"),
        )
    ]
    assert frames == [2, 1, 1]


def test_without_a_seed_each_game_is_dealt_anew():
    assert len({json.dumps(session_of("hearts").describe()["frames"]) for _ in range(3)}) == 3


def test_people_who_share_a_screen_are_each_sent_only_their_own_card():
    session = session_of("leduc-poker", "human", "human", seed=5)
    first, second = (zone.cards[0].kind for zone in session.game.start(5).zones() if zone.seat is not None)
    covered = session.describe()
    assert covered["position"]["passTo"] == 0 and first not in str(covered) and second not in str(covered)
    for refused in (lambda: session.step(["call"] * 2), lambda: session.preview(0), session.replay):
        with pytest.raises(ludolab.UsageError):
            refused()
    sent = str([session.take_screen(), moved := session.step(["call"] * 2)])
    assert first in sent and second not in sent and (moved["passTo"], moved["choices"]) == (1, None)
    sent = str(session.take_screen())
    assert second in sent and first not in sent and "Player 1: call" in sent


def test_a_hint_finds_the_win_and_the_graph_marks_the_blunder():
    session = session_of("tic-tac-toe", "human", "human")
    session.use_expert(trained(session.game, effort=LITTLE_WORK, workers=1))
    for cell in ("b2", "a1", "c3", "a3", "c1"):  # the last fails to block a2
        session.step([f"mark {cell}"] * 2)
    best, *others = session.hint()
    assert (best["name"], best["value"]) == ("mark a2", 1) and others[-1]["value"] < 0.2
    graph = session.chances()
    assert graph["points"][5]["value"] < 0.1 < graph["points"][4]["value"] and 5 in graph["turningPoints"]


def test_a_swing_within_noise_is_no_turning_point():
    chances = [
        Estimate(value, value - error, value + error, 9)
        for value, error in ((0.5, 0.2), (0.7, 0.2), (0.1, 0.01))
    ]
    assert turning_points(chances) == [2]
