"""Masks whose edges are blended, by anti-aliasing, JPEG or a network, and how they differ from pictures."""

import cv2
import numpy as np

from mammoview.exchange.masks.limits import MOST_LESION_PIXELS, MOST_PARTS
from mammoview.model.arrays import Array, Mask
from mammoview.model.errors import MammoviewError

_SMALL_LABELS = 16
_FEWEST_BLENDS = 3
_SAMPLE = 2_000_000
_LEVEL_SHARE = 0.2
_FEWEST_FLAT = 9
_NEAR = 0.1
_GRAIN = 0.002
_LARGE_SHARE = 0.05
_FAINT = 0.15
_MOST_UNSETTLED = 2.0
_TINY = 200
"""Pixels. A lesion of a few pixels is all edge."""
_PICTURE = "it looks like a picture, not a mask: most of what it marks is shaded"


def has_soft_edges(values: Array, strength: Array) -> bool:
    """Whether several values occur only in slivers beside others. A label has pixels that its own surround."""
    is_whole_numbers = strength.dtype.kind != "f" or not (strength % 1).any()
    if is_whole_numbers and int(strength.min()) >= -_SMALL_LABELS and strength.max() <= _SMALL_LABELS:
        return False
    # Every few rows are enough, and bound the sorting.
    step = values.size // _SAMPLE + 1
    here, right = values[::step, :-1], values[::step, 1:]
    here_strength, right_strength = strength[::step, :-1], strength[::step, 1:]
    is_step = (here_strength != right_strength) & (here != 0) & (right != 0)
    beside_others = np.union1d(here_strength[is_step], right_strength[is_step])
    if len(beside_others) < _FEWEST_BLENDS:
        return False
    levels, counts = np.unique(strength[::step], return_counts=True)
    flat_levels, flat_counts = np.unique(strength[::step][_flat(strength)[::step]], return_counts=True)
    solid = flat_levels[flat_counts >= _LEVEL_SHARE * counts[np.searchsorted(levels, flat_levels)]]
    return len(np.setdiff1d(beside_others, solid)) >= _FEWEST_BLENDS


def hardened(values: Array, strength: Array, marked: Mask, slice_area: int) -> Array:
    """Labels with sharp edges. Each cluster of marks ends where its paint has faded to half."""
    from scipy import ndimage

    if values.size > MOST_LESION_PIXELS:
        raise MammoviewError(f"it looks like a picture: it is shaded over {MOST_LESION_PIXELS // 10**6} megapixels")
    count, clusters = cv2.connectedComponents(marked.view(np.uint8), connectivity=8)
    boxes = ndimage.find_objects(clusters) if count <= 5 * MOST_PARTS else []
    if not boxes or sum(clusters[box].size for box in boxes) > 3 * MOST_LESION_PIXELS:
        raise MammoviewError(_PICTURE)

    strength = strength.astype(np.float32)
    flat = _flat(strength)
    # The median passes over JPEG's overshoot.
    calm = cv2.medianBlur(strength, 5)
    top = float(calm.max()) if calm.max() > 0 else float(strength.max())
    labels = np.zeros_like(values)
    settled = 0
    unsettled = 0
    even = 0
    for number, box in enumerate(boxes, 1):
        cluster = clusters[box] == number
        own = strength[box][cluster]
        levels = _levels(strength[box][cluster & flat[box]], len(own))
        if not levels and own.max() <= top / 2:  # Ringing, or what a network thought unlikely.
            continue
        even += len(own) if levels else 0
        peak = max(float(calm[box][cluster].max()), top / 2)
        if not levels or peak > (1 + _NEAR) * levels[-1]:
            levels = [level for level in levels if level > _FAINT * peak] + [peak]
        is_settled = own >= (1 - _NEAR) * levels[-1]
        for level in levels[:-1]:
            is_settled |= np.abs(own - level) <= _NEAR * level
        settled += int(is_settled.sum())
        unsettled += int((~is_settled & (own > _FAINT * levels[0])).sum())
        inside = cluster & (strength[box] > levels[0] / 2)
        if inside.any():
            labels[box][inside] = _nearest_paint(values[box], strength[box], inside, flat[box])[inside]
    # A dense breast can be nearly all white too, but it is large, and has a grain.
    is_large = settled > _LARGE_SHARE * slice_area
    is_even = even > settled / 2 or np.abs(strength - calm)[labels != 0].sum() < _GRAIN * top * settled
    is_dense_breast = is_large and not is_even and unsettled > settled / 5
    if is_dense_breast or not settled or unsettled > max(_MOST_UNSETTLED * settled, _TINY):
        raise MammoviewError(_PICTURE)
    return labels


def _flat(values: Array) -> Mask:
    """The pixels that equal their four neighbours."""
    flat = np.zeros(values.shape, bool)
    middle = values[1:-1, 1:-1]
    flat[1:-1, 1:-1] = (middle == values[:-2, 1:-1]) & (middle == values[2:, 1:-1])
    flat[1:-1, 1:-1] &= (middle == values[1:-1, :-2]) & (middle == values[1:-1, 2:])
    return flat


def _levels(flat_values: Array, area: int) -> list[float]:
    """The values that evenly cover a good share of an area, in rising order."""
    levels, counts = np.unique(flat_values, return_counts=True)
    return levels[(counts >= max(_FEWEST_FLAT, _LEVEL_SHARE * area)) & (levels > 0)].tolist()


def _nearest_paint(values: Array, strength: Array, inside: Mask, flat: Mask) -> Array:
    """So that two paints that touch stay two."""
    is_pure = inside & flat & _flat(values)
    paints = _levels(values[is_pure], int(inside.sum()) // 4)
    if len(paints) < 2:
        paint = paints[0] if paints else values[inside][strength[inside].argmax()]
        return np.full_like(values, paint)
    is_pure &= np.isin(values, paints)
    _, nearest = cv2.distanceTransformWithLabels(
        (~is_pure).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return values[is_pure][nearest - 1]
