"""Extend a contour along the bright lines that radiate from it."""

import numpy as np

from mammoview.features.spicules import Rays
from mammoview.imaging.tissue import Tissue
from mammoview.model.contour import Contour, smoothed

_STANDS_OUT = 2.6
_LEAST_SCORE = 0.25
_FEWEST, _MOST_LOPSIDED = 4, 0.6
"""A few lines, or lines on one side only, are usually ducts, vessels or ligaments."""
_REACH = 0.5
_WIDTH = 0.8


def with_spicules(tissue: Tissue, contour: Contour) -> Contour:
    radius_mm = float(np.sqrt(contour.area * tissue.spacing.xy.prod() / np.pi))
    if radius_mm < 2:
        return contour
    rays = Rays.cast(tissue, contour, min(_REACH * radius_mm, 7.0))
    which, scores, tips = rays.lines(_STANDS_OUT)
    which, tips = which[scores > _LEAST_SCORE], tips[scores > _LEAST_SCORE]
    count = len(rays.ring)
    if len(which) < _FEWEST or abs(np.exp(2j * np.pi * which / count).mean()) > _MOST_LOPSIDED:
        return contour
    offsets = np.abs((np.arange(count)[:, None] - which + count // 2) % count - count // 2)
    shift = np.clip(1 - offsets / (_WIDTH * rays.apart + 0.5), 0, 1) ** 2 @ tips
    return Contour(rays.region.to_stored(rays.ring + smoothed(shift, 0.4)))
