"""Exact nearest neighbours, and the scores that they vote. A distance of 1 is typical of two masses."""

import numpy as np

from mammoview.model.arrays import Array, Mask

K = 15
_SIMILARITY_OF_RANDOM_PAIR = 0.2


def nearest(distances: Array, k: int) -> Array:
    """The rows of the k least finite distances, least first; ties go to the earlier row."""
    limit = np.partition(distances, k - 1)[k - 1] if len(distances) > k else np.inf
    limit = min(limit, np.finfo(np.float32).max)  # An infinite distance marks a row that may not be found.
    rows = np.flatnonzero(distances <= limit)
    return rows[np.argsort(distances[rows], kind="stable")[:k]]


def similarity(distances: Array) -> Array:
    """1 for the same lesion and 0.2 for two taken at random, whatever else was found."""
    return _SIMILARITY_OF_RANDOM_PAIR ** (distances**2)


def inverse_square(distances: Array) -> Array:
    """The paper's S. The floor keeps one duplicate from outweighing everything."""
    return 1 / np.maximum(distances, 0.1) ** 2


def share(weights: Array, positive: Mask) -> Array:
    """The positives' share of the weight along the last axis: with the paper's S, its D1."""
    total = weights.sum(axis=-1)
    return np.divide((weights * positive).sum(axis=-1), total, out=np.full(total.shape, 0.5), where=total > 0)


def log_odds(share: Array, voters: Array) -> Array:
    """With one more voter on each side, so that a united vote is not infinitely sure."""
    return np.log((share * voters + 1) / ((1 - share) * voters + 1))


def rank_weighted(weights: Array) -> Array:
    """The weights of the paper's D2."""
    return weights * np.arange(weights.shape[-1], 0, -1)
