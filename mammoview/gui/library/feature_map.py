"""The library's lesions as points, showing where it is thin."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from mammoview.gui import theme
from mammoview.gui.session import Session
from mammoview.gui.widgets.basic import column, label, panel
from mammoview.gui.widgets.plots import legend_below, plot
from mammoview.library.checks import FeatureMap, feature_map
from mammoview.library.snapshot import LibrarySnapshot
from mammoview.model.labels import DIAGNOSES
from mammoview.retrieval.references import References

_THIN = 0.9
_ABOUT = (
    "Near means alike. A halo marks the tenth with the fewest close neighbours: cases like those are the ones to add."
)
_SYMBOLS = dict(zip((*DIAGNOSES, ""), ("o", "t1", "s", "d")))


class FeatureMapView(QWidget):
    picked = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._queue = session.queue(self)
        self.points: _Points | None = None
        """Built when there are first some to show, so that the workspace need not wait for it."""
        self._mapped: References | None = None
        self._marked: list[str] = []
        self._place = column()
        heading = label("Feature space", "heading")
        self.setLayout(column(heading, (panel(self._place), 1), label(_ABOUT, "small", wrap=True), spacing=3))

    def refresh(self, snapshot: LibrarySnapshot) -> None:
        if snapshot.references is not self._mapped:
            self._mapped = snapshot.references
            self._queue.supersede(partial(feature_map, snapshot.search), partial(self._show, snapshot.references))

    def mark(self, keys: list[str]) -> None:
        self._marked = keys[:200]
        if self.points:
            self.points.mark(self._marked)

    def _show(self, library: References, made: FeatureMap) -> None:
        if not self.points:
            self.points = _Points(self.picked.emit)
            self._place.addWidget(self.points.view)
        self.points.show(library, made)
        self.points.mark(self._marked)


class _Points:
    def __init__(self, picked: Callable[[str], object]) -> None:
        self._places: dict[str, tuple[float, float]] = {}
        view = plot(interactive=True)
        self.view = view
        # Its usual hint of 480 pixels would squeeze the labels above it into each other.
        view.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        view.hideAxis("left")
        view.hideAxis("bottom")
        legend = legend_below(view, columns=3)
        self.thin = pg.ScatterPlotItem(size=17, pen=None, brush=pg.mkBrush(240, 194, 75, 45))
        self.clouds = {
            word: pg.ScatterPlotItem(size=5, pen=None, brush=theme.diagnosis_colour(word), symbol=symbol)
            for word, symbol in _SYMBOLS.items()
        }
        self._ring = pg.ScatterPlotItem(size=13, pen=pg.mkPen("white", width=1.5), brush=None)
        for item in (self.thin, *self.clouds.values(), self._ring):
            view.addItem(item)
        for word, cloud in self.clouds.items():
            cloud.sigClicked.connect(lambda _, points: picked(points[0].data()))
            legend.addItem(cloud, word or "unlabelled")
        legend.addItem(self.thin, "thin")

    def mark(self, keys: list[str]) -> None:
        self._ring.setData(pos=np.reshape([self._places[key] for key in keys if key in self._places], (-1, 2)))

    def show(self, library: References, made: FeatureMap) -> None:
        ids = library.id[made.rows]
        self._places = dict(zip(ids, map(tuple, made.points.tolist())))
        self.thin.setData(pos=made.points[made.thinness >= _THIN])
        for word, cloud in self.clouds.items():
            chosen = library.diagnosis[made.rows] == word
            cloud.setData(pos=made.points[chosen], data=ids[chosen])
