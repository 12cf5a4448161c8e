"""Calcification marks over a viewer's images, with the slider that sets their threshold."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QSlider, QWidget

from mammoview.detection.calcifications import (
    DETECTORS,
    LIKELY,
    Calcifications,
    clusters,
    find_calcifications,
    mark_near,
    marked,
)
from mammoview.gui import theme
from mammoview.gui.viewer.editor import Editor
from mammoview.gui.viewer.overlays import draw_line, draw_ring, draw_text
from mammoview.gui.viewer.pane import Pane
from mammoview.gui.viewer.viewer import Viewer
from mammoview.gui.widgets.basic import choice, having, label, row
from mammoview.imaging.mammogram import Mammogram, SliceKey
from mammoview.model.arrays import Array

_MARK_PIXELS = 5
_MARK_MM = 0.6
_MOST_KEPT = 16


@dataclass(frozen=True, eq=False)
class _Drawn:
    points: Array
    clusters: list[tuple[Array, int]]


class CalcificationMarks(QWidget):
    def __init__(self, editor: Editor, viewer: Viewer) -> None:
        super().__init__()
        self._editor = editor
        self._viewer = viewer
        self._commands = editor.session.commands
        self._queue = editor.session.queue(self)
        self._found: dict[SliceKey, Calcifications | None] = {}
        """None while the detector runs."""
        self._drawn: dict[SliceKey, _Drawn] = {}

        self.slider = having(QSlider(Qt.Orientation.Horizontal), minimum=1, maximum=99, value=round(100 * LIKELY))
        self.slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.slider.setToolTip("Only mark candidates that score at least this")
        self.slider.setFixedWidth(140)
        self.count = label(role="dim")
        self.detector = choice(DETECTORS, self._restart, "The detector")
        scale = (label("Calcifications: more", "dim"), self.slider, label("fewer", "dim"))
        self.setLayout(row(*scale, (self.count, 1), self.detector, margin=4))
        self.hide()

        self.slider.valueChanged.connect(self.refresh)
        self._commands.switched.connect(self.refresh)
        editor.session.review.annotations.changed.connect(self.refresh)
        editor.session.visibility.changed.connect(self.refresh)
        editor.mark_clicked.connect(self._toggle)
        editor.painters.append(self._paint)

    def refresh(self) -> None:
        is_wanted = self._commands.on("calcifications") or self._commands.tool == "mark"
        if not (is_wanted or self._drawn or not self.isHidden()):
            return
        self.setVisible(is_wanted)
        images = {image.slice_key: image for image in self._viewer.ready_images} if is_wanted else {}
        if len(self._found) > _MOST_KEPT:
            self._found = {key: found for key, found in self._found.items() if key in images}

        self._drawn = {}
        for key, image in images.items():
            if key not in self._found:
                self._found[key] = None
                self._queue.submit(partial(_detect, image, self.detector.currentData()), partial(self._arrived, key))
            elif found := self._found[key]:
                points = marked(found, self.slider.value() / 100, self._editor.marks(image), image.spacing)
                self._drawn[key] = _Drawn(points, clusters(points, image.spacing))

        mark_count = sum(len(drawn.points) for drawn in self._drawn.values())
        cluster_count = sum(len(drawn.clusters) for drawn in self._drawn.values())
        self.count.setText("  Looking…" if self._queue.busy else f"  {mark_count} marks, {cluster_count} clusters")
        self._viewer.redraw()

    def _toggle(self, pane: Pane, point: Array) -> None:
        """Remove the mark under the click, or add one there."""
        image = pane.ready
        if not image:
            return
        drawn = self._drawn.get(image.slice_key)
        near = drawn and mark_near(drawn.points, point, _MARK_PIXELS * pane.mm_per_pixel, image.spacing)
        if near:
            self._editor.mark(image, near, present=False)
        else:
            self._editor.mark(image, (float(point[0]), float(point[1])), present=True)

    def _paint(self, painter: QPainter, pane: Pane) -> None:
        drawn = self._drawn.get(pane.image.slice_key) if pane.image else None
        if not drawn:
            return
        radius = max(_MARK_PIXELS, _MARK_MM / pane.mm_per_pixel)
        for x, y in pane.to_widget(drawn.points).tolist():
            if -radius < x < pane.width() + radius and -radius < y < pane.height() + radius:
                draw_ring(painter, QPointF(x, y), radius, theme.CALIPER)
        for outline, count in drawn.clusters:
            draw_line(painter, pane, outline, theme.WARNING, closed=True, dashed=True)
            top = pane.point(outline[pane.to_widget(outline)[:, 1].argmin()])
            draw_text(painter, top - QPointF(0, 4), str(count), theme.WARNING, align=0.5)

    def _restart(self) -> None:
        self._queue.drop()
        self._found = {}
        self.refresh()

    def _arrived(self, key: SliceKey, found: Calcifications) -> None:
        self._found[key] = found
        self.refresh()


def _detect(image: Mammogram, detector: str) -> Calcifications:
    return find_calcifications(image.tissue, detector)
