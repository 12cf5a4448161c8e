"""Dynamic programming over a table of costs."""

import numpy as np

from mammoview.model.arrays import Array


def cheapest_path(cost: Array, stiffness: float) -> Array:
    """One column for each row, where moving sideways costs the square of the step."""
    columns = np.arange(cost.shape[1])
    moves = stiffness * (columns[:, None] - columns) ** 2
    total = cost[0]
    came_from = []
    for row in cost[1:]:
        options = total + moves
        came_from.append(options.argmin(axis=1))
        total = options.min(axis=1) + row
    path = [int(total.argmin())]
    for origins in reversed(came_from):
        path.append(origins[path[-1]])
    return np.array(path[::-1])
