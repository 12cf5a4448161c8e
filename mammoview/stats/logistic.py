"""The logistic function, for code that a click waits for and that therefore does not import SciPy."""

import numpy as np

from mammoview.model.arrays import Array


def logistic(log_odds: Array | float) -> Array:
    """1 / (1 + exp(-x)), written with tanh, which cannot overflow."""
    return 0.5 + 0.5 * np.tanh(np.asarray(log_odds) / 2)
