"""Tools that change no contour."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPen

from mammoview.gui import theme
from mammoview.gui.viewer.overlays import draw_line, draw_ring, draw_text, length_text
from mammoview.gui.viewer.pane import Pane
from mammoview.gui.viewer.tools import GRAB_PIXELS, Tool
from mammoview.gui.widgets.basic import picture
from mammoview.model.arrays import Array

_GLASS_PIXELS = 300
_GLASS_POWER = 2.5


def draw_ruler(painter: QPainter, pane: Pane, ends: Array) -> None:
    draw_line(painter, pane, ends, theme.CALIPER)
    for end in ends:
        draw_ring(painter, pane.point(end), 2, theme.CALIPER)
    draw_text(painter, pane.point(ends[1]) + QPointF(7, -5), length_text(pane, ends), theme.CALIPER, 12)


class RulerTool(Tool):
    def stroked(self, stroke: Array) -> None:
        is_a_click = self.apart(stroke[0], stroke[-1]) <= GRAB_PIXELS / 2
        self.editor.rule(self.image, None if is_a_click else stroke[[0, -1]])

    def paint(self, painter: QPainter) -> None:
        if len(self.stroke) > 1:
            draw_ruler(painter, self.pane, np.array([self.stroke[0], self.stroke[-1]]))


class MagnifierTool(Tool):
    """Shows stored pixels, at no less than 1:1, rather than an enlargement of the screen."""

    needs_full_pixels = False

    def paint(self, painter: QPainter) -> None:
        if self.stroke and (view := self.pane.viewport):
            side = round(_GLASS_PIXELS * self.pane.devicePixelRatioF())
            at = self.stroke[-1]
            scale = max(view.scale * _GLASS_POWER, view.one_to_one)
            glass = replace(view, width=side, height=side, scale=scale, centre=(float(at[0]), float(at[1])))
            area = QRectF(0, 0, _GLASS_PIXELS, _GLASS_PIXELS)
            area.moveCenter(QPointF(self.pane.point(at).toPoint()))
            painter.drawImage(area, picture(self.pane.grey(glass)))
            painter.setPen(QPen(QColor(theme.ACCENT), 1))
            painter.drawRect(area)
            draw_text(painter, area.topLeft() + QPointF(5, 14), f"{scale / view.one_to_one:.0%}", theme.ACCENT)


class MarkTool(Tool):
    def stroked(self, stroke: Array) -> None:
        self.editor.mark_clicked.emit(self.pane, stroke[0])
