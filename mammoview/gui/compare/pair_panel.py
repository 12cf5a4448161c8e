"""What is measured on the open pair, the film's value beside the FFDM's."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSpinBox, QTabWidget

from mammoview.exchange.report import COLOURS, cell_text
from mammoview.features.catalogue import BY_KEY, keys_of
from mammoview.features.texture import DIRECTIONS, TEXTURES, Cooccurrence
from mammoview.gui import theme
from mammoview.gui.compare.regions import FFDM, FILM, Regions
from mammoview.gui.widgets.basic import choice, column, having, label, panel, picture, row, scrolling
from mammoview.gui.widgets.cards import Card, CardList, Picture
from mammoview.gui.widgets.plots import plot
from mammoview.gui.widgets.table import Table
from mammoview.studies.film.pair import Registered, Texture, profile

_NAMES = ("Film", "FFDM")
_BINS = np.linspace(-4, 4, 49)


class PairPanel(QTabWidget):
    def __init__(self, regions: Regions) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tabBar().setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._regions, self._session = regions, regions.session
        self._lanes = [self._session.lane(owner=self) for _ in range(3)]
        self._asked: list[tuple[object, ...]] = [(), (), ()]
        self.distance = having(QSpinBox(), minimum=1, maximum=64, value=16, suffix=" px apart", keyboardTracking=False)
        self.distance.valueChanged.connect(self.refresh)
        self.angle = choice(
            {str(angle): f"{angle}°" for angle in DIRECTIONS}, self.refresh, "The direction of the pairs"
        )
        self.levels = choice({str(count): f"{count} levels" for count in (256, 128, 64, 32, 16)}, self.refresh)
        self.matrices, self.textures, self.measures = CardList(), Table(), Table()
        self.matrices.setFixedHeight(186)
        self.matrices.setSelectionMode(CardList.SelectionMode.NoSelection)
        self._hints = [label(role="small", wrap=True) for _ in range(3)]
        profiles, histograms = (
            plot("mm along the line", "Grey, in its own breast"),
            plot("SDs from the mean", "Share of the region"),
        )
        profiles.addLegend(offset=(-2, 2), labelTextColor=theme.DIM, verSpacing=-6)
        self.profiles = [profiles.plot(pen=colour, name=name) for colour, name in zip(COLOURS, _NAMES)]
        self.histograms = [histograms.plot(pen=colour) for colour in COLOURS[:2]]
        settings = row(self.distance, self.angle, self.levels)
        self.addTab(
            scrolling(panel(column(self._hints[0], settings, self.matrices, self.textures, None, margin=6))), "Texture"
        )
        self.addTab(panel(column(self._hints[1], self.measures, margin=6)), "Mass")
        self.addTab(
            panel(column(self._hints[2], profiles, label("Histogram of the region", "heading"), histograms, margin=6)),
            "Profile",
        )
        self.setMinimumWidth(310)
        regions.changed.connect(self.refresh)

    @property
    def setting(self) -> Cooccurrence:
        return Cooccurrence(self.distance.value(), int(self.angle.currentData()), int(self.levels.currentData()))

    def refresh(self) -> None:
        regions = self._regions
        self._update(
            0, regions.boxes, "Drag a box", partial(_textures, setting=self.setting), self._show_textures, self.setting
        )
        self._update(1, regions.contours, "Click a mass, or draw round it,", _measures, self._show_measures)
        self._update(2, regions.lines, "Drag the ruler", _profiles, self._show_profiles)

    def _update(
        self,
        tab: int,
        drawn: Mapping[int, Any],
        how: str,
        work: Callable[..., Sequence[Any]],
        show: Callable[[Any], None],
        setting: object = None,
    ) -> None:
        pair, asked = self._regions.pair, self._asked[tab]
        if asked and asked[0] is pair and asked[1] is drawn and asked[2] == setting:
            return
        self._asked[tab] = pair, drawn, setting
        self._lanes[tab].drop()
        show([])
        where = (
            "on either image."
            if pair and pair.fit.matched
            else "on each image: they are not aligned, so you pair them by hand."
        )
        self._hints[tab].setText(f"{how} {where}")
        if pair and len(drawn) == 2:
            self._lanes[tab].add(
                partial(work, pair, [drawn[FILM], drawn[FFDM]]),
                show,
                lambda error: self._hints[tab].setText(self._session.describe(error)),
            )
            if asked and asked[0] is pair:
                self.setCurrentIndex(tab)

    def _show_textures(self, textures: Sequence[Texture]) -> None:
        top = max((float(one.matrix.max()) for one in textures), default=1)
        self.matrices.show_cards(
            [
                Card(
                    name,
                    [Picture(picture((255 * np.sqrt(one.matrix / top)).astype(np.uint8)))],
                    name,
                    theme.TEXT,
                    "co-occurrence",
                )
                for name, one in zip(_NAMES, textures)
            ]
        )
        _fill(
            self.textures, {key: key for key in TEXTURES}, [one.features for one in textures], list(TEXTURES.values())
        )
        self.textures.fit_height()
        for curve, one in zip(self.histograms, [*textures, None, None]):
            curve.setData(
                *(
                    (_BINS[1:] - 1 / 12, np.histogram(one.normalised, _BINS)[0] / one.normalised.size)
                    if one
                    else ([], [])
                )
            )

    def _show_measures(self, values: Sequence[Mapping[str, float]]) -> None:
        keys = [key for key in keys_of("size", "shape", "fractal", "paper") if all(key in one for one in values)]
        _fill(self.measures, {key: BY_KEY[key].title for key in keys}, values, [BY_KEY[key].meaning for key in keys])

    def _show_profiles(self, profiles: Sequence[Any]) -> None:
        for curve, line in zip(self.profiles, profiles or [([], [])] * 2):
            curve.setData(*line)


def _fill(table: Table, names: Mapping[str, str], values: Sequence[Mapping[str, float]], tips: Sequence[str]) -> None:
    rows = [(name, *(cell_text(one[key]) for one in values)) for key, name in names.items()] if values else []
    table.fill(("Feature", *_NAMES), rows, tips)


def _textures(pair: Registered, boxes: Sequence[Any], setting: Cooccurrence) -> list[Texture]:
    return [Texture.of(tissue, box, setting) for tissue, box in zip(pair.tissues, boxes)]


def _measures(pair: Registered, contours: Sequence[Any]) -> list[dict[str, float]]:
    return [measures.values for measures in pair.measures(*contours)]


def _profiles(pair: Registered, lines: Sequence[Any]) -> list[Any]:
    return [profile(tissue, ends) for tissue, ends in zip(pair.tissues, lines)]
