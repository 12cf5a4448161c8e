"""The actions of the Agreement window. Their keys only work there."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QPushButton

from mammoview.gui.actions import Action
from mammoview.gui.commands import Handlers
from mammoview.gui.widgets.basic import button

MOST_KEYED_READERS = 9
MENUS: dict[str, tuple[Action | None, ...]] = {
    "Settle": (
        *(
            Action(f"reader.{number}", f"Reader {number}", str(number), "Take this reader's contour and labels")
            for number in range(1, MOST_KEYED_READERS + 1)
        ),
        Action("majority", "Majority", "M", "What most readers enclose, and the labels that most gave"),
        Action("staple", "STAPLE", "S", "Weigh the contours by how reliable each seems; labels by majority"),
        Action("no_finding", "No finding", "X", "Leave it out of exports and libraries"),
        None,
        Action("label_above", "Label above", "Up", "Go to the label above"),
        Action("label_below", "Label below", "Down", "Go to the label below"),
        Action("word_before", "Previous word", "Left", "Give that label the previous word"),
        Action("word_after", "Next word", "Right", "Give that label the next word"),
        None,
        Action("settle", "Settle", "Return", "Save this consensus, and go to the next open finding"),
        Action("settle_all", "Settle all that remain…", "A", "By one rule; ties stay open"),
        Action("reopen", "Reopen", "Del", "Take this finding's consensus back"),
        None,
        Action("undo", "Undo", "Ctrl+Z", "Take back your last step in this window"),
        Action("redo", "Redo", "Ctrl+Shift+Z", "Make the step again"),
    ),
    "View": (
        Action("next", "Next finding", "N", "Go on without settling"),
        Action("previous", "Previous finding", "P", "Go back one finding"),
        Action("show_case", "Show in Review", "V", "Open this finding's case"),
        None,
        Action("contours", "Contours", "C", "Show the contours over the image", checked=True),
        Action("zoom_in", "Zoom in", "=", "Zoom in"),
        Action("zoom_out", "Zoom out", "-", "Zoom out"),
        None,
        Action("report", "Report or queue", "R", "Swap the queue and the report"),
        Action("close", "Close", "Ctrl+W", "Close this window; your work is already saved"),
    ),
}


class AgreementActions:
    def __init__(self, window: QMainWindow) -> None:
        self.handlers: Handlers = {}
        self._actions: dict[str, QAction] = {}
        window.menuBar().setNativeMenuBar(False)
        for title, specs in MENUS.items():
            menu = window.menuBar().addMenu(f"&{title}")
            for spec in specs:
                if spec:
                    menu.addAction(self._make(spec, window))
                else:
                    menu.addSeparator()
        self["settle"].setShortcuts([QKeySequence("Return"), QKeySequence("Enter")])

    def __getitem__(self, key: str) -> QAction:
        return self._actions[key]

    def enable(self, is_enabled: Callable[[str], bool]) -> None:
        for key, action in self._actions.items():
            action.setEnabled(is_enabled(key))

    def button(self, key: str, role: str = "") -> QPushButton:
        """With its key beside its name."""
        action = self[key]
        return button(f"{action.text()}  ({action.shortcut().toString()})", action.trigger, action.toolTip(), role)

    def _make(self, spec: Action, window: QMainWindow) -> QAction:
        action = QAction(spec.text, window)
        action.setShortcut(QKeySequence(spec.shortcut))
        action.setToolTip(f"{spec.text.rstrip('…')} ({spec.shortcut})\n{spec.tip}")
        action.setCheckable(spec.checked is not None)
        action.setChecked(bool(spec.checked))
        action.triggered.connect(partial(self._run, spec.key))
        self._actions[spec.key] = action
        return action

    def _run(self, key: str, _checked: bool = False) -> None:
        self.handlers[key]()
