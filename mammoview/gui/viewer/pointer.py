"""The mouse over a viewer's panes: tools, windowing, panning and the wheel."""

from enum import Enum, auto
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, Qt
from PySide6.QtGui import QMouseEvent, QWheelEvent

from mammoview.gui.viewer import correcting, finding_tool, looking, tools
from mammoview.gui.viewer.handles import HandleTool, handle_at
from mammoview.gui.viewer.pane import Pane
from mammoview.gui.viewer.tools import Tool

if TYPE_CHECKING:
    from mammoview.gui.viewer.viewer import Viewer

TOOLS: dict[str, type[Tool]] = {
    "select": correcting.SelectTool,
    "click": tools.ClickTool,
    "box": tools.BoxTool,
    "freehand": tools.FreehandTool,
    "polygon": tools.PolygonTool,
    "livewire": tools.LivewireTool,
    "finding": finding_tool.FindingTool,
    "fix": correcting.FixTool,
    "redraw": correcting.RedrawTool,
    "brush": correcting.BrushTool,
    "spicule": correcting.SpiculeTool,
    "ruler": looking.RulerTool,
    "magnifier": looking.MagnifierTool,
    "mark": looking.MarkTool,
}
_WINDOW_PIXELS = 350
_NOTCH = 120


class _Drag(Enum):
    WINDOW = auto()
    PAN = auto()
    TOOL = auto()


class Pointer(QObject):
    def __init__(self, viewer: "Viewer") -> None:
        super().__init__(viewer)
        self._viewer = viewer
        self.tool: Tool | None = None
        self.kind: type[Tool] = Tool
        self.space_held = False
        self._drag: _Drag | None = None
        self._last = QPointF()
        self._turned = 0

    def use(self, kind: type[Tool]) -> None:
        if kind is not self.kind:
            self.kind = kind
            self.cancel()

    def cancel(self) -> bool:
        """Drop an unfinished gesture, and say whether there was one."""
        unfinished = bool(self.tool and self.tool.unfinished)
        self.tool = None
        if self._viewer.editor.draft:
            self._viewer.editor.set_draft(None)
        self._viewer.redraw()
        return unfinished

    def cancel_correction(self) -> None:
        """A stroke that was begun on one contour must not end on another."""
        if self.tool and self.tool.corrects_selection:
            self.cancel()

    def step_back(self) -> bool:
        """Take back part of an unfinished gesture, and say whether there was any."""
        if not (self.tool and self.tool.back()):
            return False
        self._viewer.redraw()
        return True

    def eventFilter(self, pane: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QMouseEvent | QWheelEvent) and isinstance(pane, Pane) and pane.viewport):
            return False
        if isinstance(event, QWheelEvent):
            self._wheel(pane, event)
        elif event.type() == QEvent.Type.MouseMove:
            self._move(pane, event.position())
        elif event.type() == QEvent.Type.MouseButtonRelease:
            self._release(pane, event)
        else:
            self._press(pane, event)
        return True

    def _tool_on(self, pane: Pane) -> Tool | None:
        is_spent = isinstance(self.tool, HandleTool) and not self.tool.unfinished
        if is_spent or not (self.tool and self.tool.pane is pane and self.tool.image is pane.image):
            image = pane.ready if self.kind.needs_full_pixels else pane.image
            self.tool = self.kind(self._viewer.editor, pane, image) if image else None
        return self.tool

    def _press(self, pane: Pane, event: QMouseEvent) -> None:
        self._viewer.activate(pane)
        self._viewer.setFocus()
        if self._drag:
            return
        self._last = event.position()
        button = event.button()
        if button == Qt.MouseButton.RightButton:
            self._drag = _Drag.WINDOW
        elif button == Qt.MouseButton.MiddleButton or self.space_held or self.kind is Tool:
            self._drag = _Drag.PAN
        elif button == Qt.MouseButton.LeftButton and (tool := self._tool_on(pane)):
            point = pane.to_stored(event.position())
            if handle := handle_at(tool, point):
                tool = HandleTool(tool.editor, pane, tool.image, handle)
                self.tool = tool
            if event.type() == QEvent.Type.MouseButtonDblClick:
                tool.finish()
            else:
                self._drag = _Drag.TOOL
                tool.press(point)
            pane.update()
        elif button == Qt.MouseButton.LeftButton:
            self._viewer.editor.select(None)  # The next keys are meant for this place, and must not change another.
            self._viewer.editor.session.tell("This is a preview. Click again in a moment, once it is sharp.")

    def _move(self, pane: Pane, position: QPointF) -> None:
        moved = position - self._last
        self._last = position
        pane.setCursor(Qt.CursorShape.ClosedHandCursor if self._drag is _Drag.PAN else self.kind.cursor)
        if self._drag is _Drag.WINDOW:
            self._viewer.drag_window(pane, -moved.x() / _WINDOW_PIXELS, moved.y() / _WINDOW_PIXELS)
        elif self._drag is _Drag.PAN and (view := pane.viewport):
            middle = np.array([view.width, view.height]) / 2
            self._viewer.steer(
                pane, view.placed(np.array(view.centre), middle + np.array(moved.toTuple()) * pane.devicePixelRatioF())
            )
        elif not (self.tool and self.tool.unfinished and self.tool.pane is not pane):
            self._viewer.activate(pane)
            if tool := self._tool_on(pane):
                tool.move(pane.to_stored(position))
                if isinstance(tool, HandleTool) or (not tool.stroke and handle_at(tool, pane.to_stored(position))):
                    pane.setCursor(Qt.CursorShape.SizeAllCursor)
                pane.update()
            self._viewer.hovered.emit(pane, pane.to_stored(position))

    def _release(self, pane: Pane, event: QMouseEvent) -> None:
        if event.buttons():
            return
        drag = self._drag
        self._drag = None
        if drag is _Drag.TOOL and self.tool:
            if self.tool.stroke and self.tool.pane is pane:
                self.tool.move(pane.to_stored(event.position()))
            self.tool.release()
        pane.update()

    def _wheel(self, pane: Pane, event: QWheelEvent) -> None:
        self._viewer.activate(pane)
        # Some systems turn a shifted wheel into a sideways one.
        turn = event.angleDelta().y() or event.angleDelta().x()
        keys = event.modifiers()
        if not keys & (Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier):
            self._viewer.steer(pane, pane.zoomed(1.2 ** (turn / _NOTCH), event.position()))
            return
        self._turned += turn
        notches = int(self._turned / _NOTCH)
        self._turned -= notches * _NOTCH
        if notches and keys & Qt.KeyboardModifier.ShiftModifier:
            self._viewer.step_size(notches)
        elif notches:
            self._viewer.scrolled.emit(notches)
