"""The viewer's tools as commands to the review, and its findings as things to draw."""

import numpy as np
from PySide6.QtCore import QObject
from PySide6.QtGui import QPainter

from mammoview.features.of_kind import has_a_size
from mammoview.gui import theme
from mammoview.gui.session import Session
from mammoview.gui.viewer.editor import Editor, ShownContour
from mammoview.gui.viewer.overlays import draw_caption, draw_line
from mammoview.gui.viewer.pane import Pane
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.arrays import Array, Point
from mammoview.model.contour import Box, Contour, Prompt
from mammoview.model.findings import Outline
from mammoview.model.marks import Marks
from mammoview.retrieval.answer import NO_MASS_HEADLINE

_NAME_LETTERS = 12


class ReviewEditor(Editor):
    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent, session)
        self._review = session.review
        self.painters += [self._paint_no_mass, self._paint_calipers]
        self._review.findings_changed.connect(self._redraw)
        self._review.selection_changed.connect(self._redraw)
        self._review.draft_changed.connect(self._redraw)
        session.answers.measured.connect(self._redraw)

    def contours(self, image: Mammogram) -> list[ShownContour]:
        return [self._shown(outline) for outline in self._review.findings.on_slice(image)]

    def rulers(self, image: Mammogram) -> list[Array]:
        return [np.array([ruler.start, ruler.end]) for ruler in self._review.findings.rulers(image)]

    def marks(self, image: Mammogram) -> Marks:
        return self._review.findings.marks(image)

    @property
    def draft(self) -> Contour | None:
        return self._review.draft

    def set_draft(self, contour: Contour | None) -> None:
        self._review.set_draft(contour)

    def select(self, key: str | None) -> None:
        self._review.select(key)

    def prompt(self, image: Mammogram, prompt: Prompt) -> None:
        self._review.outline_at(image, prompt)

    def expect_click(self, image: Mammogram, point: Point) -> None:
        self._review.expect_click(image, point)

    def mark_finding(self, image: Mammogram, prompt: Prompt) -> None:
        box = prompt if isinstance(prompt, Box) else Box.around([prompt, prompt])
        if image.breast.mask.any() and not image.breast.touches(Box.around([box.low, box.high] * image.spacing.xy)):
            self.session.tell("That is outside the breast.")
        else:
            self._review.kinds.mark(image, prompt)

    def step_size(self, step: int) -> None:
        self._review.step_size(step)

    def add_contour(self, image: Mammogram, contour: Contour) -> None:
        self._review.draw(image, contour)

    def replace_contour(self, name: str, image: Mammogram, contour: Contour) -> None:
        self._review.correct(name, contour)

    def rule(self, image: Mammogram, ends: Array | None) -> None:
        if ends is None:
            self._review.case_editor.clear_rulers(image)
        else:
            start, end = ends.tolist()
            self._review.case_editor.add_ruler(image, start, end)

    def mark(self, image: Mammogram, point: Point, *, present: bool) -> None:
        self._review.case_editor.mark(image, point, present=present)

    def _redraw(self) -> None:
        self.changed.emit()

    def _shown(self, outline: Outline) -> ShownContour:
        selected = self._review.selected
        is_selected = selected is not None and outline.id == selected.id
        caption = str(outline.number)
        is_anothers = outline.reader != self._review.reader
        if is_anothers:
            caption += f" {outline.reader[:_NAME_LETTERS]}"
        if outline.approved:
            caption += " ✓"

        colour = theme.UNSELECTED if outline.author == self._review.reader else theme.OTHER_READER
        if is_selected:
            colour = theme.SELECTED
        return ShownContour(outline.id, outline.contour, colour, caption, is_selected, is_anothers)

    def _paint_no_mass(self, painter: QPainter, pane: Pane) -> None:
        found = self._review.no_mass
        if found and _is_same_slice(pane.image, found.image):
            draw_line(painter, pane, found.contour.points, theme.TEXT, closed=True, dashed=True)
            draw_caption(painter, pane, found.contour, NO_MASS_HEADLINE, theme.TEXT)

    def _paint_calipers(self, painter: QPainter, pane: Pane) -> None:
        measurements = self.session.answers.measurements
        selected = self._review.selected
        for view in measurements.views if measurements and selected else []:
            if selected and not has_a_size(selected.kind, view.contour):
                continue
            if _is_same_slice(pane.image, view.image):
                calipers = view.measures.calipers
                for ends in (calipers.longest, calipers.perpendicular):
                    draw_line(painter, pane, ends, theme.CALIPER, dashed=True)


def _is_same_slice(one: Mammogram | None, other: Mammogram | None) -> bool:
    return bool(one and other and one.identity == other.identity and one.frame == other.frame)
