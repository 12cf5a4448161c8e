"""Where the open pair's fit can be trusted, as a tint over both images, with its legend."""

import numpy as np
from PySide6.QtGui import QColor, QImage, QPainter, QTransform
from PySide6.QtWidgets import QWidget

from mammoview.exchange.report import COLOURS
from mammoview.gui.compare.editor import PairEditor
from mammoview.gui.viewer.pane import Pane
from mammoview.gui.viewer.viewer import Viewer
from mammoview.gui.widgets.basic import label, row
from mammoview.imaging import affine

_BLUE, _ORANGE = COLOURS[:2]
_LEGEND = "Blue: the fit is trusted. Orange: it is not, so regions there must be paired by hand."
_NO_MAP = "Nothing is trusted, since the two are not aligned."


class TrustMap(QWidget):
    def __init__(self, editor: PairEditor, viewer: Viewer) -> None:
        super().__init__()
        self._editor = editor
        self._viewer = viewer
        self._commands = editor.session.commands
        self.legend = label(role="dim", wrap=True)
        self.setLayout(row((self.legend, 1), margin=4))
        self.hide()
        editor.painters.insert(0, self._paint)
        editor.regions_changed.connect(self._refresh)
        self._commands.switched.connect(self._refresh)

    def _refresh(self) -> None:
        pair = self._editor.pair
        self.setVisible(bool(pair) and self._commands.on("trust_map"))
        self.legend.setText(_LEGEND if pair and pair.fit.matched else _NO_MAP)
        self._viewer.redraw()

    def _paint(self, painter: QPainter, pane: Pane) -> None:
        trust = self._editor.pair.fit.trust if self._editor.pair else None
        if not (trust and self._commands.on("trust_map")):
            return
        tint = np.zeros(trust.mask.shape, np.uint32)
        tint[trust.shared] = _translucent(_ORANGE, 110)
        tint[trust.mask] = _translucent(_BLUE, 55)
        height, width = trust.mask.shape
        picture = QImage(tint.data, width, height, tint.strides[0], QImage.Format.Format_ARGB32)

        # A picture's pixel begins half a cell before the lattice's point.
        cells = np.array([(0, 0), (1, 0), (0, 1)]) - 0.5
        corner, across, down = pane.to_widget(affine.apply(trust.lattice.matrix, cells))
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.setTransform(QTransform(*(across - corner), *(down - corner), *corner), combine=True)
        painter.drawImage(0, 0, picture)
        painter.restore()


def _translucent(colour: str, alpha: int) -> int:
    made = QColor(colour)
    made.setAlpha(alpha)
    return made.rgba()
