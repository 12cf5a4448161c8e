"""Comparing two measurements of the same things."""

from dataclasses import dataclass

import numpy as np

from mammoview.model.arrays import Array, Mask
from mammoview.stats.by_subject import FEWEST_SUBJECTS, interval_of_mean, subject_means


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
    """Each subject counts once, but in the SDs and the correlation, which only describe the samples."""

    means: tuple[float, float]
    sds: tuple[float, float]
    correlation: float
    p: float
    bias: float
    bias_interval: tuple[float, float]
    limits: tuple[float, float]
    """Bland and Altman's: the mean difference +- 1.96 SD of one sample's difference."""
    subjects: int

    @classmethod
    def of(cls, first: Array, second: Array, subjects: Array | None = None) -> "Agreement":
        """Without `subjects`, each sample is one."""
        subjects = np.arange(len(first)) if subjects is None else subjects
        tied = np.isclose(first, second, rtol=1e-6, atol=1e-9)
        differences = np.where(tied, 0, first - second)
        by_subject = subject_means(differences, subjects)
        bias = float(by_subject.mean())
        half_width = 1.96 * _sd_of_one_sample(differences, subjects)
        return cls(
            means=(float(subject_means(first, subjects).mean()), float(subject_means(second, subjects).mean())),
            sds=(_sample_sd(first), _sample_sd(second)),
            correlation=correlation(first, second),
            p=sign_test(above=int((by_subject > 0).sum()), below=int((by_subject < 0).sum())),
            bias=bias,
            bias_interval=interval_of_mean(by_subject),
            limits=(bias - half_width, bias + half_width),
            subjects=len(by_subject),
        )


def _sample_sd(values: Array) -> float:
    return float(np.std(values, ddof=1)) if len(values) > 1 else np.nan


def _sd_of_one_sample(values: Array, subjects: Array) -> float:
    """The variance of the subjects' means, with the part of the variance within a subject that averaging took out."""
    _, subject, counts = np.unique(subjects, return_inverse=True, return_counts=True)
    if len(counts) < FEWEST_SUBJECTS:
        return np.nan
    means = subject_means(values, subjects)
    within = ((values - means[subject]) ** 2).sum() / max(len(values) - len(counts), 1)
    return float(np.sqrt(means.var(ddof=1) + (1 - (1 / counts).mean()) * within))


def fisher_ratio(points: Array, truth: Mask) -> float:
    """The squared distance between the two classes' means, in units of their summed covariance."""
    positives = points[truth]
    negatives = points[~truth]
    gap = positives.mean(axis=0) - negatives.mean(axis=0)
    spread = np.cov(positives.T) + np.cov(negatives.T)
    return float(gap @ np.linalg.pinv(spread) @ gap)
