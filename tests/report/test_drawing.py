import io

import numpy as np
import pytest
from PIL import Image, ImageSequence

import ludolab
from ludolab.api.replay import record
from ludolab.arena.replay import moments
from ludolab.report import gif, panel_picture, replay_player
from ludolab.report.appearance import BOARD
from ludolab.report.draw_list import CELL
from ludolab.report.page import page, section
from ludolab.report.picture import Painter, stamp
from ludolab.report.scene import Scene, View
from ludolab.report.visit_map import visit_map

RULES = """BasicGame
    SpriteSet
        </script/&lt; > Immovable color=GOLD
        secret > Immovable invisible=True
    LevelMapping
        c > </script/&lt;
        s > secret
    InteractionSet
        </script/&lt; avatar > killSprite scoreChange=1
    TerminationSet
        SpriteCounter stype=</script/&lt; win=True
"""


def corridor(folder, level):
    (folder / "walk.txt").write_text(RULES)
    (folder / "walk_lvl0.txt").write_text(level)
    return ludolab.load(folder / "walk.txt")


def walk_right(state):
    return "RIGHT"


def recording_of(name, ticks):
    return record(name, "random", max_ticks=ticks).replay.recording


def apply(old, edits):
    boxes = []
    for edit in edits:
        start, count, right, down = (*edit, 0, 0)[:4]
        boxes += [edit] if len(edit) == 5 else np.add(old[start:][:count], [0, right, down, 0, 0]).tolist()
    return boxes


def test_edits_turn_any_boxes_into_any_others():
    rng = np.random.default_rng(0)
    for _ in range(300):
        old, new = (rng.integers(-1, 2, (rng.integers(12), 5), np.int32) for _ in range(2))
        mixed = np.concatenate((old[2:] + np.int32([0, 1, 0, 0, 0]), new[:2], old[:5]))
        for wanted in (new, mixed):
            assert apply(old, replay_player.edits(old, wanted)) == wanted.tolist()


def test_edits_grow_with_what_changed_and_not_with_the_level():
    old = np.zeros((1000, 5), np.int32)
    old[:, 1] = CELL * np.arange(1000)
    new = np.delete(old, 10, axis=0)
    new[899:, 2] += 25
    assert replay_player.edits(old, new) == [[0, 10], [11, 889], [900, 100, 0, 25]]


def pasted_by_pillow(painter, state):
    scene, image = painter.scene, Image.new("RGB", painter.size, BOARD)
    for glyph, *box in scene.boxes(state).tolist():
        corner = np.rint(np.multiply(scene.window()[:2], painter.cell))
        edges = np.cumsum(np.reshape(box, (2, 2)), axis=0) * (painter.cell / CELL)
        near, far = (np.rint(edges) - corner).astype(int)
        made = stamp(scene.glyphs[glyph], *np.maximum(far - near, 1).tolist())
        image.paste(made, tuple(near.tolist()), made)
    return image


@pytest.mark.parametrize(
    ("name", "zoom", "cell"), [("space-invaders", 1, 7), ("labyrinth", 2.3, 8), ("connect-four", 1, 1)]
)
def test_a_kept_painter_paints_what_pillow_would_from_scratch(name, zoom, cell):
    recording = recording_of(name, 40)
    painter = Painter(Scene(recording.game, View(zoom)), cell)
    for state, _ in moments(recording):
        image = painter.paint(state)
        assert state.tick % 10 or image == pasted_by_pillow(painter, state)


def test_things_are_drawn_where_they_are_unless_invisible(tmp_path):
    game = corridor(tmp_path, "A sc")
    pixels = np.asarray(Painter(Scene(game), 10).paint(game.start()))
    marked = [len(np.unique(cell.reshape(-1, 3), axis=0)) > 1 for cell in np.split(pixels, 4, axis=1)]
    assert marked == [True, False, False, True]


def test_a_sprite_far_larger_than_the_level_is_drawn_until_it_has_left(tmp_path):
    rules = RULES.replace("Immovable invisible=True", "Missile orientation=LEFT speed=1 wMult=20 color=RED")
    (tmp_path / "train.txt").write_text(rules)
    (tmp_path / "train_lvl0.txt").write_text("s  \nA c")
    state = (game := ludolab.load(tmp_path / "train.txt")).start()
    painter, shown = Painter(Scene(game), 10), []
    for _ in range(22):
        shown.append(len(painter.paint(state).crop((0, 0, 30, 10)).getcolors(300)) > 1)
        state.step("NIL")
    assert (shown[0], shown[10], shown[16], shown[21]) == (True, True, True, False)


