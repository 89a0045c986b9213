"""Fitting the parts of the model and blending them by their held-out scores."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import nnls

from fuzzysift.boost.bins import BinnedInputs
from fuzzysift.boost.boosted import BoostSettings, Runs, fit_boosted
from fuzzysift.boost.constants import (
    BLEND_STEPS,
    BLEND_TOLERANCE,
    BROAD_DEPTH,
    BROAD_TERMS,
    EVEN_WEIGHTS,
    PATIENCE,
    REFERENCE_ROWS,
    RIDGE_ROWS,
    SORTED_ROWS,
    UNIT_SUM,
)
from fuzzysift.boost.inputs import Encoding, encode
from fuzzysift.boost.layouts import Outline, broad_interactions, curves, lines
from fuzzysift.boost.loss import Loss
from fuzzysift.boost.model import AdditiveModel, RuleCells
from fuzzysift.boost.problem import Part, Problem, arrange_rows
from fuzzysift.boost.ridge import fit_ridge
from fuzzysift.boost.rule_cells import measure_rules
from fuzzysift.boost.screening import screen_interactions
from fuzzysift.boost.terms import BLOCK, Terms, from_blocks
from fuzzysift.boost.wide import fit_exactly, wide_views
from fuzzysift.core.columns import Levels
from fuzzysift.core.compiled import one_blas_thread

PARTS = ("lines", "curves", "boosted", "broad interactions")


class HeldOutRows(NamedTuple):
    """Training rows, or a sample of them, with the scores of the folds that left each out."""

    outcome: Any
    scores: np.ndarray
    weights: np.ndarray
    measure_rules: Callable[[], RuleCells] | None = None


class BlendTraining:
    """One fit. The cheap parts come first, so that a costly one can give up when far behind."""

    def __init__(
        self,
        matrix: np.ndarray,
        levels: Levels,
        loss: Loss,
        weights: np.ndarray,
        groups: Any,
        settings: BoostSettings,
    ) -> None:
        rows, weights, units, folds = arrange_rows(
            matrix, loss.outcome, weights, groups, settings.rng
        )
        matrix, loss = matrix[rows], loss.take(rows)
        self.columns = np.sort(np.ascontiguousarray(matrix[:SORTED_ROWS].T), axis=1)
        self.encoding = Encoding.learn(matrix, self.columns, levels)
        inputs, baseline = encode(matrix, self.encoding), loss.outcome.baseline(weights)
        n_folds = int(folds.max()) + 1
        self.problem = Problem(
            inputs, loss, weights, units, folds, n_folds, baseline.astype(np.float32)
        )
        self.parts: dict[str, Part] = {}
        # BLAS may sum in another order on more threads.
        with one_blas_thread():
            self._fit_parts(settings)
            held_out = np.array([part.held_out for part in self.parts.values()])
            self.shares = blend(self.sample, held_out)
            self.held_out = np.tensordot(self.shares, held_out, 1)

    def _fit_parts(self, settings: BoostSettings) -> None:
        problem, parts = self.problem, self.parts
        sampled = from_blocks(problem.inputs[: SORTED_ROWS // BLOCK], self.columns.shape[1])
        ordered = np.ascontiguousarray(np.sort(sampled))
        n_bins = int(np.clip(max(1.5 * np.sqrt(problem.n_rows), problem.n_rows / 24), 16, 255))
        bins = BinnedInputs.learn(problem.inputs, ordered, self.encoding, n_bins)
        outline = Outline.of(ordered, self.encoding)
        rows, sample = problem.sample(RIDGE_ROWS, settings.rng)

        def rival() -> float:
            return min(part.left for part in parts.values())

        views = wide_views(sample, outline, self.encoding.unit)
        parts |= {name: fit_exactly(sample, view) for name, view in views.items()}
        if not views:
            parts["lines"] = fit_ridge(sample, lines(outline), PATIENCE["lines"])
        # Among more columns than the broad terms have axes, these two parts only dilute the others.
        flexible = not views or len(outline.numeric) <= BROAD_TERMS * BROAD_DEPTH
        if flexible and (layout := curves(outline, len(rows))):
            parts["curves"] = fit_ridge(sample, layout, PATIENCE["curves"])
        additive = parts.get("curves", parts["lines"])
        seeds = screen_interactions(sample, bins.codes[:, rows], additive.held_out)
        runs = Runs(problem, bins, seeds, settings)
        boosted, self.opening = fit_boosted(runs, rival())
        self.n_rounds = len(boosted.terms.depths) // runs.count
        if flexible and (layout := broad_interactions(outline, settings.rng)):
            name = "broad interactions"
            parts[name] = fit_ridge(sample, layout, PATIENCE[name], min(rival(), boosted.left))
        # The blend needs rows that every part has held out.
        shared = np.flatnonzero(sample.folds < runs.count)
        self.sample = sample.take(shared)
        self.parts = {name: part.on(shared) for name, part in parts.items()}
        self.parts["boosted"] = boosted.on(np.searchsorted(runs.held, rows[shared]))

    def part_weights(self) -> dict[str, float]:
        return dict.fromkeys(PARTS, 0.0) | dict(zip(self.parts, self.shares.tolist(), strict=True))

    def held_out_rows(self) -> HeldOutRows:
        rules = partial(measure_rules, self.sample, self.opening, self.held_out)
        return HeldOutRows(self.sample.loss.outcome, self.held_out, self.sample.weights, rules)

    def model(self) -> AdditiveModel:
        n_scores, parts = len(self.problem.baseline), list(self.parts.values())
        pairs = zip(parts, self.shares, strict=True)
        used = [part.terms.times(share) for part, share in pairs if share > 0]
        terms = Terms.join([Terms.blank(0, 1, n_scores), *used])
        intercept = self.shares @ np.array([part.intercept for part in parts], dtype=float)
        if n_scores > 1:  # Only differences between classes matter.
            terms.components[:] -= terms.components.mean(axis=1, keepdims=True)
            intercept -= intercept.mean()
        sampled = self.columns.shape[1]
        kept = min(sampled, REFERENCE_ROWS)
        evenly = ((np.arange(kept) + 0.5) * sampled / kept).astype(int)
        quantiles = np.ascontiguousarray(self.columns[:, evenly].T)
        return AdditiveModel(self.encoding, terms, intercept, quantiles, RuleCells.none(n_scores))


def blend(problem: Problem, held_out: np.ndarray) -> np.ndarray:
    """The weights, none negative, with the lowest held-out loss. Their sum calibrates."""
    outcome, flat = problem.loss.outcome, held_out.astype(float)
    if (
        held_out.shape[1] > 1
    ):  # Against the likeliest class, the diagonal curvature is near the true one.
        likeliest = flat.mean(axis=0).argmax(axis=0)
        flat -= np.take_along_axis(flat, likeliest[None, None], axis=1)
    flat = flat.reshape(len(flat), -1)
    weights = problem.weights / (outcome.dispersion(held_out.mean(axis=0), problem.weights) + 1e-9)

    count = len(flat)
    penalty = 2 * EVEN_WEIGHTS * (np.eye(count) - 1 / count) + 2 * UNIT_SUM

    def objective(shares: np.ndarray) -> float:
        scores = (shares @ flat).reshape(held_out.shape[1:])
        return (
            outcome.losses(scores, weights) @ weights
            + (shares - even) @ penalty @ (shares - even) / 2
        )

    shares = even = np.full(count, 1 / count)
    value = objective(shares)
    for _ in range(
        BLEND_STEPS
    ):  # Newton's method, each step a least-squares fit without negatives.
        scores = (shares @ flat).reshape(held_out.shape[1:])
        residuals, curvatures = outcome.derivatives(scores, weights)
        hessian = (flat * curvatures.ravel()) @ flat.T + penalty
        descent = flat @ residuals.ravel() - penalty @ (shares - even)
        root = np.linalg.cholesky(hessian + 1e-10 * np.diag(hessian.diagonal()))
        step = nnls(root.T, root.T @ shares + np.linalg.solve(root, descent))[0] - shares
        while (trial := objective(shares + step)) > value and step @ descent > BLEND_TOLERANCE:
            step /= 2
        shares, value = shares + step, trial
        if step @ descent <= BLEND_TOLERANCE:
            break
    return shares
