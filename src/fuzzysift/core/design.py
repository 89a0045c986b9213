"""Folds that keep groups and duplicate rows whole, for inner validation and for evaluation."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fuzzysift.core.columns import as_matrix
from fuzzysift.core.errors import Refusal

# Columns are coarse if two rows agree by chance more often than this ...
CHANCE_AGREEMENT = 0.005
# ... or if the distinct rows fill more than this share of the combinations of values.
SATURATION = 0.5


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


def is_coarse(matrix: np.ndarray, copies: np.ndarray, grouped: bool = False) -> bool:
    """Whether the columns take so few values that different cases have equal rows by chance.

    `copies` are the matrix's `duplicate_sets`. Among named groups one expected coincidence is
    enough, since each would merge two groups.
    """
    first_rows = np.unique(copies, return_index=True)[1]
    distinct = len(first_rows)
    least = min(CHANCE_AGREEMENT, 2 / distinct**2 if grouped else SATURATION / distinct)
    if matrix.shape[1] == 1:  # Every value is a distinct row, so only their spacing can tell.
        steps = np.diff(np.unique(matrix[~np.isnan(matrix)]))
        return bool(not len(steps) or steps.min() / steps.sum() >= least)
    agreement = 1.0
    for column in matrix.T:
        shares = np.unique(column[first_rows], return_counts=True)[1] / distinct
        agreement *= float(shares @ shares)
        if agreement < least:
            return False
    return True


def has_copies(matrix: np.ndarray, copies: np.ndarray, grouped: bool = False) -> bool:
    """Whether some rows are equal, and chance does not explain it."""
    return bool(copies.max() + 1 < len(matrix)) and not is_coarse(matrix, copies, grouped)


def independent_units(matrix: np.ndarray, groups: Any = None) -> np.ndarray:
    """Number the sets of rows that no split may part: those tied by a group or by being copies."""
    copies = duplicate_sets(matrix)
    if not has_copies(matrix, copies, groups is not None):
        copies = np.argsort(np.argsort(copies, kind="stable"))
    if groups is None:
        return copies
    codes = code_groups(groups, len(matrix))
    offset = codes.max() + 1
    size = offset + copies.max() + 1
    links = coo_array((np.ones(len(codes)), (codes, offset + copies)), shape=(size, size))
    return connected_components(links, directed=False)[1][codes].astype(np.int64)


def find_units(features: pd.DataFrame, groups: Any = None) -> np.ndarray:
    return independent_units(as_matrix(features), groups)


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
