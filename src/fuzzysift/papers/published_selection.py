"""Paper 2's protocol: select on all rows, then score what is left by leave-one-out C5.0."""

from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.evaluation.metrics import confusion, label_scores
from fuzzysift.evaluation.subsets import CHOSEN, filter_subsets, swept_subsets, whole_table
from fuzzysift.tree.classifier import C50Classifier

ROWS_FOR_LEAVE_ONE_OUT = 2_000
FOLDS_INSTEAD = 10
FEWEST_ROWS = 5


def published_sweep(
    X: pd.DataFrame,
    codes: np.ndarray,
    positive: int | None,
    binaries: dict[int, pd.DataFrame],
    grid: list[float],
    combinations: list[list[float]],
    threads: int,
) -> pd.DataFrame:
    """Scores of every subset, for each seed's binary table."""
    known: dict[bytes, dict[str, float]] = {}
    rows = []
    for seed, binary in binaries.items():
        swept = swept_subsets(binary, grid, combinations)
        filters = filter_subsets(X, codes, {"first EPS": int(swept[0].features.sum())})
        for method, setting, features, objects in (whole_table(X), *swept, *filters):
            key = features.tobytes() + objects.tobytes()
            if key not in known and features.any() and objects.sum() >= FEWEST_ROWS:
                predicted = _held_out(X.loc[objects, features], codes[objects], threads)
                counts = confusion(codes[objects], predicted, codes.max() + 1)
                known[key] = label_scores(counts, positive)
            row: dict[str, Any] = {"split": seed, "method": method, "setting": setting}
            row |= {"features": features.sum(), "objects": objects.sum()}
            rows.append(row | known.get(key, {}))
    note = f"{FOLDS_INSTEAD} folds replace leave-one-out above {ROWS_FOR_LEAVE_ONE_OUT:,} rows."
    scores = pd.DataFrame(rows)
    scores = pd.concat([scores, _best_eps(scores, len(X))])
    return scores.assign(note=note if len(X) > ROWS_FOR_LEAVE_ONE_OUT else "")


def _best_eps(scores: pd.DataFrame, rows: int) -> pd.DataFrame:
    """Each seed's best subset, of those that keep half the rows. A handful can score anything."""
    swept = scores["method"].isin(["ffs", "fos", "ffs_fos"]) & (scores["objects"] >= rows / 2)
    ranked = scores[swept].sort_values("accuracy", ascending=False, kind="stable")
    return ranked.drop_duplicates(["split", "method"]).sort_index().assign(setting=CHOSEN)


def _held_out(X: pd.DataFrame, codes: np.ndarray, threads: int) -> np.ndarray:
    tree = C50Classifier(n_jobs=threads)
    if len(X) <= ROWS_FOR_LEAVE_ONE_OUT:
        return tree.leave_one_out(X, codes)
    folds = np.random.default_rng(0).permutation(len(X)) % FOLDS_INSTEAD
    predicted = np.empty_like(codes)
    for test in (folds == fold for fold in range(FOLDS_INSTEAD)):
        predicted[test] = tree.fit(X[~test], codes[~test]).predict(X[test])
    return predicted
