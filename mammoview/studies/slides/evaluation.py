"""Both tiers, measured with whole patients left out."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from mammoview.batch.outcome import Outcome
from mammoview.batch.progress import Progress, silent
from mammoview.batch.running import Batch
from mammoview.exchange.lesion_table import Skipped
from mammoview.exchange.report import Chart, Report, Section, Series, Sheet
from mammoview.model.arrays import Array
from mammoview.model.errors import MammoviewError, blaming
from mammoview.retrieval.references import rows_by
from mammoview.retrieval.two_tier import Fields, Tiers
from mammoview.stats.intervals import mean_of
from mammoview.store.fields import as_columns, labels_of
from mammoview.studies.slides.library import measured_fields

_MOST_FOLDS = 30
_RECALLS = np.linspace(0.05, 1, 20)


def evaluate_source(source: Path | str, batch: Batch | None = None) -> tuple[Report, list[Skipped]]:
    outcome = Outcome()
    # The same field listed twice counts once.
    found = {one.id: (labels_of(one), one.features) for one in outcome.good(measured_fields(source, batch))}
    with blaming(source, "cannot be evaluated"):
        if not found:
            outcome.raise_first()
        return evaluate_fields(as_columns(*zip(*found.values()))), outcome.skipped


def evaluate_fields(library: Fields, progress: Progress = silent) -> Report:
    """Nothing is selected or tuned on the data: the features and the SVM's settings are fixed."""
    owners, owner = np.unique(library.owner, return_inverse=True)
    if len(owners) < 2:
        raise MammoviewError("evaluation needs fields of at least two patients")
    folds = min(len(owners), _MOST_FOLDS)
    kind = library.disease + "\t" + library.subtype
    disease = {level: np.full(len(library), "", object) for level in ("image", "slide")}
    subtype = {
        level: np.full(len(library), "", object)
        for level in ("image", "slide", "image, disease known", "slide, disease known")
    }
    precisions: dict[str, list[Array]] = defaultdict(list)
    for fold in range(folds):
        progress(fold, folds)
        held = np.flatnonzero(owner % folds == fold)
        tiers = Tiers(library.take(np.flatnonzero(owner % folds != fold)))
        for slide in (held[rows] for rows in rows_by(library.case[held]).values()):
            features, truth = library.features[slide], library.disease[slide[0]]
            disease["slide"][slide] = tiers.predict(features)
            disease["image"][slide] = np.array(tiers.diseases, object)[tiers.margins(features).argmax(axis=1)]
            for suffix, by_slide, by_image in (
                ("", disease["slide"][slide[0]], disease["image"][slide]),
                (", disease known", truth, [truth] * len(slide)),
            ):
                if by_slide in tiers.diseases:
                    subtype["slide" + suffix][slide] = f"{by_slide}\t{tiers.slides(features, by_slide)[0].subtype}"
                    nearest = [tiers.neighbours(one[None], name, 1)[0][0] for one, name in zip(features, by_image)]
                    subtype["image" + suffix][slide] = (
                        tiers.library.disease[nearest] + "\t" + tiers.library.subtype[nearest]
                    )
            precisions[truth] += _precisions(tiers, features, truth, library.subtype[slide[0]])

    slides = np.unique(library.case, return_index=True)[1]
    rows_of = {"image": np.arange(len(library)), "slide": slides}
    figures = {
        "disease_accuracy": (disease["slide"] == library.disease, slides),
        "disease_accuracy_image": (disease["image"] == library.disease, rows_of["image"]),
    }
    figures |= {
        f"subtype_rank1_{level.replace(', disease ', '_disease_')}": (said == kind, rows_of[level[:5]])
        for level, said in subtype.items()
    }
    estimates = {name: mean_of(right[rows], library.owner[rows]) for name, (right, rows) in figures.items()}
    summary: dict[str, Any] = {name: estimate.value for name, estimate in estimates.items()}
    summary |= {
        "intervals": {name: estimate[1:] for name, estimate in estimates.items()},
        "fields": len(library),
        "slides": len(slides),
        "patients": len(owners),
    }

    notes = [
        f"{len(library):,} fields on {len(slides):,} slides of {len(owners):,} patients, in {folds} folds of "
        "whole patients. Intervals are 95 %, from resampling patients."
    ]
    notes += ["SYNTHETIC: these fields were generated."] * bool(library.synthetic.any())
    notes += ["Some fields name no patient, so their slide stands in for one."] * bool((library.patient == "").any())
    accuracy = Sheet(
        "accuracy",
        "Accuracy",
        ("Figure", "Value"),
        [(name.replace("_", " ").replace("rank1", "at first rank, by"), value) for name, value in estimates.items()],
    )
    sheets = [
        accuracy,
        _by_class("diseases", library.disease, disease, rows_of),
        _by_class("subtypes", kind, subtype, rows_of),
    ]
    curves = [Series(name, _RECALLS, np.mean(found, axis=0), "both") for name, found in precisions.items() if found]
    text = (
        "Disease accuracy is by slide unless it says otherwise. A subtype is only right if tier 1 was; “disease "
        "known” gives tier 2 the true disease."
    )
    chart = Chart("precision_recall", "Fields of the same subtype, within the disease", "Recall", "Precision", curves)
    return Report("Slide retrieval", notes, [Section("Two tiers", text, sheets, [chart])], summary)


def _precisions(tiers: Tiers, features: Array, disease: str, subtype: str) -> list[Array]:
    """For each field, the interpolated precision at each recall."""
    found = []
    for ranked in (
        tiers.neighbours(features[:: len(features) // 20 + 1], disease, len(tiers.library))
        if disease in tiers.diseases
        else []
    ):
        ranks = np.flatnonzero(tiers.library.subtype[ranked] == subtype) + 1
        if len(ranks):
            precision = np.maximum.accumulate((np.arange(1, len(ranks) + 1) / ranks)[::-1])[::-1]
            found.append(precision[np.ceil(_RECALLS * len(ranks) - 1e-9).astype(int) - 1])
    return found


def _by_class(name: str, truth: Array, said: dict[str, Array], rows_of: dict[str, Array]) -> Sheet:
    table = []
    for word in sorted(set(truth)):
        cells: list[Any] = [word.replace("\t", ", "), int((truth[rows_of["slide"]] == word).sum())]
        for level, rows in rows_of.items():
            real, called = truth[rows] == word, said[level][rows] == word
            cells += [float(real[called].mean()) if called.any() else None, float(called[real].mean())]
        table.append(cells)
    columns = (
        "Class",
        "Slides",
        "Precision by image",
        "Sensitivity by image",
        "Precision by slide",
        "Sensitivity by slide",
    )
    return Sheet(name, f"Precision and sensitivity: {name}", columns, table)
