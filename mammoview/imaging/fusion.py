"""One contour from several readers' contours, and how far two of them lie apart."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
import shapely

from mammoview.imaging.masks import fill, trace
from mammoview.model.arrays import Array, Mask
from mammoview.model.contour import Box, Contour
from mammoview.model.errors import MammoviewError

_LEAST_SIDE = 300
"""A smaller lesion is laid on a finer grid, so that the result has no steps."""
_MARGIN_SHARE = 0.25
"""STAPLE's result depends on how much background it sees, so that is a fixed share of the contours' extent."""
_POINTS_ALONG = 400
_MOST_ROUNDS = 1000
_SETTLED = 1e-8


def majority_contour(contours: Sequence[Contour]) -> Contour:
    return _fused(contours, majority)


def staple_contour(contours: Sequence[Contour]) -> Contour:
    return _fused(contours, lambda masks: staple(masks) > 0.5)


def majority(masks: Mask) -> Mask:
    """What more than half of the masks (readers, rows, columns) hold.

    Where exactly half do, the edge runs midway, so that two readers do not give only what they have in common.
    """
    votes = masks.sum(axis=0)
    inside = 2 * votes > len(masks)
    outside = 2 * votes < len(masks)
    if not inside.any():
        return inside
    return _squared_distance_to(inside) < _squared_distance_to(outside)


def staple(masks: Mask) -> Array:
    """The probability that each pixel is inside, by Warfield, Zou and Wells (2004). The prior is the masks' mean.

    It estimates each reader's sensitivity and specificity in turn with the truth, starting from the mean mask.
    """
    # Pixels with the same votes have the same probability, so each pattern of votes is worked out once.
    pattern_of = np.zeros(masks[0].size, int)
    for mask in masks:
        _, first, pattern_of = np.unique(2 * pattern_of + mask.ravel(), return_index=True, return_inverse=True)
    votes = masks.reshape(len(masks), -1)[:, first].T
    pixels = np.bincount(pattern_of)
    prior = masks.mean()

    probability = votes.mean(axis=1)
    for _ in range(_MOST_ROUNDS):
        inside = pixels * probability
        outside = pixels - inside
        if not (inside.sum() and outside.sum()):
            break
        sensitivity = inside @ votes / inside.sum()
        specificity = outside @ ~votes / outside.sum()
        if_inside = prior * np.where(votes, sensitivity, 1 - sensitivity).prod(axis=1)
        if_outside = (1 - prior) * np.where(votes, 1 - specificity, specificity).prod(axis=1)
        before = probability
        probability = if_inside / (if_inside + if_outside)
        if np.abs(probability - before).max() < _SETTLED:
            break
    return probability[pattern_of].reshape(masks.shape[1:])


def hausdorff_95(first: Contour, second: Contour) -> float:
    """The distance within which 95 % of each outline's length lies from the other."""
    return max(_directed_95(first, second), _directed_95(second, first))


def _directed_95(start: Contour, to: Contour) -> float:
    distances = shapely.distance(shapely.points(start.resampled(_POINTS_ALONG)), shapely.LinearRing(to.points))
    return float(np.percentile(distances, 95))


def _squared_distance_to(mask: Mask) -> Array:
    """In whole numbers. On one thread OpenCV's last digit varies from call to call, and would break ties at random."""
    distance = cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.rint(distance.astype(float) ** 2)


def _fused(contours: Sequence[Contour], fuse: Callable[[Mask], Mask]) -> Contour:
    """The largest piece of the result."""
    if len(set(contours)) == 1:
        return contours[0]
    extent = Box.around(np.vstack([contour.points for contour in contours]))
    field = extent.grown(_MARGIN_SHARE * extent.size)
    origin = np.floor(field.low)
    scale = max(1.0, _LEAST_SIDE / extent.size.max())
    columns, rows = np.ceil((field.high - origin) * scale).astype(int) + 1
    masks = np.array([fill(Contour((contour.points - origin) * scale), (rows, columns)) for contour in contours])
    if not majority(masks).any():
        raise MammoviewError("no part of it lies within most of the contours")
    return Contour(np.round(trace(fuse(masks)).points / scale + origin, 3))
