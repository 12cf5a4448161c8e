"""Figures with intervals in which the patient is the unit, and their place in summary.json."""

from collections.abc import Callable, Sequence

import numpy as np

from mammoview.exchange.report import Report
from mammoview.model.arrays import Array
from mammoview.stats.intervals import Estimate, bootstrap


def by_patient(statistic: Callable[[Array], float], table: Array, patients: Array) -> Estimate:
    """A statistic of a table's rows. One patient gives no interval."""
    if len(set(patients.tolist())) == 1:
        return Estimate(float(statistic(table)), np.nan, np.nan)
    return bootstrap(lambda rows: statistic(table[rows]), patients)


def mean_by_patient(values: Sequence[float], patients: Sequence[str]) -> Estimate:
    """Of those that are known."""
    is_known = np.isfinite(values)
    return by_patient(np.mean, np.array(values)[is_known], np.array(patients)[is_known])


def note_estimate(report: Report, estimate: Estimate, key: str, name: str = "") -> None:
    """As a plain number. Its interval has the same keys under `intervals`."""
    intervals = report.summary.setdefault("intervals", {})
    ends = [estimate.low, estimate.high] if np.isfinite(estimate.low) else None
    if name:
        report.summary.setdefault(key, {})[name] = estimate.value
        intervals.setdefault(key, {})[name] = ends
    else:
        report.summary[key] = estimate.value
        intervals[key] = ends
