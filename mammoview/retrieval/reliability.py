"""How far an answer can be trusted, judged by how the library answers its own patients when they are held out."""

from dataclasses import dataclass

import numpy as np

from mammoview.model.arrays import Array, Mask
from mammoview.model.cached import cached_property
from mammoview.retrieval.votes import inverse_square
from mammoview.stats.intervals import wilson
from mammoview.stats.roc import auc, auc_error

WANTED_ACCURACY = 0.8
LEAST_LEVEL = 0.25
FEWEST_TRIALS = 30
_SURELY_ABOVE = 0.75


@dataclass(frozen=True, eq=False)
class Trials:
    """Out-of-fold answers, one a row. Distances are in units of the library's typical one."""

    rows: Array
    fold: Array
    truth: Mask
    score: Array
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

    @cached_property
    def _reach(self) -> tuple[float, float]:
        """The best match's distance that is still usual, and that which is beyond what the library covers."""
        best = self.trials.distances[:, 0]
        best = best[np.isfinite(best)]
        usual, rare = np.percentile(best, [90, 99]) if len(best) else (1.0, 1.0)
        return float(usual), max(1.3 * float(rare), float(usual) + 1e-6)

    def covers(self, best_distance: Array) -> Mask:
        return best_distance < self._reach[1]

    def reliability(self, score: Array, best_distance: Array) -> Array:
        """From 0 to 1: the paper's scaled best similarity, or by default how united and how near the voters are."""
        if self.by_paper:
            own = inverse_square(self.trials.distances[:, 0])
            if len(own) < 2:
                return np.zeros_like(score)
            own = np.minimum(own, np.percentile(own, 99))
            low, high = max(own.mean() - 2 * own.std(), 0), own.mean() + 2 * own.std()
            return np.clip((inverse_square(best_distance) - low) / max(high - low, 1e-9), 0, 1)
        usual, beyond = self._reach
        return np.abs(2 * score - 1) * np.clip((beyond - best_distance) / (beyond - usual), 0, 1)

    @cached_property
    def levels(self) -> Array:
        return self.reliability(self.trials.score, self.trials.distances[:, 0])

    @cached_property
    def threshold(self) -> float:
        """The least reliability from which held-out answers were right four times in five; infinite if none was."""
        truth = self.trials.truth
        area = auc(truth, self.trials.score)
        if len(truth) < FEWEST_TRIALS or not area - 2.5 * auc_error(area, truth.sum(), (~truth).sum()) > 0.5:
            return np.inf
        order = np.argsort(-self.levels, kind="stable")
        right, count = np.cumsum(self.trials.right[order]), np.arange(1, len(order) + 1)
        good = (right >= WANTED_ACCURACY * count) & (wilson(right, count)[0] >= _SURELY_ABOVE)
        return max(float(self.levels[order][good].min()), LEAST_LEVEL) if good.any() else np.inf

    def record(self, level: float) -> tuple[int, int]:
        """How many of the held-out answers nearest this reliability were right, and of how many."""
        near = np.argsort(np.abs(self.levels - level), kind="stable")[: max(FEWEST_TRIALS, len(self.levels) // 7)]
        return int(self.trials.right[near].sum()), len(near)
