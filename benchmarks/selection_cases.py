"""Synthetic tables with a known answer, for the selection benchmarks."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
from scipy.special import ndtr

STANDARD = ((0.4, 0.6), (0.8, 1.0), (0.0, 0.25))


class Case(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray | None = None
    # For each of the leading columns: its true interval and the class that it favours.
    planted: tuple[tuple[float, float, int], ...] = ()


def planted(seed, intervals=STANDARD, rows=400, columns=100, classes=2, correlation=0.0):
    """Uniform columns. Each interval adds 3 to the log odds of a class, which start at -2.

    With `correlation`, the other columns form blocks of ten that are correlated within.
    """
    rng = np.random.default_rng(seed)
    normal = rng.normal(size=(rows, columns))
    rest = np.arange(len(intervals), columns)
    shared = rng.normal(size=(rows, columns))[:, rest // 10]
    normal[:, rest] = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * normal[:, rest]
    X = ndtr(normal)
    truth = tuple((*ends, 1 + column % (classes - 1)) for column, ends in enumerate(intervals))
    log_odds = np.tile(np.r_[0.0, np.full(classes - 1, -2.0)], (rows, 1))
    for column, (low, high, label) in enumerate(truth):
        log_odds[:, label] += 3 * ((low < X[:, column]) & (X[:, column] < high))
    return Case(X, (log_odds + rng.gumbel(size=log_odds.shape)).argmax(axis=1), None, truth)


def patients(seed, design="equal", count=40, columns=50):
    """Noise that is alike within a patient, and within each of a patient's tissues."""
    rng = np.random.default_rng(seed)
    ill = rng.permutation(count) < count // (4 if design == "size follows label" else 2)
    sizes = {
        "unequal": rng.integers(1, 25, count),
        "size follows label": np.where(ill, 2, 12),
    }.get(design, np.full(count, 8))
    groups = np.repeat(np.arange(count), sizes)
    y = ill[groups].astype(int)
    X = rng.normal(size=(len(groups), columns)) * rng.choice([0.3, 3.0], columns)
    X += rng.normal(size=(count, columns))[groups]
    if design == "mixed labels":
        y = (rng.random(len(groups)) < rng.beta(1, 1, count)[groups]).astype(int)
        X += rng.normal(size=(count, 2, columns))[groups, y]
    return Case(X, y, groups)


def copied_rows(seed, rows=100, columns=30):
    """Noise in which each row appears one to five times, with no groups named."""
    rng = np.random.default_rng(seed)
    copies = np.repeat(np.arange(rows), rng.integers(1, 6, rows))
    return Case(rng.normal(size=(rows, columns))[copies], rng.integers(2, size=rows)[copies])


def spectra(seed, rows=500, columns=5000):
    """Smooth random spectra, in which one class absorbs more in three bands."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=rows)
    X = gaussian_filter1d(rng.normal(size=(rows, columns)), 10, axis=1)
    X = X / X.std() + 0.1 * rng.normal(size=X.shape)
    for centre in np.array([0.2, 0.5, 0.7]) * columns:
        X += np.outer(y, np.exp(-0.5 * ((np.arange(columns) - centre) / 15) ** 2))
    return Case(X, y)


def overlap(ranges: pd.DataFrame, low: float, high: float, label: int) -> float:
    """Intersection over union of a true interval and one feature's ranges for its class."""
    ranges = ranges[ranges["favours"] == label]
    shared = (ranges["high"].clip(upper=high) - ranges["low"].clip(lower=low)).clip(lower=0).sum()
    return float(shared / ((ranges["high"] - ranges["low"]).sum() + high - low - shared))
