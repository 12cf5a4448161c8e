"""How far an answer can be trusted, judged by how the library answers its own patients when they are held out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mammoview.model.arrays import Array, Mask
from mammoview.model.cached import cached_property
from mammoview.retrieval.doubts import Doubt
from mammoview.retrieval.votes import inverse_square
from mammoview.stats.intervals import wilson
from mammoview.stats.roc import auc, auc_error

FEWEST_HELD_OUT = 30
_FEWEST_IN_A_RECORD = 20
_RECORD_SHARE = 0.08


@dataclass(frozen=True)
class _Standard:
    """What one side's verdicts must have achieved on held-out lesions."""

    least_score: float
    """For that side, from 0.5 to 1."""
    least_right: float
    surely_right: float
    """The lower end of the interval of that share."""
    most_of_the_others: float
    """The share of the other class that may get this verdict."""


# Calling a cancer benign costs more than the reverse, so that side must do better.
_FOR_MALIGNANT = _Standard(least_score=0.62, least_right=0.84, surely_right=0.75, most_of_the_others=0.12)
_FOR_BENIGN = _Standard(least_score=0.7, least_right=0.86, surely_right=0.78, most_of_the_others=0.06)


@dataclass(frozen=True, eq=False)
class HeldOutAnswers:
    """Library lesions, each answered from other patients' references alone. Every column has one value a lesion."""

    rows: Array
    """Where the lesions are in the library."""
    mass: Array
    """A number that the views of one mass share."""
    fold: Array
    truth: Mask
    score: Array
    positive_share: Array
    """Of the neighbours, by a plain count."""
    neighbours: Array
    """Library rows, nearest first; -1 where there are too few."""
    distances: Array

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, kept: Mask) -> "HeldOutAnswers":
        return HeldOutAnswers(**{name: column[kept] for name, column in vars(self).items()})

    @property
    def right(self) -> Mask:
        return (self.score > 0.5) == self.truth

    @property
    def best_distance(self) -> Array:
        return self.distances[:, 0]


class _Coverage(NamedTuple):
    """Distances to the best match."""

    usual: float
    limit: float
    """From here on, a lesion is beyond what the library covers."""


@dataclass(frozen=True, eq=False)
class Calibration:
    held_out: HeldOutAnswers
    by_paper: bool

    def doubt(self, score: float, positive_share: float, best_distance: float) -> Doubt | None:
        """The one reason why such an answer is no verdict, if there is any."""
        if len(self.held_out) < FEWEST_HELD_OUT:
            return Doubt.SMALL_LIBRARY
        if best_distance >= self._coverage.limit:
            return Doubt.NO_MATCH
        if not self.gives_verdicts:
            return Doubt.UNRELIABLE_LIBRARY
        benign_to, malignant_from = self.thresholds
        if benign_to < score < malignant_from:
            leans_benign = score < 1 - _FOR_MALIGNANT.least_score
            return Doubt.NOT_BENIGN_ENOUGH if leans_benign else Doubt.LIKE_BOTH
        references_agree = positive_share > 0.5 if score > 0.5 else positive_share < 0.5
        return None if references_agree else Doubt.REFERENCES_DISAGREE

    def reliability(self, score: Array | float, best_distance: Array) -> Array:
        """From 0 to 1: the paper's scaled best similarity, or by default how clear the score and how near the match."""
        if self.by_paper:
            return self._scaled_similarity(best_distance)
        usual, limit = self._coverage
        clearness = np.abs(2 * score - 1)
        nearness = np.clip((limit - best_distance) / (limit - usual), 0, 1)
        return clearness * nearness

    def _scaled_similarity(self, best_distance: Array) -> Array:
        """From 0 to 1 over the mean +- 2 SD of the library's own best similarities."""
        own = inverse_square(self.held_out.best_distance)
        if len(own) < 2:
            return np.zeros(np.shape(best_distance))
        own = np.minimum(own, np.percentile(own, 99))  # Duplicates would swell the SD.
        low = max(own.mean() - 2 * own.std(), 0)
        high = own.mean() + 2 * own.std()
        return np.clip((inverse_square(best_distance) - low) / max(high - low, 1e-9), 0, 1)

    def record(self, score: float) -> tuple[int, int]:
        """Of the held-out masses that scored most like this, how many were positive, and how many there are."""
        by_nearness = np.argsort(np.abs(self.held_out.score - score), kind="stable")
        _, firsts = np.unique(self.held_out.mass[by_nearness], return_index=True)  # Two views are still one mass.
        count = max(_FEWEST_IN_A_RECORD, round(_RECORD_SHARE * len(firsts)))
        near = by_nearness[np.sort(firsts)[:count]]
        return int(self.held_out.truth[near].sum()), len(near)

    @property
    def beats_chance(self) -> bool:
        truth = self.held_out.truth
        area = auc(truth, self.held_out.score)
        return area - 2.5 * auc_error(area, truth.sum(), (~truth).sum()) > 0.5

    @property
    def gives_verdicts(self) -> bool:
        return bool(np.isfinite(self.thresholds).any())

    @cached_property
    def thresholds(self) -> tuple[float, float]:
        """The greatest score that is a benign verdict and the least that is a malignant one; infinite if none is."""
        truth = self.held_out.truth
        score = self.held_out.score
        if not self.beats_chance:
            return -np.inf, np.inf
        benign_to = 1 - _threshold(1 - score, ~truth, _FOR_BENIGN)
        malignant_from = _threshold(score, truth, _FOR_MALIGNANT)
        return benign_to, malignant_from

    @cached_property
    def _coverage(self) -> _Coverage:
        best = self.held_out.best_distance
        best = best[np.isfinite(best)]
        usual, rare = np.percentile(best, [90, 99]).tolist() if len(best) else (1.0, 1.0)
        return _Coverage(usual, limit=max(1.3 * rare, usual + 1e-6))


def _threshold(score: Array, truth: Mask, standard: _Standard) -> float:
    """The least score from which the held-out lesions met the standard."""
    order = np.argsort(-score, kind="stable")
    thresholds = score[order]
    called = np.arange(1, len(order) + 1)
    right = np.cumsum(truth[order])
    surely_right, _ = wilson(right, called)
    met = (
        (thresholds >= standard.least_score)
        & (right >= standard.least_right * called)
        & (surely_right >= standard.surely_right)
        & (called - right <= standard.most_of_the_others * (~truth).sum())
    )
    return float(thresholds[met].min()) if met.any() else np.inf
