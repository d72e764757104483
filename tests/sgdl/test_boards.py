"""Graphs, the shapes of hex boards, lines and groups."""

import pytest

from ludolab.sgdl.checker import check

ROADS = """
    board graph
        Rome at (2, 3) - Paris at (1, 2) - London at (1, 1)
        Paris - Berlin - "New Delhi"
        Rome - Berlin
        Oslo - Bergen
    """
STONES = """
    board square
    legend
        "x" = Stone for 1
        "o" = Stone for 2
    map
        x x o .
        o x . .
        o . x x
    """


@pytest.fixture
def cells(build):
    """The names of the cells that a selection has."""

    def select(board, selection):
        state = build(board, f"class Stone\nlimit 2 turns\naction go(spot: {selection})").start()
        targets = [state.move(action).targets for action in state.legal_actions()]
        return " ".join(sorted(getattr(one[0], "cell", one[0]).name for one in targets if one))

    return select


@pytest.mark.parametrize(
    ("board", "selection", "expected"),
    [
        (ROADS, "cell next to Paris", "Berlin London Rome"),
        (ROADS, "cell within 1 of Rome", "Berlin Paris Rome"),
        (ROADS, "cell where distance(spot, London) == 3", "New Delhi"),
        (ROADS, "cell where distance(spot, London) > 100", "Bergen Oslo"),
        (ROADS, "cell along sides from London", "Paris Rome"),
        (ROADS, "cell between London and Rome", "Paris"),
        (ROADS, "cell reached by London in 2", "Berlin London Paris Rome"),
        (ROADS, "cell connected to Oslo", "Bergen Oslo"),
        ("board rhombus 3 by 3", "cell next to cell(2, 2)", "a2 a3 b1 b3 c1 c2"),
        ("board rhombus 3 by 3", "cell in column 3", "c1 c2 c3"),
        ("board rhombus 3 by 3", "cell in row 3", "a3 b3 c3"),
        ("board rhombus 3 by 3", "cell within 1 of cell(3, 3)", "b3 c2 c3"),
        ("board hexagon 2", "cell where count(cell next to spot) == 3", "a2 b1 b3 c1 c2 c3"),
        (STONES, "Stone connected to cell(1, 1)", "a1 b1 b2"),
        (STONES, "cell connected to cell(4, 1)", "c2 d1 d2"),
        (STONES, "cell connected to cell(1, 3) while piece is not own", "a2 a3 b3"),
        (STONES, "Stone where liberties(spot) == 2", "a1 b1 b2 c1"),
        (STONES, "cell along (1, 0) from cell(1, 1) while piece is own", "b1 c1"),
        (STONES, "cell between cell(1, 1) and cell(3, 3)", "b2"),
        (STONES, "cell between cell(1, 1) and cell(3, 2)", ""),
    ],
)
def test_a_selection_on_a_board(cells, board, selection, expected):
    assert cells(board, selection) == expected


@pytest.mark.parametrize(("side", "size"), [(1, 1), (2, 7), (3, 19), (4, 37), (5, 61)])
def test_the_size_of_a_hexagon(build, side, size):
    assert len(build(f"board hexagon {side}\nlimit 1 turns\naction go").start().cells()) == size


@pytest.mark.parametrize(
    ("board", "words"),
    [
        ("board graph", "no links"),
        ("board graph\n    A - B - A", "repeats a place"),
        ("board graph\n    A - B\n    B - A", "repeats a place or a link"),
        ("board graph\n    A at (1, 1) - B at (1, 1)", "one position"),
        ("board graph\n    A - B\naction hop(spot: cell at diagonals from A)", "only 'sides'"),
        ("board hexagon 3 by 3", "not the size of a hexagon"),
        ("board square 3", "has no size"),
        ("board rhombus 2 by 2\nmap\n    . .", "takes no map"),
    ],
)
def test_a_mistake_in_a_board(source_of, board, words):
    assert words in " ".join(one.message for one in check(source_of(board, "limit 1 turns\naction go")))
