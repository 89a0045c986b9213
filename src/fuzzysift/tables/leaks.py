"""Finding columns that predict the target too well to be measurements."""

from math import lgamma, log

import numpy as np
import pandas as pd

from fuzzysift.tables.spectra import axis_columns

# A column gives the target away if it leaves at most this share of the errors of a blind guess.
LEVEL_ERRORS, THRESHOLD_ERRORS = 0.10, 0.05
SPECTRUM = 50  # On an axis this long, a band that parts the classes is a finding.
SAMPLE = 300  # Rows a class in the quick screening.


def find_leaks(
    features: pd.DataFrame, labels: np.ndarray, units: np.ndarray
) -> tuple[list[str], list[str]]:
    """Return the columns that give the target away, and those that merely part easy classes.

    A few levels that map onto the classes are a copy of the target. A threshold that parts the
    classes is suspect in a column that stands alone, and ordinary where many columns agree.
    """
    units_per_class = count_units(labels, units)
    arrangements = lgamma(units_per_class.sum() + 1) - sum(lgamma(n + 1) for n in units_per_class)
    if arrangements < log(200 * features.shape[1]):
        return [], []  # In so small a table, some column parts the classes by chance.
    numeric = features.select_dtypes("number")
    few_levels, apart = _screen(numeric.to_numpy(), labels)
    sizes = np.sort(np.bincount(labels))
    copies = [
        name
        for name in [*features.select_dtypes("category"), *numeric.columns[few_levels]]
        if _level_errors(features[name], labels, units) <= LEVEL_ERRORS * sizes[:-1].sum()
    ]
    band = axis_columns(numeric.columns)
    exempt = {*copies, *(band if len(band) >= SPECTRUM else [])}
    parting = [
        name
        for name in numeric.columns[apart]
        if name not in exempt
        and _threshold_errors(numeric[name].to_numpy(), labels) <= THRESHOLD_ERRORS * sizes[-2]
    ]
    if len(parting) <= min(3, max(1, (features.shape[1] - len(band)) // 4)):
        return copies + parting, []
    return copies, parting


def count_units(codes: np.ndarray, units: np.ndarray) -> np.ndarray:
    """How many independent units hold each class or level."""
    kinds = codes.max() + 1
    return np.bincount(pd.unique(units * kinds + codes) % kinds)


def _screen(matrix: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """On a sample: which columns have few values, and which part the two largest classes."""
    samples = []
    for label in np.argsort(np.bincount(labels), kind="stable")[-2:]:
        rows = np.flatnonzero(labels == label)
        samples.append(np.sort(matrix[rows[:: max(1, len(rows) // SAMPLE)]], axis=0))
    distinct = 1 + (np.diff(np.sort(np.vstack(samples), axis=0), axis=0) > 0).sum(axis=0)
    bounds = []
    for sample in samples:
        last = np.maximum((~np.isnan(sample)).sum(axis=0) - 1, 0)
        places = np.round(np.outer([0.15, 0.85], last)).astype(int)
        bounds.append((*np.take_along_axis(sample, places, axis=0), np.isnan(sample).mean(axis=0)))
    (low, high, gaps), (other_low, other_high, other_gaps) = bounds
    apart = (high < other_low) | (other_high < low) | (np.abs(gaps - other_gaps) > 0.7)
    return distinct <= 4, apart


def _counts(codes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    shape = (codes.max(initial=0) + 1, labels.max(initial=0) + 1)
    return np.bincount(codes * shape[1] + labels, minlength=shape[0] * shape[1]).reshape(shape)


def _level_errors(column: pd.Series, labels: np.ndarray, units: np.ndarray) -> int:
    """Rows that their level's commonest class gets wrong. A level of one unit predicts nothing."""
    codes = pd.factorize(column, use_na_sentinel=False)[0]
    best = _counts(codes, labels).max(axis=1)
    return len(labels) - int(best[count_units(codes, units) > 1].sum())


def _threshold_errors(values: np.ndarray, labels: np.ndarray) -> int:
    """Rows that the best interval per class gets wrong, with missing values as a level."""
    gaps = np.isnan(values)
    counts = _counts(np.unique(values[~gaps], return_inverse=True)[1], labels[~gaps])
    below = np.vstack([np.zeros(counts.shape[1], dtype=int), counts.cumsum(axis=0)])
    medians = (below < below[-1] / 2).sum(axis=0)
    # right[i]: the most rows that the classes so far get right among the i lowest values.
    right = np.zeros(len(below), dtype=int)
    for label in np.argsort(medians, kind="stable"):
        right = np.maximum.accumulate(right - below[:, label]) + below[:, label]
    return len(labels) - int(right[-1] + np.bincount(labels[gaps]).max(initial=0))
