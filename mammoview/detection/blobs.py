"""Places worth a closer look: round, brighter than their surround, and with gradients that converge on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from mammoview.imaging.breast import OVERVIEW_MM
from mammoview.imaging.tissue import Tissue
from mammoview.model.arrays import Array, Point
from mammoview.model.contour import Box

USUAL_RADII_MM = (3.5, 5.0, 7.0, 10.0, 14.0)
LARGE_RADII_MM = (14.0, 20.0, 28.0)
_CLEAR_OF_SKIN_MM = 4.0


@dataclass(frozen=True)
class Blob:
    centre: Point
    radius_mm: float


def find_blobs(
    tissue: Tissue, count: int, avoid: Sequence[Box] = (), radii_mm: Sequence[float] = USUAL_RADII_MM
) -> list[Blob]:
    """The best `count`, best first, none of which overlaps another or comes near a box to `avoid`."""
    breast = tissue.breast
    low, high = breast.range
    inside = breast.mask.astype(np.float32)
    values = np.maximum((breast.overview.astype(np.float32) - low) / (high - low), -0.1) * inside
    depth = cv2.distanceTransform(np.pad(breast.mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1] * OVERVIEW_MM

    def blur(sigma_mm: float) -> Array:  # Of tissue only, so that the skin line is no edge.
        top, bottom = (cv2.GaussianBlur(plane, (0, 0), sigma_mm / OVERVIEW_MM) for plane in (values, inside))
        return top / (bottom + 1e-4)

    detail = blur(1.0) - blur(14.0)
    dx, dy = cv2.Sobel(detail, cv2.CV_32F, 1, 0) / 8, cv2.Sobel(detail, cv2.CV_32F, 0, 1) / 8
    length = cv2.magnitude(dx, dy) + 0.002
    scores = []
    for radius in radii_mm:
        smooth, scale = blur(0.6 * radius), (0.6 * radius / OVERVIEW_MM) ** 2
        xx, yy = (cv2.Sobel(smooth, cv2.CV_32F, *order, ksize=1) for order in ((2, 0), (0, 2)))
        xy = cv2.Sobel(smooth, cv2.CV_32F, 1, 1) / 4
        dome = np.maximum(-(xx + yy) / 2 - 0.5 * cv2.magnitude((xx - yy) / 2, xy), 0) * scale
        across, down = _ring(radius)
        converging = -(cv2.filter2D(dx / length * inside, -1, across) + cv2.filter2D(dy / length * inside, -1, down))
        usable = depth > max(_CLEAR_OF_SKIN_MM, 0.8 * radius)
        scores.append(np.sqrt(dome) * np.maximum(converging, 0) ** 2 * usable)
    best, which = np.max(scores, axis=0), np.argmax(scores, axis=0)
    peaks = np.argwhere((best == cv2.dilate(best, np.ones((5, 5), np.uint8))) & (best > 0))

    xy_mm = tissue.spacing.xy
    taken = [(box.centre * xy_mm, float((box.size * xy_mm).max()) / 2 + 10) for box in avoid]
    found: list[Blob] = []
    for y, x in peaks[np.argsort(-best[tuple(peaks.T)], kind="stable")]:
        at, radius = (np.array([x, y]) + 0.5) * OVERVIEW_MM, radii_mm[which[y, x]]
        if len(found) < count and all(np.hypot(*(at - other)) > radius + reach for other, reach in taken):
            taken.append((at, radius))
            centre = at / xy_mm - 0.5
            found.append(Blob((float(centre[0]), float(centre[1])), radius))
    return found


@cache
def _ring(radius_mm: float) -> tuple[Array, Array]:
    """The outward direction's x and y over a ring, with weights that sum to 1."""
    reach = int(1.4 * radius_mm / OVERVIEW_MM) + 1
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1].astype(np.float32)
    distance = np.hypot(x, y) + 1e-6
    weight = np.exp(-(((distance * OVERVIEW_MM / radius_mm - 0.9) / 0.35) ** 2))
    return x / distance * weight / weight.sum(), y / distance * weight / weight.sum()
