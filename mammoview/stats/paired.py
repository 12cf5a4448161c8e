"""Comparing two measurements of the same things."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mammoview.model.arrays import Array, Mask
from mammoview.stats.intervals import resamples


def sign_test(above: int, below: int) -> float:
    """The exact two-sided binomial p. Ties are not counted."""
    from scipy.special import bdtr

    return min(2 * float(bdtr(min(above, below), above + below, 0.5)), 1.0) if above + below else 1.0


def correlation(first: Array, second: Array) -> float:
    """Pearson's. NaN if either does not vary."""
    if len(first) < 3 or not (np.ptp(first) and np.ptp(second)):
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
        differences = np.where(np.isclose(first, second, rtol=1e-6, atol=1e-9), 0, first - second)
        one, other, spread = (
            float(np.std(values, ddof=1)) if len(first) > 1 else np.nan for values in (first, second, differences)
        )
        p, bias = sign_test(int((differences > 0).sum()), int((differences < 0).sum())), float(differences.mean())
        means = float(first.mean()), float(second.mean())
        return cls(
            means, (one, other), correlation(first, second), p, bias, (bias - 1.96 * spread, bias + 1.96 * spread)
        )


def bootstrap_p(difference: Callable[[Array], float], groups: Array, draws: int = 1000) -> float:
    """The two-sided p that a paired difference is 0, resampling whole groups. NaN with fewer than three."""
    if len(set(groups.tolist())) < 3:
        return np.nan
    values = np.array([difference(rows) for rows in resamples(groups, draws)])
    values = values[np.isfinite(values)]
    return min(2 * (min(int((values <= 1e-12).sum()), int((values >= -1e-12).sum())) + 1) / (len(values) + 1), 1.0)


def fisher_ratio(points: Array, truth: Mask) -> float:
    apart = points[truth].mean(axis=0) - points[~truth].mean(axis=0)
    return float(apart @ np.linalg.pinv(np.cov(points[truth].T) + np.cov(points[~truth].T)) @ apart)
