"""The parts for wide tables, such as spectra and omics: exact ridge fits in the space of the rows.

With about as many columns as rows, five folds choose a penalty poorly. One eigendecomposition
gives every unit's left-out error at every penalty, and the fit on all rows.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from fuzzysift.boost.constants import (
    DERIVATIVES,
    EXACT_PENALTIES,
    LARGEST_UNIT,
    MOST_SIDE,
    ROWS_PER_COLUMN,
    SCORE_NODES,
    SPECTRUM_CORRELATION,
    WIDE_COLUMNS,
)
from fuzzysift.boost.layouts import Outline, lines
from fuzzysift.boost.problem import Part, Problem
from fuzzysift.boost.terms import Sets, Terms, cell_table, from_blocks

VALUES_AT_ONCE = 2**23


class View(NamedTuple):
    """Features that are sums of ramps."""

    ramps: Sets
    mixing: sparse.csr_array  # Features × ramps.


def wide_views(problem: Problem, outline: Outline, units: np.ndarray) -> dict[str, View]:
    """The views to fit, by name, or none if the table is not wide. `units` are the inputs' own."""
    width, sizes = len(outline.numeric), np.bincount(problem.units)
    if (
        width < max(WIDE_COLUMNS, np.count_nonzero(sizes) / ROWS_PER_COLUMN)
        or min(width, problem.n_rows) > MOST_SIDE
        or sizes @ sizes > LARGEST_UNIT * problem.n_rows
    ):
        return {}
    if not _is_spectrum(problem, outline):
        ramps = lines(outline).sets
        plain = View(ramps, sparse.eye_array(len(ramps.inputs), dtype=np.float32, format="csr"))
        return {"lines": plain, "normal scores": normal_scores(outline)}
    views = {"lines": filtered(outline, units, 0.3, 0), "normal scores": normal_scores(outline)}
    return views | {name: filtered(outline, units, *how) for name, how in DERIVATIVES.items()}


def _is_spectrum(problem: Problem, outline: Outline) -> bool:
    """Whether most columns nearly repeat their neighbour."""
    columns = from_blocks(problem.inputs[:2], min(problem.n_rows, 256))[outline.numeric]
    columns = columns - columns.mean(axis=1, keepdims=True, dtype=float)
    columns /= np.linalg.norm(columns, axis=1, keepdims=True) + 1e-30
    return bool(np.median((columns[1:] * columns[:-1]).sum(axis=1)) > SPECTRUM_CORRELATION)


def normal_scores(outline: Outline) -> View:
    """Each input's normal score, as a curve through its quantiles. It acts as a logarithm would."""
    numeric = outline.numeric
    places = (np.array(SCORE_NODES) * (outline.ordered.shape[1] - 1)).round().astype(int)
    nodes = outline.ordered[numeric][:, places]
    nodes = np.clip(nodes, outline.least[numeric, None], outline.most[numeric, None])
    which, piece = np.nonzero(np.diff(nodes, axis=1) > 0)
    ramps = Sets.ramps(numeric[which], nodes[which, piece], nodes[which, piece + 1])
    rises = np.diff(ndtri(SCORE_NODES))[piece].astype(np.float32)
    shape = len(numeric), len(which)
    return View(ramps, sparse.csr_array((rises, (which, np.arange(len(which)))), shape))


def filtered(outline: Outline, units: np.ndarray, width: float, order: int) -> View:
    """The spectrum smoothed over about `width` points, or its first or second derivative."""
    numeric = outline.numeric
    least, most = outline.least[numeric], outline.most[numeric]
    ramps = Sets.ramps(numeric, 2 * least - most, 2 * most - least)
    steps = np.arange(-int(3 * width), int(3 * width) + 1)
    bell = np.exp(-((steps / width) ** 2) / 2)
    weights = bell * [1, steps, steps**2 - bell @ steps**2 / bell.sum()][order]
    shape = len(numeric) - len(steps) + 1, len(numeric)
    band = sparse.diags_array(list(weights), offsets=list(steps - steps[0]), shape=shape)
    spans = (ramps.high - ramps.low) * units[numeric]
    return View(ramps, (band.tocsr() * (spans / spans.max())).tocsr().astype(np.float32))


