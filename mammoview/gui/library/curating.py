"""Going through a library lesion by lesion: see one large, correct it, and "Save and next"."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtWidgets import QWidget

from mammoview.gui.library.gallery import Gallery
from mammoview.gui.library.recontour import Recontour, ShownLesion
from mammoview.gui.session import Session
from mammoview.gui.viewer.crops import CloseUp
from mammoview.library import checking
from mammoview.library.writer import LibraryWriter, Revision

_ALL_CHECKED = "Every lesion that is listed is checked."


@dataclass(frozen=True)
class _Round:
    """One pass through the gallery. It keeps to its library and its order, whatever is opened or sorted meanwhile."""

    writer: LibraryWriter
    order: list[str]

    def lesion(self, key: str) -> ShownLesion | None:
        if not key:
            return None
        library = self.writer.library
        entry = self.writer.stored(key)
        progress = checking.progress_words(len(library.checked_ids()), len(library))
        return ShownLesion(entry, CloseUp.of(entry, "Reference"), progress)

    def next_key(self, after: str = "") -> str:
        return checking.next_unchecked(self.writer.library, self.order, after)


class Curating:
    def __init__(self, parent: QWidget, session: Session, gallery: Gallery) -> None:
        self._parent = parent
        self._session = session
        self._library = session.library
        self._gallery = gallery

    def open(self, key: str = "") -> None:
        """Show that lesion large, or else the first that is unchecked."""
        if this_round := self._new_round():
            self._library.read(
                lambda _: this_round.lesion(key or this_round.next_key()), partial(self._open_dialog, this_round)
            )

    def check_and_select_next(self, key: str) -> None:
        """What "Save and next" does in the gallery, where there is nothing left to save."""
        this_round = self._new_round()
        if not this_round:
            return

        def work(writer: LibraryWriter) -> str:
            writer.check([key])
            return this_round.next_key(key)

        self._library.edit(work, self._select)

    def _new_round(self) -> _Round | None:
        writer = self._library.writer
        return _Round(writer, self._gallery.listed) if writer else None

    def _select(self, key: str) -> None:
        if key:
            self._gallery.select(key)
        else:
            self._session.tell(_ALL_CHECKED)

    def _open_dialog(self, this_round: _Round, lesion: ShownLesion | None) -> None:
        if self._is_a_dialog_open():  # A key was pressed twice.
            return
        self._select(lesion.entry.id if lesion else "")
        if lesion:
            save = partial(self._save, this_round.writer)
            Recontour(self._parent, self._session, lesion, save, partial(self._save_and_next, this_round)).open()

    def _is_a_dialog_open(self) -> bool:
        return any(dialog.isVisible() for dialog in self._parent.findChildren(Recontour))

    def _save(self, writer: LibraryWriter, revision: Revision) -> None:
        said = "The correction is saved. Undo takes it back."
        self._library.edit(lambda _: writer.revise(revision), lambda _: self._session.tell(said))

    def _save_and_next(self, this_round: _Round, dialog: Recontour, revision: Revision) -> None:
        def work(_: LibraryWriter) -> ShownLesion | None:
            this_round.writer.revise(revision, check=True)
            return this_round.lesion(this_round.next_key(revision.id))

        def done(lesion: ShownLesion | None) -> None:
            self._select(lesion.entry.id if lesion else "")
            dialog.go_on(lesion)

        if not self._library.edit(work, done, failed=lambda error: dialog.stay(self._session.describe(error))):
            dialog.stay("The library is being read again. Try once more.")
