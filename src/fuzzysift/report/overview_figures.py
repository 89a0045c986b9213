"""Figures across datasets."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FormatStrFormatter, NullFormatter

from fuzzysift.evaluation.titles import TITLES
from fuzzysift.report.canvas import BLACK, BLUE, COLOURS, GREY, drawing, legend

MARKERS = "osD^v"


def _title(method: str) -> str:
    return TITLES[method].replace("density check", "check")


@drawing
def critical_difference(axes: Axes, ranks: pd.Series, difference: float) -> None:
    """Sorted mean ranks. A bar joins methods that Nemenyi's test cannot tell apart."""
    places = np.arange(len(ranks))
    axes.hlines(places, 1, ranks, color=GREY, linewidth=0.5)
    axes.plot(ranks, places, "o", color=BLUE)
    reach = np.searchsorted(ranks, ranks + difference, side="right") - 1
    cliques = [(a, b) for a, b in enumerate(reach) if b > a and (a == 0 or b > reach[a - 1])]
    step = len(ranks) / 40
    for number, (first, last) in enumerate(cliques):
        axes.vlines(ranks.max() + step * (number + 2), first, last, color=BLACK, linewidth=2)
    axes.set_yticks(places, [_title(method) for method in ranks.index], fontsize=8)
    axes.set(xlabel="Mean rank (1 is best)", ylabel="Method", ylim=(len(ranks) - 0.5, -0.5))


@drawing
def leads(axes: Axes, intervals: pd.DataFrame) -> None:
    places = np.arange(len(intervals))
    axes.hlines(places, 100 * intervals["low"], 100 * intervals["high"], color=BLUE)
    axes.plot(100 * intervals["mean"], places, "o", color=BLUE)
    axes.axvline(0, color=BLACK, linewidth=0.8)
    axes.set_yticks(places, [_title(method) for method in intervals.index], fontsize=8)
    axes.set(xlabel="F¹ boosting's lead, points", ylabel="Rival", ylim=(len(places) - 0.5, -0.5))


@drawing
def accuracy_and_time(axes: Axes, accuracy: pd.Series, seconds: pd.Series) -> None:
    axes.figure.set_figheight(3.8)  # type: ignore[union-attr]
    entries = {}
    for number, method in enumerate(seconds.dropna().index):
        style: dict[str, Any] = {
            "color": COLOURS[number % len(COLOURS)],
            "marker": MARKERS[number % len(MARKERS)],
        }
        entries[_title(method)] = axes.scatter(
            seconds[method], accuracy[method], s=36, facecolors="none", **style
        )
    axes.set(xscale="log", xlabel="CPU seconds per fit, geometric mean", ylabel="Mean accuracy")
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    legend(axes, entries, columns=2)


@drawing
def side_by_side(axes: Axes, accuracies: pd.DataFrame) -> None:
    """One row per dataset, and one marker per column."""
    axes.figure.set_size_inches(5.2, 4.0)  # type: ignore[union-attr]
    places = np.arange(len(accuracies))
    axes.hlines(places, accuracies.min(axis=1), accuracies.max(axis=1), color=GREY, linewidth=0.6)
    entries: dict[str, Any] = {}
    colours = [BLACK, *COLOURS[1:3], BLUE]
    shifts = [0, -0.2, 0.2, 0]  # Equal values would hide each other.
    for colour, marker, shift, name in zip(colours, "x^so", shifts, accuracies, strict=True):
        (entries[name],) = axes.plot(
            accuracies[name], places + shift, marker, color=colour, markersize=4.5
        )
    axes.set_yticks(places, accuracies.index)
    axes.set(xlabel="Accuracy", ylabel="Dataset", ylim=(len(places) - 0.5, -0.5))
    legend(axes, entries, columns=2)
