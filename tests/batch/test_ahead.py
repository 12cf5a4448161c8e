import threading

import pytest

from mammoview.batch.ahead import ahead


def small(item):
    return 1


def test_results_keep_their_order_when_a_later_one_is_done_first(monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    second_is_done = threading.Event()

    def work(number):
        if number == 0:
            assert second_is_done.wait(30)
        second_is_done.set()
        return number * number

    assert list(ahead(work, range(20), small)) == [number * number for number in range(20)]


def test_a_failure_comes_in_its_turn():
    results = ahead(lambda number: 6 // number, [3, 2, 0, 1], small)
    assert next(results) == 2
    assert next(results) == 3
    with pytest.raises(ZeroDivisionError):
        next(results)


@pytest.mark.parametrize(("pixels", "most_taken"), [(1, 9), (70_000_000, 1)])
def test_only_a_few_items_are_taken_ahead_and_none_if_they_are_huge(pixels, most_taken):
    items = iter(range(100))
    results = ahead(str, items, lambda item: pixels)
    assert next(results) == "0"
    results.close()
    assert next(items) <= most_taken
