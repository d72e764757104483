import numpy as np
import pytest

from ludolab.solvers.matrix_games import class_rates, dominant, dominated, nash_mixture

RPS = np.array([[0.5, 0.0, 1.0], [1.0, 0.5, 0.0], [0.0, 1.0, 0.5]])


def from_leads(leads):
    upper = np.triu(leads, 1)
    return 0.5 + upper - upper.T


def test_a_lopsided_cycle_is_mixed_by_the_opposite_leads():
    matrix = from_leads([[0, 0.1, -0.2], [0, 0, 0.3], [0, 0, 0]])
    assert nash_mixture(matrix) == pytest.approx([3 / 6, 2 / 6, 1 / 6], abs=1e-12)
    assert (dominant(matrix), dominated(matrix)) == (None, {})


def test_copies_of_a_material_share_its_weight_evenly():
    rows = [0, 0, 0, 1, 2, 2]
    expected = np.array([2, 2, 2, 6, 3, 3]) / 18
    assert nash_mixture(RPS[np.ix_(rows, rows)]) == pytest.approx(expected, abs=1e-8)
    assert nash_mixture(np.full((4, 4), 0.5)) == pytest.approx([0.25] * 4, abs=1e-8)


def test_entropy_stops_where_an_unused_material_would_start_to_win():
    # The first two tie. The third beats any mixture with over a quarter of the second.
    matrix = from_leads([[0, 0, 0.1], [0, 0, -0.3], [0, 0, 0]])
    assert nash_mixture(matrix) == pytest.approx([0.75, 0.25, 0], abs=1e-8)


def test_nothing_beats_the_mixture():
    rng = np.random.default_rng(0)
    for _ in range(150):
        size = (rng.integers(2, 14),) * 2
        matrix = from_leads(rng.integers(-1, 2, size) / 2 if rng.random() < 0.5 else rng.random(size) - 0.5)
        mixture = nash_mixture(matrix)
        assert mixture.min() >= 0
        assert mixture.sum() == pytest.approx(1)
        assert (matrix @ mixture).max() <= 0.5 + 1e-9


def test_dominance_needs_a_win_against_all_and_dominated_needs_a_better_row():
    ladder = from_leads([[0, 0.1, 0.2], [0, 0, 0.1], [0, 0, 0]])
    assert (dominant(ladder), dominated(ladder)) == (0, {1: 0, 2: 0})
    assert dominant(from_leads([[0, 0, 0.2], [0, 0, 0.1], [0, 0, 0]])) is None
    rates = class_rates([("A", "B"), ("A", "A"), ("B", "C")], ladder)
    assert rates == pytest.approx({"A": 0.55, "B": 0.5, "C": 0.4})


@pytest.mark.parametrize("seed", range(10))
def test_no_row_beats_the_mixture_however_near_the_ties(seed):
    rng = np.random.default_rng(seed)
    for _ in range(15):
        count, gap = rng.integers(3, 12), 10.0 ** -rng.integers(3, 10)
        lead = np.triu(rng.choice([0, gap, -gap, gap, -gap, 0.5, -0.5], (count, count)), 1)
        matrix = 0.5 + lead - lead.T
        mixture = nash_mixture(matrix)
        assert mixture.min() >= 0
        assert mixture.sum() == pytest.approx(1)
        assert (mixture @ matrix).min() >= 0.5 - 1e-6
