"""Both tiers, measured with whole patients left out."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mammoview.batch.outcome import Outcome
from mammoview.batch.running import Batch
from mammoview.exchange.lesion_table import Skipped
from mammoview.exchange.report import Chart, Report, Section, Series, Sheet, Style
from mammoview.model.arrays import Array
from mammoview.model.errors import MammoviewError, blaming
from mammoview.retrieval.fields import Fields
from mammoview.retrieval.references import rows_by
from mammoview.retrieval.two_tier import Tiers
from mammoview.stats.intervals import Estimate, mean_of
from mammoview.stats.sampling import thinned
from mammoview.store.fields import as_columns, labels_of
from mammoview.studies.slides.library import measured_fields

_MOST_FOLDS = 30
_MOST_CURVES_A_SLIDE = 20
_RECALLS = np.linspace(0.05, 1, 20)
_TEXT = (
    "Disease accuracy is by slide unless it says otherwise. A subtype is only right if tier 1 was; “disease "
    "known” gives tier 2 the true disease."
)


@dataclass(frozen=True, eq=False)
class _Predictions:
    """What was said of each field of the library when it was asked alone, and when its whole slide was."""

    by_image: Array
    by_slide: Array

    @classmethod
    def blank(cls, count: int) -> "_Predictions":
        return cls(by_image=np.full(count, "", object), by_slide=np.full(count, "", object))


class _HeldOutSlides:
    """Collects the answers to a library's slides, each from tiers that never saw its patient."""

    def __init__(self, library: Fields) -> None:
        self._library = library
        self.disease = _Predictions.blank(len(library))
        self.subtype = _Predictions.blank(len(library))
        self.subtype_if_disease_known = _Predictions.blank(len(library))
        self.precision_curves: dict[str, list[Array]] = defaultdict(list)

    def answer(self, tiers: Tiers, rows: Array) -> None:
        """`rows` are the fields of one slide."""
        vectors = tiers.scaled(self._library.features[rows])
        predicted = tiers.classifier.predict(vectors)
        predicted_by_image = tiers.classifier.predict_each(vectors)
        self.disease.by_slide[rows] = predicted
        self.disease.by_image[rows] = predicted_by_image
        self.subtype.by_slide[rows] = _subtype_of_slide(tiers, vectors, predicted)
        self.subtype.by_image[rows] = _subtypes_of_fields(tiers, vectors, predicted_by_image)

        true_diseases = self._library.disease[rows]
        truth = true_diseases[0]
        curves = self.precision_curves[truth]
        if truth in tiers.diseases:  # Otherwise no other patient has it, and tier 2 has nothing to search.
            self.subtype_if_disease_known.by_slide[rows] = _subtype_of_slide(tiers, vectors, truth)
            self.subtype_if_disease_known.by_image[rows] = _subtypes_of_fields(tiers, vectors, true_diseases)
            curves += _precision_curves(tiers, vectors, truth, self._library.subtype[rows[0]])


def evaluate_source(source: Path | str, batch: Batch | None = None) -> tuple[Report, list[Skipped]]:
    outcome = Outcome()
    labels = {}
    features = {}
    for one in outcome.good(measured_fields(source, batch)):  # By id, so that a field listed twice counts once.
        labels[one.id] = labels_of(one)
        features[one.id] = one.features
    with blaming(source, "cannot be evaluated"):
        if not labels:
            outcome.raise_first()
        library = as_columns(list(labels.values()), list(features.values()))
        return evaluate_fields(library), outcome.skipped


def evaluate_fields(library: Fields) -> Report:
    """Nothing is selected or tuned on the data: the features and the SVM's settings are fixed."""
    owners, owner = np.unique(library.owner, return_inverse=True)
    if len(owners) < 2:
        raise MammoviewError("evaluation needs fields of at least two patients")
    folds = min(len(owners), _MOST_FOLDS)
    held_out = _HeldOutSlides(library)
    for fold in range(folds):
        in_fold = owner % folds == fold
        tiers = Tiers(library.take(~in_fold))
        rows = np.flatnonzero(in_fold)
        for slide in rows_by(library.slide_key[rows]).values():
            held_out.answer(tiers, rows[slide])

    _, slides = np.unique(library.slide_key, return_index=True)  # A slide's first field stands for it.
    subtypes = _subtype_key(library.disease, library.subtype)
    estimates = _accuracies(library, held_out, slides)
    summary: dict[str, Any] = {name: estimate.value for name, estimate in estimates.items()}
    summary["intervals"] = {name: (estimate.low, estimate.high) for name, estimate in estimates.items()}
    summary |= {"fields": len(library), "slides": len(slides), "patients": len(owners)}

    report = Report("Slide retrieval", summary=summary)
    report.notes.append(
        f"{len(library):,} fields on {len(slides):,} slides of {len(owners):,} patients, in {folds} folds of "
        "whole patients. Intervals are 95 %, from resampling patients."
    )
    if library.synthetic.any():
        report.warn("SYNTHETIC: these fields were generated.")
    if (library.patient == "").any():
        report.notes.append("Some fields name no patient, so their slide stands in for one.")

    accuracy_rows = [
        (name.replace("_", " ").replace("rank1", "at first rank, by"), estimate) for name, estimate in estimates.items()
    ]
    sheets = [
        Sheet("accuracy", "Accuracy", ("Figure", "Value"), accuracy_rows),
        _by_class("diseases", library.disease, held_out.disease, slides),
        _by_class("subtypes", subtypes, held_out.subtype, slides),
    ]
    series = [
        Series(disease, _RECALLS, np.mean(curves, axis=0), Style.LINE_AND_POINTS)
        for disease, curves in held_out.precision_curves.items()
        if curves
    ]
    chart = Chart("precision_recall", "Fields of the same subtype, within the disease", "Recall", "Precision", series)
    report.sections.append(Section("Two tiers", _TEXT, sheets, [chart]))
    return report


