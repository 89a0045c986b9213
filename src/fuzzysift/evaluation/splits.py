"""Training and test rows under each protocol."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fuzzysift.core.columns import as_matrix
from fuzzysift.core.copies import duplicate_sets
from fuzzysift.core.design import assign_folds
from fuzzysift.core.errors import Refusal
from fuzzysift.evaluation.names import LEAK_FREE, SITES

# Test sets this large already give narrow intervals, and more fits would only cost time.
ROWS_FOR_ONE_REPEAT = 20_000
ROWS_FOR_ONE_FOLD = 200_000
MOST_SITE_FITS = 30


class Split(NamedTuple):
    protocol: str
    number: int
    train: np.ndarray  # Row positions.
    test: np.ndarray


def ambiguous_rows(features: pd.DataFrame, labels: pd.Series) -> np.ndarray:
    """True where another row has the same features and another label."""
    copies = duplicate_sets(as_matrix(features))
    return (labels.groupby(copies).transform("nunique") > 1).to_numpy()


def leak_free_splits(
    labels: Any, units: np.ndarray, folds: int, repeats: int, seed: int
) -> list[Split]:
    """Repeated stratified folds that never part a unit. Five folds are five 80/20 splits."""
    if units.max() + 1 < folds:
        raise Refusal(
            f"Only {units.max() + 1} groups or distinct rows are left for {folds} folds. "
            "Lower `folds`, or bring more data."
        )
    codes = pd.factorize(labels, sort=True)[0]
    splits: list[Split] = []
    for repeat in range(repeats if len(labels) <= ROWS_FOR_ONE_REPEAT else 1):
        fold_of_row = assign_folds(codes, units, folds, np.random.default_rng([seed, repeat]))
        for fold in range(folds if len(labels) <= ROWS_FOR_ONE_FOLD else 1):
            test = fold_of_row == fold
            splits.append(
                Split(LEAK_FREE, len(splits), np.flatnonzero(~test), np.flatnonzero(test))
            )
    return splits


def site_splits(sites: np.ndarray, units: np.ndarray) -> list[Split]:
    """Each site left out in turn, and with it all rows elsewhere that share a unit with its own.

    Past `MOST_SITE_FITS` sites, several are left out at a time.
    """
    turns = sites % MOST_SITE_FITS
    splits = []
    for turn in np.unique(turns):
        test = np.flatnonzero(turns == turn)
        train = np.flatnonzero(~np.isin(units, units[test]))
        splits.append(Split(SITES, int(turn), train, test))
    return splits
