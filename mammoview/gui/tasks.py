"""Work off the GUI thread. Results come back on it, and a stale one is dropped."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from mammoview.batch.progress import Cancelled, Progress

T = TypeVar("T")
Failed = Callable[[BaseException], object]


class Lane(QObject):
    """A queue of work. `drop` forgets all that was asked before: what has not begun never runs."""

    _finished = Signal(object)

    def __init__(self, parent: QObject, failed: Failed, threads: int = 1) -> None:
        super().__init__(parent)
        self._failed = failed
        self._pool = ThreadPoolExecutor(threads, "mammoview")
        self._wanted: dict[Future[Any], tuple[Callable[[Any], object] | None, Failed]] = {}
        self._closed = False
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return bool(self._wanted)

    def add(
        self, work: Callable[[], T], done: Callable[[T], object] | None = None, failed: Failed | None = None
    ) -> None:
        if not self._closed:
            future = self._pool.submit(work)
            self._wanted[future] = done, failed or self._failed
            future.add_done_callback(self._finished.emit)

    def only(self, work: Callable[[], T], done: Callable[[T], object], failed: Failed | None = None) -> None:
        """Supersede whatever was asked before."""
        self.drop()
        self.add(work, done, failed)

    def drop(self) -> None:
        for future in self._wanted:
            future.cancel()
        self._wanted.clear()

    def close(self) -> None:
        self._closed = True
        self.drop()
        self._pool.shutdown()

    def _deliver(self, future: Future[Any]) -> None:
        if future in self._wanted:
            done, failed = self._wanted.pop(future)
            if error := future.exception():
                failed(error)
            elif done:
                done(future.result())


class Job:
    """Long work that reports its progress and can be stopped."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.done = self.total = 0
        self._stop = threading.Event()

    def cancel(self) -> None:
        self._stop.set()

    def progress(self, done: int, total: int) -> None:
        self.done, self.total = done, total
        if self._stop.is_set():
            raise Cancelled


class Jobs(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, failed: Failed) -> None:
        super().__init__(parent)
        self.running: list[Job] = []
        self._failed = failed
        self._lane = Lane(self, failed, threads=4)

    def start(
        self,
        title: str,
        work: Callable[[Progress], T],
        done: Callable[[T], object] | None = None,
        ended: Callable[[], object] | None = None,
    ) -> Job:
        """`done` gets the result. `ended` is called first, however the job ends."""
        job = Job(title)

        def end(then: Callable[[Any], object] | None) -> Callable[[Any], None]:
            def finish(outcome: Any) -> None:
                self.hide(job)
                if ended:
                    ended()
                if then and not isinstance(outcome, Cancelled):
                    then(outcome)

            return finish

        self._lane.add(lambda: work(job.progress), end(done), end(self._failed))
        self.show(job)
        return job

    def show(self, job: Job) -> None:
        """Give it the progress bar and the Stop button."""
        if job not in self.running:
            self.running.append(job)
            self.changed.emit()

    def hide(self, job: Job) -> None:
        if job in self.running:
            self.running.remove(job)
            self.changed.emit()

    def cancel(self) -> None:
        for job in self.running:
            job.cancel()
