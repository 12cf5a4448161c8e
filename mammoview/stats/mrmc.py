"""Two conditions in a multi-reader multi-case study, compared by empirical AUC.

The test is Obuchowski and Rockette's, with readers and cases both random, jackknife covariances and Hillis's
denominator degrees of freedom. With two conditions its F is the square of a t on each reader's difference, which is
how it is worked out here: MS(T:R) is half the variance of the differences, and Cov2 - Cov3 half their mean covariance.
"""

import math
from dataclasses import dataclass

import numpy as np

from mammoview.model.arrays import Array, Mask
from mammoview.model.errors import MammoviewError
from mammoview.stats.intervals import Estimate
from mammoview.stats.roc import outscored

FEWEST_PATIENTS = 2
"""Of each truth, for each reader. With fewer, leaving one out leaves no AUC."""
_ROUNDING = 1e-12


@dataclass(frozen=True)
class MeanTest:
    """A mean over readers, against zero."""

    value: float
    standard_error: float
    degrees_of_freedom: float

    @property
    def has_variance(self) -> bool:
        return self.standard_error > _ROUNDING

    @property
    def f(self) -> float:
        return (self.value / self.standard_error) ** 2 if self.has_variance else math.nan

    @property
    def p(self) -> float:
        """Two-sided. With no variance it is 1 if there is no difference either, and else NaN."""
        from scipy import stats

        if not self.has_variance:
            return 1.0 if abs(self.value) < _ROUNDING else math.nan
        return float(2 * stats.t.sf(math.sqrt(self.f), self.degrees_of_freedom))

    @property
    def estimate(self) -> Estimate:
        from scipy import stats

        if not self.has_variance:
            return Estimate(self.value, math.nan, math.nan)
        reach = self.standard_error * float(stats.t.ppf(0.975, self.degrees_of_freedom))
        return Estimate(self.value, self.value - reach, self.value + reach)


@dataclass(frozen=True, eq=False)
class Comparison:
    aucs: Array
    """(2, readers)."""
    covariances: Array
    """Of the AUCs over samples of patients, as (2, readers, 2, readers)."""

    @property
    def readers(self) -> int:
        return self.aucs.shape[1]

    @property
    def difference(self) -> MeanTest:
        """The second condition less the first."""
        return _mean_test(self.aucs[1] - self.aucs[0], self._covariances_of_differences)

    def mean(self, condition: int) -> MeanTest:
        """From that condition's ratings alone."""
        return _mean_test(self.aucs[condition], self.covariances[condition, :, condition])

    def of_reader(self, reader: int) -> "Comparison":
        return Comparison(self.aucs[:, [reader]], self.covariances[:, [reader]][..., [reader]])

    @property
    def components(self) -> dict[str, float]:
        """By the names that Obuchowski and Rockette gave them. It needs two readers or more."""
        same_condition = np.eye(2, dtype=bool)[:, None, :, None]
        same_reader = np.eye(self.readers, dtype=bool)[None, :, None, :]
        differences = self.aucs[1] - self.aucs[0]
        return {
            "MS(T)": float(self.readers * differences.mean() ** 2 / 2),
            "MS(T:R)": float(differences.var(ddof=1) / 2),
            "Error": float(self.covariances[same_condition & same_reader].mean()),
            "Cov1": float(self.covariances[~same_condition & same_reader].mean()),
            "Cov2": float(self.covariances[same_condition & ~same_reader].mean()),
            "Cov3": float(self.covariances[~same_condition & ~same_reader].mean()),
        }

    @property
    def _covariances_of_differences(self) -> Array:
        signs = np.array([-1.0, 1.0])
        return np.einsum("a,aibj,b->ij", signs, self.covariances, signs)


def compare_conditions(truth: Mask, ratings: Array, patients: Array | None = None) -> Comparison:
    """`ratings` are (2, readers, cases), with NaN where a reader has not rated a case.

    A reader's case counts only if it is rated in both conditions. The cases of one patient are left out together.
    """
    truth = np.asarray(truth, bool)
    patients = np.arange(len(truth)) if patients is None else np.asarray(patients)
    is_finished = np.isfinite(ratings[0]) & np.isfinite(ratings[1])
    if not len(is_finished) or not all(has_enough(truth[own], patients[own]) for own in is_finished):
        raise MammoviewError(f"each reader needs {FEWEST_PATIENTS} patients or more of each truth")
    is_used = is_finished.any(axis=0)
    names, patient = np.unique(patients[is_used], return_inverse=True)

    readers = ratings.shape[1]
    aucs = np.empty((2, readers))
    left_out = np.empty((2, readers, len(names)))
    for condition, reader in np.ndindex(2, readers):
        own = is_finished[reader]
        found = _jackknife(truth[own], ratings[condition, reader, own], patient[own[is_used]], len(names))
        aucs[condition, reader], left_out[condition, reader] = found
    deviations = left_out - left_out.mean(axis=2, keepdims=True)
    products = np.tensordot(deviations, deviations, axes=(2, 2))
    return Comparison(aucs, products * (len(names) - 1) / len(names))


def has_enough(truth: Mask, patients: Array) -> bool:
    return all(len(set(patients[truth == side].tolist())) >= FEWEST_PATIENTS for side in (False, True))


def _mean_test(values: Array, covariances: Array) -> MeanTest:
    """Each reader has a value. One reader is fixed, so only the cases vary and the test is a normal one."""
    readers = len(values)
    if readers == 1:
        return MeanTest(float(values[0]), math.sqrt(max(covariances[0, 0], 0)), math.inf)
    between_readers = float(values.var(ddof=1)) / readers
    # The model allows no negative covariance, so Hillis takes such an estimate as 0.
    shared_by_readers = max(float(covariances[~np.eye(readers, dtype=bool)].mean()), 0)
    variance = between_readers + shared_by_readers
    degrees_of_freedom = math.inf
    if math.sqrt(between_readers) > _ROUNDING:
        degrees_of_freedom = (readers - 1) * (variance / between_readers) ** 2
    return MeanTest(float(values.mean()), math.sqrt(variance), degrees_of_freedom)


def _jackknife(truth: Mask, ratings: Array, patient: Array, count: int) -> tuple[float, Array]:
    """The AUC, and the AUC without each of `count` patients: her pairs are taken off, and nothing is counted again."""
    positives = ratings[truth]
    negatives = ratings[~truth]
    of_positives = patient[truth]
    of_negatives = patient[~truth]
    wins = outscored(positives, negatives)
    losses = len(positives) - outscored(negatives, positives)
    hers = np.bincount(of_positives, wins, count) + np.bincount(of_negatives, losses, count)
    for both in np.intersect1d(of_positives, of_negatives):  # Pairs within one patient were counted twice.
        hers[both] -= outscored(positives[of_positives == both], negatives[of_negatives == both]).sum()

    positives_left = len(positives) - np.bincount(of_positives, minlength=count)
    negatives_left = len(negatives) - np.bincount(of_negatives, minlength=count)
    area = wins.sum() / (len(positives) * len(negatives))
    return float(area), (wins.sum() - hers) / (positives_left * negatives_left)
