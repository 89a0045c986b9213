"""The four steps of selection, with tables in and out that survive a trip through Parquet.

The workflow runs them as separate jobs, and the selectors call them in turn. `selector` is only
read for its settings.
"""

from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.core.errors import Refusal
from fuzzysift.selection.matched import judge_matched, matched_ranges
from fuzzysift.selection.published import judge_as_published, published_ranges
from fuzzysift.selection.ranges import mark
from fuzzysift.selection.sample import Columns, read_columns, read_sample
from fuzzysift.selection.segments import divide_by_contrast
from fuzzysift.selection.settings import Settings
from fuzzysift.selection.variables import divide_by_discernibility, positions, tabulate


def discretize(selector: Settings, X: Any, y: Any, groups: Any = None) -> pd.DataFrame:
    """Cut every feature, and return one row per linguistic variable."""
    selector.check()
    sample = read_sample(X, y, groups)
    if selector.published:
        divisions = divide_by_discernibility(sample, selector.max_cuts, order_free=False)
    else:
        divisions = divide_by_contrast(sample, selector.max_cuts)
    return tabulate(sample.names, divisions, selector.max_cuts)


def fuzzify(variables: pd.DataFrame, X: Any) -> pd.DataFrame:
    """Rows × features. At k + t, a row has 1 - t in the feature's variable k and t in the next."""
    columns = read_columns(X)
    _check_features(variables, columns)
    return pd.DataFrame(positions(variables, columns).T, columns=columns.names, copy=False)


def boruta(
    selector: Settings,
    variables: pd.DataFrame,
    memberships: pd.DataFrame,
    X: Any,
    y: Any,
    groups: Any = None,
) -> pd.DataFrame:
    """Judge the variables against shadows, and return one row for each."""
    selector.check()
    sample = read_sample(X, y, groups)
    _check_features(variables, sample)
    if memberships.shape != sample.matrix.shape:
        raise Refusal("The memberships belong to another table. Run fuzzify on this one.")
    places = np.array(memberships.to_numpy(dtype=float).T, order="C")
    judge = judge_as_published if selector.published else judge_matched
    return judge(selector, variables, places, sample)


def binarize(
    selector: Settings,
    variables: pd.DataFrame,
    verdicts: pd.DataFrame,
    X: Any,
    y: Any,
    groups: Any = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the rows × features binary table, and the ranges that its ones lie in."""
    sample = read_sample(X, y, groups)
    _check_features(variables, sample)
    if selector.published:
        ranges = published_ranges(selector, variables, verdicts, sample)
    else:
        ranges = matched_ranges(variables, verdicts, sample)
    return mark(ranges, sample, with_low=not selector.published), ranges


def _check_features(variables: pd.DataFrame, columns: Columns) -> None:
    numbers, owners = variables["number"].to_numpy(), variables["column"].to_numpy()
    in_order = np.array_equal(owners, np.cumsum(numbers == 0) - 1) and numbers[0] == 0
    if not in_order or variables["feature"][numbers == 0].tolist() != columns.names:
        raise Refusal("The variables belong to another table. Run discretize on this one.")
