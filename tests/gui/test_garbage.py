import gc
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from PySide6.QtCore import QEvent, QObject, Qt

from mammoview.gui.garbage import MOST_WATCHED_OBJECTS, GarbageCollector, watched_objects


class Cycle:
    def __init__(self):
        self.itself = self


@pytest.fixture
def collector(qapp):
    owner = QObject()
    gc.freeze()  # As at the launch.
    yield GarbageCollector(owner)
    owner.deleteLater()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.unfreeze()
    gc.collect()
    gc.freeze()  # As it was for the other tests.
    gc.enable()


def test_new_garbage_goes_at_the_next_turn_and_older_garbage_later(collector):
    young = weakref.ref(Cycle())
    kept = Cycle()
    old = weakref.ref(kept)
    collector.collect()
    assert young() is None

    del kept
    for _ in range(300):
        collector.collect()
    assert old() is None


def test_many_survivors_are_not_looked_at_until_the_user_is_elsewhere(collector, qapp):
    survivors = [Cycle() for _ in range(2 * MOST_WATCHED_OBJECTS)]
    one = weakref.ref(survivors[0])
    collector.collect()
    assert len(gc.get_objects()) < MOST_WATCHED_OBJECTS

    survivors.clear()
    qapp.applicationStateChanged.emit(Qt.ApplicationState.ApplicationActive)
    assert one() is not None
    qapp.applicationStateChanged.emit(Qt.ApplicationState.ApplicationInactive)
    assert one() is None


def test_a_flood_of_new_objects_is_not_looked_at_even_once(collector, qapp):
    garbage = weakref.ref(Cycle())
    flood = [Cycle() for _ in range(100_000)]
    collector.collect()
    assert garbage() is not None

    qapp.applicationStateChanged.emit(Qt.ApplicationState.ApplicationInactive)
    assert garbage() is None
    assert flood[-1].itself is flood[-1]


def test_counting_does_not_break_a_tuple_that_a_worker_is_filling():
    def fill_tuples():
        for _ in range(20_000):
            tuple(number for number in range(200))

    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(1) as pool:
            filling = pool.submit(fill_tuples)
            while not filling.done():
                watched_objects()
    finally:
        sys.setswitchinterval(usual)
    assert filling.exception() is None
