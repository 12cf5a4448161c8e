"""The closed snake of Kass, Witkin and Terzopoulos (1988)."""

import numpy as np

from mammoview.model.arrays import Array

_TENSION = 0.005
_STIFFNESS = 0.05
_VISCOSITY = 0.3
_STEPS = 30
_STEPS_BETWEEN_LOOKS = 11
_SETTLED_PIXELS = 0.1


def active_contour(pull: Array, start: Array) -> Array:
    """Moves the points `start`, as (x, y), towards the ridges of the picture `pull`, by under a pixel a step."""
    from scipy.interpolate import RectBivariateSpline

    rows, columns = pull.shape
    surface = RectBivariateSpline(np.arange(columns), np.arange(rows), pull.T, kx=2, ky=2)
    same = np.eye(len(start))
    bend = np.roll(same, 1, axis=0) - 2 * same + np.roll(same, -1, axis=0)
    relax = np.linalg.inv(_STIFFNESS * (bend @ bend) - _TENSION * bend + _VISCOSITY * same).astype(pull.dtype)

    points = start.T.astype(pull.dtype, order="C")
    earlier: list[Array] = []
    for _ in range(_STEPS):
        forces = np.array([surface.ev(*points, dx=1), surface.ev(*points, dy=1)], pull.dtype)
        wanted = np.array([relax @ along for along in _VISCOSITY * points + forces])
        points = points + np.tanh(wanted - points)
        earlier.append(points)
        if len(earlier) == _STEPS_BETWEEN_LOOKS:
            # A snake may swing to and fro, so it has settled if it is back at any place where it lately was.
            if any(np.abs(other - points).sum(axis=0).max() < _SETTLED_PIXELS for other in earlier[:-1]):
                break
            earlier.clear()
    return points.T
