"""Answering a query from a library."""

from collections.abc import Iterator, Sequence

import numpy as np

from mammoview.features.catalogue import COLUMN
from mammoview.model.arrays import Array, Mask
from mammoview.model.labels import descriptor_words
from mammoview.retrieval import votes
from mammoview.retrieval.answer import Answer, Neighbour, Options
from mammoview.retrieval.pool import Pool, Space
from mammoview.retrieval.references import Query, References
from mammoview.retrieval.reliability import FEWEST_TRIALS, Calibration

NO_MATCH = "no good match: this lesion lies outside what the library covers"
_TOWARDS_SIMILAR, _AWAY_FROM_OTHERS = 0.5, 0.15
_UNUSUAL_SDS = 2.0
_KIND_NAMES = {"tomosynthesis": "tomosynthesis slices", "magnification": "magnification views"}


class Search:
    """Fits what it needs on first use and keeps it. A changed library needs a new Search.

    Threads may share one. There is no lock, so that a query never waits for a fit it does not need: at worst, two
    threads make the same one.
    """

    def __init__(self, library: References) -> None:
        self.library = library
        self._pools: dict[tuple[str, str, bool], Pool] = {}
        self._kinds = {kind: library.kind == kind for kind in set(library.kind)}

    def pool(self, question: str = "malignancy", metric: str = "learned", *, sized: bool = True) -> Pool:
        """For "malignancy" (against benign) or "mass" (against normal tissue)."""
        library = self.library
        basis = library.voters if library.voters.any() else ~library.excluded
        if 2 * (basis & library.has_pixels).sum() < max(basis.sum(), 1):
            metric = "shape"
        sized = sized or metric != "learned"
        if (question, metric, sized) not in self._pools:
            voters, positive = library.voters, library.malignant
            if question == "mass":
                voters, positive = library.voters | library.normal, library.voters
            self._pools[question, metric, sized] = Pool(library, voters, positive, metric, sized=sized)
        return self._pools[question, metric, sized]

    def prepare(self, *, sized: bool = True, by_case: bool = False) -> None:
        """Do now what the first query would have to."""
        pool = self.pool(sized=sized)
        pool.space()
        self.library.own_rows(Query(np.empty(0), ("",), "-"))
        if pool.voters.any():
            pool.calibration(votes.K, by_case=by_case)
        if self._holds_normal:
            self.pool("mass", sized=sized).space()

    @property
    def _holds_normal(self) -> bool:
        return min(self.library.normal.sum(), self.library.voters.sum()) >= votes.K

    def answer(self, views: Sequence[Query], options: Options | None = None, *, by_case: bool = False) -> Answer:
        """For one view, or `by_case` for all the views of one mass at once."""
        options, by_case = options or Options(), by_case or len(views) > 1
        library, features = self.library, np.stack([view.features for view in views])
        sized, has_pixels = (bool(np.isfinite(features[:, COLUMN[key]]).all()) for key in ("area_mm2", "contrast"))
        pool = self.pool("malignancy", options.metric if has_pixels else "shape", sized=sized)
        own = [row for view in views for row in library.own_rows(view)]
        allowed = pool.usable & self._filter(options, features)
        allowed[own] = False
        if not allowed.any():
            cause = "no reference of another patient" + (" passes the filter" if options.steered else " is there")
            return Answer(undecided_because=cause if len(library) else "the library is empty", metric=pool.metric)

        folds = pool.folds_of(own)
        space, voters = pool.space(folds), allowed & pool.voters
        points = self._steered(space, space.metric(features), options.feedback)
        rows, distances = pool.find(space, points, voters, options.k, by_case=by_case)
        neighbours = list(self._neighbours(pool, rows, distances, by_case))
        if len(rows) < options.k:  # Too few proven references: the rest are shown, and do not vote.
            others = allowed & ~pool.voters & ~np.isin(library.case, library.case[rows] if by_case else [])
            found = pool.find(space, points, others, options.k - len(rows), by_case=by_case)
            neighbours += self._neighbours(pool, *found, by_case)
        neighbours.sort(key=lambda neighbour: -neighbour.similarity)
        notes = tuple(self._notes(views, own, sized, pool.metric != options.metric))
        if not len(rows):
            cause = "none of these references has a proven diagnosis"
            return Answer(tuple(neighbours), undecided_because=cause, notes=notes, metric=pool.metric)

        score, calibration = pool.score(rows, distances), pool.calibration(options.k, folds, by_case=by_case)
        unusual = np.sqrt((space.metric.scaling(features) ** 2).mean(axis=1)).max() > _UNUSUAL_SDS
        covered = bool(calibration.covers(distances[0])) and not (unusual and pool.metric == "learned")
        reliability = float(calibration.reliability(score, distances[0])) * covered
        nearest = [
            next(self._neighbours(pool, *pool.find(space, points, voters & side, 1, by_case=by_case), by_case), None)
            for side in (~pool.positive, pool.positive)
        ]
        alone = space.metric(features if len(views) > 1 else features[:0])
        return Answer(
            tuple(neighbours),
            float(score),
            reliability,
            self._why_undecided(views, options, pool, calibration, reliability, covered),
            float((pool.positive & pool.voters).sum() / pool.voters.sum()),
            calibration.record(reliability),
            nearest_benign=nearest[0],
            nearest_malignant=nearest[1],
            mass_likeness=self._mass_likeness(features, own, pool) if self._holds_normal else None,
            view_scores=tuple(float(pool.score(*pool.find(space, point[None], voters, options.k))) for point in alone),
            notes=notes,
            metric=pool.metric,
        )

    def _why_undecided(
        self,
        views: Sequence[Query],
        options: Options,
        pool: Pool,
        calibration: Calibration,
        level: float,
        covered: bool,
    ) -> str:
        for view in views:
            if view.kind in _KIND_NAMES and (self._kinds.get(view.kind, False) & pool.voters).sum() < FEWEST_TRIALS:
                return f"the library holds too few {_KIND_NAMES[view.kind]} to score one"
            if not view.synthetic and (self.library.synthetic & pool.voters).any():
                return "the library holds synthetic cases, which say nothing about a real image"
        if options.steered:
            return "the references were filtered or chosen by hand, so their vote would mislead"
        if len(calibration.trials.rows) < FEWEST_TRIALS:
            return f"the library needs at least {FEWEST_TRIALS} proven cases of other patients to check its answers"
        if not covered:
            return NO_MATCH
        if calibration.threshold == np.inf:
            return "this library and metric do not answer their own held-out cases reliably"
        if level < calibration.threshold:
            return (
                "no good match: the references are not near enough"
                if pool.metric == "paper"
                else ("the most similar references disagree or are not near enough")
            )
        return ""

    def _filter(self, options: Options, features: Array) -> Mask:
        library, kept = self.library, np.ones(len(self.library), bool)
        if options.margin:
            wanted = set(descriptor_words(options.margin))
            matching = [text for text in set(library.margin) if wanted <= set(descriptor_words(text))]
            kept &= np.isin(library.margin, matching)
        if options.modality:
            kept &= library.modality == options.modality.lower()
        diameter = features[:, COLUMN["diameter_mm"]].mean()
        if options.size_within and np.isfinite(diameter):
            kept &= np.abs(np.log(library.feature("diameter_mm") / diameter)) <= np.log(options.size_within)
        if rejected := [key for key, similar in options.feedback.items() if not similar]:
            kept &= ~np.isin(library.id, rejected)
        return kept

    def _steered(self, space: Space, points: Array, feedback: dict[str, bool]) -> Array:
        """Rocchio's rule: towards what the reader found similar, and a little away from what they did not."""
        for similar, pull in ((True, _TOWARDS_SIMILAR), (False, -_AWAY_FROM_OTHERS)):
            ids = [key for key, verdict in feedback.items() if verdict == similar]
            if ids and (marked := np.isin(self.library.id, ids)).any():
                points = points + pull * (space.axes[:, marked].mean(axis=1) - points)
        return points

    def _neighbours(self, pool: Pool, rows: Array, distances: Array, by_case: bool) -> Iterator[Neighbour]:
        library = self.library
        for row, similarity in zip(rows, votes.similarity(distances).tolist()):
            views = tuple(library.id[pool.cases[library.case[row]]]) if by_case else ()
            labels = library.diagnosis[row], library.margin[row], bool(pool.voters[row])
            yield Neighbour(library.id[row], similarity, *labels, library.mass[row] or library.id[row], views)

    def _mass_likeness(self, features: Array, own: list[int], like: Pool) -> float:
        pool = self.pool("mass", like.metric, sized=like.sized)
        space, allowed = pool.space(pool.folds_of(own)), pool.voters.copy()
        allowed[own] = False
        scores = [pool.score(*pool.find(space, point[None], allowed, votes.K)) for point in space.metric(features)]
        return float(np.mean(scores))

    @staticmethod
    def _notes(views: Sequence[Query], own: list[int], sized: bool, by_shape: bool) -> Iterator[str]:
        if not own and not any(view.patients for view in views):
            yield "No patient id: other images of this patient could be among the references."
        if by_shape:
            yield "Compared by shape alone, since this lesion or the library has no pixels."
        elif not sized:
            yield "Pixel size unknown: size does not count."
