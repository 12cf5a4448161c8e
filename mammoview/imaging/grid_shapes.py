"""Growing, opening and joining shapes on a grid of 0.4 mm. Each works only on the box that its result can reach."""

import cv2
import numpy as np

from mammoview.model.arrays import Array, Mask

GRID_MM = 0.4
_LARGEST_HOLE_MM2 = 1200.0


def is_rectangle(body: Mask) -> bool:
    outlines, _ = cv2.findContours(body.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    outline = max(outlines, key=cv2.contourArea)
    _, (width, height), _ = cv2.minAreaRect(outline)
    is_solid = body.sum() > 0.7 * width * height  # A frame has a rectangle's outline too.
    return bool(is_solid and cv2.contourArea(outline) > 0.92 * width * height)


def parts_of(mask: Mask, connectivity: int) -> tuple[Array, Array]:
    """The number of each cell's part, and how many cells each part has. Part 0 is the background, and has none."""
    count, parts = cv2.connectedComponents(mask.view(np.uint8), connectivity=connectivity)
    return parts, np.bincount(parts[mask], minlength=count)


def joined(mask: Mask, seed: Mask) -> Mask:
    """The parts of `mask` that reach `seed`."""
    box = _box_round(mask, 1)
    count, parts = cv2.connectedComponents(mask[box].view(np.uint8), connectivity=4)
    reaches = np.zeros(count, bool)
    reaches[parts[seed[box]]] = True
    reaches[0] = False
    result = np.zeros(mask.shape, bool)
    result[box] = mask[box] if reaches[1:].all() else reaches.take(parts)
    return result


def filled(mask: Mask) -> Mask:
    """Without its holes, but for large ones. Those are air that a film's border has closed in."""
    framed = cv2.copyMakeBorder(mask.view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=0)
    cv2.floodFill(framed, None, (0, 0), 1)
    holes = framed[1:-1, 1:-1] == 0
    if np.count_nonzero(holes) * GRID_MM**2 < _LARGEST_HOLE_MM2:
        return mask | holes
    parts, cells = parts_of(holes, connectivity=4)
    is_small = cells * GRID_MM**2 < _LARGEST_HOLE_MM2
    return mask | (holes & is_small.take(parts))


def grown(mask: Mask, by_mm: float) -> Mask:
    cells = round(by_mm / GRID_MM)
    box = _box_round(mask, cells + 1)
    result = np.zeros(mask.shape, bool)
    if cells > 8:  # Then a map of distances is quicker than a disc.
        result[box] = cv2.distanceTransform((~mask[box]).view(np.uint8), cv2.DIST_L2, 5) <= cells
    else:
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * cells + 1, 2 * cells + 1))
        result[box] = cv2.dilate(mask[box].view(np.uint8), disc) > 0
    return result


def opened(mask: Mask, thinnest_mm: float) -> Mask:
    """Without whatever is thinner than that."""
    box = _box_round(mask, 2)
    core = ~grown(~mask[box], thinnest_mm / 2)
    result = np.zeros(mask.shape, bool)
    result[box] = grown(core, thinnest_mm / 2) & mask[box]
    return result


def _box_round(mask: Mask, margin: int) -> tuple[slice, slice]:
    """Its rows and columns, with that many cells more on each side. An empty mask gives a corner of the grid."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return slice(max(top - margin, 0), top + height + margin), slice(max(left - margin, 0), left + width + margin)
