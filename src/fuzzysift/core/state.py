"""What every saved estimator knows of its table, as JSON values, and the checks on reading it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from fuzzysift.core.columns import column_names
from fuzzysift.core.errors import Refusal


def require(condition: Any, what: str) -> None:
    if not condition:
        raise Refusal(f"The saved model is damaged: {what} cannot be right. Save it again.")


def describe_table(fitted: Any, version: int) -> dict[str, Any]:
    """The format's version, and the estimator's classes, feature names and levels."""
    check_is_fitted(fitted)
    meta = {
        "format": version,
        "classes": fitted.classes_.tolist() if is_classifier(fitted) else [],
        "features": column_names(fitted) if hasattr(fitted, "feature_names_in_") else None,
        "levels": [None if known is None else list(known) for known in fitted.levels_],
    }
    if not all(map(_plain_values, [meta["classes"], *filter(None, fitted.levels_)])):
        raise Refusal("Only text and numbers can be saved as labels or levels. Convert them.")
    return meta


def restore_table(estimator: Any, meta: Mapping[str, Any], newest: int) -> None:
    """Give a new estimator what `describe_table` wrote in a format up to `newest`."""
    require(isinstance(meta, Mapping) and "format" in meta, "its description")
    if meta["format"] not in range(1, newest + 1):
        raise Refusal(
            f"The saved model has format {meta['format']!r}, and this version reads up to format "
            f"{newest}. Upgrade fuzzysift."
        )
    classes: Any = meta.get("classes")
    levels: Any = meta.get("levels")
    require(
        _plain_values(classes) and (len(classes) > 1) == is_classifier(estimator), "the classes"
    )
    require(isinstance(levels, list), "the levels")
    require(all(known is None or _plain_values(known) for known in levels), "the levels")
    if (names := meta.get("features")) is not None:
        named = _plain_values(names) and all(isinstance(name, str) for name in names)
        require(named and len(names) == len(levels), "the feature names")
        estimator.feature_names_in_ = np.array(names, dtype=object)
    if classes:
        estimator.classes_ = pd.Index(classes).to_numpy()
    estimator.levels_, estimator.n_features_in_ = levels, len(levels)


def to_arrays(record: Any, prefix: str = "") -> dict[str, np.ndarray]:
    """Flatten nested named tuples, to names such as `terms.sets.low`."""
    arrays: dict[str, np.ndarray] = {}
    for name, value in record._asdict().items():
        nested = isinstance(value, tuple)
        arrays |= to_arrays(value, f"{prefix}{name}.") if nested else {prefix + name: value.copy()}
    return arrays


def read_curves(record: Any, arrays: Mapping[str, np.ndarray], prefix: str) -> Any:
    """A named tuple of finite vectors from `to_arrays`. The first two are a curve's x and y."""
    vectors = [np.array(arrays.get(prefix + name)) for name in record._fields]
    for vector in vectors:
        require(
            vector.dtype == float and vector.ndim == 1 and np.isfinite(vector).all(), prefix[:-1]
        )
    require(len(vectors[0]) == len(vectors[1]) > 0, prefix[:-1])
    return record(*vectors)


def _plain_values(values: Any) -> bool:
    """Whether this is a list of distinct strings, numbers or booleans."""
    plain = isinstance(values, list) and all(isinstance(v, str | int | float) for v in values)
    return plain and len(set(values)) == len(values)
