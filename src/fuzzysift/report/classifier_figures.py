"""Figures on classifiers: their inputs, their scores and what the boosted model learned."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from sklearn.metrics import auc, roc_curve

from fuzzysift.report.canvas import (
    BLACK,
    BLUE,
    COLOURS,
    GREEN,
    GREY,
    VERMILION,
    drawing,
    heat_map,
    legend,
    line_style,
    short,
)

MOST_COMPONENTS = 40
MOST_LEVELS = 15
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


@drawing
def roc(axes: Axes, classes: dict[str, tuple[np.ndarray, np.ndarray]]) -> None:
    """`classes` gives, for each class, which rows are in it and its predicted probability."""
    entries = {}
    for number, (name, (truth, probability)) in enumerate(classes.items()):
        false_rate, true_rate, _ = roc_curve(truth, probability)
        label = f"{short(name, 18)}, AUC {auc(false_rate, true_rate):.3f}"
        (entries[label],) = axes.plot(false_rate, true_rate, **line_style(number))
    axes.plot([0, 1], [0, 1], ":", color=GREY)
    axes.set(xlabel="False positive rate", ylabel="True positive rate")
    legend(axes, entries, columns=2)


@drawing
def calibration(axes: Axes, classes: dict[str, tuple[np.ndarray, np.ndarray]]) -> None:
    entries = {}
    for number, (name, (truth, probability)) in enumerate(classes.items()):
        bins = np.array_split(np.argsort(probability), int(np.clip(len(truth) // 25, 2, 10)))
        points = np.array([(probability[rows].mean(), truth[rows].mean()) for rows in bins])
        (entries[name],) = axes.plot(*points.T, marker="o", **line_style(number))
    axes.plot([0, 1], [0, 1], ":", color=GREY)
    axes.set(xlabel="Predicted probability", ylabel="Observed share")
    legend(axes, entries)


@drawing
def importances(axes: Axes, table: pd.DataFrame) -> None:
    top = table.nlargest(12, "importance")[::-1]
    axes.barh(range(len(top)), top["importance"], color=BLUE)
    axes.set_yticks(range(len(top)), [short(name, 24) for name in top["feature"]])
    axes.set(xlabel="Importance in the model", ylabel="Feature")


@drawing
def term_curve(axes: Axes, points: pd.DataFrame, name: str) -> None:
    curves = points.pivot_table(index="x", columns="class", values="score", sort=False)
    curves = curves[curves.std().nlargest(len(COLOURS)).index.sort_values()]
    entries = {}
    categorical = curves.index.dtype.kind == "O"
    if categorical:
        curves = curves.loc[curves.abs().max(axis=1).nlargest(MOST_LEVELS).index]
        axes.set_yticks(range(len(curves)), [short(level, 20) for level in curves.index])
    for number, (label, scores) in enumerate(curves.items()):
        style = line_style(number)
        if categorical:
            (entries[str(label)],) = axes.plot(
                scores, range(len(scores)), "o", color=style["color"]
            )
        else:
            (entries[str(label)],) = axes.plot(curves.index, scores, **style)
    labels = [short(name), "Added to the log odds"][:: -1 if categorical else 1]
    axes.set(xlabel=labels[0], ylabel=labels[1])
    (axes.axvline if categorical else axes.axhline)(0, color=GREY, linewidth=0.6)
    legend(axes, entries)


@drawing
def term_surface(axes: Axes, points: pd.DataFrame, names: list[str]) -> None:
    """The class whose score the term moves most. Axes are in steps of the surface's own grid."""
    label = points.groupby("class")["score"].std().idxmax()
    grid = points[points["class"] == label].pivot_table(index="y", columns="x", values="score")
    reach = float(grid.abs().max(axis=None)) or 1.0
    image = heat_map(axes, grid, origin="lower", cmap="PuOr_r", vmin=-reach, vmax=reach)
    for axis, values in ((axes.xaxis, grid.columns), (axes.yaxis, grid.index)):
        categorical = values.dtype.kind == "O"
        places = np.unique(np.linspace(0, len(values) - 1, 10 if categorical else 5).astype(int))
        axis.set_ticks(
            places, [short(v, 14) if categorical else f"{v:.3g}" for v in values[places]]
        )
    if grid.columns.dtype.kind == "O":
        axes.tick_params(axis="x", rotation=60, labelrotation_mode="xtick")
    axes.set(xlabel=short(names[0]), ylabel=short(names[1], 28))
    axes.figure.colorbar(image, label=f"Log odds of {short(label, 16)}")
