"""A square of tissue as the networks read it, in training and in use."""

from dataclasses import dataclass

import numpy as np

from mammoview.imaging import affine
from mammoview.imaging.tissue import Tissue
from mammoview.model.arrays import Array

AIR = -0.4
"""The value of air, of padding and of all that lies beyond the image."""
_DARKEST_TISSUE = -0.1
_BRIGHTEST = 3.0
_LEAST_SPREAD = 0.01


@dataclass(frozen=True, eq=False)
class Patch:
    """`values` run from about 0 in the darkest breast tissue to 1 in the densest."""

    values: Array
    pixel_mm: float
    matrix: Array
    """2x3, from this patch's (x, y) to stored pixels."""

    @classmethod
    def of(cls, tissue: Tissue, centre: Array, field_mm: float, side: int, axes: Array | None = None) -> "Patch":
        """`side` pixels across `field_mm`, round a stored point.

        The columns of `axes` are the directions of the patch's x and y on the image. By default they follow the
        breast's pose, so that a mirrored or turned image gives the same patch.
        """
        if axes is None:
            axes = tissue.breast.pose
        pixel_mm = field_mm / side
        linear = axes * pixel_mm / tissue.spacing.xy[:, None]
        middle = np.full(2, (side - 1) / 2)
        matrix = np.column_stack([linear, centre - linear @ middle])
        levels = tissue.pyramid.sample(matrix, side, side).astype(np.float32)
        low, high = tissue.breast.range
        values = np.clip((levels - low) / (high - low), AIR, _BRIGHTEST)
        values[levels == 0] = AIR
        return cls(values, pixel_mm, matrix)

    def to_stored(self, points: Array) -> Array:
        return affine.apply(self.matrix, points)

    def from_stored(self, points: Array) -> Array:
        return affine.apply(affine.invert(self.matrix), points)


def turned(axes: Array, number: int) -> Array:
    """The axes after that many quarter turns."""
    return axes @ np.linalg.matrix_power(np.array([[0, -1], [1, 0]]), number % 4)


def tissue_share(values: Array) -> Array:
    """1 in tissue and 0 in air, with a ramp between so that nothing jumps as the patch moves."""
    return np.clip((values - AIR) / (_DARKEST_TISSUE - AIR), 0, 1)


def standardised(values: Array, weights: Array) -> Array:
    """In SDs from the mean, both taken with `weights`."""
    total = float(weights.sum()) + 1e-3
    centred = values - float((values * weights).sum()) / total
    spread = np.sqrt(float((centred * centred * weights).sum()) / total)
    return centred / np.float32(spread + _LEAST_SPREAD)
