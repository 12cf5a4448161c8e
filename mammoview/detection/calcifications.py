"""Finding individual calcifications, and their clusters."""

from dataclasses import dataclass

import cv2
import numpy as np
import shapely

from mammoview.detection.speck_detectors import (
    CELL,
    CLUSTER_GAP_MM,
    MOST_CANDIDATES,
    difference_of_gaussians,
    ring_contrast,
)
from mammoview.imaging import affine
from mammoview.imaging.breast import OVERVIEW_MM
from mammoview.imaging.tissue import Region, Tissue
from mammoview.model.arrays import Array, Point
from mammoview.model.contour import Box
from mammoview.model.errors import MammoviewError
from mammoview.model.marks import Marks
from mammoview.model.maths import ceil_div
from mammoview.model.spacing import Spacing

DETECTORS = {"default": "Ring contrast over local noise", "paper": "Difference of Gaussians (the paper's)"}
LIKELY = 0.5
"""Scores run from 0 to 1. From here on, the default detector's marks are shown unless the reader asks for more."""
PAPER_PIXEL_MM = 0.1
_PIXEL_MM = 0.07
_LIKELY_CONTRAST = 6.0
_SKIN_CELLS = {"default": 1, "paper": 4}
"""Of the overview. The paper only met regions inside the breast, and its filter fires all along the skin line."""
_CLUSTER_SIZE = 3
_SAME_MARK_MM = 0.3


@dataclass(frozen=True, eq=False)
class Calcifications:
    """Stored positions with their scores, the likeliest first."""

    points: Array
    scores: Array


def find_calcifications(tissue: Tissue, detector: str = "default", within: Box | None = None) -> Calcifications:
    if detector not in DETECTORS:
        raise MammoviewError(f"there is no detector {detector!r}; use {' or '.join(DETECTORS)}")
    left, top, width, height = cv2.boundingRect(tissue.breast.mask.view(np.uint8))
    if min(width, height) < 3:
        return Calcifications(np.zeros((0, 2)), np.zeros(0))
    xy = tissue.spacing.xy
    box = within or Box.around(np.array([[left, top], [left + width, top + height]]) * OVERVIEW_MM / xy)
    box = Box.around(np.round([box.low, box.high]))
    region = tissue.region(box, _pixel_mm(detector, tissue.spacing))
    detect = difference_of_gaussians if detector == "paper" else ring_contrast
    points, strength = detect(region, _usable(tissue, region, _SKIN_CELLS[detector]))
    order = np.argsort(-strength, kind="stable")[:MOST_CANDIDATES]
    ratio = (np.maximum(strength[order], 0) / _LIKELY_CONTRAST) ** 3
    return Calcifications(region.to_stored(points[order]), ratio / (1 + ratio))


def _pixel_mm(detector: str, spacing: Spacing) -> float:
    if detector == "paper":
        return PAPER_PIXEL_MM
    # Pixels near the usual size are left alone, since interpolation would blur the faintest specks.
    own = float(spacing.xy.min())
    return own if own > 0.06 else _PIXEL_MM


def _usable(tissue: Tissue, region: Region, skin_cells: int) -> Array:
    """For each cell of the region: whether it is breast, clear of the skin line and of the image's edge."""
    side = 2 * skin_cells + 1
    inner = cv2.erode(tissue.breast.mask.view(np.uint8), np.ones((side, side), np.uint8), borderValue=1)
    scale = tissue.spacing.xy / OVERVIEW_MM
    first_cell = region.to_stored(np.full(2, CELL / 2))
    to_overview = affine.scaling(region.step * CELL * scale, (first_cell + 0.5) * scale - 0.5)
    rows, columns = region.values.shape
    size = ceil_div(columns, CELL), ceil_div(rows, CELL)
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(inner, to_overview, size, flags=flags, borderMode=cv2.BORDER_REPLICATE) > 0


def marked(found: Calcifications, threshold: float, marks: Marks, spacing: Spacing) -> Array:
    """The detector's marks from `threshold` up, less those the reader removed, and with those they added."""
    points = found.points[found.scores >= threshold]
    changed = np.reshape(marks.removed + marks.added, (-1, 2))
    gaps = np.linalg.norm((points[:, None] - changed) * spacing.xy, axis=2)
    return np.vstack([points[(gaps > _SAME_MARK_MM).all(axis=1)], np.reshape(marks.added, (-1, 2))])


def mark_near(shown: Array, point: Array, reach_mm: float, spacing: Spacing) -> Point | None:
    """The shown mark that a click at `point` means, if there is one."""
    gaps = np.hypot(*((shown - point) * spacing.xy).T)
    if not len(gaps) or gaps.min() > max(reach_mm, _SAME_MARK_MM):
        return None
    x, y = shown[gaps.argmin()].tolist()
    return x, y


def clusters(points: Array, spacing: Spacing) -> list[tuple[Array, int]]:
    """An outline and a count for each group of three or more marks that are chained within 5 mm of each other."""
    spots = shapely.points(points * spacing.xy)
    groups = []
    for area in shapely.get_parts(shapely.union_all(shapely.buffer(spots, CLUSTER_GAP_MM / 2, quad_segs=4))):
        members = spots[shapely.contains(area, spots)]
        if len(members) >= _CLUSTER_SIZE:
            outline = shapely.multipoints(members).convex_hull.buffer(1.5, quad_segs=4)
            groups.append((shapely.get_coordinates(outline) / spacing.xy, len(members)))
    return groups
