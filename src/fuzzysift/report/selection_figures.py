"""Figures on the steps of selection."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from fuzzysift.core.partition import memberships as triangular
from fuzzysift.report.canvas import (
    BLACK,
    BLUE,
    COLOURS,
    GREY,
    ORANGE,
    VERMILION,
    drawing,
    heat_map,
    legend,
    line_style,
    short,
)
from fuzzysift.tables.spectra import runs_of

MOST_PIXELS = 400
TINT: dict[str, Any] = {"alpha": 0.18, "linewidth": 0, "zorder": 0}
SHADE: dict[str, Any] = {"color": ORANGE, "alpha": 0.25, "linewidth": 0}


@drawing
def memberships(
    axes: Axes, values: pd.Series, labels: pd.Series, variables: pd.DataFrame, ranges: pd.DataFrame
) -> None:
    """One scale's memberships over the class histograms. `variables` says which were `kept`."""
    span = values.min(), values.max()
    entries: dict[str, Any] = {}
    for colour, (name, own) in zip(COLOURS, values.groupby(labels), strict=False):
        counts, edges = np.histogram(own.dropna(), bins=24, range=span)
        shares = counts / max(counts.sum(), 1)
        entries[str(name)] = axes.stairs(shares, edges, color=colour, linewidth=1.4)
    for found in ranges.itertuples():
        ends = max(found.low, span[0]), min(found.high, span[1])
        axes.axvspan(*ends, color=GREY, **TINT)
        entries["Relevant range"] = Patch(color=GREY, **TINT)
    variables = variables.dropna(subset="peak")
    scale = variables[variables["scale"] == variables.groupby("scale")["kept"].sum().idxmax()]
    peaks = scale["peak"].to_numpy(dtype=float, copy=True)
    corners = np.array([span[0], *peaks, span[1]], dtype=float)
    degrees = axes.twinx()
    for curve, kept in zip(triangular(peaks, corners).T, scale["kept"], strict=True):
        label, colour, width = ("Kept set", BLACK, 0.9) if kept else ("Other set", GREY, 0.4)
        (entries[label],) = degrees.plot(corners, curve, color=colour, linewidth=width)
    degrees.set(ylabel="Membership", ylim=(0, 1.03))
    axes.set(xlabel=short(values.name), ylabel="Share of the class")
    legend(axes, entries)


@drawing
def importance(axes: Axes, verdicts: pd.DataFrame, most: int = 18) -> None:
    top = verdicts.nlargest(most, "importance")[::-1]
    places = np.arange(len(top))
    axes.hlines(places, top["importance_low"], top["importance_high"], color=GREY, linewidth=1)
    entries: dict[str, Any] = {}
    for label, rows, style in (("Kept", top["kept"], "o"), ("Not kept", ~top["kept"], "x")):
        colour = BLUE if label == "Kept" else VERMILION
        (entries[label],) = axes.plot(top["importance"][rows], places[rows], style, color=colour)
    entries["Best shadow"] = axes.axvline(verdicts["shadow"].median(), color=BLACK, linestyle="--")
    axes.set_yticks(places, [short(name, 26) for name in top["variable"]], fontsize=7)
    axes.set(xlabel="Importance", ylabel="Linguistic variable")
    legend(axes, entries)


