"""Taking covariates and sites out of a comparison."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import ndtri

from fuzzysift.core.columns import code_levels, find_levels
from fuzzysift.core.design import Design
from fuzzysift.core.errors import Refusal
from fuzzysift.core.outcome import Number, Outcome
from fuzzysift.core.regression import LinearFit, fit_linear

MOST_TERMS, MOST_LEVELS, CASES_PER_TERM = 9, 50, 6
# A prior with a deviation of 4 in log odds or log hazard. It keeps a perfect split finite.
WEAK_RIDGE = 1 / 16
MOST_SWEEPS = 12


def complete_rows(design: Design) -> np.ndarray:
    """Rows that have every covariate.

    The others cannot be adjusted. Filling their gaps would let any feature that follows the
    covariate stand in for it there, and be found.
    """
    if design.covariates is None:
        return np.ones(len(design.units), dtype=bool)
    return design.covariates.notna().all(axis=1).to_numpy()


def varying_rows(outcome: Outcome, strata: np.ndarray | None) -> np.ndarray:
    """Rows of the strata within which the outcome varies. No other row can be compared."""
    strata = np.zeros(len(outcome), dtype=np.int64) if strata is None else strata
    cases, example = outcome.cases, np.zeros(strata.max(initial=0) + 1, dtype=np.int64)
    example[strata] = cases
    return np.bincount(strata, cases != example[strata])[strata] > 0


def normal_scores(values: np.ndarray) -> np.ndarray:
    """The standard normal quantiles of the values' mid-ranks."""
    _, place, ties = np.unique(values, return_inverse=True, return_counts=True)
    return ndtri((ties.cumsum() - ties / 2) / len(values))[place]


def standardised(values: np.ndarray) -> np.ndarray:
    scaled = values / max(np.abs(values).max(), np.finfo(float).tiny)  # Squares must not overflow.
    return (scaled - scaled.mean()) / (scaled.std() or 1.0)


def orthonormal(columns: np.ndarray) -> np.ndarray:
    """Columns of length 1 at right angles that span the same space."""
    if not columns.size:
        return columns
    vectors, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, lengths > 1e-7 * max(lengths[0], 1e-3)]


def covariate_basis(covariates: pd.DataFrame | None, outcome: Outcome) -> np.ndarray:
    """Rows × terms of variance 1: a cubic spline of each number, and an indicator of each level.

    The rows must be complete. The more cases there are, the more a curve may bend.
    """
    if covariates is None or not covariates.size:
        return np.empty((len(outcome), 0))
    levels = find_levels(covariates)
    matrix = np.asarray(code_levels(covariates, levels), dtype=float)
    if np.isinf(matrix).any():
        raise Refusal("covariates has an infinite value. Make it missing, or drop that row.")
    cases = len(outcome) - np.bincount(outcome.cases).max()
    cases = min(cases, int(np.sum(getattr(outcome, "event", cases))))
    affordable = min(cases / (CASES_PER_TERM * len(levels)), np.cbrt(cases) + 1)
    count = int(np.clip(affordable, 2, MOST_TERMS))
    terms = [
        term
        for values, known in zip(matrix.T, levels, strict=True)
        for term in (_curve(values, count) if known is None else _indicators(values))
    ]
    columns = np.column_stack([standardised(term) for term in terms])
    return orthonormal(columns) * np.sqrt(len(outcome))


def _curve(values: np.ndarray, count: int) -> list[np.ndarray]:
    scores = normal_scores(values)
    knots = ndtri(np.linspace(0, 1, max(count - 2, 2))[1:-1])
    bends = [np.maximum(scores - knot, 0) ** 3 for knot in knots]
    return [values, scores**2, scores, scores**3, *bends][:count]


def _indicators(codes: np.ndarray) -> list[np.ndarray]:
    commonest = np.argsort(-np.bincount(codes.astype(int)), kind="stable")[:MOST_LEVELS]
    return [1.0 * (codes == level) for level in commonest]


def summing(strata: np.ndarray, dtype: Any = float) -> csr_array:
    """Strata × rows: the matrix that adds up each stratum's rows."""
    return csr_array((np.ones(len(strata), dtype), (strata, np.arange(len(strata)))))


def centre_within(columns: np.ndarray, strata: np.ndarray | None, weights: Any) -> np.ndarray:
    """Rows × columns, less the weighted means of each row's stratum."""
    if strata is None:
        return columns - weights @ columns / max(weights.sum(), 1e-300)
    totals = np.maximum(np.bincount(strata, weights), 1e-300)
    return columns - (summing(strata) @ (columns * weights[:, None]) / totals[:, None])[strata]


def fit_within(
    outcome: Outcome, columns: np.ndarray, strata: np.ndarray | None, weights: Any = 1.0
) -> tuple[LinearFit, np.ndarray]:
    """A linear model with an intercept for each stratum, of an outcome with one score.

    Also returns the columns as they entered. They are centred within strata, so that the
    information allows for the intercepts, however many there are.
    """
    ridge = 0.0 if isinstance(outcome, Number) else WEAK_RIDGE
    if strata is None:
        return fit_linear(outcome, columns, weights, ridge), columns
    fit, intercepts = fit_linear(outcome, columns[:, :0], weights), np.zeros(strata.max() + 1)
    start = np.c_[fit.coefficients, np.zeros((1, columns.shape[1]))]
    for sweep in range(MOST_SWEEPS):
        (residuals,), (curvatures,) = outcome.derivatives(fit.scores, weights)
        gradient = np.bincount(strata, residuals) - ridge * intercepts
        step = gradient / (np.bincount(strata, curvatures) + ridge)
        if sweep and np.abs(step).max() < 1e-3:
            break
        intercepts += np.clip(step, -1.5, 1.5) if ridge else step
        centred = centre_within(columns, strata, curvatures)
        fit = fit_linear(outcome, centred, weights, ridge, intercepts[strata], start)
        start = fit.coefficients
    return fit, centred
