"""Answering a query from a library."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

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
from mammoview.retrieval.own_metric import OwnVectors
from mammoview.retrieval.pool import FeatureSpace, Folds, ReferencePool
from mammoview.retrieval.references import Query, References
from mammoview.retrieval.reliability import FEWEST_HELD_OUT
from mammoview.stats.sampling import thinned

_TOWARDS_SIMILAR = 0.5
_AWAY_FROM_OTHERS = 0.15
_UNUSUAL_SDS = 2.0
_MASS_FOR_MALIGNANT = 0.85
_MASS_FOR_BENIGN = 0.93
"""The mass likeness that each verdict needs. A cancer that is no mass must not be called a benign one."""
_LEAST_ROOM_MM = 10.0
_COVERED_SIZES = 99.5
"""The percentile of the library's diameters above which a lesion is too large to judge."""
_KIND_DOUBTS = {"tomosynthesis": Doubt.FEW_SLICES, "magnification": Doubt.FEW_MAGNIFICATIONS}


def without_library(views: Sequence[Query]) -> Answer:
    return _checked_for_a_mass(views, Answer(doubt=Doubt.NO_LIBRARY))


def _checked_for_a_mass(views: Sequence[Query], answer: Answer) -> Answer:
    """What is no mass gets no verdict. Its references stay, for a reader who asks for them."""
    likeness = max((view.mass_likeness for view in views if view.mass_likeness is not None), default=None)
    answer = replace(answer, mass_likeness=likeness)
    if likeness is not None and likeness < MASS_FROM:
        no_mass = replace(answer, doubt=Doubt.NO_MASS, reliability=0.0)
        return _faded(no_mass, factor=1 - MASS_FROM + likeness)
    needed = _MASS_FOR_MALIGNANT if answer.malignancy > 0.5 else _MASS_FOR_BENIGN
    if likeness is not None and likeness < needed and answer.decided:
        answer = replace(answer, doubt=Doubt.BARELY_A_MASS)
    features = np.stack([view.features for view in views])
    return replace(answer, suggested=suggested_labels(features))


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
        nearest_benign=fade(answer.nearest_benign) if answer.nearest_benign else None,
        nearest_malignant=fade(answer.nearest_malignant) if answer.nearest_malignant else None,
    )


def _points_of(views: Sequence[Query], pool: ReferencePool, folds: Folds) -> Array:
    read_by_the_metric = [view.own_vector if pool.own else view.features for view in views]
    return pool.space(folds).metric(np.array(read_by_the_metric))


def _view_scores(pool: ReferencePool, views: Sequence[Query], voters: Mask, k: int, folds: Folds) -> tuple[float, ...]:
    """What each view would score alone."""
    scores = []
    for view in views:
        rows, distances = pool.find(pool.space(folds), _points_of([view], pool, folds), voters, k)
        scores.append(pool.score(view.features[None], rows, distances, folds))
    return tuple(scores)


@dataclass(frozen=True, eq=False)
class _Finder:
    """Finds the neighbours of one query, whose views lie at `points`."""

    pool: ReferencePool
    space: FeatureSpace
    points: Array
    by_mass: bool

    def find(self, allowed: Mask, k: int) -> tuple[Array, Array]:
        return self.pool.find(self.space, self.points, allowed, k, by_mass=self.by_mass)

    def nearest(self, allowed: Mask) -> Neighbour | None:
        rows, distances = self.find(allowed, 1)
        return next(self._neighbours(rows, distances), None)

    def shown(self, rows: Array, distances: Array, allowed: Mask, k: int) -> tuple[Neighbour, ...]:
        """The voters that were found and, if they are fewer than k, references that do not vote; most similar first."""
        neighbours = list(self._neighbours(rows, distances))
        if len(rows) < k:
            others = allowed & ~self.pool.voters
            if self.by_mass:  # No mass is shown twice.
                masses = self.pool.library.mass_key
                others &= ~np.isin(masses, masses[rows])
            other_rows, other_distances = self.find(others, k - len(rows))
            neighbours += self._neighbours(other_rows, other_distances)
        return tuple(sorted(neighbours, key=lambda neighbour: -neighbour.similarity))

    def _neighbours(self, rows: Array, distances: Array) -> Iterator[Neighbour]:
        library = self.pool.library
        for row, similarity in zip(rows, votes.similarity(distances).tolist()):
            view_ids: tuple[str, ...] = ()
            if self.by_mass:
                view_ids = tuple(library.id[self.pool.rows_by_mass[library.mass_key[row]]])
            yield Neighbour(
                id=library.id[row],
                similarity=similarity,
                diagnosis=library.diagnosis[row],
                margin=library.margin[row],
                votes=bool(self.pool.voters[row]),
                mass=library.mass[row] or library.id[row],
                views=view_ids,
                birads=library.birads[row],
                density=library.density[row],
                dataset=library.dataset[row],
            )


