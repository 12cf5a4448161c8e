"""Bounding the work on a large library, without chance."""

from mammoview.model.arrays import Array


def thinned(rows: Array, limit: int) -> Array:
    """Evenly spaced rows, no more than the limit. Fewer rows than the limit are all kept."""
    return rows[:: len(rows) // limit + 1]
