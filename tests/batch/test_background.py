from queue import SimpleQueue

import pytest

from mammoview.batch import background
from mammoview.batch.background import Background


@pytest.fixture
def posted():
    """What waits for the main thread."""
    return SimpleQueue()


@pytest.fixture
def queue(posted):
    workers = Background(posted.put)
    yield workers.queue(gives_way=True)
    workers.close()


@pytest.fixture
def patient(monkeypatch):
    monkeypatch.setattr(background, "_LONGEST_WAIT_FOR_A_TURN", 10)


def turn(posted):
    posted.get(timeout=10)()


def test_work_that_gives_way_begins_after_the_painting_of_the_step_that_asked(queue, posted, patient):
    order = []
    queue.submit(lambda: order.append("work"))
    first_call = posted.get(timeout=10)
    posted.put(lambda: order.append("painting"))
    first_call()
    while queue.busy:
        turn(posted)
    assert order == ["painting", "work"]


def test_work_that_is_dropped_while_it_waits_never_runs(queue, posted, patient):
    order = []
    queue.submit(lambda: order.append("dropped"))
    first_call = posted.get(timeout=10)
    queue.supersede(lambda: order.append("wanted"), order.append)
    first_call()
    while queue.busy:
        turn(posted)
    assert order == ["wanted", None]


def test_quitting_gets_work_that_waits_for_the_main_thread(queue):
    answers = []
    queue.submit(lambda: 6 * 7, answers.append)
    queue.finish()
    assert answers == [42]
