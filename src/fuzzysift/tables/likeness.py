"""Whether the rows that share a column's value are alike, as the rows of one patient are."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

FALSE_ALARM = 0.001  # For a whole table, shared among the columns that are tested.
ALIKE = 0.2  # Likeness over all columns. Regions, years and diagnosis codes stay well below it.
# Hospitals and wards reach that too, so values that have more rows than a patient need more.
CROWD, ALIKE_IN_A_CROWD = 30, 0.5
SAME_CLASS = 0.7  # Likeness in the target that is enough alone.
BY_DESIGN = 4  # Standard errors by which such rows differ more than strangers do.
FEWEST_PAIRS = 8  # The mean of fewer distances is far from normal.
MOST_COLUMNS, MOST_PAIRS, STRANGERS = 60, 1000, 4


class Likeness(NamedTuple):
    """An intraclass correlation: 0 for rows that are as unlike as strangers, 1 for equal rows."""

    overall: float
    p_value: float  # 1, unless the likeness overall or in the class reaches its bar.

    def is_evident(self, tests: int) -> bool:
        return self.p_value < FALSE_ALARM / tests


class Profiles:
    """The target and an even sample of the features, on scales where distances are comparable."""

    def __init__(self, features: pd.DataFrame, labels: np.ndarray, units: np.ndarray) -> None:
        step = -(-features.shape[1] // MOST_COLUMNS)
        sample = features.iloc[:, ::step]
        sample = sample.loc[:, sample.nunique(dropna=False) > 1]
        self.units = units
        self.names = pd.Index([None, *sample.columns])
        self.nominal = np.array([True, *(kind == "category" for kind in sample.dtypes)])
        columns, spreads = zip(_codes(labels), *(_scaled(sample[n]) for n in sample), strict=True)
        self.matrix = np.column_stack(columns)
        self.spreads = np.maximum(spreads, 1e-12)

    def likeness(self, name: str, codes: np.ndarray, ordered: bool) -> Likeness:
        """Compare rows that share a code with rows that do not. Code -1 is missing.

        If the codes may be a measurement's ranks, strangers come from the neighbouring codes:
        people of one age resemble each other, but no more than those a year apart do.
        """
        rng = np.random.default_rng(0)
        rows = self._one_row_a_unit(codes, rng)
        sizes = np.bincount(codes[rows])
        starts = np.cumsum(sizes) - sizes
        if np.count_nonzero(sizes) < 2 or sizes.max() < 2:
            return Likeness(0.0, 1.0)
        # A common value, such as a count of 0, gets no more pairs than a typical one.
        place = np.arange(len(rows)) - starts[codes[rows]]
        later = np.flatnonzero((place > 0) & (place < np.median(sizes[sizes > 1])))
        later = rng.permutation(later)[:MOST_PAIRS]
        if len(later) < FEWEST_PAIRS:
            return Likeness(0.0, 1.0)
        pairs = rows[np.stack([later - 1, later])]
        shared = np.broadcast_to(codes[pairs], (STRANGERS, *pairs.shape))
        if ordered:
            others = _neighbours(shared, np.flatnonzero(sizes), rng)
            strangers = starts[others] + rng.integers(sizes[others])
        else:
            strangers = rng.integers(len(rows) - sizes[shared])
            strangers += sizes[shared] * (strangers >= starts[shared])
        columns = self.names != name
        within = self._distances(pairs[0], pairs[1])[:, columns]
        between = self._distances(pairs, rows[strangers]).reshape(-1, len(later), len(columns))
        crowded = len(rows) > CROWD * np.count_nonzero(sizes)
        bar = ALIKE_IN_A_CROWD if crowded else ALIKE
        return _compare(within, between[..., columns], bar, ordered)

    def _one_row_a_unit(self, codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Rows by code, in random order within it. Rows that stay together anyway count once."""
        rows = rng.permutation(np.flatnonzero(codes >= 0))
        keys = codes[rows].astype(np.int64) * (self.units.max() + 1) + self.units[rows]
        rows = rows[~pd.Index(keys).duplicated()]
        return rows[np.argsort(codes[rows], kind="stable")]

    def _distances(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Squared distances in each column, which average 1 between random rows."""
        steps = self.matrix[rows] - self.matrix[others]
        return np.where(self.nominal, steps != 0, steps**2) / self.spreads


def _codes(values: np.ndarray | pd.Series) -> tuple[np.ndarray, float]:
    codes = pd.factorize(values, use_na_sentinel=False)[0]
    return codes.astype(float), 1 - np.sum((np.bincount(codes) / len(codes)) ** 2)


def _scaled(column: pd.Series) -> tuple[np.ndarray, float]:
    """Codes or ranks, and their mean squared distance. A missing number has the middle rank."""
    if column.dtype == "category":
        return _codes(column)
    ranks = column.rank().fillna((column.count() + 1) / 2).to_numpy()
    return ranks, 2 * ranks.var()


def _neighbours(codes: np.ndarray, present: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each code, the one before or after it."""
    place = np.abs(np.searchsorted(present, codes) + rng.choice([-1, 1], codes.shape))
    return present[np.where(place == len(present), len(present) - 2, place)]


def _compare(within: np.ndarray, between: np.ndarray, bar: float, ordered: bool) -> Likeness:
    """`within` is pairs × columns, `between` strangers × pairs × columns. The class comes first."""
    gains = between.mean(axis=(0, 1)) - within.mean(axis=0)
    # A visit number differs within a patient by design, and must not cancel the other columns.
    counted = gains >= -BY_DESIGN * between.std(axis=(0, 1)) / np.sqrt(len(within))
    overall = float(gains[counted].mean()) if counted.any() else 0.0
    # One column may be looked up from the value, as a region is from a state, so it is no proof.
    counted[np.argmax(gains)] = False
    p_values = [1.0]
    if overall >= bar and counted.any():
        p_values.append(
            _p_value(within[:, counted].mean(1), between[..., counted].mean(2), ordered)
        )
    if gains[0] >= SAME_CLASS:
        p_values.append(_p_value(within[:, 0], between[..., 0], ordered))
    return Likeness(overall, min(p_values))


def _p_value(within: np.ndarray, between: np.ndarray, ordered: bool) -> float:
    """One-sided, with the spread that strangers show, since equal rows have none of their own."""
    # Neighbouring values may have one row each, so a pair's strangers count as one comparison.
    strangers = within.size if ordered else between.size
    error = max(between.std(), within.std()) * np.sqrt(1 / within.size + 1 / strangers)
    return NormalDist().cdf((within.mean() - between.mean()) / error) if error else 1.0
