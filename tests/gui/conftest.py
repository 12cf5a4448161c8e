import gc
import threading

import pytest
from PySide6.QtCore import QEvent

from mammoview.gui import theme
from mammoview.gui.app import make_window
from mammoview.gui.window import MainWindow
from tests.gui.driver import Driver


@pytest.fixture(scope="session")
def themed(qapp):
    theme.apply(qapp)
    return qapp


@pytest.fixture
def launch(themed, qtbot, home):
    """Opens real windows. Afterwards nothing may have failed unexpectedly, and no thread or window may be left."""
    windows = []

    def start(*paths, library=None):
        windows.append(window := make_window(themed))
        window.showNormal()
        window.resize(1366, 730)
        driver = Driver(qtbot, window)
        window.start(paths, library)
        driver.settle()
        return driver

    gc.disable()  # As in the program: a worker's collection could destroy a widget.
    yield start
    for window in windows:
        window.session.close()
        window.hide()
        window.deleteLater()
    themed.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.enable()
    gc.collect()
    log = home / "mammoview.log"
    assert (log.read_text() if log.exists() else "") == ""
    assert [thread.name for thread in threading.enumerate() if thread.name.startswith("mammoview")] == []
    assert [widget for widget in themed.topLevelWidgets() if isinstance(widget, MainWindow)] == []


@pytest.fixture
def case(phantom, tmp_path):
    """A DICOM file of the phantom."""
    phantom.save(tmp_path / "case.dcm", "Patient-1")
    return tmp_path / "case.dcm"


@pytest.fixture
def app(launch, case, library):
    return launch(case, library=library)
