"""Figures for a number and for a time to an event."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from fuzzysift.evaluation.censoring import round_times
from fuzzysift.report.canvas import BAND, BLUE, GREY, drawing, legend, line_style, short
from fuzzysift.report.performance_figures import SQUARE

LINE_OF_COUNTS = 0.11  # Its height, as a share of the curves'.


@drawing
def observed_against_predicted(axes: Axes, points: pd.DataFrame, target: str) -> None:
    axes.figure.set_size_inches(SQUARE)  # type: ignore[union-attr]
    opacity = float(np.clip(12 / np.sqrt(len(points)), 0.25, 0.8))
    (rows,) = axes.plot(
        points["predicted"], points["observed"], "o", color=BLUE, alpha=opacity, markeredgewidth=0
    )
    ends = [points.min(axis=None), points.max(axis=None)]
    (line,) = axes.plot(ends, ends, ":", color=GREY)
    axes.set(xlabel=f"Predicted {short(target, 30)}", ylabel=f"Observed {short(target, 30)}")
    legend(axes, {"A row": rows, "Perfect prediction": line}, columns=2)


@drawing
def kaplan_meier(axes: Axes, curves: pd.DataFrame, time: str, horizon: float, title: str) -> None:
    """The curves of `survival_curves`, over the numbers at risk."""
    axes.figure.set_size_inches(SQUARE)  # type: ignore[union-attr]
    end, entries = curves["time"].max(), dict[str, Any]()
    span = next(span for span in (0.04, 0.1, 0.2, 0.5, 1) if 1 - span <= curves["estimate"].min())
    floor, ticks = 1 - span, round_times(end)
    shares = np.linspace(floor, 1, 5 if span in (0.04, 0.2, 1) else 6)
    labels = {float(share): f"{share:.0%}" for share in shares}
    labels[place := floor - span * LINE_OF_COUNTS] = "At risk:"
    for number, (name, curve) in enumerate(curves.groupby("curve", sort=False)):
        style = line_style(number)
        (entries[str(name)],) = axes.step(curve["time"], curve["estimate"], where="post", **style)
        low, high = (curve[limit].astype(float).clip(lower=floor) for limit in ("low", "high"))
        axes.fill_between(curve["time"], low, high, step="post", color=style["color"], **BAND)
        labels[place := place - span * LINE_OF_COUNTS * 0.7] = short(name, 10)
        for tick, count in curve.set_index("time")["at_risk"][ticks].items():
            axes.text(tick, place, f"{count:,}", ha="center", va="center", size=8, c=style["color"])
    axes.axhline(floor, color=GREY, linewidth=0.6)
    entries["Horizon"] = axes.vlines(horizon, floor, 1, GREY, ":", linewidth=1)
    axes.set_yticks(list(labels), list(labels.values()))
    axes.tick_params(axis="y", length=0)
    axes.set(xlabel=short(time), ylabel="Share without the event", xticks=ticks)
    axes.set(xlim=(-0.07 * end, 1.05 * end), ylim=(place - span * 0.06, 1 + span * 0.02))
    axes.set_title(short(title, 50), size=9)
    legend(axes, entries, columns=4)
