"""What the detectors point out when asked: places that look like masses, and calcifications."""

from functools import partial
from string import ascii_uppercase

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QSlider, QWidget

from mammoview.detection.calcifications import (
    DETECTORS,
    LIKELY,
    Calcifications,
    clusters,
    find_calcifications,
    marked,
    toggled,
)
from mammoview.detection.masses import Mark, suggestions
from mammoview.gui import theme
from mammoview.gui.viewer.editor import Editor
from mammoview.gui.viewer.overlays import draw_caption, draw_line, draw_ring, draw_text
from mammoview.gui.viewer.pane import Pane
from mammoview.gui.viewer.viewer import Viewer
from mammoview.gui.widgets.basic import choice, having, label, row
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.arrays import Array

_MARK_PIXELS = 5
_MOST_KEPT = 16


def _key(image: Mammogram) -> tuple[str, int, float]:
    return image.identity, image.frame, image.spacing.row_mm


class Suggestions:
    def __init__(self, editor: Editor, viewer: Viewer) -> None:
        self._editor, self._viewer, self._lane = editor, viewer, editor.session.lane(owner=editor)
        self.found: dict[tuple[str, int, float], list[Mark]] = {}

    def clear(self) -> None:
        self._lane.drop()
        self.found = {}
        self._viewer.redraw()

    def toggle(self) -> None:
        images = [pane.ready for pane in self._viewer.panes if pane.ready]
        if any(_key(image) in self.found for image in images):
            self.clear()
        elif images:
            self._lane.only(lambda: {_key(image): suggestions(image.tissue) for image in images}, self._show)

    def paint(self, painter: QPainter, pane: Pane) -> None:
        assert pane.image
        outlines = self._editor.outlines(pane.image)
        # Letters, since numbers are the reader's own lesions.
        for rank, mark in zip(ascii_uppercase, self.found.get(_key(pane.image), [])):
            if not any(outline.contour.contains(mark.click) for outline in outlines):
                draw_line(painter, pane, mark.contour.points, theme.WARNING, closed=True, dashed=True)
                draw_caption(painter, pane, mark.contour, rank, theme.WARNING)

    def _show(self, found: dict[tuple[str, int, float], list[Mark]]) -> None:
        self.found |= found
        count = sum(map(len, found.values()))
        lead = (
            f"{count} marked, A the likeliest on its image; click in one to outline it. A mark can be normal tissue."
            if count
            else "Nothing stands out."
        )
        self._editor.session.tell(f"{lead} An unmarked place can still be a cancer.")
        self._viewer.redraw()


class CalcificationMarks(QWidget):
    """The threshold's slider, which also finds, draws and edits the marks."""

    def __init__(self, editor: Editor, viewer: Viewer) -> None:
        super().__init__()
        self._session, self._viewer, self._lane = editor.session, viewer, editor.session.lane(owner=self)
        self._found: dict[tuple[str, int, float], Calcifications | None] = {}
        self._drawn: dict[object, tuple[Array, list[tuple[Array, int]]]] = {}
        self.slider = having(
            QSlider(Qt.Orientation.Horizontal),
            minimum=1,
            maximum=99,
            value=round(100 * LIKELY),
            focusPolicy=Qt.FocusPolicy.NoFocus,
        )
        self.slider.setToolTip("Only mark candidates that score at least this")
        self.slider.setFixedWidth(140)
        self.slider.valueChanged.connect(self.refresh)
        self.count = label(role="dim")
        self.detector = choice(DETECTORS, self._restart, "The detector")
        scale = label("Calcifications: more", "dim"), self.slider, label("fewer", "dim")
        self.setLayout(row(*scale, (self.count, 1), self.detector, margin=4))
        self._session.commands.switched.connect(self.refresh)
        self._session.desk_changed.connect(self.refresh)
        self.hide()

    @property
    def wanted(self) -> bool:
        return self._session.commands.on("calcifications") or self._session.commands.tool == "mark"

    def refresh(self) -> None:
        self.setVisible(self.wanted)
        images = [pane.ready for pane in self._viewer.panes if pane.ready] if self.wanted else []
        if len(self._found) > _MOST_KEPT:
            self._found = {key: self._found[key] for key in map(_key, images) if key in self._found}
        self._drawn = {}
        for image in images:
            if _key(image) not in self._found:
                self._found[_key(image)] = None
                self._lane.add(
                    partial(_detected, image, self.detector.currentData()), partial(self._arrived, _key(image))
                )
            elif found := self._found[_key(image)]:
                points = marked(
                    found,
                    self.slider.value() / 100,
                    self._session.desk.marks(image.identity, image.frame),
                    image.spacing,
                )
                self._drawn[_key(image)] = points, clusters(points, image.spacing)
        counts = [sum(len(part[which]) for part in self._drawn.values()) for which in (0, 1)]
        self.count.setText("  Looking…" if self._lane.busy else "  {} marks, {} clusters".format(*counts))
        self._viewer.redraw()

    def toggle(self, pane: Pane, point: Array) -> None:
        if (image := pane.ready) and _key(image) in self._drawn:
            marks = self._session.desk.marks(image.identity, image.frame)
            reach = _MARK_PIXELS * pane.mm_per_pixel
            self._session.desk.put(
                "Mark calcification", toggled(marks, self._drawn[_key(image)][0], point, reach, image.spacing)
            )
            self._session.edited()

    def paint(self, painter: QPainter, pane: Pane) -> None:
        if pane.image and _key(pane.image) in self._drawn:
            points, groups = self._drawn[_key(pane.image)]
            radius = max(_MARK_PIXELS, 0.6 / pane.mm_per_pixel)
            for x, y in pane.to_widget(points).tolist():
                if -radius < x < pane.width() + radius and -radius < y < pane.height() + radius:
                    draw_ring(painter, QPointF(x, y), radius, theme.CALIPER)
            for outline, count in groups:
                draw_line(painter, pane, outline, theme.WARNING, closed=True, dashed=True)
                draw_text(
                    painter,
                    pane.point(outline[pane.to_widget(outline)[:, 1].argmin()]) - QPointF(0, 4),
                    str(count),
                    theme.WARNING,
                    align=0.5,
                )

    def _restart(self) -> None:
        self._lane.drop()
        self._found = {}
        self.refresh()

    def _arrived(self, key: tuple[str, int, float], found: Calcifications) -> None:
        self._found[key] = found
        self.refresh()


def _detected(image: Mammogram, detector: str) -> Calcifications:
    return find_calcifications(image.tissue, detector)
