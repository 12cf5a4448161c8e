"""Calcifications inserted at known places."""

from dataclasses import replace

import cv2
import numpy as np

from mammoview.imaging.breast import OVERVIEW_MM
from mammoview.imaging.grey import TOP_LEVEL, Grey
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.arrays import Array
from mammoview.model.errors import MammoviewError

SMALLEST_MM = 0.1
LARGEST_MM = 1.0
_CONTRAST_PER_MM = 2.0
"""Of the breast's range of grey, for each millimetre of calcium. It levels off, as a presented image does."""
_UNSHARPNESS_MM = 0.04


def with_specks(
    rng: np.random.Generator, image: Mammogram, clustered: int = 12, scattered: int = 6
) -> tuple[Mammogram, Array]:
    """The image with one cluster and some lone specks, and (x, y, diameter in mm) of each. The cluster comes first."""
    depth = image.breast.depth_mm()
    if depth.max() < 8:
        raise MammoviewError("there is too little breast to put calcifications in")

    def spots(count: int, deeper_than_mm: float) -> Array:
        cells = np.argwhere(depth >= min(deeper_than_mm, 0.8 * depth.max()))[:, ::-1]
        return (rng.choice(cells, count) + rng.random((count, 2))) * OVERVIEW_MM

    # A loose spiral, so that no two specks of the cluster merge.
    turns = np.arange(clustered) * 2.4 + rng.uniform(0, 6.3)
    spiral = 1.5 * np.sqrt(np.arange(clustered) + 0.5)[:, None] * np.column_stack([np.cos(turns), np.sin(turns)])
    xy = image.spacing.xy
    points = np.vstack([spots(1, 27) + spiral + rng.normal(0, 0.25, spiral.shape), spots(scattered, 6)]) / xy
    diameters = np.clip(rng.lognormal(np.log(0.28), 0.5, len(points)), SMALLEST_MM, LARGEST_MM)

    levels = image.grey.to_levels(image.pixels)
    low, high = image.breast.range
    for point, diameter in zip(points, diameters):
        reach = np.ceil((diameter + 0.3) / xy).astype(int)
        left, top = np.maximum(point.astype(int) - reach, 0)
        right, bottom = point.astype(int) + reach + 1
        patch = levels[top:bottom, left:right]
        # Drawn four times finer and averaged, since the smallest are hardly more than a pixel.
        y, x = (np.indices((4 * patch.shape[0], 4 * patch.shape[1])) + 0.5) / 4 - 0.5
        stretch = rng.uniform(0.8, 1.25)
        across_mm = (x + left - point[0]) * xy[0] * stretch
        down_mm = (y + top - point[1]) * xy[1] / stretch
        radii = np.hypot(across_mm, down_mm) / (diameter / 2)
        ball = diameter * np.sqrt(np.maximum(1 - radii**2, 0))
        unsharp = cv2.GaussianBlur(ball, (0, 0), 4 * _UNSHARPNESS_MM / xy[0])
        thickness = cv2.resize(unsharp, patch.shape[::-1], interpolation=cv2.INTER_AREA)
        gain = _CONTRAST_PER_MM * rng.uniform(0.6, 1.2) * (high - low)
        patch[:] = np.minimum(patch + gain * thickness + 0.5, TOP_LEVEL)
    return replace(image, pixels=levels, grey=Grey.of_levels()), np.column_stack([points, diameters])
