"""Resampling whose cost follows the size of the result, not of the image."""

import math

import cv2
import numpy as np

from mammoview.imaging.grey import Grey
from mammoview.model.arrays import Array
from mammoview.model.maths import ceil_div

_SMALLEST_SIDE = 32
_MOST_SUPERSAMPLING = 8
_BAND_ROWS = 512


class Pyramid:
    """An image's levels at full size and averaged to a half, a quarter and so on.

    `origin` is the stored position of the first pixel, for a crop. `reduction` is above 1 for a preview.
    """

    def __init__(self, pixels: Array, grey: Grey, reduction: int = 1, origin: tuple[int, int] = (0, 0)) -> None:
        self.pixels = pixels
        self.grey = grey
        self.reduction = reduction
        self.origin = np.array(origin)
        self.size = np.array(pixels.shape[::-1]) * reduction
        # The full-size levels are looked up as needed, which halves the memory held.
        self._halvings: list[Array] = []
        level = pixels
        while min(level.shape) >= _SMALLEST_SIDE:
            level = _halved(level) if self._halvings else _halved_levels(pixels, grey)
            self._halvings.append(level)

    @property
    def nbytes(self) -> int:
        return self.pixels.nbytes + sum(level.nbytes for level in self._halvings)

    def sample(self, to_stored: Array, width: int, height: int, *, extend: bool = False) -> Array:
        """Levels on a grid, given the 2x3 matrix from its (x, y) to stored pixels. Shrinking averages.

        Beyond the image the result is padding, or with `extend` the nearest edge pixel.
        """
        steps = np.hypot(*to_stored[:, :2]) / self.reduction
        depth = min(max(math.floor(math.log2(steps.min()) + 1e-6), 0), len(self._halvings))
        shrink = self.reduction * 2**depth
        # Interpolating at a finer grid and averaging it gives every pixel its share, wherever it falls.
        finer = np.clip(np.ceil(steps / 2**depth - 1e-6), 1, _MOST_SUPERSAMPLING).astype(int)
        linear = to_stored[:, :2] / finer / shrink
        start = (to_stored[:, 2] - self.origin + 0.5) / shrink - 0.5 - linear @ ((finer - 1) / 2)
        size = (int(width * finer[0]), int(height * finer[1]))

        # Only the part that the grid covers is turned into levels and warped.
        source = self._halvings[depth - 1] if depth else self.pixels
        corners = np.array([[0, 0], [size[0], 0], [0, size[1]], size]) @ linear.T + start
        limit = np.array(source.shape[::-1])
        low = np.clip(np.floor(corners.min(axis=0)) - 1, 0, limit - 1).astype(int)
        high = np.clip(np.ceil(corners.max(axis=0)) + 2, low + 1, limit).astype(int)
        part = source[low[1] : high[1], low[0] : high[0]]
        fine = cv2.warpAffine(
            part if depth else self.grey.to_levels(part),
            np.column_stack([linear, start - low]),
            size,
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE if extend else cv2.BORDER_CONSTANT,
        )
        return fine if size == (width, height) else cv2.resize(fine, (width, height), interpolation=cv2.INTER_AREA)


def _halved_levels(pixels: Array, grey: Grey) -> Array:
    """A band of rows at a time, since fresh memory for the full-size levels costs more than the arithmetic."""
    rows, columns = pixels.shape
    halved = np.empty((ceil_div(rows, 2), ceil_div(columns, 2)), np.uint16)
    for top in range(0, rows, _BAND_ROWS):
        bottom = top + _BAND_ROWS
        halved[top // 2 : bottom // 2] = _halved(grey.to_levels(pixels[top:bottom]))
    return halved


def _halved(level: Array) -> Array:
    rows, columns = level.shape
    if rows % 2 or columns % 2:
        level = cv2.copyMakeBorder(level, 0, rows % 2, 0, columns % 2, cv2.BORDER_REPLICATE)
    return cv2.resize(level, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
