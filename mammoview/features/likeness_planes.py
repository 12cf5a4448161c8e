"""What the likeness networks are shown of a mass, and what they return, in training and in use."""

import cv2
import numpy as np

from mammoview.imaging.patch import standardised, tissue_share
from mammoview.imaging.tissue import CROP_MARGIN_MM
from mammoview.model.arrays import Array

SIDE = 128
PLANES = 3
NETWORKS = 4
"""Each was trained without one of as many folds of the training patients."""
VECTOR_SIZE = 48

_AXIS = np.linspace(-1, 1, SIDE, dtype=np.float32)
_DISC = np.clip((1.12 - np.hypot(_AXIS, _AXIS[:, None])) / 0.12, 0, 1)
"""Corners are left out, so that a turned mass shows the same tissue."""
_DETAIL_SIGMA = 2.5
USUAL_FIELD_MM = 36.0


def field_for(diameter_mm: float) -> float:
    """The mass and its margin, but no more than a library keeps."""
    return min(1.45 * diameter_mm + 10, diameter_mm + 2 * CROP_MARGIN_MM)


def input_planes(values: Array, field_mm: float) -> Array:
    """(plane, row, column): the grey, its fine detail, and the size. Gain and offset of the grey drop out."""
    weights = tissue_share(values) * _DISC
    detail = values - cv2.GaussianBlur(values, (0, 0), _DETAIL_SIGMA)

    planes = np.empty((PLANES, SIDE, SIDE), np.float32)
    planes[0] = np.clip(standardised(values, weights), -3, 4) * _DISC
    planes[1] = np.tanh(standardised(4 * detail, weights) / 2) * 2 * weights
    planes[2] = np.log(field_mm / USUAL_FIELD_MM)
    return planes
