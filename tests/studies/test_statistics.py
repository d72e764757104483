import numpy as np
import polars as pl
import pytest
from scipy import stats

from ludolab.measures.estimates import Estimate, mean
from ludolab.studies.results import Cell, Claim, Table
from ludolab.studies.statistics import contrast, correlation, family_mean


def games(values, families=None, prefix="game"):
    families = range(len(values)) if families is None else families
    return pl.DataFrame({"family": [f"{prefix}{one}" for one in families], "x": np.asarray(values, float)})


def ends(estimate):
    return estimate.value, estimate.low, estimate.high


def test_unrelated_games_get_students_interval():
    values = np.random.default_rng(0).normal(size=12)
    assert ends(family_mean(games(values), "x")) == pytest.approx(ends(mean(values)))


def test_copies_within_a_family_add_no_certainty():
    values = [1, 4, 2, 8]
    copied = games(np.repeat(values, 10), np.repeat(range(4), 10))
    assert ends(family_mean(copied, "x")) == pytest.approx(ends(mean(values)))


def test_a_contrast_within_families_is_paired():
    parents, mutants = np.array([1, 40, 20, 80]), np.array([0, 38, 19, 77])
    assert ends(contrast(games(parents), games(mutants), "x")) == pytest.approx(ends(mean(parents - mutants)))


def test_auc_is_the_mann_whitney_statistic_with_ties_halved():
    rng = np.random.default_rng(1)
    upper, lower = rng.integers(2, 7, 15), rng.integers(0, 5, 40)
    area = contrast(games(upper), games(lower, prefix="other"), "x", auc=True)
    assert area.value == pytest.approx(stats.mannwhitneyu(upper, lower).statistic / (15 * 40))
    assert 0.5 < area.low < area.value < area.high <= 1


def test_too_little_data_gives_no_figure():
    assert family_mean(games([1, 2], [0, 0]), "x") is None
    assert contrast(games([1, 2]), games([]), "x") is None
    assert correlation([1, 2, 3, 4], [0, 0, 0, 0]) is None


def test_correlation_has_fishers_interval():
    found = correlation(range(7), [0, 2, 1, 4, 3, 6, 5])
    margin = 1.959964 / np.sqrt(7 - 3)
    expected = np.tanh(np.arctanh(25 / 28) + np.array([0, -margin, margin]))
    assert ends(found) == pytest.approx(expected)


ABOVE, AROUND, BELOW = (Estimate(centre, centre - 1, centre + 1, 9) for centre in (2, 0.5, -2))


@pytest.mark.parametrize(
    ("figures", "holds"),
    [([ABOVE, ABOVE], True), ([ABOVE, AROUND], None), ([ABOVE, None], None), ([ABOVE, None, BELOW], False)],
)
def test_a_claim_needs_every_interval_on_its_side(figures, holds):
    assert Claim.above_zero("it is so", "", *figures).holds is holds


def test_a_table_quotes_the_paper_only_where_it_has_figures():
    table = Table(
        "T", {"a": {"x": Cell(ABOVE, 0.5), "y": Cell(1)}, "b": {"x": Cell(None), "y": Cell(2)}}, ".1f"
    )
    assert [line.split() for line in table.text().splitlines()] == [
        ["T", "x", "paper", "y"],
        ["a", "2.0", "[1.0,", "3.0]", "0.5", "1.0"],
        ["b", "-", "-", "2.0"],
    ]
    assert table.to_json()["a"]["x"] == {"value": 2, "low": 1, "high": 3, "samples": 9, "paper": 0.5}
