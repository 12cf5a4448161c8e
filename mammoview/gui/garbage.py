"""Collecting garbage on the GUI thread, a few milliseconds at a time.

Garbage may hold widgets, which only the GUI thread may destroy, so Python's own collector is switched off. A collection
cannot be interrupted, and takes as long as there are objects to look at. So their number is kept small.
"""

import gc

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QGuiApplication

_INTERVAL_MS = 40
_TURNS_BETWEEN_FULL_COLLECTIONS = 250
_MOST_NEW_OBJECTS = 8000
MOST_WATCHED_OBJECTS = 20_000
_MOST_OBJECTS_A_COLLECTION = 50_000
_GENERATIONS = (0, 1, 2)


def watched_objects() -> int:
    """How many a full collection looks at.

    `len(gc.get_objects())` would let a worker run while that list is alive. A tuple that the worker is filling would
    then have a second reference, which raises SystemError there. `map` counts and drops each list within one call.
    """
    return sum(map(len, map(gc.get_objects, _GENERATIONS)))


class GarbageCollector(QObject):
    """When many objects have survived, as modules and long worklists do, they are frozen: no collection looks at them.

    A frozen object is still freed with its last reference. Only a cycle of them has to wait, until the user is in
    another program.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._turns = 0
        self._new_objects = 0
        self._may_have_frozen_garbage = False
        gc.disable()
        timer = QTimer(self, interval=_INTERVAL_MS)
        timer.timeout.connect(self.collect)
        timer.start()
        app = QGuiApplication.instance()
        assert isinstance(app, QGuiApplication)
        app.applicationStateChanged.connect(self._follow_state)

    def collect(self) -> None:
        made_since_last_turn = gc.get_count()[0]
        self._new_objects += made_since_last_turn
        self._turns += 1
        if self._new_objects < _MOST_NEW_OBJECTS and self._turns < _TURNS_BETWEEN_FULL_COLLECTIONS:
            gc.collect(0)
            return
        self._turns = 0
        self._new_objects = 0
        is_too_many_to_look_at = made_since_last_turn > _MOST_OBJECTS_A_COLLECTION
        if not is_too_many_to_look_at:
            gc.collect()
        if is_too_many_to_look_at or watched_objects() > MOST_WATCHED_OBJECTS:
            gc.freeze()
            self._may_have_frozen_garbage = True

    def _follow_state(self, state: Qt.ApplicationState) -> None:
        if state != Qt.ApplicationState.ApplicationActive and self._may_have_frozen_garbage:
            self._may_have_frozen_garbage = False
            gc.unfreeze()
            gc.collect()
            gc.freeze()
