"""What the main window needs of a workspace."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget

from mammoview.gui.commands import Commands, Handlers
from mammoview.gui.session import Session
from mammoview.gui.widgets.basic import empty_state


class Workspace(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(session.window)
        self.session = session

    @property
    def handlers(self) -> Handlers:
        """The actions that work here."""
        return {}

    def dropped(self, paths: Sequence[Path]) -> bool:
        """Take files that were dropped on it. Otherwise they open in Review."""
        return False

    def reveal(self, key: str) -> None:
        """Show the item that has this id."""

    def finish(self) -> None:
        """Store whatever is still being worked on, because the window is closing."""


def hidden_by_mode(commands: Commands) -> QWidget:
    ways_out = {
        "blind": commands.button("blind", "End blind reading"),
        "teach": commands.button("teach", "End teaching mode"),
    }
    text = "The library holds diagnoses, perhaps of the very cases that you are reading."
    page = empty_state("Hidden while you read blind or in teaching mode", text, *ways_out.values())
    for mode, way_out in ways_out.items():
        way_out.setVisible(commands.on(mode))
        commands[mode].toggled.connect(way_out.setVisible)
    return page
