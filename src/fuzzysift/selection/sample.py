"""A labelled table as the selection steps see it, read once and shared between them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fuzzysift.core.columns import Levels, TableEstimator, column_names
from fuzzysift.core.design import code_groups
from fuzzysift.core.errors import Refusal
from fuzzysift.selection.bins import Bins, bin_columns
from fuzzysift.selection.units import Units, find_units

MOST_CLASSES = 1000


@dataclass(frozen=True)
class Columns:
    """Features alone. A categorical column holds positions in its entry of `levels`."""

    matrix: np.ndarray
    names: list[str]
    levels: Levels

    def level_names(self, column: int) -> list[str]:
        return [str(level) for level in self.levels[column] or []]

    def among(self, column: int, wanted: Any) -> np.ndarray:
        """Which rows have one of the `wanted` levels, given by name."""
        chosen = set(wanted)
        codes = [code for code, name in enumerate(self.level_names(column)) if name in chosen]
        return np.isin(self.matrix[:, column], codes)


@dataclass(frozen=True)
class Sample(Columns):
    """Features with labels, coded as positions in `classes`, and groups coded 0, 1, ..."""

    labels: np.ndarray
    classes: np.ndarray
    groups: np.ndarray | None

    @cached_property
    def units(self) -> Units:
        return find_units(self.matrix, self.groups)

    @cached_property
    def bins(self) -> Bins:
        return bin_columns(self.matrix, self.levels)

    def weigh_classes(self, rows: np.ndarray | slice) -> np.ndarray:
        """The weight of each class among the rows of a mask."""
        return np.bincount(self.labels[rows], self.units.weights[rows], len(self.classes))


class SampleReader(TableEstimator):
    """Base of the estimators that select or cut, and the reader of the chain's tables."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _learn_sample(self, X: Any, y: Any, groups: Any = None) -> Sample:
        matrix = self._learn_columns(X)
        labels = self._learn_labels(matrix, y)
        if len(self.classes_) > MOST_CLASSES:
            raise Refusal(
                f"y has {len(self.classes_):,} classes, past the limit of {MOST_CLASSES:,}. "
                "Check that it is the right column, or merge classes."
            )
        codes = None if groups is None else code_groups(groups, len(matrix))
        return Sample(matrix, column_names(self), self.levels_, labels, self.classes_, codes)

    def _new_rows(self, X: Any) -> Columns:
        return Columns(self._read_columns(X), column_names(self), self.levels_)

    def _input_names(self, given: Any) -> list[str]:
        """The names that `get_feature_names_out` builds on, checked as scikit-learn does."""
        if given is None:
            return column_names(self)
        if hasattr(self, "feature_names_in_") and list(given) != column_names(self):
            raise ValueError("input_features is not equal to feature_names_in_")
        if len(given) != self.n_features_in_:
            raise ValueError("input_features should have length equal to the number of features")
        return list(given)


def read_sample(X: Any, y: Any, groups: Any) -> Sample:
    """Read a labelled table, unless `X` is one that has been read already."""
    return X if isinstance(X, Sample) else SampleReader()._learn_sample(X, y, groups)


def read_columns(X: Any) -> Columns:
    if isinstance(X, Columns):
        return X
    reader = SampleReader()
    return Columns(reader._learn_columns(X), column_names(reader), reader.levels_)
