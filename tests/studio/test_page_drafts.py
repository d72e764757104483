"""In Chromium: no edit is lost, and the page says "Saved" only when the whole game is on disk."""

import re

import pytest

import ludolab
from ludolab.api.bundled import new_game

expect = pytest.importorskip("playwright.sync_api").expect

# A headless window never loses the focus, so this stands in for coming back from another program.
RETURN = "dispatchEvent(new Event('focus'))"


def click_cell(page, column, row, columns=6, rows=3):
    surface = page.get_by_role("application", name="The level")
    size = surface.bounding_box()
    surface.click(
        position={"x": size["width"] * (column + 0.5) / columns, "y": size["height"] * (row + 0.5) / rows}
    )


@pytest.mark.parametrize("first", ["the stroke", "the outside edit"])
def test_returning_with_a_stroke_never_loses_an_outside_edit(open_game, save, corridor, first):
    level = corridor.with_stem("corridor_lvl0")
    page = open_game(corridor.name, "paint")
    page.locator(".view-line").first.click()
    page.keyboard.insert_text(" # unsaved")
    page.get_by_role("radio", name="goal").check()
    page.get_by_role("button", name="Level 0").click()
    level.write_text(theirs := "wwwwww\nwA wgw\nwwwwww\n")

    # The two race in real life. Holding back the server's answers tries each order.
    held = []
    page.route(
        "**/api/games/file*" if first == "the stroke" else "**/api/{check,canvas}",
        lambda route: held.append(route),
    )
    page.evaluate(RETURN)
    if first == "the outside edit":
        expect(page.locator(".view-lines")).to_contain_text("wA wgw")
    click_cell(page, 2, 1)
    for route in held:
        route.continue_()
    page.unroute_all()

    if first == "the stroke":
        page.keyboard.press("Control+s")
        expect(page.get_by_role("dialog")).to_contain_text("-wA wgw")
        assert level.read_text() == theirs
    else:
        save()
        assert level.read_text() == "wwwwww\nwAgwgw\nwwwwww\n"


def test_strokes_and_values_given_while_the_server_is_down_are_saved(open_game, save, corridor, own_studio):
    corridor.write_text(corridor.read_text().replace("MovingAvatar", "MovingAvatar cooldown=2"))
    page = open_game(corridor.name, "parameters", own_studio.start())
    box = page.get_by_role("textbox", name="avatar.cooldown")
    expect(box).to_have_value("2")
    page.get_by_role("tab", name="Paint").click()
    page.get_by_role("radio", name="goal").check()
    own_studio.close()
    click_cell(page, 2, 1)
    expect(page.locator("#paint .notice")).to_contain_text("not running")  # it moves the board
    click_cell(page, 3, 1)
    page.get_by_role("tab", name="Parameters").click()
    box.fill("7")
    page.keyboard.press("Control+s")
    expect(page.get_by_role("dialog")).to_contain_text("Nothing was saved")
    page.get_by_role("button", name="Close").click()
    own_studio.start()
    expect(page.locator("#problems")).to_contain_text("No problems")
    save()
    assert corridor.with_stem("corridor_lvl0").read_text() == "wwwwww\nwAgggw\nwwwwww\n"
    assert "cooldown=7" in corridor.read_text()


def test_a_value_still_being_typed_is_saved_and_a_wrong_one_is_not(open_game, save, race):
    page = open_game(race.name, "parameters")
    box = page.get_by_role("textbox", name="Hare.pace")
    expect(box).to_have_value("50%")
    box.fill("70")
    save()
    assert "Hare 70%" in race.read_text()
    expect(box).to_have_value("70%")
    box.fill("fast")
    page.keyboard.press("Control+s")
    expect(page.get_by_role("dialog")).to_contain_text("Hare.pace was not changed")
    expect(box).to_have_value("70%")


def test_a_size_typed_quickly_is_the_size_saved(open_game, save, corridor):
    page = open_game(corridor.name, "paint")
    page.get_by_label("Columns").select_text()
    page.keyboard.type("20")
    page.keyboard.press("Tab")
    page.keyboard.type("1")
    expect(page.locator("#paint .overlay")).to_have_attribute("style", re.compile("columns: 20"))
    page.keyboard.type("4")  # the new board has arrived in the middle of the number
    save()
    level = ludolab.load(corridor).level
    assert (level.width, level.height) == (20, 14)


@pytest.mark.parametrize("pattern", ["corridor*", "corridor_lvl1.txt"])
def test_files_that_have_gone_are_reported_and_saved_again(open_game, save, corridor, folder, pattern):
    before = {file.name: file.read_text() for file in folder.iterdir()}
    page = open_game(corridor.name)
    for file in folder.glob(pattern):
        file.unlink()
    page.evaluate(RETURN)
    expect(page.locator("#missing")).to_contain_text("Moved or deleted")
    page.reload()
    expect(page.locator("#save-state")).to_have_text("Unsaved edits")
    save()
    expect(page.locator("#missing")).to_be_hidden()
    assert {file.name: file.read_text() for file in folder.iterdir()} == before


