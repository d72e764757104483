"""Each measure on small boards, against values worked out on paper."""

import numpy as np
import pytest

from ludolab.core.files import Text
from ludolab.search.boards.fitness import Judge
from ludolab.search.boards.reading import read_spec
from ludolab.search.boards.spec import Board

HEAD = "board square\n. . C\n. . .\nlayer gems\nkinds r, b\nper-tile 0..3\nworth r 1, b 3\n"


def judged(criteria, piles):
    spec = read_spec(Text("test", HEAD + criteria))
    counts = np.array([[pile.count(kind) for kind in "rb"] for pile in piles.split()])
    return Judge(spec, spec.criteria).scores(Board(spec, counts))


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
