"""Tier 1 of the search for slides: an SVM that picks the disease."""

from typing import TYPE_CHECKING

import numpy as np

from mammoview.model.arrays import Array
from mammoview.retrieval.fields import Fields
from mammoview.retrieval.references import rows_by

if TYPE_CHECKING:
    from sklearn.svm import SVC

_MOST_TRAINING = 1500


class DiseaseClassifier:
    """Vectors, the library's and a query's alike, are scaled features as (field, feature)."""

    def __init__(self, library: Fields, vectors: Array) -> None:
        self.diseases: list[str] = sorted(set(library.disease))
        self._library = library
        self._vectors = vectors
        self._svm = self._fit(self._training_rows())

    def predict_each(self, vectors: Array) -> Array:
        """Each field's own disease."""
        likeliest = self.margins(vectors).argmax(axis=1)
        return np.array(self.diseases, object)[likeliest]

    def predict(self, vectors: Array) -> str:
        """The disease of one slide. Its fields vote, and their margins settle a tie."""
        margins = self.margins(vectors)
        tally = np.bincount(margins.argmax(axis=1), minlength=len(self.diseases))
        worst_first = np.lexsort((margins.mean(axis=0), tally))
        return self.diseases[int(worst_first[-1])]

    def margins(self, vectors: Array) -> Array:
        """(field, disease): the higher, the likelier."""
        if self._svm is None:
            return np.zeros((len(vectors), 1))
        margins = self._svm.decision_function(vectors)
        if margins.ndim == 1:  # Of two diseases, scikit-learn gives only the second's lead over the first.
            return np.column_stack([-margins, margins]) / 2
        return margins

    def _training_rows(self) -> Array:
        """Each disease may bring as many fields as another. Every slide gives one before any gives a second."""
        place_on_slide = np.zeros(len(self._library))
        for slide_rows in rows_by(self._library.slide_key).values():
            place_on_slide[slide_rows] = np.arange(len(slide_rows))
        turn = place_on_slide + np.random.default_rng(0).random(len(self._library))

        chosen = []
        for disease in self.diseases:
            rows = np.flatnonzero(self._library.disease == disease)
            in_turn = rows[np.argsort(turn[rows])]
            chosen.append(in_turn[: _MOST_TRAINING // len(self.diseases)])
        return np.concatenate(chosen)

    def _fit(self, rows: Array) -> "SVC | None":
        """None for a library of one disease, where there is nothing to tell apart."""
        from sklearn.svm import SVC

        if len(self.diseases) < 2:
            return None
        # Patients count alike however many fields they have, and so do diseases however many patients.
        disease = self._library.disease[rows]
        _, owner, field_counts = np.unique(disease + self._library.owner[rows], return_inverse=True, return_counts=True)
        weights = 1 / field_counts[owner]
        for name in self.diseases:
            weights[disease == name] /= weights[disease == name].sum()
        svm = SVC(C=1.0, gamma=0.5 / self._vectors.shape[1])
        return svm.fit(self._vectors[rows], disease, sample_weight=weights / weights.mean())
