"""A read-only table of plain text."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTableWidget, QTableWidgetItem

from mammoview.gui.widgets.basic import tooltip

_ROW_HEIGHT, _GAP = 21, 8


class Table(QTableWidget):
    def __init__(self) -> None:
        super().__init__()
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
                item.setToolTip(tooltip(tips[number] if tips else ""))
                self.setItem(number, place, item)
        header = self.horizontalHeader()
        for place in range(len(columns) - 1):
            header.resizeSection(place, max(self.sizeHintForColumn(place), header.sectionSizeHint(place)) + _GAP)

    def fit_height(self, most_rows: int = 100) -> None:
        self.setFixedHeight(
            min(self.rowCount(), most_rows) * _ROW_HEIGHT + self.horizontalHeader().sizeHint().height() + 11
        )
