import json

import pytest

expect = pytest.importorskip("playwright.sync_api").expect

UNITS = "Name,Vigour,Atk,Mag,<b>Luck</b>\nOgre,20/26,6,0,3\nImp,14/16,2,9,1\n"


def test_a_sheets_questions_are_asked_in_a_dialog(page, studio, folder):
    (folder / "units.csv").write_text(UNITS)
    page.goto(studio[0])
    page.get_by_role("button", name="units.csv").click()
    expect(page.get_by_role("heading", name="How should units.csv be read?")).to_be_visible()
    expect(page.get_by_label("<b>Luck</b>").first).to_be_visible()
    page.get_by_label("no column of numbers for health").select_option(label="Vigour is the health")
    page.get_by_label("no rule for Mag").select_option(label="magic damage of a hit")
    page.get_by_role("button", name="Go on").click()
    page.get_by_label("'14/16' holds several numbers").select_option(
        label="take the last number of such cells"
    )
    page.get_by_role("button", name="Go on").click()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#discard")).to_be_hidden()
    page.wait_for_function("location.hash.includes('file')")
    rules = (folder / "units.sgdl").read_text()
    assert 'take "last"' in rules and "striker.mag" in rules and "fighter.vigour" in rules


def test_an_answer_cannot_name_another_file(client, folder):
    (folder / "units.csv").write_text(UNITS)
    for answers in (json.dumps([["chart", "../other.csv"]]), "[1]", "{"):
        refusal = client.get("/api/games/sheet", params={"name": "units.csv", "answers": answers})
        assert refusal.status_code == 422
