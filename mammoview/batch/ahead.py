"""Working on the next images while the caller uses this one.

Decoders, OpenCV and NumPy let go of Python's lock, so threads use the cores without copying any pixels.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_MOST_THREADS = 4
"""With more, the caller could not keep up."""
_MOST_PIXELS = 30_000_000
"""Of the images that are worked on ahead. It bounds the memory that they take."""


def ahead(
    work: Callable[[Item], Result], items: Iterable[Item], pixels_of: Callable[[Item], int] = lambda item: 0
) -> Iterator[Result]:
    """`map`, in order. The items are taken on the caller's thread, and a failure is raised in its item's turn.

    `pixels_of` is for items that may be whole images.
    """
    import loky

    threads = min(loky.cpu_count(), _MOST_THREADS)
    running: deque[tuple[Future[Result], int]] = deque()
    executor = ThreadPoolExecutor(threads, "working ahead")
    try:
        for item in items:
            running.append((executor.submit(work, item), pixels_of(item)))
            while len(running) > threads or sum(pixels for _, pixels in running) > _MOST_PIXELS:
                future, _ = running.popleft()
                yield future.result()
        while running:
            future, _ = running.popleft()
            yield future.result()
    finally:
        executor.shutdown(cancel_futures=True)
