"""The report on both tiers, measured with whole patients left out."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mammoview.batch.outcome import Outcome
from mammoview.batch.progress import Progress, silent
from mammoview.batch.running import Batch
from mammoview.exchange.lesion_table import Skipped
from mammoview.exchange.report import Chart, Input, Report, Section, Series, Sheet, Style
from mammoview.features.field_encoders import FieldEncoder, PretrainedEncoder
from mammoview.model.arrays import Array
from mammoview.model.errors import blaming
from mammoview.retrieval import slide_doubts, slide_self_test, votes
from mammoview.retrieval.fields import Fields
from mammoview.stats.intervals import DRAWS, Estimate, mean_of
from mammoview.store.fields import as_columns, labels_of
from mammoview.store.library import Library
from mammoview.studies.slides.answer_tables import answers_section
from mammoview.studies.slides.encoders import encoder_named
from mammoview.studies.slides.held_out import RECALLS, HeldOutSlides, Predictions, subtype_key
from mammoview.studies.slides.library import encoded_fields
from mammoview.studies.slides.reading import measured_fields

_SQLITE_HEADER = b"SQLite format 3\0"
_ABOUT_ACCURACY = (
    "These count every first choice, decided or not. Disease accuracy is by slide unless it says otherwise. A subtype "
    "is only right if tier 1 was; “disease known” gives tier 2 the true disease."
)
_ABOUT_DECIDING = (
    "Each slide is decided or not as a query would be. The library tests itself on the other patients only, so a "
    "slide has no part in whether it is trusted."
)


def evaluate_slides(source: Path | str, batch: Batch | None = None, encoder: str = "") -> tuple[Report, list[Skipped]]:
    """`source` is a library, a table of fields, or folders. Returns the report, and the rows that were skipped."""
    source = Path(source)
    batch = batch or Batch()
    chosen = encoder_named(encoder)
    outcome = Outcome()
    file_names: dict[str, str] = {}
    with blaming(source, "cannot be evaluated"):
        if _is_library(source):
            library = encoded_fields(Library(source), chosen, batch)
        else:
            library, file_names = _read_source(source, batch, chosen, outcome)
        report = evaluate_fields(library, file_names, batch.progress)
        report.inputs = _inputs(source, library, chosen)
    report.settings = {"encoder": chosen.name, "encoder version": chosen.version, **report.settings}
    report.summary["encoder"] = chosen.name
    return report, outcome.skipped


def evaluate_fields(
    library: Fields, file_names: Mapping[str, str] | None = None, progress: Progress = silent
) -> Report:
    """Nothing is selected or tuned on the data: the features and the SVM's settings are fixed."""
    held_out = HeldOutSlides(library, progress)
    slides = held_out.slide_rows
    accuracies = _accuracies(held_out)
    decisions = _decisions(held_out)
    estimates = accuracies | decisions
    summary: dict[str, Any] = {name: _number(estimate.value) for name, estimate in estimates.items()}
    summary["intervals"] = {name: (_number(one.low), _number(one.high)) for name, one in estimates.items()}
    summary |= {"fields": len(library), "slides": len(slides), "patients": held_out.patients}
    reasons = Counter(doubt for doubt in held_out.doubt.by_slide[slides] if doubt)
    summary["undecided_because"] = dict(reasons.most_common())

    report = Report("Slide retrieval", summary=summary, settings=_settings(held_out))
    _say_what_is_decided(report, held_out, reasons)
    report.notes.append(
        f"{len(library):,} fields on {len(slides):,} slides of {held_out.patients:,} patients, in {held_out.folds} "
        "folds of whole patients. Intervals are 95 %, from resampling patients."
    )
    if library.synthetic.any():
        report.warn("SYNTHETIC: these fields were generated.")
    if (library.patient == "").any():
        report.notes.append("Some fields name no patient, so their slide stands in for one.")

    report.sections = [
        _deciding_section(decisions, reasons),
        _accuracy_section(held_out, accuracies),
        answers_section(held_out, file_names or {}),
    ]
    return report


def _is_library(source: Path) -> bool:
    if source.suffix.lower() == ".mvlib":
        return True
    if not source.is_file():
        return False
    with source.open("rb") as file:
        return file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER


def _read_source(source: Path, batch: Batch, encoder: FieldEncoder, outcome: Outcome) -> tuple[Fields, dict[str, str]]:
    """The fields as a library made from the source would hold them, and their files' names by id."""
    labels = {}
    features = {}
    file_names = {}
    for one in outcome.good(measured_fields(source, batch, encoder)):
        labels[one.id] = labels_of(one)
        features[one.id] = one.features
        file_names[one.id] = one.file_name
    if not labels:
        outcome.raise_first()
    ids = sorted(labels)
    return as_columns([labels[key] for key in ids], [features[key] for key in ids]), file_names


def _inputs(source: Path, library: Fields, encoder: FieldEncoder) -> list[Input]:
    """A field's id is a hash of its pixels, so one checksum covers all pixels and labels, wherever they are kept."""
    listing = json.dumps([library.id.tolist(), library.slide_key.tolist()])
    holds = f"{len(library):,} fields; the checksum is of their pixels and labels"
    inputs = [Input(source.absolute().name, holds, hashlib.sha256(listing.encode()).hexdigest())]
    if isinstance(encoder, PretrainedEncoder):
        model = encoder.model
        inputs.append(Input(model.file, f"the weights of {model.repository} ({model.citation})", model.sha256))
    return inputs


