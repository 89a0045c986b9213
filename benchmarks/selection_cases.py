"""Synthetic tables with a known answer, for the selection benchmarks."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
from scipy.special import ndtr

STANDARD = ((0.4, 0.6), (0.8, 1.0), (0.0, 0.25))


class Case(NamedTuple):
    X: np.ndarray | pd.DataFrame
    y: np.ndarray
    groups: np.ndarray | None = None
    # For each leading column: its true interval, if it has one, and the class that it favours.
    planted: tuple[tuple[float, float, int], ...] = ()
    # Columns that carry signal only by being correlated with those. They count neither way.
    bystanders: tuple[int, ...] = ()


def planted(seed, intervals=STANDARD, rows=400, columns=100, classes=2, correlation=0.0):
    """Uniform columns. Each interval adds 3 to the log odds of a class, which start at -2.

    With `correlation`, columns form ten correlated blocks, and each planted one is in its own.
    """
    rng = np.random.default_rng(seed)
    block = np.arange(columns) % 10
    own, shared = rng.normal(size=(rows, columns)), rng.normal(size=(rows, 10))[:, block]
    X = ndtr(np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own)
    bystanders = tuple(np.flatnonzero(block < len(intervals))) if correlation else ()
    truth = tuple((*ends, 1 + column % (classes - 1)) for column, ends in enumerate(intervals))
    log_odds = np.tile(np.r_[0.0, np.full(classes - 1, -2.0)], (rows, 1))
    for column, (low, high, label) in enumerate(truth):
        log_odds[:, label] += 3 * ((low < X[:, column]) & (X[:, column] < high))
    return Case(
        X, (log_odds + rng.gumbel(size=log_odds.shape)).argmax(axis=1), None, truth, bystanders
    )


def patients(seed, design="equal", count=40, columns=50):
    """Noise that is alike within a patient, and within each of a patient's tissues."""
    rng = np.random.default_rng(seed)
    ill = rng.permutation(count) < count // (4 if design == "uneven" else 2)
    sizes = {
        "unequal": rng.integers(1, 25, count),
        "uneven": np.where(ill, 2, 12),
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


def mixed_types(seed, rows=400):
    """Noise of every awkward kind, with a class of three rows."""
    rng = np.random.default_rng(seed)
    columns = [
        *(rng.integers(levels, size=rows).astype(str) for levels in (2, 3, 5, 12, 40, rows)),
        *(np.where(rng.random(rows) < gaps, np.nan, rng.random(rows)) for gaps in (0.1, 0.5, 0.99)),
        *(rng.poisson(rate, rows) for rate in np.geomspace(0.005, 5, 20)),
        *rng.standard_cauchy((10, rows)),
        np.ones(rows),
    ]
    y = rng.permutation(np.r_[rng.choice(3, rows - 3, p=[0.8, 0.15, 0.05]), 3, 3, 3])
    return Case(pd.DataFrame({f"V{number}": c for number, c in enumerate(columns, 1)}), y)


def interaction(seed, rows=400, columns=10):
    """The class is the exclusive or of two columns, with 5% of the labels flipped."""
    rng = np.random.default_rng(seed)
    X = rng.random((rows, columns))
    y = (X[:, 0] > 0.5) ^ (X[:, 1] > 0.5) ^ (rng.random(rows) < 0.05)
    return Case(X, y.astype(int), None, ((np.nan, np.nan, 1),) * 2)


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
