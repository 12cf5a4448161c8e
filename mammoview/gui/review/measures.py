"""The selected lesion's measures, each beside the library's benign and malignant range, and the fractal plots."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from mammoview.features import fractal
from mammoview.features.catalogue import BY_KEY, keys_of
from mammoview.features.measure import Measures
from mammoview.gui import theme
from mammoview.gui.widgets.basic import column, label, row, tooltip
from mammoview.gui.widgets.sparkline import Sparkline
from mammoview.model.arrays import Array

MARGIN_KEYS = ("sharpness_fine", "radial_gradient_edge_medium", "line_alignment_near_fine", "spicule_count", "contrast")
Ranges = Mapping[str, Mapping[str, Array]]
_ROW_HEIGHT = 18
_VALUE_WIDTH = 44
_STRIP_WIDTH = 76
_DIAGNOSES = ("benign", "malignant")


def figure(value: float) -> str:
    """With fewer decimals the larger it is."""
    if abs(value) >= 100 or float(value).is_integer():
        return f"{value:.0f}"
    if abs(value) >= 10:
        return f"{value:.1f}"
    if abs(value) >= 0.1:
        return f"{value:.2f}"
    return f"{value:.3f}"


class _Range(NamedTuple):
    """A feature's percentiles among the references of one diagnosis."""

    low: float
    lower_quartile: float
    median: float
    upper_quartile: float
    high: float


