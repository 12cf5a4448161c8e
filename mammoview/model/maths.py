"""Small formulas that several packages share."""

import numpy as np

from mammoview.model.arrays import Array


def logistic(logits: Array | float) -> Array:
    """1 / (1 + e^-x), in a form that cannot overflow.

    SciPy's `expit` would put a slow import before the first picture, and rounds differently from stored results.
    """
    return 0.5 + 0.5 * np.tanh(np.divide(logits, 2))


def as_complex(points: Array) -> Array:
    """(..., 2) points as x + iy, so that `abs` is a length, `angle` a direction and a product a rotation."""
    return points @ [1, 1j]


def ceil_div(dividend: int, divisor: int) -> int:
    """Whole-number division that rounds up."""
    return -(-dividend // divisor)
