"""Figures on how well a model predicts."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from fuzzysift.report.canvas import (
    BAND,
    BLACK,
    BLUE,
    GREEN,
    GREY,
    VERMILION,
    as_percent,
    density_strip,
    drawing,
    legend,
    line_style,
    short,
)

SQUARE, WIDE = (4.4, 4.1), (9.0, 3.2)
MOST_BANDS = 3


@drawing
def roc(axes: Axes, curves: dict[str, pd.DataFrame], marks: dict[str, tuple[float, float]]) -> None:
    """`marks` are named points of the curve."""
    axes.figure.set_size_inches(SQUARE)  # type: ignore[union-attr]
    entries = {}
    for number, (label, curve) in enumerate(curves.items()):
        (entries[label],) = axes.plot(curve["fpr"], curve["tpr"], **line_style(number))
    (entries["Guessing"],) = axes.plot([0, 1], [0, 1], ":", color=GREY)
    for marker, (label, point) in zip("os^", marks.items(), strict=False):
        (entries[label],) = axes.plot(*point, marker, color=VERMILION, markersize=6)
    axes.set(xlabel="False positive rate (100% − specificity)", ylabel="Sensitivity")
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    as_percent(axes.xaxis, axes.yaxis)
    legend(axes, entries, columns=2)


@drawing
def calibration(axes: Axes, curves: dict[str, pd.DataFrame], risks: pd.DataFrame) -> None:
    """One class's curve stands over the histogram of its `risks`."""
    axes.figure.set_size_inches(SQUARE)  # type: ignore[union-attr]
    entries: dict[str, Any] = {}
    for number, (label, curve) in enumerate(curves.items()):
        style = line_style(number)
        (entries[label],) = axes.plot(curve["predicted"], curve["estimate"], **style)
        if len(curves) <= MOST_BANDS:
            band = curve["predicted"], curve["low"], curve["high"]
            axes.fill_between(*band, color=style["color"], **BAND)
    (entries["Perfect calibration"],) = axes.plot([0, 1], [0, 1], ":", color=GREY)
    reach = max(curve[["predicted", "estimate"]].to_numpy().max() for curve in curves.values())
    top = min(1.0, max(1.15 * reach, 0.05))
    axes.set(xlabel="Predicted probability", ylabel="Observed share", xlim=(0, top), ylim=(0, top))
    if len(curves) == 1:
        counts, edges = risks["events"] + risks["others"], np.append(risks["low"], 1)
        entries["Where the rows lie"] = density_strip(axes, counts.to_numpy(), edges)
        axes.set_yticks([y for y in axes.get_xticks() if 0 <= y <= top + 1e-9])
    as_percent(axes.xaxis, axes.yaxis)
    legend(axes, entries, columns=2)


@drawing
def decision_curve(axes: Axes, curve: pd.DataFrame, covariates: str) -> None:
    axes.figure.set_size_inches(WIDE)  # type: ignore[union-attr]
    at, entries = curve["threshold"], {}
    (entries["The model"],) = axes.plot(at, 100 * curve["estimate"], color=BLUE)
    axes.fill_between(at, 100 * curve["low"], 100 * curve["high"], color=BLUE, **BAND)
    if curve["covariates"].notna().any():
        label = f"{short(covariates, 22)} alone"
        (entries[label],) = axes.plot(at, 100 * curve["covariates"], "--", color=GREEN)
    (entries["Act on all"],) = axes.plot(at, 100 * curve["treat_all"], "-.", color=VERMILION)
    entries["Act on none"] = axes.axhline(0, color=BLACK, linewidth=0.8)
    top = max(100 * curve[["estimate", "high", "treat_all"]].max().max(), 0.1)
    axes.set(xlabel="Threshold", ylabel="Net benefit per 100 rows")
    axes.set(xlim=(0, at.max()), ylim=(-0.15 * top, 1.05 * top))
    as_percent(axes.xaxis)
    legend(axes, entries, columns=4)


@drawing
def forest(
    axes: Axes, levels: pd.DataFrame, title: str, lines: dict[str, float], span: tuple[float, float]
) -> None:
    """Each level's estimate and interval, with named upright `lines`. Arrows run past `span`."""
    axes.figure.set_figheight(1.25 + 0.22 * len(levels))  # type: ignore[union-attr]
    places = np.arange(len(levels))
    low, estimate, high = (levels[key].astype(float) for key in ("low", "estimate", "high"))
    axes.hlines(places, low.clip(*span), high.clip(*span), color=BLUE)
    areas = 10 + 50 * levels["rows"] / levels["rows"].max()
    axes.scatter(estimate.where(estimate.between(*span)), places, areas, BLUE, marker="s")
    for end, marker, beyond in ((span[0], "<", low < span[0]), (span[1], ">", high > span[1])):
        axes.plot(np.full(beyond.sum(), end), places[beyond], marker, color=BLUE)
    entries = {
        label: axes.axvline(value, color=GREY, linestyle=dashes, linewidth=1)
        for dashes, (label, value) in zip(("--", ":"), lines.items(), strict=False)
    }
    axes.set_yticks(places, [short(level, 22) for level in levels["level"]])
    axes.set(xlabel=title, ylabel=short(levels["column"].iloc[0], min(8 + 3 * len(levels), 30)))
    axes.set_ylim(len(levels) - 0.4, -0.6)
    legend(axes, entries, columns=2)
