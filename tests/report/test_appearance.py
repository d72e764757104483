import numpy as np
import pytest

from ludolab.core.game import Kind
from ludolab.report.appearance import DIRECTIONS, NO_FACING, choose_looks, draw, piece
from ludolab.report.picture import stamp
from ludolab.report.shapes import shapes


def outline(glyph):
    return np.asarray(stamp(glyph, 40, 40))[..., 3] > 127


@pytest.mark.parametrize(
    ("kind", "shape"),
    [
        (Kind("key", "terrain", shape="tower"), "tower"),
        (Kind("deadPortal", "terrain"), "portal"),
        (Kind("wall_monsters2", "npc"), "monster"),
        (Kind("thing", "npc", shape="oryx/ghost3"), "ghost"),
        (Kind("monkey", "npc"), "monster"),
        (Kind("withkey", "avatar", shape="oryx/swordman1"), "hero"),
        (Kind("water", "resource"), "gem"),
        (Kind("Archer", "unit"), "bow"),
    ],
)
def test_a_shape_comes_from_the_file_then_the_name_then_the_role(kind, shape):
    assert choose_looks([kind], {})[0].shape.name == shape


def test_kinds_with_no_telling_name_differ_in_shape_then_in_colour():
    looks = choose_looks([Kind(f"q{index}", "npc") for index in range(30)], {})
    assert len({look.shape.name for look in looks[:5]}) == 5
    assert len({(look.shape.name, look.colour) for look in looks}) == 30


def test_no_word_suggests_two_shapes():
    words = [word for shape in shapes().values() for word in (shape.name, *shape.words.split())]
    assert len(words) == len(set(words))


def test_every_shape_shows_which_way_it_faces():
    for name in shapes():
        [look] = choose_looks([Kind("it", "movable", shape=name)], {})
        quarters = range(0, DIRECTIONS, DIRECTIONS // 4)
        assert len({stamp(draw(look, facing), 24, 24).tobytes() for facing in quarters}) == 4, name


def test_a_turning_shape_points_where_it_faces():
    [cannon] = choose_looks([Kind("cannon", "movable")], {})
    right, down = outline(draw(cannon, 0)), outline(draw(cannon, DIRECTIONS // 4))
    assert right[:, 30:].sum() < right[:, :10].sum()
    assert down[30:].sum() < down[:10].sum()


def test_seats_differ_without_colour():
    [look] = choose_looks([Kind("Knight", "unit")], {})
    assert len({outline(piece(look, NO_FACING, seat)).tobytes() for seat in range(4)}) == 4


def test_a_kind_on_the_board_chooses_before_its_parent_and_widespread_terrain_is_ground():
    parent, log, moss = choose_looks(
        [Kind("raft", "missile"), Kind("log", "missile"), Kind("moss", "terrain")], {"log": 0.1, "moss": 0.9}
    )
    assert log.colour == shapes()["log"].colour != parent.colour
    assert moss.shape.fills == "ground"
