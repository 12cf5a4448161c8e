"""A report's charts as pictures."""

import io
from typing import Any, NamedTuple

import matplotlib
from matplotlib.figure import Figure

from mammoview.exchange.report import Chart, Style
from mammoview.model.maths import ceil_div

_MOST_NAMES_INSIDE = 3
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
    named = sum(bool(series.name) for series in chart.series)
    if chart.captions:
        height = 0.6 + 0.8 * chart.caption_rows
        figure = Figure(figsize=(9.6, height))
        axes = figure.add_axes((0.01, 0.01, 0.98, 1 - 0.5 / height))  # Half an inch is left for the title.
        axes.set_aspect("equal")
        axes.set_axis_off()
    else:
        # A long legend would cover the curves, so it gets room under them.
        below = 0.2 * ceil_div(named, 2) if named > _MOST_NAMES_INSIDE else 0
        height = 3.6 + below
        figure = Figure(figsize=(4.8, height))
        axes = figure.add_axes((0.15, (0.5 + below) / height, 0.82, 2.77 / height))

    for series in chart.series:
        axes.plot(series.x, series.y, color=chart.colour_of(series), label=series.name or None, **_STYLES[series.style])
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    axes.set_title(chart.title, size=10, loc="left", y=1.0)
    for caption in chart.captions:
        axes.text(caption.x, caption.y, caption.text, size=7, ha="center", va="center")
    if not chart.captions and named > _MOST_NAMES_INSIDE:
        figure.legend(frameon=False, fontsize=8, loc="lower center", ncols=2)
    elif not chart.captions and named:
        axes.legend(frameon=False, fontsize=8)
    return figure
