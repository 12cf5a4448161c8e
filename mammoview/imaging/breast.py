"""Where the breast lies, on a small copy of the image."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mammoview.imaging import affine
from mammoview.imaging.pyramid import Pyramid
from mammoview.model.arrays import Array, Mask
from mammoview.model.cached import cached_property
from mammoview.model.contour import Box
from mammoview.model.maths import percentiles_of_sorted
from mammoview.model.spacing import Spacing

OVERVIEW_MM = 0.8
_LONGEST_OVERVIEW = 8192
_SKIN_ALLOWANCE_MM = 5.0


@dataclass(frozen=True, eq=False)
class Breast:
    """Levels at 0.8 mm, with 0 wherever there is no breast, so that labels burnt into the air are gone."""

    overview: Array

    @classmethod
    def find(cls, pyramid: Pyramid, spacing: Spacing) -> "Breast":
        step = OVERVIEW_MM / spacing.xy
        width, height = np.clip(np.round(pyramid.size / step), 1, _LONGEST_OVERVIEW).astype(int)
        levels = pyramid.sample(affine.shrinking(step), width, height, extend=True)
        return cls(levels * _breast_mask(levels))

    @cached_property
    def mask(self) -> Mask:
        return self.overview > 0

    def percentiles(self, ranks: Sequence[float]) -> list[float]:
        return percentiles_of_sorted(self._sorted_levels, ranks).tolist()

    @cached_property
    def _sorted_levels(self) -> Array:
        core = cv2.erode(self.mask.astype(np.uint8), _disc(1.6)) > 0  # The skin line is part air.
        inside = self.overview[core if core.any() else self.mask]
        return np.sort(inside) if inside.size else np.zeros(1)

    @cached_property
    def range(self) -> tuple[float, float]:
        """The levels that analysis calls 0 and 1."""
        low, high = self.percentiles([5, 99])
        return low, max(high, low + 1)

    @cached_property
    def surroundings(self) -> Mask:
        """The breast and a rim beyond it, since the skin line of a film is too dark to find."""
        return cv2.dilate(self.mask.astype(np.uint8), _disc(_SKIN_ALLOWANCE_MM)) > 0

    def depth_mm(self) -> Array:
        """For each pixel of the overview, the distance to the skin or to the image's edge."""
        padded = np.pad(self.mask, 1).view(np.uint8)
        return cv2.distanceTransform(padded, cv2.DIST_L2, 3)[1:-1, 1:-1] * OVERVIEW_MM

    def touches(self, box_mm: Box) -> bool:
        x0, y0 = np.maximum(box_mm.low / OVERVIEW_MM - 1, 0).astype(int)
        x1, y1 = np.maximum(box_mm.high / OVERVIEW_MM + 1, 0).astype(int)
        return bool(self.surroundings[y0:y1, x0:x1].any())

    @cached_property
    def chest_wall(self) -> str:
        """The edge that the breast stands on: left, right, or empty if that is unclear."""
        heights = self.mask.sum(axis=0)
        heights = heights[heights > 0]
        third = max(len(heights) // 3, 1)
        left = int(heights[:third].sum())
        right = int(heights[-third:].sum())
        if abs(left - right) <= 0.04 * (left + right):
            return ""
        return "left" if left > right else "right"

    @cached_property
    def pose(self) -> Array:
        """A turn, perhaps mirrored, as a 2x2 matrix, that brings any way of storing this image to the same one.

        Its columns point along the breast's short and long axes, each to the side on which the tissue tails off.
        """
        moments = cv2.moments(self.overview.astype(np.float32))
        _, axes = np.linalg.eigh([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]])
        x, y = axes
        skews = moments["mu30"] * x**3 + 3 * moments["mu21"] * x**2 * y
        skews += moments["mu03"] * y**3 + 3 * moments["mu12"] * x * y**2
        return axes * np.where(skews < 0, -1, 1)


def _breast_mask(levels: Array) -> Mask:
    present = levels > 0
    if not present.any():
        return present
    air, bright = np.percentile(levels[present], [1, 99])
    if present.mean() < 0.95:
        # Padding stands for air. Pixels that average the two would count as very dark tissue.
        core = cv2.erode(present.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
        if core.any():
            present = core
        air, bright = np.percentile(levels[present], [1, 99])
    if bright <= air:
        return np.zeros_like(present)
    air = max(air, _air_at_edge(levels, bright - air, darker_than=air + 0.4 * (bright - air)))
    tissue = present & (levels > air + 0.04 * (bright - air))
    if tissue.sum() > 0.95 * present.sum() and present.mean() >= 0.95:
        return present  # A crop with no air in it.
    opened = cv2.morphologyEx(tissue.astype(np.uint8), cv2.MORPH_OPEN, _disc(4.0))
    count, parts = cv2.connectedComponents(opened, connectivity=4)
    if count < 2:
        return tissue
    # Labels and unexposed film are as bright as the image gets; a breast mostly is not.
    pixel_weights = np.where(levels < air + 0.9 * (bright - air), 1, 0.05)
    weight = np.bincount(parts.ravel(), pixel_weights.ravel())
    weight[0] = 0  # The background.
    kept = (weight >= 0.4 * weight.max())[parts].astype(np.uint8)
    outlines, _ = cv2.findContours(kept, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return present & (cv2.drawContours(kept, outlines, -1, 1, cv2.FILLED) > 0)


def _air_at_edge(levels: Array, span: float, darker_than: float) -> float:
    """The level of the darkest flat edge. On a film it may lie well above the darkest pixel."""
    if min(levels.shape) < 60:
        return 0.0
    edges = levels[5:15], levels[-15:-5], levels[:, 5:15].T, levels[:, -15:-5].T
    edge = min(edges, key=lambda strip: float(np.median(strip))).astype(np.float32)
    flat = np.median(np.abs(edge[:, 3:] - edge[:, :-3])) < 0.004 * span
    return float(np.median(edge)) if flat and np.median(edge) < darker_than else 0.0


def _disc(radius_mm: float) -> Array:
    side = 2 * round(radius_mm / OVERVIEW_MM) + 1
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
