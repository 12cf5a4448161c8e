"""Starting the window."""

import gc
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from mammoview.gui import theme
from mammoview.gui.window import WORKSPACES, MainWindow, workspace_class
from mammoview.review.warmup import warm_up

# By default a busy thread keeps the interpreter for 5 ms each time the GUI thread wants it back.
_SWITCH_SECONDS = 0.0003


class _Runtime(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        # Garbage may hold widgets, which only the GUI thread may destroy.
        gc.disable()
        collector = QTimer(self, interval=250)
        collector.timeout.connect(_collect)
        collector.start()
        self._lane = window.session.lane(owner=self)
        self._warm = False
        window.review.reading.changed.connect(self._warm_up)

    def _warm_up(self) -> None:
        """Once the first picture is up, pay what the first click, and the first visit to a workspace, would."""
        if not self._warm and any(pane.ready for pane in self._window.review.viewer.panes):
            self._warm = True
            self._lane.add(warm_up)
            self._lane.add(lambda: list(map(workspace_class, WORKSPACES)), lambda _: gc.freeze())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self._window.open([Path(event.file())])
        return False


def _collect() -> None:
    _, young, old = gc.get_count()
    gc.collect(0 if young < 10 else 1 if old < 40 else 2)


def launch() -> tuple[QApplication, MainWindow]:
    sys.setswitchinterval(_SWITCH_SECONDS)
    app = QApplication(["mammoview"])
    app.setDesktopFileName("mammoview")
    theme.apply(app)
    window = MainWindow()
    runtime = _Runtime(window)
    if sys.platform == "darwin":  # It passes the files that were double-clicked as events.
        app.installEventFilter(runtime)
    sys.excepthook = lambda kind, error, trace: window.session.report(error)
    signal.signal(signal.SIGINT, lambda *_: window.close())
    gc.freeze()
    return app, window


def run(paths: Sequence[Path], library: Path | None, *, demo: bool = False) -> int:
    app, window = launch()
    window.open_demo() if demo else window.start(paths, library)
    window.show()
    return app.exec()
