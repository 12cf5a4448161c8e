"""A breast in CC or MLO view: outline, pectoral muscle, glands, ligaments and vessels."""

from dataclasses import dataclass

import cv2
import numpy as np

from mammoview.imaging.masks import fill
from mammoview.model.arrays import Array
from mammoview.model.contour import Contour, smoothed
from mammoview.model.maths import as_complex, logistic
from mammoview.phantoms.noise import blobs, blurred, clouds, stroke

HEIGHT_MM = 220.0
WIDTH_MM = 160.0
TOP_VALUE = 4095
_LIGAMENTS = 700


@dataclass(frozen=True)
class Anatomy:
    """What the four views of one woman share."""

    depth_mm: float
    half_width_mm: float
    density: float

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Anatomy":
        depth = rng.uniform(92, 132)
        return cls(depth_mm=depth, half_width_mm=rng.uniform(0.66, 0.76) * depth + 4, density=rng.uniform(0.15, 0.9))


@dataclass(frozen=True, eq=False)
class Projection:
    """A view with the chest wall on the left, before it is turned into pixel values."""

    tissue: Array
    depth_mm: Array
    """Distance below the skin; 0 in air."""
    nipple: Array
    pixel_mm: float

    def exposed(self, rng: np.random.Generator) -> Array:
        """12-bit pixels, as a digital unit presents them."""
        signal = self.tissue + 0.011 * rng.standard_normal(self.tissue.shape, np.float32)
        toned = logistic(4.2 * (signal - 0.62))
        inside = np.clip(self.depth_mm / 0.5, 0, 1)
        return (np.clip(toned * inside, 0, 1) * TOP_VALUE).astype(np.uint16)


def project(rng: np.random.Generator, anatomy: Anatomy, view: str, pixel_mm: float) -> Projection:
    shape = round(HEIGHT_MM / pixel_mm), round(WIDTH_MM / pixel_mm)
    outline, nipple = _outline(rng, anatomy, view)
    inside = fill(Contour(outline / pixel_mm), shape).astype(np.uint8)
    cv2.ellipse(inside, (tuple(nipple / pixel_mm), (8 / pixel_mm, 11 / pixel_mm), 0), 1, cv2.FILLED)
    depth = blurred(cv2.distanceTransform(inside, cv2.DIST_L2, 5), 1.0) * np.float32(pixel_mm)
    x = (np.arange(shape[1], dtype=np.float32) * pixel_mm)[None]
    y = (np.arange(shape[0], dtype=np.float32) * pixel_mm)[:, None]

    def cloud(largest_mm: float, smallest_mm: float, fade: float) -> Array:
        return clouds(rng, shape, largest_mm / pixel_mm, smallest_mm / pixel_mm, fade)

    # Glands fan out from the nipple, so their streaks are drawn in polar coordinates about a point just beyond it.
    distance, angle = cv2.cartToPolar(*np.broadcast_arrays(np.float32(nipple[0] + 14) - x, y - np.float32(nipple[1])))
    angle = (angle + np.float32(np.pi)) % np.float32(2 * np.pi) + 0.035 * cloud(16, 4, 0.6)
    streaks = cv2.remap(clouds(rng, (300, 1400), 20, 1.5, 0.85), angle * 220, distance * 0.5, cv2.INTER_CUBIC)
    cone = np.exp(-((distance / (anatomy.depth_mm * (0.72 + 0.3 * anatomy.density))) ** 3))
    cone *= np.clip((depth - 4) / 16, 0, 1)
    field = 0.5 * cloud(18, 0.5, 0.8) + 0.22 * streaks + 2.0 * cone + 1.0 * anatomy.density - 1.65
    glands = np.logaddexp(0, 2.5 * field) / 2.5
    glands = np.tanh(0.75 * glands) * np.clip(depth / 7, 0, 1)

    # Fat that thins towards the skin, then the glands, the skin line, ligaments, vessels and the muscle.
    thickness = np.sqrt(1 - (1 - np.clip(depth / 24, 0, 1)) ** 2)
    tissue = 0.03 + 0.25 * thickness + 0.5 * glands + 0.022 * cloud(12, 0.4, 0.85) + 0.012 * streaks
    tissue += 0.17 * np.exp(-(((depth - 0.7) / 0.8) ** 2))
    tissue += 0.15 * _ligaments(rng, shape, nipple, pixel_mm) * (0.55 + cone) * (1 + 0.35 * cloud(6, 1.5, 0.8))
    tissue += 0.06 * _vessels(rng, shape, nipple, pixel_mm)
    if view == "MLO":
        width = rng.uniform(42, 58)
        length = float(nipple[1]) + rng.uniform(-8, 14)
        within = width * (1 - (y / length) ** 1.25) - x
        fibres = cv2.remap(blobs(rng, (60, 400), 3), within * 2 + 150, np.zeros_like(x) + y * 0.1, cv2.INTER_CUBIC)
        muscle = np.clip(within / 1.2, 0, 1) * (0.1 + 0.27 * np.tanh(np.maximum(within, 0) / 28) + 0.014 * fibres)
        tissue += muscle * (1 - glands)
    return Projection(tissue.astype(np.float32), depth, nipple / pixel_mm, pixel_mm)


