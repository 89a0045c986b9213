"""Which rows depend on which: groups, copies, sites and covariates, and folds that heed them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fuzzysift.core.columns import as_matrix
from fuzzysift.core.copies import copied_rows, duplicate_sets
from fuzzysift.core.errors import Refusal


@dataclass(frozen=True, eq=False)
class Design:
    """How a table's rows were sampled. Units, groups and sites are coded 0, 1, ..."""

    units: np.ndarray  # Rows that no split may part: those tied by a group or by being copies.
    groups: np.ndarray | None = None
    sites: np.ndarray | None = None
    covariates: pd.DataFrame | None = None

    @classmethod
    def of(
        cls, features: Any, groups: Any = None, sites: Any = None, covariates: Any = None
    ) -> Self:
        """From a DataFrame or coded matrix, and what `fit` was told of its rows."""
        matrix = as_matrix(features) if isinstance(features, pd.DataFrame) else features
        rows = len(matrix)
        groups = None if groups is None else code_groups(groups, rows)
        sites = None if sites is None else code_groups(sites, rows, "sites")
        if covariates is not None:
            covariates = pd.DataFrame(covariates).reset_index(drop=True)
            if len(covariates) != rows:
                raise Refusal(f"covariates has {len(covariates)} rows, and X has {rows}.")
        return cls(independent_units(matrix, groups), groups, sites, covariates)

    @property
    def n_units(self) -> int:
        return int(self.units.max()) + 1

    def take(self, rows: np.ndarray) -> "Design":
        """The design of some rows, given by position or by a mask."""
        groups, sites = (
            None if codes is None else _renumber(codes[rows]) for codes in (self.groups, self.sites)
        )
        table = self.covariates
        covariates = None if table is None else table.iloc[rows].reset_index(drop=True)
        return Design(_renumber(self.units[rows]), groups, sites, covariates)

    def folds(self, strata: np.ndarray, n_folds: int, rng: np.random.Generator) -> np.ndarray:
        """Each row's fold. `strata` are the outcome's."""
        return assign_folds(strata, self.units, n_folds, rng)


def _renumber(codes: np.ndarray) -> np.ndarray:
    return np.unique(codes, return_inverse=True)[1]


def code_groups(groups: Any, rows: int, name: str = "groups") -> np.ndarray:
    """Number the groups 0, 1, ... in sorted order."""
    groups = np.asarray(groups)
    if groups.shape != (rows,):
        raise Refusal(f"{name} needs one entry for each of the {rows} rows, not {groups.shape}.")
    codes = pd.factorize(groups, sort=True)[0]
    if (codes < 0).any():
        raise Refusal(f"{name} has missing entries. Give every row a {name[:-1]}.")
    return codes.astype(np.int64)


def independent_units(
    matrix: np.ndarray, groups: Any = None, copies: np.ndarray | None = None
) -> np.ndarray:
    """Number the sets of rows that are tied by a group or by being copies.

    `copies` are the matrix's `duplicate_sets`, if they are at hand.
    """
    copies = duplicate_sets(matrix) if copies is None else copies
    copied = copied_rows(matrix, copies, groups is not None)
    if groups is None:
        return copies if copied.any() else np.argsort(np.argsort(copies, kind="stable"))
    codes = code_groups(groups, len(matrix))
    offset = codes.max() + 1
    size = offset + copies.max() + 1
    ends = codes[copied], offset + copies[copied]
    links = coo_array((np.ones(copied.sum()), ends), shape=(size, size))
    return connected_components(links, directed=False)[1][codes].astype(np.int64)


def find_units(features: pd.DataFrame, groups: Any = None) -> np.ndarray:
    return independent_units(as_matrix(features), groups)


def assign_folds(
    strata: np.ndarray, units: np.ndarray, n_folds: int, rng: np.random.Generator
) -> np.ndarray:
    """Give each row a fold, keeping units whole and strata even. Both are coded 0, 1, ...

    A unit counts as its rarest stratum. Units are dealt in turn, stratum by stratum and large
    ones first, in an order that is otherwise random.
    """
    rarity = np.argsort(np.argsort(np.bincount(strata), kind="stable"))
    sizes = np.bincount(units)
    stratum = np.full(len(sizes), len(rarity))
    np.minimum.at(stratum, units, rarity[strata])
    # Coarse size classes leave room for chance when every group has another size.
    order = np.lexsort((rng.random(len(sizes)), -np.ceil(np.log2(sizes + 0.5) / 2), stratum))
    fold_of_unit = np.empty(len(sizes), dtype=np.int64)
    fold_of_unit[order] = np.arange(len(sizes)) % n_folds
    return fold_of_unit[units]


def correlation_within(residuals: np.ndarray, units: np.ndarray) -> float:
    """Between two residuals of one unit, and at least 0. They are series × rows."""
    sizes = np.bincount(units)
    repeats = len(units) - np.count_nonzero(sizes)
    if not repeats or not residuals.var(axis=1).any():
        return 0.0
    sums = np.array([np.bincount(units, series) for series in residuals])
    within = ((residuals - sums[:, units] / sizes[units]) ** 2).sum() / repeats
    return max(0.0, 1 - within / residuals.var(axis=1, ddof=1).sum())
