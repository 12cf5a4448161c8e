"""One chart of a report, drawn in the window."""

from collections.abc import Callable, Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from mammoview.exchange.report import Chart, Series, Style
from mammoview.gui import theme
from mammoview.gui.widgets.plots import legend_below, plot

_HEIGHT = 320
_CAPTION_ROW_HEIGHT = 90


def chart_view(chart: Chart, picked: Callable[[str], object]) -> pg.PlotWidget:
    """`picked` gets the key of a point that is clicked."""
    view = plot(chart.x_label, chart.y_label)
    view.setFixedHeight(chart.caption_rows * _CAPTION_ROW_HEIGHT if chart.captions else _HEIGHT)
    if any(series.name for series in chart.series):
        view.plotItem.legend = legend_below(view, columns=2)  # Named series add themselves to it.
    for series in chart.series:
        if series.style is Style.POINTS:
            view.addItem(_points(chart, series, picked))
        else:
            _add_line(view, series, chart.colour_of(series))
    for caption in chart.captions:
        text = pg.TextItem(caption.text, theme.DIM, anchor=(0.5, 0.5))
        text.setPos(caption.x, caption.y)
        view.addItem(text)
    if chart.captions:
        view.setAspectLocked()
        view.hideAxis("left")
        view.hideAxis("bottom")
    return view


def _points(chart: Chart, series: Series, picked: Callable[[str], object]) -> pg.ScatterPlotItem:
    def clicked(_: pg.ScatterPlotItem, points_hit: Sequence[pg.SpotItem]) -> None:
        if key := points_hit[0].data():
            picked(key)

    is_picture = bool(chart.captions)  # Its points are large and unseen: they are only there to be clicked.
    points = pg.ScatterPlotItem(
        np.asarray(series.x, float),
        np.asarray(series.y, float),
        size=44 if is_picture else 6,
        pen=None,
        brush=None if is_picture else chart.colour_of(series),
        data=list(series.keys) or None,
        name=_legend_name(series),
    )
    points.sigClicked.connect(clicked)
    return points


def _add_line(view: pg.PlotWidget, series: Series, colour: str) -> None:
    x = np.asarray(series.x, float)
    y = np.asarray(series.y, float)
    if not np.isfinite(y).any():
        return
    dashes = Qt.PenStyle.DashLine if series.style is Style.GUIDE else Qt.PenStyle.SolidLine
    pen = pg.mkPen(colour, style=dashes)
    symbols = {}
    if series.style is Style.LINE_AND_POINTS:
        symbols = {"symbol": "o", "symbolSize": 5, "symbolBrush": colour, "symbolPen": None}
    view.plot(x, y, pen=pen, name=_legend_name(series), connect="finite", antialias=True, **symbols)


def _legend_name(series: Series) -> str | None:
    return series.name.replace("<", "‹") or None  # The legend would read markup.