def fit_exactly(problem: Problem, view: View) -> Part:
    """Ridge least squares on the baseline's residuals, rescaled to scores by the left-out fits."""
    outcome, weights, rows = problem.loss.outcome, problem.weights.astype(float), problem.n_rows
    shares = weights / weights.sum()
    features = _features(problem, view)
    means = features @ shares
    features -= means[:, None]
    features *= np.sqrt(shares)
    spreads = np.sqrt(np.einsum("fr,fr->f", features, features) * len(features))
    scales = np.where(spreads > 1e-6, 1 / (spreads + 1e-30), 0.0)
    features *= scales[:, None]
    start = np.tile(problem.baseline[:, None], rows)
    residuals = outcome.derivatives(start, weights)[0] / weights
    residuals -= (residuals @ shares)[:, None]
    values, vectors = _decompose(features)
    fits = list(left_out_fits(values, vectors, residuals, shares, problem.units))
    best = int(np.argmin([((fit - residuals) ** 2).sum(axis=0) @ shares for fit in fits]))
    dual = ((residuals * np.sqrt(shares)) @ vectors / (values + EXACT_PENALTIES[best])) @ vectors.T
    slope = _calibrate(problem, start, fits[best])
    coefficients = slope * (dual @ features.T) * scales
    depths = np.ones(len(view.ramps.inputs), np.int32)
    components = np.zeros((2 * len(depths), len(start)), np.float32)
    components[1::2] = view.mixing.T @ coefficients.T
    intercept = problem.baseline - coefficients @ means
    held_out = start + slope * fits[best]
    left = problem.misfit(held_out) / max(problem.misfit(start), 1e-12)
    return Part(Terms(depths, view.ramps, components), intercept, held_out, left)


def _features(problem: Problem, view: View) -> np.ndarray:
    """Features × rows, from a few ramps at a time."""
    features = np.empty((view.mixing.shape[0], problem.n_rows))
    step = max(VALUES_AT_ONCE // problem.n_rows // len(SCORE_NODES), 1)
    for first in range(0, len(features), step):
        mixing = view.mixing[first : first + step]
        used = np.unique(mixing.indices)
        table = cell_table(problem.inputs, np.ones(len(used), np.int32), view.ramps.take(used))
        features[first : first + step] = (mixing[:, used] @ table)[:, : problem.n_rows]
    return features


def _decompose(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positive eigenvalues of the rows' Gram matrix, and their vectors."""
    wide = len(features) >= features.shape[1]
    values, vectors = np.linalg.eigh(features.T @ features if wide else features @ features.T)
    values, vectors = values[values > 1e-12], vectors[:, values > 1e-12]
    return values, vectors if wide else features.T @ vectors / np.sqrt(values)


def left_out_fits(
    values: np.ndarray,
    vectors: np.ndarray,
    targets: np.ndarray,
    shares: np.ndarray,
    units: np.ndarray,
) -> Iterator[np.ndarray]:
    """For each penalty, each row's fit by a ridge model without its unit, less that model's mean.

    A unit's left-out errors are (I - H)⁻¹ e, with H its block of the hat matrix.
    """
    roots, sizes = np.sqrt(shares), np.bincount(units)
    basis, order = np.column_stack([vectors, roots]), np.argsort(units, kind="stable")
    blocks = [order[sizes[units[order]] == size].reshape(-1, size) for size in set(sizes) - {0}]
    own = np.array([np.bincount(units, shares * column)[units] for column in targets])
    others_mean = -own / (1 - np.bincount(units, shares)[units])
    projected = (targets * roots) @ basis
    for penalty in EXACT_PENALTIES:
        kept = np.append(values / (values + penalty), 1.0)
        errors = (targets * roots - (projected * kept) @ basis.T).T
        for rows in blocks:
            hat = (basis[rows] * kept) @ basis[rows].swapaxes(1, 2)
            errors[rows] = np.linalg.solve((1 + 1e-12) * np.eye(rows.shape[1]) - hat, errors[rows])
        yield targets - errors.T / roots - others_mean


def _calibrate(problem: Problem, start: np.ndarray, fit: np.ndarray) -> float:
    """The slope on the left-out fit with the lowest loss."""
    slopes = 4 / problem.loss.penalty_scale * np.geomspace(0.5, 8, 13)
    return float(min(slopes, key=lambda slope: problem.misfit(start + slope * fit)))
