"""The subsets of features and objects that paper 2's method and its rivals propose."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from fuzzysift.selection.filters import FILTERS, filter_scores, top_features
from fuzzysift.selection.thresholds import select_features, select_objects

# The setting of a subset whose EPS was chosen by its score: on inner folds when leak-free, and
# on the scored rows themselves as published.
CHOSEN = "chosen"


class Subset(NamedTuple):
    method: str
    setting: str
    features: np.ndarray  # Masks over the columns and over the rows that selection saw.
    objects: np.ndarray


def eps_setting(*eps: float) -> str:
    """The name of a point in a sweep, such as 0.10, or 0.02/0.11 for FOS with FFS."""
    return "/".join(np.format_float_positional(value, min_digits=2) for value in eps)


def whole_table(X: pd.DataFrame) -> Subset:
    return Subset("all_features", "", np.ones(X.shape[1], bool), np.ones(len(X), bool))


def swept_subsets(
    binary: pd.DataFrame,
    grid: list[float],
    combinations: list[list[float]],
    protected: np.ndarray | None = None,
) -> list[Subset]:
    """FFS and FOS at each EPS, then both at each (FOS EPS, FFS EPS) pair.

    With the labels as `protected`, FOS spares half of each class, as the default selector does.
    """
    everything = whole_table(binary)

    ones = binary.to_numpy(dtype=bool)
    columns = partial(select_features, ones)
    rows = partial(select_objects, ones, labels=protected)
    return [
        *(Subset("ffs", eps_setting(eps), columns(eps), everything.objects) for eps in grid),
        *(Subset("fos", eps_setting(eps), everything.features, rows(eps)) for eps in grid),
        *(Subset("ffs_fos", eps_setting(a, b), columns(b), rows(a)) for a, b in combinations),
    ]


def filter_subsets(X: pd.DataFrame, codes: np.ndarray, counts: dict[str, int]) -> list[Subset]:
    """Each filter's best features for each named count, and the features that FCBF keeps."""
    scores = filter_scores(X, codes)
    all_rows = np.ones(len(X), bool)
    subsets = [
        Subset(name, setting, X.columns.isin(top_features(scores, name, count)), all_rows)
        for setting, count in counts.items()
        for name in FILTERS
    ]
    return [*subsets, Subset("fcbf", "own count", (scores["fcbf"] > 0).to_numpy(), all_rows)]
