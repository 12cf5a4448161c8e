"""Between contours and masks. A pixel belongs to a contour if its centre does, so the two convert without drift."""

import contourpy
import cv2
import numpy as np

from mammoview.imaging.header import check_size
from mammoview.model.arrays import Array, Mask
from mammoview.model.contour import Contour
from mammoview.model.errors import MammoviewError

_NUDGE = 1e-6
_SILHOUETTE_LEVEL = np.uint16(1000)


def fill(contour: Contour, shape: tuple[int, ...]) -> Mask:
    """The pixels whose centres the outline winds round."""
    mask = np.zeros(shape, bool)
    left, top = np.clip(np.floor(contour.box.low), 0, shape[::-1]).astype(int)
    right, bottom = np.clip(np.ceil(contour.box.high) + 1, 0, shape[::-1]).astype(int)
    start = contour.points - (left + _NUDGE, top + _NUDGE)
    end = np.roll(start, -1, axis=0)
    start_row = np.clip(np.ceil(start[:, 1]), 0, bottom - top).astype(int)
    end_row = np.clip(np.ceil(end[:, 1]), 0, bottom - top).astype(int)

    # One crossing for each edge and each row of pixel centres that it spans.
    counts = np.abs(end_row - start_row)
    edge = np.repeat(np.arange(len(start)), counts)
    first_crossing = np.cumsum(counts) - counts
    rows_down_edge = np.arange(len(edge)) - first_crossing[edge]
    y = np.minimum(start_row, end_row)[edge] + rows_down_edge
    x0, y0 = start[edge].T
    dx, dy = (end - start)[edge].T
    x = np.clip(np.ceil(x0 + (y - y0) * dx / dy), 0, right - left).astype(int)

    # Along a row, each crossing raises or lowers the winding number.
    winding = np.zeros((bottom - top, right - left + 1), np.int16)
    np.add.at(winding, (y, x), np.sign(dy).astype(np.int16))
    mask[top:bottom, left:right] = np.cumsum(winding[:, :-1], axis=1, dtype=np.int16) != 0
    return mask


def silhouette(contour: Contour) -> tuple[Array, Array]:
    """The levels that stand in for a shape with no image, and where their first pixel lies."""
    box = contour.box.grown(0.3 * contour.box.size.max() + 2)
    origin = np.floor(box.low)
    columns, rows = box.size.astype(int)
    check_size(rows, columns)
    inside = fill(Contour(contour.points - origin), (rows, columns))
    return inside * _SILHOUETTE_LEVEL + _SILHOUETTE_LEVEL, origin


def trace(mask: Array) -> Contour:
    """The outline of a mask's largest part, half a pixel outside its pixel centres. Holes are ignored."""
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    if not width:
        raise MammoviewError("the mask is empty")
    cropped = mask[top : top + height, left : left + width].astype(np.float32)
    return Contour(isoline(cropped).points + (left, top))


def isoline(inside: Array) -> Contour:
    """The largest closed line along which a map from 0 to 1 is one half."""
    # Just under a half, so that pixels which touch at a corner stay joined.
    lines = contourpy.contour_generator(z=np.pad(inside, 1), line_type="Separate").lines(0.5 - 1e-4)
    contours = [Contour(np.round(line - 1, 3)) for line in map(np.asarray, lines) if np.ptp(line, axis=0).min() > 0.01]
    if not contours:
        raise MammoviewError("nothing would be left of the contour")
    return max(contours, key=lambda contour: contour.area)


def dice(first: Mask, second: Mask) -> float:
    return 2 * int((first & second).sum()) / max(int(first.sum() + second.sum()), 1)
