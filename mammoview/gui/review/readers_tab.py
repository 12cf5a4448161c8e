"""The selected outline against another reader's outline of the same place."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from mammoview.features.of_kind import measures_for
from mammoview.gui.commands import Commands
from mammoview.gui.review.measure_words import DENSITY, DIMENSIONS, MARGIN, SIZE_AND_SHAPE
from mammoview.gui.review.measures import figure, shown_values
from mammoview.gui.widgets.basic import column, label, tooltip
from mammoview.retrieval.measured import Measured
from mammoview.review.comparing import agreement

_COMPARED = (*SIZE_AND_SHAPE, *DIMENSIONS, *MARGIN, *DENSITY)
_AGREEMENT_MEANING = "Dice is their overlap, 1 if they are the same. Hausdorff is the widest gap between them."


class ReadersTab(QWidget):
    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self.agreement = label(wrap=True)
        self.approve = commands.button("approve")
        self.differences: dict[str, list[QLabel]] = {}
        """By measure: its name, this outline's value, the other's, and the difference."""
        self._grid = QGridLayout()
        self._grid.setVerticalSpacing(2)
        self._grid.setColumnStretch(0, 1)
        meaning = label(_AGREEMENT_MEANING, "small", wrap=True)
        all_cases = commands.button("agreement", "Agreement in all cases…")
        self.setLayout(column(self.agreement, meaning, self.approve, self._grid, all_cases, margin=4, spacing=4))

    def compare(self, kind: str, own: Measured, other: Measured, author: str) -> None:
        dice, distance = agreement(own.contour, other.contour, own.spacing)
        self.agreement.setText(
            f"Against {author}: Dice {dice:.2f}, Hausdorff distance {distance:.1f} {own.spacing.unit}"
        )
        if not self.differences:
            self._make_rows()
        these = shown_values(measures_for(kind, own.contour, own.measures))
        those = shown_values(measures_for(kind, other.contour, other.measures))
        for key, cells in self.differences.items():
            both_have_it = key in these and key in those
            for cell in cells:
                cell.setVisible(both_have_it)
            if both_have_it:
                for cell, value in zip(cells[1:], (these[key], those[key], these[key] - those[key])):
                    cell.setText(figure(value))

    def _make_rows(self) -> None:
        right = Qt.AlignmentFlag.AlignRight
        for number, title in enumerate(("This", "Other", "Diff."), 1):
            self._grid.addWidget(label(title, "small"), 0, number, right)
        for line, measure in enumerate(_COMPARED, 1):
            name = label(measure.title, "dim", wrap=True)
            name.setToolTip(tooltip(measure.meaning))
            self._grid.addWidget(name, line, 0)
            figures = [label(), label(), label()]
            for number, cell in enumerate(figures, 1):
                self._grid.addWidget(cell, line, number, right)
            self.differences[measure.key] = [name, *figures]
