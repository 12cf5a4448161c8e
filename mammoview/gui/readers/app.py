"""Starting the program for one reader's session alone."""

from pathlib import Path

from PySide6.QtCore import Qt

from mammoview.gui.app import launch


def run_session(path: Path) -> int:
    """The main window stays hidden and opens nothing: its last worklist or library could hold the truth."""
    app, window = launch()
    studies = window.open_reader_studies()
    studies.setParent(None, Qt.WindowType.Window)  # A hidden window's child has no place in the task bar.
    studies.show()
    studies.closed.connect(app.quit)
    studies.open_session(path)
    status = app.exec()
    window.close()
    return status
