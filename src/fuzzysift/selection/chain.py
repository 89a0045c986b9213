"""The four steps of selection, with tables in and out that survive a trip through Parquet.

The workflow runs them as separate jobs, and the selectors call them in turn. `selector` is only
read for its settings. Each step takes `X`, `y` and `groups`, or else the sample that `read` made
of them, which can also hold covariates and sites, and saves working the same things out again.
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from fuzzysift.core.adjustment import complete_rows
from fuzzysift.core.errors import Refusal
from fuzzysift.selection.findings import default_ranges
from fuzzysift.selection.published.boruta import judge_as_published
from fuzzysift.selection.published.ranges import published_ranges
from fuzzysift.selection.ranges import mark
from fuzzysift.selection.sample import Columns, Sample, read_columns
from fuzzysift.selection.segments import divide_by_contrast
from fuzzysift.selection.settings import SelectorSettings
from fuzzysift.selection.variables import divide_by_discernibility, positions, tabulate
from fuzzysift.selection.verdicts import judge


def read(
    selector: SelectorSettings,
    X: Any,
    y: Any = None,
    groups: Any = None,
    covariates: Any = None,
    sites: Any = None,
) -> Sample:
    """Read a labelled table, unless `X` is one that has been read already."""
    selector.check()
    if not isinstance(X, Sample):
        X = clone(selector)._learn_sample(X, y, groups, covariates, sites)
    if selector.published and (X.design.covariates is not None or X.design.sites is not None):
        raise Refusal("The published method takes neither covariates nor sites. Use the default.")
    return X


def discretize(
    selector: SelectorSettings, X: Any, y: Any = None, groups: Any = None
) -> pd.DataFrame:
    """Cut every feature, and return one row per linguistic variable."""
    sample = read(selector, X, y, groups)
    if selector.published:
        divisions = divide_by_discernibility(sample, selector.max_cuts, order_free=False)
    else:
        divisions = divide_by_contrast(sample.tested, selector.max_cuts)
    return tabulate(sample.names, divisions, selector.max_cuts)


def fuzzify(variables: pd.DataFrame, X: Any) -> pd.DataFrame:
    """Rows × features. At k + t, a row has 1 - t in the feature's variable k and t in the next."""
    columns = read_columns(X)
    _check_features(variables, columns)
    return pd.DataFrame(positions(variables, columns).T, columns=columns.names, copy=False)


def boruta(
    selector: SelectorSettings,
    variables: pd.DataFrame,
    memberships: pd.DataFrame,
    X: Any,
    y: Any = None,
    groups: Any = None,
) -> pd.DataFrame:
    """Judge the variables against shadows, and return one row for each."""
    sample = read(selector, X, y, groups)
    _check_features(variables, sample)
    if memberships.shape != sample.matrix.shape:
        raise Refusal("The memberships belong to another table. Run fuzzify on this one.")
    places = np.array(memberships.to_numpy(dtype=float).T, order="C")
    if selector.published:
        return judge_as_published(selector, variables, places, sample)
    if sample.tested is not sample:
        places = places[:, complete_rows(sample.design)]
    return judge(selector, variables, places, sample.tested)


def binarize(
    selector: SelectorSettings,
    variables: pd.DataFrame,
    verdicts: pd.DataFrame,
    X: Any,
    y: Any = None,
    groups: Any = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the rows × features binary table, and the ranges that its ones lie in."""
    sample = read(selector, X, y, groups)
    _check_features(variables, sample)
    if selector.published:
        ranges = published_ranges(selector, variables, verdicts, sample)
    else:
        ranges = default_ranges(variables, verdicts, sample)
    return mark(ranges, sample), ranges


def _check_features(variables: pd.DataFrame, columns: Columns) -> None:
    numbers, owners = variables["number"].to_numpy(), variables["column"].to_numpy()
    in_order = np.array_equal(owners, np.cumsum(numbers == 0) - 1) and numbers[0] == 0
    if not in_order or variables["feature"][numbers == 0].tolist() != columns.names:
        raise Refusal("The variables belong to another table. Run discretize on this one.")
