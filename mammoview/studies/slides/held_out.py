"""Every slide and field of a library, answered as a query would be, by tiers that never saw its patient."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from mammoview.batch.progress import Progress, silent
from mammoview.model.arrays import Array
from mammoview.model.errors import MammoviewError
from mammoview.retrieval.fields import Fields
from mammoview.retrieval.references import rows_by
from mammoview.retrieval.slide_doubts import DiseaseVerdict, SlideJudge
from mammoview.retrieval.tiers import Tiers
from mammoview.stats.sampling import thinned

RECALLS = np.linspace(0.05, 1, 20)
_MOST_FOLDS = 30
_MOST_CURVES_A_SLIDE = 20


@dataclass(frozen=True, eq=False)
class Predictions:
    """What was said of each field of the library when it was asked alone, and when its whole slide was."""

    by_image: Array
    by_slide: Array

    @classmethod
    def blank(cls, count: int) -> "Predictions":
        return cls(by_image=np.full(count, "", object), by_slide=np.full(count, "", object))


class HeldOutSlides:
    """Each array has one value a field. Subtypes are given as `subtype_key`, and a doubt is empty if it is decided."""

    def __init__(self, library: Fields, progress: Progress = silent) -> None:
        self.library = library
        self.disease = Predictions.blank(len(library))
        self.doubt = Predictions.blank(len(library))
        self.subtype = Predictions.blank(len(library))
        self.subtype_if_disease_known = Predictions.blank(len(library))
        self.slide_subtype_doubt = np.full(len(library), "", object)
        self.precision_curves: dict[str, list[Array]] = defaultdict(list)
        _, self.slide_rows = np.unique(library.slide_key, return_index=True)  # A slide's first field stands for it.

        if not len(library):
            raise MammoviewError("the library holds no microscopy fields")
        owners, owner = np.unique(library.owner, return_inverse=True)
        if len(owners) < 2:
            raise MammoviewError("evaluation needs fields of at least two patients")
        self.patients = len(owners)
        self.folds = min(len(owners), _MOST_FOLDS)
        self.fold = owner % self.folds
        for fold in range(self.folds):
            progress(fold, self.folds)
            judge = SlideJudge(Tiers(library.take(self.fold != fold)))
            rows = np.flatnonzero(self.fold == fold)
            for slide in rows_by(library.slide_key[rows]).values():
                self._answer(judge, rows[slide])

    def _answer(self, judge: SlideJudge, rows: Array) -> None:
        """`rows` are the fields of one slide."""
        tiers = judge.tiers
        vectors = tiers.scaled(self.library.features[rows])
        self._answer_slide(judge, rows, vectors, judge.disease(vectors))
        for row, vector in zip(rows, vectors):
            verdict = judge.disease(vector[None])
            self.disease.by_image[row] = verdict.predicted
            self.doubt.by_image[row] = verdict.doubt
        self.subtype.by_image[rows] = _subtypes_of_fields(tiers, vectors, self.disease.by_image[rows])

        true_diseases = self.library.disease[rows]
        truth = true_diseases[0]
        if truth in tiers.diseases:  # Otherwise no other patient has it, and tier 2 has nothing to search.
            self.subtype_if_disease_known.by_slide[rows] = subtype_key(truth, tiers.slides(vectors, truth)[0].subtype)
            self.subtype_if_disease_known.by_image[rows] = _subtypes_of_fields(tiers, vectors, true_diseases)
            self.precision_curves[truth] += _precision_curves(tiers, vectors, truth, self.library.subtype[rows[0]])

    def _answer_slide(self, judge: SlideJudge, rows: Array, vectors: Array, verdict: DiseaseVerdict) -> None:
        subtype = judge.tiers.slides(vectors, verdict.predicted)[0].subtype
        self.disease.by_slide[rows] = verdict.predicted
        self.doubt.by_slide[rows] = verdict.doubt
        self.subtype.by_slide[rows] = subtype_key(verdict.predicted, subtype)
        self.slide_subtype_doubt[rows] = judge.subtype_doubt(vectors, verdict, subtype)


def subtype_key(disease: Any, subtype: Any) -> Any:
    """Of strings or of columns. Two diseases may each have a subtype of the same name."""
    return disease + "\t" + subtype


def _subtypes_of_fields(tiers: Tiers, vectors: Array, diseases: Array) -> Array:
    """For each field, that of the nearest field of its disease."""
    nearest = []
    for vector, disease in zip(vectors, diseases):
        (rows,) = tiers.neighbours(vector[None], disease, k=1)
        nearest.append(rows[0])
    return subtype_key(diseases, tiers.library.subtype[nearest])


def _precision_curves(tiers: Tiers, vectors: Array, disease: str, subtype: str) -> list[Array]:
    """For some fields of a slide, the interpolated precision at each recall: the best at that recall or beyond."""
    curves = []
    for ranked in tiers.neighbours(thinned(vectors, _MOST_CURVES_A_SLIDE), disease, k=len(tiers.library)):
        hit_ranks = np.flatnonzero(tiers.library.subtype[ranked] == subtype) + 1
        if not len(hit_ranks):
            continue
        precision = np.arange(1, len(hit_ranks) + 1) / hit_ranks
        interpolated = np.maximum.accumulate(precision[::-1])[::-1]
        hits_needed = np.ceil(RECALLS * len(hit_ranks) - 1e-9).astype(int)
        curves.append(interpolated[hits_needed - 1])
    return curves
