"""What the workspaces share: the reader's desk, the open library, settings, messages and background work."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, QTimer, Signal
from PySide6.QtWidgets import QWidget

from mammoview.batch.progress import Cancelled
from mammoview.detection.segment import METHODS
from mammoview.gui.commands import Commands
from mammoview.gui.log import log_failure
from mammoview.gui.tasks import Job, Jobs, Lane
from mammoview.library.curation import Curator
from mammoview.model.errors import FileError, MammoviewError
from mammoview.review.desk import Desk
from mammoview.review.images import Images
from mammoview.review.matches import Shelf
from mammoview.store.home import home
from mammoview.store.library import Library

_RETRY_MS = 3000


class Session(QObject):
    message = Signal(str, bool, list)
    """The text, whether it is trouble, and any details."""
    library_changed = Signal()
    desk_changed = Signal()
    reference_wanted = Signal(str)
    _library_updating = Signal(object)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.window = window
        self.settings = QSettings(str(home() / "settings.ini"), QSettings.Format.IniFormat, self)
        self.commands = Commands(window, self.settings)
        self.desk = Desk(author=self.setting("author"))
        self.images = Images(self.desk.supplied_spacing)
        self.jobs = Jobs(self, self.report)
        self.shelf: Shelf | None = None
        self.curator: Curator | None = None
        self.demo_library: Path | None = None
        self.opening_library = False
        self.secrets: dict[str, str] = {}
        """By archive address. They are never written anywhere."""
        self._library_lane = self.lane()
        self._library_path: Path | None = None
        self._library_update = Job("")
        self._library_updating.connect(self._show_update)
        self._retry = QTimer(self, interval=_RETRY_MS)
        self._retry.timeout.connect(self._save_again)

    def lane(self, threads: int = 1, owner: QObject | None = None) -> Lane:
        return Lane(owner or self, self.report, threads)

    def setting(self, name: str, default: str = "") -> str:
        return str(self.settings.value(name, default))

    @property
    def method(self) -> str:
        return method if (method := self.setting("method")) in METHODS else "network"

    def tell(self, text: str, details: Sequence[object] = ()) -> None:
        self.message.emit(text, False, [str(line) for line in details])

    def warn(self, text: str, details: Sequence[object] = ()) -> None:
        self.message.emit(text, True, [str(line) for line in details])

    def describe(self, error: BaseException, *, named: bool = True) -> str:
        """Text that stays on screen must not be `named`, since identity may be hidden later."""
        if isinstance(error, FileError):
            name = error.path.name if named and not self.commands.on("hide_identity") else "A file"
            return f"{name}: {error.cause}."
        if isinstance(error, MammoviewError):
            return f"{str(error)[:1].upper()}{str(error)[1:]}."
        log_failure(error)
        kept = "is still in memory" if self.desk.problem else "is saved"
        return f"Something unexpected went wrong ({type(error).__name__}). Your work {kept}; the log says where."

    def report(self, error: BaseException) -> None:
        self.warn(self.describe(error))

    def edited(self) -> None:
        """Call after any change to the desk."""
        if self.desk.problem:
            self.warn(f"Not saved: {self.desk.problem}. Your work is kept in memory, and saving will be tried again.")
            self._retry.start()
        if self.desk.rescued:
            self.desk.rescued = 0
            self.warn("Another mammoview had changed that lesion too. Both versions are kept.")
        self.desk_changed.emit()

    def open_library(
        self,
        path: Path | None,
        *,
        create: bool = False,
        remember: bool = True,
        then: Callable[[], object] | None = None,
    ) -> None:
        """The library that is open stays open if this one cannot be."""
        self._end_update()
        if path is None:
            self._library_lane.drop()
            self._library_path = None
            self._opened(None)
            return

        update = self._library_update = Job("Updating the library for this version")

        def progress(done: int, total: int) -> None:
            update.progress(done, total)
            self._library_updating.emit(update)

        def opened(shelf: Shelf) -> None:
            if remember and not shelf.search.library.synthetic.any():
                self.settings.setValue("library", str(path.absolute()))
            self._opened(shelf)
            if then:
                then()
            # What an image of unknown pixel size, or two linked views, would otherwise wait for.
            self._library_lane.add(partial(shelf.search.prepare, sized=False))
            self._library_lane.add(partial(shelf.search.prepare, by_case=True))

        def failed(error: BaseException) -> None:
            self._library_path = self.shelf.library.path if self.shelf else None
            self._opened(self.shelf)
            if isinstance(error, Cancelled):
                self.tell(f"{path.name} is not open. Open it again, and its update goes on from where it stopped.")
            else:
                self.report(error)

        self._library_path, self.opening_library = path, True
        self._library_lane.only(lambda: Shelf.open(Library(path, create=create), progress), opened, failed)

    def reload_library(self) -> None:
        self.open_library(self._library_path, remember=False)

    def open_usual_library(self) -> None:
        path = self.setting("library")
        self.open_library(Path(path) if path else None, remember=False)

    def match_library_to(self, *, synthetic: bool) -> None:
        """The demo's library serves the demo's cases and nothing else."""
        if not self.demo_library or synthetic == (self._library_path == self.demo_library):
            return
        self._opened(None)
        self.open_library(self.demo_library, remember=False) if synthetic else self.open_usual_library()

    @property
    def busy(self) -> bool:
        return any(lane.busy for lane in self.window.findChildren(Lane))

    def close(self) -> None:
        self._retry.stop()
        self.jobs.cancel()
        self._end_update()
        for lane in self.window.findChildren(Lane):
            lane.close()
        self.desk.store.close()
        self.settings.sync()

    def _show_update(self, update: Job) -> None:
        if update is self._library_update and self.opening_library:
            self.jobs.show(update)

    def _end_update(self) -> None:
        self._library_update.cancel()
        self.jobs.hide(self._library_update)

    def _opened(self, shelf: Shelf | None) -> None:
        self.jobs.hide(self._library_update)
        if not (shelf and self.curator and self.curator.library.path == shelf.library.path):
            self.curator = Curator(shelf.library) if shelf else None
        self.shelf, self.opening_library = shelf, False
        self.library_changed.emit()

    def _save_again(self) -> None:
        if self.desk.save():
            self._retry.stop()
            self.tell("Saving works again, and all your work is stored.")
