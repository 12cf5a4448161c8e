"""The selected lesion's measures, each beside the library's benign and malignant range, and the fractal plots."""

from collections.abc import Mapping, Sequence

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
_ROW, _VALUE_WIDTH, _STRIP_WIDTH = 18, 44, 76
_DIAGNOSES = ("benign", "malignant")


def figure(value: float) -> str:
    return (
        f"{value:.0f}"
        if abs(value) >= 100
        else f"{value:.1f}"
        if abs(value) >= 10
        else f"{value:.{2 if abs(value) >= 0.1 else 3}f}"
    )


class MeasureRows(QWidget):
    picked = Signal(str)

    def __init__(self, keys: Sequence[str]) -> None:
        super().__init__()
        self.values: dict[str, float] = {}
        self.marked = ""
        self._keys = keys
        self._ranges: Ranges = {}

    def show_values(self, values: Mapping[str, float], ranges: Ranges) -> None:
        self.values, self._ranges = {key: values[key] for key in self._keys if key in values}, ranges
        if values:  # Between two lesions the rows keep their room, so that the panel is not laid out twice.
            self.setFixedHeight(_ROW * len(self.values))
        self.update()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (key := self._key_at(event.pos().y())):
            spans = [(name, self._ranges[name][key]) for name in _DIAGNOSES if key in self._ranges.get(name, {})]
            lines = (
                f"Middle half of {name} references: {figure(span[1])} to {figure(span[3])}" for name, span in spans
            )
            QToolTip.showText(event.globalPos(), tooltip("\n".join((BY_KEY[key].meaning, *lines))), self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.picked.emit(self._key_at(event.position().y()))

    def paintEvent(self, event: QPaintEvent) -> None:
        middle, strip = Qt.AlignmentFlag.AlignVCenter, _STRIP_WIDTH if any(self._ranges.values()) else 0
        with QPainter(self) as painter:
            for number, (key, value) in enumerate(self.values.items()):
                area, feature = QRectF(0, number * _ROW, self.width(), _ROW), BY_KEY[key]
                if not area.intersects(event.rect()):
                    continue
                if key == self.marked:
                    painter.fillRect(area, QColor(theme.RAISED))
                room = self.width() - strip - _VALUE_WIDTH - 8
                painter.setPen(QColor(theme.DIM))
                painter.drawText(
                    area.adjusted(3, 0, 0, 0),
                    middle,
                    painter.fontMetrics().elidedText(feature.title, Qt.TextElideMode.ElideRight, room),
                )
                painter.setPen(QColor(theme.TEXT))
                painter.drawText(
                    area.adjusted(0, 0, -strip - 6, 0), middle | Qt.AlignmentFlag.AlignRight, figure(value)
                )
                self._strip(painter, area.adjusted(self.width() - strip + 2, 3, -3, -3), key, value)

    def _strip(self, painter: QPainter, area: QRectF, key: str, value: float) -> None:
        """Benign above malignant: the middle half thick, nine tenths thin, and this lesion as a tick."""
        spans = {name: self._ranges[name][key].tolist() for name in _DIAGNOSES if key in self._ranges.get(name, {})}
        if not spans:
            return
        low, high = min(span[0] for span in spans.values()), max(span[4] for span in spans.values())

        def x(at: float) -> float:
            return area.left() + area.width() * min(max(0.05 + 0.9 * (at - low) / max(high - low, 1e-9), 0), 1)

        for name, span in spans.items():
            y, colour = area.center().y() + (-3 if name == "benign" else 3), QColor(theme.diagnosis_colour(name))
            colour.setAlpha(190)
            painter.fillRect(QRectF(QPointF(x(span[0]), y - 0.5), QPointF(x(span[4]), y + 0.5)), colour)
            painter.fillRect(QRectF(QPointF(x(span[1]), y - 2), QPointF(x(span[3]), y + 2)), colour)
        painter.fillRect(QRectF(x(value) - 1, area.top() - 1, 2, area.height() + 2), QColor("white"))

    def _key_at(self, y: float) -> str:
        return next(iter(list(self.values)[max(int(y // _ROW), 0) :]), "")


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
        self.signature, self.log_log = Sparkline(theme.SELECTED), Sparkline(theme.DIM)
        self._slope = label(role="small", centred=True)
        plots = row(
            (column(self.signature, label("Signature", "small", centred=True), spacing=1), 1),
            (column(self.log_log, self._slope, spacing=1), 1),
        )
        self._legend = [label(name, "small") for name in _DIAGNOSES]
        for word, name in zip(self._legend, _DIAGNOSES):
            word.setStyleSheet(f"color: {theme.diagnosis_colour(name)}")
            word.setToolTip(f"The range of the library's {name} references")
        layout = column(
            row(label("Fractal dimension", "heading"), None, *self._legend), plots, self._fractal, margin=7, spacing=3
        )
        for title, rows in list(self.rows.items())[1:]:
            layout.addSpacing(5)
            layout.addWidget(label(title, "heading"))
            layout.addWidget(rows)
        layout.addStretch()
        self.setLayout(layout)

    def show_measures(self, measures: Measures | None, ranges: Ranges) -> None:
        self._measures = measures
        values = dict(measures.values if measures else {})
        for key in keys_of("pixels") if "area_mm2" in values else []:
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
            x, counted = -np.log10(fit.sizes), "boxes" if fit.sizes is fractal.BOXES else "steps"
            both = np.array([np.column_stack([x, y]) for y in (np.polyval(fit.line, x), np.log10(fit.counts))])
            self.signature.plot(self._measures.signature)
            self.log_log.plot(*(both - both.min(axis=(0, 1))) / (np.ptp(both, axis=(0, 1)) + 1e-9))
            self._slope.setText(f"Log-log slope {fit.dimension:.2f}")
            self._slope.setToolTip(
                f"Log of the count of {counted} against log of 1 / their size. Click a row for its fit."
            )