class MeasureRows(QWidget):
    picked = Signal(str)

    def __init__(self, keys: Sequence[str]) -> None:
        super().__init__()
        self.values: dict[str, float] = {}
        self.marked = ""
        self._keys = keys
        self._ranges: Ranges = {}

    def show_values(self, values: Mapping[str, float], ranges: Ranges) -> None:
        self.values = {key: values[key] for key in self._keys if key in values}
        self._ranges = ranges
        if values:  # Between two lesions the rows keep their room, so that the panel is not laid out twice.
            self.setFixedHeight(_ROW_HEIGHT * len(self.values))
        self.update()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (key := self._key_at(event.pos().y())):
            lines = [BY_KEY[key].title, BY_KEY[key].meaning]
            for diagnosis, span in self._ranges_of(key).items():
                quartiles = f"{figure(span.lower_quartile)} to {figure(span.upper_quartile)}"
                lines.append(f"Middle half of {diagnosis} references: {quartiles}")
            QToolTip.showText(event.globalPos(), tooltip("\n".join(lines)), self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.picked.emit(self._key_at(event.position().y()))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            for number, (key, value) in enumerate(self.values.items()):
                area = QRectF(0, number * _ROW_HEIGHT, self.width(), _ROW_HEIGHT)
                if area.intersects(event.rect()):
                    self._paint_row(painter, area, key, value)

    def _paint_row(self, painter: QPainter, area: QRectF, key: str, value: float) -> None:
        if key == self.marked:
            painter.fillRect(area, QColor(theme.RAISED))
        strip_width = _STRIP_WIDTH if any(self._ranges.values()) else 0
        title_width = self.width() - strip_width - _VALUE_WIDTH - 8
        title = painter.fontMetrics().elidedText(BY_KEY[key].title, Qt.TextElideMode.ElideRight, title_width)
        middle = Qt.AlignmentFlag.AlignVCenter
        painter.setPen(QColor(theme.DIM))
        painter.drawText(area.adjusted(3, 0, 0, 0), middle, title)
        painter.setPen(QColor(theme.TEXT))
        painter.drawText(area.adjusted(0, 0, -strip_width - 6, 0), middle | Qt.AlignmentFlag.AlignRight, figure(value))
        self._paint_strip(painter, area.adjusted(self.width() - strip_width + 2, 3, -3, -3), key, value)

    def _paint_strip(self, painter: QPainter, area: QRectF, key: str, value: float) -> None:
        """Benign above malignant: the middle half thick, nine tenths thin, and this lesion as a tick."""
        spans = self._ranges_of(key)
        if not spans:
            return
        low = min(span.low for span in spans.values())
        high = max(span.high for span in spans.values())

        def x(at: float) -> float:
            share = 0.05 + 0.9 * (at - low) / max(high - low, 1e-9)
            return area.left() + area.width() * min(max(share, 0), 1)

        for diagnosis, span in spans.items():
            y = area.center().y() + (-3 if diagnosis == "benign" else 3)
            colour = QColor(theme.diagnosis_colour(diagnosis))
            colour.setAlpha(190)
            thin = QRectF(QPointF(x(span.low), y - 0.5), QPointF(x(span.high), y + 0.5))
            thick = QRectF(QPointF(x(span.lower_quartile), y - 2), QPointF(x(span.upper_quartile), y + 2))
            painter.fillRect(thin, colour)
            painter.fillRect(thick, colour)
        painter.fillRect(QRectF(x(value) - 1, area.top() - 1, 2, area.height() + 2), QColor("white"))

    def _ranges_of(self, key: str) -> dict[str, _Range]:
        """By diagnosis, for those that the library has."""
        return {
            diagnosis: _Range(*self._ranges[diagnosis][key].tolist())
            for diagnosis in _DIAGNOSES
            if key in self._ranges.get(diagnosis, {})
        }

    def _key_at(self, y: float) -> str:
        keys = list(self.values)
        index = max(int(y // _ROW_HEIGHT), 0)
        return keys[index] if index < len(keys) else ""


class MeasurePanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._measures: Measures | None = None
        self.rows = {
            "Fractal dimension": MeasureRows(keys_of("fractal")),
            "Size and shape": MeasureRows(keys_of("size", "pixels", "shape")),
            "Margin": MeasureRows(MARGIN_KEYS),
            "The retrieval paper's 14": MeasureRows(keys_of("paper")),
        }
        self._fractal = self.rows["Fractal dimension"]
        self._fractal.marked = "fd_ruler_1d"
        self._fractal.picked.connect(self._pick)
        self.signature = Sparkline(theme.SELECTED)
        self.log_log = Sparkline(theme.DIM)
        self._slope = label(role="small", centred=True)
        plots = row(
            (column(self.signature, label("Signature", "small", centred=True), spacing=1), 1),
            (column(self.log_log, self._slope, spacing=1), 1),
        )
        self._legend = [label(name, "small") for name in _DIAGNOSES]
        for word, name in zip(self._legend, _DIAGNOSES):
            word.setStyleSheet(f"color: {theme.diagnosis_colour(name)}")
            word.setToolTip(f"The range of the library's {name} references")
        heading = row(label("Fractal dimension", "heading"), None, *self._legend)
        layout = column(heading, plots, self._fractal, margin=7, spacing=3)
        for title, rows in list(self.rows.items())[1:]:
            layout.addSpacing(5)
            layout.addWidget(label(title, "heading"))
            layout.addWidget(rows)
        layout.addStretch()
        self.setLayout(layout)

    def show_measures(self, measures: Measures | None, ranges: Ranges) -> None:
        self._measures = measures
        values = dict(measures.values if measures else {})
        if "area_mm2" in values:  # Sizes in pixels only stand in for millimetres.
            for key in keys_of("pixels"):
                del values[key]
        for rows in self.rows.values():
            rows.show_values(values, ranges)
        for word in self._legend:
            word.setVisible(any(ranges.values()))
        self._pick(self._fractal.marked)

    def _pick(self, key: str) -> None:
        if not self._measures:
            self.signature.plot()
            self.log_log.plot()
            self._slope.clear()
        elif fit := self._measures.fits.get(key):
            self._fractal.marked = key
            self._fractal.update()
            self.signature.plot(self._measures.signature)
            self._plot_fit(fit)

    def _plot_fit(self, fit: fractal.Fit) -> None:
        x = -np.log10(fit.sizes)
        line = np.column_stack([x, np.polyval(fit.line, x)])
        dots = np.column_stack([x, np.log10(fit.counts)])
        both = np.vstack([line, dots])
        corner = both.min(axis=0)
        extent = np.ptp(both, axis=0) + 1e-9
        self.log_log.plot((line - corner) / extent, (dots - corner) / extent)
        counted = "boxes" if fit.sizes is fractal.BOXES else "steps"
        self._slope.setText(f"Log-log slope {fit.dimension:.2f}")
        self._slope.setToolTip(f"Log of the count of {counted} against log of 1 / their size. Click a row for its fit.")
