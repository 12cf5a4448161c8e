"""The two tiers, fitted: an SVM picks the disease, then the fields of that disease rank its slides."""

from dataclasses import dataclass

import numpy as np

from mammoview.model.arrays import Array
from mammoview.retrieval import votes
from mammoview.retrieval.disease import DiseaseClassifier
from mammoview.retrieval.fields import Fields
from mammoview.retrieval.indexes import DEFAULT_INDEX, INDEXES, Index
from mammoview.retrieval.ranking import rank_groups
from mammoview.retrieval.references import rows_by

_SLIDES_SHOWN = 15
_FIELDS_SHOWN = 3
_MOST_SDS = 4
_NEIGHBOURS_FOR_A_GAP = 3


@dataclass(frozen=True)
class RankedSlide:
    slide: str
    subtype: str
    relevance: float
    similarity: float
    fields: tuple[str, ...]
    """The ids of its best-matching fields."""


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

    def gaps(self, vectors: Array, disease: str) -> Array:
        """How far each query field lies from that disease: its mean distance to the nearest few fields."""
        neighbours = self.neighbours(vectors, disease, k=_NEIGHBOURS_FOR_A_GAP)
        distances = np.linalg.norm(self._vectors[np.array(neighbours)] - vectors[:, None], axis=2)
        return distances.mean(axis=1)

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
