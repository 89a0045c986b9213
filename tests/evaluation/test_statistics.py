import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fuzzysift.evaluation.statistics import (
    friedman,
    mean_ranks,
    paired_interval,
    resampled_interval,
)

DIFFERENCES = [0.02, -0.01, 0.05, 0.03, 0.0]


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
