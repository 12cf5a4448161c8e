"""Running a job over many rows: on all cores or a Dask cluster, in order and in flat memory."""

import itertools
import multiprocessing
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import cv2

from mammoview.batch.progress import Progress, silent
from mammoview.exchange.lesion_table import Skipped
from mammoview.model.errors import MammoviewError

T = TypeVar("T")
_CHUNK = 4
_WORTH_A_PROCESS = 30
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(128 << 20)}
"""Else glibc hands each image's memory back, and a tenth of a worker's time goes on getting it again."""


@dataclass(frozen=True)
class Batch:
    """Where a job runs. `jobs` is the number of processes, by default one a core."""

    jobs: int = 0
    scheduler: str = ""
    progress: Progress = silent
    most_jobs: int = sys.maxsize
    """For work that more cores would not speed up. It only limits the default."""

    def run(self, work: Callable[[Any], T], items: Iterable[Any], total: int, cost: int = 1) -> Iterator[T | Skipped]:
        """A result for each item, in order. An item needs a `where`; one that is Skipped, or fails, comes out so.

        `cost` is roughly how many lesions' worth of work an item is.
        """
        chunks = _chunks(items, max(_CHUNK // cost, 1))
        self.progress(0, total)
        with self._executor(total * cost) as (executor, width):
            if executor:
                results = _in_order(executor, width, work, chunks)
            else:
                results = (_attempt(work, chunk) for chunk in chunks)
            for done, result in enumerate(itertools.chain.from_iterable(results), 1):
                yield result
                self.progress(done, total)

    @contextmanager
    def _executor(self, size: int) -> Iterator[tuple[Executor | None, int]]:
        if self.scheduler:
            from mammoview.batch.cluster import cluster_executor

            with cluster_executor(self.scheduler) as running:
                yield running
            return
        import loky

        jobs = self.jobs or min(loky.cpu_count(), size // _WORTH_A_PROCESS, self.most_jobs)
        if jobs < 2:
            yield None, 1
            return
        with _processes(jobs) as executor:
            yield executor, jobs


@contextmanager
def _processes(count: int) -> Iterator[Executor]:
    import loky

    # Nothing is ever sent. When this process ends, however it ends, the workers see the pipe close.
    workers_end, own_end = multiprocessing.Pipe(duplex=False)
    executor: Executor
    if getattr(sys, "frozen", False):  # loky cannot start a frozen program.
        executor = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_worker, (workers_end,))
    else:  # It needs no `if __name__ == "__main__"` in a user's script.
        executor = loky.ProcessPoolExecutor(
            count, timeout=30, initializer=_start_worker, initargs=(workers_end,), env=_ONE_THREAD | _KEEP_FREED_MEMORY
        )
    try:
        yield executor
    except BrokenExecutor as error:
        raise MammoviewError("a worker process died, perhaps for lack of memory; run again to resume") from error
    finally:
        executor.shutdown()
        own_end.close()
        workers_end.close()


def _chunks(items: Iterable[Any], size: int) -> Iterator[list[Any]]:
    """Rows of one image stay together, within reason, so that only one worker decodes it."""
    chunk: list[Any] = []
    for item in items:
        image = getattr(item, "image", None)
        same_image = image and chunk and image == getattr(chunk[-1], "image", None)
        if len(chunk) >= (3 * size if same_image else size):
            yield chunk
            chunk = []
        chunk.append(item)
    if chunk:
        yield chunk


def _start_worker(parent: Connection) -> None:
    cv2.setNumThreads(1)
    if hasattr(os, "nice"):  # The window comes first.
        os.nice(5)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: Connection) -> None:
    with suppress(EOFError, OSError):
        parent.recv()
    os._exit(1)


def _attempt(work: Callable[[Any], T], chunk: list[Any]) -> list[T | Skipped]:
    results: list[T | Skipped] = []
    for item in chunk:
        try:
            results.append(item if isinstance(item, Skipped) else work(item))
        except MammoviewError as error:
            results.append(Skipped(item.where, str(error)))
        except Exception as error:  # One row must not cost the batch.
            results.append(Skipped(item.where, f"unexpected {type(error).__name__}: {' '.join(str(error).split())}"))
    return results


def _in_order(
    executor: Executor, width: int, work: Callable[[Any], T], chunks: Iterable[list[Any]]
) -> Iterator[list[Any]]:
    running: deque[Future[list[Any]]] = deque()
    try:
        for chunk in chunks:
            running.append(executor.submit(_attempt, work, chunk))
            if len(running) > 3 * width:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        for future in running:
            future.cancel()