def _subtype_key(disease: Any, subtype: Any) -> Any:
    """Of strings or of columns. Two diseases may each have a subtype of the same name."""
    return disease + "\t" + subtype


def _subtype_of_slide(tiers: Tiers, vectors: Array, disease: str) -> str:
    """That of the most relevant slide of the disease."""
    best = tiers.slides(vectors, disease)[0]
    return _subtype_key(disease, best.subtype)


def _subtypes_of_fields(tiers: Tiers, vectors: Array, diseases: Array) -> Array:
    """For each field, that of the nearest field of its disease."""
    nearest = []
    for vector, disease in zip(vectors, diseases):
        (rows,) = tiers.neighbours(vector[None], disease, k=1)
        nearest.append(rows[0])
    return _subtype_key(diseases, tiers.library.subtype[nearest])


def _precision_curves(tiers: Tiers, vectors: Array, disease: str, subtype: str) -> list[Array]:
    """For some fields of a slide, the interpolated precision at each recall: the best at that recall or beyond."""
    curves = []
    for ranked in tiers.neighbours(thinned(vectors, _MOST_CURVES_A_SLIDE), disease, k=len(tiers.library)):
        hit_ranks = np.flatnonzero(tiers.library.subtype[ranked] == subtype) + 1
        if not len(hit_ranks):
            continue
        precision = np.arange(1, len(hit_ranks) + 1) / hit_ranks
        interpolated = np.maximum.accumulate(precision[::-1])[::-1]
        hits_needed = np.ceil(_RECALLS * len(hit_ranks) - 1e-9).astype(int)
        curves.append(interpolated[hits_needed - 1])
    return curves


def _accuracies(library: Fields, held_out: _HeldOutSlides, slides: Array) -> dict[str, Estimate]:
    def by_image(said: _Predictions, truth: Array) -> Estimate:
        return mean_of(said.by_image == truth, library.owner)

    def by_slide(said: _Predictions, truth: Array) -> Estimate:
        return mean_of(said.by_slide[slides] == truth[slides], library.owner[slides])

    subtypes = _subtype_key(library.disease, library.subtype)
    return {
        "disease_accuracy": by_slide(held_out.disease, library.disease),
        "disease_accuracy_image": by_image(held_out.disease, library.disease),
        "subtype_rank1_image": by_image(held_out.subtype, subtypes),
        "subtype_rank1_slide": by_slide(held_out.subtype, subtypes),
        "subtype_rank1_image_disease_known": by_image(held_out.subtype_if_disease_known, subtypes),
        "subtype_rank1_slide_disease_known": by_slide(held_out.subtype_if_disease_known, subtypes),
    }


def _by_class(name: str, truth: Array, said: _Predictions, slides: Array) -> Sheet:
    classes = sorted(set(truth))
    by_image = _precision_and_sensitivity(truth, said.by_image, classes)
    by_slide = _precision_and_sensitivity(truth[slides], said.by_slide[slides], classes)
    rows = []
    for word in classes:
        slide_count = int((truth[slides] == word).sum())
        rows.append([word.replace("\t", ", "), slide_count, *by_image[word], *by_slide[word]])
    columns = (
        "Class",
        "Slides",
        "Precision by image",
        "Sensitivity by image",
        "Precision by slide",
        "Sensitivity by slide",
    )
    return Sheet(name, f"Precision and sensitivity: {name}", columns, rows)


def _precision_and_sensitivity(truth: Array, said: Array, classes: list[str]) -> dict[str, tuple[float | None, float]]:
    """By class. One that was never predicted has no precision."""
    from sklearn.metrics import precision_recall_fscore_support

    precisions, sensitivities, _, _ = precision_recall_fscore_support(truth, said, labels=classes, zero_division=np.nan)
    return {
        word: (None if np.isnan(precision) else precision, sensitivity)
        for word, precision, sensitivity in zip(classes, precisions.tolist(), sensitivities.tolist())
    }
