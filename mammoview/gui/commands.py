"""The table of actions as live Qt actions, each sent to whoever handles it now."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from PySide6.QtCore import QObject, QSettings, QSize, Qt, Signal
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar, QPushButton, QToolBar, QWidget

from mammoview.gui.actions import ACTIONS, MENUS
from mammoview.gui.icons import icon
from mammoview.gui.widgets.basic import button

Handlers = Mapping[str, Callable[[], object]]


class Commands(QObject):
    switched = Signal()
    """A switch or the tool has changed. Whoever depends on one reads it again."""

    def __init__(self, parent: QWidget, settings: QSettings | None = None) -> None:
        super().__init__(parent)
        self._settings = settings
        self._handlers: Handlers = {}
        self._actions: dict[str, QAction] = {}
        self._tools = QActionGroup(self)
        for key, spec in ACTIONS.items():
            action = QAction(spec.text, self)
            self._actions[key] = action
            action.setMenuRole(QAction.MenuRole.NoRole)
            action.setIconVisibleInMenu(False)
            action.setCheckable(spec.checked is not None)
            action.setChecked(bool(spec.checked))
            action.setStatusTip(spec.tip)
            action.triggered.connect(partial(self._run, key))
            action.toggled.connect(self._toggled)
            if key.startswith("tool."):
                self._tools.addAction(action)
        parent.addActions(list(self._actions.values()))
        self.load_keys()

    def __getitem__(self, key: str) -> QAction:
        return self._actions[key]

    def on(self, key: str) -> bool:
        return self._actions[key].isChecked()

    @property
    def tool(self) -> str:
        chosen = [key for key in ACTIONS if key.startswith("tool.") and self.on(key)]
        return chosen[0].removeprefix("tool.") if chosen else "click"

    def key_of(self, key: str) -> str:
        return self._actions[key].shortcut().toString(QKeySequence.SequenceFormat.NativeText)

    def load_keys(self) -> None:
        for key, spec in ACTIONS.items():
            chosen = self._settings.value(f"keys/{key}", spec.shortcut) if self._settings else spec.shortcut
            self._actions[key].setShortcut(QKeySequence(str(chosen)))
            self._actions[key].setToolTip(f"{spec.text.rstrip('…')} ({self.key_of(key) or 'no key'})\n{spec.tip}")

    def route(self, handlers: Handlers) -> None:
        """Only these actions work from now on."""
        self._handlers = handlers
        for key, action in self._actions.items():
            action.setEnabled(key in handlers)

    def fill(self, bar: QMenuBar) -> dict[str, QMenu]:
        menus = {}
        for title, specs in MENUS.items():
            menus[title] = bar.addMenu("L&abel" if title == "Label" else f"&{title}")  # Library has the L.
            for spec in specs:
                if spec:
                    menus[title].addAction(self[spec.key])
                else:
                    menus[title].addSeparator()
        return menus

    def toolbar(self, *groups: Sequence[str]) -> QToolBar:
        """With a line between the groups of actions."""
        bar = QToolBar()
        bar.setIconSize(QSize(18, 18))
        bar.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        for group in groups:
            if group is not groups[0]:
                bar.addSeparator()
            for key in group:
                self[key].setIcon(icon(ACTIONS[key].icon))
                bar.addAction(self[key])
        return bar

    def button(self, key: str, text: str = "", role: str = "") -> QPushButton:
        """One that does what the action does, and by default has its name."""
        return button(text or self[key].text(), self[key].trigger, self[key].toolTip(), role)

    def _run(self, key: str, _checked: bool = False) -> None:
        if key in self._handlers:
            self._handlers[key]()

    def _toggled(self, _checked: bool) -> None:
        self.switched.emit()


def switches(*keys: str) -> dict[str, Callable[[], object]]:
    """Handlers for switches, which act through `Commands.switched` and only need to be enabled."""
    return dict.fromkeys(keys, lambda: None)
