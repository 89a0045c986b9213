"""Finding columns that predict the target too well to be measurements."""

from collections.abc import Iterable
from math import lgamma, log
from typing import NamedTuple

import numpy as np
import pandas as pd

from fuzzysift.tables.spectra import axis_columns

# A column gives the target away if it leaves at most this share of the errors of a blind guess.
LEVEL_ERRORS, THRESHOLD_ERRORS = 0.10, 0.05
CHANCE = 200  # A column must part the classes by chance in fewer than one table of this many.
CLOSE = 4  # Columns whose errors differ by no more than this do not differ by a sign test.
COMPANY = 3  # A leak may come in this many versions. More columns than that show easy classes.
WIDER = 2.5  # Unless one has classes this much further apart, in standard deviations.
SPECTRUM = 50  # On an axis this long, a band that parts the classes is a finding.
SAMPLE = 300  # Rows a class in the quick screening.


class Leaks(NamedTuple):
    """Columns that alone predict almost every row, or every row of one class."""

    whole: list[str]
    of_one_class: dict[str, int]  # With the class's code.
    easy: list[str]  # They part the classes, but so do other columns.


def find_leaks(features: pd.DataFrame, labels: np.ndarray, units: np.ndarray) -> Leaks:
    """Find the columns that give the target away, and those that merely part easy classes.

    A few levels that map onto the classes are a copy of the target. A threshold that parts the
    classes is suspect in a column that stands alone, and ordinary where others come close.
    """
    units_per_class = count_units(labels, units)
    if _log_arrangements(units_per_class) < log(CHANCE * features.shape[1]):
        return Leaks([], {}, [])  # In so small a table, some column parts the classes by chance.
    numeric = features.select_dtypes("number")
    few_levels, apart = _screen(numeric.to_numpy(), labels)
    sizes = np.bincount(labels)
    copies, of_one_class = [], {}
    tests = CHANCE * features.shape[1] * len(sizes)
    rest = units_per_class.sum() - units_per_class
    telling = [_log_arrangements(p) > log(tests) for p in zip(units_per_class, rest, strict=True)]
    for name in [*features.select_dtypes("category"), *numeric.columns[few_levels]]:
        counts = _level_counts(features[name], labels, units)
        if len(labels) - counts.max(axis=1).sum() <= LEVEL_ERRORS * (len(labels) - sizes.max()):
            copies.append(name)
        elif (given := _given_away(counts, sizes) & telling).any():
            of_one_class[name] = int(given.argmax())
    band = axis_columns(numeric.columns)
    exempt = {*copies, *(band if len(band) >= SPECTRUM else [])}
    tested = [name for name in numeric.columns[apart] if name not in exempt]
    few = min(COMPANY, max(1, (features.shape[1] - len(band)) // 4))
    alone, easy = _parting(numeric[tested], labels, few)
    return Leaks(copies + alone, {n: c for n, c in of_one_class.items() if n not in alone}, easy)


def _parting(numeric: pd.DataFrame, labels: np.ndarray, few: int) -> tuple[list[str], list[str]]:
    """The columns whose thresholds part the classes: those that stand alone, and the others."""
    errors = {name: _threshold_errors(numeric[name].to_numpy(), labels) for name in numeric}
    allowed = THRESHOLD_ERRORS * np.sort(np.bincount(labels))[-2]
    parting = [name for name in errors if errors[name] <= allowed]
    if not parting:
        return [], []
    close = [name for name in errors if errors[name] <= min(errors.values()) + CLOSE]
    if len(close) <= COMPANY:
        return (parting, []) if len(parting) <= few else ([], parting)
    # The best of many good columns barely parts the classes, and a leak does so by a wide gap.
    means = numeric[close].groupby(labels).transform("mean")
    gaps = means.std() / (numeric[close] - means).std()
    alone = [
        name for name in parting if gaps.get(name, 0) > WIDER * gaps.nlargest(COMPANY + 1).min()
    ]
    return alone, [name for name in parting if name not in alone]


def _log_arrangements(counts: Iterable[int]) -> float:
    """The log of the number of ways to deal units to classes of these sizes."""
    counts = list(counts)
    return lgamma(sum(counts) + 1) - sum(lgamma(count + 1) for count in counts)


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


def _level_counts(column: pd.Series, labels: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Rows by level and class. A level of one unit predicts nothing, and is left out."""
    codes = pd.factorize(column, use_na_sentinel=False)[0]
    return _counts(codes, labels)[count_units(codes, units) > 1]


def _given_away(counts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """For each class, whether a single level holds nearly all of its rows and hardly any other."""
    errors = (sizes - counts) + (counts.sum(axis=1, keepdims=True) - counts)
    return np.any(errors <= THRESHOLD_ERRORS * np.minimum(sizes, sizes.sum() - sizes), axis=0)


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
