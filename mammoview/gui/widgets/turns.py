"""Building many widgets without holding up the window. That cannot be left to a worker."""

from collections import deque
from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer


class Turns(QObject):
    """Takes steps in order, one in each turn of the event loop, so that input and painting come between them."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._steps: deque[Callable[[], object]] = deque()
        self._timer = QTimer(self, singleShot=True, interval=0)
        self._timer.timeout.connect(self._take_step)

    @property
    def busy(self) -> bool:
        return bool(self._steps)

    def add(self, step: Callable[[], object]) -> None:
        self._steps.append(step)
        self._timer.start()

    def drop(self) -> None:
        self._steps.clear()

    def _take_step(self) -> None:
        if self._steps:
            step = self._steps.popleft()
            self._timer.start()
            step()
