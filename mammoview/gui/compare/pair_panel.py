"""What is measured on the open pair, the film's value beside the FFDM's."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSpinBox, QTabWidget, QWidget

from mammoview.exchange.report import COLOURS, cell_text
from mammoview.features.catalogue import BY_KEY
from mammoview.features.texture import DIRECTIONS, TEXTURES, Cooccurrence
from mammoview.gui import theme
from mammoview.gui.compare.editor import PairEditor
from mammoview.gui.session import Session
from mammoview.gui.widgets.basic import choice, column, having, label, panel, picture, row, scrolling
from mammoview.gui.widgets.cards import Card, CardList, Picture
from mammoview.gui.widgets.plots import CurvePlot
from mammoview.gui.widgets.table import Table
from mammoview.model.arrays import Array
from mammoview.studies.film.inputs import mass_keys
from mammoview.studies.film.pair import Registered, Side
from mammoview.studies.film.regions import Region
from mammoview.studies.film.textures import Texture

_NAMES = ("Film", "FFDM")
_BIN_EDGES = np.linspace(-4, 4, 49)
_BIN_CENTRES = (_BIN_EDGES[:-1] + _BIN_EDGES[1:]) / 2


@dataclass(frozen=True)
class _Request:
    """All that one tab's figures depend on."""

    pair: Registered
    regions: tuple[Any, ...]
    """The film's and the FFDM's, each in its own pixels. None where nothing is drawn."""
    setting: Cooccurrence | None = None


class _Measurement:
    """Keeps one tab's figures those of its request."""

    def __init__(
        self,
        owner: QWidget,
        session: Session,
        how: Callable[[_Request], str],
        work: Callable[[_Request], Sequence[Any]],
        show: Callable[[Any], None],
    ) -> None:
        self.hint = label(role="small", wrap=True)
        self._session = session
        self._queue = session.queue(owner)
        self._how = how
        self._work = work
        self._show = show
        self._request: _Request | None = None

    def follow(self, request: _Request | None) -> bool:
        """Returns whether there is something new to see on the same pair."""
        if request == self._request:
            return False
        is_same_pair = bool(request and self._request and request.pair is self._request.pair)
        self._request = request
        self._queue.drop()
        self._show([])
        self.hint.setText(self._how(request) if request else "")
        if not request or not any(request.regions):
            return False
        self._queue.submit(lambda: self._work(request), self._show, self._show_failure)
        return is_same_pair

    def _show_failure(self, error: BaseException) -> None:
        self.hint.setText(self._session.describe(error))


