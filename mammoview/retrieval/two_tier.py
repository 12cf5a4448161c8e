"""Two-tier retrieval of slides: an SVM picks the disease, then the fields of that disease rank its slides."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from mammoview.model.arrays import Array, Mask
from mammoview.model.cached import cached_property
from mammoview.model.errors import MammoviewError
from mammoview.retrieval import votes
from mammoview.retrieval.cases import rank_cases
from mammoview.retrieval.indexes import BruteForce
from mammoview.retrieval.references import rows_by

_MOST_TRAINING = 1500
_SLIDES_SHOWN, _FIELDS_SHOWN = 15, 3
_SHARPNESSES = np.geomspace(0.01, 30, 40)


@dataclass(frozen=True, eq=False)
class Fields:
    """One value a field in each column."""

    features: Array
    id: Array
    image: Array
    slide: Array
    patient: Array
    disease: Array
    subtype: Array
    synthetic: Array

    def __len__(self) -> int:
        return len(self.id)

    def take(self, rows: Array) -> "Fields":
        return Fields(**{column.name: getattr(self, column.name)[rows] for column in fields(self)})

    @cached_property
    def case(self) -> Array:
        """A slide's name need only be unique within its subtype and patient."""
        return self.disease + "\t" + self.subtype + "\t" + self.patient + "\t" + self.slide

    @cached_property
    def owner(self) -> Array:
        return np.where(self.patient == "", self.case, self.patient)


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
        said = f"{self.predicted}, confidence {self.confidence[self.predicted]:.0%}"
        return said if self.disease == self.predicted else f"{self.disease}, as you chose (tier 1 says {said})"


