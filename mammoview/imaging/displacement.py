"""Smooth fields of shifts, and masks, that are kept on a coarse lattice over an image."""

from dataclasses import dataclass

import cv2
import numpy as np

from mammoview.imaging import affine
from mammoview.imaging.breast import OVERVIEW_MM
from mammoview.imaging.pyramid import Pyramid
from mammoview.imaging.tissue import Tissue
from mammoview.model.arrays import Array, Mask
from mammoview.model.contour import Box

_MOST_INVERSE_STEPS = 60
_INVERSE_DAMPING = 0.7
"""Under 1, so that the search also settles where tissue is stretched to twice its length."""


@dataclass(frozen=True, eq=False)
class Lattice:
    matrix: Array
    """From a cell's (column, row) to stored pixels."""
    width: int
    height: int

    @classmethod
    def over(cls, box: Box, step: Array) -> "Lattice":
        """`step` is a cell's size in stored pixels."""
        width, height = np.maximum(np.ceil(box.size / step), 1).astype(int).tolist()
        return cls(affine.scaling(step, box.low + step / 2), width, height)

    @classmethod
    def of_overview(cls, tissue: Tissue) -> "Lattice":
        """The one that the breast's mask lies on."""
        height, width = tissue.breast.overview.shape
        return cls(affine.shrinking(OVERVIEW_MM / tissue.spacing.xy), width, height)

    def resized(self, width: int, height: int) -> "Lattice":
        """Over the same area, as `cv2.resize` lays it."""
        step = np.array([self.width / width, self.height / height])
        return Lattice(affine.compose(self.matrix, affine.shrinking(step)), width, height)

    @property
    def points(self) -> Array:
        """(row, column, 2) stored positions."""
        cells = np.dstack(np.meshgrid(np.arange(self.width), np.arange(self.height)))
        return affine.apply(self.matrix, cells)

    def cells_of(self, points: Array) -> Array:
        return affine.apply(affine.invert(self.matrix), points)

    def holds(self, mask: Mask, points: Array) -> Mask:
        """Which of (..., 2) stored positions lie on a mask of this lattice's cells."""
        column, row = np.moveaxis(np.round(self.cells_of(points)).astype(int), -1, 0)
        is_inside = (column >= 0) & (column < self.width) & (row >= 0) & (row < self.height)
        return is_inside & mask[row.clip(0, self.height - 1), column.clip(0, self.width - 1)]

    def laid_on(self, values: Array, other: "Lattice") -> Array:
        """Values of this lattice's cells, interpolated at another's."""
        to_cells = affine.compose(affine.invert(self.matrix), other.matrix)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(
            values, to_cells, (other.width, other.height), flags=flags, borderMode=cv2.BORDER_REPLICATE
        )


@dataclass(frozen=True, eq=False)
class Displacement:
    lattice: Lattice
    shifts: Array
    """(row, column, 2) float32, in stored pixels. Beyond the lattice, the nearest cell's shift holds."""

    def at(self, points: Array) -> Array:
        from scipy.ndimage import map_coordinates

        rows_and_columns = self.lattice.cells_of(points).reshape(-1, 2).T[::-1]
        shifts = [
            map_coordinates(self.shifts[..., axis], rows_and_columns, output=float, order=1, mode="nearest")
            for axis in (0, 1)
        ]
        return np.column_stack(shifts).reshape(np.shape(points))

    def moved(self, points: Array) -> Array:
        return points + self.at(points)

    def unmoved(self, points: Array) -> Array:
        """The places that `moved` takes to these."""
        guess = points - self.at(points)
        for _ in range(_MOST_INVERSE_STEPS):
            miss = self.moved(guess) - points
            if np.abs(miss).max(initial=0) < 1e-5:
                break
            guess = guess - _INVERSE_DAMPING * miss
        return guess

    def area_ratios(self) -> Array:
        """For each cell, its area after the move over that before. Tissue that folds over has one under 0."""
        in_cells = self.shifts / np.diag(self.lattice.matrix)
        x_down, x_across = np.gradient(in_cells[..., 0])
        y_down, y_across = np.gradient(in_cells[..., 1])
        return (1 + x_across) * (1 + y_down) - x_down * y_across

    def sample(self, source: Pyramid, to_source: Array, grid: Lattice, *, extend: bool = False) -> Array:
        """The source's levels at each of the grid's points, once it is moved and then taken through `to_source`."""
        to_cells = np.linalg.inv(grid.matrix[:, :2])
        shifts = self.lattice.laid_on(cv2.transform(self.shifts, to_cells), grid)
        # The source is laid on the grid, widened to take in every shift, and each pixel is then fetched from that.
        least, most = np.array([cv2.minMaxLoc(plane)[:2] for plane in cv2.split(shifts)]).T
        corner = np.floor(least)
        width, height = (np.ceil(most) - corner + (grid.width, grid.height) + 1).astype(int)
        widened = affine.compose(to_source, grid.matrix, affine.scaling(np.ones(2), corner))
        levels = source.sample(widened, width, height, extend=extend)
        shifts[..., 0] += np.arange(grid.width, dtype=np.float32) - np.float32(corner[0])
        shifts[..., 1] += np.arange(grid.height, dtype=np.float32)[:, None] - np.float32(corner[1])
        return cv2.remap(levels, shifts, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
