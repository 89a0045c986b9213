"""The one place where an estimator's input becomes a matrix of floats."""

import datetime
import numbers
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from fuzzysift.core.errors import Refusal
from fuzzysift.core.outcome import Outcome, read_outcome

# One entry per column: its levels if it is categorical, None if it is numeric.
Levels = list[list[Any] | None]
TIMES = datetime.date, datetime.timedelta


class NoColumns(np.ndarray):
    """What a selector leaves of an array when nothing is relevant. A model may be fitted on it."""


def as_table(X: Any) -> Any:
    """Any kind of data frame as pandas' with text for names, and any array with NaN for gaps."""
    if isinstance(X, NoColumns):
        return pd.DataFrame(index=range(len(X)))
    if isinstance(X, np.ma.MaskedArray):
        return np.ma.filled(X.astype(float), np.nan)
    if isinstance(X, np.ndarray) and X.dtype == object:
        return np.where(pd.isna(X), np.nan, X)
    X = X.to_pandas() if hasattr(X, "to_pandas") else X
    if not isinstance(X, pd.DataFrame) or X.columns.inferred_type == "string" or _unnamed(X):
        return X
    # scikit-learn ignores names that are numbers, such as wavenumbers.
    return X.rename(columns=str)


def _unnamed(frame: pd.DataFrame) -> bool:
    names = frame.columns
    return isinstance(names, pd.RangeIndex) and names.equals(pd.RangeIndex(len(names)))


def find_levels(frame: pd.DataFrame) -> Levels:
    """Numbers are numeric whatever holds them. Categories and text have the levels that occur."""
    return _read_frame(frame)[1]


def _read_frame(frame: pd.DataFrame, levels: Levels | None = None) -> tuple[np.ndarray, Levels]:
    """The coded matrix, and the levels, which are learned if none are given."""
    kinds = {dtype.kind for dtype in frame.dtypes.tolist()}
    if "c" in kinds:
        raise Refusal("Complex data not supported. Take the real part or the modulus.")
    if kinds <= set("fiub") and all(known is None for known in levels or ()):
        return frame.to_numpy(dtype=float, na_value=np.nan), [None] * frame.shape[1]
    matrix, found = np.empty(frame.shape[::-1]), []
    for position, (name, column) in enumerate(frame.items()):
        array, known = column.array, None if levels is None else levels[position]
        if array.dtype.kind in "fiub" and known is None:
            matrix[position] = array.to_numpy(dtype=float, na_value=np.nan)
        else:
            codes, distinct = array.factorize()
            values = np.asarray(distinct, dtype=object).tolist()
            known = _learn_levels(name, array.dtype, values) if levels is None else known
            coded = as_numbers(name, values) if known is None else _positions(values, known)
            matrix[position] = np.array([*coded, np.nan])[codes]
        found.append(known)
    return matrix.T, found


def _learn_levels(name: Any, dtype: Any, values: list[Any]) -> list[Any] | None:
    if not (isinstance(dtype, pd.CategoricalDtype) or "dictionary" in dtype.name):
        kinds = set(map(type, values))
        if dtype.kind in "mM" or any(issubclass(kind, TIMES) for kind in kinds):
            raise Refusal(
                f"Column {name!r} holds dates or durations. Drop it, or turn it into numbers."
            )
        if kinds and all(issubclass(kind, numbers.Number | np.bool_) for kind in kinds):
            return None
    return sorted(values, key=str)


def as_numbers(name: Any, values: Iterable[Any]) -> list[float]:
    try:
        return [float(value) for value in values]
    except (ValueError, TypeError) as error:
        raise Refusal(f"Column {name!r} should hold numbers: {error}.") from None


def code_levels(X: Any, levels: Levels) -> Any:
    """Floats, with each level as its position, and missing or unseen ones as NaN."""
    if not isinstance(X, pd.DataFrame) and all(known is None for known in levels):
        return X
    return _read_frame(pd.DataFrame(X), levels)[0]


