"""The selected outline against another reader's outline of the same place."""

from PySide6.QtWidgets import QWidget

from mammoview.features.catalogue import BY_KEY, keys_of
from mammoview.gui.commands import Commands
from mammoview.gui.review.measures import figure
from mammoview.gui.widgets.basic import column, label
from mammoview.gui.widgets.table import Table
from mammoview.retrieval.measured import Measured
from mammoview.review.comparing import agreement


class ReadersTab(QWidget):
    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self.agreement = label(wrap=True)
        self.differences = Table()
        self.approve = commands.button("approve")
        self.setLayout(column(self.agreement, self.differences, self.approve, margin=7))

    def compare(self, own: Measured, other: Measured, author: str) -> None:
        dice, distance = agreement(own.contour, other.contour, own.spacing)
        self.agreement.setText(
            f"Against {author}: Dice {dice:.2f}, Hausdorff distance {distance:.1f} {own.spacing.unit}"
        )

        rows = []
        for key in keys_of("size" if own.spacing.known else "pixels", "shape", "fractal", "paper"):
            if key in own.measures.values and key in other.measures.values:
                this = own.measures[key]
                that = other.measures[key]
                rows.append((BY_KEY[key].label, figure(this), figure(that), figure(this - that)))
        self.differences.fill(("Measure", "This", "Other", "Diff."), rows)
