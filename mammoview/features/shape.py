"""The shape factors of Rangayyan and Nguyen (2007). Each takes an outline in standard pose."""

import cv2
import numpy as np

from mammoview.features.calipers import axes_of, length_of, longest_diameter
from mammoview.model.arrays import Array
from mammoview.model.contour import Contour, smoothed
from mammoview.model.maths import as_complex

POINTS = 512
_STAIR_SIGMA = 0.003
_CONCAVITY_SIGMA = 0.03
_LEAST_CURVATURE = 1.0
_POLYGON_TOLERANCE = 0.005


def standard_pose(contour: Contour, pixel: float = 0.0) -> Contour:
    """The outline on evenly spaced points, clockwise from one end of its longest diameter, which runs from 0 to 1
    along x. Measures of this cannot depend on place, size, rotation or starting point.

    `pixel` is the size of the image's pixels in the contour's units: their stairs are smoothed away.
    """
    points = contour.points if contour.signed_area > 0 else contour.points[::-1]
    diameter = longest_diameter(contour)
    if np.hypot(*(diameter[0] - contour.centroid)) < np.hypot(*(diameter[1] - contour.centroid)):
        diameter = diameter[::-1]
    start = int(np.argmin(np.hypot(*(points - diameter[0]).T)))
    length = length_of(diameter)
    posed = Contour((np.roll(points, -start, axis=0) - diameter[0]) @ axes_of(diameter).T / length)
    sigma = max(_STAIR_SIGMA, min(0.8 * pixel / length, 0.08))
    fine = smoothed(posed.resampled(4 * POINTS), sigma / posed.perimeter * 4 * POINTS)
    return Contour(Contour(fine).resampled(POINTS))


def compactness(contour: Contour) -> float:
    """How far the outline is from a circle: 0 for a circle, towards 1 as it grows ragged."""
    return 1 - 4 * np.pi * contour.area / contour.perimeter**2


def fourier_factor(outline: Contour) -> float:
    """The share of the outline's Fourier descriptors that lies at high frequencies."""
    sizes = np.abs(np.fft.fft(as_complex(outline.points)))[1:]
    harmonics = np.abs(np.fft.fftfreq(len(outline), 1 / len(outline)))[1:]
    return float(1 - (sizes / harmonics).sum() / sizes.sum())


def concave(outline: Contour, pixel: float) -> Array:
    """Whether each point lies in an inward stretch of the lightly smoothed outline."""
    sigma = max(_CONCAVITY_SIGMA, min(1.2 * pixel, 0.12))  # On a small mass, pixel stairs would count as bays.
    line = as_complex(smoothed(outline.points, sigma / outline.perimeter * len(outline)))
    steps = np.roll(line, -1) - line
    curvature = np.angle(steps * np.roll(steps, 1).conj()) / np.maximum(np.abs(steps), 1e-9)
    # A stretch counts, from inflection to inflection, if somewhere it bends more than a trembling hand would.
    inward = curvature < 0
    runs = np.cumsum(inward != np.roll(inward, 1))
    runs[runs == runs[-1]] = 0  # The outline is closed, so its last stretch is its first.
    return inward & np.isin(runs, runs[curvature < -_LEAST_CURVATURE])


def fractional_concavity(outline: Contour, pixel: float = 0.0) -> float:
    """`pixel` is the size of the image's pixels over the longest diameter."""
    return float(concave(outline, pixel).mean())


def spiculation_index(outline: Contour) -> float:
    """The length-weighted mean of 1 + cos(angle) over spicule candidates: 0 if blunt, towards 2 for needles."""
    corners = cv2.approxPolyDP(outline.points.astype(np.float32), _POLYGON_TOLERANCE, True)[:, 0].astype(float)
    if len(corners) < 3:
        return 2.0
    sides = as_complex(np.roll(corners, -1, axis=0) - corners)
    turns = np.angle(sides * np.roll(sides, 1).conj())
    # A candidate runs from one inward corner to the next, and its outward corners are its angles.
    candidate = np.cumsum(turns < 0)
    candidate[candidate == candidate[-1]] = 0
    weighted = 0.0
    total = 0.0
    for index in np.unique(candidate):
        angles = np.pi - turns[(candidate == index) & (turns >= 0)]
        if len(angles):
            length = float(np.abs(sides[candidate == index]).sum())
            sharper = angles[angles <= angles.mean() + 1e-9]
            weighted += (1 + np.cos(sharper.mean())) * length
            total += length
    return weighted / total if total else 0.0
