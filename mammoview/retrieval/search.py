"""Answering a query from a library."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from mammoview.features import training_patients
from mammoview.features.catalogue import COLUMN, ROOM_KEY
from mammoview.model.arrays import Array, Mask
from mammoview.model.cached import cached_property
from mammoview.model.labels import MASS_FROM, descriptor_words
from mammoview.retrieval import votes
from mammoview.retrieval.answer import Answer, Neighbour, Options, disagree
from mammoview.retrieval.descriptors import suggested_labels
from mammoview.retrieval.doubts import Doubt
from mammoview.retrieval.pool import Pool, Space
from mammoview.retrieval.references import Query, References
from mammoview.retrieval.reliability import FEWEST_TRIALS

_TOWARDS_SIMILAR, _AWAY_FROM_OTHERS = 0.5, 0.15
_UNUSUAL_SDS = 2.0
_MASS_FOR_MALIGNANT, _MASS_FOR_BENIGN = 0.85, 0.93
"""The mass likeness that each verdict needs. A cancer that is no mass must not be called a benign one."""
_LEAST_ROOM_MM = 10.0
_COVERED_SIZES = 99.5
"""The percentile of the library's diameters above which a lesion is too large to judge."""
_KIND_DOUBTS = {"tomosynthesis": Doubt.FEW_SLICES, "magnification": Doubt.FEW_MAGNIFICATIONS}


def without_library(views: Sequence[Query]) -> Answer:
    return _with_what_the_views_show(views, Answer(doubt=Doubt.NO_LIBRARY))


def _with_what_the_views_show(views: Sequence[Query], answer: Answer) -> Answer:
    """What is no mass gets no verdict. Its references stay, for a reader who asks for them."""
    likeness = max((view.mass_likeness for view in views if view.mass_likeness is not None), default=None)
    answer = replace(answer, mass_likeness=likeness)
    if likeness is not None and likeness < MASS_FROM:
        return _faded(replace(answer, doubt=Doubt.NO_MASS, reliability=0.0), 1 - MASS_FROM + likeness)
    needed = _MASS_FOR_MALIGNANT if answer.malignancy > 0.5 else _MASS_FOR_BENIGN
    if likeness is not None and likeness < needed and answer.decided:
        answer = replace(answer, doubt=Doubt.BARELY_A_MASS)
    return replace(answer, suggested=suggested_labels(np.stack([view.features for view in views])))


def _modality_of(given: str, patient_ids: Iterable[str]) -> str:
    """Tables seldom say, but CBIS-DDSM is all film."""
    if not given and training_patients.fold_by_id(patient_ids) is not None:
        return "film"
    return given


def _faded(answer: Answer, factor: float) -> Answer:
    """The networks compare masses, so their bars would flatter what is none."""

    def fade(neighbour: Neighbour) -> Neighbour:
        return replace(neighbour, similarity=factor * neighbour.similarity)

    return replace(
        answer,
        neighbours=tuple(map(fade, answer.neighbours)),
        nearest_benign=answer.nearest_benign and fade(answer.nearest_benign),
        nearest_malignant=answer.nearest_malignant and fade(answer.nearest_malignant),
    )


