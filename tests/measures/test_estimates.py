import numpy as np
import pytest
from scipy import stats

from ludolab.measures.estimates import Estimate, lowest_proportion, mean, paired_change, proportion
from ludolab.measures.findings import Support, above, below


def outcomes(wins, count):
    return [1] * wins + [0] * (count - wins)


@pytest.mark.parametrize(("wins", "count"), [(0, 10), (3, 10), (10, 10), (81, 263)])
def test_proportions_have_wilsons_interval(wins, count):
    ours, theirs = (
        proportion(outcomes(wins, count)),
        stats.binomtest(wins, count).proportion_ci(method="wilson"),
    )
    assert (ours.value, ours.low, ours.high) == pytest.approx((wins / count, *theirs))


def test_means_have_students_interval():
    samples = [1.0, 4.0, 2.5, 7.0]
    ours = mean(samples)
    assert (ours.low, ours.high) == pytest.approx(tuple(stats.ttest_1samp(samples, 0).confidence_interval()))


def test_one_sample_has_no_bounds_and_still_makes_json():
    assert mean([3]).to_json() == {"value": 3, "low": None, "high": None, "samples": 1}


def test_a_difference_matches_newcombes_published_example():
    difference = proportion(outcomes(56, 70)) - proportion(outcomes(48, 80))
    assert (difference.low, difference.high) == pytest.approx((0.0524, 0.3339), abs=1e-4)


def test_the_lowest_of_six_equal_rates_is_covered():
    rng = np.random.default_rng(0)
    intervals = [lowest_proportion(rng.random((6, 200)) < 0.5) for _ in range(400)]
    assert np.mean([one.low <= 0.5 <= one.high for one in intervals]) >= 0.95


@pytest.mark.parametrize("pairs", [5, 30, 400])
def test_noise_rarely_passes_for_a_paired_change(pairs):
    rng = np.random.default_rng(1)
    changes = [paired_change(*rng.random((2, pairs)) < 0.3, 0.05, of_rate=True) for _ in range(2000)]
    assert np.mean([one.low > 0 or one.high < 0 for one in changes]) <= 0.06


def test_a_conclusion_needs_one_sure_agent_and_no_dissent():
    sure, leaning, against = (
        Estimate(0.7, 0.6, 0.8, 99),
        Estimate(0.55, 0.3, 0.8, 9),
        Estimate(0.4, 0.2, 0.7, 9),
    )
    assert above({"a": sure, "b": leaning}, 0.5) is Support.AGREED
    assert above({"a": sure, "b": against}, 0.5) is Support.SPLIT
    assert above({"a": leaning, "b": leaning}, 0.5) is Support.NONE
    assert below({"a": sure}, 0.9) is Support.AGREED


def test_an_agent_that_surely_finds_next_to_nothing_dissents():
    sure, nearly_even = Estimate(0.73, 0.71, 0.75, 2000), Estimate(0.51, 0.40, 0.62, 80)
    assert above({"a": sure, "b": nearly_even}, 0.5, margin=0.1) is Support.SPLIT
    assert above({"a": sure, "b": Estimate(0.65, 0.6, 0.7, 400)}, 0.5, margin=0.1) is Support.AGREED
    assert above({"a": sure, "b": Estimate(0.55, 0.3, 0.8, 9)}, 0.5, margin=0.1) is Support.AGREED
