"""In Chromium: strategy games are played to their end, and a person can follow them."""

import re

import pytest

import ludolab
from ludolab.arena.replay import moments

expect = pytest.importorskip("playwright.sync_api").expect

# Clicks open choices until the game is over or has so many ticks. Agents move without a pause.
PLAY = """async (ticks) => {
  const [speed, slider] = ["speed", "tick"].map((name) => document.querySelector(`[name=${name}]`));
  speed.add(new Option("", 1000, true, true));
  for (let click = 0; !document.querySelector(".prompt").textContent.includes("Play again"); ) {
    const [open, tick] = [[...document.querySelectorAll(".game .open")], slider.valueAsNumber];
    if (open.length && tick >= ticks) return;
    (open.find((one) => one.matches(".attack")) ?? open[(click++ * 7) % open.length])?.click();
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
}"""


@pytest.fixture
def table(open_game):
    def opened(name, *players, seed=1):
        page = open_game(f"bundled:{name}", f"play&seed={seed}" if seed else "play")
        for seat, player in enumerate(players, 2):
            with page.expect_response("**/api/sessions"):
                page.get_by_label(f"Player {seat}", exact=True).select_option(player)
        page.locator(".game .open").first.wait_for()
        return page

    return opened


def finished_replay(page):
    page.evaluate(PLAY, 10**6)
    with page.expect_download() as download:
        page.get_by_role("link", name="Replay file").click()
    return ludolab.replay(download.value.path()).replay


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("tactics", r"Player 1: \w+ \w+ (attack|capture|advance)"),
        ("four-banners", r"Player 1: .* attack player 2's .*health \d+ → \d+"),
        ("goofspiel", r"Player 1: bid Card \d+ · Player 2: bid Card \d+Player \d points"),
        ("tactics-fog", "Player 2: acts unseen"),
    ],
)
def test_a_whole_game_is_played_through_the_page_and_logged(table, name, words):
    page = table(name, "aggressive" if "tactics" in name else "random")
    replay, entries = finished_replay(page), page.locator(".log li").all_text_contents()
    assert replay.outcome["ending"] != "ongoing" and replay.agents[0] == "human"
    assert len(entries) == len(replay.moves) and any(re.search(words, entry) for entry in entries)
    winner = replay.outcome["results"].index("win") + 1
    assert re.search(rf"Player {winner}[^P]* wins", entries[-1])


def test_no_response_holds_a_hidden_card_and_the_page_never_has_the_seed(table, page):
    responses = []
    page.on("response", lambda response: "/api/sessions" in response.url and responses.append(response))
    table("hearts", "random", "random", "random", seed=None)
    del responses[:-1]  # the earlier ones were of other deals
    page.evaluate(PLAY, 12)
    page.locator(".face .open").first.hover()
    expect(page.locator(".tip")).to_contain_text("Player 1's hand loses")
    sent = [one.text() for one in responses if one.request.method != "DELETE"]
    with page.expect_response("**/api/sessions") as resumed:
        page.reload()
    page.locator(".game .open").first.wait_for()
    assert page.request.get(page.locator(".download").evaluate("link => link.href")).status == 400
    sent += [resumed.value.text(), page.evaluate("JSON.stringify([localStorage, sessionStorage, location])")]
    tick, recording = len(resumed.value.json()["frames"]) - 1, finished_replay(page).recording
    state = next(state for state, _ in moments(recording) if state.tick == tick)
    hands = [[card.kind for card in zone.cards] for zone in state.zones() if zone.name == "hand"]
    text = "".join(sent)
    assert tick >= 12 and all(card in text for card in hands[0])
    assert not [card for hand in hands[1:] for card in hand if card in text]
    assert str(recording.seed) not in text


def test_a_double_click_plays_one_move_which_undo_takes_back(table):
    page = table("pig", "human")
    roll = page.get_by_role("button", name="roll")
    expect(roll).to_contain_text("17%")
    roll.click()
    expect(page.locator(".log li")).to_have_count(1)
    roll.click(click_count=2, delay=150)
    expect(page.locator(".log li")).to_have_count(2)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".log li")).to_have_count(1)
    page.reload()
    expect(page.locator("#play output")).to_have_text("1 / 1")


def test_a_game_resumes_after_a_restart_of_the_server(open_game, own_studio):
    page = open_game("bundled:kuhn-poker", url=own_studio.start())
    page.get_by_label("Player 2", exact=True).select_option("human")
    page.get_by_role("button", name="I am player 1").click()
    page.get_by_role("button", name="bet").click()
    expect(page.locator(".face:visible")).to_have_count(0)
    own_studio.close()
    page.get_by_role("button", name="I am player 2").click()
    expect(page.locator("#play .notice")).to_contain_text("not running")
    own_studio.start()
    expect(page.locator("#play .notice")).to_be_empty()
    page.get_by_role("button", name="I am player 2").click()
    expect(page.locator(".log")).to_contain_text("Player 1: bet")
    expect(page.locator(".captions li", has_text="Player 2 (you)").locator(".face:not(.down)")).to_have_count(
        1
    )


def test_play_after_rewinding_stops_at_the_present(open_game):
    page = open_game("bundled:breakthrough")
    page.get_by_label("Player 1", exact=True).select_option("random")
    expect(page.locator(".prompt")).to_contain_text("Press Play")
    page.get_by_role("button", name="Step forward").click()
    expect(page.locator("#play output")).to_have_text("1 / 1")
    page.get_by_role("button", name="Step back").click()
    page.get_by_role("button", name="Play", exact=True).click()
    expect(page.locator(".prompt")).to_contain_text("Press Play to go on")
    expect(page.locator("#play output")).to_have_text("1 / 1")


def test_no_line_is_marked_as_fired_while_the_rules_have_an_error(table):
    page = table("tic-tac-toe", "human")
    page.get_by_role("button", name="b2").click()
    expect(page.locator(".firing")).not_to_have_count(0)
    page.locator(".view-line").first.click()
    page.keyboard.insert_text("\nmistake\n")
    expect(page.locator("#problems")).to_contain_text("line 2")
    expect(page.locator(".firing")).to_have_count(0)


def test_the_expert_trains_plays_and_advises(open_game):
    page = open_game("bundled:tic-tac-toe")
    page.get_by_label("The expert's training").select_option("quick")
    page.get_by_label("Player 2", exact=True).select_option("human")
    page.get_by_label("Player 1", exact=True).select_option("expert")
    expect(page.locator(".log li")).to_have_count(1)
    page.get_by_role("button", name="Hint").click()
    expect(page.locator(".spot .chance")).to_have_count(8)
    page.locator(".spot").nth(min(range(8), key=lambda at: chances(page)[at])).click()
    expect(page.locator(".chances .turn").first).to_contain_text("Player 2: mark")
    assert page.locator(".chances .graph circle").count() > 0


def chances(page):
    return [int(text[:-1]) for text in page.locator(".spot .chance").all_text_contents()]
