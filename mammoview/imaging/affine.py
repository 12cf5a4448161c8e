"""2x3 matrices that take (x, y, 1) to (x, y)."""

import numpy as np

from mammoview.model.arrays import Array


def apply(matrix: Array, points: Array) -> Array:
    return points @ matrix[:, :2].T + matrix[:, 2]


def compose(outer: Array, inner: Array) -> Array:
    return outer @ np.vstack([inner, (0, 0, 1)])


def invert(matrix: Array) -> Array:
    return np.linalg.inv(np.vstack([matrix, (0, 0, 1)]))[:2]


def scaling(factors: Array, shift: Array | tuple[float, float] = (0, 0)) -> Array:
    return np.column_stack([np.diag(factors), shift])


def fit_similarity(source: Array, target: Array, *, mirrored: bool) -> Array:
    """The shift, rotation and scale, after a mirroring or none, that best takes one set of points to another."""
    flip = np.array([-1.0 if mirrored else 1.0, 1.0])
    a, b = (source * flip) @ [1, 1j], target @ [1, 1j]
    turn = np.vdot(a - a.mean(), b - b.mean()) / max(np.vdot(a - a.mean(), a - a.mean()).real, 1e-12)
    shift = b.mean() - turn * a.mean()
    return np.array([[turn.real * flip[0], -turn.imag, shift.real], [turn.imag * flip[0], turn.real, shift.imag]])


def fit_affine(source: Array, target: Array) -> Array:
    return np.linalg.lstsq(np.column_stack([source, np.ones(len(source))]), target, rcond=None)[0].T
