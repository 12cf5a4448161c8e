"""A read-only table of plain text."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QTableWidget, QTableWidgetItem

from mammoview.gui.widgets.basic import tooltip

_ROW_HEIGHT, _GAP, _NARROWEST = 21, 14, 90


class Table(QTableWidget):
    def __init__(self) -> None:
        super().__init__()
        self._widths: list[int] = []
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setWordWrap(False)
        self.setShowGrid(False)
        self.setAlternatingRowColors(True)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(_ROW_HEIGHT)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.horizontalHeader().setStretchLastSection(True)

    def fill(self, columns: Sequence[str], rows: Sequence[Sequence[str]], tips: Sequence[str] = ()) -> None:
        self.clear()
        self.setColumnCount(len(columns))
        self.setRowCount(len(rows))
        self.setHorizontalHeaderLabels(list(columns))
        for number, cells in enumerate(rows):
            for place, text in enumerate(cells):
                item = QTableWidgetItem(text)
                item.setToolTip(tooltip(tips[number] if tips else text))
                self.setItem(number, place, item)
        header = self.horizontalHeader()
        self._widths = [max(self.sizeHintForColumn(n), header.sectionSizeHint(n)) for n in range(len(columns))]
        self._fit_columns()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def _fit_columns(self) -> None:
        """Where room is short, the names give way before the figures do."""
        spare = self.viewport().width() - sum(self._widths)
        gap = min(max(spare // max(len(self._widths), 1), 0), _GAP)
        for place, width in enumerate(self._widths):
            squeezed = spare < 0 and place == 0
            self.setColumnWidth(place, max(width + spare, min(width, _NARROWEST)) if squeezed else width + gap)

    def fit_height(self, most_rows: int = 100) -> None:
        self.setFixedHeight(
            min(self.rowCount(), most_rows) * _ROW_HEIGHT + self.horizontalHeader().sizeHint().height() + 11
        )
