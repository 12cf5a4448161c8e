"""Telling a negative, whose air is bright and whose breast is dark, from everything else with bright parts."""

import cv2
import numpy as np

from mammoview.model.arrays import Array

SIDE = 256
"""The longer side of the sample that is judged."""
_SHORTEST_SIDE = 40
_FLAT = 0.06
"""Air varies by less than this share of the picture's range."""
_MOST_ROUGHNESS = 0.03
"""A slide also has a bright ground, but its tissue is much coarser than a breast's."""


def is_negative(levels: Array) -> bool:
    """Only if the inverse is clearly a breast in air, and the picture itself is not."""
    if min(levels.shape) < _SHORTEST_SIDE or (levels == 0).mean() > 0.1:  # Padding marks the air, and it is black.
        return False
    smooth = cv2.medianBlur(levels.astype(np.float32), 5)
    dark, bright = np.percentile(smooth, [2, 98])
    if bright <= dark:
        return False
    picture = np.clip((smooth - dark) / (bright - dark), 0, 1).astype(np.float32)
    return _is_breast_in_air(1 - picture) and not _is_breast_in_air(picture)


def _is_breast_in_air(picture: Array) -> bool:
    """Dark flat air round one body, which has texture."""
    inner = _without_rim(picture)
    air_level = np.percentile(inner, 8)
    air = inner < air_level + _FLAT
    if air_level > 0.3 or not 0.15 < air.mean() < 0.95:
        return False
    roughness = np.abs(inner - cv2.blur(inner, (7, 7)))
    breast = _largest_part(inner >= air_level + _FLAT)
    if breast.mean() < 0.05 or np.median(roughness[air]) > 0.5 * np.median(roughness[breast]):
        return False
    if np.mean(inner[breast] > 0.97) > 0.2:  # A mask, or a body that has the true air in it.
        return False
    if np.median(roughness[breast]) > _MOST_ROUGHNESS:
        return False

    return _is_shaped_like_a_breast(breast, air)


def _is_shaped_like_a_breast(body: Array, air: Array) -> bool:
    """Rounded, with the air outside it, and with one straight side: the chest wall."""
    hull = np.zeros(body.shape, np.uint8)
    cv2.fillConvexPoly(hull, cv2.convexHull(cv2.findNonZero(body.view(np.uint8))), 1)
    outside = hull == 0
    if body.sum() < 0.8 * hull.sum() or outside.mean() < 0.12 or air[outside].mean() < 0.75:
        return False
    if air[outside].sum() < 0.7 * air.sum():
        return False
    left, top, width, height = cv2.boundingRect(hull)
    box = body[top : top + height, left : left + width]
    if box.mean() > 0.93:  # A straight band, such as the film itself against the light.
        return False
    sides = [box[1].mean(), box[:, 1].mean(), box[-2].mean(), box[:, -2].mean()]
    return any(sides[wall] > 0.6 and sides[wall - 2] < 0.6 * sides[wall] for wall in range(4))


def _without_rim(picture: Array) -> Array:
    """A scan often takes in the film's unexposed edge, or the light beyond it."""
    rows, columns = (round(0.06 * side) for side in picture.shape)
    return np.ascontiguousarray(picture[rows:-rows, columns:-columns])


def _largest_part(mask: Array) -> Array:
    opened = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, np.ones((7, 7), np.uint8))
    count, parts = cv2.connectedComponents(opened, connectivity=4)
    if count < 2:
        return np.zeros_like(mask)
    return parts == 1 + np.bincount(parts.ravel())[1:].argmax()
