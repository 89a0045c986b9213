"""Synthetic tables with a known answer, for the selection benchmarks."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit, logit, ndtr

from fuzzysift import FuzzyFeatureSelector

STANDARD = ((0.4, 0.6), (0.8, 1.0), (0.0, 0.25))
SOMEWHERE = (np.nan, np.nan, 1)


class Case(NamedTuple):
    X: np.ndarray | pd.DataFrame
    y: np.ndarray
    groups: np.ndarray | None = None
    # For each leading column: its true interval, if it has one, and the class that it favours.
    planted: tuple[tuple[float, float, int], ...] = ()
    # Columns that carry signal only by being correlated with those. They count neither way.
    bystanders: tuple[int, ...] = ()
    covariates: pd.DataFrame | None = None
    sites: np.ndarray | None = None
    kind: str = "classes"

    def fit(self, seed=0, **settings):
        selector = FuzzyFeatureSelector(outcome=self.kind, random_state=seed, **settings)
        return selector.fit(self.X, self.y, self.groups, self.covariates, self.sites)

    def false_features(self, support):
        return int(np.delete(support, [*range(len(self.planted)), *self.bystanders]).sum())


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


def outcome_of(scores, kind, rng, censored_by=None):
    """An outcome whose log odds, mean or log hazard are `scores`.

    Numbers have Student's t noise on 3 degrees of freedom, with variance 1. Survival times are
    rounded, so many tie, and are censored sooner where `censored_by` is high.
    """
    if kind == "classes":
        return (rng.random(len(scores)) < expit(scores)).astype(int)
    if kind == "number":
        return scores + rng.standard_t(3, len(scores)) / np.sqrt(3)
    time = rng.exponential(np.exp(-scores))
    end = rng.exponential(2 * np.exp(-(0 if censored_by is None else censored_by)), len(scores))
    time, end = np.ceil(20 * time), np.ceil(20 * end)
    return pd.DataFrame({"event": time <= end, "time": np.minimum(time, end)})


def one_effect(seed, effect, kind="classes", rows=400, columns=10, skewed=False):
    """The first of some normal columns has `effect`. Censoring depends on the second."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    y = outcome_of(effect(X[:, 0]), kind, rng, X[:, 1])
    return Case(np.exp(X) if skewed else X, y, planted=(SOMEWHERE,), kind=kind)


# An effect of 1 in log odds is about as easy to see as one of this size in a mean or log hazard.
EQUAL_POWER = {"classes": 1.0, "number": 0.4, "survival": 0.6}
STEP_EDGE = 0.3


def trend(seed, kind="classes", skewed=False):
    return one_effect(seed, lambda x: EQUAL_POWER[kind] * 0.6 * x, kind, skewed=skewed)


def step(seed, kind="classes"):
    return one_effect(seed, lambda x: EQUAL_POWER[kind] * (1.4 * (x > STEP_EDGE) - 0.6), kind)


def weak_window_effect(kind):
    return EQUAL_POWER[kind] * (logit(0.62) - logit(0.33))


def weak_window(seed, kind="classes", rows=200):
    """Uniform columns. For classes, the rate is 0.62 from 0.4 to 0.65 in the first, else 0.33."""
    rng = np.random.default_rng(seed)
    X = rng.random((rows, 30))
    scores = logit(0.33) + weak_window_effect(kind) * ((X[:, 0] > 0.4) & (X[:, 0] < 0.65))
    y = outcome_of(scores, kind, rng, 2 * X[:, 1] - 1.5)
    return Case(X, y, planted=((0.4, 0.65, 1),), kind=kind)


def shifts(seed, rows=80, columns=1000, shifted=40):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(rows, columns)), np.arange(rows) % 2
    X[:, :shifted] += 0.9 * y[:, None]
    return Case(X, y, planted=(SOMEWHERE,) * shifted)


def pairs(seed, shifted=20, count=30, columns=200):
    """One row of each class from each patient."""
    rng = np.random.default_rng(seed)
    groups, y = np.divmod(np.arange(2 * count), 2)
    X = 2 * rng.normal(size=(count, columns))[groups] + rng.normal(size=(2 * count, columns))
    X[:, :shifted] += 1.2 * y[:, None]
    return Case(X, y, groups, (SOMEWHERE,) * shifted)


def age(seed, real=True, curved=False, gaps=0.0, kind="classes", rows=600):
    """22 markers follow age. If any are `real`, the first has a trend and the second a window."""
    rng = np.random.default_rng(seed)
    years = rng.normal(size=rows)
    X = 0.7 * years[:, None] + 0.7 * rng.normal(size=(rows, 22))
    scores = 1.2 * years - 0.4 + curved * 0.8 * (years**2 - 1)
    scores += real * EQUAL_POWER[kind] * (0.8 * X[:, 0] + 1.3 * (np.abs(X[:, 1]) < 0.4))
    y = outcome_of(scores, kind, rng, X[:, 2] / 2)
    covariates = pd.DataFrame({"age": np.where(rng.random(rows) < gaps, np.nan, years)})
    return Case(X, y, planted=(SOMEWHERE,) * 2 * real, covariates=covariates, kind=kind)


def centres(seed, kind="classes", count=6, rows=400, columns=30):
    """Noise and an outcome that both differ between sites, in level and in spread."""
    rng = np.random.default_rng(seed)
    sites = rng.integers(count, size=rows)
    X = rng.normal(size=(rows, columns)) * rng.uniform(0.5, 2, (count, columns))[sites]
    X += rng.normal(size=(count, columns))[sites]
    return Case(X, outcome_of(rng.normal(size=count)[sites], kind, rng), sites=sites, kind=kind)


def years(seed, real=True):
    """Five large groups that hold both classes. Four columns may be 0.5 higher in one class."""
    case = centres(seed, count=5, rows=600, columns=12)
    case.X[:, :4] += real * 0.5 * case.y[:, None]
    return Case(case.X, case.y, case.sites, (SOMEWHERE,) * 4 * real)


def tissues(seed, count=6, replicates=20, columns=30):
    """Few patients with two tissues each. Noise is alike among a tissue's replicates."""
    rng = np.random.default_rng(seed)
    tissue = np.repeat(np.arange(2 * count), replicates)
    X = rng.normal(size=(2 * count, columns))[tissue] + rng.normal(size=(len(tissue), columns))
    return Case(X, tissue % 2, tissue // 2)


def awkward_noise(seed, kind="classes", rows=400):
    """Skewed and heavily tied columns, against 5% prevalence, a log-normal number or survival."""
    rng = np.random.default_rng(seed)
    normal = rng.normal(size=(rows, 20))
    X = np.c_[np.exp(2 * normal), rng.poisson(np.geomspace(0.02, 2, 20), (rows, 20))]
    y = outcome_of(np.full(rows, logit(0.05) * (kind == "classes")), kind, rng, normal[:, 0])
    return Case(X, np.exp(y) if kind == "number" else y, kind=kind)


def together(seed, rows=400, columns=100):
    """The class is the exclusive or of two columns' signs, with 15% of the labels flipped."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    y = (X[:, 0] > 0) ^ (X[:, 1] > 0) ^ (rng.random(rows) < 0.15)
    return Case(X, y.astype(int), planted=(SOMEWHERE,) * 2)
