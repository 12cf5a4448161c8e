"""95 % intervals."""

import time
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mammoview.model.arrays import Array
from mammoview.stats.roc import auc_of_counts

DRAWS = 500
_DRAWS_A_TURN = 16


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        if np.isnan(self.value):
            return "–"
        if np.isnan(self.low):
            return f"{self.value:.3f} (no interval)"
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


def resamples(groups: Array, draws: int = DRAWS) -> Iterator[Array]:
    """Row numbers of samples drawn with replacement, in which a group (a patient) comes whole or not at all."""
    names, group = np.unique(groups, return_inverse=True)
    rows = np.arange(len(group))
    for times_drawn in _times_drawn(len(names), draws):
        yield rows.repeat(times_drawn[group])


@lru_cache(maxsize=2)  # A report's intervals mostly resample the same patients.
def _times_drawn(groups: int, draws: int) -> list[Array]:
    rng = np.random.default_rng(0)
    return [np.bincount(rng.integers(groups, size=groups), minlength=groups) for _ in range(draws)]


def resampled(statistic: Callable[[Array], float], groups: Array, draws: int = DRAWS) -> Array:
    """A statistic of row numbers, on each sample that has one: a sample of one class has no AUC."""
    found = []
    for draw, rows in enumerate(resamples(groups, draws)):
        found.append(statistic(rows))
        if draw % _DRAWS_A_TURN == 0:
            # NumPy frees Python's lock too briefly for another thread to wake, so the window would wait for them all.
            time.sleep(0)
    values = np.array(found)
    return values[np.isfinite(values)]


def bootstrap(statistic: Callable[[Array], float], groups: Array, draws: int = DRAWS) -> Estimate:
    """A statistic of row numbers, with its percentile interval."""
    if not len(groups):
        return Estimate(np.nan, np.nan, np.nan)
    value = float(statistic(np.arange(len(groups))))
    values = resampled(statistic, groups, draws)
    if not len(values):
        return Estimate(value, np.nan, np.nan)
    low, high = np.percentile(values, [2.5, 97.5])
    return Estimate(value, float(low), float(high))


def mean_of(values: Array, groups: Array) -> Estimate:
    mean = bootstrap(lambda rows: values[rows].mean(), groups)
    if values.dtype == bool and mean.value in (0, 1):  # Resampling finds no doubt in three out of three.
        count = len(np.unique(groups))
        low, high = wilson(int(mean.value) * count, count)
        return Estimate(mean.value, max(float(low), 0), min(float(high), 1))
    return mean


def auc_interval(truth: Array, scores: Array, groups: Array) -> Estimate:
    # The scores are sorted once. A sample then only counts its rows, in a cell for each class and distinct score.
    values, rank = np.unique(scores, return_inverse=True)
    cell = np.where(truth, len(values) + rank, rank)

    def area(rows: Array) -> float:
        counts = np.bincount(cell[rows], minlength=2 * len(values))
        return auc_of_counts(*counts.reshape(2, -1))

    return bootstrap(area, groups)


def wilson(right: Array | int, count: Array | int) -> tuple[Array, Array]:
    """The interval of a proportion."""
    share = np.divide(right, count)
    spread = np.divide(1.96**2, count)
    centre = share + spread / 2
    half_width = np.sqrt(spread * share * (1 - share) + spread**2 / 4)
    return (centre - half_width) / (1 + spread), (centre + half_width) / (1 + spread)
