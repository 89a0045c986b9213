"""How well predictions rank the rows of a class above the others: the ROC curve and its area."""

import numpy as np
import pandas as pd

from fuzzysift.evaluation.intervals import Estimate, average
from fuzzysift.evaluation.predictions import Predictions

# A case that looks just like the other class is ranked anywhere in it. Weighted by the harm that
# they do, such cases lose two thirds of their pairs.
WORST_SHARE_LOST = 2 / 3
ROC_POINTS = 400


def auc(predictions: Predictions) -> Estimate:
    """The area under the ROC curve. Of several classes, the mean of each against the rest."""
    if predictions.outcome.positive is None:
        present = np.unique(predictions.outcome.codes)
        return average([auc(predictions.against_rest(code)) for code in present])
    events = predictions.events
    if events.all() or not events.any():
        return Estimate.undefined()
    size = min(predictions.size(events), predictions.size(~events))
    if predictions.is_constant:
        return Estimate(0.5, np.zeros(predictions.shape), max(size, 2), worst=(0, 0), limits=(0, 1))
    won, pairs = _pairs_won(events, predictions.risks, _comparable(predictions))
    total = pairs[events].sum()
    area = float(won[events].sum() / total)
    influence = predictions.by_unit((won - area * pairs) / total)  # DeLong's components.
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
    events: np.ndarray, risks: np.ndarray, sets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each row: its pairs with the other class that are in order (ties half), and all."""
    won, pairs = np.zeros(len(events)), np.zeros(len(events))
    for number in range(sets.max() + 1):
        rows = np.flatnonzero(sets == number)
        mine, ranks = events[rows], np.unique(risks[rows], return_inverse=True)[1]
        cases, others = np.bincount(ranks, mine), np.bincount(ranks, ~mine)
        others_below = others.cumsum() - others / 2
        cases_above = cases.sum() - cases.cumsum() + cases / 2
        won[rows] = np.where(mine, others_below[ranks], cases_above[ranks])
        pairs[rows] = np.where(mine, others.sum(), cases.sum())
    return won, pairs


def roc_curve(predictions: Predictions) -> pd.DataFrame:
    """Points `fpr`, `tpr` of all predictions of two classes together, thinned evenly."""
    events = predictions.events
    ranks = np.unique(-predictions.risks, return_inverse=True)[1]
    fpr, tpr = (
        np.append(0, np.bincount(ranks, of).cumsum() / of.sum()) for of in (~events, events)
    )
    travelled = fpr + tpr
    kept = np.unique(np.searchsorted(travelled, np.linspace(0, travelled[-1], ROC_POINTS)))
    return pd.DataFrame({"fpr": fpr[kept], "tpr": tpr[kept]})
