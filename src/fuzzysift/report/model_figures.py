"""Figures on what the model learned."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from fuzzysift.report.canvas import (
    BAND,
    BLUE,
    COLOURS,
    GREY,
    as_percent,
    density_strip,
    drawing,
    heat_map,
    legend,
    line_style,
    short,
)

MOST_FEATURES, MOST_LEVELS, MOST_CURVES = 12, 12, 3
DENSITY_BINS = 40
MISSING = "missing"


@drawing
def importances(axes: Axes, table: pd.DataFrame) -> None:
    """`importance` is in proportion to a standard deviation."""
    top = table.nlargest(MOST_FEATURES, "importance")[::-1]
    shares = top["importance"] ** 2 / (table["importance"] ** 2).sum()
    axes.barh(range(len(top)), shares, color=BLUE)
    axes.set_yticks(range(len(top)), [short(name, 24) for name in top["feature"]])
    axes.set(xlabel="Share of the terms' variance", ylabel="Feature")
    as_percent(axes.xaxis)


def _leading_curves(points: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """By class, for the classes whose scores the term moves most."""
    moved = points.groupby("class")["score"].std().fillna(0).nlargest(MOST_CURVES).index
    return {str(name): curve for name, curve in points.groupby("class") if name in moved}


def _colours(points: pd.DataFrame, curves: dict[str, pd.DataFrame]) -> dict[str, dict[str, Any]]:
    """A class has the same colour in every term."""
    classes = sorted(set(points["class"].astype(str)))
    return {name: line_style(classes.index(name) % (4 * len(COLOURS))) for name in curves}


@drawing
def term_curve(axes: Axes, points: pd.DataFrame, values: pd.Series, scale: str) -> None:
    """A number's term with its band, over the `values`. A missing value stands to the right."""
    curves, entries = _leading_curves(points), {}
    styles, start, end = _colours(points, curves), points["x"].min(), points["x"].max()
    band = BAND | {"alpha": BAND["alpha"] / len(curves) ** 0.7}  # Bands overlap.
    gaps, step = points["missing"].any(), (end - start) / 50
    for number, (name, rows) in enumerate(curves.items()):
        curve, gap, colour = rows[~rows["missing"]], rows[rows["missing"]], styles[name]["color"]
        (entries[name],) = axes.plot(curve["x"], curve["score"], **styles[name])
        axes.fill_between(curve["x"], curve["low"], curve["high"], color=colour, **band)
        if gaps:
            place = end + step * (8 + number - (len(curves) - 1) / 2)
            axes.vlines(place, gap["low"], gap["high"], color=colour)
            axes.plot(place, gap["score"], "o", color=colour, markersize=5)
    axes.axhline(0, color=GREY, linewidth=0.6)
    # Where rows are few, a band may run off the plot, so that the curve is not pressed flat.
    scores, (bottom, top) = pd.concat(curves.values())["score"], axes.get_ylim()
    room = max(np.ptp(scores), 0.5)
    axes.set_ylim(max(bottom, scores.min() - room), min(top, scores.max() + room))
    axes.set(xlabel=short(values.name), ylabel=scale, xlim=(start - step, end + step))
    density_strip(axes, *_histogram(values[values.between(start, end)].to_numpy()))
    if gaps:
        axes.set_xlim(right=end + 14 * step)
        axes.locator_params(axis="x", nbins=5)
        ticks = [x for x in axes.get_xticks() if start - step <= x <= end - step]
        axes.set_xticks([*ticks, end + 8 * step], [*(f"{x:.10g}" for x in ticks), MISSING])
    if len(curves) > 1:
        legend(axes, entries)


def _histogram(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bins span whole steps of the values, or whole years would make some look twice as full."""
    span = np.ptp(values)
    step = max(np.diff(np.unique(values)).min(), span * 1e-6)
    width = step * np.ceil(span / DENSITY_BINS / step)
    return np.histogram(values, np.arange(values.min() - step / 2, values.max() + width, width))


@drawing
def term_levels(axes: Axes, points: pd.DataFrame, values: pd.Series, scale: str) -> None:
    """The term of a category, or of a number with few values. Each level has its count."""
    curves, entries = _leading_curves(points), {}
    styles, first = _colours(points, curves), next(iter(curves.values()))
    known = values.dropna()
    sizes = (known if values.dtype.kind == "f" else known.astype(str)).value_counts()
    counts = first["x"].map(sizes).fillna(0).mask(first["missing"], values.isna().sum()).to_numpy()
    shown = np.sort(np.argsort(-counts, kind="stable")[:MOST_LEVELS])
    places = np.arange(len(shown))
    for number, (name, rows) in enumerate(curves.items()):
        levels, colour = rows.iloc[shown], styles[name]["color"]
        shifted = places + 0.16 * (number - (len(curves) - 1) / 2)
        axes.hlines(shifted, levels["low"], levels["high"], color=colour)
        (entries[name],) = axes.plot(levels["score"], shifted, "o", color=colour, markersize=5)
    names = [f"{_level(x)} ({n:,.0f})" for x, n in zip(first["x"], counts, strict=True)]
    axes.set_yticks(places, [names[place] for place in shown])
    axes.axvline(0, color=GREY, linewidth=0.6)
    axes.set(xlabel=scale, ylabel=f"{short(values.name, 24)} (rows)", ylim=(len(shown) - 0.5, -0.5))
    if len(curves) > 1:
        legend(axes, entries)


def _level(value: Any, most: int = 18) -> str:
    if pd.isna(value):
        return MISSING
    return (
        short(value, most)
        if isinstance(value, str)
        else f"{value:.4g}"
        if abs(value) < 1e4
        else f"{value:.0f}"
    )


@drawing
def term_surface(axes: Axes, points: pd.DataFrame, names: list[str], scale: str = "") -> None:
    """The class whose score the term moves most. Axes are in steps of the surface's own grid."""
    label = points.groupby("class")["score"].std().idxmax()
    known = points[(points["class"] == label) & ~points["missing"]]
    grid = known.pivot_table(index="y", columns="x", values="score")
    reach = float(grid.abs().max(axis=None)) or 1.0
    image = heat_map(axes, grid, origin="lower", cmap="PuOr_r", vmin=-reach, vmax=reach)
    for axis, values in ((axes.xaxis, grid.columns), (axes.yaxis, grid.index)):
        count = 10 if values.dtype.kind == "O" else 5
        places = np.unique(np.linspace(0, len(values) - 1, count).astype(int))
        axis.set_ticks(places, [_level(value, 14) for value in values[places]])
    if grid.columns.dtype.kind == "O":
        axes.tick_params(axis="x", rotation=60, labelrotation_mode="xtick")
    axes.set(xlabel=short(names[0]), ylabel=short(names[1], 24))
    axes.figure.colorbar(image, label=scale or f"Added for “{short(label, 14)}”", fraction=0.05)
