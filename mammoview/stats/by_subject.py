"""Tests and intervals whose unit is the subject, and which hold when subjects are few.

A percentile bootstrap does not: of three subjects that lean the same way, it gives p = 0.002.
"""

from collections.abc import Callable

import numpy as np

from mammoview.model.arrays import Array
from mammoview.stats.intervals import Estimate

FEWEST_SUBJECTS = 3
"""For an interval."""
FEWEST_FOR_SIGNIFICANCE = 6
"""With fewer, no paired p can fall under 0.05."""
PERMUTATIONS = 9999
Statistic = Callable[[Array], float]
"""Of row numbers."""


def subject_means(values: Array, subjects: Array) -> Array:
    """In the order of the sorted subjects."""
    _, subject = np.unique(subjects, return_inverse=True)
    return np.bincount(subject, values) / np.bincount(subject)


def interval_of_mean(values: Array) -> tuple[float, float]:
    """Student's, at 95 %, of one value a subject. NaN with too few."""
    from scipy.stats import t

    if len(values) < FEWEST_SUBJECTS:
        return np.nan, np.nan
    half_width = t.ppf(0.975, len(values) - 1) * values.std(ddof=1) / np.sqrt(len(values))
    return float(values.mean() - half_width), float(values.mean() + half_width)


def share_interval(statistic: Statistic, subjects: Array) -> Estimate:
    """A statistic from 0 to 1, with its jackknife interval. It has none if subjects are too few or all agree."""
    value = float(statistic(np.arange(len(subjects))))
    low, high = interval_of_mean(_pseudo_values(statistic, subjects))
    half_width = (high - low) / 2
    if not half_width > 1e-9:
        return Estimate(value, np.nan, np.nan)
    return Estimate(value, max(value - half_width, 0.0), min(value + half_width, 1.0))


def paired_p(difference: Statistic, subjects: Array) -> float:
    """The two-sided p that a paired difference is 0, by flipping the sign of each subject's part in it."""
    from scipy.stats import permutation_test

    parts = _pseudo_values(difference, subjects).round(12)
    if len(parts) < FEWEST_SUBJECTS or not np.isfinite(parts).all():
        return np.nan
    return float(permutation_test([parts], np.mean, permutation_type="samples", n_resamples=PERMUTATIONS, rng=0).pvalue)


def _pseudo_values(statistic: Statistic, subjects: Array) -> Array:
    """Tukey's: what each subject adds to the statistic. For a mean, they are the subjects' own values."""
    names = np.unique(subjects)
    if len(names) < FEWEST_SUBJECTS:
        return np.zeros(0)
    without_each = np.array([statistic(np.flatnonzero(subjects != name)) for name in names])
    return len(names) * statistic(np.arange(len(subjects))) - (len(names) - 1) * without_each
