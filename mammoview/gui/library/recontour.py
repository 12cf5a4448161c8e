"""Correcting a reference's contour and labels, on the crop that the library keeps."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from PySide6.QtWidgets import QWidget

from mammoview.gui.commands import Commands, Handlers
from mammoview.gui.session import Session
from mammoview.gui.viewer.crops import CloseUp
from mammoview.gui.viewer.editor import OneContourEditor, ShownContour
from mammoview.gui.viewer.viewer import CONTOUR_TOOLS, Viewer
from mammoview.gui.widgets.basic import button, column, label, panel, row
from mammoview.gui.widgets.dialogs import Dialog
from mammoview.gui.widgets.labels_form import LabelsForm
from mammoview.imaging.mammogram import Mammogram
from mammoview.library.writer import Revision
from mammoview.model.contour import Contour
from mammoview.model.labels import Labels
from mammoview.store.entry import LIBRARY_LABELS, Entry

_SIDE_WIDTH = 260
_HINT = "Correct the contour and labels. Closing saves them; Save and next also flags the lesion as checked."


@dataclass(frozen=True)
class ShownLesion:
    entry: Entry
    close_up: CloseUp
    progress: str
    """How much of its library is checked."""


@dataclass(frozen=True)
class _Version:
    contour: Contour
    origin: str
    labels: Labels


class _Versions(OneContourEditor):
    """Every state of the lesion since it was shown, the first being the library's."""

    def start(self, first: _Version) -> None:
        self.first = first
        self._versions = [first]
        self._index = 0
        self.last_outlined = None

    @property
    def current(self) -> _Version:
        return self._versions[self._index]

    def contours(self, image: Mammogram) -> list[ShownContour]:
        return [ShownContour("", self.current.contour, selected=True)]

    def set_contour(self, name: str, image: Mammogram, contour: Contour, origin: str) -> None:
        if origin == "corrected" and self.current.origin == "drawn":
            origin = "drawn"
        self._add(replace(self.current, contour=contour, origin=origin))

    def set_label(self, name: str, word: str) -> None:
        self._add(replace(self.current, labels=replace(self.current.labels, **{name: word})))

    def step_label(self, name: str) -> None:
        self.set_label(name, self.current.labels.word_after(name))

    def step(self, by: int) -> None:
        self._index = min(max(self._index + by, 0), len(self._versions) - 1)
        self.changed.emit()

    def _add(self, version: _Version) -> None:
        self._versions[self._index + 1 :] = [version]
        self.step(1)


