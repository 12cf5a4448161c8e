"""2x3 matrices that take (x, y, 1) to (x, y)."""

import numpy as np

from mammoview.model.arrays import Array
from mammoview.model.errors import MammoviewError


def apply(matrix: Array, points: Array) -> Array:
    return points @ matrix[:, :2].T + matrix[:, 2]


def compose(*matrices: Array) -> Array:
    """As in a product of matrices, the last is applied first."""
    composed = matrices[-1]
    for outer in reversed(matrices[:-1]):
        composed = outer @ np.vstack([composed, (0, 0, 1)])
    return composed


def invert(matrix: Array) -> Array:
    return np.linalg.inv(np.vstack([matrix, (0, 0, 1)]))[:2]


def scaling(factors: Array, shift: Array | tuple[float, float] = (0, 0)) -> Array:
    return np.column_stack([np.diag(factors), shift])


def shrinking(step: Array) -> Array:
    """From a grid whose pixels are `step` stored pixels wide, and which starts at the image's corner, to stored."""
    return scaling(step, step / 2 - 0.5)


def fit_similarity(source: Array, target: Array, *, mirrored: bool = False) -> Array:
    """The shift, rotation and scale, after a mirroring or none, that best takes one set of points to another."""
    flip = scaling(np.array([-1.0 if mirrored else 1.0, 1.0]))
    source = apply(flip, source)
    centred = source - source.mean(axis=0)
    covariance = (target - target.mean(axis=0)).T @ centred
    if not covariance.any():
        raise MammoviewError("no shift, rotation and scale takes the one set of points to the other")
    # The least-squares solution of Umeyama (1991), as it is in the plane: the scale times the cosine and the sine.
    cosine = (covariance[0, 0] + covariance[1, 1]) / np.sum(centred**2)
    sine = (covariance[1, 0] - covariance[0, 1]) / np.sum(centred**2)
    turn = np.array([[cosine, -sine], [sine, cosine]])
    shift = target.mean(axis=0) - turn @ source.mean(axis=0)
    return compose(np.column_stack([turn, shift]), flip)


def fit_affine(source: Array, target: Array) -> Array:
    """By ordinary least squares."""
    homogeneous = np.column_stack([source, np.ones(len(source))])
    solution, *_ = np.linalg.lstsq(homogeneous, target, rcond=None)
    return solution.T
