"""A session as a window shows it: the step on screen and its clock. The disk is used on a worker."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from psygnal import Signal

from mammoview.batch.background import WorkQueue, ignore
from mammoview.model.messages import Messages
from mammoview.review.rating_steps import Ratings, RatingStep, Wording, wording_at
from mammoview.studies.readers.case_file import Aid, MarkedView
from mammoview.studies.readers.session import ReaderSession


@dataclass(frozen=True, eq=False)
class Page:
    """All that may be shown at one step. With no views, the session is finished."""

    reader: str
    finished: int
    total: int
    score: str
    case: int = 0
    views: list[MarkedView] = field(default_factory=list)
    ratings: Ratings = field(default_factory=Ratings)
    aid: Aid | None = None
    truth: str = ""
    seconds: float = 0.0
    """For which the step was on screen in earlier sittings."""

    @property
    def is_asking(self) -> bool:
        return bool(self.views) and self.ratings.step is not RatingStep.DONE

    @property
    def progress(self) -> str:
        if not self.is_asking:
            return f"{self.reader}: {self.finished} of {self.total} cases done"
        step = "with the references" if self.aid else "unaided"
        return f"{self.reader}: case {self.finished + 1} of {self.total}, {step}"

    @property
    def wording(self) -> Wording:
        verdict = self.aid.verdict if self.aid else Wording()
        return wording_at(self.ratings, verdict, f"It is {self.truth}", self.score)


class Reading:
    changed = Signal()

    def __init__(self, queue: WorkQueue, messages: Messages, now: Callable[[], float] = time.monotonic) -> None:
        self.page: Page | None = None
        self.path: Path | None = None
        self.is_busy = False
        """A session is being opened, or a rating stored. The page does not move on until it is."""
        self._queue = queue
        self._messages = messages
        self._now = now
        self._session: ReaderSession | None = None
        self._is_watched = False
        self._seconds = 0.0
        self._counted_to = now()

    def open(self, path: Path) -> None:
        def work() -> tuple[ReaderSession, Page]:
            session = ReaderSession(path)
            return session, _page_of(session)

        def opened(found: tuple[ReaderSession, Page]) -> None:
            self._session, page = found
            self.path = path
            self._show(page)

        self.save_time()
        self.is_busy = True
        self._queue.submit(work, opened, self._lost)

    def rate(self, rating: int) -> None:
        session = self._session
        page = self.page
        if self.is_busy or not (session and page and page.is_asking):
            return
        self._count_time()
        self.is_busy = True
        self._queue.submit(partial(_rate, session, page, rating, round(self._seconds, 2)), self._show, self._not_rated)

    def go_on(self) -> None:
        """From a case whose truth has been revealed."""
        if self._session and self.page and self.page.truth and not self.is_busy:
            self._ask_for_page(self._session)

    def watch(self, is_watched: bool) -> None:
        """The clock runs only while the page is in front."""
        self.save_time()
        self._is_watched = is_watched

    def save_time(self) -> None:
        """Called now and then, so that a kill loses little of a step's time."""
        self._count_time()
        page = self.page
        if self._session and page and page.is_asking and self._is_watched and not self.is_busy:
            note = partial(self._session.file.note_seconds, page.case, str(page.ratings.step), self._seconds)
            self._queue.submit(note, ignore, ignore)  # The next rating reports a disk that fails.

    def finish(self) -> None:
        """Wait until everything is stored."""
        self.watch(False)
        self._queue.finish()

    def _count_time(self) -> None:
        now = self._now()
        if self._is_watched:
            self._seconds += now - self._counted_to
        self._counted_to = now

    def _ask_for_page(self, session: ReaderSession) -> None:
        self.is_busy = True
        self._queue.submit(partial(_page_of, session), self._show, self._lost)

    def _show(self, page: Page) -> None:
        assert self._session
        self.page = page
        self.is_busy = False
        # Before anybody hears of the page, and perhaps saves its time.
        self._seconds = page.seconds
        self._counted_to = self._now()
        self.changed.emit()
        if page.ratings.step is RatingStep.UNAIDED:
            self._queue.submit(self._session.load_ahead, ignore, ignore)

    def _not_rated(self, error: BaseException) -> None:
        """Show the step that the file is at: the same one, unless another window has gone on."""
        assert self._session
        self.is_busy = False
        self.save_time()
        self._messages.report(error)
        self._ask_for_page(self._session)

    def _lost(self, error: BaseException) -> None:
        """What is on screen is no longer the step that a rating would be stored for."""
        self.page = None
        self.is_busy = False
        self._messages.report(error)
        self.changed.emit()


def _page_of(session: ReaderSession) -> Page:
    page = _summary_of(session)
    if not session.unfinished:
        return page
    case = session.case
    seconds = session.file.seconds_on(case, str(session.step))
    return replace(
        page, case=case, views=session.views, ratings=session.ratings_of(case), aid=session.aid, seconds=seconds
    )


def _summary_of(session: ReaderSession) -> Page:
    return Page(session.reader, len(session) - len(session.unfinished), len(session), session.score.sentence)


def _rate(session: ReaderSession, page: Page, rating: int, seconds: float) -> Page:
    session.rate(rating, seconds)
    if truth := session.truth_of(page.case):
        ratings = session.ratings_of(page.case)
        return replace(
            _summary_of(session), case=page.case, views=page.views, ratings=ratings, aid=page.aid, truth=truth
        )
    return _page_of(session)
