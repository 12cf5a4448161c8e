"""A report's charts as pictures."""

import io
from typing import Any, NamedTuple

import matplotlib
from matplotlib.figure import Figure

from mammoview.exchange.report import Chart, Style

_STYLES: dict[Style, dict[str, Any]] = {
    Style.LINE: {"linewidth": 1.3},
    Style.POINTS: {"linestyle": "", "marker": ".", "markersize": 4},
    Style.LINE_AND_POINTS: {"marker": "o", "markersize": 3.5, "linewidth": 1.3},
    Style.GUIDE: {"linestyle": "--", "linewidth": 0.8},
}
_FIGURE_SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,
    "font.size": 9,
    "svg.fonttype": "none",  # Text stays text, so that it can be edited for a journal.
    "svg.hashsalt": "mammoview",  # The same figure gives the same file.
    "axes.spines.top": False,
    "axes.spines.right": False,
}


class Pictures(NamedTuple):
    png: bytes
    svg: bytes


def pictures_of(chart: Chart) -> Pictures:
    png = io.BytesIO()
    svg = io.BytesIO()
    with matplotlib.rc_context(_FIGURE_SETTINGS):
        figure = _figure(chart)
        figure.savefig(png, format="png", dpi=150, pil_kwargs={"compress_level": 2})
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return Pictures(png.getvalue(), svg.getvalue())


def _figure(chart: Chart) -> Figure:
    if chart.captions:
        height = 0.6 + 0.8 * chart.caption_rows
        figure = Figure(figsize=(9.6, height))
        axes = figure.add_axes((0.01, 0.01, 0.98, 1 - 0.5 / height))  # Half an inch is left for the title.
        axes.set_aspect("equal")
        axes.set_axis_off()
    else:
        figure = Figure(figsize=(4.8, 3.6))
        axes = figure.add_axes((0.15, 0.14, 0.82, 0.77))

    for series in chart.series:
        axes.plot(series.x, series.y, color=chart.colour_of(series), label=series.name or None, **_STYLES[series.style])
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    axes.set_title(chart.title, size=10, loc="left", y=1.0)
    for caption in chart.captions:
        axes.text(caption.x, caption.y, caption.text, size=7, ha="center", va="center")
    if not chart.captions and any(series.name for series in chart.series):
        axes.legend(frameon=False, fontsize=8)
    return figure
