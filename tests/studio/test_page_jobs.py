"""In Chromium: a job's result stays with its game, and says whether the game has changed since."""

import threading

import pytest

import ludolab
from ludolab.studio.jobs import Job, JobResult

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def finish(monkeypatch):
    """Jobs keep their last report back, and so go on running, until this is called."""
    released, receive = threading.Event(), Job.receive

    def receive_later(job, message):
        if isinstance(message, JobResult) and message.page and message.facts.get("stage") != "Rough verdict":
            released.wait()
        receive(job, message)

    monkeypatch.setattr(Job, "receive", receive_later)
    yield released.set
    released.set()


def start(page, tab):
    page.locator(f"#{tab} form .primary").click()
    expect(page.locator(f"#{tab} .progress")).to_be_visible()


def edit(page, text="#edited"):
    page.locator(".view-line").first.click()
    page.keyboard.press("End")
    page.keyboard.insert_text(text)


def undo(page):
    page.locator(".view-line").first.click()
    page.keyboard.press("Control+z")


@pytest.mark.parametrize("tab", ["evaluate", "metagame", "balance", "generate"])
def test_an_edit_during_or_after_a_job_marks_its_result(open_game, race, corridor, finish, tab):
    page = open_game(corridor.name if tab == "generate" else race.name, tab)
    notice, actions = page.locator(f"#{tab} .notice"), page.locator(f"#{tab} .actions > button:enabled")
    if tab == "generate":
        page.get_by_role("combobox", name="What").select_option("levels")
        page.get_by_label("How many").fill("1")
    change = " square_size=9" if tab == "generate" else "#edited"
    start(page, tab)
    edit(page, change)
    expect(notice).to_contain_text("Out of date")
    finish()
    expect(page.locator(f"#{tab} .progress")).to_be_hidden()
    expect(page.locator(f"#{tab} iframe")).to_be_visible()
    expect(notice).to_contain_text("Out of date")
    expect(actions).to_have_count(0)
    undo(page)
    expect(notice).to_be_empty()
    expect(actions).to_have_count(int(tab in ("balance", "generate")))
    edit(page, change)
    expect(notice).to_contain_text("Out of date")
    expect(actions).to_have_count(0)


def test_an_applied_fix_follows_the_text_through_reload_edit_and_undo(open_game, race):
    assert ludolab.metagame(race).dominant == ("Fox",)
    page = open_game(race.name, "balance")
    notice, actions = page.locator("#balance .notice"), page.locator("#balance .actions")
    apply = page.get_by_role("button", name="Apply and save")
    page.get_by_role("button", name="Find a fix").click()
    apply.click()
    expect(actions).to_contain_text("Saved in race.sgdl")
    assert ludolab.metagame(race).dominant is None
    undo(page)
    apply.click()
    expect(actions).to_contain_text("Saved in race.sgdl")
    page.reload()
    expect(actions).to_contain_text("Saved in race.sgdl")
    expect(notice).to_be_empty()
    expect(apply).to_be_disabled()
    edit(page)
    expect(notice).to_contain_text("Out of date")
    expect(actions).not_to_contain_text("Saved")


def test_a_cancelled_evaluation_is_marked_after_an_edit(open_game, race, finish):
    page = open_game(race.name, "evaluate")
    start(page, "evaluate")
    expect(page.locator("#evaluate iframe")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#evaluate .notice")).to_have_text("Cancelled.")
    edit(page)
    expect(page.locator("#evaluate .notice")).to_contain_text("Cancelled. Out of date")
    expect(page.locator("#verdict")).to_contain_text("out of date")


def test_a_job_outlasts_saving_reloading_quick_verdicts_and_another_games_job(open_game, save, race, finish):
    page = open_game("bundled:tic-tac-toe", "evaluate")
    running = page.locator("#evaluate .progress")
    start(page, "evaluate")
    save()
    page.reload()
    expect(running).to_be_visible()
    page.get_by_label("after every edit").check()
    edit(page)
    expect(page.get_by_role("button", name="Show the newer, rough verdict")).to_be_visible()
    page.get_by_label("after every edit").uncheck()
    open_game(race.name, "evaluate")
    start(page, "evaluate")
    open_game("tic-tac-toe.sgdl", "evaluate")
    expect(page.locator("#evaluate .notice")).to_contain_text("Out of date")
    expect(running).to_be_visible()
    finish()
    page.get_by_role("button", name="Discard").click()
    page.get_by_role("dialog").get_by_role("button", name="Discard").click()
    expect(page.locator("#verdict")).to_contain_text("Full verdict")
    open_game(race.name, "evaluate")
    expect(page.locator("#verdict")).to_contain_text("race")
    expect(page.locator("#verdict")).to_contain_text("Full verdict")


def test_a_finding_leads_to_its_line_and_the_next_verdict_says_what_moved(open_game, race):
    race.write_text(race.read_text().replace("50%", "30%").replace("80%", "90%"))
    page = open_game(race.name, "evaluate")
    page.locator("#evaluate [name=seed]").fill("")
    page.get_by_label("after every edit").check()
    finding = page.locator(".linked li", has_text="Fox is too strong")
    address = finding.get_by_role("link", name="Watch a game that Fox wins").evaluate("link => link.href")
    assert "Fox run" in page.request.get(address).text()
    finding.get_by_role("button", name="Fox, line").click()
    page.keyboard.press("End")
    for _ in "90%":
        page.keyboard.press("Backspace")
    page.keyboard.insert_text("30%")
    expect(page.locator("#verdict")).to_contain_text("Fox fell")
