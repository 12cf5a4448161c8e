"""The fractal paper's figure of contours in the order of their dimension."""

import numpy as np

from mammoview.exchange.report import GREY, Caption, Chart, Series, Style
from mammoview.model.arrays import Array
from mammoview.model.contour import Contour
from mammoview.model.spacing import Spacing
from mammoview.retrieval.references import References
from mammoview.store.library import Library

_MOST_CONTOURS = 112
_COLUMNS = 14
# In units of a column's width.
_ROW_HEIGHT = 1.15
_CONTOUR_SIZE = 0.8
_CAPTION_DROP = 0.53


def contour_gallery(store: Library, masses: References, dimension: Array) -> Chart:
    """Of many masses, an even sample from the least dimension to the greatest."""
    ranked = np.argsort(dimension, kind="stable")
    ranks_shown = np.unique(np.linspace(0, len(ranked) - 1, _MOST_CONTOURS).round().astype(int))
    rows = ranked[ranks_shown]
    entries = store.entries(masses.id[rows])
    line, column = np.divmod(np.arange(len(rows)), _COLUMNS)
    centres = np.column_stack([column, -line * _ROW_HEIGHT])

    outlines = {"B": [np.zeros((0, 2))], "M": [np.zeros((0, 2))]}
    captions = []
    for row, (x, y) in zip(rows, centres.tolist()):
        entry = entries[masses.id[row]]
        letter = "M" if masses.malignant[row] else "B"
        outlines[letter].append(_outline(entry.contour, entry.spacing) + (x, y))
        captions.append(Caption(x, y - _CAPTION_DROP, f"{letter} {dimension[row]:.2f}"))

    series = []
    for pieces in outlines.values():
        points = np.vstack(pieces)
        series.append(Series("", points[:, 0], points[:, 1]))
    # A point in the middle of each contour opens its lesion when it is clicked.
    series.append(Series("", centres[:, 0], centres[:, 1], Style.POINTS, keys=masses.id[rows].tolist(), colour=GREY))
    title = "Contours ranked by the ruler dimension of their signature"
    return Chart("fractal_gallery", title, x_label="", y_label="", series=series, captions=captions)


def _outline(contour: Contour, spacing: Spacing) -> Array:
    """A closed line round the origin, with y upwards. It ends in NaN, so that it is not joined to the next."""
    upright = contour.scaled(spacing.xy * (1, -1))
    points = (upright.resampled(200) - upright.box.centre) / upright.box.size.max() * _CONTOUR_SIZE
    return np.vstack([points, points[0], (np.nan, np.nan)])