def test_saving_over_another_game_asks_about_its_edits_and_its_levels(open_game, corridor, folder):
    old_files = new_game(folder / "maze", "labyrinth")
    page = open_game("maze.txt")
    page.locator(".view-line").first.click()
    page.keyboard.insert_text(" # unsaved")
    open_game(corridor.name)
    page.get_by_role("button", name="Save as…").click()
    page.get_by_label("Name", exact=True).fill("maze")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Replace them").click()
    expect(page.get_by_role("dialog")).to_contain_text("maze_lvl2.txt would be deleted")
    assert all(file.exists() for file in old_files)
    page.get_by_role("button", name="Overwrite").click()
    expect(page.locator("#games")).to_have_text("maze.txt")
    assert sorted(file.name for file in folder.glob("maze*")) == [
        "maze.txt",
        "maze_lvl0.txt",
        "maze_lvl1.txt",
    ]


def test_a_games_own_map_becomes_level_0_when_another_is_added(open_game, save, folder):
    (rules,) = new_game(folder / "runes", "rune-wars")
    drawing = ludolab.load(rules).drawing
    page = open_game(rules.name, "paint")
    page.get_by_role("button", name="Add a level").click()
    expect(page.locator("#paint [name=level] option")).to_have_text(["0", "1"])
    save()
    assert ludolab.load(rules, level=0).drawing == drawing
    assert "\nmap" not in rules.read_text(), "a map that is not played must not stay in the rules"


def test_a_strategy_game_is_not_restarted_unasked_and_resumes_after_a_reload(open_game, folder):
    new_game(folder / "breakthrough")
    page = open_game("breakthrough.sgdl")
    page.get_by_role("button", name="Pawn d7").click()
    page.get_by_role("button", name="d6", exact=True).click()
    moved, reply = page.get_by_role("button", name="Pawn d6"), page.locator("#play .status")
    expect(moved).to_be_visible()
    before = reply.inner_text()
    page.keyboard.press("r")
    page.get_by_role("button", name="Keep playing").click()
    page.reload()
    expect(moved).to_be_visible()
    assert reply.inner_text() == before
    page.get_by_role("button", name="Restart").click()
    page.get_by_role("button", name="Start again").click()
    expect(page.locator("#play output")).to_have_text("0 / 0")


def test_no_key_of_the_game_leaves_its_ending(open_game, corridor):
    page = open_game(corridor.name)
    expect(page.locator(".prompt")).to_contain_text("press a key to start")
    page.get_by_role("application", name="The game").focus()
    page.keyboard.down("ArrowRight")
    expect(page.locator(".prompt")).to_contain_text("You win!")
    page.keyboard.up("ArrowRight")
    for key in ("Enter", "Space", "w", "a", "s", "d", "ArrowUp"):
        page.keyboard.press(key)
    assert page.locator("#play [name=level]").input_value() == "0"
    with page.expect_download() as download:
        page.get_by_role("link", name="Replay file").click()
    assert ludolab.replay(download.value.path()).replay.agents == ("human",)
    expect(page.locator(".prompt")).to_contain_text("You win!")


def test_paints_undo_leaves_a_parameter_and_takes_back_a_new_level(open_game, save, folder):
    new_game(rules := folder / "kalah.sgdl")
    original = rules.read_text()
    page = open_game(rules.name, "paint")
    page.get_by_role("application", name="The level").press("s")
    page.get_by_role("tab", name="Parameters").click()
    page.get_by_role("textbox", name="Pit.seeds").fill("5")
    save()
    page.get_by_role("tab", name="Paint").click()
    page.get_by_role("button", name="Add a level").click()
    expect(page.locator("#files button")).to_have_count(3)
    for _ in range(2):
        page.get_by_role("button", name="Undo").click()
    save()
    assert {one.name: one.read_text() for one in folder.iterdir()} == {
        rules.name: original.replace("seeds = 4", "seeds = 5")
    }


def test_a_removed_level_stays_removed_through_a_reload_and_is_deleted_by_saving(open_game, save, corridor):
    page = open_game(corridor.name, "paint")
    for button in ("Remove this level", "Undo", "Remove this level"):
        page.get_by_role("button", name=button).click()
    page.reload()
    expect(page.locator("#files button")).to_have_text([corridor.name, "Level 1"])
    save()
    assert sorted(one.name for one in corridor.parent.iterdir()) == [corridor.name, "corridor_lvl1.txt"]


def test_a_held_key_repeats_when_time_passes_only_on_a_key(open_game, corridor):
    page = open_game(corridor.name)
    expect(page.locator(".prompt")).to_contain_text("press a key to start")
    page.get_by_label("Speed").select_option("On key")
    page.get_by_role("application", name="The game").focus()
    page.keyboard.down("ArrowRight")
    expect(page.locator(".prompt")).to_contain_text("You win!")
    page.keyboard.up("ArrowRight")
