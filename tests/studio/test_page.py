"""The studio as a person uses it, in Chromium."""

import pytest

from ludolab.api.bundled import new_game

expect = pytest.importorskip("playwright.sync_api").expect


def test_a_typo_is_fixed_from_its_message(open_game, save, corridor):
    original = corridor.read_text()
    page = open_game(corridor.name)
    page.locator(".view-line").get_by_text("killSprite").dblclick()
    page.keyboard.insert_text("killSprit")
    expect(page.locator("#problems")).to_contain_text("line 9")
    expect(page.locator(".squiggly-error")).to_have_count(1)
    save()
    assert "killSprit " in corridor.read_text()
    page.get_by_role("button", name="Use killSprite").click()
    expect(page.locator("#problems")).to_contain_text("No problems")
    save()
    assert corridor.read_text() == original


def test_a_level_is_won_by_keyboard_and_leads_to_the_next(open_game, corridor):
    page = open_game(corridor.name)
    prompt = page.locator(".prompt")
    expect(prompt).to_contain_text("press a key to start")
    page.get_by_role("application", name="The game").focus()
    page.keyboard.down("ArrowRight")
    expect(prompt).to_contain_text("You win!")
    page.keyboard.up("ArrowRight")
    expect(page.locator(".fired")).to_contain_text("goal avatar > killSprite")

    page.get_by_role("slider", name="Tick").fill("0")
    expect(page.locator("#play .status")).to_contain_text("score 0")
    page.get_by_role("button", name="Return to the present").click()
    page.keyboard.press("n")
    expect(prompt).to_contain_text("press a key to start")
    expect(page.locator("#play [name=level]")).to_have_value("1")
    page.keyboard.down("a")
    expect(prompt).to_contain_text("You win!")
    page.keyboard.up("a")


def test_a_unit_is_moved_by_clicking_and_the_agent_replies(open_game, folder):
    new_game(folder / "breakthrough")
    page = open_game("breakthrough.sgdl")
    page.get_by_role("button", name="Pawn d7").click()
    expect(page.locator(".spot.move")).to_have_count(3)
    page.get_by_role("button", name="d6", exact=True).click()
    expect(page.locator("#play .status")).to_contain_text("Player 2: Pawn")
    expect(page.get_by_role("button", name="Pawn d6")).to_be_visible()


def test_a_level_is_painted_and_a_parameter_set(open_game, save, corridor):
    page = open_game(corridor.name, "paint")
    page.get_by_role("radio", name="goal").check()
    field = page.get_by_role("application", name="The level")
    size = field.bounding_box()
    field.click(position={"x": size["width"] * 2.5 / 6, "y": size["height"] / 2})
    page.keyboard.press("ArrowRight")
    page.keyboard.press("w")
    page.get_by_role("button", name="Level 0 •").click()
    expect(page.locator(".view-lines")).to_contain_text("wAgwgw")
    save()
    assert corridor.with_stem(f"{corridor.stem}_lvl0").read_text() == "wwwwww\nwAgwgw\nwwwwww\n"

    new_game(corridor.parent / "pig")
    page = open_game("pig.sgdl", "parameters")
    page.get_by_role("textbox", name="goal").fill("50")
    page.keyboard.press("Enter")
    expect(page.locator(".view-lines")).to_contain_text("goal = 50")


def test_a_large_level_scrolls_takes_a_quick_stroke_whole_and_is_then_the_one_played(
    open_game, save, corridor
):
    level = corridor.with_stem(f"{corridor.stem}_lvl1")
    level.write_text("Ag" + " " * 108 + "\n" + (" " * 110 + "\n") * 99)
    page = open_game(corridor.name, "paint")
    page.get_by_role("button", name="Level 1").click()
    expect(page.get_by_label("Columns")).to_have_value("110")
    page.get_by_role("radio", name="wall").check()
    page.locator("#paint .stage").evaluate("stage => stage.scrollTo(16 * 50, 16 * 40)")
    corner = page.locator("#paint .stage").bounding_box()
    page.mouse.move(corner["x"] + 8, corner["y"] + 8)
    page.mouse.down()
    page.mouse.move(corner["x"] + 8 + 16 * 9, corner["y"] + 8)
    page.mouse.up()
    expect(page.locator("#save-state")).to_have_text("Unsaved edits")
    save()
    assert level.read_text().split("\n")[40] == " " * 50 + "w" * 10 + " " * 50
    page.get_by_role("button", name="Undo").click()
    page.mouse.move(corner["x"] + 8, corner["y"] + 8)
    expect(page.locator("#paint .status")).to_contain_text("empty")
    page.get_by_role("tab", name="Play").click()
    expect(page.locator("#play [name=level]")).to_have_value("1")


def test_an_evaluation_ends_in_a_verdict_and_the_reports_charts(open_game, corridor):
    page = open_game(corridor.name, "evaluate")
    page.get_by_role("button", name="Evaluate in full").click()
    expect(page.locator("#verdict")).to_contain_text("Full verdict")
    expect(page.frame_locator("#evaluate iframe").locator(".chart svg").first).to_be_attached()


def test_a_generated_game_opens_in_the_editor(open_game, save, folder):
    new_game(folder / "labyrinth")
    page = open_game("labyrinth.txt", "generate")
    page.get_by_label("How many").fill("1")
    page.get_by_role("button", name="Generate").click()
    page.get_by_role("button", name="Open labyrinth-").click()
    expect(page.locator(".view-lines")).to_contain_text("A mutant of labyrinth")
    save()
    assert "A mutant of labyrinth" in (folder / page.locator("#games").inner_text()).read_text()


def test_a_reload_keeps_an_edit_and_a_change_on_disk_is_not_overwritten_unasked(open_game, corridor):
    original = corridor.read_text()
    page = open_game(corridor.name)
    page.locator(".view-line").first.click()
    page.keyboard.insert_text(" # mine")
    corridor.write_text(theirs := original + "# theirs\n")
    page.reload()
    expect(page.locator(".view-lines")).to_contain_text("# mine")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("dialog")).to_contain_text("-# theirs")
    assert corridor.read_text() == theirs
    page.get_by_role("button", name="Overwrite").click()
    expect(page.locator("#save-state")).to_have_text("Saved")
    assert corridor.read_text() == original.replace("BasicGame", "BasicGame # mine")


def test_names_stay_text_and_a_phone_needs_no_sideways_scrolling(open_game, folder):
    name = "<img src=x>"
    rules = f'material "{name}"\nlimit 9 turns\nclass "{name}"\n  age = 1\n  action rest\n    age += 1\n'
    (folder / f"{name}.sgdl").write_text(rules)
    page = open_game(f"{name}.sgdl")
    expect(page.locator(".prompt")).to_contain_text(name)
    page.set_viewport_size({"width": 380, "height": 700})
    for tab in page.get_by_role("tab").all():
        tab.click()
        assert page.evaluate(
            "[document.body, document.querySelector('.shown')].every(e => e.scrollWidth <= 380)"
        )
    page.set_viewport_size({"width": 1280, "height": 720})
    assert page.locator("main img").count() == 0
