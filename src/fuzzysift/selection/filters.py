"""Filter rankings: information gain, gain ratio, Gini and the fast correlation-based filter.

Numbers are put in four bins of equal frequency, as near as ties allow. A categorical column keeps
its 50 commonest levels and pools the others. Missing values have a bin of their own.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import entr

from fuzzysift.core.columns import TableEstimator, column_names
from fuzzysift.core.errors import Refusal
from fuzzysift.core.filling import Filling

FILTERS = ("information_gain", "gain_ratio", "gini", "fcbf")
BLOCK_CELLS = 2**19  # Columns are handled in blocks of about this size, to bound memory.
DIGITS = 12  # Scores are rounded, so that equal ones tie and independence scores exactly 0.


def filter_scores(X: pd.DataFrame, y: Any) -> pd.DataFrame:
    """Each feature's score under each of `FILTERS`. Higher is better, and entropy is in bits.

    `fcbf` is the symmetrical uncertainty of the features that FCBF keeps, and 0 for the others.
    A last column, `symmetrical_uncertainty`, holds it for all features.
    """
    bins, labels, names = _Binner().read(X, y)
    gain, entropy, uncertainty = _information(bins, labels)
    scores = {
        "information_gain": gain,
        "gain_ratio": _share(gain, entropy),
        "gini": np.concatenate([_gini_gain(joint) for joint in _joint_shares(bins, labels)]),
        "fcbf": np.where(_predominant(bins, uncertainty), uncertainty, 0.0),
        "symmetrical_uncertainty": uncertainty,
    }
    return pd.DataFrame(scores, index=pd.Index(names, name="feature"))


def top_features(scores: pd.DataFrame, name: str, count: int) -> list[str]:
    """The `count` best features by one filter, or all if there are fewer. Ties keep their order.

    FCBF's kept features come first, and then the others by symmetrical uncertainty.
    """
    if name not in FILTERS:
        raise Refusal(f"There is no filter {name!r}. Choose one of {', '.join(FILTERS)}.")
    if count < 0:
        raise Refusal(f"Cannot take {count} features. Ask for 0 or more.")
    keys = [name, "symmetrical_uncertainty"] if name == "fcbf" else [name]
    return list(scores.sort_values(keys, ascending=False, kind="stable").index[:count])


class _Binner(TableEstimator):
    def read(self, X: pd.DataFrame, y: Any) -> tuple[np.ndarray, np.ndarray, list[str]]:
        """The bins as features × rows, with 0 for missing, the class codes and the names."""
        matrix = self._learn_columns(X)
        labels = self._learn_labels(matrix, y)
        blocks = _blocks(matrix.T, len(matrix))
        bins = np.concatenate([_quartile_bins(np.ascontiguousarray(block)) for block in blocks])
        if any(self.levels_):
            for column, kept in Filling.learn(matrix, self.levels_, True).indicated.items():
                codes = matrix[:, column]
                bins[column] = np.where(np.isnan(codes), 0, 2 + pd.Index(kept).get_indexer(codes))
        return bins, labels, column_names(self)


def _blocks(features: np.ndarray, cells_each: int) -> Iterator[np.ndarray]:
    width = max(1, BLOCK_CELLS // cells_each)
    return (features[first : first + width] for first in range(0, len(features), width))


def _quartile_bins(features: np.ndarray) -> np.ndarray:
    """Halve each feature's values, then each half, at the change of value nearest the middle."""
    ordered = np.sort(features, axis=1)

    def value_at(position: np.ndarray) -> np.ndarray:
        return np.take_along_axis(ordered, np.minimum(position, ordered.shape[1] - 1), axis=1)

    def halve(start: np.ndarray, stop: np.ndarray) -> np.ndarray:
        middle = value_at((start + stop) // 2)
        before = np.sum(ordered < middle, axis=1, keepdims=True)
        after = np.sum(ordered <= middle, axis=1, keepdims=True)
        nearer = abs(2 * before - start - stop) <= abs(2 * after - start - stop)
        return np.where(nearer, before, after)

    known = ~np.isnan(features)
    stop = known.sum(axis=1, keepdims=True)
    start = np.zeros_like(stop)
    median = halve(start, stop)
    bins = known.astype(np.uint8)
    for cut in (halve(start, median), median, halve(median, stop)):
        bins += features >= value_at(cut)
    return bins


def _joint_shares(bins: np.ndarray, other: np.ndarray) -> Iterator[np.ndarray]:
    """Contingency tables against `other`, as blocks of features × bins × values of `other`."""
    height, width = int(bins.max()) + 1, int(other.max()) + 1
    for block in _blocks(bins, max(len(other), height * width)):
        cells = block + height * np.arange(len(block))[:, None]
        cells *= width
        cells += other
        counts = np.bincount(cells.ravel(), minlength=len(block) * height * width)
        yield counts.reshape(-1, height, width) / len(other)


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.divide(part, whole, out=np.zeros_like(part), where=whole > 0)


def _information(bins: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each feature's I(X; Y), H(X) and symmetrical uncertainty 2 I(X; Y) / (H(X) + H(Y))."""
    entropies = [
        [entr(shares).sum(axis=1) for shares in (p.sum(2), p.sum(1), p.reshape(len(p), -1))]
        for p in _joint_shares(bins, other)
    ]
    own, others, joint = np.concatenate(entropies, axis=1) / np.log(2)
    gain = abs(own + others - joint).round(DIGITS)
    return gain, own.round(DIGITS), _share(2 * gain, own + others).round(DIGITS)


def _gini_gain(joint: np.ndarray) -> np.ndarray:
    """The fall in Gini impurity: Σ p(x, y)² / p(x) − Σ p(y)²."""
    purity = _share(np.sum(joint**2, axis=2), joint.sum(axis=2)).sum(axis=1)
    return abs(purity - np.sum(joint.sum(axis=1) ** 2, axis=1)).round(DIGITS)


def _predominant(bins: np.ndarray, uncertainty: np.ndarray) -> np.ndarray:
    """Yu and Liu's FCBF: keep the best feature, drop each that it tells as much about as the class
    does, and repeat.
    """
    kept = np.zeros(len(bins), bool)
    waiting = np.argsort(-uncertainty, kind="stable")[: np.count_nonzero(uncertainty)]
    while waiting.size:
        best, waiting = waiting[0], waiting[1:]
        kept[best] = True
        if waiting.size:
            waiting = waiting[_information(bins[waiting], bins[best])[2] < uncertainty[waiting]]
    return kept
