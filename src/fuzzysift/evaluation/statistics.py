"""Intervals and rank tests for comparing methods."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats


class Interval(NamedTuple):
    mean: float
    low: float
    high: float


class Friedman(NamedTuple):
    statistic: float
    p_value: float
    critical_difference: float  # Mean ranks further apart than this differ at the 0.05 level.


def paired_interval(differences: ArrayLike, confidence: float = 0.95) -> Interval:
    """The t interval for the mean of differences on independent datasets.

    The bounds are NaN for fewer than two. A NaN difference makes the whole result NaN, so that
    a failure cannot vanish from the mean.
    """
    return resampled_interval(differences, test_share=0.0, confidence=confidence)


def resampled_interval(values: ArrayLike, test_share: float, confidence: float = 0.95) -> Interval:
    """Nadeau and Bengio's corrected t interval for J per-fold scores or differences.

    Folds share training rows, so the variance of their mean is taken as
    (1 / J + test rows / training rows) s². `test_share` is 1 / k for k folds.
    """
    if not 0 <= test_share < 1:
        raise ValueError(f"test_share must be at least 0 and below 1, not {test_share}.")
    sample = np.asarray(values, dtype=float).ravel()
    mean = float(sample.mean()) if sample.size else np.nan
    if sample.size < 2:
        return Interval(mean, np.nan, np.nan)
    variance = (1 / sample.size + test_share / (1 - test_share)) * sample.var(ddof=1)
    margin = float(stats.t.ppf((1 + confidence) / 2, sample.size - 1) * np.sqrt(variance))
    return Interval(mean, mean - margin, mean + margin)


def _ranks(scores: pd.DataFrame, higher_is_better: bool = True) -> pd.DataFrame:
    return scores.astype(float).rank(axis=1, ascending=not higher_is_better, na_option="bottom")


def mean_ranks(scores: pd.DataFrame, higher_is_better: bool = True) -> pd.Series:
    """Each method's mean rank in a datasets × methods frame. 1 is best; NaN ties for last."""
    return _ranks(scores, higher_is_better).mean()


def friedman(scores: pd.DataFrame) -> Friedman:
    """Friedman's test with Nemenyi's critical difference, on the ranks of `mean_ranks`.

    All NaN for fewer than two datasets or three methods.
    """
    datasets, methods = scores.shape
    if datasets < 2 or methods < 3:
        return Friedman(np.nan, np.nan, np.nan)
    ranks = _ranks(scores).to_numpy()
    all_tied = np.ptp(ranks) == 0
    statistic, p_value = (0.0, 1.0) if all_tied else stats.friedmanchisquare(*ranks.T)
    spread = np.sqrt(methods * (methods + 1) / (12 * datasets))
    critical = stats.studentized_range.ppf(0.95, methods, np.inf) * spread
    return Friedman(float(statistic), float(p_value), float(critical))
