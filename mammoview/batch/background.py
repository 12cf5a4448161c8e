"""Work off the main thread. Results come back on it, and one that is no longer wanted is dropped."""

import os
import sys
import threading
import time
from collections.abc import Callable
from concurrent import futures
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from psygnal import Signal

from mammoview.batch.progress import Cancelled, Progress
from mammoview.model.messages import Messages

T = TypeVar("T")
Failed = Callable[[BaseException], object]
Post = Callable[[Callable[[], Any]], object]
"""Takes a call from any thread, and makes it later on the main one, in the order of posting."""
_SECONDS_FOR_A_PACE = 10
_NICENESS = 10
_LONGEST_WAIT_FOR_A_TURN = 0.1
"""In seconds. The main thread may itself be waiting for the work, as when the program quits."""


def ignore(_outcome: object) -> None:
    """For a result or a failure that nobody needs to hear of."""


def _give_way() -> None:
    """This thread, and those that it starts, get the cores after the window. Only Linux keeps that for each thread."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(_NICENESS)


@dataclass(frozen=True)
class _Callbacks:
    done: Callable[[Any], object]
    failed: Failed


class WorkQueue:
    """With one thread, work is done and answered in the order in which it was submitted."""

    def __init__(self, post: Post, failed: Failed, threads: int, *, gives_way: bool = False) -> None:
        self._post = post
        self._failed = failed
        self._gives_way = gives_way
        self._pool = ThreadPoolExecutor(threads, "mammoview", _give_way if gives_way else None)
        self._wanted: dict[Future[Any], _Callbacks] = {}
        self._times_dropped = 0
        self.is_closed = False

    @property
    def busy(self) -> bool:
        return bool(self._wanted)

    def submit(self, work: Callable[[], T], done: Callable[[T], object] = ignore, failed: Failed | None = None) -> None:
        """A failure is reported to the user, unless `failed` takes it."""
        if not self.is_closed:
            future = self._pool.submit(self._do, work, self._times_dropped)
            self._wanted[future] = _Callbacks(done, failed or self._failed)
            future.add_done_callback(self._post_answer)

    def supersede(self, work: Callable[[], T], done: Callable[[T], object], failed: Failed | None = None) -> None:
        """Do this instead of whatever was asked before."""
        self.drop()
        self.submit(work, done, failed)

    def drop(self) -> None:
        """What has not begun never runs, and what is running is not answered."""
        self._times_dropped += 1
        for future in self._wanted:
            future.cancel()
        self._wanted.clear()

    def finish(self) -> None:
        """Block until all that was submitted is done and answered. For quitting."""
        while self._wanted:
            future = next(iter(self._wanted))
            futures.wait([future])
            self._deliver(future)

    def close(self, *, wait: bool = True) -> None:
        self.is_closed = True
        self.drop()
        self._pool.shutdown(wait=wait)

    def _do(self, work: Callable[[], T], times_dropped_before: int) -> T:
        if self._gives_way and not self.is_closed:
            self._wait_for_painting()
            if self._times_dropped != times_dropped_before:
                raise CancelledError
        return work()

    def _wait_for_painting(self) -> None:
        """Work begun at once would share the interpreter with the step that asked for it, and with its painting."""
        has_painted = threading.Event()
        # The step has ended and queued its painting by the time of the first call, so the second comes after that.
        self._post(partial(self._post, has_painted.set))
        has_painted.wait(_LONGEST_WAIT_FOR_A_TURN)

    def _post_answer(self, future: Future[Any]) -> None:
        if not self.is_closed:  # Else there may be nobody left to post to.
            self._post(partial(self._deliver, future))

    def _deliver(self, future: Future[Any]) -> None:
        callbacks = self._wanted.pop(future, None)
        if not callbacks:
            return
        if error := future.exception():
            callbacks.failed(error)
        else:
            callbacks.done(future.result())


class Job:
    """Long work that reports its progress and can be stopped."""

    def __init__(
        self, title: str, *, unit: str = "", can_resume: bool = False, is_lost_if_stopped: bool = False
    ) -> None:
        self.title = title
        self.done = 0
        self.total = 0
        self.unit = unit
        """What it counts, if that is worth saying."""
        self.can_resume = can_resume
        """Stopping it is only a pause."""
        self.is_lost_if_stopped = is_lost_if_stopped
        """So quitting asks first."""
        self._first_step: tuple[float, int] | None = None
        """The time and the count when it first advanced. What came before was setting up, or done on an earlier run."""
        self._stop = threading.Event()

    @property
    def is_stopping(self) -> bool:
        return self._stop.is_set()

    @property
    def seconds_left(self) -> float | None:
        """At the pace so far, once that is known."""
        if not self._first_step:
            return None
        since, done_then = self._first_step
        seconds = time.monotonic() - since
        if seconds < _SECONDS_FOR_A_PACE or self.done <= done_then:
            return None
        return (self.total - self.done) * seconds / (self.done - done_then)

    def cancel(self) -> None:
        self._stop.set()

    def progress(self, done: int, total: int) -> None:
        if total != self.total or done < self.done:
            self._first_step = None
        elif done > self.done and not self._first_step:
            self._first_step = (time.monotonic(), done)
        self.done = done
        self.total = total
        if self._stop.is_set():
            raise Cancelled


class Jobs:
    """The jobs that have a progress bar and a Stop button."""

    changed = Signal()

    def __init__(self, queue: WorkQueue, failed: Failed) -> None:
        self.running: list[Job] = []
        self._queue = queue
        self._failed = failed

    def start(
        self,
        job_or_title: Job | str,
        work: Callable[[Progress], T],
        done: Callable[[T], object] = ignore,
        ended: Callable[[], object] | None = None,
    ) -> Job:
        """`done` gets the result. `ended` is called first, however the job ends."""
        job = Job(job_or_title) if isinstance(job_or_title, str) else job_or_title

        def end(then: Callable[[Any], object], outcome: Any) -> None:
            self.hide(job)
            if ended:
                ended()
            if not isinstance(outcome, Cancelled):
                then(outcome)

        self._queue.submit(partial(work, job.progress), partial(end, done), partial(end, self._failed))
        self.show(job)
        return job

    def show(self, job: Job) -> None:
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


class Background:
    """Makes the queues of one window or script, and knows whether any of them is at work."""

    def __init__(self, post: Post) -> None:
        self.post = post
        self.messages = Messages()
        self._queues: list[WorkQueue] = []
        self.jobs = Jobs(self.queue(threads=6, gives_way=True), self.messages.report)

    def queue(self, threads: int = 1, *, gives_way: bool = False) -> WorkQueue:
        """One that `gives_way` is for work that must not slow what the user does meanwhile."""
        queue = WorkQueue(self.post, self.messages.report, threads, gives_way=gives_way)
        self._queues.append(queue)
        return queue

    @property
    def busy(self) -> bool:
        return any(queue.busy for queue in self._queues)

    def close(self) -> None:
        self.jobs.cancel()
        for queue in self._queues:
            queue.close()
