"""How well predictions rank rows: the ROC curve and its area, and the C-index."""

import numpy as np
import pandas as pd

from fuzzysift.core.survival import concordant_pairs
from fuzzysift.evaluation.intervals import Estimate, average
from fuzzysift.evaluation.predictions import Predictions

# A case that looks just like the other class is ranked anywhere in it. Weighted by the harm that
# they do, such cases lose two thirds of their pairs.
WORST_SHARE_LOST = 2 / 3
ROC_POINTS = 400
FEWEST_IN_A_FOLD = 10


def auc(predictions: Predictions) -> Estimate:
    """The area under the ROC curve. Of several classes, the mean of each against the rest."""
    if predictions.outcome.positive is None:
        present = np.unique(predictions.outcome.codes)
        return average([auc(predictions.against_rest(code)) for code in present])
    events = predictions.events
    if events.all() or not events.any():
        return Estimate.undefined()
    size = min(predictions.size(events), predictions.size(~events))
    sets, weights = _comparable(predictions), predictions.weights * np.ones(len(events))
    return _share_won(predictions, size, *_pairs_won(events, predictions.risks, sets, weights))


def c_index(predictions: Predictions) -> Estimate:
    """Harrell's C. Rows are compared within folds by score or, if those are small, by risk."""
    outcome, sets, scores = predictions.outcome, predictions.splits, predictions.calls
    if predictions.folds > 1 and np.bincount(sets).min() < FEWEST_IN_A_FOLD:
        sets, scores = predictions.repeats, predictions.values[:, 0]
    counts = np.zeros((2, len(outcome)))
    for number in np.unique(sets):
        rows = np.flatnonzero(sets == number)
        counts[:, rows] = concordant_pairs(outcome.take(rows), scores[rows])
    if not counts.any():
        return Estimate.undefined()
    return _share_won(predictions, predictions.size(outcome.event), *counts)


def _share_won(
    predictions: Predictions, size: float, won: np.ndarray, pairs: np.ndarray
) -> Estimate:
    """From the pairs that each row is in, and those of them that are in order."""
    if predictions.is_constant:
        return Estimate(0.5, np.zeros(predictions.shape), max(size, 2), worst=(0, 0), limits=(0, 1))
    area = float(won.sum() / pairs.sum())
    influence = predictions.by_unit(2 * (won - area * pairs) / pairs.sum())  # DeLong's components.
    worst = WORST_SHARE_LOST * area / size, WORST_SHARE_LOST * (1 - area) / size
    return Estimate(area, influence, size, predictions.folds, worst, (0, 1))


def _comparable(predictions: Predictions) -> np.ndarray:
    """Sets within which rows are compared: folds, unless that leaves some of the rarer class out.

    A fold with more events trains on fewer, so comparing across folds lowers the area.
    """
    events, splits = predictions.events, predictions.splits
    rarer = events if 2 * events.sum() <= len(events) else ~events
    opponents = np.bincount(splits, ~rarer)
    return splits if opponents[splits[rarer]].all() else predictions.repeats


def _pairs_won(
    events: np.ndarray, risks: np.ndarray, sets: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each row: its pairs with the other class that are in order (ties half), and all."""
    won, pairs = np.zeros(len(events)), np.zeros(len(events))
    for number in range(sets.max() + 1):
        rows = np.flatnonzero(sets == number)
        mine, ranks = events[rows], np.unique(risks[rows], return_inverse=True)[1]
        cases, others = (np.bincount(ranks, kind * weights[rows]) for kind in (mine, ~mine))
        others_below = others.cumsum() - others / 2
        cases_above = cases.sum() - cases.cumsum() + cases / 2
        won[rows] = np.where(mine, others_below[ranks], cases_above[ranks])
        pairs[rows] = np.where(mine, others.sum(), cases.sum())
    return won * weights, pairs * weights


def roc_curve(predictions: Predictions) -> pd.DataFrame:
    """Points `fpr`, `tpr` of all predictions of two classes together, thinned evenly."""
    events = predictions.events
    ranks = np.unique(-predictions.risks, return_inverse=True)[1]
    fpr, tpr = (
        np.append(0, np.bincount(ranks, of).cumsum() / of.sum())
        for of in (~events * predictions.weights, events * predictions.weights)
    )
    travelled = fpr + tpr
    kept = np.unique(np.searchsorted(travelled, np.linspace(0, travelled[-1], ROC_POINTS)))
    return pd.DataFrame({"fpr": fpr[kept], "tpr": tpr[kept]})
