"""Folds that keep groups and duplicate rows whole, for inner validation and for evaluation."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fuzzysift.errors import Refusal


def code_groups(groups: Any, rows: int) -> np.ndarray:
    """Number the groups 0, 1, ... in sorted order."""
    groups = np.asarray(groups)
    if groups.shape != (rows,):
        raise Refusal(f"groups needs one entry for each of the {rows} rows, not {groups.shape}.")
    codes = pd.factorize(groups, sort=True)[0]
    if (codes < 0).any():
        raise Refusal("groups has missing entries. Give every row a group.")
    return codes.astype(np.int64)


def duplicate_sets(matrix: np.ndarray) -> np.ndarray:
    """Number the distinct rows of a float matrix. The numbers do not depend on row order."""
    # Equal values must have equal bytes: adding 0.0 turns -0.0 into 0.0, and NaNs differ.
    canonical = np.ascontiguousarray(np.where(np.isnan(matrix), np.inf, matrix + 0.0))
    as_bytes = canonical.view(np.dtype((np.void, canonical.itemsize * canonical.shape[1])))
    return np.unique(as_bytes.ravel(), return_inverse=True)[1].astype(np.int64)


def independent_units(matrix: np.ndarray, groups: Any = None) -> np.ndarray:
    """Number the sets of rows that no split may part: those tied by a group or by equal values."""
    copies = duplicate_sets(matrix)
    if groups is None:
        return copies
    codes = code_groups(groups, len(matrix))
    offset = codes.max() + 1
    size = offset + copies.max() + 1
    links = coo_array((np.ones(len(codes)), (codes, offset + copies)), shape=(size, size))
    return connected_components(links, directed=False)[1][codes].astype(np.int64)


def assign_folds(
    labels: np.ndarray, units: np.ndarray, n_folds: int, rng: np.random.Generator
) -> np.ndarray:
    """Give each row a fold, keeping units whole and classes even. Both are coded 0, 1, ...

    A unit counts as its rarest class. Units are dealt in turn, class by class and large
    ones first, in an order that is otherwise random.
    """
    rarity = np.argsort(np.argsort(np.bincount(labels), kind="stable"))
    sizes = np.bincount(units)
    stratum = np.full(len(sizes), len(rarity))
    np.minimum.at(stratum, units, rarity[labels])
    # Coarse size classes leave room for chance when every group has another size.
    order = np.lexsort((rng.random(len(sizes)), -np.ceil(np.log2(sizes + 0.5) / 2), stratum))
    fold_of_unit = np.empty(len(sizes), dtype=np.int64)
    fold_of_unit[order] = np.arange(len(sizes)) % n_folds
    return fold_of_unit[units]
