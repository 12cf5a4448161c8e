"""DeLong's test between two scores of the same lesions, with Obuchowski's allowance for several lesions a patient.

DeLong, DeLong and Clarke-Pearson, Biometrics 44 (1988); Obuchowski, Biometrics 53 (1997). With one lesion a patient
the two are the same.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from mammoview.model.arrays import Array, Mask
from mammoview.stats.intervals import Estimate
from mammoview.stats.roc import outscored

_NORMAL = NormalDist()


class AreaDifference(NamedTuple):
    """NaN where it cannot be known."""

    difference: Estimate
    z: float
    p: float


def delong_test(truth: Mask, first: Array, second: Array, patients: Array) -> AreaDifference:
    """The first score's AUC less the second's, with its 95 % interval and two-sided p."""
    _, patient = np.unique(patients, return_inverse=True)
    if min(len(set(patient[truth])), len(set(patient[~truth]))) < 2:
        return AreaDifference(Estimate(np.nan, np.nan, np.nan), np.nan, np.nan)

    gains = _placements(truth, first) - _placements(truth, second)
    difference = float(gains[truth].mean())
    error = float(np.sqrt(_variance(gains - difference, truth, patient)))
    if error < 1e-12:  # Nothing varies, as when both scores order the lesions alike.
        return AreaDifference(Estimate(difference, np.nan, np.nan), np.nan, np.nan)
    reach = _NORMAL.inv_cdf(0.975) * error
    z = difference / error
    return AreaDifference(
        Estimate(difference, difference - reach, difference + reach), z, math.erfc(abs(z) / math.sqrt(2))
    )


def _placements(truth: Mask, scores: Array) -> Array:
    """For each lesion, the share of the other class with which it is in the right order. Ties count half."""
    positives = scores[truth]
    negatives = scores[~truth]
    placements = np.empty(len(scores))
    placements[truth] = outscored(positives, negatives) / len(negatives)
    placements[~truth] = 1 - outscored(negatives, positives) / len(positives)
    return placements


def _variance(deviations: Array, truth: Mask, patient: Array) -> float:
    """Of a mean of placements, from each one's deviation from that mean. A patient's deviations are summed first."""
    patient_count = int(patient.max()) + 1
    sums = []
    variance = 0.0
    for members in (truth, ~truth):
        by_patient = np.bincount(patient[members], deviations[members], patient_count) / members.sum()
        with_that_class = len(set(patient[members]))
        variance += with_that_class / (with_that_class - 1) * float(by_patient @ by_patient)
        sums.append(by_patient)
    covariance = patient_count / (patient_count - 1) * float(sums[0] @ sums[1])
    return max(variance + 2 * covariance, 0)
