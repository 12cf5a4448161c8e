"""Places worth a closer look: round, brighter than their surround, and with gradients that converge on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from mammoview.imaging.breast import OVERVIEW_MM, Breast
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
    scores = _scores(tissue.breast, radii_mm)
    best = np.max(scores, axis=0)
    best_radius = np.argmax(scores, axis=0)
    is_peak = (best == cv2.dilate(best, np.ones((5, 5), np.uint8))) & (best > 0)
    peaks = np.argwhere(is_peak)[np.argsort(-best[is_peak], kind="stable")]

    xy = tissue.spacing.xy
    taken = [(box.centre * xy, float((box.size * xy).max()) / 2 + 10) for box in avoid]
    found: list[Blob] = []
    for y, x in peaks:
        centre_mm = (np.array([x, y]) + 0.5) * OVERVIEW_MM
        radius_mm = radii_mm[best_radius[y, x]]
        if len(found) < count and all(np.hypot(*(centre_mm - other)) > radius_mm + reach for other, reach in taken):
            taken.append((centre_mm, radius_mm))
            centre = centre_mm / xy - 0.5
            found.append(Blob((float(centre[0]), float(centre[1])), radius_mm))
    return found


def _scores(breast: Breast, radii_mm: Sequence[float]) -> list[Array]:
    """For each radius, how much each pixel of the overview looks like the middle of such a blob."""
    low, high = breast.range
    inside = breast.mask.astype(np.float32)
    values = np.maximum((breast.overview.astype(np.float32) - low) / (high - low), -0.1) * inside
    depth_mm = breast.depth_mm()

    def blur(sigma_mm: float) -> Array:  # Of tissue only, so that the skin line is no edge.
        sigma = sigma_mm / OVERVIEW_MM
        return cv2.GaussianBlur(values, (0, 0), sigma) / (cv2.GaussianBlur(inside, (0, 0), sigma) + 1e-4)

    detail = blur(1.0) - blur(14.0)
    dx = cv2.Sobel(detail, cv2.CV_32F, 1, 0) / 8
    dy = cv2.Sobel(detail, cv2.CV_32F, 0, 1) / 8
    length = cv2.magnitude(dx, dy) + 0.002
    uphill_x = dx / length * inside
    uphill_y = dy / length * inside

    scores = []
    for radius_mm in radii_mm:
        sigma_mm = 0.6 * radius_mm
        dome = _dome(blur(sigma_mm)) * (sigma_mm / OVERVIEW_MM) ** 2  # Scaled, so that radii can be compared.
        outward_x, outward_y = _ring(radius_mm)
        converging = -(cv2.filter2D(uphill_x, -1, outward_x) + cv2.filter2D(uphill_y, -1, outward_y))
        usable = depth_mm > max(_CLEAR_OF_SKIN_MM, 0.8 * radius_mm)
        scores.append(np.sqrt(dome) * np.maximum(converging, 0) ** 2 * usable)
    return scores


def _dome(values: Array) -> Array:
    """How strongly the grey curves down, less a share of how unevenly it does, so that a ridge counts for less."""
    xx = cv2.Sobel(values, cv2.CV_32F, 2, 0, ksize=1)
    yy = cv2.Sobel(values, cv2.CV_32F, 0, 2, ksize=1)
    xy = cv2.Sobel(values, cv2.CV_32F, 1, 1) / 4
    return np.maximum(-(xx + yy) / 2 - 0.5 * cv2.magnitude((xx - yy) / 2, xy), 0)


@cache
def _ring(radius_mm: float) -> tuple[Array, Array]:
    """The outward direction's x and y over a ring, with weights that sum to 1."""
    reach = int(1.4 * radius_mm / OVERVIEW_MM) + 1
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1].astype(np.float32)
    distance = np.hypot(x, y) + 1e-6
    weight = np.exp(-(((distance * OVERVIEW_MM / radius_mm - 0.9) / 0.35) ** 2))
    return x / distance * weight / weight.sum(), y / distance * weight / weight.sum()
