"""The figure of a finding: the outcome's rate against the value, the fuzzy set and the density."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.patches import Patch
from scipy.special import stdtrit

from fuzzysift.core.partition import memberships
from fuzzysift.report.canvas import (
    BAND,
    BLUE,
    ORANGE,
    STRIP_HEIGHT,
    VERMILION,
    density_strip,
    drawing,
    legend,
    short,
)
from fuzzysift.selection.extent import plain_number
from fuzzysift.selection.ranges import Range, each_range
from fuzzysift.selection.sample import read_columns

MOST_LEVELS, MOST_NODES = 12, 24
TAIL = 0.005  # The share of the values at each end that the axis may leave out.


class Hits(NamedTuple):
    """What is averaged: 1 for the rows of a class and 0 for the others, or else a number."""

    values: np.ndarray
    name: Any
    is_rate: bool = True

    @property
    def average(self) -> str:
        return "Rate" if self.is_rate else "Mean"

    def take(self, rows: np.ndarray) -> "Hits":
        return self._replace(values=self.values[rows])

    def within(self, degrees: np.ndarray, units: np.ndarray) -> np.ndarray:
        return (rates if self.is_rate else means)(degrees, self.values, units)

    def label(self, axis: Axis) -> None:
        name = short(self.name, 22)
        axis.set_label_text(f"Rate of “{name}”" if self.is_rate else f"Mean {name}")
        if self.is_rate:
            axis.set_major_formatter(lambda rate, _: f"{100 * rate:g}%")


def means(degrees: np.ndarray, values: np.ndarray, units: np.ndarray) -> np.ndarray:
    """The mean in each of rows × fuzzy sets, and its 95% limits from the units' sums of errors."""
    weights = degrees / np.maximum(degrees.sum(axis=0), 1e-12)
    mean = values @ weights
    by_unit, errors = (
        pd.DataFrame(each).groupby(units).sum().to_numpy()
        for each in (weights, weights * (values[:, None] - mean))
    )
    count = 1 / np.maximum((by_unit**2).sum(axis=0), 1e-24)
    freedom = np.where(count >= 2, count - 1, np.nan)
    reach = stdtrit(freedom, 0.975) * np.sqrt((errors**2).sum(axis=0) * count / freedom)
    return np.array([mean, mean - reach, mean + reach])


def rates(degrees: np.ndarray, hits: np.ndarray, units: np.ndarray) -> np.ndarray:
    """The rate in each of rows × fuzzy sets, and Wilson's 95% limits at its effective size."""
    totals = np.maximum(degrees.sum(axis=0), 1e-12)
    rate = np.clip(hits @ degrees / totals, 0, 1)
    size = totals**2 / np.maximum((degrees**2).sum(axis=0), 1e-24)
    if len(np.unique(units)) < len(units):
        by_unit = pd.DataFrame(degrees).groupby(units).sum().to_numpy()
        errors = pd.DataFrame(degrees * (hits[:, None] - rate)).groupby(units).sum().to_numpy()
        count = totals**2 / np.maximum((by_unit**2).sum(axis=0), 1e-24)
        variance = (errors**2).sum(axis=0) / totals**2 * count / np.maximum(count - 1, 0.1)
        # Where all rows agree, nothing shows how alike a unit's rows are.
        sandwich = np.divide(rate * (1 - rate), variance, out=count.copy(), where=variance > 1e-12)
        size = np.minimum(size, sandwich)
    prior = 1.96**2 / np.maximum(size, 1e-9)
    reach = np.sqrt(prior * rate * (1 - rate) + prior**2 / 4)
    return np.array([rate, *((rate + prior / 2 + side * reach) / (1 + prior) for side in (-1, 1))])


def _curve(
    axes: Axes,
    values: np.ndarray,
    hits: Hits,
    units: np.ndarray,
    colour: str,
    edges: Any = (),
) -> Any:
    """The F-transform of the hits, on nodes at even ranks. It may jump at sharp `edges`."""
    count = np.clip(np.sqrt(len(np.unique(units))) / 2.2, 3, MOST_NODES)
    stretch, points = np.searchsorted(edges, values, "right"), []
    for rows in (stretch == number for number in np.unique(stretch)):
        shares = np.linspace(0.02, 0.98, max(2, round(count * rows.mean())))
        nodes = np.unique(np.quantile(values[rows], shares, method="nearest"))
        degrees = memberships(nodes, values[rows])
        points.append([nodes, *hits.take(rows).within(degrees, units[rows])])
    places, rate, low, high = np.hstack(points)
    axes.fill_between(places, low, high, color=colour, **BAND)
    return axes.plot(places, rate, "o-", color=colour, markersize=2.5)[0]


