"""Starting the window."""

import gc
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QProcess
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from mammoview.gui import theme
from mammoview.gui.garbage import GarbageCollector
from mammoview.gui.room.screens import make_application
from mammoview.gui.window import MainWindow
from mammoview.review.warmup import warm_up

# By default a busy thread keeps the interpreter for 5 ms each time the GUI thread wants it back.
_SWITCH_SECONDS = 0.0003


class _Runtime(QObject):
    """What the program needs beside its window: collecting garbage, warming up, and opening files on macOS."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        GarbageCollector(self)
        self._queue = window.session.queue(self)
        window.session.review.images.decoded.connect(self._warm_up)

    def _warm_up(self) -> None:
        """Once the first picture is up, pay what the first click would."""
        self._window.session.review.images.decoded.disconnect(self._warm_up)
        self._queue.submit(warm_up)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self._window.open([Path(event.file())])
        return False


def make_window(app: QApplication) -> MainWindow:
    """Under a style sheet, Qt styles a widget and all within it again whenever it is given a parent."""
    style_sheet = app.styleSheet()
    app.setStyleSheet("")
    window = MainWindow()
    app.setStyleSheet(style_sheet)
    return window


def launch() -> tuple[QApplication, MainWindow]:
    sys.setswitchinterval(_SWITCH_SECONDS)
    app = make_application()
    app.setDesktopFileName("mammoview")
    theme.apply(app)
    window = make_window(app)
    runtime = _Runtime(window)
    if sys.platform == "darwin":  # It passes the files that were double-clicked as events.
        app.installEventFilter(runtime)
    sys.excepthook = lambda kind, error, trace: window.session.messages.report(error)
    signal.signal(signal.SIGINT, lambda *_: window.close())
    gc.freeze()
    return app, window


def run(paths: Sequence[Path], library: Path | None, *, demo: bool = False) -> int:
    app, window = launch()
    if demo:
        window.open_demo()
    else:
        window.start(paths, library)
    window.show()
    status = app.exec()
    if window.restart_arguments:
        module = [] if getattr(sys, "frozen", False) else ["-m", "mammoview"]
        QProcess.startDetached(sys.executable, [*module, *window.restart_arguments])
    return status
