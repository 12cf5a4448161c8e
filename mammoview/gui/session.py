"""What the workspaces share: the review, the open library, settings, messages and background work."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget

from mammoview.batch.background import Background, WorkQueue
from mammoview.detection.segment import METHODS
from mammoview.gui.commands import Commands, Handlers
from mammoview.gui.log import log_failure
from mammoview.gui.settings import Settings
from mammoview.library.background_fetch import BackgroundFetch
from mammoview.library.open_library import OpenLibrary
from mammoview.model.errors import FileError, MammoviewError
from mammoview.model.messages import Message
from mammoview.review.answers import Answers
from mammoview.review.state import Review
from mammoview.review.visibility import Mode
from mammoview.store.annotations import AnnotationStore
from mammoview.store.home import login_name

_RETRY_MS = 3000


class Session(QObject):
    message = Signal(str, bool, list)
    """For the banner: the text, whether it is trouble, and any details."""
    alert = Signal(str)
    """What must not be missed."""
    reference_wanted = Signal(str)
    _posted = Signal(object)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.window = window
        self.settings = Settings(self)
        settings_notice = self.settings.repair()
        self.commands = Commands(window, self.settings)
        self.secrets: dict[str, str] = {}
        """By archive address. They are never written anywhere."""

        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)
        self.background = Background(self._posted.emit)
        self.jobs = self.background.jobs
        self.messages = self.background.messages
        self.messages.posted.connect(self._show)
        self.messages.failed.connect(self._show_failure)

        self.review = Review(self.background, AnnotationStore(), self.settings.text("author") or login_name())
        self.visibility = self.review.visibility
        self.library = OpenLibrary(self.background, lambda: self.review.reader)
        self.fetch = BackgroundFetch(self.background, self.library, lambda: self.review.reader)
        self.answers = Answers(self.review, self.library)
        self._restore()

        self._retry = QTimer(self, interval=_RETRY_MS)
        self._retry.timeout.connect(lambda: self.review.annotations.save())
        self.review.annotations.problem_changed.connect(self._saving_changed)
        self.review.case_opened.connect(self._suit_library)
        self.visibility.changed.connect(self._store_modes)
        self.library.chosen.connect(self._store_library)
        self.fetch.changed.connect(self._store_fetch)
        if settings_notice:  # Once there is a window to say it in.
            self.background.post(partial(self.messages.alert, settings_notice))

    @property
    def mode_handlers(self) -> Handlers:
        return {mode.value: partial(self._switch, mode) for mode in Mode}

    def queue(self, owner: QObject, *, gives_way: bool = False) -> WorkQueue:
        """A queue that answers only for as long as `owner` lives."""
        queue = self.background.queue(gives_way=gives_way)
        owner.destroyed.connect(lambda: queue.close(wait=False))
        return queue

    def tell(self, text: str, details: Sequence[object] = ()) -> None:
        self.messages.tell(text, details)

    def warn(self, text: str, details: Sequence[object] = ()) -> None:
        self.messages.warn(text, details)

    def describe(self, error: BaseException, *, named: bool = True) -> str:
        """Text that stays on screen must not be `named`, since identity may be hidden later."""
        if isinstance(error, FileError):
            name = error.path.name if named and self.visibility.shows_identity else "A file"
            return f"{name}: {error.cause}."
        if isinstance(error, MammoviewError):
            text = str(error)
            return f"{text[:1].upper()}{text[1:]}."
        log_failure(error)
        kept = "is still in memory" if self.review.annotations.problem else "is saved"
        return f"Something unexpected went wrong ({type(error).__name__}). Your work {kept}; the log says where."

    def close(self) -> None:
        self._retry.stop()
        self.fetch.pause()
        self.library.close()
        self.review.annotations.finish()
        self.background.close()
        self.review.annotations.store.close()
        self.settings.sync()

    def _call(self, call: Callable[[], None]) -> None:
        call()

    def _restore(self) -> None:
        """Blind reading in particular must still be on after a restart."""
        for mode in Mode:
            self.visibility.switch(mode, self.settings.text(f"modes/{mode}") == "on")
            self.commands[mode].setChecked(self.visibility.is_on(mode))
        if self.settings.text("method") in METHODS:
            self.review.method = self.settings.text("method")
        if usual := self.settings.text("library"):
            self.library.usual = Path(usual)
        self.fetch.unfinished = self.settings.unfinished_fetch

    def _switch(self, mode: Mode) -> None:
        self.visibility.switch(mode, not self.visibility.is_on(mode))

    def _store_modes(self) -> None:
        for mode in Mode:
            is_on = self.visibility.is_on(mode)
            self.commands[mode].setChecked(is_on)
            self.settings.setValue(f"modes/{mode}", "on" if is_on else "off")

    def _store_library(self, path: Path) -> None:
        self.settings.setValue("library", str(path))

    def _store_fetch(self) -> None:
        self.settings.set_unfinished_fetch(self.fetch.unfinished)

    def _suit_library(self) -> None:
        if self.review.case:
            self.library.suit(synthetic_case=self.review.case.header.synthetic)

    def _saving_changed(self, problem: str) -> None:
        if problem:
            self.warn(f"Not saved: {problem}. Your work is kept in memory, and saving will be tried again.")
            self._retry.start()
        else:
            self.tell("Saving works again, and all your work is stored.")
            self._retry.stop()

    def _show(self, message: Message) -> None:
        if message.must_be_read:
            self.alert.emit(message.text)
        # Details name files and rows.
        details = [str(line) for line in message.details] if self.visibility.shows_identity else []
        self.message.emit(message.text, message.is_trouble, details)

    def _show_failure(self, error: BaseException, details: Sequence[object]) -> None:
        self.warn(self.describe(error), details)
