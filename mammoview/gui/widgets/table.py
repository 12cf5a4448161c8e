"""A read-only table of plain text."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QTableWidget, QTableWidgetItem

from mammoview.gui.widgets.basic import tooltip

_ROW_HEIGHT = 21
_WIDEST_GAP = 14
_NARROWEST_NAMES = 90
_FRAME_HEIGHT = 11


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
        for row, cells in enumerate(rows):
            for column, text in enumerate(cells):
                item = QTableWidgetItem(text)
                item.setToolTip(tooltip(tips[row] if tips else text))
                self.setItem(row, column, item)
        header = self.horizontalHeader()
        self._widths = [max(self.sizeHintForColumn(n), header.sectionSizeHint(n)) for n in range(len(columns))]
        self._fit_columns()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def _fit_columns(self) -> None:
        """Where room is short, the names give way before the figures do."""
        spare = self.viewport().width() - sum(self._widths)
        gap = max(spare, 0) // max(len(self._widths), 1)
        gap = min(gap, _WIDEST_GAP)
        for column, width in enumerate(self._widths):
            if column == 0 and spare < 0:
                narrowest = min(width, _NARROWEST_NAMES)
                self.setColumnWidth(column, max(width + spare, narrowest))
            else:
                self.setColumnWidth(column, width + gap)

    def fit_height(self, most_rows: int = 100) -> None:
        rows_height = min(self.rowCount(), most_rows) * _ROW_HEIGHT
        self.setFixedHeight(rows_height + self.horizontalHeader().sizeHint().height() + _FRAME_HEIGHT)
