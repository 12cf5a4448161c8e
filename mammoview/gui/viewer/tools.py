"""What the left button does: the base of all tools, and those that make a new contour. Points are stored pixels."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter

from mammoview.detection.livewire import Livewire
from mammoview.gui import theme
from mammoview.gui.viewer.editor import Editor, Proposal, ShownContour
from mammoview.gui.viewer.overlays import draw_line, draw_ring
from mammoview.gui.viewer.pane import Pane
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.polygons import distance_to
from mammoview.model.arrays import Array
from mammoview.model.contour import Box

GRAB_PIXELS = 7
_ON_THE_LINE_PIXELS = 3


class Tool:
    """Lives on one pane for as long as that pane shows one image."""

    cursor = Qt.CursorShape.CrossCursor
    needs_full_pixels = True
    corrects_selection = False
    takes_handles = False

    def __init__(self, editor: Editor, pane: Pane, image: Mammogram) -> None:
        self.editor = editor
        self.pane = pane
        self.image = image
        self.stroke: list[Array] = []
        """Where the button has been since it went down."""
        self.hover: Array | None = None

    @property
    def unfinished(self) -> bool:
        return bool(self.stroke)

    def press(self, point: Array) -> None:
        self.stroke = [point]

    def move(self, point: Array) -> None:
        self.hover = point
        if self.stroke:
            self.stroke.append(point)

    def release(self) -> None:
        stroke = np.array(self.stroke)
        self.stroke = []
        if len(stroke):
            self.stroked(stroke)

    def stroked(self, stroke: Array) -> None:
        """The button has come up."""

    def finish(self) -> None:
        """Enter, or a double click."""

    def back(self) -> bool:
        """Take back part of an unfinished gesture, if there is any."""
        return False

    def paint(self, painter: QPainter) -> None:
        """Draw the gesture so far."""

    def apart(self, first: Array, second: Array) -> float:
        """In pixels of the screen."""
        return float(np.hypot(*(self.pane.to_widget(first) - self.pane.to_widget(second))))

    def contour_at(self, point: Array) -> ShownContour | None:
        """The contour that passes by the point or, failing that, the smallest that holds it."""
        xy = self.image.spacing.xy
        contours = self.editor.contours(self.image)
        gaps = {shown: distance_to(shown.contour.scaled(xy), point * xy) / self.pane.mm_per_pixel for shown in contours}
        near = [shown for shown in contours if gaps[shown] < _ON_THE_LINE_PIXELS]
        if near:
            return min(near, key=lambda shown: gaps[shown])
        around = [shown for shown in contours if shown.contour.contains(point)]
        return min(around, key=lambda shown: shown.contour.area, default=None)

    def proposal_at(self, point: Array) -> Proposal | None:
        xy = self.image.spacing.xy
        for proposal in self.editor.proposals(self.image):
            gap = distance_to(proposal.contour.scaled(xy), point * xy) / self.pane.mm_per_pixel
            if gap < _ON_THE_LINE_PIXELS or proposal.contour.contains(point):
                return proposal
        return None


class BoxTool(Tool):
    def stroked(self, stroke: Array) -> None:
        if self.apart(stroke[0], stroke[-1]) > GRAB_PIXELS:
            self.editor.prompt(self.image, Box.around(stroke[[0, -1]]))
        else:
            self.clicked(stroke[0])

    def clicked(self, point: Array) -> None:
        self.editor.session.tell("Drag a box round the mass.")

    def paint(self, painter: QPainter) -> None:
        if self.stroke and self.apart(self.stroke[0], self.stroke[-1]) > GRAB_PIXELS:
            x0, y0 = self.stroke[0]
            x1, y1 = self.stroke[-1]
            corners = np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)])
            draw_line(painter, self.pane, corners, theme.SELECTED, closed=True, dashed=True)


class ClickTool(BoxTool):
    """A drag is a box, and a click on a lesion selects it."""

    takes_handles = True

    def press(self, point: Array) -> None:
        super().press(point)
        if not (self.contour_at(point) or self.proposal_at(point)):
            self.editor.expect_click(self.image, (float(point[0]), float(point[1])))

    def clicked(self, point: Array) -> None:
        if shown := self.contour_at(point):
            self.editor.select(shown.key)
        elif proposal := self.proposal_at(point):
            proposal.take()
        else:
            self.editor.prompt(self.image, (float(point[0]), float(point[1])))


class FreehandTool(Tool):
    def stroked(self, stroke: Array) -> None:
        self.editor.drawn(self.image, stroke)

    def paint(self, painter: QPainter) -> None:
        if self.stroke:
            draw_line(painter, self.pane, np.array(self.stroke), theme.SELECTED)


class PolygonTool(Tool):
    def __init__(self, editor: Editor, pane: Pane, image: Mammogram) -> None:
        super().__init__(editor, pane, image)
        self.sides: list[Array] = []
        """The first is the starting point; each later one leads to a corner."""

    @property
    def unfinished(self) -> bool:
        return bool(self.sides)

    def side_to(self, point: Array) -> Array:
        return point[None]

    def corners_changed(self) -> None:
        """A corner was added or taken back."""

    def press(self, point: Array) -> None:
        if len(self.sides) > 2 and self.apart(point, self.sides[0][0]) < GRAB_PIXELS:
            self.finish()
        else:
            self.sides.append(self.side_to(point) if self.sides else point[None])
            self.corners_changed()

    def finish(self) -> None:
        if self.sides:
            points = np.vstack([*self.sides, self.side_to(self.sides[0][0])])
            self.sides = []
            self.editor.drawn(self.image, points)

    def back(self) -> bool:
        if not self.sides:
            return False
        self.sides.pop()
        self.corners_changed()
        return True

    def paint(self, painter: QPainter) -> None:
        if self.sides:
            ahead = [] if self.hover is None else [self.side_to(self.hover)]
            draw_line(painter, self.pane, np.vstack(self.sides + ahead), theme.SELECTED)
            for number, side in enumerate(self.sides):
                draw_ring(painter, self.pane.point(side[-1]), 2 if number else GRAB_PIXELS - 2, theme.SELECTED)


class LivewireTool(PolygonTool):
    _wire: Livewire | None = None

    def side_to(self, point: Array) -> Array:
        # Until the search from the last corner is in, the side is straight.
        ready = self._wire and np.array_equal(self._wire.anchor, self.sides[-1][-1])
        return self._wire.path_to(point) if self._wire and ready else point[None]

    def corners_changed(self) -> None:
        if self.sides:
            anchor = self.sides[-1][-1]
            self.editor.queue.submit(lambda: Livewire(self.image.tissue, anchor), self._found)

    def _found(self, wire: Livewire) -> None:
        self._wire = wire
        self.editor.changed.emit()
