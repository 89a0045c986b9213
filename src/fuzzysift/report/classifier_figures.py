"""Figures on paper 1's classifier: its components and its partitions."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from fuzzysift.report.canvas import (
    BLACK,
    BLUE,
    COLOURS,
    GREEN,
    VERMILION,
    drawing,
    legend,
)

MOST_COMPONENTS = 40
CURVE_TITLES = {"f1": "Default", "f1_paper": "Paper", "f1_literal_waived": "Literal, no check"}


@drawing
def scree(axes: Axes, curve: pd.DataFrame, printed: int | None = None) -> None:
    elbow = curve["elbow"].iloc[0]
    shown = curve.head(max(MOST_COMPONENTS, elbow + 5))
    axes.plot(shown["component"], shown["eigenvalue"], "o-", color=BLUE)
    entries = {f"Elbow: {elbow}": axes.axvline(elbow, color=VERMILION, linestyle="--")}
    if printed:
        entries[f"Printed: {printed}"] = axes.axvline(printed, color=GREEN, linestyle=":")
    axes.set(xlabel="Principal component", ylabel="Eigenvalue", ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend(axes, entries)


@drawing
def partition_sizes(axes: Axes, curves: pd.DataFrame) -> None:
    entries = {}
    for colour, (method, curve) in zip(COLOURS, curves.groupby("method"), strict=False):
        for phase, style in (("train", ":"), ("test", "o-")):
            points = curve[curve["phase"] == phase]
            (line,) = axes.plot(points["n_nodes"], points["accuracy"], style, color=colour)
        entries[f"{CURVE_TITLES[str(method)]}, test"] = line
    entries["Training rows"] = Line2D([], [], linestyle=":", color=BLACK)
    axes.set(xlabel="Fuzzy sets per component", ylabel="Accuracy")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend(axes, entries, columns=2)