class Tiers:
    """Both tiers, fitted on all of `library`."""

    def __init__(self, library: Fields) -> None:
        self.library, self.diseases = library, sorted(set(library.disease))
        self._mean, self._sd = library.features.mean(axis=0), library.features.std(axis=0) + 1e-6
        self._vectors = self.scaled(library.features)
        self._rows = {disease: np.flatnonzero(library.disease == disease) for disease in self.diseases}
        self._indexes = {disease: BruteForce(self._vectors[rows]) for disease, rows in self._rows.items()}
        self._slides = rows_by(library.case)
        self._typical = float(np.sqrt(2 * self._vectors.var(axis=0).sum())) or 1.0
        # Every disease and every slide gets its turn before any gets a second.
        turn = np.zeros(len(library))
        for rows in self._slides.values():
            turn[rows] = np.arange(len(rows))
        luck = turn + np.random.default_rng(0).random(len(library))
        self._training = np.concatenate(
            [rows[np.argsort(luck[rows])][: _MOST_TRAINING // len(self._rows)] for rows in self._rows.values()]
        )
        self._svm = self._fitted(self._training)

    def scaled(self, features: Array) -> Array:
        return np.clip((np.asarray(features, float) - self._mean) / self._sd, -4, 4)

    def margins(self, features: Array) -> Array:
        """(field, disease): the higher, the likelier."""
        return self._margins(self._svm, self.scaled(features))

    def predict(self, features: Array) -> str:
        """The fields vote, and their margins settle a tie."""
        margins = self.margins(features)
        tally = np.bincount(margins.argmax(axis=1), minlength=len(self.diseases))
        return self.diseases[int(np.lexsort((margins.mean(axis=0), tally))[-1])]

    def confidence(self, features: Array) -> dict[str, float]:
        """A softmax of the fields' mean margins, no sharper than held-out patients bear out."""
        return dict(zip(self.diseases, _softmax(self.sharpness * self.margins(features).mean(axis=0)).tolist()))

    @cached_property
    def sharpness(self) -> float:
        rows, owner = self._training, np.unique(self.library.owner[self._training], return_inverse=True)[1]
        losses = np.zeros(len(_SHARPNESSES))
        for held in (owner % 3 == fold for fold in range(3)):
            if held.any() and len(set(self.library.disease[rows[~held]])) == len(self.diseases):
                margins = self._margins(self._fitted(rows[~held]), self._vectors[rows[held]])
                truth = np.searchsorted(self.diseases, self.library.disease[rows[held]])
                losses -= np.log(
                    _softmax(_SHARPNESSES[:, None, None] * margins)[:, np.arange(len(truth)), truth] + 1e-9
                ).sum(axis=1)
        return float(_SHARPNESSES[losses.argmin()])

    def neighbours(self, features: Array, disease: str, k: int = votes.K) -> list[Array]:
        return [self._rows[disease][self._indexes[disease].nearest(vector, k)[0]] for vector in self.scaled(features)]

    def slides(self, features: Array, disease: str) -> list[RankedSlide]:
        library, vectors = self.library, self.scaled(features)
        members = {case: rows for case, rows in self._slides.items() if library.disease[rows[0]] == disease}
        ranked = []
        for case, relevance in rank_cases(self.neighbours(features, disease), library.case, members, library.subtype)[
            :_SLIDES_SHOWN
        ]:
            rows = np.array(members[case])
            apart = np.linalg.norm(self._vectors[rows][:, None] - vectors, axis=2) / self._typical
            best = library.id[rows[np.argsort(apart.min(axis=1), kind="stable")[:_FIELDS_SHOWN]]]
            similarity = float(votes.similarity(apart.min(axis=0)).mean())
            ranked.append(
                RankedSlide(library.slide[rows[0]], library.subtype[rows[0]], relevance, similarity, tuple(best))
            )
        return ranked

    def _fitted(self, rows: Array) -> Any:
        from sklearn.svm import SVC

        if len(self.diseases) < 2:
            return None
        # Patients count alike however many fields they have, and so do diseases however many patients.
        disease, owner = self.library.disease[rows], self.library.disease[rows] + self.library.owner[rows]
        _, inverse, counts = np.unique(owner, return_inverse=True, return_counts=True)
        weights = 1 / counts[inverse]
        for name in self.diseases:
            weights[disease == name] /= weights[disease == name].sum()
        return SVC(C=1.0, gamma=0.5 / self._vectors.shape[1]).fit(
            self._vectors[rows], disease, weights / weights.mean()
        )

    @staticmethod
    def _margins(svm: Any, vectors: Array) -> Array:
        margins = svm.decision_function(vectors) if svm else np.zeros((len(vectors), 1))
        return np.column_stack([-margins, margins]) / 2 if margins.ndim == 1 else margins


class SlideSearch:
    def __init__(self, library: Fields) -> None:
        if not len(library):
            raise MammoviewError("the library holds no microscopy fields")
        self.library, self._whole = library, Tiers(library)
        self._without: tuple[bytes, Tiers] | None = None
        self._lock = threading.Lock()

    @property
    def diseases(self) -> list[str]:
        return self._whole.diseases

    def prepare(self) -> float:
        return self._whole.sharpness

    def answer(
        self, features: Sequence[Array], images: Sequence[str] = (), patient: str = "", disease: str = ""
    ) -> SlideAnswer:
        """The query's patient, and the owner of any of its images, is left out of both tiers. `disease` overrides
        tier 1.
        """
        library, query = self.library, np.array(features)
        owners = {*library.owner[np.isin(library.image, images)], *filter(None, [patient])}
        tiers = self._tiers(np.isin(library.owner, list(owners)))
        if disease and disease not in tiers.diseases:
            raise MammoviewError(
                f"no other patient in the library has {disease!r}; it holds {', '.join(tiers.diseases)}"
            )
        predicted = tiers.predict(query)
        return SlideAnswer(
            disease or predicted, predicted, tiers.confidence(query), tuple(tiers.slides(query, disease or predicted))
        )

    def _tiers(self, own: Mask) -> Tiers:
        if own.all():
            raise MammoviewError("the library holds no fields of another patient")
        with self._lock:
            if own.any() and not (self._without and self._without[0] == own.tobytes()):
                self._without = own.tobytes(), Tiers(self.library.take(~own))
            return self._without[1] if own.any() and self._without else self._whole


def _softmax(values: Array) -> Array:
    raised = np.exp(values - values.max(axis=-1, keepdims=True))
    return raised / raised.sum(axis=-1, keepdims=True)
