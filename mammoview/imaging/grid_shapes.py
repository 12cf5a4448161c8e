"""Growing, opening and joining shapes on a grid of 0.4 mm."""

import cv2
import numpy as np

from mammoview.model.arrays import Mask

GRID_MM = 0.4
_LARGEST_HOLE_MM2 = 1200.0


def is_rectangle(body: Mask) -> bool:
    outlines, _ = cv2.findContours(body.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    outline = max(outlines, key=cv2.contourArea)
    _, (width, height), _ = cv2.minAreaRect(outline)
    is_solid = body.sum() > 0.7 * width * height  # A frame has a rectangle's outline too.
    return bool(is_solid and cv2.contourArea(outline) > 0.92 * width * height)


def joined(mask: Mask, seed: Mask) -> Mask:
    """The parts of `mask` that reach `seed`."""
    count, parts = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)
    reaches = np.zeros(count, bool)
    reaches[parts[seed]] = True
    reaches[0] = False
    return reaches[parts]


def filled(mask: Mask) -> Mask:
    """Without its holes, but for large ones. Those are air that a film's border has closed in."""
    _, parts, stats, _ = cv2.connectedComponentsWithStats((~mask).view(np.uint8), connectivity=4)
    is_hole = stats[:, cv2.CC_STAT_AREA] * GRID_MM**2 < _LARGEST_HOLE_MM2
    for edge in (parts[0], parts[-1], parts[:, 0], parts[:, -1]):
        is_hole[edge] = False
    return mask | is_hole[parts]


def grown(mask: Mask, by_mm: float) -> Mask:
    cells = round(by_mm / GRID_MM)
    if cells > 8:  # Then a map of distances is quicker than a disc.
        return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 5) <= cells
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * cells + 1, 2 * cells + 1))
    return cv2.dilate(mask.view(np.uint8), disc) > 0


def opened(mask: Mask, thinnest_mm: float) -> Mask:
    """Without whatever is thinner than that."""
    return grown(~grown(~mask, thinnest_mm / 2), thinnest_mm / 2) & mask
