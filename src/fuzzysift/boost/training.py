"""Fitting the four parts of the model and blending them by their held-out scores."""

from functools import cache
from typing import Any

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import ThreadpoolController

from fuzzysift.boost.bins import Bins
from fuzzysift.boost.boosted import Runs, Settings, fit_boosted
from fuzzysift.boost.inputs import Encoding, encode
from fuzzysift.boost.joint import fit_jointly
from fuzzysift.boost.layouts import Outline, broad_interactions, curves, lines
from fuzzysift.boost.loss import log_probabilities
from fuzzysift.boost.model import Model
from fuzzysift.boost.problem import Part, Problem, arrange_rows, class_prior
from fuzzysift.boost.rules import measure_rules
from fuzzysift.boost.screening import screen_interactions
from fuzzysift.boost.terms import BLOCK, Terms, from_blocks
from fuzzysift.core.columns import Levels

SORTED_BLOCKS = 400  # Quantiles come from this many blocks of rows.
JOINT_ROWS = 8192  # The jointly fitted parts and the blend see this many.
REFERENCE_ROWS = 256
# Penalties that hold the parts' weights near each other, and their sum near 1.
EVEN_WEIGHTS, UNIT_SUM = 2.0, 2.0


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def blend(problem: Problem, held_out: np.ndarray) -> np.ndarray:
    """The weights, none negative, with the lowest held-out log loss. Their sum calibrates."""
    targets, flat = problem.targets, held_out.reshape(len(held_out), -1).astype(float)
    own = problem.labels, np.arange(len(problem.labels))

    def objective(shares: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_probabilities((shares @ flat).reshape(targets.shape))
        errors = (np.exp(logs[-len(targets) :]) - targets) * problem.weights
        uneven, excess = shares - shares.mean(), shares.sum() - 1
        value = EVEN_WEIGHTS * uneven @ uneven + UNIT_SUM * excess**2 - logs[own] @ problem.weights
        return value, flat @ errors.ravel() + 2 * (EVEN_WEIGHTS * uneven + UNIT_SUM * excess)

    even = np.full(len(flat), 1 / len(flat))
    return minimize(objective, even, jac=True, bounds=[(0, 5)] * len(flat), tol=1e-5).x


def train(
    matrix: np.ndarray,
    levels: Levels,
    labels: np.ndarray,
    n_classes: int,
    weights: np.ndarray,
    groups: Any,
    settings: Settings,
) -> Model:
    rows, weights, folds = arrange_rows(matrix, labels, weights, groups, settings.rng)
    matrix, labels = matrix[rows], labels[rows]
    columns = np.sort(np.ascontiguousarray(matrix[: SORTED_BLOCKS * BLOCK].T), axis=1)
    encoding = Encoding.learn(matrix, columns, levels)
    sampled, kept = columns.shape[1], min(columns.shape[1], REFERENCE_ROWS)
    evenly = ((np.arange(kept) + 0.5) * sampled / kept).astype(int)
    inputs, prior = encode(matrix, encoding), class_prior(labels, weights, n_classes)
    problem = Problem(inputs, labels, weights, folds, int(folds.max()) + 1, prior)
    ordered = np.ascontiguousarray(np.sort(from_blocks(inputs[:SORTED_BLOCKS], sampled)))
    n_bins = int(np.clip(max(1.5 * np.sqrt(len(rows)), len(rows) / 24), 16, 255))
    bins = Bins.learn(inputs, ordered, encoding, n_bins)
    # BLAS may sum in another order on more threads.
    with _thread_pools().limit(limits=1, user_api="blas"):
        sample, parts, opening = _fit_parts(problem, bins, Outline.of(ordered, encoding), settings)
        held_out = np.array([part.held_out for part in parts])
        shares = blend(sample, held_out)
        rules = measure_rules(sample, opening, np.tensordot(shares, held_out, 1))
    used = [part.terms.times(share) for part, share in zip(parts, shares, strict=True) if share > 0]
    terms = Terms.join([Terms.blank(0, 1, len(prior)), *used])
    intercept = shares @ np.array([part.intercept for part in parts], dtype=float)
    if len(prior) > 1:  # Only differences between classes matter.
        terms.components[:] -= terms.components.mean(axis=1, keepdims=True)
        intercept -= intercept.mean()
    return Model(encoding, terms, intercept, np.ascontiguousarray(columns[:, evenly].T), rules)


def _fit_parts(
    problem: Problem, bins: Bins, outline: Outline, settings: Settings
) -> tuple[Problem, list[Part], Terms]:
    """Return a sample of the rows, the parts with their scores on it, and the opening terms.

    The cheap parts come first, so that a costly one can give up when it is far behind.
    """
    rows, sample = problem.sample(JOINT_ROWS, settings.rng)
    # Lines get long patience: in spectra the signal shows only under a very weak penalty.
    parts = [fit_jointly(sample, lines(outline), patience=20)]
    if layout := curves(outline, len(rows)):
        parts.append(fit_jointly(sample, layout, patience=4))

    def rival() -> float:
        return min(sample.loss(part.held_out) for part in parts)

    seeds = screen_interactions(sample, bins.codes[:, rows], parts[-1].held_out)
    boosted, opening = fit_boosted(Runs(problem, bins, seeds, settings), rival())
    parts.append(boosted._replace(held_out=boosted.held_out[:, rows]))
    if layout := broad_interactions(outline, settings.rng):
        parts.append(fit_jointly(sample, layout, patience=3, rival=rival()))
    return sample, parts, opening
