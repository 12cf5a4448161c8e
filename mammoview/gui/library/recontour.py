"""Correcting a reference's contour on the crop that the library keeps."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from mammoview.gui.commands import Commands
from mammoview.gui.session import Session
from mammoview.gui.viewer.crops import CloseUp
from mammoview.gui.viewer.editor import Editor, Outline
from mammoview.gui.viewer.viewer import CONTOUR_TOOLS, Viewer
from mammoview.gui.widgets.basic import column, label, row
from mammoview.gui.widgets.dialogs import Dialog
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.contour import Contour
from mammoview.model.history import History
from mammoview.store.library import Entry

_State = tuple[Contour, str]


class _OneContour(Editor):
    def __init__(self, parent: QObject, session: Session, contour: Contour, origin: str) -> None:
        super().__init__(parent, session)
        self.state: _State = contour, origin
        self.history: History[_State] = History(self._write)

    def outlines(self, image: Mammogram) -> list[Outline]:
        return [Outline("", self.state[0], selected=True)]

    def create(self, image: Mammogram, contour: Contour, origin: str) -> None:
        self.history.do("New contour", {"": (contour, origin)})

    def replace(self, name: str, image: Mammogram, contour: Contour, *, by_hand: bool) -> None:
        origin = "corrected" if by_hand and self.state[1] != "drawn" else self.state[1]
        self.history.do(name, {"": (contour, origin)})

    def _write(self, values: Mapping[str, _State | None]) -> dict[str, _State]:
        old, self.state = self.state, values[""] or self.state
        self.changed.emit()
        return {"": old}


class Recontour(Dialog):
    """`save` gets the contour, in the source image's pixels, and how it was made."""

    def __init__(self, parent: QWidget, session: Session, entry: Entry, save: Callable[[Contour, str], object]) -> None:
        super().__init__(parent, "Re-contour")
        close_up = CloseUp.of(entry, "Reference")
        self.editor, commands = (
            _OneContour(parent, session, close_up.contour, entry.origin),
            Commands(self, session.settings),
        )
        commands["tool.brush"].setChecked(True)
        commands["corner_text"].setChecked(False)
        self.viewer = Viewer(self.editor, commands, CONTOUR_TOOLS)
        history = self.editor.history
        commands.route(
            self.viewer.handlers
            | {
                "undo": history.undo,
                "redo": history.redo,
                "cancel": lambda: None if self.viewer.pointer.cancel() else self.reject(),
            }
        )
        tools = commands.toolbar(
            *(f"tool.{name}" for name in CONTOUR_TOOLS), "smooth", "", "undo", "redo", "", "fit", "enhance"
        )
        hint = label("Correct the contour, or make a new one in its place.", "dim")
        self.setLayout(column(tools, (self.viewer, 1), row(hint, None, self.buttons("Save to library")), margin=8))
        self.resize(720, 640)
        self.viewer.hang([close_up.shown()])
        self.viewer.setFocus()
        shift = entry.contour.points[0] - close_up.contour.points[0]
        self.accepted.connect(
            lambda: history.next_undo and save(Contour(self.editor.state[0].points + shift), self.editor.state[1])
        )
        self.finished.connect(self.editor.lane.close)
        self.finished.connect(self.editor.deleteLater)
