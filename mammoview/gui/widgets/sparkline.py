"""A small plot with no axes. It is drawn on every click, where a full plot would cost ten times as much."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from mammoview.gui import theme
from mammoview.gui.widgets.basic import polygon
from mammoview.model.arrays import Array

_HEIGHT = 74
_PAD = 5
_NOTHING = np.zeros((0, 2))


class Sparkline(QWidget):
    def __init__(self, colour: str) -> None:
        super().__init__()
        self.setFixedHeight(_HEIGHT)
        self._colour = colour
        self.line = _NOTHING
        self.dots = _NOTHING

    def plot(self, line: Array = _NOTHING, dots: Array = _NOTHING) -> None:
        """(x, y) points within the unit square."""
        self.line = line
        self.dots = dots
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.SUNKEN))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(self._colour), 1))
            painter.drawPolyline(polygon(self._on_screen(self.line)))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme.SELECTED))
            for x, y in self._on_screen(self.dots).tolist():
                painter.drawEllipse(QPointF(x, y), 2, 2)

    def _on_screen(self, points: Array) -> Array:
        width = self.width() - 2 * _PAD
        height = self.height() - 2 * _PAD
        bottom_left = (_PAD, self.height() - _PAD)
        return points * (width, -height) + bottom_left
