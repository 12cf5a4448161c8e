"""The viewer's tools as drawings on the open pair."""

import numpy as np
from PySide6.QtCore import QObject, QPointF, Signal
from PySide6.QtGui import QPainter

from mammoview.exchange.pair_table import Pair
from mammoview.gui import theme
from mammoview.gui.session import Session
from mammoview.gui.viewer.editor import OneContourEditor, ShownContour
from mammoview.gui.viewer.overlays import draw_line, draw_ring, draw_tag
from mammoview.gui.viewer.pane import Pane
from mammoview.gui.viewer.tools import Tool
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.arrays import Array, Point
from mammoview.model.contour import Box, Contour, Prompt
from mammoview.model.marks import Marks
from mammoview.review.outlining import Outlined
from mammoview.studies.film.pair import Registered, Side
from mammoview.studies.film.regions import PairRegions, Region
from mammoview.studies.film.textures import rim_of, spread_over


class PairEditor(OneContourEditor):
    regions_changed = Signal()

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent, session)
        self.regions: PairRegions | None = None
        self.shows_landmarks = False
        self.cursor: tuple[Pane, Array] | None = None
        self._usual_box: Box | None = None
        self.painters.append(self._paint)
        session.review.annotations.changed.connect(self._announce)
        session.visibility.changed.connect(self._announce)
        session.review.reader_changed.connect(self._follow_reader)

    @property
    def pair(self) -> Registered | None:
        return self.regions.pair if self.regions else None

    def start(self, row: Pair | None = None, pair: Registered | None = None, usual_box: Box | None = None) -> None:
        """`usual_box` is the region for texture until one is drawn."""
        self.queue.finish()  # A click that is still being outlined belongs to the pair that it was made on.
        self.regions = PairRegions(self.session.review, row, pair) if row and pair else None
        self._usual_box = usual_box
        self.last_outlined = None
        self.cursor = None
        self._announce()

    def side_of(self, image: Mammogram) -> Side:
        return Side.FFDM if self.pair and image is self.pair.ffdm else Side.FILM

    def points(self, region: Region, side: Side) -> Array | None:
        return self.regions.points(region, side) if self.regions else None

    def boxes(self) -> tuple[Box | None, Box | None]:
        """The film's and the FFDM's, each in its own pixels."""
        if not self.regions:
            return None, None
        film, ffdm = map(self.regions.drawings.box, Side)
        return (film, ffdm) if film or ffdm else (None, self._usual_box)

    def box(self, side: Side) -> Box | None:
        """As shown."""
        rim = self._box_rim(side)
        return None if rim is None else Box.around(rim)

    def contour(self, side: Side) -> Contour | None:
        """As shown."""
        points = self.points(Region.CONTOUR, side)
        return None if points is None else Contour(points)

    def contours(self, image: Mammogram) -> list[ShownContour]:
        if self.regions and image is self.regions.pair.film:
            contour = self.regions.drawings.contour(Side.FILM)
        else:
            contour = self.contour(self.side_of(image))
        return [ShownContour("", contour, selected=True)] if contour else []

    def rulers(self, image: Mammogram) -> list[Array]:
        ends = self.points(Region.LINE, self.side_of(image))
        return [] if ends is None else [ends]

    def marks(self, image: Mammogram) -> Marks:
        return self.regions.marks(self.side_of(image)) if self.regions else Marks()

    def prompt(self, image: Mammogram, prompt: Prompt) -> None:
        """A box is the region whose texture is measured. A click outlines a mass, on each image by itself."""
        if isinstance(prompt, Box):
            self._draw("Box", Region.BOX, image, np.array([prompt.low, prompt.high]))
        else:
            self._outline_at(self.side_of(image), prompt)

    def set_contour(self, name: str, image: Mammogram, contour: Contour, origin: str) -> None:
        """In the pixels of `image`, which is the film itself only for the contours that a click gives."""
        if not self.regions:
            return
        pair = self.regions.pair
        own = Contour(pair.fit.to_film(contour.points)) if image is pair.overlaid else contour
        self.regions.outline(name, {self.side_of(image): own})

    def rule(self, image: Mammogram, ends: Array | None) -> None:
        if ends is not None:
            self._draw("Ruler", Region.LINE, image, ends)
        elif self.regions:
            self.regions.clear("Clear ruler", Region.LINE)

    def mark(self, image: Mammogram, point: Point, *, present: bool) -> None:
        if self.regions:
            self.regions.mark(self.side_of(image), point, present=present)

    def delete(self) -> None:
        if self.regions:
            self.regions.clear("Delete", Region.CONTOUR, Region.LINE)

    def take_back(self, *, redo: bool) -> None:
        if not self.regions:
            return
        self._outliner.queue.finish()  # A click that is still being outlined is the last step.
        history = self.regions.history
        with self.session.messages.reporting():
            step = history.redo() if redo else history.undo()
            if not step:
                self.session.tell(f"There is nothing to {'redo' if redo else 'undo'} on this pair.")

    def _draw(self, name: str, region: Region, image: Mammogram, points: Array) -> None:
        if self.regions:
            side = self.side_of(image)
            self.regions.draw(name, region, side, self.regions.pair.in_own_pixels(side, points))

    def _outline_at(self, side: Side, shown: Point) -> None:
        regions = self.regions
        if not regions:
            return
        x, y = regions.pair.in_own_pixels(side, np.array([shown]))[0].tolist()
        clicks = {side: (x, y)}
        if same := regions.same_click(side, (x, y)):
            clicks[side.other] = same
        found: dict[Side, Outlined] = {}

        def take(outlined: Outlined) -> None:
            found[self.side_of(outlined.image)] = outlined
            if len(found) == len(clicks):
                self.last_outlined = found[side]
                regions.outline("New contour", {one: each.contour for one, each in found.items()})

        for one, click in clicks.items():
            self._outliner.outline(regions.pair.image(one), click, take)

    def _box_rim(self, side: Side) -> Array | None:
        """As shown. A box that is upright on the film's own pixels need not be so here."""
        if not self.regions:
            return None
        boxes = dict(zip(Side, self.boxes()))
        drawn_on = side if boxes[side] else side.other
        box = boxes[drawn_on]
        if not box:
            return None
        if drawn_on is not side and not self.regions.pair.can_carry_box(drawn_on, box):
            return None
        return self.regions.pair.on_ffdm(drawn_on, rim_of(spread_over(box, 9)))

    def _follow_reader(self) -> None:
        self.start(self.regions.row if self.regions else None, self.pair, self._usual_box)

    def _announce(self) -> None:
        self.changed.emit()
        self.regions_changed.emit()

    def _paint(self, painter: QPainter, pane: Pane) -> None:
        assert pane.image
        side = self.side_of(pane.image)
        if (rim := self._box_rim(side)) is not None:
            draw_line(painter, pane, rim, theme.ACCENT, closed=True, dashed=True)

        landmarks = self.points(Region.LANDMARKS, side) if self.shows_landmarks else None
        for number, point in enumerate([] if landmarks is None else landmarks, 1):
            draw_ring(painter, pane.point(point), 5, theme.WARNING)
            draw_tag(painter, pane.point(point) + QPointF(12, -6), str(number), theme.WARNING)

        if self.cursor and self.pair and self.pair.fit.matched:
            hovered, point = self.cursor
            if hovered is not pane and self.pair.fit.trusts(point):
                draw_ring(painter, pane.point(point), 6, theme.CALIPER)


class LandmarkTool(Tool):
    def stroked(self, stroke: Array) -> None:
        assert isinstance(self.editor, PairEditor)
        if self.editor.regions:
            self.editor.regions.add_landmark(self.editor.side_of(self.image), stroke[0])
