"""Leak-free scoring of selections: everything is chosen on a fold's training rows."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.core.columns import as_matrix, find_levels
from fuzzysift.core.design import assign_folds
from fuzzysift.core.filling import NumericEncoder
from fuzzysift.evaluation.baselines import fit_with_groups, plain_boruta
from fuzzysift.evaluation.metrics import confusion, label_scores
from fuzzysift.evaluation.splits import Split
from fuzzysift.evaluation.subsets import (
    CHOSEN,
    Subset,
    filter_subsets,
    swept_subsets,
    whole_table,
)
from fuzzysift.evaluation.trials import thinned
from fuzzysift.transform.classifier import F1TransformClassifier
from fuzzysift.tree.classifier import C50Classifier

INNER_FOLDS = 3
ROWS_TO_CHOOSE_EPS = 3_000
ROWS_TO_TRAIN_SCORERS = 10_000


@dataclass
class Fold:
    """One split of a table. Only `score` reads the test rows, and no choice depends on it."""

    features: pd.DataFrame
    all_codes: np.ndarray
    all_units: np.ndarray
    positive: int | None
    split: Split
    seed: int
    _predicted: dict[tuple[str, bytes], np.ndarray] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.X = self.features.iloc[self.split.train]
        self.codes = self.all_codes[self.split.train]
        self.units = self.all_units[self.split.train]
        # Hundreds of small trees are fitted, and a frame takes longer to cut than a tree to grow.
        numeric = not any(find_levels(self.features))
        self._table = as_matrix(self.features) if numeric else None

    def fuzzy_scores(
        self, binary: pd.DataFrame, grid: list[float], pairs: list[list[float]], as_paper: bool
    ) -> list[dict[str, Any]]:
        """Score the EPS sweeps with C5.0, and the chosen subsets and their rivals with both."""
        swept = swept_subsets(binary, grid, pairs, None if as_paper else self.codes)
        ffs = self._best([subset for subset in swept if subset.method == "ffs"])
        # Keeping every object is one of FOS's choices, and the first.
        objects = [ffs, *(subset for subset in swept if subset.method == "fos")]
        ffs_fos = self._best([s._replace(method="ffs_fos", features=ffs.features) for s in objects])
        fos = self._best([whole_table(self.X)._replace(method="fos"), *objects[1:]])
        counts = {CHOSEN: int(ffs.features.sum()), "first EPS": int(swept[0].features.sum())}
        filters = filter_subsets(self.X, self.codes, counts)
        chosen = [whole_table(self.X), ffs, ffs_fos, *(s for s in filters if s.setting == CHOSEN)]
        others = [fos, *swept, *(s for s in filters if s.setting != CHOSEN)]
        return [
            *(self.score(subset, scorer) for subset in chosen for scorer in ("c50", "f1")),
            *(self.score(subset, "c50") for subset in others),
        ]

    def borutapy_scores(self, threads: int) -> list[dict[str, Any]]:
        matrix = NumericEncoder(one_hot=False).fit_transform(self.X)
        support = plain_boruta(self.seed, threads).fit(matrix, self.codes).support_
        subset = Subset("borutapy", CHOSEN, support, np.ones(len(matrix), bool))
        return [self.score(subset, scorer) for scorer in ("c50", "f1")]

    def score(self, subset: Subset, scorer: str) -> dict[str, Any]:
        """Train on the subset and score every test row."""
        key = scorer, subset.features.tobytes() + subset.objects.tobytes()
        if key not in self._predicted:
            rows = thinned(np.flatnonzero(subset.objects), ROWS_TO_TRAIN_SCORERS)
            self._predicted[key] = self._predict(scorer, subset.features, rows, self.split.test)
        truth, classes = self.all_codes[self.split.test], self.all_codes.max() + 1
        return {
            "split": self.split.number,
            "method": subset.method,
            "setting": subset.setting,
            "scorer": scorer,
            "features": subset.features.sum(),
            "objects": subset.objects.sum(),
        } | label_scores(confusion(truth, self._predicted[key], classes), self.positive)

    def _best(self, candidates: list[Subset]) -> Subset:
        """The first of the candidates with which C5.0 is right most often on inner folds."""
        distinct: dict[bytes, Subset] = {}
        for subset in candidates:
            if subset.objects.any():
                distinct.setdefault(subset.features.tobytes() + subset.objects.tobytes(), subset)
        rows = thinned(np.arange(len(self.X)), ROWS_TO_CHOOSE_EPS)
        rng = np.random.default_rng(self.seed)
        folds = assign_folds(self.codes, self.units, INNER_FOLDS, rng)[rows]
        inner = [(rows[folds != fold], rows[folds == fold]) for fold in np.unique(folds)]

        def rows_right(subset: Subset) -> int:
            right = 0
            for fit, held in inner:
                kept = fit[subset.objects[fit]]
                predicted = self._predict("c50", subset.features, kept, self.split.train[held])
                right += int((predicted == self.codes[held]).sum())
            return right

        rivals = list(distinct.values())
        return (max(rivals, key=rows_right) if rivals[1:] else rivals[0])._replace(setting=CHOSEN)

    def _predict(
        self, scorer: str, columns: np.ndarray, rows: np.ndarray, test: np.ndarray
    ) -> np.ndarray:
        """With no feature, no row or one class to learn from, predict the commonest class.

        `rows` count among the training rows, and `test` in the whole table.
        """
        codes = self.codes[rows] if len(rows) else self.codes
        if not columns.any() or not len(rows) or np.ptp(codes) == 0:
            return np.full(len(test), np.bincount(codes).argmax())
        model = F1TransformClassifier(random_state=self.seed) if scorer == "f1" else C50Classifier()
        fit_with_groups(model, self._cut(self.split.train[rows], columns), codes, self.units[rows])
        return model.predict(self._cut(test, columns))

    def _cut(self, rows: np.ndarray, columns: np.ndarray) -> Any:
        if self._table is None:
            return self.features.iloc[rows, columns]
        return self._table[np.ix_(rows, columns)]
