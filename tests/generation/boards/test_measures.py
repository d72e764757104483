"""Each measure on small boards, against values worked out on paper and against its formula."""

import numpy as np
import pytest

from ludolab.core.files import Text
from ludolab.generation.boards.fitness import Evaluator
from ludolab.generation.boards.parser import read_spec
from ludolab.generation.boards.runs import Aim, _on_target, _unlike
from ludolab.generation.boards.spec import Board

HEAD = "board square\n. . C\n. . .\nlayer gems\nkinds r, b\nper-tile 0..3\nworth r 1, b 3\n"


def judged(criteria, piles):
    spec = read_spec(Text("test", HEAD + criteria))
    counts = np.array([[pile.count(kind) for kind in "rb"] for pile in piles.split()])
    return Evaluator(spec, spec.criteria).scores(Board(spec, counts))


@pytest.mark.parametrize(
    ("criterion", "piles", "score"),
    [
        ("shares\ntargets r 1, b 1\ntolerance 5%", "rr r b - - -", 0.8),
        ("shares\ntargets r 7, b 3\ntolerance 5%", "rr r b - - -", 1),
        ("shares\ntargets r 1, b 1", "- - - - - -", 0),
        ("even", "rb rb rb rb rb rb", 1),
        ("even", "r r r r r r", 0.5),
        ("even", "rb - - - - -", 1 - 11 / 23),  # local densities 1/3, 1/4, 1/3 and three of 0, against 1/6
        ("symmetry", "r b rr rr b r", 1),
        ("symmetry\nmirror left-right", "r bbb rr b - r", 2 / 5),
        ("symmetry\nmirror top-bottom", "r b rr r b -", 4 / 6),
        ("count\npieces . 0..1, C 3", "r - rrb b b b", 1),
        ("count\npieces . 0..1, C 3", "rr - r b b b", 1 - 1 / 10 / 2 - 1 / 2 * 2 / 3),
        ("mono", "rr b rrb rb - bbb", (3 + 2 / 3 + 1 / 2) / 6),
        ("apart", "r b r b r b", 1),
        ("apart", "r r b - b -", 4 / 6),
        ("apart\nkinds r, b", "r - b - r b", 3 / 6),
        ("fair-worth\nbetween r, b", "r rb b - - -", 2.5 / 3.5),
        ("even-corners", "r r b r r b", 6 / 8),
    ],
)
def test_scores(criterion, piles, score):
    assert judged(f"prefer {criterion}", piles)[0] == pytest.approx(1 + score)


def test_fitness_is_the_constraints_score_until_they_are_met():
    criteria = "require shares\ntargets r 1, b 1\ntolerance 0\nprefer mono\nweight 3\nprefer symmetry"
    assert judged(criteria, "r r r b - -")[0] == pytest.approx(0.75)
    assert judged(criteria, "r r b b - -")[0] == pytest.approx(1 + 0.75 * 4 / 6 + 0.25 * 0.5)


def test_any_measure_can_be_required_up_to_a_score():
    assert judged("require mono\nat-least 0.5", "r r r - - -")[0] == 1
    assert judged("require mono\nat-least 0.5", "r r - - - -")[0] == pytest.approx(2 / 3)


def test_a_score_that_just_reaches_its_bar_is_not_lost_to_rounding():
    assert judged("require mono\nat-least 0.5", "rrb rrb rrb r - -")[0] == 1


EVERYTHING = """layer ground
kinds x, y
layer gems
kinds r, g, b
per-tile 0..12
worth r 0.1, g 2.5, b 7
""" + "".join(
    f"prefer {criterion}\nof gems\n"
    for criterion in (
        "shares\ntargets r 5, g 3, b 2",
        "even",
        "symmetry",
        "count\npieces . 1..4, C 12",
        "mono",
        "apart",
        "apart as rivals\nkinds r, b",
        "fair-worth\nbetween x, y, b",
        "even-corners",
    )
)


