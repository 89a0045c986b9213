"""Margins worked out from the widths of a figure's labels.

Matplotlib's layout engines draw a figure once more and measure each text many times, which takes
longer than drawing it. Lengths are in points.
"""

from functools import cache

import numpy as np
from matplotlib.axis import Axis, YAxis
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font
from matplotlib.ticker import AutoLocator
from matplotlib.transforms import offset_copy

GAP = 4
TICK = 7  # A tick mark, and the space between it and its label.
LINE = 1.2  # The height of a line of text, in font sizes.
MOST_TICK_STEPS = 6


def fit_margins(figure: Figure) -> None:
    """Leave room for tick labels, axis labels, titles and a legend under the plot."""
    margins = {"left": 2.0 * GAP, "right": 4.0 * GAP, "bottom": 0.0, "top": 3.0 * GAP}
    for axes in figure.axes:
        if axes.get_title():
            margins["top"] = 3 * GAP + LINE * float(axes.title.get_fontsize())
        for axis in (axes.xaxis, axes.yaxis):
            if axis.get_visible():
                side = axis.get_label_position()
                margins[side] = max(margins[side], _place_label(axis, figure))
    width, height = 72 * figure.get_size_inches()
    for legend in figure.legends:
        margins["bottom"] += GAP + legend.get_window_extent().height * 72 / figure.dpi
    figure.subplots_adjust(
        left=margins["left"] / width,
        right=1 - margins["right"] / width,
        bottom=margins["bottom"] / height,
        top=1 - margins["top"] / height,
    )


def _place_label(axis: Axis, figure: Figure) -> float:
    """Put the axis's label beyond its tick labels, and return the room that both take."""
    if isinstance(locator := axis.get_major_locator(), AutoLocator):
        locator.set_params(nbins=MOST_TICK_STEPS)
    places, (low, high) = axis.get_majorticklocs(), sorted(axis.get_view_interval())
    texts = axis.get_major_formatter().format_ticks(list(places))
    shown = [text for place, text in zip(places, texts, strict=True) if low <= place <= high]
    sample, upright = axis.majorTicks[0].label1, isinstance(axis, YAxis)
    longest = max((sum(map(_advance, text)) for text in shown), default=0)
    slant = abs(np.sin(np.radians(sample.get_rotation() + 90 * upright)))
    reach = TICK + GAP + float(sample.get_fontsize()) * (longest * slant + LINE * (1 - slant**2))
    far = axis.get_label_position() in ("right", "top")
    shift = {"x" if upright else "y": reach if far else -reach}
    moved = offset_copy(axis.axes.transAxes, figure, units="points", **shift)  # type: ignore[arg-type]
    x, y = (far, 0.5) if upright else (0.5, far)
    axis.set_label_coords(x, y, transform=moved)
    lines = len(axis.get_label_text().splitlines())
    return reach + lines * (LINE * float(axis.label.get_fontsize()) + GAP / 2)


@cache
def _advance(character: str) -> float:
    """A character's width, in font sizes."""
    font = get_font(findfont("DejaVu Sans"))
    font.set_size(72, 72)
    return font.load_char(ord(character)).linearHoriAdvance / 2**16 / 72