def _frame(axes: Axes, values: np.ndarray, name: Any, hits: Hits, edges: list[float]) -> Any:
    """Label the axes and draw the density."""
    ends = np.quantile(values, [TAIL, 1 - TAIL], method="nearest")
    low, high = np.nanmin([ends[0], *edges]), np.nanmax([ends[1], *edges])
    least = max(low, values[values > 0].min(initial=high))
    skewed = values.min() >= 0 and high > 30 * least and np.median(values) < low + (high - low) / 10
    bins = np.linspace(low, high, 41)
    if skewed:  # Zeros, as for values below a limit of detection, get a linear stretch.
        bins = np.unique([low, *np.geomspace(least, high, 41)])
    bottom, top = (
        axes.set_ylim(0, min(axes.get_ylim()[1], 1.02)) if hits.is_rate else axes.get_ylim()
    )
    axes.set_yticks([tick for tick in axes.get_yticks() if bottom <= tick <= top])
    strip = density_strip(axes, np.histogram(values, bins)[0], bins)
    if skewed:
        if low > 0:
            axes.set_xscale("log")
        else:
            axes.set_xscale("symlog", linthresh=10 ** np.ceil(np.log10(least)), linscale=0.5)
        axes.xaxis.set_major_formatter(lambda value, _: plain_number(value, 3))
        axes.xaxis.set_minor_formatter(lambda *_: "")
    axes.set(xlabel=short(name), xlim=(low, high))
    hits.label(axes.yaxis)
    return strip


@drawing
def rate_curve(
    axes: Axes, column: pd.Series, hits: Hits, units: np.ndarray, ranges: pd.DataFrame
) -> None:
    """For ranges of one number that favour one class, of which `hits` marks the rows."""
    known, found = column.notna().to_numpy(), list(each_range(ranges))
    values = column.to_numpy(dtype=float)[known]
    sharp = [r.low for r in found if r.low_to > -np.inf] + [
        r.high for r in found if r.high_to > -np.inf
    ]
    line = _curve(axes, values, hits.take(known), units[known], BLUE, np.sort(sharp))
    inner = [r.low for r in found if not r.open_below] + [r.high for r in found if not r.open_above]
    strip = _frame(axes, values, column.name, hits, inner)
    corners = ranges[["rise_from", "low", "rise_to", "fall_from", "high", "fall_to"]].to_numpy()
    places = np.unique([*corners[~np.isnan(corners)], *axes.get_xlim()])
    degrees = np.max([each.degrees(places) for each in found], axis=0)
    second = axes.twinx()
    (fuzzy,) = second.plot(places, degrees, "--", color=VERMILION, linewidth=1.1)
    second.set(ylabel="Membership", yticks=[0, 0.5, 1], ylim=(-1.03 * 1.25 * STRIP_HEIGHT, 1.03))
    legend(axes, {f"{hits.average}, 95% band": line, "Fuzzy range": fuzzy, "Density": strip})


@drawing
def level_rates(
    axes: Axes, column: pd.Series, hits: Hits, units: np.ndarray, ranges: pd.DataFrame
) -> None:
    """For sets of levels, yes and no, or being missing. Levels in a range come first."""
    columns = read_columns(column.to_frame())
    inside = np.any([found.covers(columns) for found in each_range(ranges)], axis=0)
    if column.dtype.kind == "f":
        names = column.map(plain_number) if column.nunique() <= 2 else column.map(lambda _: "known")
    else:
        names = column.astype(str)
    table = pd.DataFrame({"level": names.where(column.notna(), "(missing)"), "inside": inside})
    counts = table.value_counts().sort_index(level="inside", ascending=False, sort_remaining=False)
    shown = pd.concat([part.nlargest(MOST_LEVELS // 2) for _, part in counts.groupby("inside")])
    shown = counts if len(counts) <= MOST_LEVELS else shown[::-1]
    levels, marked = (shown.index.get_level_values(name) for name in table)
    degrees = 1.0 * (table["level"].to_numpy()[:, None] == levels.to_numpy())
    (rate, low, high), places = hits.within(degrees, units), -np.arange(len(shown))
    axes.hlines(places, low, high, color=BLUE)
    (points,) = axes.plot(rate, places, "o", color=BLUE)
    for place in places[marked.to_numpy(dtype=bool)]:
        axes.axhspan(place - 0.5, place + 0.5, color=ORANGE, zorder=0, **BAND)
    axes.set_yticks(places, [f"{short(a, 18)} ({n:,})" for a, n in zip(levels, shown, strict=True)])
    axes.set_xlim(left=0 if hits.is_rate else None)
    axes.set(ylabel=f"{short(column.name, 24)} (rows)", ylim=(places[-1] - 0.5, 0.5))
    hits.label(axes.xaxis)
    legend(
        axes,
        {f"{hits.average}, 95% interval": points, "In the range": Patch(color=ORANGE, **BAND)},
        2,
    )


@drawing
def pair_rates(
    axes: Axes, features: pd.DataFrame, hits: Hits, units: np.ndarray, ranges: pd.DataFrame
) -> None:
    """The rate against one feature of a pair, on either side of the other's edge."""
    found, row = next(each_range(ranges)), ranges.iloc[0]
    columns = read_columns(features[[found.feature, found.partner]])
    known, partner = found.known(columns), found.other.covers(columns)
    values, entries = columns.values(found.feature), {}
    if found.levels is not None:
        values = 1.0 * Range(found.feature, levels=found.levels).covers(columns)
    for side, colour, words in ((partner, VERMILION, row["partner_extent"]), (~partner, BLUE, "")):
        rows = known & side
        name = f"{short(found.partner, 12)} {words or 'otherwise'}"
        entries[name] = _curve(axes, values[rows], hits.take(rows), units[rows], colour)
    _frame(axes, values[known], found.feature, hits, [])
    if found.levels is not None:
        axes.set_xticks([0, 1], ["other", short(row["extent"], 16)])
    legend(axes, entries, 2)
