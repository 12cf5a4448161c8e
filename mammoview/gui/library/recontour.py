"""Correcting a reference's contour on the crop that the library keeps."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from mammoview.gui.commands import Commands
from mammoview.gui.session import Session
from mammoview.gui.viewer.crops import CloseUp
from mammoview.gui.viewer.editor import OneContourEditor, ShownContour
from mammoview.gui.viewer.viewer import CONTOUR_TOOLS, Viewer
from mammoview.gui.widgets.basic import button, column, label, row
from mammoview.gui.widgets.dialogs import Dialog
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.contour import Contour


@dataclass(frozen=True)
class _Version:
    contour: Contour
    origin: str


class _Versions(OneContourEditor):
    """Every contour since the dialog opened, the first being the library's."""

    def __init__(self, parent: QObject, session: Session, first: _Version) -> None:
        super().__init__(parent, session)
        self._versions = [first]
        self._index = 0

    @property
    def current(self) -> _Version:
        return self._versions[self._index]

    @property
    def is_changed(self) -> bool:
        return self.current.contour != self._versions[0].contour

    def contours(self, image: Mammogram) -> list[ShownContour]:
        return [ShownContour("", self.current.contour, selected=True)]

    def set_contour(self, name: str, image: Mammogram, contour: Contour, origin: str) -> None:
        if origin == "corrected" and self.current.origin == "drawn":
            origin = "drawn"
        self._versions[self._index + 1 :] = [_Version(contour, origin)]
        self.step(1)

    def step(self, by: int) -> None:
        self._index = min(max(self._index + by, 0), len(self._versions) - 1)
        self.changed.emit()


class Recontour(Dialog):
    """However it is closed, but for Discard, `save` gets the contour in the source image's pixels, and its origin."""

    def __init__(
        self, parent: QWidget, session: Session, close_up: CloseUp, origin: str, save: Callable[[Contour, str], object]
    ) -> None:
        super().__init__(parent, "Re-contour")
        self._close_up = close_up
        self._save = save
        self._is_discarded = False
        self.editor = _Versions(self, session, _Version(close_up.contour, origin))

        commands = Commands(self, session.settings)
        commands["tool.brush"].setChecked(True)
        commands["corner_text"].setChecked(False)
        self.viewer = Viewer(self.editor, commands, CONTOUR_TOOLS)
        own_handlers = {
            "undo": lambda: self.editor.step(-1),
            "redo": lambda: self.editor.step(1),
            "cancel": self._escape,
        }
        commands.route({**self.viewer.handlers, **own_handlers})

        tool_actions = [f"tool.{name}" for name in CONTOUR_TOOLS]
        tools = commands.toolbar((*tool_actions, "smooth"), ("undo", "redo"), ("fit", "enhance"))
        hint = label("Correct the contour, or make a new one. Closing saves it.", "dim")
        buttons = (button("Discard", self._discard), button("Save to library", self.accept, role="main"))
        self.setLayout(column(tools, (self.viewer, 1), row(hint, None, *buttons), margin=8))
        self.resize(720, 640)
        self.viewer.hang([close_up.shown()])
        self.viewer.setFocus()
        self.finished.connect(self._finish)

    def _escape(self) -> None:
        if not self.viewer.pointer.cancel():
            self.accept()

    def _discard(self) -> None:
        self._is_discarded = True
        self.reject()

    def _finish(self) -> None:
        self.editor.queue.finish()  # A click that is still being outlined counts too.
        if self.editor.is_changed and not self._is_discarded:
            version = self.editor.current
            self._save(Contour(version.contour.points + self._close_up.origin), version.origin)
