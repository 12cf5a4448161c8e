"""Extend a contour along the bright lines that radiate from it."""

import cv2
import numpy as np

from mammoview.imaging.tissue import Tissue
from mammoview.model.contour import Contour, smoothed

_PIXEL_MM = 0.2
_RAYS = 360
_STEPS = 24
_LEANS = (-0.3, -0.15, 0.0, 0.15, 0.3)
_LINE_MM = 0.4
_STANDS_OUT = 2.2
"""How many times stronger than the lines that circle the mass a spicule must be."""
_FEWEST = 3
"""A line or two that touch a mass are usually ducts, vessels or ligaments."""


def with_spicules(tissue: Tissue, contour: Contour) -> Contour:
    radius_mm = float(np.sqrt(contour.area * tissue.spacing.xy.prod() / np.pi))
    reach_mm, pixel_mm = min(0.6 * radius_mm, 7.0), max(_PIXEL_MM, radius_mm / 100)
    if radius_mm < 2:
        return contour
    region = tissue.region(contour.box, pixel_mm, reach_mm + 2)
    local = Contour(region.from_stored(contour.points))
    ring = local.resampled(_RAYS)
    outward = ring - local.centroid
    outward /= np.hypot(*outward.T)[:, None] + 1e-9
    sideways = outward[:, ::-1] * (-1, 1)

    values = cv2.GaussianBlur(region.values, (0, 0), _LINE_MM / _PIXEL_MM)
    xx, yy = (cv2.Sobel(values, cv2.CV_32F, *order, ksize=1) for order in ((2, 0), (0, 2)))
    xy = cv2.Sobel(values, cv2.CV_32F, 1, 1) / 4
    along = np.linspace(0, reach_mm / pixel_mm, _STEPS)
    ways = np.stack([(outward + lean * sideways) / np.hypot(1, lean) for lean in _LEANS])
    points = ring[None, :, None] + ways[:, :, None] * along[:, None]
    hxx, hyy, hxy = (region.at(points, part * region.valid) for part in (xx, yy, xy))
    cos, sin = ways[..., :1], ways[..., 1:]
    across = -(hxx * sin**2 - 2 * hxy * cos * sin + hyy * cos**2)
    lengthwise = -(hxx + hyy) - across
    clutter = float(np.abs(lengthwise[:, :, _STEPS // 3 :]).mean()) + 1e-6

    # Follow each ray for as long as the line on it pays its way.
    gain = np.cumsum(np.minimum(across / clutter, 2 * _STANDS_OUT) - _STANDS_OUT, axis=2)
    lean = gain.max(axis=2).argmax(axis=0)
    gain = gain[lean, np.arange(_RAYS)]
    score, length = gain.max(axis=1), along[gain.argmax(axis=1)]
    spacing = local.perimeter / _RAYS
    apart = max(round(1.0 / pixel_mm / spacing), 2)
    neighbours = np.max([np.roll(score, shift) for shift in range(-apart, apart + 1) if shift], axis=0)
    tips = np.flatnonzero((score > neighbours) & (score > 0.25 * _STEPS) & (length * pixel_mm > 1))
    if len(tips) < _FEWEST:
        return contour
    shift = np.zeros_like(ring)
    for tip in tips:
        offset = np.abs((np.arange(_RAYS) - tip + _RAYS // 2) % _RAYS - _RAYS // 2)
        shift += np.clip(1 - offset / (apart + 0.5), 0, 1)[:, None] ** 2 * length[tip] * ways[lean[tip], tip]
    return Contour(region.to_stored(ring + smoothed(shift, 0.6)))
