"""The outline and six features of one calcification, after Jing and others."""

import cv2
import numpy as np

from mammoview.features.texture import PIXEL_MM, background
from mammoview.imaging.tissue import Tissue
from mammoview.model.arrays import Array, Mask
from mammoview.model.contour import Box

SPECK_FEATURES = {
    "AREA": "Area, mm²",
    "INTAV": "Mean intensity",
    "INTSD": "SD of intensity",
    "CONT": "Contrast against a ring 2 to 5 pixels out",
    "VOLU": "Effective volume: pixels times contrast",
    "SHAPE": "Variance of the boundary's distance from the centre",
}
_HALF_WINDOW = 50
_PEAK_REACH = 2
_LARGEST_RADIUS = 12


def outline(window: Array) -> Mask:
    """The pixels joined to the peak near the middle that exceed the window's mean + 3 SD.

    A speck too faint for that takes those above three quarters of its own height, so that it still has an outline.
    """
    middle = np.array(window.shape) // 2
    y, x = np.ogrid[: window.shape[0], : window.shape[1]]
    from_middle = np.hypot(y - middle[0], x - middle[1])
    peak = np.unravel_index(np.where(from_middle <= _PEAK_REACH, window, -np.inf).argmax(), window.shape)
    mean = window.mean()
    top = window[peak]
    threshold = mean + 3 * window.std()
    if top <= threshold:
        threshold = min(mean + 0.75 * (top - mean), top)
    bright = (window >= threshold) & (from_middle <= _LARGEST_RADIUS)
    _, parts = cv2.connectedComponents(bright.view(np.uint8))
    return parts == parts[peak]


def speck_features(tissue: Tissue, point: Array, unit: float) -> Array:
    """In the order of SPECK_FEATURES. Intensities are in `unit`s, the SD of the region round it."""
    side = 2 * _HALF_WINDOW + 1
    values = tissue.region(Box(*point, *point), PIXEL_MM, _HALF_WINDOW * PIXEL_MM).values[:side, :side]
    window = (values - background(values)) / max(unit, 1e-6)
    inside = outline(window)
    outside = cv2.distanceTransform((~inside).view(np.uint8), cv2.DIST_L2, 5)
    contrast = window[inside].mean() - window[(outside >= 2) & (outside <= 5)].mean()
    boundary = np.argwhere(inside & (cv2.erode(inside.view(np.uint8), None) == 0))
    radii = np.hypot(*(boundary - np.argwhere(inside).mean(axis=0)).T)
    return np.array(
        [
            inside.sum() * PIXEL_MM**2,
            window[inside].mean(),
            window[inside].std(),
            contrast,
            inside.sum() * contrast,
            radii.var(),
        ]
    )
