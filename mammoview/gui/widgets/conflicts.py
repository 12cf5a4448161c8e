"""A list of fields that have two values, to be settled one by one or all at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QItemSelectionModel
from PySide6.QtWidgets import QWidget

from mammoview.gui.widgets.basic import button, column, label, row
from mammoview.gui.widgets.dialogs import Dialog
from mammoview.gui.widgets.table import Table


@dataclass(frozen=True, eq=False)
class ConflictRow:
    conflict: Any
    lesion: str
    field: str
    kept: str
    other: str


class ConflictsDialog(Dialog):
    """`settle` gets some of the rows' conflicts, and whether to take the other value."""

    def __init__(
        self, parent: QWidget, text: str, rows: Sequence[ConflictRow], settle: Callable[[list[Any], bool], object]
    ) -> None:
        super().__init__(parent, "Settle conflicts")
        self.rows = list(rows)
        self._settle = settle
        self.table = Table()
        self.table.setSelectionMode(Table.SelectionMode.ExtendedSelection)
        buttons = row(
            button("Select all", self.table.selectAll),
            None,
            button("Keep this value", partial(self._settle_selected, take_other=False)),
            button("Take the other", partial(self._settle_selected, take_other=True)),
            button("Later", self.reject),
        )
        self.setLayout(column(label(text, wrap=True), self.table, buttons, margin=14, spacing=10))
        self.resize(860, 380)
        self._fill()

    def _fill(self) -> None:
        cells = [(one.lesion, one.field, one.kept, one.other) for one in self.rows]
        self.table.fill(("Lesion", "Field", "This value, in use", "The other"), cells)
        # `selectRow` would heed a Shift that is still held from the shortcut.
        whole_row = QItemSelectionModel.SelectionFlag.ClearAndSelect | QItemSelectionModel.SelectionFlag.Rows
        self.table.setCurrentCell(0, 0, whole_row)

    def _settle_selected(self, *, take_other: bool) -> None:
        selected = {index.row() for index in self.table.selectionModel().selectedRows()}
        self._settle([self.rows[number].conflict for number in sorted(selected)], take_other)
        self.rows = [one for number, one in enumerate(self.rows) if number not in selected]
        if self.rows:
            self._fill()
        else:
            self.accept()
