"""Small formulas that several packages share."""

from collections.abc import Sequence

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


def percentiles_of_sorted(ordered: Array, ranks: Sequence[float]) -> Array:
    """What `np.percentile` gives, which takes a tenth of a millisecond even for a few values."""
    places = np.divide(ranks, 100) * (len(ordered) - 1)
    below = places.astype(int)
    low = ordered[below].astype(float)
    high = ordered[np.minimum(below + 1, len(ordered) - 1)]
    return low + (places - below) * (high - low)
