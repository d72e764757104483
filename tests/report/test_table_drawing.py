"""Cards, stacks, graphs, fog and the values on cells."""

from pathlib import Path

import numpy as np
import pytest

import ludolab
from ludolab.report.appearance import BOARD, Label
from ludolab.report.draw_list import CELL
from ludolab.report.panels import Face
from ludolab.report.picture import Painter
from ludolab.report.scene import Scene, View

OWN_GAMES = Path(__file__).parents[1] / "sgdl" / "games"


@pytest.fixture
def game_of(tmp_path):
    def load(rules):
        (file := tmp_path / "game.sgdl").write_text(rules)
        return ludolab.load(file)

    return load


def labels(scene, state):
    """Each text on the board, with its column and row."""
    return sorted(
        ((left + width // 2) // CELL, (top + height // 2) // CELL, part.words)
        for glyph, left, top, width, height in scene.boxes(state).tolist()
        for _, part in scene.glyphs[glyph]
        if isinstance(part, Label)
    )


def test_a_cell_shows_a_value_that_changes(game_of):
    game = game_of(
        "board square 3 by 1\nlimit 9 turns\nterrain Pit\n    seeds = 4\n    depth = 7\n"
        "action sow\n    cell(1, 1).seeds = 0\n    cell(3, 1).seeds += 8\n"
    )
    (state := game.start()).step("sow")
    assert labels(Scene(game), state) == [(1, 0, "4"), (2, 0, "12")]
    painter = Painter(Scene(game), 40)
    assert painter.paint(state) != painter.paint(game.start())


def test_a_stack_shows_its_top_card_and_its_height():
    state = (game := ludolab.load(OWN_GAMES / "patience.sgdl")).start(1)
    tops = [(zone.cell.x, 0, zone.cards[-1].kind) for zone in state.zones() if zone.cell]
    assert labels(Scene(game), state) == sorted(tops + [(column, 0, "3") for column in range(4)])


def test_pieces_of_one_shape_carry_their_names(game_of):
    game = game_of(
        "board square\nlimit 9 turns\nclass King\nclass Queen\nclass Pawn\naction wait\nlegend\n"
        '    "k" = King for 1\n    "q" = Queen for 1\n    "p" = Pawn for 2\nmap\n    k q p\n'
    )
    assert labels(Scene(game), game.start()) == [(0, 0, "King"), (1, 0, "Queen")]


def test_a_graph_shows_its_names_and_only_its_links(game_of):
    game = game_of("board graph\n    a1 - c1 - c3\nlimit 9 turns\naction wait\n")
    assert labels(Scene(game), game.start()) == [(0, 0, "a1"), (2, 0, "c1"), (2, 2, "c3")]
    pixels = np.asarray(Painter(Scene(game), 40).paint(game.start()))
    is_blank = [bytes(pixels[y, x]).hex() == BOARD[1:] for x, y in ((60, 20), (100, 60), (60, 60))]
    assert is_blank == [False, False, True]


def test_fog_covers_what_a_seat_does_not_see():
    state = (game := ludolab.load(OWN_GAMES / "scouts.sgdl")).start()
    seen, revealed = Scene(game, View(seat=0)), Scene(game)
    fogged = [box for box in seen.boxes(state).tolist() if box[0] == seen.legend["fog"]]
    revealed.boxes(state)
    assert len(fogged) == len(state.view(0).fog) > 0
    assert "Camp (player 2)" in revealed.legend.keys() - seen.legend.keys() and "fog" not in revealed.legend


def test_a_face_has_the_stats_that_matter_and_a_back_has_none(game_of):
    game = game_of(
        "limit 9 turns\nclass Ogre\n    cost = 5\n    copies = 2\n    brave = true\n    shy = false\n"
        "player\n    zone hand, seen by owner\n"
        "at game start\n    for each player\n        fill hand with copies of Ogre\n"
        "action play(card: hand where card.cost < 9 and (card.brave or card.shy))\n"
    )
    (row,) = Scene(game).panels(game.start())[0].rows
    assert (row.title, row.faces[0]._replace(colour="", key="")) == (
        "hand (2)",
        Face("Ogre", ("cost 5", "brave"), "", 2),
    )
    state = ludolab.load("hearts").start()
    hands = [panel.rows[0].faces for panel in Scene(state.game, View(seat=1)).panels(state)[1:]]
    assert hands[0] == (Face("", copies=13),) and [face.stats for face in hands[1]] == [()] * 13


def test_a_page_shows_cards_as_text_at_a_phones_width(open_page, game_of):
    game = game_of(
        'limit 2 turns\nclass "<b>Ace</b>"\nzone table\naction add\n    create "<b>Ace</b>" in table\n'
    )
    tab = open_page(ludolab.record(game, "random").html())
    tab.locator(".film").press("End")
    assert tab.locator(".face").all_text_contents() == ["<b>Ace</b>×2"]
    tab = open_page(ludolab.record("hearts", "random", seat=0, max_ticks=1).html())
    assert (tab.locator(".face:not(.down)").count(), tab.locator(".face.down").count()) == (13, 3)
    assert tab.locator(".fired").is_hidden() and tab.evaluate("document.documentElement.scrollWidth") <= 380
