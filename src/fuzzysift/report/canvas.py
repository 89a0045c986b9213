"""The look that all figures share."""

import io
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.patches import StepPatch

from fuzzysift.report.margins import fit_margins
from fuzzysift.report.wording import one_line

Arguments = ParamSpec("Arguments")

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, BLACK = COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#000000",
)
GREY = "#7f7f7f"
BAND: dict[str, Any] = {"alpha": 0.18, "linewidth": 0}
STRIP_HEIGHT = 0.12  # Of the plot.
CHARACTERS_PER_INCH = 13.7  # Of a legend, after its handles.
DASHES = ("-", "--", ":", "-.")
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "legend.fontsize": 8,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,  # A fixed place spares measuring all that is around the plot.
    "axes.formatter.useoffset": False,
    "legend.borderaxespad": 0.2,
    "legend.columnspacing": 1.4,
    "lines.markersize": 3.5,
    "lines.linewidth": 1.4,
    "svg.fonttype": "none",
    "svg.hashsalt": "fuzzysift",  # The same figure gives the same bytes.
    "text.parse_math": False,  # A name such as $x$ stays as typed.
}


def drawing(draw: Callable[Concatenate[Axes, Arguments], None]) -> Callable[Arguments, str]:
    """Turn a function that draws on axes into one that returns an SVG."""

    @wraps(draw)
    def render(*args: Arguments.args, **kwargs: Arguments.kwargs) -> str:
        with matplotlib.rc_context(STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # The viewer's fonts draw the text.
            figure = Figure(figsize=(4.4, 3.2), dpi=72)
            canvas = FigureCanvasSVG(figure)
            draw(figure.subplots(), *args, **kwargs)
            fit_margins(figure)
            svg = io.StringIO()
            canvas.print_svg(svg, metadata={"Date": None, "Creator": None})
        return svg.getvalue()

    return render


def line_style(number: int) -> dict[str, Any]:
    dashes = DASHES[number // len(COLOURS) % len(DASHES)]
    return {"color": COLOURS[number % len(COLOURS)], "linestyle": dashes}


def legend(axes: Axes, entries: dict[str, Any], columns: int = 3) -> None:
    """Put the legend under the plot, where it covers nothing."""
    room = int(CHARACTERS_PER_INCH * axes.figure.bbox_inches.width)  # type: ignore[union-attr]
    labels = [short(label, room // columns) for label in entries]
    axes.figure.legend(entries.values(), labels, loc="lower center", ncols=columns)


def short(text: object, most: int = 40) -> str:
    """A label on one line that leaves room for the plot."""
    line = one_line(text)
    return line if len(line) <= most else f"{line[: most // 2]}…{line[1 - most // 2 :]}"


def as_percent(*axis: Axis) -> None:
    for each in axis:
        each.set_major_formatter(lambda share, _: f"{100 * share:zg}%")


def density_strip(axes: Axes, counts: np.ndarray, edges: np.ndarray) -> Any:
    """A histogram along the foot of the plot, in room that is made for it under all else."""
    low, high = axes.get_ylim()
    axes.set_ylim(low - (high - low) * STRIP_HEIGHT * 1.25, high)
    # A bin with a single row must show beside one with thousands.
    heights = STRIP_HEIGHT * np.maximum(counts / max(counts.max(), 1), 0.06 * (counts > 0))
    strip = StepPatch(heights, edges, color="#b5bcc4", linewidth=0)
    strip.set_transform(axes.get_xaxis_transform())
    return axes.add_artist(strip)


def heat_map(axes: Axes, values: Any, **options: Any) -> Any:
    """One pixel per cell, so that a large table stays a small file."""
    return axes.imshow(values, aspect="auto", interpolation="none", **options)
