"""Paper 1's training and test rows."""

import numpy as np
import pandas as pd

from fuzzysift.evaluation.names import PUBLISHED
from fuzzysift.evaluation.splits import ROWS_FOR_ONE_REPEAT, Split, ambiguous_rows

TEST_SHARE = 0.2


def published_splits(
    features: pd.DataFrame, labels: pd.Series, given_test: np.ndarray | None, seeds: int, seed: int
) -> list[Split]:
    """Paper 1's protocol: drop ambiguous rows, then split 80/20 at random or as the data came."""
    kept = np.flatnonzero(~ambiguous_rows(features, labels))
    splits = []
    for number in range(seeds if len(labels) <= ROWS_FOR_ONE_REPEAT else min(seeds, 2)):
        if given_test is None:
            order = np.random.default_rng([seed, number]).permutation(len(kept))
            test = order < round(TEST_SHARE * len(kept))
        else:
            test = given_test[kept]
        splits.append(Split(PUBLISHED, number, kept[~test], kept[test]))
    return splits
