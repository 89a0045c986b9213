"""A wide table across its columns: the spectrum with its bands, a volcano plot and a score plot."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from fuzzysift.report.canvas import BAND, BLACK, COLOURS, GREY, drawing, legend, short

MOST_POINTS, MOST_LABELS = 2500, 10
LETTER, LINE = 0.014, 0.04  # The size of a label, as a share of the volcano plot.
PALE = "#b5bcc4"


def colours_of(groups: list[str]) -> dict[str, str]:
    return dict(zip(groups, COLOURS, strict=False))


@drawing
def spectrum(
    axes: Axes,
    profile: pd.DataFrame,
    contrasted: list[str],
    bands: pd.DataFrame,
    critical: float,
    weights: np.ndarray,
) -> None:
    """`profile` has a position in each row, which is NaN in a gap. `bands` have a `group`."""
    figure: Any = axes.figure
    axes.remove()
    figure.set_size_inches(10, 7)
    panels = figure.subplots(
        4, sharex=True, height_ratios=[3, 3, 4, 1.6], gridspec_kw={"hspace": 0.1}
    )
    means, differences, evidence, model = panels
    colours, entries = colours_of(list(profile["group"].unique())), {}
    step = 1 + len(weights) // MOST_POINTS
    for group, colour in colours.items():
        own = profile[profile["group"] == group].iloc[::step]
        x, line = own["position"].to_numpy(), {"color": colour, "linewidth": 1}
        (entries[group],) = means.plot(x, own["mean"], **line)
        if group in contrasted:
            differences.plot(x, own["difference"], **line)
            ends = (own["difference"] + side * own["error"] for side in (-1.96, 1.96))
            differences.fill_between(x, *ends, color=colour, **BAND)
            evidence.plot(x, own["z"], **line)
    model.fill_between(x, weights[::step], color=GREY, linewidth=0)
    for panel in differences, evidence:
        panel.axhline(0, color=GREY, linewidth=0.6)
    for level in -critical, critical:
        entries["Corrected p = 0.05"] = evidence.axhline(level, color=BLACK, lw=0.7, ls="--")
    _mark(panels, bands[bands["group"].isin(colours)], colours, len(contrasted) == 1)
    titles = "Mean", "Difference", "Evidence (z)", "Model's\nweight"
    for panel, title in zip(panels, titles, strict=True):
        panel.set_ylabel(title)
    evidence.margins(y=0.14)
    model.set(xlabel="Position on the axis", xlim=(x[0], x[-1]), ylim=(0, None), yticks=[])
    legend(model, entries, columns=4)


def _mark(panels: Any, bands: pd.DataFrame, colours: dict[str, str], shaded: bool) -> None:
    """A bar at each band's height. The bands of several classes overlap, so they get no shade."""
    evidence, labelled = panels[2], list[tuple[float, bool]]()
    room = np.ptp(evidence.get_xlim()) / 28
    for band in bands.itertuples():
        band_z: Any = band.signed_z
        colour, ends, above = colours[str(band.group)], [band.start, band.stop], band_z > 0
        evidence.plot(ends, [band_z] * 2, color=colour, linewidth=3, solid_capstyle="butt")
        evidence.plot(band.peak, band_z, "o", color=colour, markersize=5, markeredgecolor="white")
        for panel in panels if shaded else []:
            panel.axvspan(*ends, color=colour, alpha=0.09, linewidth=0)
        crowded = any(side == above and abs(x - band.peak) < room for x, side in labelled)
        if len(labelled) < 2 * MOST_LABELS and not crowded:
            labelled.append((band.peak, above))
            place = {"xytext": (0, 4 if above else -11), "textcoords": "offset points"}
            evidence.annotate(band.label, (band.peak, band_z), ha="center", fontsize=8, **place)


@drawing
def volcano(axes: Axes, points: pd.DataFrame, groups: list[str], across: str) -> None:
    """`points` have a feature, group, difference and height, and say if it is relevant."""
    axes.figure.set_size_inches(5.6, 4.2)  # type: ignore[union-attr]
    points = points.sort_values("height", ascending=False, kind="stable")
    place = points[["difference", "height"]]
    place = (place - place.min()) / (place.max() - place.min()).replace(0, 1)
    seen = ~(120 * place).round().assign(relevant=points["relevant"]).duplicated()
    entries = {}
    colours = colours_of(groups)
    kinds = points["group"].where(points["relevant"] & points["group"].isin(colours), "")
    for group, colour in ({"": PALE} | colours).items():
        if len(own := points[seen & (kinds == group)]):
            (entries[group or "Others"],) = axes.plot(
                own["difference"], own["height"], "o", color=colour, markeredgewidth=0
            )
    labelled = np.empty((0, 2))
    for row in points.index[points["relevant"]][: 4 * MOST_LABELS]:
        spot, name = place.loc[row].to_numpy(), short(points["feature"][row], 22)
        inward, width = spot[0] > 0.5, LETTER * (len(name) + 1)
        middle = spot + np.array([-width if inward else width, LINE]) / 2
        # In a crowd of points, nobody could tell which one a label belongs to.
        covers = (np.abs(place.drop(row) - middle) < [width / 2, LINE / 1.5]).all(axis=1).any()
        clear = (np.abs(labelled - spot) > [0.4, LINE]).any(axis=1).all()
        if len(labelled) < MOST_LABELS and clear and not covers:
            labelled = np.vstack([labelled, spot])
            axes.annotate(
                name,
                (points["difference"][row], points["height"][row]),
                xytext=(-4 if inward else 4, 2),
                textcoords="offset points",
                ha="right" if inward else "left",
                fontsize=7,
            )
    axes.axvline(0, color=GREY, linewidth=0.6)
    axes.set(xlabel=across, ylabel="−log₁₀ p, not corrected")
    axes.margins(y=0.08)
    legend(axes, entries)


@drawing
def score_plot(axes: Axes, scores: pd.DataFrame, groups: list[str], shares: list[float]) -> None:
    axes.figure.set_size_inches(5.6, 4.2)  # type: ignore[union-attr]
    colours = colours_of(groups)
    # Rows come in runs of one class, and the last would hide the others.
    scores = scores.sample(frac=1, random_state=0)
    painted = scores["group"].map(colours).fillna(PALE)
    size = 16 if len(scores) < 300 else 7
    axes.scatter(scores["first"], scores["second"], size, list(painted), alpha=0.8, linewidths=0)
    axes.set(xlabel=f"Component 1 ({shares[0]:.0%})", ylabel=f"Component 2 ({shares[1]:.0%})")
    legend(axes, {g: Line2D([], [], color=c, marker="o", ls="") for g, c in colours.items()})
