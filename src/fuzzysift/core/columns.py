"""The one place where an estimator's input becomes a matrix of floats."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from fuzzysift.core.errors import Refusal

# One entry per column: its levels if it is categorical, None if it is numeric.
Levels = list[list[Any] | None]


def find_levels(frame: pd.DataFrame) -> Levels:
    """Columns of category, string or object type are categorical, with the levels they hold."""
    levels: Levels = []
    for position, dtype in enumerate(frame.infer_objects().dtypes):
        if dtype.kind in "mM":
            raise Refusal(
                f"Column {frame.columns[position]!r} holds dates or durations. "
                "Drop it, or turn it into numbers."
            )
        if dtype.kind == "O":
            levels.append(sorted(frame.iloc[:, position].dropna().unique().tolist(), key=str))
        else:
            levels.append(None)
    return levels


def code_levels(X: Any, levels: Levels) -> Any:
    """Replace each level by its position, and missing or unseen ones by NaN."""
    if all(known is None for known in levels):
        return X
    frame = pd.DataFrame(X)
    matrix = np.empty(frame.shape)
    for position, ((_, column), known) in enumerate(zip(frame.items(), levels, strict=True)):
        if known is None:
            matrix[:, position] = column.to_numpy(dtype=float, na_value=np.nan)
        else:
            codes, seen = pd.factorize(column)
            place = {level: code for code, level in enumerate(known)}
            lookup = [place.get(level, np.nan) for level in seen.tolist()]
            matrix[:, position] = np.array([*lookup, np.nan])[codes]
    return matrix


def as_matrix(frame: pd.DataFrame) -> np.ndarray:
    """A frame as floats, to compare its rows with each other."""
    return np.asarray(code_levels(frame, find_levels(frame)), dtype=float)


def with_text_names(X: Any) -> Any:
    """scikit-learn ignores names that are numbers, such as wavenumbers, and so their order."""
    named = isinstance(X, pd.DataFrame) and not isinstance(X.columns, pd.RangeIndex)
    return X.rename(columns=str) if named and X.columns.inferred_type != "string" else X


def column_names(fitted: Any) -> list[str]:
    """An estimator's feature names, or V1, V2, ... if it was fitted on an array."""
    default = [f"V{number}" for number in range(1, fitted.n_features_in_ + 1)]
    return list(getattr(fitted, "feature_names_in_", default))


class TableEstimator(BaseEstimator):
    """Base of every estimator: takes arrays or DataFrames, with categories and missing values.

    Its matrices are C-ordered, writeable float64, so each kernel is compiled for one signature.
    They may share memory with the caller's array and must not be changed.
    """

    levels_: Levels

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _learn_columns(self, X: Any) -> np.ndarray:
        """Record names and levels, and return the matrix with levels coded 0, 1, ..."""
        X = with_text_names(X)
        if isinstance(X, pd.DataFrame):
            if not X.shape[1]:
                raise Refusal("X has no columns. If a selector came first, nothing was relevant.")
            self.levels_ = find_levels(X)
        else:
            X_checked = self._as_floats(X)
            self.levels_ = [None] * X_checked.shape[1]
        validate_data(self, X, skip_check_array=True, y="no_validation")
        return self._as_floats(code_levels(X, self.levels_))

    def _learn_labels(self, X: np.ndarray, y: Any) -> np.ndarray:
        """Record `classes_`, and return each row's position in it."""
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        # scikit-learn would turn pandas' nullable integers and booleans into floats.
        y = column_or_1d(y.to_numpy() if isinstance(y, pd.Series) else y, warn=True)
        if pd.isna(y).any():
            raise Refusal("y contains NaN or missing labels. Drop those rows.")
        check_array(y, ensure_2d=False, dtype=None, input_name="y")
        check_consistent_length(X, y)
        check_classification_targets(y)
        codes, self.classes_ = pd.factorize(y, sort=True)
        return codes.astype(np.int64)

    def _read_columns(self, X: Any) -> np.ndarray:
        """Check new rows against the fitted columns, and code them the same way."""
        check_is_fitted(self)
        X = with_text_names(X)
        if not isinstance(X, pd.DataFrame) and not any(self.levels_):
            X_checked = self._as_floats(X)
            validate_data(self, X, skip_check_array=True, reset=False)
            return X_checked
        validate_data(self, X, skip_check_array=True, reset=False)
        return self._as_floats(code_levels(X, self.levels_))

    def _as_floats(self, X: Any) -> np.ndarray:
        matrix = check_array(
            X, dtype=np.float64, order="C", ensure_all_finite="allow-nan", estimator=self
        )
        return np.require(matrix, requirements=("W", "A"))


class Filling(NamedTuple):
    """Makes a coded matrix complete and numeric, for methods that know no gaps or categories."""

    fill: np.ndarray  # Each column's median, or its commonest level.
    indicated: dict[int, np.ndarray]  # The levels that get a 0/1 column, by column.

    @classmethod
    def learn(cls, matrix: np.ndarray, levels: Levels, one_hot: bool, most: int = 50) -> Self:
        """With `one_hot`, the `most` commonest levels get an indicator; without, codes stay."""
        fill = pd.DataFrame(matrix).median().fillna(0.0).to_numpy(copy=True)
        indicated = {}
        for position, known in enumerate(levels):
            if known:
                codes = matrix[:, position]
                counts = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=len(known))
                fill[position] = counts.argmax()
                if one_hot:
                    indicated[position] = np.sort(np.argsort(-counts, kind="stable")[:most])
        return cls(fill, indicated)

    def apply(self, matrix: np.ndarray) -> np.ndarray:
        """Filled columns in their order, then the indicators, all 0 for a missing level."""
        filled = np.where(np.isnan(matrix), self.fill, matrix)
        if not self.indicated:
            return filled
        indicators = [matrix[:, [column]] == kept for column, kept in self.indicated.items()]
        plain = np.delete(filled, list(self.indicated), axis=1)
        return np.ascontiguousarray(np.hstack([plain, *indicators]))


class NumericEncoder(TransformerMixin, TableEstimator):
    """`Filling` as a pipeline step."""

    def __init__(self, one_hot: bool = True) -> None:
        self.one_hot = one_hot

    def fit(self, X: Any, y: Any = None) -> Self:
        matrix = self._learn_columns(X)
        self.filling_ = Filling.learn(matrix, self.levels_, self.one_hot)
        return self

    def transform(self, X: Any) -> np.ndarray:
        matrix = self._read_columns(X)
        return self.filling_.apply(matrix)
