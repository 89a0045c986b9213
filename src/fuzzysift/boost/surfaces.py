"""An effect of one or two features, tabulated in the features' own units."""

from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.boost.effects import Effect
from fuzzysift.boost.inputs import encode
from fuzzysift.boost.model import Model
from fuzzysift.core.columns import Levels

CURVE_POINTS, SURFACE_POINTS, SHOWN_LEVELS = 200, 40, 30


def _axis(model: Model, column: int, known: list[Any] | None, points: int) -> tuple[Any, Any]:
    """Coded values along an axis, and what to show for each."""
    if known:
        ranks = model.encoding.level_codes[model.encoding.first_level[column] :][: len(known)]
        codes = np.sort(np.argsort(ranks, kind="stable")[:SHOWN_LEVELS])
        return codes, np.array([str(known[code]) for code in codes], dtype=object)
    seen = model.quantiles[:, column]
    values = np.unique(seen[~np.isnan(seen)]) if not np.isnan(seen).all() else np.zeros(1)
    if len(values) > points / 4:
        # Even steps, and quantiles for detail where the rows are.
        shares = np.linspace(0.005, 0.995, points // 2)
        dense = np.quantile(values, shares, method="nearest")
        values = np.union1d(dense, np.linspace(dense[0], dense[-1], points // 2))
    return values, values


def tabulate(model: Model, effect: Effect, levels: Levels, classes: np.ndarray) -> pd.DataFrame:
    """Columns x, y (for two features), class and score. Two classes show only the second."""
    points = CURVE_POINTS if len(effect.columns) == 1 else SURFACE_POINTS
    axes = [_axis(model, column, levels[column], points) for column in effect.columns]
    places = np.indices([len(coded) for coded, _ in axes]).reshape(len(axes), -1)
    matrix = np.zeros((places.shape[1], len(levels)))
    shown = {}
    for name, column, (coded, labels), place in zip(
        "xy", effect.columns, axes, places, strict=False
    ):
        matrix[:, column], shown[name] = coded[place], labels[place]
    scores = effect.at(encode(matrix, model.encoding), len(matrix))
    frames = [
        pd.DataFrame({**shown, "class": label, "score": score})
        for label, score in zip(classes[-scores.shape[1] :], scores.T, strict=True)
    ]
    return pd.concat(frames, ignore_index=True)
