"""The rows of a library that can answer one question, placed by one metric that is fitted fold by fold."""

from dataclasses import dataclass

import numpy as np

from mammoview.model.arrays import Array, Mask
from mammoview.model.cached import cached_property
from mammoview.retrieval import votes
from mammoview.retrieval.cases import rank_cases
from mammoview.retrieval.learning import learned_metric
from mammoview.retrieval.metrics import Metric, paper_metric, shape_metric
from mammoview.retrieval.references import FOLDS, References, rows_by
from mammoview.retrieval.reliability import Calibration, Trials

_CALIBRATION_PAIRS = 10_000_000
_FEWEST_CALIBRATION_TRIALS = 200
_JOINT_PULL = 0.8
_LIST_FACTOR = 3
Folds = frozenset[int]


@dataclass(frozen=True, eq=False)
class Space:
    metric: Metric
    axes: Array
    """(dimension, row): in this order a distance is a few passes over contiguous memory."""
    typical: float

    def distances(self, point: Array) -> Array:
        total = np.zeros(self.axes.shape[1], np.float32)
        for axis, value in zip(self.axes, point):
            total += np.square(axis - value)
        return np.sqrt(total, out=total)


class Pool:
    """`voters` have a proven answer and `positive` says which. The others are only placed, and change nothing."""

    def __init__(self, library: References, voters: Mask, positive: Mask, metric: str, *, sized: bool = True) -> None:
        self.library, self.metric, self.sized, self.positive = library, metric, sized, positive
        self.usable = ~library.excluded & (library.has_pixels | (metric == "shape"))
        self.voters = voters & self.usable
        self._spaces: dict[Folds, Space] = {}
        self._trials: dict[tuple[int, bool], Trials] = {}
        self._calibrations: dict[tuple[int, bool, Folds], Calibration] = {}

    def space(self, without: Folds = frozenset()) -> Space:
        """The library as placed by a metric that never saw those folds."""
        if without not in self._spaces:
            basis = self.voters if self.voters.any() else self.usable
            rows = np.flatnonzero(basis & ~np.isin(self.library.fold, list(without)) if without else basis)
            metric = self._fit(rows)
            axes = np.empty((metric.projection.shape[1], len(self.library)), np.float32)
            for start in range(0, len(self.library), 2048):  # In blocks that stay in the processor's cache.
                axes[:, start : start + 2048] = metric(self.library.features[start : start + 2048]).T
            spread = float(np.sqrt(2 * axes[:, rows[:: len(rows) // 5000 + 1]].var(axis=1).sum())) if len(rows) else 0
            self._spaces[without] = Space(metric, axes, spread or float(np.linalg.norm(metric.projection)))
        return self._spaces[without]

    def find(self, space: Space, points: Array, allowed: Mask, k: int, *, by_case: bool = False) -> tuple[Array, Array]:
        """The k `allowed` rows nearest the query, and their distances in units of the typical one.

        `by_case`, the query is several views, and each row stands for a whole case, being its best-matching view.
        """
        if by_case:  # Two views are two looks at one mass, so each is read in the light of the other.
            points = points + _JOINT_PULL * (points.mean(axis=0) - points)
        distances = np.where(allowed, [space.distances(point) for point in points], np.inf) / space.typical
        if not by_case:
            rows = votes.nearest(distances[0], k)
            return rows, distances[0, rows]
        lists = [votes.nearest(view, _LIST_FACTOR * k) for view in distances]
        cases = [self.cases[case] for case, _ in rank_cases(lists, self.library.case, self.cases)[:k]]
        rows = np.array([views[distances[:, views].min(axis=0).argmin()] for views in cases], int)
        joint = np.array([distances[:, views].min(axis=1).mean() for views in cases])
        order = np.argsort(joint, kind="stable")
        return rows[order], joint[order]

    def score(self, rows: Array, distances: Array) -> Array:
        """The vote of the neighbours along the last axis."""
        weigh = votes.inverse_square if self.metric == "paper" else votes.similarity
        return votes.share(weigh(distances), self.positive[rows])

    def trials(self, rows: Array, k: int, *, by_case: bool = False) -> Trials:
        """Answer each of `rows` (or its whole case) from the voters of other patients."""
        library, voters = self.library, self.voters
        neighbours, distances = np.full((len(rows), k), -1), np.full((len(rows), k), np.inf)
        for trial, row in enumerate(rows):
            views = self.cases[library.case[row]] if by_case else [row]
            own = [own for view in views for own in library.own_rows(library.query(view))]
            space, allowed = self.space(self.folds_of(own)), voters.copy()
            allowed[own] = False
            found, apart = self.find(space, space.axes[:, views].T, allowed, k, by_case=by_case)
            neighbours[trial, : len(found)], distances[trial, : len(found)] = found, apart
        score = self.score(neighbours, distances)
        return Trials(rows, library.fold[rows], self.positive[rows], score, neighbours, distances)

    def one_row_a_case(self, rows: Array) -> Array:
        return rows[np.sort(np.unique(self.library.case[rows], return_index=True)[1])]

    def folds_of(self, rows: list[int]) -> Folds:
        return frozenset(self.library.fold[[row for row in rows if self.voters[row]]].tolist())

    def calibration(self, k: int, without: Folds = frozenset(), *, by_case: bool = False) -> Calibration:
        if (k, by_case) not in self._trials:
            rows = self.one_row_a_case(self._sample) if by_case else self._sample
            self._trials[k, by_case] = self.trials(rows, k, by_case=by_case)
        if (k, by_case, without) not in self._calibrations:
            trials = self._trials[k, by_case]
            others = trials.where(~np.isin(trials.fold, list(without)))
            self._calibrations[k, by_case, without] = Calibration(others, self.metric == "paper")
        return self._calibrations[k, by_case, without]

    @cached_property
    def cases(self) -> dict[str, list[int]]:
        """The usable rows of each mass: only its voting ones, if it has any."""
        return self._cases_among(self.usable) | self._cases_among(self.voters)

    def _cases_among(self, kept: Mask) -> dict[str, list[int]]:
        return {case: rows for case, rows in rows_by(np.where(kept, self.library.case, "")).items() if case}

    @cached_property
    def _sample(self) -> Array:
        """All voters, or for a large library enough from as few folds as possible, since each fold costs a fit."""
        rows = np.flatnonzero(self.voters)
        wanted = max(_CALIBRATION_PAIRS // max(len(rows), 1), _FEWEST_CALIBRATION_TRIALS)
        if len(rows) <= wanted:
            return rows
        rows = rows[self.library.fold[rows] < max(int(np.ceil(FOLDS * wanted / len(rows))), 2)]
        return rows[:: max(len(rows) // wanted, 1)]

    def _fit(self, rows: Array) -> Metric:
        if self.metric == "learned":
            return learned_metric(self.library, rows, self.positive, self.voters, sized=self.sized)
        features = self.library.features[rows[:: len(rows) // 20_000 + 1]]
        return paper_metric(features) if self.metric == "paper" else shape_metric(features)
