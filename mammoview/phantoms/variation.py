"""The same image as another unit might have made it, for measuring what a result depends on."""

from dataclasses import replace

import cv2
import numpy as np

from mammoview.imaging import affine
from mammoview.imaging.grey import TOP_LEVEL, Grey
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.arrays import Array
from mammoview.phantoms.noise import blurred


def retoned(image: Mammogram, gamma: float) -> Mammogram:
    """With another tone curve within the breast. Air stays dark."""
    levels = image.grey.to_levels(image.pixels).astype(np.float32)
    floor, top = image.breast.percentiles([1, 100])
    share = np.maximum(levels - floor, 0) / max(top - floor, 1)
    return _with_levels(image, np.minimum(levels, floor) + (top - floor) * ((share + 0.1) ** gamma - 0.1**gamma))


def sharpened(image: Mammogram, gain: float, sigma_mm: float, evening: float = 0.0) -> Mammogram:
    """With fine detail raised by `gain` (or lowered), and that share of the change in thickness evened out."""
    levels = image.grey.to_levels(image.pixels).astype(np.float32)
    across, down = sigma_mm / image.spacing.xy
    detail = levels - cv2.GaussianBlur(levels, (0, 0), across, sigmaY=down)
    mask = image.breast.mask.astype(np.float32)
    usual = blurred(image.breast.overview.astype(np.float32), 12) / (blurred(mask, 12) + 1e-3)
    lift = cv2.resize((image.breast.percentiles([50])[0] - usual) * blurred(mask, 1), levels.shape[::-1])
    return _with_levels(image, levels + gain * detail + evening * lift)


def resampled(image: Mammogram, pixel_mm: float) -> tuple[Mammogram, Array]:
    """On other pixels, with the factor by which positions (from the image's corner) grow."""
    step = pixel_mm / image.spacing.xy
    width, height = (image.pyramid.size / step).astype(int)
    levels = image.pyramid.sample(affine.shrinking(step), width, height, extend=True)
    spacing = replace(image.spacing, row_mm=pixel_mm, column_mm=pixel_mm)
    header = replace(image.header, rows=int(height), columns=int(width), spacing=spacing)
    return replace(image, header=header, pixels=levels, grey=Grey.of_levels()), 1 / step


def turned(image: Mammogram, degrees: float, *, mirrored: bool = False) -> tuple[Mammogram, Array]:
    """On a canvas that holds it all, with the 2x3 matrix from the old pixels to the new. Pixels must be square."""
    linear = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2].round(12) @ np.diag([-1 if mirrored else 1, 1])
    corners = (np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * (image.pyramid.size - 1)) @ linear.T
    matrix = np.column_stack([linear, -corners.min(axis=0)])
    width, height = np.ceil(np.ptp(corners, axis=0)).astype(int) + 1
    levels = cv2.warpAffine(image.grey.to_levels(image.pixels), matrix, (width, height), flags=cv2.INTER_LINEAR)
    header = replace(image.header, rows=int(height), columns=int(width))
    return replace(image, header=header, pixels=levels, grey=Grey.of_levels()), matrix


def _with_levels(image: Mammogram, levels: Array) -> Mammogram:
    padding = image.grey.to_levels(image.pixels) == 0
    spread = np.maximum(levels, 0) * ((TOP_LEVEL - 1) / max(float(levels.max()), 1)) + 1
    return replace(image, pixels=np.where(padding, 0, spread).astype(np.uint16), grey=Grey.of_levels())
