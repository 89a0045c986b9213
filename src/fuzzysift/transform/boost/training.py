"""Fitting the four parts of the model and blending them by their held-out scores."""

from functools import cache
from typing import Any

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import ThreadpoolController

from fuzzysift.columns import Levels
from fuzzysift.transform.boost import layouts
from fuzzysift.transform.boost.bins import Bins
from fuzzysift.transform.boost.boosted import fit_boosted
from fuzzysift.transform.boost.inputs import Encoding, encode
from fuzzysift.transform.boost.joint import fit_jointly
from fuzzysift.transform.boost.loss import log_probabilities
from fuzzysift.transform.boost.model import Model
from fuzzysift.transform.boost.problem import Part, Problem, arrange_rows, class_prior
from fuzzysift.transform.boost.rules import measure_rules
from fuzzysift.transform.boost.terms import BLOCK, Terms, from_blocks

SORTED_BLOCKS = 400  # Quantiles come from this many blocks of rows.
JOINT_BLOCKS = 64  # The jointly fitted parts and the blend see this many.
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
    table: tuple[np.ndarray, Levels],
    labels: np.ndarray,
    n_classes: int,
    weights: np.ndarray,
    groups: Any,
    rate: float,
    max_rounds: int,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> Model:
    matrix, levels = table
    rows, weights, folds = arrange_rows(matrix, labels, weights, groups, rng)
    matrix, labels = matrix[rows], labels[rows]
    sampled = min(len(rows), SORTED_BLOCKS * BLOCK)
    columns = np.sort(np.ascontiguousarray(matrix[:sampled].T), axis=1)
    encoding = Encoding.learn(matrix, columns, levels)
    evenly = (np.arange(min(sampled, REFERENCE_ROWS)) + 0.5) / min(sampled, REFERENCE_ROWS)
    quantiles = np.ascontiguousarray(columns[:, (evenly * sampled).astype(int)].T)
    prior = class_prior(labels, weights, n_classes)
    problem = Problem(encode(matrix, encoding), labels, weights, folds, prior)
    ordered = np.ascontiguousarray(np.sort(from_blocks(problem.inputs[:SORTED_BLOCKS], sampled)))
    n_bins = int(np.clip(1.5 * np.sqrt(len(rows)), 16, 255))
    bins = Bins.learn(problem.inputs, ordered, encoding, n_bins)
    sample = problem.head(JOINT_BLOCKS)
    # BLAS may sum in another order on more threads.
    with _thread_pools().limit(limits=1, user_api="blas"):
        outline = layouts.Outline.of(ordered, encoding)
        parts, opening = _fit_parts(problem, bins, outline, rate, max_rounds, rng, n_jobs)
        held_out = np.array([part.held_out[:, : len(sample.labels)] for part in parts])
        shares = blend(sample, held_out)
        rules = measure_rules(sample, opening, np.tensordot(shares, held_out, 1))
    kept = [part.terms.times(share) for part, share in zip(parts, shares, strict=True) if share > 0]
    terms = Terms.join([Terms.blank(0, 1, len(prior)), *kept])
    intercept = shares @ np.array([part.intercept for part in parts], dtype=float)
    if len(prior) > 1:  # Only differences between classes matter.
        terms.components[:] -= terms.components.mean(axis=1, keepdims=True)
        intercept -= intercept.mean()
    return Model(encoding, terms, intercept, quantiles, rules)


def _fit_parts(
    problem: Problem,
    bins: Bins,
    outline: layouts.Outline,
    rate: float,
    max_rounds: int,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> tuple[list[Part], Terms]:
    """The cheap parts come first, so that a costly one can give up when it is far behind."""
    sample = problem.head(JOINT_BLOCKS)
    # Lines get long patience: in spectra the signal shows only under a very weak penalty.
    parts = [fit_jointly(sample, layouts.lines(outline), patience=20)]

    def rival() -> float:
        return min(sample.loss(part.held_out[:, : len(sample.labels)]) for part in parts)

    if curves := layouts.curves(outline, len(sample.labels)):
        parts.append(fit_jointly(sample, curves, patience=4))
    boosted, opening = fit_boosted(problem, bins, rate, max_rounds, rival(), rng, n_jobs)
    parts.append(boosted)
    if broad := layouts.broad_interactions(outline, rng):
        parts.append(fit_jointly(sample, broad, patience=3, rival=rival()))
    return parts, opening
