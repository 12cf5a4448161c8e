"""What quitting must wait for, or ask about, so that no work is lost unasked."""

from collections.abc import Callable

from mammoview.gui.session import Session
from mammoview.gui.widgets import dialogs


class Quitting:
    def __init__(self, session: Session, close: Callable[[], object]) -> None:
        self._session = session
        self._close = close
        self._has_waited = False

    def asks_about_job(self) -> bool:
        """It does if one would have to be started again."""
        for job in self._session.jobs.running:
            if job.is_lost_if_stopped and not job.is_stopping:
                text = f"“{job.title}” has not finished. Quitting stops it, and you would have to start it again."
                self._ask(text, "Stop it and quit", self._stop_jobs_and_close, "Let it finish")
                return True
        return False

    def waits_for_keys(self) -> bool:
        """The second time it also asks, so that an image that never comes cannot keep the window open."""
        keys = self._session.review.waiting_keys
        if not keys:
            return False
        keys.then_leave(self._close, "Quitting")
        if self._has_waited:
            text = "This case is still loading, so its report has not taken your last key."
            self._ask(text, "Quit without it", self._drop_keys_and_close, "Wait")
        self._has_waited = True
        return True

    def _ask(self, text: str, answer: str, then: Callable[[], None], safe_answer: str) -> None:
        dialogs.ask(self._session.window, "Quit?", text, answer, then, safe_answer=safe_answer)

    def _stop_jobs_and_close(self) -> None:
        self._session.jobs.cancel()
        self._close()

    def _drop_keys_and_close(self) -> None:
        self._session.review.waiting_keys.forget()
        self._close()