def _positions(values: Sequence[Any], known: Sequence[Any]) -> list[float]:
    """Where each value is among the levels. Saving a table can turn '01' into 1, and 1 into '1'."""
    exact = {level: code for code, level in enumerate(known)}
    if all(value in exact for value in values):
        return [exact[value] for value in values]
    # Text is matched only with what is not text, so two spellings of a code stay two levels.
    retyped = {
        (isinstance(level, str), _as_number(level)): code
        for level, code in sorted(exact.items(), key=lambda item: -len(str(item[0])))
    }
    return [
        exact.get(value, retyped.get((not isinstance(value, str), _as_number(value)), np.nan))
        for value in values
    ]


def _as_number(value: Any) -> Any:
    text = str(value).lower()
    try:
        return float({"true": "1", "false": "0"}.get(text, text))
    except ValueError:
        return str(value)


def as_matrix(frame: pd.DataFrame) -> np.ndarray:
    """A frame as floats, to compare its rows with each other."""
    return _read_frame(frame)[0]


def column_names(fitted: Any) -> list[str]:
    """An estimator's feature names, or V1, V2, ... if it was fitted on an array."""
    if hasattr(fitted, "feature_names_in_"):
        return list(fitted.feature_names_in_)
    return [f"V{number}" for number in range(1, fitted.n_features_in_ + 1)]


class TableEstimator(BaseEstimator):
    """Base of every estimator: takes arrays or data frames, with categories and missing values.

    Its matrices are C-ordered, writeable float64, so each kernel is compiled for one signature.
    They may share memory with the caller's array and must not be changed.
    """

    levels_: Levels
    _needs_columns: ClassVar[bool] = True  # False for a model that can predict its baseline.

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _learn_columns(self, X: Any) -> np.ndarray:
        """Record names and levels, and return the matrix with levels coded 0, 1, ..."""
        X = as_table(X)
        if isinstance(X, pd.DataFrame):
            if not X.shape[1] and self._needs_columns:
                raise Refusal("X has no columns. If a selector came first, nothing was relevant.")
            matrix, self.levels_ = _read_frame(X)
            matrix = self._as_floats(matrix) if X.shape[1] else matrix
        else:
            matrix = self._as_floats(X)
            self.levels_ = [None] * matrix.shape[1]
        validate_data(self, X, skip_check_array=True, y="no_validation")
        return matrix

    def _learn_outcome(self, matrix: np.ndarray, y: Any, kind: str) -> Any:
        """Read `y` as an `Outcome` of this kind. Classes are recorded in `classes_`."""
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        outcome: Outcome = read_outcome(y, kind)
        if len(matrix) != len(outcome):
            raise Refusal(
                f"X has {len(matrix)} rows and y {len(outcome)}: inconsistent numbers of samples."
            )
        if hasattr(outcome, "classes"):
            self.classes_ = outcome.classes
        return outcome

    def _learn_labels(self, matrix: np.ndarray, y: Any) -> np.ndarray:
        """Record `classes_`, and return each row's position in it."""
        return self._learn_outcome(matrix, y, "classes").codes

    def _match_columns(self, X: Any) -> Any:
        """New rows with the fitted columns, found by name where there are names."""
        check_is_fitted(self)
        X = as_table(X)
        if not isinstance(X, pd.DataFrame):
            return X
        if hasattr(self, "feature_names_in_"):
            wanted = self.feature_names_in_
            X = X.rename(columns=str) if _unnamed(X) and set(wanted) <= set(map(str, X)) else X
            if not np.array_equal(wanted, X.columns) and set(wanted) <= set(X.columns):
                X = X[wanted]
        elif set(X.columns) == set(numbered := list(map(str, range(self.n_features_in_)))):
            X = X[numbered].set_axis(range(len(numbered)), axis=1)
        validate_data(self, X, skip_check_array=True, reset=False)
        return X

    def _read_columns(self, X: Any) -> np.ndarray:
        """Check new rows against the fitted columns, and code them the same way."""
        X = self._match_columns(X)
        if not self.levels_ and np.shape(X)[1:] == (0,):
            return np.empty(np.shape(X))
        if not isinstance(X, pd.DataFrame):
            checked = X if any(self.levels_) else self._as_floats(X)
            validate_data(self, X, skip_check_array=True, reset=False)
            X = checked
        return self._as_floats(code_levels(X, self.levels_))

    def _as_floats(self, X: Any) -> np.ndarray:
        matrix = check_array(
            X, dtype=np.float64, order="C", ensure_all_finite="allow-nan", estimator=self
        )
        return np.require(matrix, requirements=("W", "A"))
