"""The one library that is open: its snapshot for searching, and its writer."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from psygnal import Signal

from mammoview.batch.background import Background, Job, ignore
from mammoview.batch.progress import Cancelled, Progress
from mammoview.library.additions import Additions
from mammoview.library.kept_fits import keep_fits
from mammoview.library.snapshot import LibrarySnapshot
from mammoview.library.writer import LibraryWriter
from mammoview.store.library import Library

T = TypeVar("T")


class OpenLibrary:
    changed = Signal()
    """`snapshot` is another one, or there is none."""
    grew = Signal()
    """A fetch has added to the library, or has begun or ended. What was shown from the earlier snapshot may stay."""
    chosen = Signal(Path)
    """The user's choice of a library has opened."""

    def __init__(self, background: Background, author: Callable[[], str]) -> None:
        self._background = background
        self._messages = background.messages
        self._author = author
        self._reading = background.queue()
        self._preparing = background.queue(gives_way=True)
        self._editing = background.queue()
        self._update = Job("")
        self._writers: dict[Path, LibraryWriter] = {}
        self._writes_under_way = 0
        self._growing: Path | None = None
        self._last_grown: Path | None = None
        self._refreshes_under_way = 0
        self._wanted: Path | None = None
        self._then: Callable[[], object] | None = None
        self._is_a_choice = False
        self.snapshot: LibrarySnapshot | None = None
        self.is_loading = False
        self.usual: Path | None = None
        """The library that the user last chose."""
        self.demo: Path | None = None

    @property
    def writer(self) -> LibraryWriter | None:
        """Each file keeps its one writer, even if another library is opened while an import into it runs."""
        if not self.snapshot:
            return None
        library = self.snapshot.library
        writer = self._writers.setdefault(library.path, LibraryWriter(library, ""))
        writer.author = self._author()
        return writer

    @property
    def is_being_written(self) -> bool:
        """The file then differs from the snapshot, and will be read again when the writing ends."""
        return self._writes_under_way > 0 or self.is_growing

    @property
    def is_growing(self) -> bool:
        """A fetch is adding to it, or the last that it added is still being read."""
        is_fetched_into = self.snapshot is not None and self.snapshot.library.path == self._growing
        return is_fetched_into or self._refreshes_under_way > 0

    @property
    def in_use(self) -> Path | None:
        """The library that answers real cases, unless it is known to have none to answer with."""
        if self.is_loading:
            return self.usual if self._wanted == self.demo else self._wanted
        if not self.snapshot or not len(self.snapshot.references):
            return None
        return self.usual if self.snapshot.references.synthetic.any() else self.snapshot.library.path

    def choose(self, path: Path, *, create: bool = False, then: Callable[[], object] | None = None) -> None:
        """The library that is open stays open if this one cannot be."""
        self._then = then
        self._is_a_choice = True
        self._load(path.absolute(), create=create)

    def adopt(self, path: Path) -> None:
        """Make it the usual library. The demo's cases keep the demo's."""
        if self.demo and self._wanted == self.demo:
            self.usual = path
            self.chosen.emit(path)
        elif self._wanted != path:
            self.choose(path)

    def open_usual(self) -> None:
        self._switch_to(self.usual)

    def suit(self, *, synthetic_case: bool) -> None:
        """The demo's library serves the demo's cases and nothing else."""
        if self.demo and synthetic_case != (self._wanted == self.demo):
            self._show(None)
            self._switch_to(self.demo if synthetic_case else self.usual)

    def reload(self) -> None:
        self._load(self._wanted)

    def start_growing(self, path: Path) -> None:
        """A fetch will add to this file, whether it is open now, later or never."""
        self._growing = path
        self._last_grown = path
        self.grew.emit()

    def stop_growing(self) -> None:
        self._growing = None
        self.refresh()

    def refresh(self) -> None:
        """Take in what the fetch has added, if that library is open. The present snapshot answers meanwhile."""
        path = self._wanted
        if path and path == self._last_grown:
            self._refreshes_under_way += 1
            self._reading.submit(lambda: LibrarySnapshot.read(Library(path)), self._refreshed, self._not_refreshed)

    def reload_after_outside_change(self) -> None:
        """Nothing more is answered from the old snapshot, even if the file cannot be read now."""
        if self.snapshot and not self.is_loading:
            self._messages.tell("The library was changed by another program, and is read again.")
            self.is_loading = True
            self.snapshot = None
            self.changed.emit()
            self.reload()

    def when_loaded(self, then: Callable[[], object]) -> None:
        """At once, unless the library that was asked for is still being opened."""
        if self.snapshot and self.snapshot.library.path == self._wanted:
            then()
        else:
            self._then = then

    def read(self, work: Callable[[LibraryWriter], T], done: Callable[[T], object]) -> None:
        """In turn with the edits, so that it sees all that were asked for before it."""
        if writer := self.writer:
            self._editing.submit(partial(work, writer), done)

    def edit(
        self,
        change: Callable[[LibraryWriter], T],
        done: Callable[[T], object] = ignore,
        failed: Callable[[BaseException], object] | None = None,
    ) -> bool:
        """Edits are made in the order in which they are asked for. Returns whether there is a library to edit.

        A failure is reported to the user, unless `failed` takes it.
        """

        def succeeded(result: T) -> None:
            self._wrote()
            done(result)

        def did_not_succeed(error: BaseException) -> None:
            self._wrote()
            (failed or self._messages.report)(error)

        if writer := self.writer:
            self._writes_under_way += 1
            self._editing.submit(partial(change, writer), succeeded, did_not_succeed)
        return writer is not None

    def take_in(
        self,
        title: str,
        work: Callable[[LibraryWriter, Progress, Additions], object],
        done: Callable[[Additions], object],
    ) -> None:
        """An import or a merge, as a job."""
        if not (writer := self.writer):
            return
        report = Additions()

        def ended() -> None:
            self._wrote()
            self._messages.tell(f"Stopped: {report}. Do the same again to go on.")

        self._writes_under_way += 1
        self._background.jobs.start(
            title, lambda progress: work(writer, progress, report), lambda _: done(report), ended
        )

    def close(self) -> None:
        """Edits that were asked for are still made."""
        self._end_update()
        self._reading.close(wait=False)
        self._preparing.close(wait=False)
        self._editing.finish()

    def _wrote(self) -> None:
        self._writes_under_way -= 1
        self.reload()

    def _switch_to(self, path: Path | None) -> None:
        self._then = None
        self._is_a_choice = False
        self._load(path)

    def _load(self, path: Path | None, *, create: bool = False) -> None:
        self._end_update()
        self._wanted = path
        self._preparing.drop()
        self._refreshes_under_way = 0  # They are dropped below.
        if path is None:
            self._reading.drop()
            self._show(None)
            return

        update = Job("Updating the library for this version")
        self._update = update

        def progress(done: int, total: int) -> None:
            update.progress(done, total)
            self._background.post(partial(self._show_update, update))

        self.is_loading = True
        self._reading.supersede(
            lambda: LibrarySnapshot.read(Library(path, create=create), progress),
            self._loaded,
            partial(self._failed, path),
        )

    def _loaded(self, snapshot: LibrarySnapshot) -> None:
        then = self._then
        self._then = None
        if self._is_a_choice and not snapshot.references.synthetic.any():
            self.usual = snapshot.library.path
            self.chosen.emit(self.usual)
        self._is_a_choice = False
        self._show(snapshot)
        if then:
            then()
        self._prepare(snapshot)

    def _refreshed(self, snapshot: LibrarySnapshot) -> None:
        self._refreshes_under_way -= 1
        if self.snapshot and self.snapshot.library.path == snapshot.library.path:
            self.snapshot = snapshot
            self._prepare(snapshot)
        self.grew.emit()

    def _not_refreshed(self, error: BaseException) -> None:
        self._refreshes_under_way -= 1
        self._messages.report(error)
        self.grew.emit()

    def _prepare(self, snapshot: LibrarySnapshot) -> None:
        # What an image of unknown pixel size, or two linked views, would otherwise wait for.
        self._preparing.supersede(partial(snapshot.search.prepare, sized=False), ignore)
        self._preparing.submit(partial(snapshot.search.prepare, by_mass=True))
        if not self.is_being_written:
            self._preparing.submit(partial(keep_fits, snapshot.library.path, snapshot.search))

    def _failed(self, path: Path, error: BaseException) -> None:
        still_open = self.snapshot if self.snapshot and self.snapshot.library.path != path else None
        self._wanted = still_open.library.path if still_open else None
        self._then = None
        self._is_a_choice = False
        self.refresh()  # Asking for the other one may have dropped a refresh of this one.
        self._show(still_open)
        if isinstance(error, Cancelled):
            self._messages.tell(f"{path.name} is not open. Open it again, and its update goes on from there.")
        else:
            self._messages.report(error)

    def _show(self, snapshot: LibrarySnapshot | None) -> None:
        self._background.jobs.hide(self._update)
        self.snapshot = snapshot
        self.is_loading = False
        self.changed.emit()

    def _show_update(self, update: Job) -> None:
        if update is self._update and self.is_loading:
            self._background.jobs.show(update)

    def _end_update(self) -> None:
        self._update.cancel()
        self._background.jobs.hide(self._update)
