"""Masses from circumscribed to spiculated, each with its true outline."""

from dataclasses import dataclass

import cv2
import numpy as np

from mammoview.imaging.masks import fill
from mammoview.model.arrays import Array
from mammoview.model.contour import Contour
from mammoview.phantoms.noise import blobs, blurred, clouds, stroke

_ANGLES = np.linspace(0, 2 * np.pi, 360, endpoint=False)


@dataclass(frozen=True)
class _Margin:
    """The ranges from which a mass's own values are drawn."""

    blur: tuple[float, float]
    """As a share of the radius."""
    raggedness: tuple[float, float]


_MARGINS = {
    "circumscribed": _Margin(blur=(0.01, 0.04), raggedness=(0.0, 0.01)),
    "obscured": _Margin(blur=(0.02, 0.09), raggedness=(0.0, 0.02)),
    "microlobulated": _Margin(blur=(0.015, 0.05), raggedness=(0.01, 0.03)),
    "indistinct": _Margin(blur=(0.06, 0.16), raggedness=(0.02, 0.07)),
    "spiculated": _Margin(blur=(0.03, 0.11), raggedness=(0.02, 0.06)),
}


@dataclass(frozen=True, eq=False)
class Mass:
    """Square maps from 0 to about 1, centred on the mass."""

    contour: Contour
    """In pixels from the maps' centre."""
    density: Array
    cover: Array
    """How far the mass pushes other tissue aside."""
    shape: str
    margin: str

    def insert(self, image: Array, x: int, y: int, contrast: float, displaces: float = 0.4) -> Contour:
        """Add the mass to a float image, and return its outline there."""
        half = len(self.density) // 2
        top, left = max(y - half, 0), max(x - half, 0)
        patch = image[top : y + half + 1, left : x + half + 1]
        # The part of the maps that lies on the image.
        row = top - y + half
        column = left - x + half
        on_image = np.s_[row : row + patch.shape[0], column : column + patch.shape[1]]
        density = self.density[on_image]
        cover = self.cover[on_image]
        coarse = cv2.resize(cv2.resize(patch, (6, 6), interpolation=cv2.INTER_AREA), patch.shape[::-1])
        patch += displaces * cover * (coarse - patch) + contrast * density
        return Contour(self.contour.points + np.array([x, y]))


def make_mass(rng: np.random.Generator, diameter: float, margin: str) -> Mass:
    """A mass about `diameter` pixels across."""
    radius = diameter / 2
    blur = rng.uniform(*_MARGINS[margin].blur)
    ragged = rng.uniform(*_MARGINS[margin].raggedness)

    # The body: a wavy circle, stretched and turned.
    is_smooth = rng.random() < 0.55 and ragged < 0.03
    lobes = rng.uniform(0.01, 0.07) if is_smooth else rng.uniform(0.05, 0.13)
    aspect = min(1 + rng.exponential(0.33), 2.8)
    reach = np.exp(lobes * _waves(rng, 2, 6) + ragged * _waves(rng, 7, 24))
    if margin == "microlobulated":
        lobules = rng.integers(10, 20)
        uneven_angles = _ANGLES + 0.08 * _waves(rng, 1, 5)
        reach += 0.11 * (np.abs(np.sin(lobules / 2 * uneven_angles)) - 0.6)
    turn = rng.uniform(0, np.pi)
    stretch = np.diag([1, 1 / aspect]) @ [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]] * radius
    rays = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]) @ stretch

    half = int(radius * (2.6 if margin == "spiculated" else 2.0)) + 4
    size = (2 * half + 1, 2 * half + 1)
    body = fill(Contour(rays * reach[:, None] + half), size).astype(np.uint8)
    outline, strands = _spicules(rng, margin, ragged, rays, reach, radius, size)
    contour = Contour(rays * outline[:, None])
    whole = fill(Contour(contour.points + half), size).astype(np.float32)

    # Its density: a step at the outline and a dome within.
    depth = cv2.distanceTransform(body, cv2.DIST_L2, 5)
    depth = blurred(depth / max(depth.max(), 1), 0.04 * radius)
    step = rng.uniform(0.15, 0.6)
    thickness = step * whole + (1 - step) * np.clip(1 - (1 - depth) ** 2, 0, 1) ** rng.uniform(0.45, 0.9) * whole
    # Part of the margin fades more than the rest.
    fading = np.clip(0.5 * blobs(rng, size, 1.3 * radius) + (0.5 if margin == "obscured" else 0.1), 0, 1)
    sharp = blurred(thickness, max(blur * radius, 0.5))
    soft = blurred(thickness, (0.1 + blur) * radius)
    density = sharp + fading * (soft - sharp)
    if margin != "circumscribed":  # Tissue thickens round it.
        skirt = cv2.resize(blurred(whole[::3, ::3], 0.13 * radius), size) * (1 + 0.5 * blobs(rng, size, 0.6 * radius))
        density += rng.uniform(0, 0.45) * (skirt - 0.6 * density)
    density *= 1 + rng.uniform(0.02, 0.1 + 2 * ragged) * clouds(rng, size, 0.8 * radius, 0.08 * radius, 0.7)
    density += rng.uniform(0.25, 0.55) * blurred(strands.astype(np.float32) / 255, 0.6) * (1 - sharp)
    if margin == "circumscribed" and rng.random() < 0.4:  # The halo of compressed fat.
        density -= rng.uniform(0.1, 0.4) * np.clip(blurred(whole, 0.12 * radius) - blurred(whole, 1), 0, 1)

    cover = np.clip(1.5 * soft, 0, 1)
    return Mass(contour, density, cover, _shape_word(margin, ragged, lobes, aspect), margin)


