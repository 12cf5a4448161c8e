"""Panes side by side, with one set of tools, windows and sizes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QWidget

from mammoview.detection.correction import smoother, spicules_toggled
from mammoview.gui.commands import Commands, Handlers, switches
from mammoview.gui.room.screens import pixels_a_mm
from mammoview.gui.viewer import framing, overlays
from mammoview.gui.viewer.correcting import BrushTool
from mammoview.gui.viewer.editor import Editor
from mammoview.gui.viewer.looking import draw_ruler
from mammoview.gui.viewer.pane import Pane, Shown
from mammoview.gui.viewer.pointer import TOOLS, Pointer
from mammoview.gui.viewer.tools import Tool
from mammoview.gui.viewer.wing import Wing, lay_out
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.viewport import Viewport
from mammoview.model.arrays import Point

CONTOUR_TOOLS = ("select", "click", "box", "freehand", "polygon", "livewire", "fix", "redraw", "brush", "spicule")
_SMALLEST = QSize(260, 160)


class Viewer(QWidget):
    hovered = Signal(object, object)
    """The pane and the stored position."""
    scrolled = Signal(int)
    activated = Signal()
    windowed = Signal()

    def __init__(self, editor: Editor, commands: Commands, tools: Sequence[str] = tuple(TOOLS)) -> None:
        super().__init__()
        self.editor = editor
        self.commands = commands
        self.tools = tools
        self.panes: list[Pane] = []
        self.active: Pane | None = None
        self.pointer = Pointer(self)
        self.own_tool: type[Tool] | None = None
        """A workspace's own tool, which wins over the chosen one."""
        self._places: list[QWidget] = [self]
        """What holds the panes, from left to right."""
        self._size = "fit"
        self._quadrant: tuple[int, int] | None = None
        self._steps_were_for: list[Viewport] = []
        self._moved = False
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(_SMALLEST)
        editor.changed.connect(self.redraw)
        commands.switched.connect(self.read_switches)
        self.read_switches()

    @property
    def handlers(self) -> Handlers:
        return {
            "fit": partial(self.set_size, "fit"),
            "one_to_one": partial(self.set_size, "1:1"),
            "true_size": self.true_size,
            "quadrant": partial(self.step_quadrant, 1),
            "quadrant_back": partial(self.step_quadrant, -1),
            "zoom_in": partial(self.zoom, 1.4),
            "zoom_out": partial(self.zoom, 1 / 1.4),
            "preset": self.next_window,
            "reset": self.reset,
            "next_size": partial(self.step_size, 1),
            "previous_size": partial(self.step_size, -1),
            "smooth": self.smooth,
            "spicules": self.toggle_spicules,
            "cancel": self._escape,
            **switches(
                "linked", "invert", "enhance", "contours", "corner_text", *(f"tool.{key}" for key in self.tools)
            ),
        }

    @property
    def filled(self) -> list[Pane]:
        return [pane for pane in self.panes if pane.image]

    @property
    def ready_images(self) -> list[Mammogram]:
        """Those that are fully decoded."""
        return [pane.ready for pane in self.panes if pane.ready]

    def hang(self, shown: Sequence[Shown]) -> None:
        """Show other images, fitted."""
        self.pointer.cancel()
        while len(self.panes) > len(shown):
            pane = self.panes.pop()
            pane.set_shown(Shown())
            pane.hide()
            pane.deleteLater()
        while len(self.panes) < len(shown):
            pane = Pane(self, self._paint_over)
            self.panes.append(pane)
            pane.installEventFilter(self.pointer)
            pane.resized.connect(self._reframe)
        for pane, one in zip(self.panes, shown):
            pane.set_shown(Shown())
            pane.set_shown(one)
        self._size = "fit" if self._quadrant or self._size == "true" else self._size
        self._quadrant = None
        self._moved = False
        self.arrange()
        self.read_switches()
        self._reframe()
        self.activate(self.panes[0] if self.panes else None)

    def replace(self, index: int, shown: Shown) -> None:
        """Put an image that has arrived, or another slice, in its pane."""
        pane = self.panes[index]
        if self.pointer.tool and self.pointer.tool.pane is pane:
            self.pointer.cancel()
        pane.set_shown(shown)
        if not pane.viewport:
            self.arrange()
            self._reframe()

    def spread(self, wings: Sequence[Wing], *, has_own_panes: bool) -> None:
        """Share the panes with wings on other monitors. With none of its own, the viewer only takes the keys."""
        self._places = [self, *wings] if has_own_panes else list(wings)
        self.setMinimumSize(_SMALLEST if has_own_panes else QSize(0, 0))
        self.arrange()
        self._reframe()

    def arrange(self) -> None:
        lay_out(self.panes, self._places)

    def activate(self, pane: Pane | None) -> None:
        if pane is not self.active:
            old = self.active
            self.active = pane
            if old and old in self.panes:
                old.update()
            self.activated.emit()

    def redraw(self) -> None:
        for pane in self.panes:
            pane.update()

    def read_switches(self) -> None:
        tool = self.commands.tool
        self.pointer.use(self.own_tool or (TOOLS[tool] if tool in self.tools else Tool))
        for pane in self.panes:
            pane.negative = self.commands.on("invert")
            pane.enhance = self.commands.on("enhance")
        self.redraw()

    def steer(self, pane: Pane, viewport: Viewport) -> None:
        self._moved = True
        self._quadrant = None
        pane.look(viewport)
        for other in self._linked_to(pane):
            if other is not pane:
                framing.follow(pane, other)

    def look_at(self, centre: Point, scale: float) -> None:
        if self.active and self.active.home:
            self.steer(self.active, replace(self.active.home, centre=centre, scale=scale))

    def zoom(self, factor: float) -> None:
        if self.active and self.active.viewport:
            self.steer(self.active, self.active.zoomed(factor, QPointF(self.active.rect().center())))

    def set_size(self, size: str) -> None:
        """Other than for a fit, the place that the reader had zoomed to stays in the middle."""
        leader = self.active if self._moved and size != "fit" else None
        centre = leader and leader.viewport and leader.viewport.centre
        self._size = size
        self._moved = False
        self._quadrant = None
        self._reframe()
        if leader and leader.home and centre:
            self.steer(leader, replace(leader.home, centre=centre))

    def true_size(self) -> None:
        if not all(pane.image.spacing.known for pane in self.filled if pane.image):
            self.editor.session.warn("True size needs the pixel size. Give it with Edit > Set pixel size.")
            return
        self.set_size("true")

    def step_quadrant(self, step: int) -> None:
        steps = framing.quadrants(self.filled) if self.filled else []
        if not steps:
            return
        first = 0 if step > 0 else len(steps) - 1
        index = self._quadrant[0] + step if self._quadrant else first
        if not 0 <= index < len(steps):
            self.set_size("fit")
            return
        self.set_size("1:1")
        self._show_quadrant(steps, index)

    def drag_window(self, pane: Pane, wider: float, darker: float) -> None:
        for one in self._linked_to(pane):
            if one.image and one.voi:
                one.voi = one.image.grey.dragged(one.voi, wider, darker)
                one.update()

    def choose_window(self, name: str) -> None:
        for pane in self._linked_to(self.active):
            assert pane.image
            pane.voi = next((voi for voi in pane.image.windows if voi.name == name), pane.voi)
        self.windowed.emit()
        self.redraw()

    def next_window(self) -> None:
        if self.active and self.active.image and self.active.voi:
            names = [voi.name for voi in self.active.image.windows]
            current = names.index(self.active.voi.name) if self.active.voi.name in names else -1
            self.choose_window(names[(current + 1) % len(names)])

    def reset(self) -> None:
        for pane in self.filled:
            pane.voi = pane.shown.voi or (pane.image.windows[0] if pane.image else None)
        self.windowed.emit()
        self.set_size("fit")

    def step_size(self, step: int) -> None:
        if self.pointer.kind is BrushTool:
            BrushTool.radius = float(np.clip(BrushTool.radius * 1.25**step, 2, 120))
            self.redraw()
        else:
            self.editor.step_size(step)

    def smooth(self) -> None:
        if image := self._image_to_correct():
            self.editor.correct("Smooth", image, partial(smoother, spacing=image.spacing))

    def toggle_spicules(self) -> None:
        if image := self._image_to_correct():
            self.editor.correct("Spicules", image, partial(spicules_toggled, image.tissue))

    def event(self, event: QEvent) -> bool:
        """An unfinished gesture gets its keys before any action does."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride and self._ends_gesture(event):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        tool = self.pointer.tool
        if event.key() == Qt.Key.Key_Space:
            self.pointer.space_held = True
        elif tool and self._ends_gesture(event):
            if event.key() == Qt.Key.Key_Backspace:
                tool.back()
            else:
                tool.finish()
            self.redraw()
        else:
            super().keyPressEvent(event)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self.pointer.space_held = False

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.pointer.space_held = False

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.arrange()

    def _escape(self) -> None:
        if not self.pointer.cancel():
            self.editor.select(None)

    def _ends_gesture(self, event: QKeyEvent) -> bool:
        unfinished = bool(self.pointer.tool and self.pointer.tool.unfinished)
        return unfinished and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Backspace)

    def _image_to_correct(self) -> Mammogram | None:
        images = self.ready_images
        return next((image for image in images if self.editor.selected(image)), next(iter(images), None))

    def _linked_to(self, pane: Pane | None) -> list[Pane]:
        return [one for one in self.filled if one.home and (one is pane or self.commands.on("linked"))]

    def _show_quadrant(self, steps: list[list[Viewport]], index: int) -> None:
        self._quadrant = (index, len(steps))
        self._steps_were_for = self._pane_layout()
        self._moved = True
        for pane, view in zip(self.filled, steps[index]):
            pane.look(view)

    def _pane_layout(self) -> list[Viewport]:
        return [pane.blank_viewport() for pane in self.filled]

    def _reframe(self) -> None:
        """After a pane has changed size or image. A place that the reader chose is kept."""
        kept = {pane: pane.viewport for pane in self.filled if pane.viewport and self._moved}
        densities = [pixels_a_mm(pane.screen(), self.editor.session.settings) for pane in self.filled]
        framing.frame(self.filled, self._size, densities, paired=len(self.panes) > 1 or len(self._places) > 1)
        if self._quadrant and self.filled and self._steps_were_for != self._pane_layout():
            self._show_quadrant(framing.quadrants(self.filled), 0)  # The steps so far covered other panes than these.
            return
        for pane, view in kept.items():
            pane.look(replace(pane.blank_viewport(), scale=view.scale, centre=view.centre))
        for pane in self._linked_to(None) if kept else []:
            if pane not in kept:
                framing.follow(next(iter(kept)), pane)

    def _paint_over(self, pane: Pane, painter: QPainter) -> None:
        if (image := pane.ready) and self.commands.on("contours"):
            tags: list[QRectF] = []
            for shown in sorted(self.editor.contours(image), key=lambda one: (one.selected, not one.is_anothers)):
                contour = self.editor.draft if shown.selected and self.editor.draft else shown.contour
                overlays.draw_line(painter, pane, contour.points, shown.colour, closed=True)
                overlays.draw_caption(
                    painter, pane, contour, shown.caption, shown.colour, below=shown.is_anothers, taken=tags
                )
            for ends in self.editor.rulers(image):
                draw_ruler(painter, pane, ends)
            for paint in self.editor.painters:
                paint(painter, pane)

        details = self.commands.on("corner_text")
        identity = self.editor.session.visibility.shows_identity
        top, bottom = overlays.corner_lines(pane, self._state(pane), details=details, identity=identity)
        overlays.draw_corners(painter, pane, top, bottom)
        tool = self.pointer.tool
        if tool and tool.pane is pane and (pane is self.active or tool.unfinished):
            tool.paint(painter)

    def _state(self, pane: Pane) -> str:
        if self._quadrant:
            return f"1:1, part {self._quadrant[0] + 1} of {self._quadrant[1]}"
        if not (pane.viewport and pane.home and np.isclose(pane.viewport.scale, pane.home.scale)):
            return ""
        return {"fit": "Same size" if len(self.panes) > 1 else "Fit", "1:1": "1:1"}.get(self._size, "True size")
