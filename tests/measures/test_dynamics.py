import numpy as np
import pytest

from ludolab.measures import dynamics

SEESAW = np.array([[0, 0], [4, 0], [4, 4], [4, 8], [16, 8]], float)


def test_uncertainty_runs_from_a_sure_thing_to_a_fair_toss():
    counts = np.array([[10, 0, 0], [0, 0, 10], [5, 5, 0], [4, 4, 4], [9, 1, 0]])
    assert dynamics.uncertainty(counts) == pytest.approx([0, 0, 1, 1, 0.468996], abs=1e-6)


@pytest.mark.parametrize(
    ("curve", "expected"),
    [(np.zeros(20), 0), (np.ones(20), 1), (np.linspace(1, 0, 20), 1 - 0.5**0.5), (np.full(5, 0.25), 0.25)],
)
def test_tension_is_one_less_the_distance_to_the_corner(curve, expected):
    assert dynamics.tension(curve) == pytest.approx(expected, abs=1e-4)


def test_a_quarter_circle_is_as_tense_as_geometry_says():
    assert dynamics.tension(np.sqrt(1 - np.linspace(0, 1, 40) ** 2)) == pytest.approx(2 - 2**0.5, abs=0.01)


def test_lead_changes_skip_ties():
    assert dynamics.lead_changes(SEESAW) == 2 / 4
    assert dynamics.lead_changes(np.zeros((5, 2))) == 0


def test_drama_is_the_root_of_the_winners_deficit():
    assert dynamics.drama(SEESAW, 0) == 0.5  # it trailed once, by 4 of 16
    assert dynamics.drama(SEESAW[:3], 0) == 0


def test_decisiveness_is_when_the_winner_took_the_lead_for_good():
    assert dynamics.decisiveness(SEESAW, 0) == 1
    assert dynamics.decisiveness(np.array([[0, 0], [1, 0], [2, 0], [3, 0], [4, 0]], float), 0) == 1 / 4


def test_leads_among_negative_scores():
    assert dynamics.lead(np.array([[-1.0, 1.0], [1.0, -1.0]]), 0).tolist() == [-1, 1]
