"""What is drawn on a pair. On an aligned pair one drawing serves both images; on another, each has its own."""

import numpy as np
from PySide6.QtCore import QObject, QPointF, Signal
from PySide6.QtGui import QPainter

from mammoview.gui import theme
from mammoview.gui.session import Session
from mammoview.gui.viewer.editor import Editor, Outline
from mammoview.gui.viewer.looking import draw_ruler
from mammoview.gui.viewer.overlays import draw_line, draw_ring, draw_text
from mammoview.gui.viewer.pane import Pane
from mammoview.gui.viewer.tools import Tool
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.arrays import Array
from mammoview.model.contour import Box, Contour, Prompt
from mammoview.studies.film.pair import Registered

FILM, FFDM = 0, 1


class Regions(Editor):
    """Each dict is by FILM and FFDM, in the FFDM's pixels."""

    mark_clicked = Signal(object, object)
    landmarked = Signal()

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent, session)
        self.pair: Registered | None = None
        self.boxes: dict[int, Box] = {}
        self.contours: dict[int, Contour] = {}
        self.lines: dict[int, Array] = {}
        self.landmarks: tuple[list[Array], list[Array]] = [], []
        self.cursor: tuple[Pane, Array] | None = None
        self.paint_marks = lambda painter, pane: None

    def start(self, pair: Registered | None, box: Box | None = None) -> None:
        self.lane.drop()
        self.pair, self.contours, self.lines, self.landmarks, self.cursor = pair, {}, {}, ([], []), None
        self.boxes = dict.fromkeys((FILM, FFDM), box) if box else {}
        self.changed.emit()

    def side_of(self, image: Mammogram) -> int:
        return FFDM if self.pair and image is self.pair.ffdm else FILM

    def outlines(self, image: Mammogram) -> list[Outline]:
        contour = self.contours.get(self.side_of(image))
        return [Outline("", contour, selected=True)] if contour else []

    def prompt(self, image: Mammogram, prompt: Prompt) -> None:
        """A box is the region whose texture is measured. A click outlines a mass."""
        if isinstance(prompt, Box):
            self.boxes = self.boxes | dict.fromkeys(self._sides(image), prompt)
            self.changed.emit()
        else:
            super().prompt(image, prompt)

    def create(self, image: Mammogram, contour: Contour, origin: str) -> None:
        self.contours = self.contours | dict.fromkeys(self._sides(image), contour)
        self.changed.emit()

    def replace(self, name: str, image: Mammogram, contour: Contour, *, by_hand: bool) -> None:
        self.create(image, contour, "")

    def delete(self) -> None:
        self.contours, self.lines = {}, {}
        self.changed.emit()

    def rule(self, image: Mammogram, ends: Array | None) -> None:
        self.lines = {} if ends is None else self.lines | dict.fromkeys(self._sides(image), ends)
        self.changed.emit()

    def toggle_mark(self, pane: Pane, point: Array) -> None:
        self.mark_clicked.emit(pane, point)

    def paint(self, painter: QPainter, pane: Pane) -> None:
        assert pane.image
        side = self.side_of(pane.image)
        if box := self.boxes.get(side):
            corners = np.array([box.low, (box.x1, box.y0), box.high, (box.x0, box.y1)])
            draw_line(painter, pane, corners, theme.ACCENT, closed=True, dashed=True)
        if side in self.lines:
            draw_ruler(painter, pane, self.lines[side])
        for number, point in enumerate(self.landmarks[side], 1):
            draw_ring(painter, pane.point(point), 5, theme.WARNING)
            draw_text(painter, pane.point(point) + QPointF(7, -5), str(number), theme.WARNING)
        if self.cursor and self.cursor[0] is not pane and self.pair and self.pair.fit.matched:
            draw_ring(painter, pane.point(self.cursor[1]), 6, theme.CALIPER)
        self.paint_marks(painter, pane)

    def _sides(self, image: Mammogram) -> tuple[int, ...]:
        return (FILM, FFDM) if self.pair and self.pair.fit.matched else (self.side_of(image),)


class LandmarkTool(Tool):
    def stroked(self, stroke: Array) -> None:
        assert isinstance(self.editor, Regions)
        self.editor.landmarks[self.editor.side_of(self.image)].append(stroke[0])
        self.editor.landmarked.emit()
        self.editor.changed.emit()