class Search:
    """Fits what it needs on first use and keeps it. A changed library needs a new Search.

    Threads may share one. There is no lock, so that a query never waits for a fit it does not need: at worst, two
    threads make the same one.
    """

    def __init__(self, library: References) -> None:
        self.library = library
        self._pools: dict[tuple[str, str, bool], Pool] = {}
        self._kinds = {kind: library.kind == kind for kind in set(library.kind)}

    @cached_property
    def _largest_mm(self) -> float:
        diameters = self.library.feature("diameter_mm")[self.library.voters]
        diameters = diameters[np.isfinite(diameters)]
        return float(np.percentile(diameters, _COVERED_SIZES, method="higher")) if len(diameters) else np.inf

    @cached_property
    def _modality(self) -> str:
        """That of most references."""
        rows = np.flatnonzero(~self.library.excluded)
        sample = rows[:: len(rows) // 500 + 1]
        modalities = Counter(_modality_of(self.library.modality[row], [self.library.patient[row]]) for row in sample)
        return max(modalities, key=modalities.__getitem__, default="")

    @cached_property
    def _holds_crops(self) -> bool:
        return (
            2 * (self.library.feature(ROOM_KEY)[self.library.voters] < _LEAST_ROOM_MM).sum() > self.library.voters.sum()
        )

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
        pool.evidence()
        self.library.own_rows(Query(np.empty(0), ("",), "-"))
        if pool.voters.any():
            pool.calibration(votes.K, by_case=by_case)

    def answer(self, views: Sequence[Query], options: Options | None = None, *, by_case: bool = False) -> Answer:
        """For one view, or `by_case` for all the views of one mass at once."""
        answer = self._answer(views, options or Options(), by_case or len(views) > 1)
        return _with_what_the_views_show(views, answer)

    def _answer(self, views: Sequence[Query], options: Options, by_case: bool) -> Answer:
        library = self.library
        features = np.stack([view.features for view in views])
        sized = bool(np.isfinite(features[:, COLUMN["area_mm2"]]).all())
        has_pixels = bool(np.isfinite(features[:, COLUMN["contrast"]]).all())
        pool = self.pool("malignancy", options.metric if has_pixels else "shape", sized=sized)
        own = [row for view in views for row in library.own_rows(view)]
        allowed = pool.usable & self._filter(options, features)
        allowed[own] = False
        if not len(library):
            return Answer(doubt=Doubt.EMPTY_LIBRARY, metric=pool.metric)
        if not allowed.any():
            return Answer(doubt=Doubt.FILTERED_OUT if options.steered else Doubt.NO_OTHER_PATIENT, metric=pool.metric)

        folds = pool.folds_of(own)
        space = pool.space(folds)
        voters = allowed & pool.voters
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
            return Answer(tuple(neighbours), doubt=Doubt.NONE_PROVEN, notes=notes, metric=pool.metric)

        def nearest(side: Mask) -> Neighbour | None:
            found = pool.find(space, points, voters & side, 1, by_case=by_case)
            return next(self._neighbours(pool, *found, by_case), None)

        def score_alone(view: Array) -> float:
            return pool.score(view, *pool.find(space, space.metric(view), voters, options.k), folds)

        score = pool.score(features, rows, distances, folds)
        view_scores = tuple(score_alone(view[None]) for view in features) if len(views) > 1 else ()
        evidence = pool.evidence(folds)
        is_strange = evidence is not None and evidence.strangeness(features).max() > _UNUSUAL_SDS
        is_too_large = features[:, COLUMN["diameter_mm"]].mean() > self._largest_mm
        best_distance = np.array(np.inf if is_strange or is_too_large else distances[0])
        calibration = pool.calibration(options.k, folds, by_case=by_case)
        doubt = self._doubt_of_the_question(views, options, pool)
        doubt = doubt or calibration.doubt(score, float(pool.positive[rows].mean()), float(best_distance))
        if disagree(view_scores) and doubt in (None, Doubt.LIKE_BOTH, Doubt.NOT_BENIGN_ENOUGH):
            doubt = Doubt.VIEWS_DISAGREE
        return Answer(
            tuple(neighbours),
            score,
            float(calibration.reliability(score, best_distance)),
            doubt,
            calibration.record(score),
            nearest_benign=nearest(~pool.positive),
            nearest_malignant=nearest(pool.positive),
            view_scores=view_scores,
            notes=notes,
            metric=pool.metric,
        )

    def _doubt_of_the_question(self, views: Sequence[Query], options: Options, pool: Pool) -> Doubt | None:
        """What rules a verdict out, whatever the references say."""
        for view in views:
            if view.is_negative:
                return Doubt.NEGATIVE
            if view.mass_likeness is not None and view.mass_likeness < MASS_FROM:
                return Doubt.VIEW_WITHOUT_MASS
            if view.is_partial:
                return Doubt.PART_OF_A_MASS
            if view.features[COLUMN[ROOM_KEY]] < _LEAST_ROOM_MM and not self._holds_crops:
                return Doubt.CROPPED
            if view.kind in _KIND_DOUBTS and (self._kinds.get(view.kind, False) & pool.voters).sum() < FEWEST_TRIALS:
                return _KIND_DOUBTS[view.kind]
            if not view.synthetic and (self.library.synthetic & pool.voters).any():
                return Doubt.SYNTHETIC_LIBRARY
        return Doubt.STEERED if options.steered else None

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
                points = points + pull * (space.points[marked].mean(axis=0) - points)
        return points

    def _neighbours(self, pool: Pool, rows: Array, distances: Array, by_case: bool) -> Iterator[Neighbour]:
        library = self.library
        for row, similarity in zip(rows, votes.similarity(distances).tolist()):
            views = tuple(library.id[pool.cases[library.case[row]]]) if by_case else ()
            labels = library.diagnosis[row], library.margin[row], bool(pool.voters[row])
            yield Neighbour(library.id[row], similarity, *labels, library.mass[row] or library.id[row], views)

    def _notes(self, views: Sequence[Query], own: list[int], sized: bool, by_shape: bool) -> Iterator[str]:
        modalities = {_modality_of(view.modality, view.patients) for view in views}
        if "digital" in modalities and self._modality == "film":
            yield "This digital image is judged against film, which looks different."
        elif "digital" in modalities and self._modality != "digital":
            yield "This digital image may be judged against film: the library does not say that it is digital."
        elif "" in modalities and self._modality == "film" and not by_shape:
            yield "The references are film. If this image is digital, they look different."
        elif "film" in modalities and self._modality == "digital":
            yield "This film is judged against digital images, which look different."
        if not own and not any(view.patients for view in views):
            yield "No patient id: other images of this patient could be among the references."
        if by_shape:
            yield "Compared by shape alone, since this lesion or the library has no pixels."
        elif not sized:
            yield "Pixel size unknown: size does not count."
