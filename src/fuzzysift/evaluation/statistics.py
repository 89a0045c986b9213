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


def proportion_interval(correct: ArrayLike, units: ArrayLike, confidence: float = 0.95) -> Interval:
    """The Wilson interval for out-of-fold accuracy, where the rows of one unit are dependent.

    `correct` is each row's share of correct predictions. The sample size is the number of rows
    divided by the design effect: the variance of the mean between units over its variance between
    rows. It is at most the number of rows, and at least (Σ size)² / Σ size², which is what fully
    dependent units give. If all rows score alike, it is the number of units.
    """
    shares = np.asarray(correct, dtype=float)
    if not shares.size:
        return Interval(np.nan, np.nan, np.nan)
    mean = float(shares.mean())
    size = _effective_size(shares, np.unique(np.asarray(units), return_inverse=True)[1])
    z = stats.norm.ppf((1 + confidence) / 2)
    centre = (size * mean + z**2 / 2) / (size + z**2)
    margin = z * np.sqrt(size * mean * (1 - mean) + z**2 / 4) / (size + z**2)
    return Interval(
        mean, float(np.clip(centre - margin, 0, mean)), float(np.clip(centre + margin, mean, 1))
    )


def _effective_size(shares: np.ndarray, units: np.ndarray) -> float:
    sizes = np.bincount(units)
    rows, count = shares.size, sizes.size
    if count == 1 or np.ptp(shares) == 0:  # Nothing shows how alike a unit's rows are.
        return count
    residuals = shares - shares.mean()
    between_units = np.sum(np.bincount(units, residuals) ** 2) * count / (count - 1)
    between_rows = np.sum(residuals**2) * rows / (rows - 1)
    fully_dependent = rows**2 / np.sum(sizes**2)
    return max(rows / max(between_units / between_rows, 1.0), fully_dependent)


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