class PairPanel(QTabWidget):
    def __init__(self, editor: PairEditor) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tabBar().setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumWidth(310)
        self._editor = editor
        session = editor.session
        self._texture = _Measurement(self, session, _texture_hint, _textures, self._show_textures)
        self._mass = _Measurement(self, session, _mass_hint, _measures, self._show_measures)
        self._profile = _Measurement(self, session, _profile_hint, _profiles, self._show_profiles)

        self.measures = Table()
        self.addTab(self._make_texture_tab(), "Texture")
        self.addTab(panel(column(self._mass.hint, self.measures, margin=6)), "Mass")
        self.addTab(self._make_profile_tab(), "Profile")
        editor.regions_changed.connect(self.refresh)

    @property
    def setting(self) -> Cooccurrence:
        return Cooccurrence(self.distance.value(), int(self.angle.currentData()), int(self.levels.currentData()))

    def refresh(self) -> None:
        editor = self._editor
        regions = editor.regions
        requests: list[_Request | None] = [None, None, None]
        if regions:
            pair = regions.pair
            requests = [
                _Request(pair, editor.boxes(), self.setting),
                _Request(pair, tuple(map(regions.drawings.contour, Side))),
                _Request(pair, tuple(_as_lists(regions.drawings.points(Region.LINE, side)) for side in Side)),
            ]
        for tab, (measurement, request) in enumerate(zip((self._texture, self._mass, self._profile), requests)):
            if measurement.follow(request):
                self.setCurrentIndex(tab)

    def _make_texture_tab(self) -> QWidget:
        self.distance = having(QSpinBox(), minimum=1, maximum=64, value=16, suffix=" px apart", keyboardTracking=False)
        self.distance.valueChanged.connect(self.refresh)
        angles = {str(angle): f"{angle}°" for angle in DIRECTIONS}
        self.angle = choice(angles, self.refresh, "The direction of the pairs")
        self.levels = choice({str(count): f"{count} levels" for count in (256, 128, 64, 32, 16)}, self.refresh)
        self.textures = Table()
        self.matrices = CardList()
        self.matrices.setFixedHeight(186)
        self.matrices.setSelectionMode(CardList.SelectionMode.NoSelection)
        settings = row(self.distance, self.angle, self.levels)
        return scrolling(panel(column(self._texture.hint, settings, self.matrices, self.textures, None, margin=6)))

    def _make_profile_tab(self) -> QWidget:
        colours = dict(zip(_NAMES, COLOURS))
        self.profiles = CurvePlot("mm along the line", "Grey, in its own breast", colours, has_legend=True)
        self.histograms = CurvePlot("SDs from the mean", "Share of the region", colours)
        heading = label("Histogram of the region", "heading")
        return panel(column(self._profile.hint, (self.profiles, 1), heading, (self.histograms, 1), margin=6))

    def _show_textures(self, textures: Sequence[Texture]) -> None:
        top = max((float(one.matrix.max()) for one in textures), default=1)
        cards = []
        for name, texture in zip(_NAMES, textures):
            grey = (255 * np.sqrt(texture.matrix / top)).astype(np.uint8)
            cards.append(Card(name, [Picture(picture(grey))], word=name, colour=theme.TEXT, caption="co-occurrence"))
        self.matrices.show_cards(cards)
        _fill(
            self.textures, {key: key for key in TEXTURES}, [one.features for one in textures], list(TEXTURES.values())
        )
        self.textures.fit_height()

        shares = [np.histogram(one.normalised, _BIN_EDGES)[0] / one.normalised.size for one in textures]
        self.histograms.show_curves([(_BIN_CENTRES, share) for share in shares])

    def _show_measures(self, values: Sequence[Mapping[str, float]]) -> None:
        keys = mass_keys(values)
        _fill(self.measures, {key: BY_KEY[key].title for key in keys}, values, [BY_KEY[key].meaning for key in keys])

    def _show_profiles(self, profiles: Sequence[tuple[Array, Array]]) -> None:
        self.profiles.show_curves(profiles)


def _as_lists(points: Array | None) -> Any:
    """So that two requests can be compared."""
    return None if points is None else points.tolist()


def _fill(table: Table, names: Mapping[str, str], values: Sequence[Mapping[str, float]], tips: Sequence[str]) -> None:
    rows = [(name, *(cell_text(one[key]) for one in values)) for key, name in names.items()] if values else []
    table.fill(("Feature", *_NAMES), rows, tips)


def _texture_hint(request: _Request) -> str:
    boxes = {side: box for side, box in zip(Side, request.regions) if box}
    if len(boxes) == 2:
        return "These two boxes are paired by hand."
    if not request.pair.fit.matched:
        return "Drag a box on each image: they are not aligned, so you pair them by hand."
    if any(not request.pair.can_carry_box(side, box) for side, box in boxes.items()):
        return "The fit is not trusted all over this box. Drag one on the other image too, to pair them by hand."
    return "Drag a box on either image."


def _mass_hint(request: _Request) -> str:
    if all(request.regions):
        return "Each image has an outline of its own."
    if any(request.regions):
        return "Outline it on the other image too. An outline is never copied, or the shapes would always agree."
    if request.pair.fit.matched:
        return "Click a mass on either image, or draw round it on each."
    return "Click a mass, or draw round it, on each image."


def _profile_hint(request: _Request) -> str:
    if not request.pair.fit.matched:
        return "Drag the ruler on each image: they are not aligned, so you pair them by hand."
    lines = _lines_of(request)
    if len(lines) == 2:
        return "These two lines are paired by hand."
    if any(not request.pair.can_carry_line(side, ends) for side, ends in lines.items()):
        return "The fit is not trusted all along this line. Drag the ruler on the other image too."
    return "Drag the ruler on either image."


def _textures(request: _Request) -> Sequence[Texture]:
    assert request.setting
    film, ffdm = request.regions
    return request.pair.textures(film, ffdm, request.setting) or []


def _measures(request: _Request) -> list[dict[str, float]]:
    if not all(request.regions):
        return []
    return [measures.values for measures in request.pair.measures(*request.regions)]


def _profiles(request: _Request) -> list[tuple[Array, Array]]:
    return request.pair.profiles(_lines_of(request))


def _lines_of(request: _Request) -> dict[Side, Array]:
    return {side: np.array(ends) for side, ends in zip(Side, request.regions) if ends}