class Recontour(Dialog):
    """However it is closed, but for Discard, `save` gets what was changed.

    `save_and_next` must answer with `go_on` or `stay`. Until then the dialog takes no input, so that a key that is
    pressed twice cannot flag a lesion that was never on screen, and a failed save loses nothing.
    """

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        lesion: ShownLesion,
        save: Callable[[Revision], object],
        save_and_next: Callable[["Recontour", Revision], object],
    ) -> None:
        super().__init__(parent, "Re-contour and check")
        self._session = session
        self._save = save
        self._save_and_next = save_and_next
        self._is_discarded = False
        self._is_waiting = False
        self._closes_next = False
        self.editor = _Versions(self, session)

        self._commands = Commands(self, session.settings)
        self._commands["tool.brush"].setChecked(True)
        self._commands["corner_text"].setChecked(False)
        self.viewer = Viewer(self.editor, self._commands, CONTOUR_TOOLS)
        self.labels = LabelsForm(self._commands, LIBRARY_LABELS)
        self.name = label(role="heading", wrap=True)
        self.state = label(role="dim", wrap=True)
        self.progress = label(role="heading")
        self.problem = label(role="warning", wrap=True)
        self._content = self._make_content()
        self.setLayout(column(self._content))
        room = self.screen().availableSize()
        self.resize(min(1240, room.width() - 60), min(960, room.height() - 60))

        self.labels.chosen.connect(self.editor.set_label)
        self.labels.stepped.connect(self.editor.step_label)
        self.editor.changed.connect(self._show_labels)
        self.finished.connect(self._finish)
        self._show(lesion)

    def go_on(self, lesion: ShownLesion | None) -> None:
        """The last one is saved. With no next one, the dialog closes."""
        if lesion and not self._closes_next:
            self._show(lesion)
        else:
            self._is_waiting = False
            self._discard()

    def stay(self, problem: str) -> None:
        self._closes_next = False
        self._set_waiting(False)
        self.problem.setText(problem)

    def done(self, result: int) -> None:
        if self._is_waiting:
            self._closes_next = True
        else:
            super().done(result)

    def _make_content(self) -> QWidget:
        tool_actions = [f"tool.{name}" for name in CONTOUR_TOOLS]
        tools = self._commands.toolbar((*tool_actions, "smooth"), ("undo", "redo"), ("fit", "enhance"))
        hint = label(_HINT, "small", wrap=True)
        side = panel(column(self.name, self.state, self.labels, self.problem, None, hint, margin=6, spacing=10))
        side.setFixedWidth(_SIDE_WIDTH)
        buttons = (
            button("Discard", self._discard, "Close, and leave this lesion as it was"),
            button("Save to library", self.accept, "Save and close, without flagging it"),
            self._commands.button("library.save_next", role="main"),
        )
        return panel(column(tools, (row((self.viewer, 1), side), 1), row(self.progress, None, *buttons), margin=8))

    def _handlers(self) -> Handlers:
        return {
            **self.viewer.handlers,
            **self.labels.handlers,
            "undo": partial(self.editor.step, -1),
            "redo": partial(self.editor.step, 1),
            "cancel": self._escape,
            "library.save_next": self._next,
        }

    def _show(self, lesion: ShownLesion) -> None:
        self.lesion = lesion
        entry = lesion.entry
        self.editor.start(_Version(lesion.close_up.contour, entry.origin, entry.labels))
        self.viewer.hang([lesion.close_up.shown()])
        self.name.setText(entry.id if self._session.visibility.shows_identity else "Reference")
        self.state.setText(f"{check_words(entry)}. It is excluded" if entry.excluded else check_words(entry))
        self.progress.setText(lesion.progress)
        self.problem.clear()
        self._show_labels()
        self._set_waiting(False)

    def _show_labels(self) -> None:
        self.labels.show_labels(self.editor.current.labels)

    def _set_waiting(self, is_waiting: bool) -> None:
        self._is_waiting = is_waiting
        self._commands.route({} if is_waiting else self._handlers())
        self._content.setEnabled(not is_waiting)
        self.viewer.setFocus()

    def _revision(self) -> Revision:
        self.editor.queue.finish()  # A click that is still being outlined counts too.
        first = self.editor.first
        now = self.editor.current
        words = {name: getattr(now.labels, name) for name in LIBRARY_LABELS}
        labels = {name: word for name, word in words.items() if word != getattr(first.labels, name)}
        if now.contour == first.contour:
            return Revision(self.lesion.entry.id, labels)
        contour = Contour(now.contour.points + self.lesion.close_up.origin)
        return Revision(self.lesion.entry.id, labels, contour, now.origin)

    def _next(self) -> None:
        revision = self._revision()
        self._set_waiting(True)
        self._save_and_next(self, revision)

    def _escape(self) -> None:
        if not self.viewer.pointer.cancel():
            self.accept()

    def _discard(self) -> None:
        self._is_discarded = True
        self.reject()

    def _finish(self) -> None:
        revision = self._revision()
        if (revision.contour is not None or revision.labels) and not self._is_discarded:
            self._save(revision)


def check_words(entry: Entry) -> str:
    if not entry.checked:
        return "Not checked"
    return (
        f"Checked by {entry.checked_by or 'nobody named'} on {datetime.fromtimestamp(entry.checked_at):%Y-%m-%d %H:%M}"
    )