def test_a_large_level_is_followed_up_to_its_edge(tmp_path):
    game = corridor(tmp_path, "A" + " " * 126 + "c")
    scene, lefts = Scene(game), {}
    for state, _ in moments(record(game, walk_right).replay.recording):
        scene.boxes(state)
        lefts[state.tick], _, width, _ = scene.window()
    assert (width, lefts[0], lefts[60], lefts[127]) == (32, 0, 44.5, 96)


def test_a_game_with_no_board_is_shown_as_cards():
    recording = recording_of("duel", 3)
    assert not visit_map(recording.game, [], [])
    assert Image.open(io.BytesIO(gif.gif(recording))).n_frames == 4


def test_the_traffic_map_names_its_scale(tmp_path):
    block = visit_map(corridor(tmp_path, "A sc"), [1200, 3, 0, 0], [0, 1, 0, 0])
    assert "1,200 ticks" in block
    assert "1 defeat<" in block


def test_a_long_episode_is_thinned_for_a_gif_and_cut_short_for_a_page(tmp_path, monkeypatch):
    recording = record(corridor(tmp_path, "A" + " " * 28 + "c"), walk_right).replay.recording
    monkeypatch.setattr(gif, "MOST_FRAMES", 10)
    monkeypatch.setattr(replay_player, "MAX_REPLAY_BYTES", 0)
    assert len(ImageSequence.all_frames(Image.open(io.BytesIO(gif.gif(recording))))) <= 11
    assert "The first 0 of 29 ticks" in replay_player.replay_player(recording)


def test_the_browser_rebuilds_every_scene_in_any_order(open_page):
    recording = recording_of("space-invaders", 130)
    scene = Scene(recording.game)
    scenes = [scene.boxes(state).tolist() for state, _ in moments(recording)]
    player = open_page(page("t", [section("", replay_player.replay_player(recording))])).locator(".film")
    for tick in (len(scenes) - 1, 3, 51, 50, 49, 0):
        shown = player.evaluate(f"film => {{ film.player.seek({tick}); return film.player.scene.boxes }}")
        assert shown == scenes[tick]


def test_the_player_works_by_keyboard_and_names_the_rule_that_fired(open_page, tmp_path):
    tab = open_page(record(corridor(tmp_path, "A  c"), walk_right).html())
    tab.locator(".film").press("ArrowRight")
    assert tab.locator("output").text_content() == "1 / 3"
    tab.locator(".film").press(" ")
    tab.wait_for_selector("text=3 / 3")
    assert tab.locator(".status strong").text_content() == "score 1 · win"
    assert tab.locator(".fired li").first.text_content().startswith("line 9</script/&lt; avatar > killSprite")
    assert tab.evaluate("document.documentElement.scrollWidth") <= 380


def test_the_cells_of_a_hex_board_are_one_width_from_each_neighbour(tmp_path):
    rules = ludolab.load("tic-tac-toe").source.rules.content.replace("square", "hex")
    (file := tmp_path / "hex.sgdl").write_text(rules)
    cells = Scene(ludolab.load(file)).cells()
    centres = cells[:, 1:3] + cells[:, 3:] / 2
    distances = np.hypot(*(centres - centres[4]).T)
    assert np.flatnonzero(np.isclose(distances, CELL, atol=1)).tolist() == [1, 2, 3, 5, 7, 8]


def test_a_gif_has_a_shape_for_each_accented_greek_and_cyrillic_letter():
    letters = "eéèñßŁλЖяї\ue000"  # the last is in no font, and shows the shape for a missing letter
    assert len({panel_picture.text_mask(letter).tobytes() for letter in letters}) == len(letters)


def test_the_text_of_a_card_stays_inside_it():
    for text in ("здоровье 10, щит 20, " * 4, "W" * 60, "health 7"):
        lines = panel_picture.wrap(text, 170, 2)
        assert lines[0].startswith(text[:8]) and len(lines) <= 2
        assert all(panel_picture.text_mask(line).width <= 172 for line in lines)
