"""How far an answer can be trusted, judged by how the library answers its own patients when they are held out."""

from dataclasses import dataclass

import numpy as np

from mammoview.model.arrays import Array, Mask
from mammoview.model.cached import cached_property
from mammoview.retrieval.doubts import Doubt
from mammoview.retrieval.votes import inverse_square
from mammoview.stats.intervals import wilson
from mammoview.stats.roc import auc, auc_error

FEWEST_TRIALS = 30
_FEWEST_IN_A_RECORD = 20
_RECORD_SHARE = 0.08


@dataclass(frozen=True)
class _Standard:
    """What one side's verdicts must have achieved on held-out cases."""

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
class Trials:
    """Out-of-fold answers, one a row."""

    rows: Array
    case: Array
    """A number that the views of one mass share."""
    fold: Array
    truth: Mask
    score: Array
    tally: Array
    """The positives' share of the neighbours, by a plain count."""
    neighbours: Array
    """Library rows, nearest first; -1 where there are too few."""
    distances: Array

    def where(self, kept: Mask) -> "Trials":
        return Trials(**{name: column[kept] for name, column in vars(self).items()})

    @property
    def right(self) -> Mask:
        return (self.score > 0.5) == self.truth


@dataclass(frozen=True, eq=False)
class Calibration:
    trials: Trials
    by_paper: bool

    def doubt(self, score: float, tally: float, best_distance: float) -> Doubt | None:
        """The one reason why such an answer is no verdict, if there is any."""
        if len(self.trials.rows) < FEWEST_TRIALS:
            return Doubt.SMALL_LIBRARY
        if best_distance >= self._reach[1]:
            return Doubt.NO_MATCH
        benign_to, malignant_from = self.thresholds
        if benign_to < 0 and malignant_from > 1:
            return Doubt.UNRELIABLE_LIBRARY
        if benign_to < score < malignant_from:
            return Doubt.NOT_BENIGN_ENOUGH if score < 1 - _FOR_MALIGNANT.least_score else Doubt.LIKE_BOTH
        references_agree = tally > 0.5 if score > 0.5 else tally < 0.5
        return None if references_agree else Doubt.REFERENCES_DISAGREE

    def reliability(self, score: Array | float, best_distance: Array) -> Array:
        """From 0 to 1: the paper's scaled best similarity, or by default how clear the score and how near the match."""
        if self.by_paper:
            own = inverse_square(self.trials.distances[:, 0])
            if len(own) < 2:
                return np.zeros_like(score)
            own = np.minimum(own, np.percentile(own, 99))
            low, high = max(own.mean() - 2 * own.std(), 0), own.mean() + 2 * own.std()
            return np.clip((inverse_square(best_distance) - low) / max(high - low, 1e-9), 0, 1)
        usual, beyond = self._reach
        return np.abs(2 * score - 1) * np.clip((beyond - best_distance) / (beyond - usual), 0, 1)

    def record(self, score: float) -> tuple[int, int]:
        """Of the held-out masses that scored most like this, how many were positive, and how many there are."""
        by_nearness = np.argsort(np.abs(self.trials.score - score), kind="stable")
        _, firsts = np.unique(self.trials.case[by_nearness], return_index=True)  # Two views are still one mass.
        count = max(_FEWEST_IN_A_RECORD, round(_RECORD_SHARE * len(firsts)))
        near = by_nearness[np.sort(firsts)[:count]]
        return int(self.trials.truth[near].sum()), len(near)

    @cached_property
    def thresholds(self) -> tuple[float, float]:
        """The greatest score that is a benign verdict and the least that is a malignant one; infinite if none is."""
        truth, score = self.trials.truth, self.trials.score
        area = auc(truth, score)
        if not area - 2.5 * auc_error(area, truth.sum(), (~truth).sum()) > 0.5:
            return -np.inf, np.inf
        return 1 - _threshold(1 - score, ~truth, _FOR_BENIGN), _threshold(score, truth, _FOR_MALIGNANT)

    @cached_property
    def _reach(self) -> tuple[float, float]:
        """The best match's distance that is still usual, and that which is beyond what the library covers."""
        best = self.trials.distances[:, 0]
        best = best[np.isfinite(best)]
        usual, rare = np.percentile(best, [90, 99]) if len(best) else (1.0, 1.0)
        return float(usual), max(1.3 * float(rare), float(usual) + 1e-6)


def _threshold(score: Array, truth: Mask, standard: _Standard) -> float:
    """The least score from which the held-out cases met the standard."""
    order = np.argsort(-score, kind="stable")
    count = np.arange(1, len(order) + 1)
    right = np.cumsum(truth[order])
    met = (
        (score[order] >= standard.least_score)
        & (right >= standard.least_right * count)
        & (wilson(right, count)[0] >= standard.surely_right)
        & (count - right <= standard.most_of_the_others * (~truth).sum())
    )
    return float(score[order][met].min()) if met.any() else np.inf
