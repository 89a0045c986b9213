"""FFS and FOS: which columns and rows of the binary table hold enough ones."""

from fractions import Fraction
from math import floor
from typing import Any

import numpy as np
import pandas as pd


def select_features(binary: Any, eps: float) -> np.ndarray:
    """Mask of the columns with more than eps × rows ones."""
    return np.count_nonzero(binary, axis=0) > _threshold(eps, np.shape(binary)[0])


def select_objects(binary: Any, eps: float, labels: Any = None) -> np.ndarray:
    """Mask of the rows with more than eps × features ones.

    Given `labels`, it also keeps each row with at least its class's median number of ones, so
    that no class loses more than half of its rows.
    """
    ones = np.count_nonzero(binary, axis=1)
    kept = ones > _threshold(eps, np.shape(binary)[1])
    if labels is not None:
        kept |= ones >= pd.Series(ones).groupby(np.asarray(labels)).transform("median").to_numpy()
    return kept


def _threshold(eps: float, count: int) -> int:
    """⌊eps × count⌋ for the fraction that eps stands for. In floats, 0.29 × 100 is below 29."""
    return floor(Fraction(float(eps)).limit_denominator(10**9) * count)
