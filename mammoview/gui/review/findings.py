"""Keeping the selected lesion's measures and references up to date, and never showing them under another lesion."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QPainter

from mammoview.gui import theme
from mammoview.gui.review.links import Links
from mammoview.gui.review.marking import Marking
from mammoview.gui.viewer.overlays import draw_line
from mammoview.gui.viewer.pane import Pane
from mammoview.model.contour import Contour
from mammoview.model.lesion import Lesion
from mammoview.retrieval.answer import Options
from mammoview.retrieval.measured import Measured, measure_on
from mammoview.review.matches import Matches, find_matches

TILE_PIXELS = 160


@dataclass(frozen=True, eq=False)
class Measurements:
    views: list[Measured]
    """The selected lesion first, then the same mass in other views."""
    rival: tuple[Lesion, Measured] | None


class Findings(QObject):
    measured = Signal()
    matched = Signal()

    def __init__(self, parent: QObject, marking: Marking, links: Links) -> None:
        super().__init__(parent)
        self._marking, self._links, self._session = marking, links, marking.session
        self._measuring, self._searching = self._session.lane(owner=self), self._session.lane(owner=self)
        self.measurements: Measurements | None = None
        self.matches: Matches | None = None
        self.options = Options()
        self._subject = ""
        self._measured_for: object = None
        self._searched_for: object = None
        marking.changed.connect(self.update)
        marking.painters.append(self._paint_calipers)
        self._session.library_changed.connect(self._library_changed)

    def set_options(self, options: Options) -> None:
        self.options = options
        self._search()

    def judge(self, key: str, similar: bool) -> None:
        """Mark a reference similar or not, for this lesion's search only."""
        self.set_options(replace(self.options, feedback=self.options.feedback | {key: similar}))

    def forget_feedback(self) -> None:
        self.set_options(replace(self.options, feedback={}))

    def measurer(self, lesion: Lesion, contour: Contour | None = None) -> Callable[[], Measured]:
        """Work for another thread, which needs nothing more from this one."""
        view, shown, images = self._marking.slot_of(lesion).view, self._marking.image_of(lesion), self._session.images
        return lambda: measure_on(
            shown if shown.frame == lesion.frame else images.load(view, lesion.frame), contour or lesion.contour
        )

    def update(self) -> None:
        """While a contour is dragged, one measurement runs at a time and the next takes the newest shape."""
        marking = self._marking
        lesion = marking.lesion
        if (lesion.id if lesion else "") != self._subject:
            self._subject, self._measured_for, self.measurements = lesion.id if lesion else "", None, None
            self.options = replace(self.options, feedback={})
            self._measuring.drop()
            self.measured.emit()
            self._forget_matches()
        if not lesion:
            return
        others, rival = marking.other_views(lesion), next(iter(self._links.rivals(lesion)), None)
        contour = marking.draft or lesion.contour
        wanted = contour, [one.contour for one in others], rival, marking.image_of(lesion).spacing
        if wanted != self._measured_for and not self._measuring.busy:
            self._measured_for = wanted
            work = [self.measurer(lesion, contour), *map(self.measurer, others)]
            compared = (rival, self.measurer(rival)) if rival else None
            self._measuring.add(
                lambda: Measurements([one() for one in work], compared and (compared[0], compared[1]())), self._measured
            )
        self._search()

    def _measured(self, measurements: Measurements) -> None:
        self.measurements = measurements
        self.update()
        self.measured.emit()

    def _library_changed(self) -> None:
        self._forget_matches()
        self._search()

    def _forget_matches(self) -> None:
        self._searching.drop()
        self.matches = self._searched_for = None
        self.matched.emit()

    def _search(self) -> None:
        shelf = None if self._session.commands.on("blind") else self._session.shelf
        wanted = self.measurements, self.options, shelf
        if self.measurements and not (self._marking.draft or self._measuring.busy) and wanted != self._searched_for:
            self._searched_for, side = wanted, round(TILE_PIXELS * self._session.window.devicePixelRatioF())
            self._searching.only(
                partial(find_matches, shelf, self.measurements.views, self.options, side), self._matched
            )

    def _matched(self, matches: Matches) -> None:
        self.matches = matches
        self.matched.emit()

    def _paint_calipers(self, painter: QPainter, pane: Pane) -> None:
        for view in self.measurements.views if self.measurements else []:
            if (
                view.image
                and pane.image
                and (view.image.identity, view.image.frame) == (pane.image.identity, pane.image.frame)
            ):
                for ends in (view.measures.calipers.longest, view.measures.calipers.perpendicular):
                    draw_line(painter, pane, ends, theme.CALIPER, dashed=True)
