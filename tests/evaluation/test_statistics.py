import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fuzzysift.evaluation.statistics import (
    friedman,
    mean_ranks,
    paired_interval,
    proportion_interval,
    resampled_interval,
)

DIFFERENCES = [0.02, -0.01, 0.05, 0.03, 0.0]


def wilson(successes, size):
    return tuple(stats.binomtest(successes, size).proportion_ci(method="wilson"))


def test_paired_interval_is_the_t_interval():
    expected = stats.ttest_1samp(DIFFERENCES, 0).confidence_interval(0.9)
    assert paired_interval(DIFFERENCES, 0.9) == pytest.approx((0.018, *expected))


def test_too_few_or_failed_differences_give_no_bounds():
    np.testing.assert_equal(tuple(paired_interval([0.1])), (0.1, np.nan, np.nan))
    assert np.isnan(paired_interval([])).all()
    assert np.isnan(paired_interval([0.1, 0.2, np.nan])).all()


def test_resampled_interval_widens_by_the_overlap_of_folds():
    plain, corrected = paired_interval(DIFFERENCES), resampled_interval(DIFFERENCES, 0.2)
    widening = (corrected.high - corrected.low) / (plain.high - plain.low)
    assert widening == pytest.approx(np.sqrt(1 + 5 / 4))
    with pytest.raises(ValueError, match="test_share"):
        resampled_interval(DIFFERENCES, 1)


def test_independent_rows_give_the_wilson_interval():
    correct = np.arange(50) < 40
    assert proportion_interval(correct, np.arange(50)) == pytest.approx((0.8, *wilson(40, 50)))


@pytest.mark.parametrize("right", [0, 40, 50])
def test_copies_of_rows_do_not_narrow_the_interval(right):
    units = np.repeat(np.arange(50), 10)
    assert proportion_interval(units < right, units)[1:] == pytest.approx(wilson(right, 50))


def test_the_sample_is_never_larger_than_the_rows():
    correct, units = np.tile([0, 1], 20), np.repeat(np.arange(20), 2)
    assert proportion_interval(correct, units)[1:] == pytest.approx(wilson(20, 40))


def test_the_interval_covers_the_accuracy_of_clustered_rows():
    rng = np.random.default_rng(0)
    units = np.repeat(np.arange(40), rng.integers(1, 20, 40))
    intervals = [
        proportion_interval(rng.random(units.size) < rng.beta(2, 0.5, 40)[units], units)
        for _ in range(400)
    ]
    assert np.mean([low <= 0.8 <= high for _, low, high in intervals]) > 0.91


def test_failures_tie_for_last():
    scores = pd.DataFrame({"a": [0.9, 0.1], "b": [0.8, np.nan], "c": [0.7, np.nan]})
    assert mean_ranks(scores).to_dict() == {"a": 1, "b": 2.25, "c": 2.75}
    assert mean_ranks(scores, higher_is_better=False).to_dict() == {"a": 2, "b": 2.25, "c": 1.75}
    assert friedman(scores) == friedman(scores.fillna(-1))


def test_friedman_on_a_unanimous_order():
    result = friedman(pd.DataFrame(np.tile([4, 3, 2, 1], (14, 1))))
    assert result.statistic == pytest.approx(14 * 3)
    assert result.p_value == pytest.approx(stats.chi2.sf(42, 3))
    assert result.critical_difference == pytest.approx(2.569 * np.sqrt(20 / 84), abs=1e-3)


def test_friedman_without_evidence():
    assert friedman(pd.DataFrame(np.ones((5, 3))))[:2] == (0, 1)
    assert np.isnan(friedman(pd.DataFrame([[1, 2, 3]]))).all()
    assert np.isnan(friedman(pd.DataFrame([[1, 2], [2, 1]]))).all()
