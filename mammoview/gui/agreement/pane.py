"""A finding's part of the image, with some contours over it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from mammoview.gui import theme
from mammoview.gui.widgets.basic import picture, polygon
from mammoview.model.contour import Contour
from mammoview.studies.agreement.pictures import SURROUNDINGS, FindingPicture

_SCALE_BAR_MM = 10
_INSET = 10


class Line(NamedTuple):
    contour: Contour
    colour: str
    width: float = 1.6


@lru_cache(maxsize=1)
def _image_of(shown: FindingPicture) -> QImage:
    """All of a finding's panes show the same one."""
    return picture(shown.greys)


class FindingPane(QWidget):
    clicked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(120, 120)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.lines: Sequence[Line] = ()
        self.picture: FindingPicture | None = None
        self._image = QImage()
        self._words = ""

    def show_picture(self, shown: FindingPicture | None, lines: Sequence[Line], words: str = "") -> None:
        if shown is not self.picture:
            self._image = _image_of(shown) if shown else QImage()
        self.picture = shown
        self.lines = lines
        self._words = words
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        side = SURROUNDINGS * min(self.width(), self.height())
        square = QRectF((self.width() - side) / 2, (self.height() - side) / 2, side, side)
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillRect(self.rect(), QColor(theme.SUNKEN))
            if self.picture:
                painter.drawImage(square, self._image)
                self._paint_lines(painter, self.picture, square)
                self._paint_scale(painter, self.picture, square)
            if self._words:
                band = QRectF(0, 0, self.width(), 26)
                painter.fillRect(band, QColor(0, 0, 0, 170))
                painter.setPen(QColor(theme.WARNING))
                painter.drawText(band, Qt.AlignmentFlag.AlignCenter, self._words)

    def _paint_lines(self, painter: QPainter, shown: FindingPicture, square: QRectF) -> None:
        for line in self.lines:
            points = shown.across(line.contour) * square.width() + (square.left(), square.top())
            ring = polygon(np.vstack([points, points[:1]]))
            painter.setPen(QPen(QColor(0, 0, 0, 110), line.width + 1.5))  # So that it shows on white tissue too.
            painter.drawPolyline(ring)
            painter.setPen(QPen(QColor(line.colour), line.width))
            painter.drawPolyline(ring)

    def _paint_scale(self, painter: QPainter, shown: FindingPicture, square: QRectF) -> None:
        length = _SCALE_BAR_MM / shown.field_mm * square.width()
        if not shown.is_sized or length > self.width() - 2 * _INSET:
            return
        start = QPointF(_INSET, self.height() - _INSET)
        for colour, shift in ((QColor(0, 0, 0), QPointF(1, 1)), (QColor(theme.TEXT), QPointF())):
            painter.setPen(QPen(colour, 1.5))
            painter.drawLine(start + shift, start + shift + QPointF(length, 0))
            painter.drawText(start + shift + QPointF(0, -5), f"{_SCALE_BAR_MM} mm")
