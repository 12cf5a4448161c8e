"""Times clicks in the real window, from the button's release until the screen has been painted. It prints JSON."""

import json
import sys
import time
from pathlib import Path

from benchmarks.probes import LEFT, Session, finish  # isort: skip  # It sets the threads before NumPy is loaded.

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QObject

LOOK_SECONDS = 0.8
"""A reader looks at an image before clicking it."""


class ClickTimer(QObject):
    """It does each of the window's repaints itself, so as to know when that is over and what it showed."""

    def __init__(self, session: Session, held_seconds: float) -> None:
        super().__init__()
        self._held_seconds = held_seconds
        self._session = session
        self._loop = QEventLoop()
        self._started = 0.0
        self._times: dict[str, float] = {}

    def time(self, point: list[float]) -> dict[str, float]:
        """Seconds to the `contour` and to the whole `answer`. Empty if no mass was found."""
        session = self._session
        at = session.review.viewer.panes[0].point(np.array(point))
        self._times = {}
        self._started = time.perf_counter()
        session.mouse("MouseButtonPress", at, LEFT, LEFT)
        if self._held_seconds:
            session.wait(self._held_seconds)
            self._started = time.perf_counter()
        session.window.installEventFilter(self)
        session.mouse("MouseButtonRelease", at, LEFT)
        self._loop.exec()
        session.window.removeEventFilter(self)
        return self._times

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.UpdateRequest:
            return False
        watched.event(event)
        elapsed = time.perf_counter() - self._started
        if self._session.state.selected:
            self._times.setdefault("contour", elapsed)
        if self._session.review.strip.references.cards.rowCount():
            self._times.setdefault("answer", elapsed)
        if "answer" in self._times or self._session.state.no_mass:
            self._loop.quit()
        return True


def clicks(library: str, listing: str, held_seconds: str = "0") -> None:
    """The library is opened once the first image has been looked at, and that is clicked the moment it is open."""
    targets = json.loads(listing)
    session = Session([targets[0][0]])
    viewer = session.review.viewer
    timer = ClickTimer(session, float(held_seconds))
    session.wait(LOOK_SECONDS)
    started = time.perf_counter()
    session.window.open([Path(library)])
    opening = session.until(lambda: session.window.session.library.snapshot, started)

    times = [timer.time(targets[0][1:])]
    session.settle()
    session.state.delete()
    session.stall = 0.0
    for path, *point in targets[1:]:
        session.window.open([Path(path)])
        session.until(lambda path=path: (image := viewer.panes[0].ready) and str(image.header.path) == path)
        session.wait(LOOK_SECONDS)
        times.append(timer.time(point))
        session.state.delete()
    finish({"opening": opening, "first": times[0], "later": [one for one in times[1:] if one], "stall": session.stall})


if __name__ == "__main__":
    clicks(*sys.argv[1:])
