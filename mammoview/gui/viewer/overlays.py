"""What is drawn over an image: lines, text, the corners and the scale bar."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen

from mammoview.gui import theme
from mammoview.gui.viewer.pane import Pane
from mammoview.gui.widgets.basic import polygon
from mammoview.imaging.tiles import round_length
from mammoview.model.arrays import Array
from mammoview.model.contour import Contour

_MARGIN = 7


class Line(NamedTuple):
    text: str
    colour: str
    size: int


def draw_line(
    painter: QPainter, pane: Pane, stored: Array, colour: str, *, closed: bool = False, dashed: bool = False
) -> None:
    """One pixel of the interface wide, over its own shadow: any more would hide the margin.

    A pen wider than a device pixel is twenty times slower, so on a scaled screen the line is made of several thin ones.
    """
    points = pane.to_widget(stored)
    if closed:
        points = np.vstack([points, points[:1]])
    line = polygon(np.clip(points, -1e5, 1e5))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    ratio = pane.devicePixelRatioF()
    strokes = np.linspace(-0.5, 0.5, math.ceil(ratio)) * (ratio - 1) / ratio
    for shift, shade in ((0.7, QColor(0, 0, 0, 170)), (0, QColor(colour))):
        pen = QPen(shade, 0)
        if dashed:
            pen.setDashPattern([4 * ratio, 2 * ratio])
        painter.setPen(pen)
        for x, y in product(strokes + shift, repeat=2):
            painter.drawPolyline(line.translated(x, y))


def draw_ring(painter: QPainter, centre: QPointF, radius: float, colour: str, *, dashed: bool = False) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(QPen(QColor(colour), 1, Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine))
    painter.drawEllipse(centre, radius, radius)


def draw_text(painter: QPainter, at: QPointF, text: str, colour: str, size: int = 11, align: float = 0.0) -> None:
    """On its baseline. `align` is 0 to start at `at`, 0.5 to centre on it, and 1 to end there."""
    painter.setFont(theme.font(size, bold=size > 12))
    at = at - QPointF(align * painter.fontMetrics().horizontalAdvance(text), 0)
    for shift, shade in ((1, "black"), (0, colour)):
        painter.setPen(QColor(shade))
        painter.drawText(at + QPointF(shift, shift), text)


def draw_caption(
    painter: QPainter,
    pane: Pane,
    contour: Contour,
    text: str,
    colour: str,
    *,
    below: bool = False,
    taken: list[QRectF] | None = None,
) -> None:
    """Above a contour or `below` it, and within the pane for as long as the contour is.

    It moves outwards until it is clear of the places that are `taken`, and adds its own to them.
    """
    corners = pane.to_widget(np.array([contour.box.low, contour.box.high]))
    x = float(corners[:, 0].mean())
    baseline = float(corners[:, 1].max()) + 16 if below else float(corners[:, 1].min()) - 6
    half_width = _half_width(text)
    if 0 <= x <= pane.width():
        x = min(max(x, half_width), pane.width() - half_width)
    if not text:
        return
    if taken is not None:
        ground = _ground_of(QPointF(x, baseline), text)
        step = 3 if below else -3
        while any(map(ground.intersects, taken)):
            ground.translate(0, step)
            baseline += step
        taken.append(ground)
    draw_tag(painter, QPointF(x, baseline), text, colour)


def draw_tag(painter: QPainter, at: QPointF, text: str, colour: str) -> None:
    """Centred on `at`, on a dark ground so that it shows on dense tissue."""
    painter.fillRect(_ground_of(at, text), QColor(0, 0, 0, 150))
    draw_text(painter, at, text, colour, align=0.5)


def _ground_of(at: QPointF, tag: str) -> QRectF:
    half_width = _half_width(tag)
    return QRectF(at.x() - half_width, at.y() - 11, 2 * half_width, 14)


def _half_width(tag: str) -> float:
    return QFontMetrics(theme.font(11)).horizontalAdvance(tag) / 2 + 3


def length_text(pane: Pane, ends: Array) -> str:
    assert pane.image
    spacing = pane.image.spacing
    length = spacing.shown(float(np.hypot(*((ends[1] - ends[0]) * spacing.xy))))
    decimals = 1 if spacing.known else 0
    return f"{length:.{decimals}f} {spacing.unit}"


def corner_lines(pane: Pane, state: str, *, details: bool, identity: bool) -> tuple[list[Line], list[Line]]:
    """For the top corner and the bottom one. What would mislead if it were missing is there even without `details`."""
    assert pane.image
    assert pane.voi
    assert pane.viewport
    top = [Line(pane.shown.title, theme.TEXT, 15)]
    top += [Line(flag, theme.WARNING, 11) for flag in _flags(pane)]
    if not details:
        return top, []
    if identity:
        top += [Line(text, theme.DIM, 11) for text in pane.shown.lines]

    spacing = pane.image.spacing
    row_size = f"{spacing.row_mm:.3g}"
    column_size = f"{spacing.column_mm:.3g}"
    sizes = row_size if row_size == column_size else f"{row_size} × {column_size}"
    zoom = f"{pane.viewport.scale / pane.viewport.one_to_one:.0%}"
    decimals = 0 if pane.voi.width >= 10 else 3
    bottom = [
        f"{state} · {zoom}" if state else zoom,
        f"{pane.voi.name}: C {pane.voi.centre:.{decimals}f} W {pane.voi.width:.{decimals}f}",
        f"{sizes} mm: {spacing.source}" if spacing.known else "Pixel size unknown",
    ]
    return top, [Line(text, theme.DIM, 10) for text in bottom]


def draw_corners(painter: QPainter, pane: Pane, top: Sequence[Line], bottom: Sequence[Line]) -> None:
    """On the side away from the chest wall."""
    assert pane.image
    on_right = pane.side == "L"
    align = 1.0 if on_right else 0.0
    x = pane.width() - _MARGIN if on_right else _MARGIN

    def write(y: float, text: str, colour: str, size: int) -> None:
        painter.setFont(theme.font(size, bold=size > 12))
        fitted = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(0.92 * pane.width()))
        width = painter.fontMetrics().horizontalAdvance(fitted)
        painter.fillRect(QRectF(x - align * width - 2, y - size, width + 4, size + 3), QColor(0, 0, 0, 130))
        draw_text(painter, QPointF(x, y), fitted, colour, size, align)

    y = 2.0
    for line in top:
        y += line.size + 4
        write(y, *line)
    y = pane.height() - _MARGIN
    for line in reversed(bottom):
        write(y, *line)
        y -= line.size + 3

    # The scale bar.
    spacing = pane.image.spacing
    per_pixel = spacing.shown(pane.mm_per_pixel)
    length = round_length(per_pixel * min(110, pane.width() / 3))
    bar = QRectF(x - align * length / per_pixel, y - 4, length / per_pixel, 2)
    painter.fillRect(bar.adjusted(-1, -1, 1, 1), QColor("black"))
    painter.fillRect(bar, QColor(theme.TEXT))
    write(y - 9, f"{length:g} {spacing.unit}", theme.TEXT, 10)


def _flags(pane: Pane) -> Iterator[str]:
    assert pane.image
    assert pane.viewport
    header = pane.image.header
    yield from pane.shown.flags
    yield from header.modifiers
    for applies, words in (
        (header.synthetic, "SYNTHETIC"),
        (pane.image.is_preview, "Reduced preview"),
        (header.frames > 1, f"Slice {header.place_of(pane.image.frame) + 1} of {header.frames}"),
        (header.frames == 1 and header.kind == "tomosynthesis", "Tomosynthesis slice"),
        (header.inferred and not pane.shown.focus, "Position inferred"),
        (header.lossy, "Lossy compression"),
        (header.for_processing, "For processing: log shown"),
        (pane.enhance, "Local contrast"),
        (pane.negative, "Inverted"),
    ):
        if applies:
            yield words
    yield from header.remarks
