"""The rows of a library that can answer one question, placed by one metric, with all fitting done fold by fold."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mammoview.model.arrays import Array, Mask
from mammoview.model.cached import cached_property
from mammoview.model.maths import logistic
from mammoview.retrieval import votes
from mammoview.retrieval.learning import Evidence, learn_evidence
from mammoview.retrieval.metrics import as_described, likeness_metric, paper_metric, shape_metric
from mammoview.retrieval.own_metric import OwnVectors
from mammoview.retrieval.ranking import rank_groups
from mammoview.retrieval.references import FOLDS, References, rows_by
from mammoview.retrieval.reliability import Calibration, HeldOutAnswers
from mammoview.stats.sampling import thinned

_CALIBRATION_PAIRS = 10_000_000
"""The most distances that a calibration should cost."""
_FEWEST_CALIBRATION_ROWS = 200
_MOST_SCALING_ROWS = 20_000
_PULL_BETWEEN_VIEWS = 0.8
_ROWS_SHORTLISTED_A_MASS = 3
_VOTE_SHARE = 0.2
"""How much of the default score's log odds comes from the references that are shown."""
_BLOCK_ROWS = 2048
Folds = frozenset[int]


@dataclass(frozen=True, eq=False)
class FeatureSpace:
    """A metric, and where it places each row of the library."""

    metric: Callable[[Array], Array]
    points: Array
    """(row, dimension)."""

    @cached_property
    def _squares(self) -> Array:
        return np.einsum("ij,ij->i", self.points, self.points)

    def distances(self, points: Array) -> Array:
        """(point, row)."""
        squares = self._squares - 2 * points @ self.points.T + (points**2).sum(axis=1, keepdims=True)
        return np.sqrt(np.maximum(squares, 0))


