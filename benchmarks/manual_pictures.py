"""Takes the manual's pictures of the workspaces again, on generated images. Run it under a screen of 1920x1200."""

import os
import tempfile
from pathlib import Path

from PySide6.QtWidgets import QWidget

from benchmarks import hold_inputs
from benchmarks.screenshots import select_a_mass, settle
from mammoview.gui.app import launch
from mammoview.gui.window import MainWindow

_FOLDER = Path("docs/images")


def _save(window: MainWindow, shown: QWidget, name: str) -> None:
    settle(window)
    window.banner.hide()
    shown.grab().save(str(_FOLDER / f"{name}.png"))


def main(scratch: Path) -> None:
    _, window = launch()
    window.showNormal()
    window.resize(1920, 1200)
    window.open_demo()
    settle(window)
    window.session.commands["hang.cc"].trigger()
    settle(window)
    select_a_mass(window)
    _save(window, window, "review")

    window.resize(1366, 748)
    library = window.go("Library")
    settle(window)
    library.gallery.select(library.gallery.listed[0])
    _save(window, window, "library")
    window.go("Evaluate")
    _save(window, window, "evaluate")
    window.go("Compare").open([hold_inputs.warped_pairs(scratch, 2)])
    _save(window, window, "compare")

    slides, query = hold_inputs.slides(scratch, 4)
    window.session.commands["slides"].trigger()
    settle(window)
    window.slides.open_library(slides)
    settle(window)
    window.slides.add_to_query([query])
    _save(window, window.slides, "slides")
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MAMMOVIEW_HOME"] = str(Path(folder, "home"))
        os.environ["LOGNAME"] = "reader"  # The pictures name nobody.
        main(Path(folder))