def by_formula(board, others, aim):
    """The manual's definitions, read off the whole board."""
    grid, gems, heights = board.spec.grid, board.counts[:, 2:], board["gems"]
    local = np.array([gems[[tile, *around]].mean(axis=0) for tile, around in enumerate(grid.neighbours)])
    overall, worth, mirrored = gems.mean(axis=0), gems @ [0.1, 2.5, 7], gems[::-1]
    off_axis = np.arange(len(gems)) != np.arange(len(gems))[::-1]
    centre = np.array([tile.zone == "c" for tile in grid.tiles])
    misses = np.where(centre, 12 - heights, np.maximum(0, np.maximum(1 - heights, heights - 4)))
    claims = [worth @ board[kind] / max(1, board[kind].sum()) for kind in "xyb"]
    corners = [worth[list(tiles)].sum() for tiles in grid.corners()]
    views = [range(len(gems)), *filter(None, map(grid.partners, ("half-turn", "left-right", "top-bottom")))]
    differing = [(board.counts != one.counts[view]).any(axis=1).sum() for one in others for view in views]

    def clear(has):
        return 1 - np.mean([(has[tile] & has[list(near)]).any() for tile, near in enumerate(grid.neighbours)])

    return {
        "shares": 1 - np.maximum(0, abs(overall / overall.sum() - [0.5, 0.3, 0.2]) - 0.01).sum() / 2,
        "even": np.mean(1 - abs(local - overall).sum(axis=0) / (local + overall).sum(axis=0)),
        "symmetry": np.minimum(gems, mirrored)[off_axis].sum() / gems[off_axis].sum(),
        "count": np.mean([np.mean(1 / (1 + misses[zone])) for zone in (centre, ~centre)]),
        "mono": np.mean(gems.max(axis=1) / np.maximum(1, heights)),
        "apart": clear(gems > 0),
        "rivals": clear(board["r"] + board["b"] > 0),
        "fair-worth": min(claims) / max(claims),
        "even-corners": np.mean(corners) / max(corners),
        "unlike": min(1, min(differing) / np.ceil(len(gems) / 3)),
        "aim": 1 / (1 + (((board.counts - aim.board.counts).ravel() @ aim.slopes - aim.shift) / 0.2) ** 2),
    }


@pytest.mark.parametrize(
    "drawing",
    ["hex\n....\n..C..\n......\n..C..\n....", "square\n.....\n.-C-.\n..C..\n.....\n..C..\n.-C-.\n....."],
)
def test_scores_kept_up_through_changes_are_those_of_the_whole_board(drawing):
    spec, chance = read_spec(Text("test", f"board {drawing}\n{EVERYTHING}")), np.random.default_rng(0)
    tiles = len(spec.grid.tiles)

    def changed(board, count):
        counts = board.counts.copy()
        for tile in chance.choice(tiles, count, replace=False):
            gems = chance.multinomial(chance.choice([0, 0, 1, 2, 5, 12]), chance.dirichlet([0.3] * 3))
            counts[tile] = *chance.multinomial(1, [0.5, 0.5]), *gems
        return Board(spec, counts)

    board = changed(Board(spec, np.zeros((tiles, 5), int)), tiles)
    others, aim = [board, changed(board, 5)], Aim(board, chance.normal(0, 0.01, tiles * 5).tolist(), 0.1)
    criteria = [*spec.criteria, *_unlike(others), _on_target(aim, 1)]
    evaluator, seen = Evaluator(spec, criteria), []
    for _ in range(200):
        board = changed(others[0] if chance.random() < 0.1 else board, chance.choice([0, 1, 1, 2, 4, tiles]))
        fitness, scores = evaluator.scores(board)
        assert scores == pytest.approx(by_formula(board, others, aim), abs=1e-10)
        assert (fitness, scores) == Evaluator(spec, criteria).scores(board)
        seen.append((fitness, board))
        assert (evaluator.best_board().counts == max(seen, key=lambda pair: pair[0])[1].counts).all()
