"""What the contour and mass networks are shown of a patch and its prompt, in training and in use."""

import cv2
import numpy as np

from mammoview.imaging.patch import standardised, tissue_share
from mammoview.model.arrays import Array
from mammoview.model.contour import Box

SIDE = 96
OUTPUT_SIDE = 48
PLANES = 6
DETAIL_PLANE = 1
WIDE_FIELD_MM = 100.0
"""What the first look at a click covers."""
USUAL_BOX_SIZE = 1.25
"""In diameters of the mass."""

_AXIS = np.arange(SIDE, dtype=np.float32)
_BELL = np.exp(-0.5 * ((_AXIS - _AXIS.mean()) / (0.35 * SIDE)) ** 2)
_MIDDLE_WEIGHT = np.outer(_BELL, _BELL)
_DETAIL_SIGMA = 3.0
_CLICK_SIGMA = 7.0
_USUAL_PIXEL_MM = 0.5


def close_field(diameter_mm: float) -> float:
    """What a close look covers, for a mass of about that size."""
    return 1.8 * diameter_mm + 8


def context_field(diameter_mm: float) -> float:
    """What is looked at to tell a mass from tissue: it must be seen to stand out from the rest of the breast."""
    return 2 * diameter_mm + 25


def diameter_of(area_mm2: float) -> float:
    """A little more than the equal circle's diameter, since few masses are round."""
    return float(2.2 * np.sqrt(area_mm2 / np.pi))


def input_planes(values: Array, pixel_mm: float, click: Array | None = None, box: Box | None = None) -> Array:
    """(plane, row, column). The click and the box are in the patch's pixels. With neither, its middle is meant."""
    weights = tissue_share(values) * _MIDDLE_WEIGHT
    detail = values - cv2.GaussianBlur(values, (0, 0), _DETAIL_SIGMA)

    planes = np.zeros((PLANES, SIDE, SIDE), np.float32)
    planes[0] = np.clip(standardised(values, weights), -4, 4)
    planes[DETAIL_PLANE] = np.tanh(standardised(detail, weights) / 2)
    planes[2] = 2 * values - 1
    planes[3] = np.log(pixel_mm / _USUAL_PIXEL_MM)
    if click is not None:
        across, down = (np.exp(-0.5 * ((_AXIS - at) / _CLICK_SIGMA) ** 2) for at in click)
        planes[4] = 3 * np.outer(down, across)
    if box is not None:
        across, down = (np.abs(_AXIS - middle) / (size / 2) for middle, size in zip(box.centre, box.size))
        inside = np.tanh(6 * (1 - np.maximum(across, down[:, None])))
        dome = np.maximum(1 - np.hypot(across, down[:, None]) / 1.5, 0)
        planes[5] = inside + 1.5 * dome
    return planes
