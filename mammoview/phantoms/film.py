"""A digital mammogram as a digitised screen-film image of the same breast might look."""

from dataclasses import dataclass

import cv2
import numpy as np

from mammoview.imaging.displacement import Displacement, Lattice
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.arrays import Array

FILM_PIXEL_MM = 0.05
_TOP = 4095
_BORDER_MM = 6.0


@dataclass(frozen=True)
class Film:
    degrees: float = 0.0
    shift_mm: tuple[float, float] = (0.0, 0.0)
    scale: float = 1.0
    mirrored: bool = False
    gamma: float = 1.0
    """The steepness of the film's S-shaped curve."""
    blur_mm: float = 0.06
    grain: float = 0.012
    """Its SD, as a share of the whole range."""
    warp: Displacement | None = None
    """In the digital image's pixels. A film pixel shows the place where the matrix, and then this, takes it."""

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Film":
        x, y = rng.uniform(-14, 14, 2).tolist()
        return cls(
            shift_mm=(x, y),
            gamma=rng.uniform(0.7, 1.4),
            blur_mm=rng.uniform(0.05, 0.08),
            grain=rng.uniform(0.008, 0.02),
            degrees=rng.uniform(-10, 10),
            scale=rng.uniform(0.98, 1.02),
            mirrored=rng.random() < 0.25,
        )

    def expose(self, rng: np.random.Generator, ffdm: Mammogram) -> tuple[Array, Array]:
        """12-bit pixels at 0.05 mm, and the true matrix from them to the digital image's pixels."""
        box = ffdm.breast_box
        xy = ffdm.spacing.xy
        size = ((box.size * xy + 2 * _BORDER_MM) / FILM_PIXEL_MM).astype(int)
        cos = np.cos(np.radians(self.degrees))
        sin = np.sin(np.radians(self.degrees))
        rotation = np.array([[cos, -sin], [sin, cos]])
        flip = (-1, 1) if self.mirrored else (1, 1)
        linear = rotation * flip * self.scale * FILM_PIXEL_MM / xy[:, None]
        matrix = np.column_stack([linear, box.centre + np.array(self.shift_mm) / xy - linear @ (size / 2)])
        if self.warp:
            levels = self.warp.sample(ffdm.pyramid, np.eye(2, 3), Lattice(matrix, *size))
        else:
            levels = ffdm.pyramid.sample(matrix, *size)

        low, high = ffdm.breast.range
        every_level = np.arange(1 << 16, dtype=np.float32)
        share = (every_level - low) / (high - low)
        # A toe and a shoulder, with a straight part beyond so that a calcification in dense tissue is not lost.
        curve = 0.42 + 0.3 * np.tanh(self.gamma * 1.7 * (share - 0.4)) + 0.1 * np.clip(share, -0.8, 2.5)
        curve[0] = curve.min()
        density = cv2.GaussianBlur(cv2.LUT(levels, curve.astype(np.float32)), (0, 0), self.blur_mm / FILM_PIXEL_MM)
        cv2.setRNGSeed(int(rng.integers(1 << 31)))
        grain = cv2.GaussianBlur(cv2.randn(np.empty_like(density), 0, 2.1 * self.grain), (3, 3), 0.6)
        return np.clip((density + grain) * _TOP, 1, _TOP).astype(np.uint16), matrix
