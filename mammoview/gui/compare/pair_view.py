"""One pair on screen: side by side or blended, with its fit and the landmarks that correct it."""

from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from mammoview.exchange.pair_table import Pair
from mammoview.gui.commands import Handlers, switches
from mammoview.gui.compare.blends import CAPTIONS, MODES, blend
from mammoview.gui.compare.editor import LandmarkTool, PairEditor
from mammoview.gui.compare.trust_map import TrustMap
from mammoview.gui.session import Session
from mammoview.gui.viewer.calcifications import CalcificationMarks
from mammoview.gui.viewer.pane import Pane, Shown
from mammoview.gui.viewer.viewer import Viewer
from mammoview.gui.widgets.basic import button, choice, column, having, label, row
from mammoview.imaging.viewport import Orientation
from mammoview.model.arrays import Array
from mammoview.model.contour import Box
from mammoview.studies.film.pair import Registered
from mammoview.studies.film.regions import Region

TOOLS = ("select", "click", "box", "freehand", "polygon", "brush", "ruler", "magnifier", "mark")
_FLICKER_MS = 500
_SIDE_BY_SIDE = 0


class PairView(QWidget):
    refitted = Signal(object)
    """The landmarks, each in its own image's pixels, or None to go back to the automatic fit."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.editor = PairEditor(self, session)
        self.viewer = Viewer(self.editor, session.commands, TOOLS)
        self.marks = CalcificationMarks(self.editor, self.viewer)
        self.trust_map = TrustMap(self.editor, self.viewer)
        self.mode = choice(MODES, self._hang, session.commands["compare_mode"].toolTip())
        self._swipe = 0.5
        self._is_film_up = False
        self._flicker = QTimer(self, interval=_FLICKER_MS)
        self._flicker.timeout.connect(self._flick)

        self.quality = label(wrap=True)
        tip = "Correct the fit: click the same points on both images"
        self.landmarks = button("Landmarks", self._follow_landmark_button, tip)
        self.landmarks.setCheckable(True)
        self.refit = button("Fit to landmarks", self._refit, role="main")
        self._forget = button("Forget landmarks", self._forget_landmarks, "Go back to the automatic fit")
        trust = having(session.commands.button("trust_map", "Trust map"), checkable=True)
        session.commands["trust_map"].toggled.connect(trust.setChecked)
        foot = row((self.quality, 1), self.refit, self._forget, trust, self.landmarks, margin=4)
        self.setLayout(column((self.viewer, 1), self.marks, self.trust_map, foot, spacing=0))

        self.viewer.hovered.connect(self._hovered)
        self.editor.regions_changed.connect(self._show_fit)

    @property
    def handlers(self) -> Handlers:
        return {
            **self.viewer.handlers,
            **switches("calcifications", "trust_map"),
            "next_cluster": self.marks.next_cluster,
            "delete": self.editor.delete,
            "undo": self._undo,
            "redo": partial(self.editor.take_back, redo=True),
            "compare_mode": self._next_mode,
        }

    def wait(self, text: str) -> None:
        self.editor.start()
        self._flicker.stop()
        self.viewer.hang([Shown(waiting=text)])

    def show_pair(self, listed: Pair, pair: Registered, box: Box | None) -> None:
        self.editor.start(listed, pair, box)
        self.landmarks.setChecked(False)
        self._follow_landmark_button()
        self._hang()

    def _undo(self) -> None:
        if not self.viewer.pointer.step_back():
            self.editor.take_back(redo=False)

    def _hang(self) -> None:
        pair = self.editor.pair
        if not pair:
            return
        if self.mode.currentIndex() != _SIDE_BY_SIDE and (not pair.fit.matched or self.landmarks.isChecked()):
            self.mode.setCurrentIndex(_SIDE_BY_SIDE)
            self._session.tell("Blending needs an aligned pair, so these are side by side.")
        mode = self.mode.currentData()
        active = self.viewer.active
        place = active.viewport if active and active.image in (pair.ffdm, pair.overlaid) else None

        flags = () if pair.fit.matched else ("Not aligned",)
        changes = ("Tone matched", "Warped") if pair.fit.warp else ("Tone matched",)
        shown = partial(
            Shown,
            focus=pair.ffdm.breast_box,
            orientation=Orientation.hung(pair.ffdm.header, pair.ffdm.chest_wall),
        )
        film = shown(pair.overlaid, "Film", lines=(pair.film.header.path.name,), flags=(*flags, *changes))
        ffdm = shown(pair.ffdm, CAPTIONS.get(mode, "FFDM"), lines=(pair.ffdm.header.path.name,), flags=flags)
        self.viewer.hang([film, ffdm] if mode == "side" else [ffdm])
        for pane in self.viewer.panes:
            pane.compose = None if mode == "side" else self._compose
        if place:
            self.viewer.look_at(place.centre, place.scale)

        self._is_film_up = False
        if mode == "flicker":
            self._flicker.start()
        else:
            self._flicker.stop()
        self.marks.refresh()

    def _compose(self, pane: Pane, ffdm: Array) -> Array:
        pair = self.editor.pair
        mode = self.mode.currentData()
        if not (pair and pane.viewport) or (mode == "flicker" and not self._is_film_up):
            return ffdm
        film = pane.grey(pane.viewport, pair.overlaid)
        return film if mode == "flicker" else blend(mode, film, ffdm, int(self._swipe * ffdm.shape[1]))

    def _flick(self) -> None:
        self._is_film_up = not self._is_film_up
        self.viewer.panes[0].retitle("Film" if self._is_film_up else "FFDM")

    def _next_mode(self) -> None:
        self.mode.setCurrentIndex((self.mode.currentIndex() + 1) % self.mode.count())
        self._hang()

    def _hovered(self, pane: Pane, point: Array) -> None:
        self.editor.cursor = (pane, point)
        self._swipe = float(pane.to_widget(point)[0] / pane.width())
        self.viewer.redraw()

    def _follow_landmark_button(self) -> None:
        is_placing = self.landmarks.isChecked()
        self.editor.shows_landmarks = is_placing
        self.viewer.own_tool = LandmarkTool if is_placing else None
        self.viewer.read_switches()
        if is_placing and self.mode.currentIndex() != _SIDE_BY_SIDE:
            self.mode.setCurrentIndex(_SIDE_BY_SIDE)
            self._hang()
        self._show_fit()

    def _show_fit(self) -> None:
        regions = self.editor.regions
        is_placing = self.landmarks.isChecked()
        self.landmarks.setEnabled(bool(regions))
        self.refit.setVisible(is_placing)
        self._forget.setVisible(is_placing)
        if not regions:
            self.quality.setText("")
            return

        fit = regions.pair.fit
        on_film, on_ffdm = map(len, regions.landmarks())
        self.refit.setEnabled(on_film == on_ffdm and on_film >= 2)
        if is_placing:
            counts = f"{on_film} on the film, {on_ffdm} on the FFDM"
            text = f"Click the same points on both images, in the same order: {counts}."
        elif fit.matched:
            text = regions.pair.quality
        else:
            text = f"{fit.quality}. Zoom is still linked; draw a region on each, or try landmarks."
        self.quality.setText(text)
        self.quality.setProperty("role", "dim" if fit.matched and not regions.pair.differs_in_size else "warning")
        self.quality.style().polish(self.quality)

    def _refit(self) -> None:
        if self.editor.regions:
            self.refitted.emit(self.editor.regions.landmarks())

    def _forget_landmarks(self) -> None:
        if self.editor.regions:
            self.editor.regions.clear("Forget landmarks", Region.LANDMARKS)
            self.refitted.emit(None)
