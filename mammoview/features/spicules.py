"""Bright lines that radiate from a contour."""

from dataclasses import dataclass

import cv2
import numpy as np

from mammoview.imaging.tissue import Region, Tissue
from mammoview.model.arrays import Array
from mammoview.model.contour import Contour, smoothed

_PIXEL_MM = 0.22
_RAYS, _STEPS = 300, 20
_LEANS = (-0.3, -0.15, 0.0, 0.15, 0.3)
_LINE_PIXELS = 1.6
SPICULE_THRESHOLDS = {"faint": 1.0, "clear": 2.0}


@dataclass(frozen=True, eq=False)
class Rays:
    """Lines outwards from each point of a ring, at a few leanings. Positions are the region's pixels."""

    region: Region
    ring: Array
    ways: Array
    """(lean, ray, xy), of unit length."""
    along: Array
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
        ways = np.stack([(outward + lean * outward[:, ::-1] * (-1, 1)) / np.hypot(1, lean) for lean in _LEANS]).astype(
            np.float32
        )
        along = np.linspace(0, reach_mm / region.pixel_mm, _STEPS, dtype=np.float32)
        points = ring.astype(np.float32)[None, :, None] + ways[:, :, None] * along[:, None]

        values = cv2.GaussianBlur(region.values, (0, 0), _LINE_PIXELS)
        hessian = [cv2.Sobel(values, cv2.CV_32F, *order, ksize=1) for order in ((2, 0), (0, 2))]
        xx, yy, xy = (
            region.at(points, part * region.valid) for part in (*hessian, cv2.Sobel(values, cv2.CV_32F, 1, 1) / 4)
        )
        cos, sin = ways[..., :1], ways[..., 1:]
        across = -(xx * sin**2 - 2 * xy * cos * sin + yy * cos**2)
        clutter = float(np.abs(xx + yy + across)[:, :, _STEPS // 3 :].mean()) + 1e-6
        # A round edge curves across every ray alike, and that part is no line.
        return cls(region, ring, ways, along, (across - np.median(across[len(_LEANS) // 2], axis=0)) / clutter)

    @property
    def apart(self) -> int:
        """How many rays make a millimetre of the ring."""
        return int(np.clip(round(_RAYS / self.region.pixel_mm / Contour(self.ring).perimeter), 2, _RAYS // 8))

    def lines(self, threshold: float) -> tuple[Array, Array, Array]:
        """For each distinct line: its ray, its score, and the step from the ring to its tip.

        A ray is followed for as long as the line on it is on average stronger than `threshold`.
        """
        gain = np.cumsum(np.minimum(self.strength, threshold + 2.2) - threshold, axis=2) / _STEPS
        lean = gain.max(axis=2).argmax(axis=0)
        gain = gain[lean, np.arange(_RAYS)]
        score, length = gain.max(axis=1), self.along[gain.argmax(axis=1)]
        near = (np.arange(_RAYS)[:, None] + np.arange(-self.apart, self.apart + 1)) % _RAYS
        rays = np.flatnonzero(
            (score[near].argmax(axis=1) == self.apart) & (score > 0) & (length * self.region.pixel_mm > 1)
        )
        return rays, score[rays], length[rays, None] * self.ways[lean[rays], rays]


def spicule_features(tissue: Tissue, contour: Contour) -> dict[str, float]:
    """From the contour's body, so that it does not matter whether the contour itself follows the spicules."""
    ring = smoothed(contour.scaled(tissue.spacing.xy).resampled(96), 4.0) / tissue.spacing.xy
    rays, found = Rays.cast(tissue, Contour(ring), 4.5), dict[str, float]()
    for name, threshold in SPICULE_THRESHOLDS.items():
        which, scores, _ = rays.lines(threshold)
        # Lines on opposite sides only are more likely one vessel or ligament that passes by.
        total, doubled = float(scores.sum()), np.exp(4j * np.pi * which / _RAYS)
        found[f"spicules_{name}"] = np.sqrt(total)
        found[f"spicule_spread_{name}"] = max(total - float(np.abs(scores @ doubled)), 0) ** 0.5
    found["spicule_count"] = float((scores > 0.25).sum())
    found["radiating_texture"] = np.log(rays.strength[len(_LEANS) // 2].mean(axis=1).std() + 0.01)
    return found