class Search:
    """Fits what it needs on first use and keeps it. A changed library needs a new Search.

    Threads may share one. There is no lock, so that a query never waits for a fit it does not need: at worst, two
    threads make the same one.
    """

    def __init__(self, library: References) -> None:
        self.library = library
        self.has_kept_fits = False
        self._pools: dict[tuple[str, str | OwnVectors, bool], ReferencePool] = {}
        self._kinds = {kind: library.kind == kind for kind in set(library.kind)}

    @cached_property
    def _largest_mm(self) -> float:
        diameters = self.library.feature("diameter_mm")[self.library.voters]
        diameters = diameters[np.isfinite(diameters)]
        return float(np.percentile(diameters, _COVERED_SIZES, method="higher")) if len(diameters) else np.inf

    @cached_property
    def _modality(self) -> str:
        """That of most references."""
        sample = thinned(np.flatnonzero(~self.library.excluded), 500)
        modalities = Counter(_modality_of(self.library.modality[row], [self.library.patient[row]]) for row in sample)
        return max(modalities, key=modalities.__getitem__, default="")

    @cached_property
    def _holds_crops(self) -> bool:
        """Whether most of the voters are cropped closely round the mass."""
        cropped = self.library.feature(ROOM_KEY)[self.library.voters] < _LEAST_ROOM_MM
        return cropped.sum() > len(cropped) / 2

    @cached_property
    def is_mostly_shapes(self) -> bool:
        library = self.library
        basis = library.voters if library.voters.any() else ~library.excluded
        return (basis & library.has_pixels).sum() < max(basis.sum(), 1) / 2

    @property
    def comparable(self) -> Mask:
        """The rows that a user's own metric is given: those with pixels or, in a library of shapes, all."""
        return self.library.has_pixels | self.is_mostly_shapes

    def pool(
        self, question: str = "malignancy", metric: str | OwnVectors = "learned", *, sized: bool = True
    ) -> ReferencePool:
        """For "malignancy" (against benign) or "mass" (against normal tissue)."""
        library = self.library
        if self.is_mostly_shapes and isinstance(metric, str):
            metric = "shape"
        if metric != "learned":  # Only the learned metric can leave size out, so the others need one pool each.
            sized = True
        if (question, metric, sized) not in self._pools:
            if question == "mass":
                voters = library.voters | library.normal
                positive = library.voters
            else:
                voters = library.voters
                positive = library.malignant
            self._pools[question, metric, sized] = ReferencePool(library, voters, positive, metric, sized=sized)
        return self._pools[question, metric, sized]

    def prepare(self, *, sized: bool = True, by_mass: bool = False) -> None:
        """Do now what the first query would have to."""
        pool = self.pool(sized=sized)
        pool.space()
        pool.evidence()
        # Any query that names a patient and an image builds the library's look-ups of both.
        self.library.own_rows(Query(np.empty(0), patients=("",), image="-"))
        _ = self.library.fold, self.library.has_hashed_patients, self._largest_mm, self._modality, self._holds_crops
        if pool.voters.any():
            pool.calibration(votes.K, by_mass=by_mass)

    def answer(
        self,
        views: Sequence[Query],
        options: Options | None = None,
        *,
        by_mass: bool = False,
        own: OwnVectors | None = None,
    ) -> Answer:
        """For one view, or `by_mass` for all the views of one mass at once. A user's metric needs its `own` vectors."""
        answer = self._answer(views, options or Options(), by_mass or len(views) > 1, own)
        return _checked_for_a_mass(views, answer)

    def _answer(self, views: Sequence[Query], options: Options, by_mass: bool, own: OwnVectors | None) -> Answer:
        features = np.stack([view.features for view in views])
        sized = bool(np.isfinite(features[:, COLUMN["area_mm2"]]).all())
        has_pixels = bool(np.isfinite(features[:, COLUMN["contrast"]]).all())
        is_comparable = has_pixels or self.is_mostly_shapes
        pool = self.pool("malignancy", (own or options.metric) if is_comparable else "shape", sized=sized)
        if not len(self.library):
            return Answer(doubt=Doubt.EMPTY_LIBRARY, metric=pool.metric)

        # The query's own patient is never found, and nothing that was fitted on her is used.
        own_rows = [row for view in views for row in self.library.own_rows(view)]
        folds = pool.folds_of(own_rows)
        allowed = pool.usable & self._filter(options, features)
        allowed[own_rows] = False
        if not allowed.any():
            return Answer(doubt=Doubt.FILTERED_OUT if options.steered else Doubt.NO_OTHER_PATIENT, metric=pool.metric)

        space = pool.space(folds)
        points = self._steered(space, _points_of(views, pool, folds), options.feedback)
        finder = _Finder(pool, space, points, by_mass)
        voters = allowed & pool.voters
        rows, distances = finder.find(voters, options.k)
        neighbours = finder.shown(rows, distances, allowed, options.k)
        by_shape = pool.metric == "shape" and options.metric != "shape"
        notes = tuple(self._notes(views, own_rows, sized=sized, by_shape=by_shape))
        if not len(rows):
            return Answer(neighbours=neighbours, doubt=Doubt.NONE_PROVEN, notes=notes, metric=pool.metric)

        score = pool.score(features, rows, distances, folds)
        view_scores = _view_scores(pool, views, voters, options.k, folds) if len(views) > 1 else ()
        best_distance = np.inf if self._is_outlier(pool, features, folds) else distances[0]
        calibration = pool.calibration(options.k, folds, by_mass=by_mass)
        doubt = self._doubt_of_the_question(views, options, pool)
        if doubt is None:
            doubt = calibration.doubt(score, float(pool.positive[rows].mean()), float(best_distance))
        if disagree(view_scores) and doubt in (None, Doubt.LIKE_BOTH, Doubt.NOT_BENIGN_ENOUGH):
            doubt = Doubt.VIEWS_DISAGREE
        return Answer(
            neighbours=neighbours,
            malignancy=score,
            reliability=float(calibration.reliability(score, np.array(best_distance))),
            doubt=doubt,
            record=calibration.record(score),
            nearest_benign=finder.nearest(voters & ~pool.positive),
            nearest_malignant=finder.nearest(voters & pool.positive),
            view_scores=view_scores,
            notes=notes,
            metric=pool.metric,
        )

    def _is_outlier(self, pool: ReferencePool, features: Array, folds: Folds) -> bool:
        """Too unusual or too large for the library to judge, however near its best match is."""
        evidence = pool.evidence(folds)
        if evidence is not None and evidence.strangeness(features).max() > _UNUSUAL_SDS:
            return True
        return features[:, COLUMN["diameter_mm"]].mean() > self._largest_mm

    def _doubt_of_the_question(self, views: Sequence[Query], options: Options, pool: ReferencePool) -> Doubt | None:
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
            is_routine = view.kind in ("", "mammogram")
            if not is_routine and self._count_voters_of_kind(pool, view.kind) < FEWEST_HELD_OUT:
                return _KIND_DOUBTS.get(view.kind, Doubt.FEW_OF_ITS_VIEW)
            if not view.synthetic and (self.library.synthetic & pool.voters).any():
                return Doubt.SYNTHETIC_LIBRARY
        return Doubt.STEERED if options.steered else None

    def _count_voters_of_kind(self, pool: ReferencePool, kind: str) -> int:
        if kind not in self._kinds:
            return 0
        return int((self._kinds[kind] & pool.voters).sum())

    def _filter(self, options: Options, features: Array) -> Mask:
        library = self.library
        kept = np.ones(len(library), bool)
        if options.margin:
            wanted = set(descriptor_words(options.margin))
            matching = [text for text in set(library.margin) if wanted <= set(descriptor_words(text))]
            kept &= np.isin(library.margin, matching)
        if options.modality:
            kept &= library.modality == options.modality.lower()
        diameter = features[:, COLUMN["diameter_mm"]].mean()
        if options.size_within and np.isfinite(diameter):
            kept &= np.abs(np.log(library.feature("diameter_mm") / diameter)) <= np.log(options.size_within)
        rejected = [key for key, similar in options.feedback.items() if not similar]
        if rejected:
            kept &= ~np.isin(library.id, rejected)
        return kept

    def _steered(self, space: FeatureSpace, points: Array, feedback: dict[str, bool]) -> Array:
        """Rocchio's rule: towards what the reader found similar, and a little away from what they did not."""
        for similar, pull in ((True, _TOWARDS_SIMILAR), (False, -_AWAY_FROM_OTHERS)):
            ids = [key for key, verdict in feedback.items() if verdict == similar]
            if not ids:
                continue
            marked = np.isin(self.library.id, ids)
            if marked.any():
                points = points + pull * (space.points[marked].mean(axis=0) - points)
        return points

    def _notes(self, views: Sequence[Query], own_rows: list[int], *, sized: bool, by_shape: bool) -> Iterator[str]:
        modalities = {_modality_of(view.modality, view.patients) for view in views}
        if "digital" in modalities and self._modality == "film":
            yield "This digital image is judged against film, which looks different."
        elif "digital" in modalities and self._modality != "digital":
            yield "This digital image may be judged against film: the library does not say that it is digital."
        elif "" in modalities and self._modality == "film" and not by_shape:
            yield "The references are film. If this image is digital, they look different."
        elif "film" in modalities and self._modality == "digital":
            yield "This film is judged against digital images, which look different."
        if not any(self.library.patient[own_rows]) and not any(view.patients for view in views):
            yield "No patient id: other images of this patient could be among the references."
        if by_shape:
            yield "Compared by shape alone, since this lesion or the library has no pixels."
        elif not sized:
            yield "Pixel size unknown: size does not count."
