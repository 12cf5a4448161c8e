"""One pair on screen: side by side or blended, with its fit and the landmarks that correct it."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from mammoview.gui.commands import switches
from mammoview.gui.compare.blends import CAPTIONS, MODES, blend
from mammoview.gui.compare.regions import FFDM, FILM, LandmarkTool, Regions
from mammoview.gui.review.aids import CalcificationMarks
from mammoview.gui.session import Session
from mammoview.gui.viewer.pane import Pane, Shown
from mammoview.gui.viewer.viewer import Viewer
from mammoview.gui.widgets.basic import button, choice, column, label, row
from mammoview.imaging.viewport import Orientation
from mammoview.model.arrays import Array
from mammoview.model.contour import Box
from mammoview.studies.film.pair import Registered

TOOLS = ("select", "click", "box", "freehand", "polygon", "brush", "ruler", "magnifier", "mark")
_FLICKER_MS = 500


class PairView(QWidget):
    refitted = Signal(object)
    """The landmarks, each in its own image's pixels, or None to forget them."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.regions = Regions(self, session)
        self.viewer = Viewer(self.regions, session.commands, TOOLS)
        self.marks = CalcificationMarks(self.regions, self.viewer)
        self.regions.paint_marks = self.marks.paint
        self.mode = choice(MODES, self._hang, session.commands["compare_mode"].toolTip())
        self.quality = label(wrap=True)
        self.landmarks = button(
            "Landmarks", self._toggle_landmarks, "Correct the fit: click the same points on both images"
        )
        self.landmarks.setCheckable(True)
        self.refit = button("Fit to landmarks", self._refit, role="main")
        self._forget = button("Forget landmarks", lambda: self.refitted.emit(None), "Go back to the automatic fit")
        self._swipe, self._film_up = 0.5, False
        self._flicker = QTimer(self, interval=_FLICKER_MS)
        self._flicker.timeout.connect(self._flick)
        self.setLayout(
            column(
                (self.viewer, 1),
                self.marks,
                row((self.quality, 1), self.refit, self._forget, self.landmarks, margin=4),
                spacing=0,
            )
        )
        self.viewer.hovered.connect(self._hovered)
        self.regions.mark_clicked.connect(self.marks.toggle)
        self.regions.landmarked.connect(self._show_fit)

    @property
    def handlers(self) -> dict[str, Callable[[], object]]:
        return {
            **self.viewer.handlers,
            **switches("calcifications"),
            "delete": self.regions.delete,
            "compare_mode": self._next_mode,
        }

    def wait(self, text: str) -> None:
        self.regions.start(None)
        self._flicker.stop()
        self.viewer.hang([Shown(waiting=text)])
        self._show_fit()

    def show_pair(self, pair: Registered, box: Box | None) -> None:
        self.regions.start(pair, box)
        self.landmarks.setChecked(False)
        self._toggle_landmarks()
        self._hang()

    def _hang(self) -> None:
        if not (pair := self.regions.pair):
            return
        if self.mode.currentIndex() and (not pair.fit.matched or self.landmarks.isChecked()):
            self.mode.setCurrentIndex(0)
            self._session.tell("Blending needs an aligned pair, so these are side by side.")
        mode, looking = self.mode.currentData(), self.viewer.active and self.viewer.active.viewport
        same_pair = self.viewer.active and self.viewer.active.image in (pair.ffdm, pair.overlaid)
        turned = Orientation.hung(pair.ffdm.header, pair.ffdm.breast.chest_wall)
        flags = ("Not aligned",) * (not pair.fit.matched)
        film = Shown(
            pair.overlaid,
            "Film",
            lines=(pair.film.header.path.name,),
            flags=(*flags, "Tone matched"),
            focus=pair.ffdm.breast_box,
            orientation=turned,
        )
        ffdm = Shown(
            pair.ffdm,
            CAPTIONS.get(mode, "FFDM"),
            lines=(pair.ffdm.header.path.name,),
            flags=flags,
            focus=pair.ffdm.breast_box,
            orientation=turned,
        )
        self.viewer.hang([film, ffdm] if mode == "side" else [ffdm])
        for pane in self.viewer.panes:
            pane.compose = None if mode == "side" else self._compose
        if looking and same_pair:
            self.viewer.look_at(looking.centre, looking.scale)
        self._film_up = False
        self._flicker.start() if mode == "flicker" else self._flicker.stop()
        self.marks.refresh()

    def _compose(self, pane: Pane, ffdm: Array) -> Array:
        pair, mode = self.regions.pair, self.mode.currentData()
        if not (pair and pane.viewport) or (mode == "flicker" and not self._film_up):
            return ffdm
        film = pane.grey(pane.viewport, pair.overlaid)
        return film if mode == "flicker" else blend(mode, film, ffdm, int(self._swipe * ffdm.shape[1]))

    def _flick(self) -> None:
        self._film_up = not self._film_up
        self.viewer.panes[0].retitle("Film" if self._film_up else "FFDM")

    def _next_mode(self) -> None:
        self.mode.setCurrentIndex((self.mode.currentIndex() + 1) % self.mode.count())
        self._hang()

    def _hovered(self, pane: Pane, point: Array) -> None:
        self.regions.cursor, self._swipe = (pane, point), float(pane.to_widget(point)[0] / pane.width())
        self.viewer.redraw()

    def _toggle_landmarks(self) -> None:
        self.regions.landmarks = [], []
        self.viewer.own_tool = LandmarkTool if self.landmarks.isChecked() else None
        self.viewer.read_switches()
        if self.landmarks.isChecked() and self.mode.currentIndex():
            self.mode.setCurrentIndex(0)
            self._hang()
        self._show_fit()

    def _show_fit(self) -> None:
        pair, placing, counts = (
            self.regions.pair,
            self.landmarks.isChecked(),
            [len(points) for points in self.regions.landmarks],
        )
        text = (
            pair.fit.quality
            + ". Zoom is still linked; draw a region on each, or try landmarks." * (not pair.fit.matched)
            if pair
            else ""
        )
        self.quality.setText(
            "Click the same points on both images, in the same order: {} on the film, {} on the FFDM.".format(*counts)
            if placing and pair
            else text
        )
        self.quality.setProperty("role", "dim" if pair and pair.fit.matched else "warning")
        self.quality.style().polish(self.quality)
        self.landmarks.setEnabled(bool(pair))
        self.refit.setVisible(placing)
        self._forget.setVisible(placing)
        self.refit.setEnabled(counts[FILM] == counts[FFDM] >= 2)

    def _refit(self) -> None:
        if pair := self.regions.pair:
            on_film, on_ffdm = map(np.array, self.regions.landmarks)
            self.refitted.emit((pair.on_film(on_film), on_ffdm))
