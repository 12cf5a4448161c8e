"""Two-tier retrieval of slides: an SVM picks the disease, then the fields of that disease rank its slides."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mammoview.model.arrays import Array, Mask
from mammoview.model.errors import MammoviewError
from mammoview.retrieval import votes
from mammoview.retrieval.disease import DiseaseClassifier
from mammoview.retrieval.fields import Fields
from mammoview.retrieval.indexes import DEFAULT_INDEX, INDEXES, Index
from mammoview.retrieval.ranking import rank_groups
from mammoview.retrieval.references import rows_by

_SLIDES_SHOWN = 15
_FIELDS_SHOWN = 3
_MOST_SDS = 4


@dataclass(frozen=True)
class RankedSlide:
    slide: str
    subtype: str
    relevance: float
    similarity: float
    fields: tuple[str, ...]
    """The ids of its best-matching fields."""


@dataclass(frozen=True)
class SlideAnswer:
    disease: str
    """The one that was searched."""
    predicted: str
    confidence: dict[str, float]
    slides: tuple[RankedSlide, ...]

    @property
    def headline(self) -> str:
        prediction = f"{self.predicted}, confidence {self.confidence[self.predicted]:.0%}"
        if self.disease == self.predicted:
            return prediction
        return f"{self.disease}, as you chose (tier 1 says {prediction})"


class Tiers:
    """Both tiers, fitted on all of `library`. A query is given as the `scaled` features of its fields."""

    def __init__(self, library: Fields) -> None:
        self.library = library
        self._mean = library.features.mean(axis=0)
        self._sd = library.features.std(axis=0) + 1e-6
        self._vectors = self.scaled(library.features)
        self._typical_distance = float(np.sqrt(2 * self._vectors.var(axis=0).sum())) or 1.0
        self.classifier = DiseaseClassifier(library, self._vectors)
        self.diseases = self.classifier.diseases
        self._rows_by_disease = {disease: np.flatnonzero(library.disease == disease) for disease in self.diseases}
        self._rows_by_slide = rows_by(library.slide_key)
        self._indexes: dict[tuple[str, str], Index] = {}

    def scaled(self, features: Array) -> Array:
        return np.clip((np.asarray(features, float) - self._mean) / self._sd, -_MOST_SDS, _MOST_SDS)

    def neighbours(self, vectors: Array, disease: str, k: int = votes.K, index: str = DEFAULT_INDEX) -> list[Array]:
        """For each query field, the library rows of the nearest fields of that disease."""
        rows = self._rows_by_disease[disease]
        if (index, disease) not in self._indexes:  # On first use, since a tree takes time to build.
            self._indexes[index, disease] = INDEXES[index](self._vectors[rows])
        found = []
        for vector in vectors:
            nearest, _ = self._indexes[index, disease].nearest(vector, k)
            found.append(rows[nearest])
        return found

    def slides(self, vectors: Array, disease: str, index: str = DEFAULT_INDEX) -> list[RankedSlide]:
        """Of that disease, most relevant first."""
        library = self.library
        members = {key: rows for key, rows in self._rows_by_slide.items() if library.disease[rows[0]] == disease}
        neighbours = self.neighbours(vectors, disease, index=index)
        ranked = rank_groups(neighbours, library.slide_key, members, library.subtype)[:_SLIDES_SHOWN]
        return [self._ranked_slide(np.array(members[key]), relevance, vectors) for key, relevance in ranked]

    def _ranked_slide(self, rows: Array, relevance: float, query: Array) -> RankedSlide:
        offsets = self._vectors[rows][:, None] - query
        distances = np.linalg.norm(offsets, axis=2) / self._typical_distance  # (slide's field, query's field)
        best_first = rows[np.argsort(distances.min(axis=1), kind="stable")]
        return RankedSlide(
            slide=self.library.slide[rows[0]],
            subtype=self.library.subtype[rows[0]],
            relevance=relevance,
            similarity=float(votes.similarity(distances.min(axis=0)).mean()),
            fields=tuple(self.library.id[best_first[:_FIELDS_SHOWN]]),
        )


class SlideSearch:
    def __init__(self, library: Fields) -> None:
        if not len(library):
            raise MammoviewError("the library holds no microscopy fields")
        self.library = library
        self._whole = Tiers(library)
        # The latest fit that left a patient out is kept, since the next query is often hers again.
        self._latest = self._whole
        self._latest_left_out = np.zeros(len(library), bool)
        self._lock = threading.Lock()

    @property
    def diseases(self) -> list[str]:
        return self._whole.diseases

    def prepare(self) -> None:
        """Do now what the first query would have to."""
        _ = self._whole.classifier.sharpness

    def answer(
        self,
        features: Sequence[Array],
        images: Sequence[str] = (),
        patient: str = "",
        disease: str = "",
        index: str = DEFAULT_INDEX,
    ) -> SlideAnswer:
        """The query's patient, and the owner of any of its images, is left out of both tiers.

        `disease` overrides tier 1. `index` is how tier 2 finds neighbours, and does not change the answer.
        """
        if index not in INDEXES:
            raise MammoviewError(f"there is no index {index!r}; use {', '.join(INDEXES)}")
        tiers = self._tiers_without(self._own_fields(images, patient))
        if disease and disease not in tiers.diseases:
            held = ", ".join(tiers.diseases)
            raise MammoviewError(f"no other patient in the library has {disease!r}; it holds {held}")
        vectors = tiers.scaled(np.array(features))
        predicted = tiers.classifier.predict(vectors)
        searched = disease or predicted
        return SlideAnswer(
            disease=searched,
            predicted=predicted,
            confidence=tiers.classifier.confidence(vectors),
            slides=tuple(tiers.slides(vectors, searched, index)),
        )

    def _own_fields(self, images: Sequence[str], patient: str) -> Mask:
        owners = set(self.library.owner[np.isin(self.library.image, images)])
        if patient:
            owners.add(patient)
        return np.isin(self.library.owner, list(owners))

    def _tiers_without(self, left_out: Mask) -> Tiers:
        if left_out.all():
            raise MammoviewError("the library holds no fields of another patient")
        if not left_out.any():
            return self._whole
        with self._lock:
            if not np.array_equal(left_out, self._latest_left_out):
                self._latest = Tiers(self.library.take(~left_out))
                self._latest_left_out = left_out
            return self._latest
