"""Plots in the window's own colours."""

from collections.abc import Mapping, Sequence

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from mammoview.gui import theme
from mammoview.gui.widgets.basic import column
from mammoview.model.arrays import Array


def plot(x_label: str = "", y_label: str = "", *, interactive: bool = False) -> pg.PlotWidget:
    widget = pg.PlotWidget(background=theme.SUNKEN, enableMenu=False)
    widget.setAntialiasing(True)
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    widget.setMouseEnabled(x=interactive, y=interactive)
    if not interactive:
        widget.hideButtons()
    for side, text in (("bottom", x_label), ("left", y_label)):
        axis = widget.getAxis(side)
        axis.setPen(theme.LINE)
        axis.setTextPen(theme.DIM)
        axis.setStyle(tickFont=theme.font(10), maxTickLevel=1, maxTextLevel=1)
        axis.enableAutoSIPrefix(False)
        if text:
            axis.setLabel(text, color=theme.DIM, **{"font-size": "11px"})
    return widget


def legend_below(view: pg.PlotWidget, columns: int) -> pg.LegendItem:
    """Under the axes, where it covers nothing."""
    legend = pg.LegendItem(labelTextColor=theme.DIM, labelTextSize="8pt", verSpacing=-6, colCount=columns)
    view.plotItem.layout.addItem(legend, 4, 1)
    return legend


class CurvePlot(QWidget):
    """A few curves. A plot is slow to build, so this one is built when it is first seen."""

    def __init__(self, x_label: str, y_label: str, colours: Mapping[str, str], *, has_legend: bool = False) -> None:
        """`colours` are by the curves' names."""
        super().__init__()
        self.curves: Sequence[tuple[Array, Array]] = ()
        """The x and y of each."""
        self._labels = (x_label, y_label)
        self._colours = colours
        self._has_legend = has_legend
        self._lines: list[pg.PlotDataItem] = []

    def show_curves(self, curves: Sequence[tuple[Array, Array]]) -> None:
        self.curves = curves
        for line in self._lines:
            line.setData([], [])
        for line, (x, y) in zip(self._lines, curves):
            line.setData(x, y)

    def showEvent(self, event: QShowEvent) -> None:
        if self._lines:
            return
        view = plot(*self._labels)
        if self._has_legend:
            view.addLegend(offset=(-2, 2), labelTextColor=theme.DIM, verSpacing=-6)
        self._lines = [view.plot(pen=colour, name=name) for name, colour in self._colours.items()]
        self.setLayout(column(view))
        self.show_curves(self.curves)
