"""Telling whether one column carries most of a model."""

from collections.abc import Sequence

import numpy as np


def dominant_column(names: Sequence[str], importances: Sequence[np.ndarray]) -> str | None:
    """The column with over half of the variance of the contributions, on average over the fits.

    `importances` are each fit's `feature_importances_`, which are spreads on its training rows.
    No held-out score is consulted, so the loss without the column is not a selected extreme.
    """
    if len(names) < 2:
        return None
    variances = np.square(importances)
    totals = variances.sum(axis=1, keepdims=True)
    shares = (variances / np.where(totals > 0, totals, 1)).mean(axis=0)
    return names[int(shares.argmax())] if shares.max() > 0.5 else None