def _outline(rng: np.random.Generator, anatomy: Anatomy, view: str) -> tuple[Array, Array]:
    """The skin line and the nipple, in mm."""
    depth = anatomy.depth_mm * rng.uniform(0.97, 1.03)
    half = anatomy.half_width_mm
    if view == "CC":
        middle = HEIGHT_MM / 2 + rng.uniform(-4, 4)
        turn = np.linspace(-np.pi / 2, np.pi / 2, 25)
        front = np.column_stack([depth * np.cos(turn) ** 1.12, middle + half * np.sin(turn)])
        knots = np.vstack([[(-40, middle - half - 14)], front, [(-40, middle + half + 14)]])
    else:
        middle = 132 + rng.uniform(-5, 5)
        low = min(middle + 0.7 * half, 204)
        upper = [(-40, -40), (56, -40), (58, 5), (0.5 * depth + 12, 45), (0.85 * depth, middle - 42)]
        lower = [(depth, middle + 22), (0.74 * depth, low - 3), (0.36 * depth, low + 2), (12, low - 7), (5, 250)]
        knots = np.array([*upper, (1.02 * depth, middle - 8), *lower, (-40, 250)])
    line = smoothed(Contour(knots + rng.normal(0, 0.7, knots.shape)).resampled(600), 8)
    droop = 0.25 if view == "MLO" else 0
    nipple = line[np.argmax(line[:, 0] + droop * line[:, 1])]
    return line, nipple


def _ligaments(rng: np.random.Generator, shape: tuple[int, int], nipple: Array, pixel_mm: float) -> Array:
    """Fine arcs that lean towards the nipple, in layers that add up."""
    total = np.zeros(shape, np.float32)
    along = np.linspace(-1, 1, 9)[:, None]
    for blur_mm in (0.18, 0.3, 0.5):
        canvas = np.zeros(shape, np.uint8)
        centres = as_complex(rng.uniform(0, (WIDTH_MM, HEIGHT_MM), (_LIGAMENTS, 2)))
        headings = np.angle(complex(*nipple) - centres) + rng.normal(0, 0.55, _LIGAMENTS)
        half_lengths = rng.uniform(3, 15, _LIGAMENTS)
        bends = rng.normal(0, 0.3, _LIGAMENTS)
        ahead = np.exp(1j * headings) * half_lengths
        arcs = (centres + ahead * (along + 1j * bends * along**2)).T / pixel_mm
        for points, strength in zip(np.dstack([arcs.real, arcs.imag]), rng.uniform(30, 255, _LIGAMENTS)):
            stroke(canvas, points, strength * min(0.25 / pixel_mm, 1))
        total += blurred(canvas.astype(np.float32), blur_mm / pixel_mm) * (0.45 + 1.5 * blur_mm) / 255
    return total


def _vessels(rng: np.random.Generator, shape: tuple[int, int], nipple: Array, pixel_mm: float) -> Array:
    canvas = np.zeros(shape, np.uint8)
    for start in rng.uniform((0, 10), (20, HEIGHT_MM - 20), (6, 2)):
        dx, dy = nipple - start
        heading = np.arctan2(dy, dx) + 1.5 * smoothed(rng.standard_normal(110), 3)
        points = start + np.cumsum(np.column_stack([np.cos(heading), np.sin(heading)]), axis=0)
        strength = rng.uniform(110, 255)
        width = max(round(rng.uniform(0.5, 1.4) / pixel_mm), 1)
        stroke(canvas, points / pixel_mm, strength, width)
    return blurred(canvas.astype(np.float32), 0.35 / pixel_mm) / 255