class ReferencePool:
    """The references that a search draws on.

    `voters` have a proven answer and `positive` says which. The others are only placed, and change nothing.
    """

    def __init__(
        self, library: References, voters: Mask, positive: Mask, metric: str | OwnVectors, *, sized: bool = True
    ) -> None:
        self.library = library
        self.own = metric if isinstance(metric, OwnVectors) else None
        self.metric = metric.metric.key if isinstance(metric, OwnVectors) else metric
        self.sized = sized
        self.positive = positive
        self.usable = ~library.excluded
        if self.own:
            self.usable &= np.isfinite(self.own.vectors[:, 0])
        elif metric != "shape":
            self.usable &= library.has_pixels
        self.voters = voters & self.usable
        self._spaces: dict[Folds, FeatureSpace] = {}
        self.fitted_evidence: dict[Folds, Evidence | None] = {}
        """By the folds that were left out."""
        self.held_out: dict[tuple[int, bool], HeldOutAnswers] = {}
        """What calibrations rest on, by k and by whether views are joined."""
        self._calibrations: dict[tuple[int, bool, Folds], Calibration] = {}

    def space(self, without: Folds = frozenset()) -> FeatureSpace:
        """The library as placed by a metric that never saw those folds."""
        if self.metric == "learned":  # Nothing in it is fitted on the library.
            without = frozenset()
        if without not in self._spaces:
            metric = self._fit_metric(without)
            points = metric(self.own.vectors) if self.own else self._placed(metric)
            self._spaces[without] = FeatureSpace(metric, points)
        return self._spaces[without]

    def _placed(self, metric: Callable[[Array], Array]) -> Array:
        library = self.library
        points = np.empty((len(library), metric(library.features[:0]).shape[1]), np.float32)
        for start in range(0, len(library), _BLOCK_ROWS):  # In blocks that stay in the processor's cache.
            block = slice(start, start + _BLOCK_ROWS)
            points[block] = metric(as_described(library.features[block], library.margin[block]))
        return points

    def with_voters(self, voters: Mask) -> "ReferencePool":
        return ReferencePool(self.library, voters, self.positive, self.own or self.metric, sized=self.sized)

    def evidence(self, without: Folds = frozenset()) -> Evidence | None:
        """What the voters outside those folds teach. The other metrics have none: their score is the plain vote."""
        if self.metric != "learned":
            return None
        if without not in self.fitted_evidence:
            rows = self._rows_outside(self.voters, without)
            self.fitted_evidence[without] = learn_evidence(self.library, rows, self.positive, sized=self.sized)
        return self.fitted_evidence[without]

    def find(
        self, space: FeatureSpace, points: Array, allowed: Mask, k: int, *, by_mass: bool = False
    ) -> tuple[Array, Array]:
        """The k `allowed` rows nearest the query, and their distances.

        `by_mass`, the query is several views, and each row stands for a whole mass, being its best-matching view.
        """
        if by_mass:
            return self._find_masses(space, points, allowed, k)
        distances = np.where(allowed, space.distances(points)[0], np.inf)
        rows = votes.nearest(distances, k)
        return rows, distances[rows]

    def _find_masses(self, space: FeatureSpace, points: Array, allowed: Mask, k: int) -> tuple[Array, Array]:
        # Two views are two looks at one mass, so each is read in the light of the other.
        points = points + _PULL_BETWEEN_VIEWS * (points.mean(axis=0) - points)
        distances = np.where(allowed, space.distances(points), np.inf)  # (query view, row)
        shortlists = [votes.nearest(from_view, _ROWS_SHORTLISTED_A_MASS * k) for from_view in distances]

        best_views = []
        mean_distances = []
        for mass, _ in rank_groups(shortlists, self.library.mass_key, self.rows_by_mass)[:k]:
            views = self.rows_by_mass[mass]
            to_views = distances[:, views]
            best_views.append(views[to_views.min(axis=0).argmin()])
            mean_distances.append(to_views.min(axis=1).mean())
        order = np.argsort(mean_distances, kind="stable")
        return np.array(best_views, int)[order], np.array(mean_distances)[order]

    def score(self, features: Array, rows: Array, distances: Array, without: Folds) -> float:
        """From 0 to 1, for the views of one query, (view, feature), and the neighbours that were found for it."""
        weigh = votes.inverse_square if self.metric == "paper" else votes.similarity
        vote = float(votes.share(weigh(distances), self.positive[rows]))
        evidence = self.evidence(without)
        if not evidence:
            return vote
        from_features = evidence.log_odds(features).mean()
        from_vote = votes.log_odds(vote, len(rows))
        return float(logistic((1 - _VOTE_SHARE) * from_features + _VOTE_SHARE * from_vote))

    def answer_held_out(self, rows: Array, k: int, *, by_mass: bool = False) -> HeldOutAnswers:
        """Answer each of `rows` (or its whole mass) from the voters of other patients."""
        library = self.library
        neighbours = np.full((len(rows), k), -1)
        distances = np.full((len(rows), k), np.inf)
        scores = np.zeros(len(rows))
        positive_shares = np.zeros(len(rows))
        for index, row in enumerate(rows):
            views = self.rows_by_mass[library.mass_key[row]] if by_mass else [row]
            features = library.features[views]
            own_rows = [own for view in views for own in library.own_rows(library.query(view))]
            folds = self.folds_of(own_rows)
            space = self.space(folds)
            allowed = self.voters.copy()
            allowed[own_rows] = False

            points = space.metric(self.own.vectors[views] if self.own else features)
            found, found_distances = self.find(space, points, allowed, k, by_mass=by_mass)
            neighbours[index, : len(found)] = found
            distances[index, : len(found)] = found_distances
            scores[index] = self.score(features, found, found_distances, folds)
            positive_shares[index] = self.positive[found].mean() if len(found) else 0.5
        _, mass_numbers = np.unique(library.mass_key[rows], return_inverse=True)
        return HeldOutAnswers(
            rows=rows,
            mass=mass_numbers,
            fold=library.fold[rows],
            truth=self.positive[rows],
            score=scores,
            positive_share=positive_shares,
            neighbours=neighbours,
            distances=distances,
        )

    def first_views(self, rows: Array) -> Array:
        """One of `rows` for each mass among them."""
        _, firsts = np.unique(self.library.mass_key[rows], return_index=True)
        return rows[np.sort(firsts)]

    def folds_of(self, rows: list[int]) -> Folds:
        """The folds in which any of those rows votes."""
        voting = [row for row in rows if self.voters[row]]
        return frozenset(self.library.fold[voting].tolist())

    def calibration(self, k: int, without: Folds = frozenset(), *, by_mass: bool = False) -> Calibration:
        """From the held-out answers of the voters outside those folds."""
        if (k, by_mass) not in self.held_out:
            rows = self.first_views(self._calibration_rows) if by_mass else self._calibration_rows
            self.held_out[k, by_mass] = self.answer_held_out(rows, k, by_mass=by_mass)
        if (k, by_mass, without) not in self._calibrations:
            held_out = self.held_out[k, by_mass]
            others = held_out.where(~np.isin(held_out.fold, list(without)))
            self._calibrations[k, by_mass, without] = Calibration(others, by_paper=self.metric == "paper")
        return self._calibrations[k, by_mass, without]

    @cached_property
    def rows_by_mass(self) -> dict[str, list[int]]:
        """The usable rows of each mass: only its voting ones, if it has any."""
        return self._masses_among(self.usable) | self._masses_among(self.voters)

    def _masses_among(self, kept: Mask) -> dict[str, list[int]]:
        masses = rows_by(np.where(kept, self.library.mass_key, ""))
        masses.pop("", None)
        return masses

    @cached_property
    def _calibration_rows(self) -> Array:
        """All voters, or for a large library enough from as few folds as possible, since each fold costs a fit."""
        rows = np.flatnonzero(self.voters)
        wanted = max(_CALIBRATION_PAIRS // max(len(rows), 1), _FEWEST_CALIBRATION_ROWS)
        if len(rows) <= wanted:
            return rows
        folds_needed = max(int(np.ceil(FOLDS * wanted / len(rows))), 2)
        rows = rows[self.library.fold[rows] < folds_needed]
        step = max(len(rows) // wanted, 1)
        return rows[::step]

    def _rows_outside(self, kept: Mask, folds: Folds) -> Array:
        return np.flatnonzero(kept & ~np.isin(self.library.fold, list(folds)))

    def _fit_metric(self, without: Folds) -> Callable[[Array], Array]:
        if self.metric == "learned":
            return likeness_metric(sized=self.sized)
        basis = self.voters if self.voters.any() else self.usable
        rows = thinned(self._rows_outside(basis, without), _MOST_SCALING_ROWS)
        if self.own:
            return self.own.fit(rows, self.positive)
        features = self.library.features[rows]
        return paper_metric(features) if self.metric == "paper" else shape_metric(features)
