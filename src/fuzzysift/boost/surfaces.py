"""An effect of one or two features, tabulated in the features' own units."""

from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.boost.effects import Effects, TermEffect
from fuzzysift.boost.inputs import LEVEL, encode
from fuzzysift.boost.model import AdditiveModel
from fuzzysift.core.columns import Levels
from fuzzysift.core.outcome import Outcome
from fuzzysift.core.partition import memberships

CURVE_POINTS, SURFACE_POINTS, SHOWN_LEVELS = 200, 40, 30
BAND_NODES = 1.5  # Times the fourth root of the rows.
BAND_RIVALS = 10  # The strongest other terms, which could take a share of the effect.
BAND_ROWS = 20_000
WIDEST_ERROR = 3.0  # The standard error where no row says anything, in units of the noise.


def _axis(
    model: AdditiveModel, column: int, known: list[Any] | None, points: int
) -> tuple[np.ndarray, np.ndarray]:
    """Coded values along an axis, and what to show for each. A gap comes last, if any was seen."""
    seen = model.quantiles[:, column]
    if known:
        ranks = model.encoding.level_codes[model.encoding.first_level[column] :][: len(known)]
        coded: np.ndarray = np.sort(np.argsort(ranks, kind="stable")[:SHOWN_LEVELS])
        shown = np.array([str(known[code]) for code in coded], dtype=object)
    else:
        coded = np.unique(seen[~np.isnan(seen)]) if not np.isnan(seen).all() else np.zeros(1)
        if len(coded) > points / 4:
            # Even steps, and quantiles for detail where the rows are.
            dense = np.quantile(coded, np.linspace(0.005, 0.995, points // 2), method="nearest")
            coded = np.union1d(dense, np.linspace(dense[0], dense[-1], points // 2))
        shown = coded
    if np.isnan(seen).any() or np.count_nonzero(model.encoding.columns == column) > 1:
        return np.append(coded, np.nan), np.append(shown, np.nan)
    return coded.astype(float), shown


def tabulate(
    model: AdditiveModel, effect: TermEffect, levels: Levels, classes: np.ndarray | None
) -> tuple[pd.DataFrame, np.ndarray]:
    """The table of `term_surface`, and its coded x. Two classes show only the second."""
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
    named = [{}] if classes is None else [{"class": one} for one in classes[-scores.shape[1] :]]
    frames = [
        pd.DataFrame({**shown, **name, "score": score, "missing": np.isnan(matrix).any(axis=1)})
        for name, score in zip(named, scores.T, strict=True)
    ]
    return pd.concat(frames, ignore_index=True), axes[0][0]


def add_band(
    surface: pd.DataFrame,
    coded: np.ndarray,
    effects: Effects,
    effect: TermEffect,
    matrix: np.ndarray,
    outcome: Outcome,
    units: np.ndarray,
) -> pd.DataFrame:
    """A pointwise 95% band: the sampling error of the feature's F-transform, beside its rivals.

    The model shrinks its curve, so the band also takes in the curve that the transform of the
    residuals would correct it to. The rows of one unit together count as one row.
    """
    model, [column] = effects.model, effect.columns
    step = -(-len(matrix) // BAND_ROWS)
    weights, matrix = step / np.bincount(units)[units][::step], np.ascontiguousarray(matrix[::step])
    outcome, values = outcome.take(np.arange(0, len(units), step)), matrix[:, column]
    nodes = coded[~np.isnan(coded)]
    if model.encoding.kinds[column] != LEVEL and not np.isnan(values).all():
        shares = np.linspace(0.005, 0.995, int(BAND_NODES * weights.sum() ** 0.25) + 1)
        nodes = np.unique(np.nanquantile(values, shares, method="nearest"))
    own, grid = (
        np.column_stack([memberships(nodes, np.ascontiguousarray(at)), np.isnan(at)])
        for at in (values, coded)
    )
    inputs, scores = encode(matrix, model.encoding), model.scores(matrix)
    others = [other for other in effects.named.values() if column not in other.columns]
    rivals = [other.at(inputs, len(matrix)) for other in others[:BAND_RIVALS]]
    errors, shifts, centred = [], [], grid - own.mean(axis=0)
    residuals, curvatures = outcome.derivatives(scores, weights)
    for score, curvature in enumerate(curvatures):
        design = np.column_stack([own, *(rival[:, score] for rival in rivals)])
        information = (design.T * curvature) @ design + np.eye(design.shape[1]) / WIDEST_ERROR**2
        spread = centred @ np.linalg.inv(information)[: own.shape[1]]
        errors.append(np.sqrt((spread[:, : own.shape[1]] * centred).sum(axis=1)))
        shifts.append(spread @ (residuals[score] @ design))
    margin = 1.96 * np.sqrt(outcome.dispersion(scores, weights)) * np.concatenate(errors)
    shift, curve = np.concatenate(shifts), surface["score"]
    return surface.assign(
        low=curve + np.minimum(shift, 0) - margin, high=curve + np.maximum(shift, 0) + margin
    )
