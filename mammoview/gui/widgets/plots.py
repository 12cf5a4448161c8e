"""Plots in the window's own colours."""

import pyqtgraph as pg
from PySide6.QtCore import Qt

from mammoview.gui import theme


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
