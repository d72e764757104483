import numpy as np
import pytest
from scipy import stats

from ludolab.measures.estimates import (
    Estimate,
    held_out_lowest,
    lowest_proportion,
    mean,
    paired_change,
    proportion,
    running_mean,
    wilson,
    with_players_error,
)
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


def test_the_lowest_of_many_equal_rates_is_measured_without_bias():
    rng = np.random.default_rng(0)
    samples = [rng.random((30, 400)) < 0.5 for _ in range(100)]
    assert np.mean([lowest_proportion(one).value for one in samples]) < 0.46
    assert np.mean([held_out_lowest(one).value for one in samples]) > 0.485
    assert held_out_lowest(rng.random((3, 2000)) < [[0.5], [0.3], [0.7]]).value == pytest.approx(
        0.3, abs=0.03
    )


@pytest.mark.parametrize("rate", [0.5, 0.03])
def test_a_running_mean_holds_although_we_stop_when_it_looks_wrong(rate):
    rng, looks = np.random.default_rng(2), np.geomspace(10, 3000, 12).astype(int)

    def ever_misses(interval, draws):
        return any(not (one := interval(draws[:count])).low <= rate <= one.high for count in looks)

    runs = rng.random((100, 3000)) < rate
    assert np.mean([ever_misses(proportion, one) for one in runs]) > 0.15
    assert np.mean([ever_misses(running_mean, one) for one in runs]) <= 0.05


def test_a_running_mean_is_narrow_for_steady_samples():
    steady = running_mean(np.zeros(1000), bounds=(-1, 1))
    assert (steady.low, steady.value, steady.high) == pytest.approx((-0.006, 0, 0.006), abs=0.001)


def test_only_disagreement_beyond_luck_widens_an_interval():
    def widened(*wins):
        samples = [outcomes(one, 1000) for one in wins]
        return with_players_error(proportion(np.concatenate(samples)), samples)

    assert widened(490, 510) == proportion(outcomes(1000, 2000))
    assert widened(400, 600).low < 0.4 < 0.6 < widened(400, 600).high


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


@pytest.mark.parametrize(
    ("share", "count", "text"),
    [
        (1, 10_000, "100.00% [99.96%, 100.00%]"),
        (0.5, 10**6, "50.0% [49.9%, 50.1%]"),
        (1, 10, "100% [72%, 100%]"),
    ],
)
def test_a_narrow_interval_is_not_printed_as_a_certainty(share, count, text):
    assert f"{wilson(share, count):.0%}" == text
