"""A small linear model of any outcome: logistic, least squares or Cox."""

from typing import Any, NamedTuple

import numpy as np

from fuzzysift.core.outcome import Outcome

MOST_STEPS, MOST_HALVINGS = 50, 20
# Keeps the fit defined where columns repeat, or where only differences of scores matter.
LEAST_RIDGE = 1e-8


class LinearFit(NamedTuple):
    coefficients: np.ndarray  # Score columns × (1 + design columns). The intercept is first.
    information: np.ndarray  # The penalised Hessian, in the order of `coefficients.ravel()`.
    scores: np.ndarray  # Score columns × rows, with any offset.
    loss: float  # Summed over the weighted rows, without the penalty.


def fit_linear(
    outcome: Outcome,
    design: np.ndarray,
    weights: Any = 1.0,
    ridge: Any = 0.0,
    offset: Any = 0.0,
    start: np.ndarray | None = None,
) -> LinearFit:
    """Minimise the summed loss + ½ Σ ridge × coefficient² by Newton's method.

    `design` is rows × columns, without a constant. `ridge` is one number, or one for each column.
    The inverse of the information, times the outcome's dispersion, is the covariance.
    """
    design = np.column_stack([np.ones(len(outcome)), design])
    total = float(np.broadcast_to(weights, len(outcome)).sum())
    penalty = np.append(0.0, np.broadcast_to(ridge, design.shape[1] - 1)) + LEAST_RIDGE
    if start is None:
        start = np.zeros((outcome.n_scores, design.shape[1]))
        start[:, 0] = 0.0 if np.ndim(offset) else outcome.baseline(weights)

    def evaluate(coefficients: np.ndarray) -> tuple[np.ndarray, float, float]:
        scores = coefficients @ design.T + offset
        loss = total * outcome.loss(scores, weights)
        return scores, loss, loss + float((penalty * coefficients**2).sum()) / 2

    coefficients = start
    scores, loss, objective = evaluate(coefficients)
    for _ in range(MOST_STEPS):
        descent = outcome.derivatives(scores, weights)[0] @ design - penalty * coefficients
        information = outcome.information(design, scores, weights)
        diagonal = np.diag_indices_from(information)
        information[diagonal] += np.tile(penalty, len(scores)) + 1e-12 * information[diagonal]
        step = np.linalg.solve(information, descent.ravel()).reshape(descent.shape)
        if (step * descent).sum() <= 1e-11 * (abs(objective) + 1e-3):
            break
        for _ in range(MOST_HALVINGS):
            if (trial := evaluate(coefficients + step))[2] <= objective:
                break
            step /= 2
        else:
            break
        coefficients, (scores, loss, objective) = coefficients + step, trial
    return LinearFit(coefficients, information, scores, loss)
