"""Smooth warps that stand for another compression of the same breast."""

from collections.abc import Callable

import numpy as np

from mammoview.imaging.displacement import Displacement, Lattice
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.arrays import Array

_CELL_MM = 1.0
_MARGIN_MM = 40.0
_KNOT_MM = 35.0


def random_warp(rng: np.random.Generator, image: Mammogram, kind: str, largest_mm: float) -> Displacement:
    """One of WARPS, whose largest shift within the breast is `largest_mm`."""
    xy = image.spacing.xy
    lattice = Lattice.over(image.breast_box.grown(_MARGIN_MM / xy), _CELL_MM / xy)
    points_mm = lattice.points * xy
    in_breast = Lattice.of_overview(image.tissue).holds(image.breast.mask, lattice.points)
    shifts_mm = WARPS[kind](rng, points_mm, points_mm[in_breast])
    shifts_mm *= largest_mm / np.linalg.norm(shifts_mm[in_breast], axis=1).max()
    return Displacement(lattice, (shifts_mm / xy).astype(np.float32))


# Each kind takes (row, column, 2) points and (point, 2) those in the breast, in mm, and gives shifts of any size.


def _bumps(rng: np.random.Generator, points: Array, breast: Array) -> Array:
    shifts = np.zeros_like(points)
    for centre in rng.choice(breast, 5):
        width = rng.uniform(15, 35)
        height = np.exp(-((points - centre) ** 2).sum(axis=2) / (2 * width**2))
        shifts += height[..., None] * rng.normal(size=2) * width
    return shifts


def _waves(rng: np.random.Generator, points: Array, breast: Array) -> Array:
    planes = []
    for _ in "xy":
        heading, phase = rng.uniform(0, 2 * np.pi, 2)
        along = points @ (np.cos(heading), np.sin(heading))
        planes.append(np.sin(2 * np.pi * along / rng.uniform(80, 160) + phase))
    return np.dstack(planes)


def _spline(rng: np.random.Generator, points: Array, breast: Array) -> Array:
    """Cubic B-splines with random coefficients."""
    from scipy.ndimage import map_coordinates

    knots = np.moveaxis(points - points[0, 0], 2, 0) / _KNOT_MM
    count = int(knots.max()) + 2
    return np.dstack(
        [map_coordinates(rng.normal(size=(count, count)), knots, mode="nearest", prefilter=False) for _ in "xy"]
    )


def _squeeze(rng: np.random.Generator, points: Array, breast: Array) -> Array:
    """Tissue moves along the line from the chest wall, the more the further out it lies, and spreads sideways."""
    left, right = breast[:, 0].min(), breast[:, 0].max()
    wall, nipple = (left, right) if breast[:, 0].mean() < (left + right) / 2 else (right, left)
    out = np.clip((points[..., 0] - wall) / (nipple - wall), 0, 1.2)
    sideways = np.tanh((points[..., 1] - breast[:, 1].mean()) / breast[:, 1].std())
    return np.dstack([np.sign(nipple - wall) * out ** rng.uniform(1.2, 2), -rng.uniform(0.4, 1) * out * sideways])


WARPS: dict[str, Callable[[np.random.Generator, Array, Array], Array]] = {
    "bumps": _bumps,
    "waves": _waves,
    "spline": _spline,
    "squeeze": _squeeze,
}
