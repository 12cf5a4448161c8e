"""Timings of the real window. Each runs in a process of its own, and prints seconds as JSON."""

import json
import os
import resource
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from PySide6.QtCore import QEventLoop, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

from benchmarks.scoring import seconds
from mammoview.cli.main import main
from mammoview.gui.app import launch
from mammoview.gui.viewer.pane import Pane

LEFT, NONE, PLAIN = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier


def finish(result: dict[str, Any]) -> None:
    print(json.dumps(result), flush=True)
    os._exit(0)


def _fail(error: BaseException, _details: object) -> None:
    """The window would only show it in a banner, and the times would be those of work that was not done."""
    traceback.print_exception(error)
    os._exit(1)


def command(*arguments: str) -> None:
    """The real command, until its first picture is painted and, for the demo, its library is open."""
    paint = Pane.paintEvent

    def painted(pane: Pane, event: Any) -> None:
        paint(pane, event)
        if pane.image and (arguments[0] != "demo" or pane.window().session.library.snapshot):
            finish({"shown": time.time()})
        QTimer.singleShot(5, pane.update)

    Pane.paintEvent = painted
    main(list(arguments))


class Session:
    """A window, and the longest that its thread has gone without answering since its first picture."""

    def __init__(self, paths: list[str], library: str = "") -> None:
        self.app, self.window = launch()
        self.window.session.messages.failed.connect(_fail)
        self.review = self.window.review
        self.state = self.window.session.review
        self.window.showNormal()
        self.window.resize(1920, 1080)
        self.wait(0.3)
        self.started = time.perf_counter()
        self.window.start([Path(path) for path in paths], Path(library) if library else None)
        self.first_usable = self.until(lambda: any(pane.ready for pane in self.review.viewer.panes), self.started)
        self.stall, self._beat = 0.0, time.perf_counter()
        self._timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer, timeout=self._beats)
        self._timer.start()

    def until(self, done: Callable[[], object], started: float = 0) -> float:
        """Run the event loop, then paint."""
        loop = QEventLoop()
        timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer, timeout=lambda: done() and loop.quit())
        timer.start()
        if not done():
            loop.exec()
        timer.stop()
        self.app.processEvents()
        return time.perf_counter() - started

    def wait(self, time_: float) -> None:
        end = time.perf_counter() + time_
        self.until(lambda: time.perf_counter() > end)

    def settle(self) -> None:
        self.until(lambda: not self.window.session.background.busy)

    def mouse(self, kind: str, at: QPointF, button: Any = NONE, held: Any = NONE) -> None:
        pane = self.review.viewer.panes[0]
        QApplication.sendEvent(
            pane, QMouseEvent(getattr(QMouseEvent.Type, kind), at, pane.mapToGlobal(at), button, held, PLAIN)
        )

    def _beats(self) -> None:
        now = time.perf_counter()
        self.stall, self._beat = max(self.stall, now - self._beat), now


def frames(path: str) -> None:
    import numpy as np

    from mammoview.model.contour import Contour

    session = Session([path])
    viewer = session.review.viewer
    session.window.resize(2190, 1490)
    viewer.setFixedSize(1600, 1200)
    session.wait(0.5)
    session.settle()
    pane, steps, times = viewer.panes[0], iter(range(10_000)), {}
    middle = pane.point(pane.focus.centre)

    def wheel(notch: int) -> None:
        QApplication.sendEvent(
            pane,
            QWheelEvent(middle, middle, QPoint(), QPoint(0, notch), NONE, PLAIN, Qt.ScrollPhase.NoScrollPhase, False),
        )

    def dragged(button: Any, start: QPointF = middle) -> float:
        session.mouse("MouseButtonPress", start, button, button)
        found = seconds(
            lambda: (
                session.mouse("MouseMove", start + QPointF(3, 2) * (next(steps) % 40), held=button),
                session.app.processEvents(),
            ),
            40,
        )
        session.mouse("MouseButtonRelease", start, button)
        return found

    times["zoom"] = seconds(lambda: (wheel(38), session.app.processEvents()), 40)
    viewer.set_size("fit")
    viewer.zoom(2)
    times["window"], times["pan"] = dragged(Qt.MouseButton.RightButton), dragged(Qt.MouseButton.MiddleButton)
    viewer.set_size("fit")
    viewer.zoom(3)
    angles = np.linspace(0, 2 * np.pi, 2000, endpoint=False)
    ring = Contour(
        np.array(pane.viewport.centre)
        + (200 + 25 * np.sin(40 * angles))[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    )
    for tool in ("brush", "select"):
        session.state.draw(pane.image, ring)
        session.window.session.commands[f"tool.{tool}"].trigger()
        session.settle()
        times[tool] = dragged(LEFT, pane.point(ring.points[0] - (5, 0)))
    finish(times)


def reading(folder: str, count: str, pause: str) -> None:
    session, times, memory = Session([folder]), [], []
    review = session.review
    for _ in range(int(count)):
        session.wait(float(pause))
        started = time.perf_counter()
        review.cases.step(1)
        times.append(session.until(lambda: all(pane.ready for pane in review.viewer.panes), started))
        memory.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
    session.until(lambda: not session.state.scanner.is_scanning)
    finish({"first": session.first_usable, "times": times, "stall": session.stall, "memory": memory})


def skimming(folder: str, count: str, interval: str) -> None:
    """Goes on by the clock, whatever has been decoded. A time runs from when the step was due until it is painted."""
    session = Session([folder])
    panes = session.review.viewer.panes
    if len(panes) != 4:
        sys.exit("The cases are not hung as four views.")

    def have_pictures() -> bool:
        return all(pane.image for pane in panes)

    pictures = []
    previews = 0
    due = time.perf_counter()
    for _ in range(int(count)):
        due += float(interval)
        session.wait(due - time.perf_counter())
        session.review.cases.step(1)
        pictures.append(session.until(have_pictures, due))
        previews += sum(not pane.ready for pane in panes)
    first_full = session.until(lambda: any(pane.ready for pane in panes), due)
    all_full = session.until(lambda: all(pane.ready for pane in panes), due)

    jumps = []
    unseen = session.review.cases.listed[int(count) + 2 :]
    for case in unseen[::-2]:  # Backwards, so that none was decoded ahead.
        session.settle()
        started = time.perf_counter()
        session.state.open_case(case)
        jumps.append(session.until(have_pictures, started))
    times = {"pictures": pictures, "first_full": first_full, "all_full": all_full, "jumps": jumps}
    finish(times | {"previews": previews, "stall": session.stall})


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