def _settings(held_out: HeldOutSlides) -> dict[str, Any]:
    return {
        "folds": held_out.folds,
        "neighbours": votes.K,
        "resamples": DRAWS,
        "self-test folds": slide_self_test.FOLDS,
        "far beyond percentile": slide_self_test.FAR_PERCENTILE,
        "least accuracy and precision to decide": slide_self_test.LEAST_RIGHT,
        "significance to decide": slide_self_test.SIGNIFICANCE,
        "least lead to decide": slide_doubts.LEAST_LEAD,
    }


def _number(value: float) -> float | None:
    return None if np.isnan(value) else value


def _say_what_is_decided(report: Report, held_out: HeldOutSlides, reasons: Counter[str]) -> None:
    """It comes first, since it says whether the other figures are of any use."""
    slides = held_out.slide_rows
    decided = slides[held_out.doubt.by_slide[slides] == ""]
    right = (held_out.disease.by_slide[decided] == held_out.library.disease[decided]).sum()
    if len(decided) * 2 <= len(slides):
        reason, _ = reasons.most_common(1)[0]
        report.warn(f"Undecided for {reasons.total():,} of {len(slides):,} slides, most often because {reason}.")
    if len(decided):
        report.notes.append(
            f"The disease is decided for {len(decided):,} of {len(slides):,} slides, {right:,} rightly."
        )


def _deciding_section(decisions: dict[str, Estimate], reasons: Counter[str]) -> Section:
    sheets = [Sheet("decided", "Shares decided, and right when decided", ("Figure", "Value"), _rows_of(decisions))]
    if reasons:
        sheets.append(Sheet("undecided", "Why slides are undecided", ("Reason", "Slides"), reasons.most_common()))
    return Section("Decided and undecided", _ABOUT_DECIDING, sheets)


def _accuracy_section(held_out: HeldOutSlides, accuracies: dict[str, Estimate]) -> Section:
    library = held_out.library
    sheets = [
        Sheet("accuracy", "Accuracy", ("Figure", "Value"), _rows_of(accuracies)),
        _by_class("diseases", library.disease, held_out.disease, held_out.slide_rows),
        _by_class("subtypes", subtype_key(library.disease, library.subtype), held_out.subtype, held_out.slide_rows),
    ]
    series = [
        Series(disease, RECALLS, np.mean(curves, axis=0), Style.LINE_AND_POINTS)
        for disease, curves in held_out.precision_curves.items()
        if curves
    ]
    chart = Chart("precision_recall", "Fields of the same subtype, within the disease", "Recall", "Precision", series)
    return Section("Two tiers", _ABOUT_ACCURACY, sheets, [chart])


def _rows_of(estimates: dict[str, Estimate]) -> list[tuple[str, Estimate]]:
    return [(name.replace("_", " ").replace("rank1", "at first rank, by"), one) for name, one in estimates.items()]


def _accuracies(held_out: HeldOutSlides) -> dict[str, Estimate]:
    library = held_out.library
    slides = held_out.slide_rows

    def by_image(said: Predictions, truth: Array) -> Estimate:
        return mean_of(said.by_image == truth, library.owner)

    def by_slide(said: Predictions, truth: Array) -> Estimate:
        return mean_of(said.by_slide[slides] == truth[slides], library.owner[slides])

    subtypes = subtype_key(library.disease, library.subtype)
    return {
        "disease_accuracy": by_slide(held_out.disease, library.disease),
        "disease_accuracy_image": by_image(held_out.disease, library.disease),
        "subtype_rank1_image": by_image(held_out.subtype, subtypes),
        "subtype_rank1_slide": by_slide(held_out.subtype, subtypes),
        "subtype_rank1_image_disease_known": by_image(held_out.subtype_if_disease_known, subtypes),
        "subtype_rank1_slide_disease_known": by_slide(held_out.subtype_if_disease_known, subtypes),
    }


def _decisions(held_out: HeldOutSlides) -> dict[str, Estimate]:
    library = held_out.library
    slides = held_out.slide_rows
    subtypes = subtype_key(library.disease, library.subtype)

    def figures(name: str, rows: Array, doubts: Array, is_right: Array) -> dict[str, Estimate]:
        is_decided = doubts[rows] == ""
        decided = rows[is_decided]
        return {
            f"{name}_decided": mean_of(is_decided, library.owner[rows]),
            f"{name}_right_when_decided": mean_of(is_right[decided], library.owner[decided]),
        }

    fields = np.arange(len(library))
    return {
        **figures("slides", slides, held_out.doubt.by_slide, held_out.disease.by_slide == library.disease),
        **figures("fields", fields, held_out.doubt.by_image, held_out.disease.by_image == library.disease),
        **figures("subtypes", slides, held_out.slide_subtype_doubt, held_out.subtype.by_slide == subtypes),
    }


def _by_class(name: str, truth: Array, said: Predictions, slides: Array) -> Sheet:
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
