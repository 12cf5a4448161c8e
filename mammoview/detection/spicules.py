"""Extend a mass's core along the bright lines that radiate from it.

Nothing here is a switch. A spicule grows out of the margin as its line gets clearer, and as more of the fine structure
round the mass radiates: a lone line is usually a duct, a vessel or a ligament that passes by.
"""

import cv2
import numpy as np

from mammoview.features.margin import grain_of
from mammoview.features.spicules import UPRIGHT, Rays
from mammoview.imaging.tissue import Tissue
from mammoview.model.arrays import Array
from mammoview.model.contour import Contour, smoothed
from mammoview.model.maths import as_complex

# A spicule's greatest length: in radii of the core, and in all.
_LONGEST_RADII = 0.55
_LONGEST_MM = 8.0

_ROOT_MM = 0.2
_DIP = 0.7
_AROUND = 50
"""A ray's surroundings are this small a part of the ring."""

# One line. Its strength is in units of the clutter that circles the mass.
_LINE_FROM = 0.9
_LINE_CAP = 2.0
_SOFTNESS = 0.2
_FULL_SCORE = 0.6

# The evidence that lines are spicules.
_GRAIN_MM = 0.32
_GRAIN_BAND_MM = (-1.5, 3.5)
_NEARBY_WEIGHT = 0.25
_LINES_WEIGHT = 0.3
_NO_EVIDENCE = -0.08
_FULL_EVIDENCE = 0.5


def with_spicules(tissue: Tissue, core: Contour, dip: float = _DIP) -> Contour:
    """`dip` is 0 for a core that already runs between the spicules' roots."""
    radius_mm = float(np.sqrt(core.area * tissue.spacing.xy.prod() / np.pi))
    rays = Rays.cast(tissue, core, min(_LONGEST_RADII * radius_mm, _LONGEST_MM))
    tips, clearness = _lines(rays)
    evidence = _radiating(rays) + _LINES_WEIGHT * _all_round(rays, clearness)
    growth = np.clip((evidence - _NO_EVIDENCE) / (_FULL_EVIDENCE - _NO_EVIDENCE), 0, 1) * clearness
    growth *= np.clip(radius_mm - 1.5, 0, 1)  # The smallest masses are only a few lines wide themselves.
    blur = _ROOT_MM / rays.region.pixel_mm / (Contour(rays.ring).perimeter / len(rays.ring))
    shift = smoothed(tips * growth[:, None], blur)
    # The network's outline cuts through the spicules' roots, so between them the margin lies a little further in.
    shift -= dip * smoothed(shift, len(shift) / _AROUND)
    return Contour(rays.region.to_stored(rays.ring + shift))


def _lines(rays: Rays) -> tuple[Array, Array]:
    """For each ray, the step from the ring to where its line ends, and from 0 to 1 how clearly it is on a line.

    The end is a mean over all ends, weighted by their evidence. Only a line's crest is clear, so spicules are thin.
    """
    gain = np.cumsum(np.minimum(rays.strength - _LINE_FROM, _LINE_CAP), axis=2) / len(rays.distances)
    score = gain.max(axis=(0, 2))
    weights = np.exp((gain - score[:, None]) / _SOFTNESS)
    lengths = weights @ rays.distances / weights.sum(axis=(0, 2))
    tips = (lengths[..., None] * rays.directions).sum(axis=0)
    crest = score - smoothed(np.maximum(score, 0), len(score) / _AROUND)
    return tips, np.clip(crest / _FULL_SCORE, 0, 1)


def _all_round(rays: Rays, clearness: Array) -> float:
    """The share of rays that are on a line, less what one straight line through the mass would account for."""
    doubled_angles = as_complex(rays.directions[UPRIGHT]) ** 2
    return float(clearness.mean() - abs((clearness * doubled_angles).mean()))


def _radiating(rays: Rays) -> Array:
    """For each ray, from -1 to 1: how far the fine structure radiates, near that ray and all round the mass."""
    region = rays.region
    sigma = max(_GRAIN_MM / region.pixel_mm, 1.0)
    _, grain_cos2, grain_sin2 = grain_of(cv2.GaussianBlur(region.values, (0, 0), sigma), sigma)
    outward = rays.directions[UPRIGHT]
    offsets = np.linspace(*_GRAIN_BAND_MM, 8) / region.pixel_mm
    points = rays.ring[:, None] + outward[:, None] * offsets[:, None]
    cos, sin = outward.T[:, :, None]
    # Gradients run across a line, so those of a radiating line are at right angles to the ray.
    radial = -(region.at(points, grain_cos2 * region.valid) * (cos**2 - sin**2))
    radial -= region.at(points, grain_sin2 * region.valid) * 2 * cos * sin
    by_ray = radial.mean(axis=1)
    return _NEARBY_WEIGHT * smoothed(by_ray, len(by_ray) / 12) + (1 - _NEARBY_WEIGHT) * by_ray.mean()
