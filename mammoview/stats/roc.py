"""The empirical ROC curve and its area."""

import numpy as np

from mammoview.model.arrays import Array, Mask


def counts_by_score(truth: Mask, scores: Array) -> Array:
    """Negatives and positives at each distinct score, lowest first, as (2, n)."""
    values, rank = np.unique(scores, return_inverse=True)
    return np.stack([np.bincount(rank[truth == side], minlength=len(values)) for side in (False, True)])


def auc(truth: Mask, scores: Array) -> float:
    """The chance that a positive outscores a negative, ties counting half. NaN without both classes.

    It equals scikit-learn's `roc_auc_score`, which is too slow to call in a bootstrap. A verdict needs it too, and the
    first click must not wait for scikit-learn or SciPy to load.
    """
    return auc_of_counts(*counts_by_score(truth, scores))


def auc_of_counts(negatives: Array, positives: Array) -> float:
    """From how many of each class have each score, lowest first."""
    pairs = negatives.sum() * positives.sum()
    if not pairs:
        return np.nan
    negatives_outscored = np.cumsum(negatives) - negatives / 2
    return float(positives @ negatives_outscored / pairs)


def outscored(scores: Array, others: Array) -> Array:
    """How many of `others` lie under each score, ties counting half."""
    ordered = np.sort(others)
    return (np.searchsorted(ordered, scores, "left") + np.searchsorted(ordered, scores, "right")) / 2


def auc_error(area: float, positives: int, negatives: int) -> float:
    """Hanley and McNeil's standard error."""
    q1 = area / (2 - area)
    q2 = 2 * area**2 / (1 + area)
    spread = (positives - 1) * (q1 - area**2) + (negatives - 1) * (q2 - area**2)
    variance = max(area * (1 - area) + spread, 0) / max(positives * negatives, 1)
    return float(np.sqrt(variance))


def roc_curve(truth: Mask, scores: Array) -> tuple[Array, Array]:
    """False- and true-positive fractions, from (0, 0) to (1, 1). A missing score counts as 0."""
    highest_first = counts_by_score(truth, np.nan_to_num(scores))[:, ::-1]
    called_positive = np.pad(highest_first.cumsum(axis=1), ((0, 0), (1, 0)))
    with np.errstate(invalid="ignore"):  # A class that is absent has no fractions.
        false_positive, true_positive = called_positive / called_positive[:, -1:]
    return false_positive, true_positive


def corners_of(x: Array, y: Array) -> tuple[Array, Array]:
    """The same curve, without the points within its level and upright runs. Those are most, and slow to draw."""
    is_corner = np.ones(len(x), bool)
    is_corner[1:-1] = (x[:-2] != x[2:]) & (y[:-2] != y[2:])
    return x[is_corner], y[is_corner]
