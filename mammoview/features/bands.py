"""Bands round a mass, from its middle outwards, in which its margin is read."""

import cv2
import numpy as np

from mammoview.imaging.tissue import Region
from mammoview.model.arrays import Array
from mammoview.model.contour import Contour, smoothed

BANDS = ("core", "rim", "edge", "near", "far")
OUTER_BANDS = BANDS[2:]
REACH_MM = 13.0
"""How far beyond the outline the far band ends."""
_RING_POINTS = 96
_WEDGES = 12
_TINY = 1e-5


class Bands:
    """Positions and lengths are in the region's pixels."""

    def __init__(self, region: Region, contour: Contour) -> None:
        self.ring = smoothed(Contour(region.from_stored(contour.points)).resampled(_RING_POINTS), 3.0)
        outline = Contour(self.ring)
        self.normals = _outward_normals(self.ring, outline)
        self.inside = region.mask_of(Contour(region.to_stored(self.ring)))
        row, column = np.clip(outline.centroid[::-1].astype(int), 0, np.array(self.inside.shape) - 1)
        self.inside[row, column] = True  # Even the smallest mass has a pixel.

        radius = float(np.sqrt(outline.area / np.pi))
        self.edge_half_width = float(np.clip(0.22 * radius, 1.0 / region.pixel_mm, 2.5 / region.pixel_mm))
        band = self._band_of_each_pixel(region, radius)
        self._weights = (band == np.arange(len(BANDS))[:, None]).astype(np.float32)
        self._weights /= np.maximum(self._weights.sum(axis=1, keepdims=True), 1)

        # The direction away from the centroid at every pixel, and that at twice the angle.
        y, x = np.indices(self.inside.shape, np.float32)
        x -= np.float32(outline.centroid[0])
        y -= np.float32(outline.centroid[1])
        length = cv2.magnitude(x, y) + _TINY
        self.cos = x / length
        self.sin = y / length
        self.cos2 = self.cos**2 - self.sin**2
        self.sin2 = 2 * self.cos * self.sin

        # A cell is one wedge of one band.
        wedge = (cv2.phase(x, y).ravel() * (_WEDGES / (2 * np.pi))).astype(int) % _WEDGES
        self._cell = band * _WEDGES + wedge
        self._cell_sizes = np.bincount(self._cell, minlength=(len(BANDS) + 1) * _WEDGES)

    def mean(self, values: Array) -> Array:
        """In the order of `BANDS`."""
        return self._weights @ values.ravel()

    def by_wedge(self, values: Array) -> dict[str, Array]:
        """For each band, the sorted means of those of its wedges that hold tissue."""
        sums = np.bincount(self._cell, values.ravel(), len(self._cell_sizes))
        means = (sums / np.maximum(self._cell_sizes, 1)).reshape(-1, _WEDGES)
        holds_tissue = (self._cell_sizes > 5).reshape(-1, _WEDGES)
        return {
            band: np.sort(wedges[kept]) if kept.any() else np.zeros(1)
            for band, wedges, kept in zip(BANDS, means, holds_tissue)
        }

    def _band_of_each_pixel(self, region: Region, radius: float) -> Array:
        """Flat, as an index into `BANDS`. One more is for what is beyond the bands, or is not tissue."""
        mass = self.inside.view(np.uint8)
        outwards = cv2.distanceTransform(1 - mass, cv2.DIST_L2, 5) - cv2.distanceTransform(mass, cv2.DIST_L2, 5)
        half = self.edge_half_width
        outer_limits = [-0.55 * radius - 0.5, -half, half, half + 4 / region.pixel_mm, REACH_MM / region.pixel_mm]
        band = np.searchsorted(np.sort(outer_limits), outwards)
        is_tissue = region.valid & (self.inside | (region.values > -0.08))
        band[~is_tissue] = len(BANDS)
        return band.ravel()


def _outward_normals(ring: Array, outline: Contour) -> Array:
    tangents = np.roll(ring, -1, axis=0) - np.roll(ring, 1, axis=0)
    normals = tangents[:, ::-1] * (1, -1) * np.sign(outline.signed_area)
    return normals / (np.hypot(*tangents.T)[:, None] + _TINY)
