"""Comparing two groups of different subjects, with one value a subject."""

from dataclasses import dataclass

import numpy as np

from mammoview.model.arrays import Array
from mammoview.stats.by_subject import FEWEST_SUBJECTS, PERMUTATIONS
from mammoview.stats.intervals import Estimate

_NO_ESTIMATE = Estimate(np.nan, np.nan, np.nan)


@dataclass(frozen=True)
class Difference:
    """The first group less the second. With too few subjects, or no spread, there is no test or interval."""

    subjects: tuple[int, int]
    means: tuple[float, float]
    sds: tuple[float, float]
    difference: Estimate
    """With Welch's interval."""
    hedges_g: Estimate = _NO_ESTIMATE
    p: float = np.nan
    """Of Welch's t, by permutation, since features are seldom normal."""

    @classmethod
    def of(cls, first: Array, second: Array) -> "Difference":
        from scipy.stats import permutation_test, t

        counts = (len(first), len(second))
        means = (float(first.mean()), float(second.mean()))
        sds = (_sd(first), _sd(second))
        gap = means[0] - means[1]
        if min(counts) < FEWEST_SUBJECTS or max(sds) <= 1e-12 * max(map(abs, means)):
            return cls(counts, means, sds, Estimate(gap, np.nan, np.nan))

        squared_errors = np.square(sds) / counts
        error = float(np.sqrt(squared_errors.sum()))
        freedom = error**4 / (squared_errors**2 / np.subtract(counts, 1)).sum()
        reach = float(t.ppf(0.975, freedom))
        # The size of t is tested, so that both tails count even where the groups' sizes make them unlike.
        test = permutation_test(
            [first, second], _size_of_t, alternative="greater", n_resamples=PERMUTATIONS, batch=1000, rng=0
        )
        difference = Estimate(gap, gap - reach * error, gap + reach * error)
        return cls(counts, means, sds, difference, _hedges_g(gap, sds, counts, error, reach), float(test.pvalue))


def holm(ps: Array) -> Array:
    """Holm's adjusted p-values. A NaN stays one, and does not count as a test."""
    adjusted = np.full(len(ps), np.nan)
    order = np.argsort(ps)[: np.isfinite(ps).sum()]
    adjusted[order] = np.minimum(np.maximum.accumulate(ps[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def _sd(values: Array) -> float:
    return float(values.std(ddof=1)) if len(values) > 1 else np.nan


def _size_of_t(first: Array, second: Array, axis: int) -> Array:
    squared_error = sum(group.var(axis=axis, ddof=1) / group.shape[axis] for group in (first, second))
    return np.abs(first.mean(axis=axis) - second.mean(axis=axis)) / np.sqrt(squared_error + 1e-300)


def _hedges_g(gap: float, sds: tuple[float, float], counts: tuple[int, int], error: float, reach: float) -> Estimate:
    """The gap in pooled SDs, less its bias in small samples. Its error is the gap's and the SD's together."""
    freedom = sum(counts) - 2
    pooled_sd = np.sqrt(np.square(sds) @ np.subtract(counts, 1) / freedom)
    correction = 1 - 3 / (4 * freedom - 1)
    g = float(correction * gap / pooled_sd)
    half_width = float(reach * np.sqrt((correction * error / pooled_sd) ** 2 + g**2 / (2 * freedom)))
    return Estimate(g, g - half_width, g + half_width)