@drawing
def binary_table(axes: Axes, binary: pd.DataFrame, labels: pd.Series) -> None:
    """Rows sorted by class, and the features that have a relevant value."""
    relevant = binary.loc[:, binary.any()]
    order = np.argsort(labels.to_numpy(), kind="stable")
    order = order[:: len(order) // MOST_PIXELS + 1]
    relevant = relevant.iloc[order, :: relevant.shape[1] // MOST_PIXELS + 1]
    colours = ListedColormap(["#eeeeee", BLUE])
    heat_map(axes, relevant.to_numpy(dtype=np.uint8), cmap=colours, vmin=0, vmax=1)
    step = relevant.shape[1] // 26 + 1
    names = [short(name, 16) for name in relevant.columns[::step]]
    axes.set_xticks(range(0, relevant.shape[1], step), names, rotation=90, fontsize=7)
    classes, starts, sizes = np.unique(
        labels.to_numpy()[order], return_index=True, return_counts=True
    )
    axes.hlines(starts[1:] - 0.5, -0.5, relevant.shape[1] - 0.5, color=BLACK, linewidth=0.6)
    roomy = sizes > len(order) / 12
    axes.set_yticks((starts + sizes / 2)[roomy], [short(name, 14) for name in classes[roomy]])
    axes.set(xlabel="Feature", ylabel="Rows by outcome")
    legend(axes, {"In a relevant range": Patch(color=BLUE), "Outside": Patch(color="#eeeeee")})


@drawing
def range_map(axes: Axes, features: pd.DataFrame, kept: pd.DataFrame) -> None:
    """The support of each kept variable, on its feature's range."""
    names = list(kept["feature"].unique())
    low, width = features[names].min(), features[names].max() - features[names].min()
    for variable in kept.itertuples():
        name = variable.feature
        ends = (np.array([variable.low, variable.high]) - low[name]) / width[name]
        axes.bar(names.index(name), np.ptp(ends), bottom=ends[0], color=BLUE)
    axes.set_xticks(range(len(names)), names, rotation=90, fontsize=7)
    axes.set(xlabel="Feature", ylabel="Place in the feature's range", ylim=(0, 1))


@drawing
def spectra(
    axes: Axes, features: pd.DataFrame, labels: pd.Series, axis: np.ndarray, selected: np.ndarray
) -> None:
    entries: dict[str, Any] = {}
    means = features.groupby(labels.to_numpy()).mean()
    for number, (name, mean) in enumerate(means.head(2 * len(COLOURS)).iterrows()):
        (entries[str(name)],) = axes.plot(axis, mean, linewidth=0.9, **line_style(number))
    edges = np.concatenate([axis[:1], (axis[1:] + axis[:-1]) / 2, axis[-1:]])
    bands = [(edges[a], edges[b] - edges[a]) for a, b in runs_of(selected)]
    if bands:
        axes.broken_barh(bands, (0, 1), transform=axes.get_xaxis_transform(), **SHADE)
        entries["Selected band"] = Patch(**SHADE)
    axes.set(xlabel="Position on the axis", ylabel="Class mean", xlim=(axis[0], axis[-1]))
    legend(axes, entries)


@drawing
def sweep(
    axes: Axes, curves: dict[str, pd.DataFrame], measures: dict[str, str], counted: str
) -> None:
    """Scores against EPS. Colour is the measure if there are several, else the curve."""
    entries: dict[str, Any] = {}
    counts = axes.twinx()
    for number, (label, curve) in enumerate(curves.items()):
        eps = curve["setting"].astype(float)
        for shift, (measure, title) in enumerate(measures.items()):
            colour = COLOURS[number + shift]
            name = title if len(measures) > 1 else label
            (entries[name],) = axes.plot(eps, curve[measure], "o-", color=colour, markersize=2.5)
            if len(measures) == 1 and f"{measure}_sd" in curve:
                spread = curve[f"{measure}_sd"]
                band = curve[measure] - spread, curve[measure] + spread
                axes.fill_between(eps, *band, color=colour, alpha=0.12, linewidth=0)
        colour = GREY if len(measures) > 1 else COLOURS[number]
        counts.step(eps, curve[counted], ":", where="mid", color=colour, linewidth=1)
    entries[f"{counted.capitalize()} kept"] = Line2D([], [], linestyle=":", color=GREY)
    counts.set(ylabel=f"{counted.capitalize()} kept", ylim=(0, None))
    counts.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="EPS", ylabel="Score" if len(measures) > 1 else "Accuracy of C5.0")
    legend(axes, entries, columns=2 if len(measures) == 1 else 3)


@drawing
def rankings(axes: Axes, ranks: pd.DataFrame, chosen: np.ndarray) -> None:
    """Each filter's rank of each feature, in the order of the first filter."""
    places = np.arange(1, len(ranks) + 1)
    entries: dict[str, Any] = {}
    for place in places[chosen]:
        entries["Kept by FFS"] = axes.axvspan(place - 0.5, place + 0.5, **SHADE)
    for colour, marker, (name, rank) in zip(COLOURS, "o^sx", ranks.items(), strict=False):
        (entries[str(name)],) = axes.plot(places, rank, marker, color=colour, markersize=2.5)
    axes.set(xlabel="Features, by information gain", ylabel="Rank under each filter")
    legend(axes, entries)
