"""Running a job over many rows: on all cores or a Dask cluster, in order, in flat memory, and resumably."""

import hashlib
import itertools
import json
import multiprocessing
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import cv2

from mammoview.batch.progress import Progress, silent
from mammoview.exchange.lesion_table import Record, Skipped
from mammoview.features.catalogue import VERSION
from mammoview.model.errors import MammoviewError, blaming

T = TypeVar("T")
_RECIPE_FORM = 1
"""Libraries store recipes. If they changed, importing a table again would undo the corrections made since."""
_CHUNK = 4
_WORTH_A_PROCESS = 30
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")


@dataclass(frozen=True)
class Batch:
    """Where a job runs. `jobs` is the number of processes, by default one a core."""

    jobs: int = 0
    scheduler: str = ""
    progress: Progress = silent

    def run(self, work: Callable[[Any], T], items: Iterable[Any], total: int, cost: int = 1) -> Iterator[T | Skipped]:
        """A result for each item, in order. An item needs a `where`; one that is Skipped, or fails, comes out so.

        `cost` is roughly how many lesions' worth of work an item is.
        """
        chunks = _chunks(items, max(_CHUNK // cost, 1))
        self.progress(0, total)
        with self._executor(total * cost) as (executor, width):
            results = _in_order(executor, width, work, chunks) if executor else (_attempt(work, c) for c in chunks)
            for done, result in enumerate(itertools.chain.from_iterable(results), 1):
                yield result
                self.progress(done, total)

    def resumable(
        self, work: Callable[[Record], Any], rows: Iterable[Record | Skipped], total: int, out: Path, setting: str
    ) -> Iterator[Any]:
        """`run` for results that are JSON. They are noted beside `out` until all are done, and a run that was stopped
        replays them for as long as the rows, their files and the `setting` are unchanged.
        """
        setting = f"{setting} {VERSION}"
        journal, source, done = out.with_name(f".{out.name}.resume"), iter(rows), 0
        with blaming(out, "cannot be written"), journal.open("a+b") as file:
            file.seek(0)
            pending = []
            for row in source:
                mark, line = file.tell(), file.readline()
                key, _, text = line.partition(b" ")
                if key.decode(errors="replace") != recipe(row, setting) or not line.endswith(b"\n"):
                    file.truncate(mark)
                    pending.append(row)
                    break
                done += 1
                noted = json.loads(text)
                yield Skipped(row.where, noted["skipped"]) if "skipped" in noted else noted["result"]
            ahead, behind = itertools.tee(itertools.chain(pending, source))
            rest = replace(self, progress=lambda step, _: self.progress(done + step, total))
            for result, row in zip(rest.run(work, ahead, total - done), behind):
                note = {"skipped": result.cause} if isinstance(result, Skipped) else {"result": result}
                file.write(f"{recipe(row, setting)} {json.dumps(note)}\n".encode())
                file.flush()
                yield result
        journal.unlink()

    @contextmanager
    def _executor(self, size: int) -> Iterator[tuple[Executor | None, int]]:
        if self.scheduler:
            from mammoview.batch.cluster import cluster_executor

            with cluster_executor(self.scheduler) as running:
                yield running
            return
        import loky

        jobs = self.jobs or min(loky.cpu_count(), size // _WORTH_A_PROCESS)
        if jobs < 2:
            yield None, 1
            return
        # loky needs no `if __name__ == "__main__"` in a user's script, but cannot start a frozen program.
        executor = (
            ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _as_worker)
            if getattr(sys, "frozen", False)
            else loky.ProcessPoolExecutor(jobs, timeout=30, initializer=_as_worker, env=_ONE_THREAD)
        )
        try:
            yield executor, jobs
        except BrokenExecutor as error:
            raise MammoviewError("a worker process died, perhaps for lack of memory; run again to resume") from error
        finally:
            executor.shutdown()


def recipe(row: Record | Skipped, setting: str) -> str:
    """A hash of all that a row's result depends on."""
    parts: list[object] = [_RECIPE_FORM, setting, replace(row, where="")]
    if isinstance(row, Record):
        files = [file for file in (row.image, row.mask) if file]
        parts[-1] = replace(row, where="", image=None, mask=None)
        parts += [
            (file.name, *((file.stat().st_size, file.stat().st_mtime_ns) if os.access(file, os.R_OK) else ()))
            for file in files
        ]
        parts.append(row.outline and row.outline.points.tobytes())
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def _chunks(items: Iterable[Any], size: int) -> Iterator[list[Any]]:
    """Rows of one image stay together, within reason, so that only one worker decodes it."""
    chunk: list[Any] = []
    for item in items:
        same_image = isinstance(item, Record) and chunk and item.image == getattr(chunk[-1], "image", "")
        if len(chunk) >= (3 * size if same_image else size):
            yield chunk
            chunk = []
        chunk.append(item)
    if chunk:
        yield chunk


def _as_worker() -> None:
    cv2.setNumThreads(1)
    if hasattr(os, "nice"):  # The window comes first.
        os.nice(5)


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
