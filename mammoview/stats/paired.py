"""Comparing two measurements of the same things."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mammoview.model.arrays import Array, Mask
from mammoview.stats.intervals import resampled


def sign_test(above: int, below: int) -> float:
    """The exact two-sided binomial p. Ties are not counted."""
    from scipy.stats import binomtest

    if above + below == 0:
        return 1.0
    return float(binomtest(above, above + below).pvalue)


def correlation(first: Array, second: Array) -> float:
    """Pearson's. NaN if either does not vary."""
    if len(first) < 3 or np.ptp(first) == 0 or np.ptp(second) == 0:
        return np.nan
    return float(np.corrcoef(first, second)[0, 1])


@dataclass(frozen=True)
class Agreement:
    means: tuple[float, float]
    sds: tuple[float, float]
    correlation: float
    p: float
    bias: float
    limits: tuple[float, float]
    """Bland and Altman's: the mean difference +- 1.96 SD."""

    @classmethod
    def of(cls, first: Array, second: Array) -> "Agreement":
        tied = np.isclose(first, second, rtol=1e-6, atol=1e-9)
        differences = np.where(tied, 0, first - second)
        bias = float(differences.mean())
        half_width = 1.96 * _sample_sd(differences)
        return cls(
            means=(float(first.mean()), float(second.mean())),
            sds=(_sample_sd(first), _sample_sd(second)),
            correlation=correlation(first, second),
            p=sign_test(above=int((differences > 0).sum()), below=int((differences < 0).sum())),
            bias=bias,
            limits=(bias - half_width, bias + half_width),
        )


def _sample_sd(values: Array) -> float:
    return float(np.std(values, ddof=1)) if len(values) > 1 else np.nan


def bootstrap_p(difference: Callable[[Array], float], groups: Array, draws: int = 1000) -> float:
    """The two-sided p that a paired difference is 0, resampling whole groups. NaN with fewer than three."""
    if len(np.unique(groups)) < 3:
        return np.nan
    values = resampled(difference, groups, draws)
    at_most_zero = int((values <= 1e-12).sum())
    at_least_zero = int((values >= -1e-12).sum())
    one_sided = (min(at_most_zero, at_least_zero) + 1) / (len(values) + 1)
    return min(2 * one_sided, 1.0)


def fisher_ratio(points: Array, truth: Mask) -> float:
    """The squared distance between the two classes' means, in units of their summed covariance."""
    positives = points[truth]
    negatives = points[~truth]
    gap = positives.mean(axis=0) - negatives.mean(axis=0)
    spread = np.cov(positives.T) + np.cov(negatives.T)
    return float(gap @ np.linalg.pinv(spread) @ gap)
