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


def hidden_while_blind(commands: Commands) -> QWidget:
    text = "The library holds diagnoses, perhaps of the very cases that you are reading."
    return empty_state("Hidden while you read blind", text, commands.button("blind", "End blind reading"))
