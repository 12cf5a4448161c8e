"""The rows of a library that can answer one question, placed by one metric, with all fitting done fold by fold."""

from dataclasses import dataclass

import numpy as np

from mammoview.model.arrays import Array, Mask
from mammoview.model.cached import cached_property
from mammoview.retrieval import votes
from mammoview.retrieval.cases import rank_cases
from mammoview.retrieval.learning import Evidence, learn_evidence
from mammoview.retrieval.metrics import Metric, as_described, likeness_metric, paper_metric, shape_metric
from mammoview.retrieval.references import FOLDS, References, rows_by
from mammoview.retrieval.reliability import Calibration, Trials

_CALIBRATION_PAIRS = 10_000_000
_FEWEST_CALIBRATION_TRIALS = 200
_JOINT_PULL = 0.8
_LIST_FACTOR = 3
_VOTE_SHARE = 0.2
"""How much of the default score's log odds comes from the references that are shown."""
_BLOCK = 2048
Folds = frozenset[int]


@dataclass(frozen=True, eq=False)
class Space:
    metric: Metric
    points: Array
    """(row, dimension)."""

    @cached_property
    def _squares(self) -> Array:
        return np.einsum("ij,ij->i", self.points, self.points)

    def distances(self, points: Array) -> Array:
        """(point, row)."""
        squares = self._squares - 2 * points @ self.points.T + (points**2).sum(axis=1, keepdims=True)
        return np.sqrt(np.maximum(squares, 0))


class Pool:
    """`voters` have a proven answer and `positive` says which. The others are only placed, and change nothing."""

    def __init__(self, library: References, voters: Mask, positive: Mask, metric: str, *, sized: bool = True) -> None:
        self.library = library
        self.metric = metric
        self.sized = sized
        self.positive = positive
        self.usable = ~library.excluded & (library.has_pixels | (metric == "shape"))
        self.voters = voters & self.usable
        self._spaces: dict[Folds, Space] = {}
        self._evidence: dict[Folds, Evidence | None] = {}
        self._trials: dict[tuple[int, bool], Trials] = {}
        self._calibrations: dict[tuple[int, bool, Folds], Calibration] = {}

    def space(self, without: Folds = frozenset()) -> Space:
        """The library as placed by a metric that never saw those folds."""
        if self.metric == "learned":  # Nothing in it is fitted on the library.
            without = frozenset()
        if without not in self._spaces:
            metric = self._metric(without)
            points = np.empty((len(self.library), len(metric.weights)), np.float32)
            for start in range(0, len(self.library), _BLOCK):  # In blocks that stay in the processor's cache.
                block = slice(start, start + _BLOCK)
                points[block] = metric(as_described(self.library.features[block], self.library.margin[block]))
            self._spaces[without] = Space(metric, points)
        return self._spaces[without]

    def evidence(self, without: Folds = frozenset()) -> Evidence | None:
        """What the voters outside those folds teach. The papers' metrics have none: their score is the plain vote."""
        if self.metric == "learned" and without not in self._evidence:
            rows = self._outside(self.voters, without)
            self._evidence[without] = learn_evidence(self.library, rows, self.positive, sized=self.sized)
        return self._evidence.get(without)

    def find(self, space: Space, points: Array, allowed: Mask, k: int, *, by_case: bool = False) -> tuple[Array, Array]:
        """The k `allowed` rows nearest the query, and their distances.

        `by_case`, the query is several views, and each row stands for a whole case, being its best-matching view.
        """
        if by_case:  # Two views are two looks at one mass, so each is read in the light of the other.
            points = points + _JOINT_PULL * (points.mean(axis=0) - points)
        distances = np.where(allowed, space.distances(points), np.inf)
        if not by_case:
            rows = votes.nearest(distances[0], k)
            return rows, distances[0, rows]
        lists = [votes.nearest(view, _LIST_FACTOR * k) for view in distances]
        cases = [self.cases[case] for case, _ in rank_cases(lists, self.library.case, self.cases)[:k]]
        rows = np.array([views[distances[:, views].min(axis=0).argmin()] for views in cases], int)
        joint = np.array([distances[:, views].min(axis=1).mean() for views in cases])
        order = np.argsort(joint, kind="stable")
        return rows[order], joint[order]

    def score(self, features: Array, rows: Array, distances: Array, without: Folds) -> float:
        """From 0 to 1, for the views of one query, (view, feature), and the neighbours that were found for it."""
        weigh = votes.inverse_square if self.metric == "paper" else votes.similarity
        vote = float(votes.share(weigh(distances), self.positive[rows]))
        evidence = self.evidence(without)
        if not evidence:
            return vote
        log_odds = (1 - _VOTE_SHARE) * evidence.log_odds(features).mean() + _VOTE_SHARE * votes.log_odds(
            vote, len(rows)
        )
        return float(0.5 + 0.5 * np.tanh(log_odds / 2))

    def trials(self, rows: Array, k: int, *, by_case: bool = False) -> Trials:
        """Answer each of `rows` (or its whole case) from the voters of other patients."""
        library = self.library
        neighbours = np.full((len(rows), k), -1)
        distances = np.full((len(rows), k), np.inf)
        scores = np.zeros(len(rows))
        tallies = np.zeros(len(rows))
        for trial, row in enumerate(rows):
            views = self.cases[library.case[row]] if by_case else [row]
            own = [own for view in views for own in library.own_rows(library.query(view))]
            folds = self.folds_of(own)
            space = self.space(folds)
            allowed = self.voters.copy()
            allowed[own] = False
            found, apart = self.find(space, space.metric(library.features[views]), allowed, k, by_case=by_case)
            neighbours[trial, : len(found)] = found
            distances[trial, : len(found)] = apart
            scores[trial] = self.score(library.features[views], found, apart, folds)
            tallies[trial] = self.positive[found].mean() if len(found) else 0.5
        _, cases = np.unique(library.case[rows], return_inverse=True)
        return Trials(rows, cases, library.fold[rows], self.positive[rows], scores, tallies, neighbours, distances)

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

    def _outside(self, kept: Mask, folds: Folds) -> Array:
        return np.flatnonzero(kept & ~np.isin(self.library.fold, list(folds)))

    def _metric(self, without: Folds) -> Metric:
        if self.metric == "learned":
            return likeness_metric(sized=self.sized)
        rows = self._outside(self.voters if self.voters.any() else self.usable, without)
        features = self.library.features[rows[:: len(rows) // 20_000 + 1]]
        return paper_metric(features) if self.metric == "paper" else shape_metric(features)
