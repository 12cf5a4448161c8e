"""The places that look most like masses, pointed out when the reader asks."""

from string import ascii_uppercase

from PySide6.QtGui import QPainter

from mammoview.detection.masses import Mark, suggestions
from mammoview.gui import theme
from mammoview.gui.viewer.editor import Editor
from mammoview.gui.viewer.overlays import draw_caption, draw_line
from mammoview.gui.viewer.pane import Pane
from mammoview.gui.viewer.viewer import Viewer
from mammoview.imaging.mammogram import SliceKey


class Suggestions:
    def __init__(self, editor: Editor, viewer: Viewer) -> None:
        self._editor = editor
        self._viewer = viewer
        self._queue = editor.session.queue(editor)
        self.found: dict[SliceKey, list[Mark]] = {}
        editor.painters.append(self._paint)

    def clear(self) -> None:
        self._queue.drop()
        self.found = {}
        self._viewer.redraw()

    def toggle(self) -> None:
        images = self._viewer.ready_images
        if any(image.slice_key in self.found for image in images):
            self.clear()
        elif images:
            self._queue.supersede(lambda: {image.slice_key: suggestions(image.tissue) for image in images}, self._show)

    def _paint(self, painter: QPainter, pane: Pane) -> None:
        assert pane.image
        outlined = self._editor.contours(pane.image)
        # Letters, since numbers are the reader's own lesions.
        for letter, mark in zip(ascii_uppercase, self.found.get(pane.image.slice_key, [])):
            if not any(shown.contour.contains(mark.click) for shown in outlined):
                draw_line(painter, pane, mark.contour.points, theme.WARNING, closed=True, dashed=True)
                draw_caption(painter, pane, mark.contour, letter, theme.WARNING)

    def _show(self, found: dict[SliceKey, list[Mark]]) -> None:
        self.found |= found
        count = sum(len(marks) for marks in found.values())
        if count:
            lead = f"{count} marked, A the likeliest on its image; click in one to outline it."
            lead += " A mark can be normal tissue."
        else:
            lead = "Nothing stands out."
        self._editor.session.tell(f"{lead} An unmarked place can still be a cancer.")
        self._viewer.redraw()
