"""An image as analysis sees it: square pixels, dense tissue bright, scaled to its own breast, whatever the window."""

from dataclasses import dataclass

import cv2
import numpy as np

from mammoview.imaging import affine
from mammoview.imaging.breast import OVERVIEW_MM, Breast
from mammoview.imaging.grey import Grey
from mammoview.imaging.masks import fill
from mammoview.imaging.pyramid import Pyramid
from mammoview.model.arrays import Array, Mask
from mammoview.model.cached import cached_property
from mammoview.model.contour import Box, Contour
from mammoview.model.spacing import Spacing

CROP_MARGIN_MM = 15.0
CROP_GRID = 16
_KEPT_ROUND_LESION_MM = 5.0
_SHORTEST_WALL_MM = 60.0


@dataclass(frozen=True, eq=False)
class Region:
    """A patch on square pixels. `values` run from about 0 in the darkest breast tissue to 1 in the densest."""

    values: Array
    valid: Mask
    """False on padding and beyond the image."""
    pixel_mm: float
    start: Array
    """The stored position of the first pixel."""
    step: Array
    """Stored pixels to one of this patch's."""

    def from_stored(self, points: Array) -> Array:
        return (points - self.start) / self.step

    def to_stored(self, points: Array) -> Array:
        return points * self.step + self.start

    def mask_of(self, contour: Contour) -> Mask:
        return fill(Contour(self.from_stored(contour.points)), self.values.shape)

    def at(self, points: Array, values: Array | None = None) -> Array:
        """The values, or another map on the same grid, interpolated at (..., 2) points of this patch."""
        grid = points.astype(np.float32, copy=False).reshape(-1, points.shape[-2], 2)
        source = self.values if values is None else values
        found = cv2.remap(source, grid, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return found.reshape(points.shape[:-1])


@dataclass(frozen=True, eq=False)
class Tissue:
    """A whole image, or the crop of one that a library keeps. Positions are stored pixels of the whole image."""

    pyramid: Pyramid
    spacing: Spacing
    breast: Breast

    @classmethod
    def of_crop(cls, levels: Array, origin: tuple[int, int], spacing: Spacing, overview: Array) -> "Tissue":
        return cls(Pyramid(levels, Grey.of_levels(), origin=origin), spacing, Breast(overview))

    @property
    def bounds(self) -> Box:
        """The outer edges of the pixels that are there."""
        return Box.around([self.pyramid.origin - 0.5, self.pyramid.origin + self.pyramid.size - 0.5])

    @cached_property
    def exposed(self) -> Box:
        """`bounds`, less any blank band behind the chest wall, such as pads a film to a square."""
        bounds = self.bounds
        heights = self.breast.mask.sum(axis=0)
        columns = np.flatnonzero(heights)
        if len(columns) < 6:
            return bounds
        # A breast ends abruptly at the chest wall, and tapers at the nipple.
        wall_on_left, wall_on_right = heights[columns[[2, -3]]] * OVERVIEW_MM > _SHORTEST_WALL_MM
        band_on_left = wall_on_left and columns[0] > 1
        band_on_right = wall_on_right and columns[-1] < len(heights) - 2
        left, right = np.array([columns[0] + 1, columns[-1]]) * OVERVIEW_MM / self.spacing.column_mm - 0.5
        if not (band_on_left and bounds.x0 < left < bounds.x1):
            left = bounds.x0
        if not (band_on_right and left < right < bounds.x1):
            right = bounds.x1
        return Box(float(left), bounds.y0, float(right), bounds.y1)

    def region(self, box: Box, pixel_mm: float, margin_mm: float = 0) -> Region:
        step = pixel_mm / self.spacing.xy
        box = box.grown(margin_mm / self.spacing.xy)
        width, height = np.ceil(box.size / step).astype(int) + 1
        levels = self.pyramid.sample(affine.scaling(step, box.low), width, height, extend=True)
        low, high = self.breast.range
        x = box.x0 + step[0] * np.arange(width)
        y = box.y0 + step[1] * np.arange(height)
        bounds = self.bounds
        valid = levels > 0
        if not valid.all():  # Interpolation mixes padding into its neighbours.
            valid = cv2.erode(valid.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
        valid &= ((y >= bounds.y0) & (y <= bounds.y1))[:, None] & (x >= bounds.x0) & (x <= bounds.x1)
        values = np.clip((levels.astype(np.float32) - low) / (high - low), -1, 4)
        return Region(values, valid, pixel_mm, box.low, step)

    def crop(self, contour: Contour) -> "Tissue":
        """The lesion with its margin at full depth. What lies clear of breast and lesion, such as a label, is blank."""
        pyramid = self.pyramid
        box = contour.box.grown(CROP_MARGIN_MM / self.spacing.xy)
        # On the pyramid's own grid, so that the crop is shrunk exactly as the whole image was.
        low = np.clip((box.low - pyramid.origin) // CROP_GRID * CROP_GRID, 0, pyramid.size - 1).astype(int)
        high = np.clip(np.ceil(box.high) - pyramid.origin + 1, low + 1, pyramid.size).astype(int)
        levels = pyramid.grey.to_levels(pyramid.pixels[low[1] : high[1], low[0] : high[0]])
        x, y = (np.arange(low[axis], high[axis]) + pyramid.origin[axis] for axis in (0, 1))
        rows, columns = self.breast.overview.shape
        overview_rows = np.minimum((y * self.spacing.row_mm / OVERVIEW_MM).astype(int), rows - 1)
        overview_columns = np.minimum((x * self.spacing.column_mm / OVERVIEW_MM).astype(int), columns - 1)
        kept = self.breast.surroundings.take(overview_columns, axis=1).take(overview_rows, axis=0)
        near = contour.box.grown(_KEPT_ROUND_LESION_MM / self.spacing.xy)
        top, bottom = np.searchsorted(y, [near.y0, near.y1])
        left, right = np.searchsorted(x, [near.x0, near.x1])
        kept[top:bottom, left:right] = True
        origin = int(x[0]), int(y[0])
        cropped = Pyramid(cv2.copyTo(levels, kept.view(np.uint8)), Grey.of_levels(), origin=origin)
        return Tissue(cropped, self.spacing, self.breast)