def _spicules(
    rng: np.random.Generator,
    margin: str,
    ragged: float,
    rays: Array,
    reach: Array,
    radius: float,
    size: tuple[int, int],
) -> tuple[Array, Array]:
    """How far the outline reaches along each ray once it has spikes, and an 8-bit map of the strands that leave it."""
    if margin == "spiculated":
        count = int(rng.integers(5, 16))
    else:
        count = int(rng.integers(0, 3))  # Drawn even if it goes unused, since every later draw depends on that.
        if ragged <= 0.02:
            count = 0
    strands = np.zeros(size, np.uint8)
    outline = reach.copy()
    for ray in rng.integers(0, len(_ANGLES), count):
        angle_from_ray = np.abs((_ANGLES - _ANGLES[ray] + np.pi) % (2 * np.pi) - np.pi)
        spike = np.clip(1 - angle_from_ray / rng.uniform(0.1, 0.26), 0, 1) ** 1.7
        outline = np.maximum(outline, reach * (1 + rng.uniform(0.15, 0.6) * spike))
        _strand(rng, strands, rays[ray] * reach[ray], rng.uniform(1.5, 2.4), rng.uniform(120, 255), radius)

    faint_count = 3 * count if margin == "spiculated" else rng.integers(0, 3)
    for ray in rng.integers(0, len(_ANGLES), faint_count):
        _strand(rng, strands, rays[ray] * reach[ray], rng.uniform(1.3, 2.3), rng.uniform(40, 150), radius)
    return outline, strands


def _shape_word(margin: str, ragged: float, lobes: float, aspect: float) -> str:
    if ragged > 0.03 or margin == "spiculated":
        return "irregular"
    if lobes > 0.07:
        return "lobulated"
    return "oval" if aspect > 1.2 else "round"


def _waves(rng: np.random.Generator, first: int, last: int) -> Array:
    """A periodic wiggle of about unit variance from those harmonics."""
    harmonics = np.arange(first, last + 1)
    weights = 1 / harmonics
    amplitudes = rng.standard_normal(len(harmonics)) * weights / np.linalg.norm(weights) * 1.4
    return amplitudes @ np.cos(np.outer(harmonics, _ANGLES) + rng.uniform(0, 2 * np.pi, (len(harmonics), 1)))


def _strand(rng: np.random.Generator, canvas: Array, root: Array, reach: float, strength: float, radius: float) -> None:
    """A slightly bent line that leaves the margin at `root` and fades."""
    along = np.linspace(0.8, reach, 9)[:, None]
    bend = rng.normal(0, 0.12) * np.clip(along - 1, 0, None) ** 1.5
    points = root * along + np.array([-root[1], root[0]]) * bend + len(canvas) // 2
    for index in range(8):
        remaining = 1 - index / 8
        width = max(round(0.05 * radius * remaining), 1)
        stroke(canvas, points[index : index + 2], strength * remaining**0.7, width)
