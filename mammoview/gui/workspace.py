"""What the main window needs of a workspace."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget

from mammoview.gui.session import Session


class Workspace(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(session.window)
        self.session = session

    @property
    def handlers(self) -> dict[str, Callable[[], object]]:
        """The actions that work here."""
        return {}

    def dropped(self, paths: Sequence[Path]) -> bool:
        """Take files that were dropped on it. Otherwise they open in Review."""
        return False

    def reveal(self, key: str) -> None:
        """Show the item that has this id."""

    def leave(self) -> None:
        """Store whatever is still being typed."""
