"""The library's lesions as points, showing where it is thin."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from mammoview.gui import theme
from mammoview.gui.session import Session
from mammoview.gui.widgets.basic import column, label
from mammoview.gui.widgets.plots import plot
from mammoview.library.checks import FeatureMap, feature_map
from mammoview.model.labels import DIAGNOSES
from mammoview.retrieval.references import References

_THIN = 0.9
_SYMBOLS = dict(zip((*DIAGNOSES, ""), ("o", "t1", "s", "d")))


class FeatureMapView(QWidget):
    picked = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._queue = session.queue(self)
        self._places: dict[str, tuple[float, float]] = {}
        self._marked: list[str] = []
        view = plot(interactive=True)
        # Its usual hint of 480 pixels would squeeze the labels above it into each other.
        view.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        view.hideAxis("left")
        view.hideAxis("bottom")
        legend = pg.LegendItem(labelTextColor=theme.DIM, labelTextSize="8pt", verSpacing=-6, colCount=3)
        view.plotItem.layout.addItem(legend, 4, 1)
        self.thin = pg.ScatterPlotItem(size=17, pen=None, brush=pg.mkBrush(240, 194, 75, 45))
        self.clouds = {
            word: pg.ScatterPlotItem(size=5, pen=None, brush=theme.diagnosis_colour(word), symbol=symbol)
            for word, symbol in _SYMBOLS.items()
        }
        self._ring = pg.ScatterPlotItem(size=13, pen=pg.mkPen("white", width=1.5), brush=None)
        for item in (self.thin, *self.clouds.values(), self._ring):
            view.addItem(item)
        for word, cloud in self.clouds.items():
            cloud.sigClicked.connect(lambda _, points: self.picked.emit(points[0].data()))
            legend.addItem(cloud, word or "unlabelled")
        legend.addItem(self.thin, "thin")
        words = (
            "Near means alike. A halo marks the tenth with the fewest close neighbours: cases like those are the "
            "ones to add."
        )
        self.setLayout(
            column(label("Feature space", "heading"), (view, 1), label(words, "small", wrap=True), spacing=3)
        )

    def refresh(self) -> None:
        if snapshot := self._session.library.snapshot:
            self._queue.supersede(
                lambda: feature_map(snapshot.search), lambda made: self._show(snapshot.references, made)
            )

    def mark(self, keys: list[str]) -> None:
        self._marked = keys[:200]
        self._ring.setData(pos=np.reshape([self._places[key] for key in self._marked if key in self._places], (-1, 2)))

    def _show(self, library: References, made: FeatureMap) -> None:
        ids = library.id[made.rows]
        self._places = dict(zip(ids, map(tuple, made.points.tolist())))
        self.thin.setData(pos=made.points[made.thinness >= _THIN])
        for word, cloud in self.clouds.items():
            chosen = library.diagnosis[made.rows] == word
            cloud.setData(pos=made.points[chosen], data=ids[chosen])
        self.mark(self._marked)
