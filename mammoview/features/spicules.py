"""Bright lines that radiate from a contour."""

from dataclasses import dataclass

import cv2
import numpy as np

from mammoview.imaging.tissue import Region, Tissue
from mammoview.model.arrays import Array
from mammoview.model.cached import cached_property
from mammoview.model.contour import Contour, smoothed

_PIXEL_MM = 0.22
_RAYS = 300
_STEPS = 20
_LEANS = (-0.3, -0.15, 0.0, 0.15, 0.3)
UPRIGHT = _LEANS.index(0.0)
"""The rays that point straight away from the centroid."""
_LINE_PIXELS = 1.6
SPICULE_THRESHOLDS = {"faint": 1.0, "clear": 2.0}


@dataclass(frozen=True, eq=False)
class Rays:
    """Lines outwards from each point of a ring, at a few leanings. Positions are the region's pixels."""

    region: Region
    ring: Array
    directions: Array
    """(lean, ray, xy), of unit length."""
    distances: Array
    """From the ring to each step of a ray."""
    strength: Array
    """(lean, ray, step): how much of a bright line runs along the ray, over that which circles the mass."""

    @classmethod
    def cast(cls, tissue: Tissue, contour: Contour, reach_mm: float) -> "Rays":
        longest_mm = float((contour.box.size * tissue.spacing.xy).max())
        region = tissue.region(contour.box, max(_PIXEL_MM, longest_mm / 200), reach_mm + 2)
        local = Contour(region.from_stored(contour.points))
        ring = local.resampled(_RAYS)
        outward = ring - local.centroid
        outward /= np.hypot(*outward.T)[:, None] + 1e-9
        sideways = outward[:, ::-1] * (-1, 1)
        directions = np.array([(outward + lean * sideways) / np.hypot(1, lean) for lean in _LEANS], np.float32)
        distances = np.linspace(0, reach_mm / region.pixel_mm, _STEPS, dtype=np.float32)
        points = np.empty((len(_LEANS), _RAYS, _STEPS, 2), np.float32)
        for axis in (0, 1):  # NumPy is slow along a last axis of two.
            points[..., axis] = ring[:, axis, None].astype(np.float32) + directions[:, :, axis, None] * distances

        values = cv2.GaussianBlur(region.values, (0, 0), _LINE_PIXELS)
        xx = region.at(points, cv2.Sobel(values, cv2.CV_32F, 2, 0, ksize=1) * region.valid)
        yy = region.at(points, cv2.Sobel(values, cv2.CV_32F, 0, 2, ksize=1) * region.valid)
        xy = region.at(points, cv2.Sobel(values, cv2.CV_32F, 1, 1) / 4 * region.valid)
        cos = directions[..., :1]
        sin = directions[..., 1:]
        # Grey falls away on both sides of a bright line, so its second derivative across the line is negative.
        ridge = -(xx * sin**2 - 2 * xy * cos * sin + yy * cos**2)
        circling = xx + yy + ridge
        clutter = float(np.abs(circling)[:, :, _STEPS // 3 :].mean()) + 1e-6
        # A round edge curves across every ray alike, and that part is no line.
        strength = (ridge - np.median(ridge[UPRIGHT], axis=0)) / clutter
        return cls(region, ring, directions, distances, strength)

    @cached_property
    def rays_per_mm(self) -> int:
        """How many rays make a millimetre of the ring."""
        return int(np.clip(round(_RAYS / self.region.pixel_mm / Contour(self.ring).perimeter), 2, _RAYS // 8))

    def lines(self, threshold: float) -> tuple[Array, Array]:
        """For each distinct line: its ray and its score.

        A ray is followed for as long as the line on it is on average stronger than `threshold`.
        """
        gain = np.cumsum(np.minimum(self.strength, threshold + 2.2) - threshold, axis=2) / _STEPS
        best_lean = gain.max(axis=2).argmax(axis=0)
        gain = gain[best_lean, np.arange(_RAYS)]
        score = gain.max(axis=1)
        length_mm = self.distances[gain.argmax(axis=1)] * self.region.pixel_mm

        reach = self.rays_per_mm
        neighbours = (np.arange(_RAYS)[:, None] + np.arange(-reach, reach + 1)) % _RAYS
        is_best_nearby = score[neighbours].argmax(axis=1) == reach
        rays = np.flatnonzero(is_best_nearby & (score > 0) & (length_mm > 1))
        return rays, score[rays]


def spicule_features(tissue: Tissue, contour: Contour) -> dict[str, float]:
    """From the contour's body, so that it does not matter whether the contour itself follows the spicules."""
    ring = smoothed(contour.scaled(tissue.spacing.xy).resampled(96), 4.0) / tissue.spacing.xy
    rays = Rays.cast(tissue, Contour(ring), 4.5)
    lines = {name: rays.lines(threshold) for name, threshold in SPICULE_THRESHOLDS.items()}
    found: dict[str, float] = {}
    for name, (which, scores) in lines.items():
        total = float(scores.sum())
        # Lines on opposite sides only are more likely one vessel or ligament that passes by.
        doubled_angles = np.exp(4j * np.pi * which / _RAYS)
        on_one_axis = float(np.abs(scores @ doubled_angles))
        found[f"spicules_{name}"] = np.sqrt(total)
        found[f"spicule_spread_{name}"] = max(total - on_one_axis, 0) ** 0.5
    _, clear_scores = lines["clear"]
    found["spicule_count"] = float((clear_scores > 0.25).sum())
    found["radiating_texture"] = np.log(rays.strength[UPRIGHT].mean(axis=1).std() + 0.01)
    return found
