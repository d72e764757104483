"""The log says what each move did. The expected words are worked out by hand from the rules."""

import random

import pytest

import ludolab
from ludolab.report.commentary import TURN_PASSES, Commentary
from ludolab.report.replay_player import FrameEncoder
from ludolab.report.scene import Scene
from ludolab.sgdl.action_alone import engine_without_turn_rules
from ludolab.sgdl.wording import wording_of


def told(state, action, viewer=None):
    commentary, move = Commentary(viewer), state.action_id(action)
    commentary.before(state, move)
    state.game.native.step(state.address, move)
    return commentary.after(state)


def test_a_miss_reads_unlike_a_hit_and_names_say_whose_they_are():
    game, found = ludolab.load("duel"), set()
    for seed in range(30):
        if (state := game.start(seed, [["Knight", "Healer"], ["Archer", "Rogue"]])).mover == 0:
            comment = told(state, "Healer attack enemy Archer, own Knight")
            assert (
                comment.move
                == "Player 1: Healer attack (target: player 2's Archer, friend: player 1's Knight)"
            )
            found.add(tuple(comment.results))
    assert found == {("Player 2's Archer health 6 → 4",), ("Player 2's Archer is missed",)}


def test_a_failed_raid_says_so_and_income_is_told_apart():
    game, found = ludolab.load("guilds"), set()
    for seed in range(30):
        if (state := game.start(seed)).mover == 0:
            state.step("work")
            found.add(tuple(told(state, "raid player 2").results))
    passing = TURN_PASSES, "Player 2 deeds 0 → 2"
    assert found == {
        ("Player 1 gold 5 → 8, deeds 1 → 0", "Player 2 gold 4 → 1", *passing),
        ("The attempt fails", "Player 1 deeds 1 → 0", *passing),
    }


def test_a_drawn_card_is_named_only_to_its_owner():
    state = ludolab.load("four-banners").start(1)
    drawer = 1 - state.mover
    own, other = (told(state.copy(), "end turn", viewer).results for viewer in (drawer, state.mover))
    assert other[-1] == f"Player {drawer + 1}'s hand gains 2 cards" != own[-1]
    assert own[:-1] == other[:-1]


def test_a_value_that_is_copied_from_a_suit_has_the_suits_name():
    state = (game := ludolab.load("hearts")).start()
    assert "Led none → Clubs" in told(state, "play Clubs 2").results
    assert Scene(game).panels(state)[0].facts == "tricks 0, led Clubs"


def test_a_cards_text_is_its_own_rules_or_its_comment():
    wording = wording_of(ludolab.load("four-banners"))
    assert wording.card_texts()["Pearl Scholar"] == "At turn end: do draw_cards(1)."
    assert wording.explanations()["flying"] == "it may ignore guards"


def test_a_frame_has_health_the_last_move_and_words_for_each_cell():
    game, chance = ludolab.load("tactics"), random.Random(0)
    state, encoder = game.start(1), FrameEncoder(game)
    notes = encoder.frame(state)["notes"]
    assert len(notes) == 77 and notes[0].text == "a1\nHill: cover 0.3"
    while not (attacks := [one for one in state.legal_actions() if state.move(one).verb == "attack"]):
        state.step(chance.choice(state.legal_actions()))
    encoder.frame(state)
    target = state.move(attacks[0]).targets[1].cell
    frame, cell = encoder.frame(state, told(state, attacks[0])), target.y * 11 + target.x
    (health,) = (one.attributes["health"] for one in state.pieces() if one.cell.name == target.name)
    assert cell in frame["lastMove"].harmed and frame["notes"][cell][1:] == (str(health), health / 100)


@pytest.mark.parametrize("name", ["tactics", "four-banners"])
def test_skipping_the_rules_of_a_turn_keeps_the_layout_of_a_state(name):
    game = ludolab.load(name)
    assert vars(engine_without_turn_rules(game).layout) == vars(game.engine.layout)


def test_a_replays_page_lists_the_moves_and_explains_a_cell(open_page):
    tab = open_page(ludolab.record("kalah", lambda state: state.legal_actions()[0], max_ticks=2).html())
    assert tab.locator(".log li").first.inner_text().startswith("Player 1: Pit a2 sow\nPit a2 seeds 4 → 0")
    tab.locator(".log li").first.click()
    assert tab.locator("output").text_content() == "1 / 2"
    tab.locator("canvas.board").hover(position={"x": 70, "y": 80})
    assert tab.locator(".tip").inner_text() == "b2\nPlayer 1's Pit: seeds 5"
