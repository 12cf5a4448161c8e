"""Tier 1 of the search for slides: an SVM that picks the disease."""

from typing import TYPE_CHECKING

import numpy as np

from mammoview.model.arrays import Array
from mammoview.model.cached import cached_property
from mammoview.retrieval.fields import Fields
from mammoview.retrieval.references import rows_by

if TYPE_CHECKING:
    from sklearn.svm import SVC

_MOST_TRAINING = 1500
_SHARPNESS_FOLDS = 3
_SHARPNESSES = np.geomspace(0.01, 30, 40)


class DiseaseClassifier:
    """Vectors, the library's and a query's alike, are scaled features as (field, feature)."""

    def __init__(self, library: Fields, vectors: Array) -> None:
        self.diseases: list[str] = sorted(set(library.disease))
        self._library = library
        self._vectors = vectors
        self._training = self._training_rows()
        self._svm = self._fit(self._training)

    def predict_each(self, vectors: Array) -> Array:
        """Each field's own disease."""
        likeliest = _margins(self._svm, vectors).argmax(axis=1)
        return np.array(self.diseases, object)[likeliest]

    def predict(self, vectors: Array) -> str:
        """The disease of one slide. Its fields vote, and their margins settle a tie."""
        margins = _margins(self._svm, vectors)
        tally = np.bincount(margins.argmax(axis=1), minlength=len(self.diseases))
        worst_first = np.lexsort((margins.mean(axis=0), tally))
        return self.diseases[int(worst_first[-1])]

    def confidence(self, vectors: Array) -> dict[str, float]:
        """A softmax of the fields' mean margins, no sharper than held-out patients bear out."""
        from scipy.special import softmax

        mean_margins = _margins(self._svm, vectors).mean(axis=0)
        return dict(zip(self.diseases, softmax(self.sharpness * mean_margins).tolist()))

    @cached_property
    def sharpness(self) -> float:
        """The factor on the margins that gives held-out patients the least log loss."""
        from scipy.special import softmax

        _, owner = np.unique(self._library.owner[self._training], return_inverse=True)
        losses = np.zeros(len(_SHARPNESSES))
        for fold in range(_SHARPNESS_FOLDS):
            in_fold = owner % _SHARPNESS_FOLDS == fold
            held_out = self._training[in_fold]
            others = self._training[~in_fold]
            if not len(held_out) or set(self._library.disease[others]) != set(self.diseases):
                continue
            margins = _margins(self._fit(others), self._vectors[held_out])
            chances = softmax(_SHARPNESSES[:, None, None] * margins, axis=-1)  # (sharpness, field, disease)
            truth = np.searchsorted(self.diseases, self._library.disease[held_out])
            chances_of_truth = chances[:, np.arange(len(truth)), truth]
            losses -= np.log(chances_of_truth + 1e-9).sum(axis=1)
        return float(_SHARPNESSES[losses.argmin()])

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


def _margins(svm: "SVC | None", vectors: Array) -> Array:
    """(field, disease): the higher, the likelier."""
    if svm is None:
        return np.zeros((len(vectors), 1))
    margins = svm.decision_function(vectors)
    if margins.ndim == 1:  # Of two diseases, scikit-learn gives only the second's lead over the first.
        return np.column_stack([-margins, margins]) / 2
    return margins
