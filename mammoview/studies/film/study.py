"""The film against FFDM study of Jing and others, over many pairs."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mammoview.batch.running import Batch
from mammoview.exchange.lesion_table import Skipped
from mammoview.exchange.pair_table import Pair, read_pairs
from mammoview.exchange.report import Report, Section, Sheet
from mammoview.features.specks import SPECK_FEATURES
from mammoview.features.texture import TEXTURES, Cooccurrence
from mammoview.studies.film.agreement import PairedFeatures, agreement
from mammoview.studies.film.classifier import FEWEST_MARKS, classifier_study, samples_of
from mammoview.studies.film.detection import detection_study
from mammoview.studies.film.measuring import FFDM, FILM, PairResult, measure_pair


def compare_pairs(
    pairs: Path | str | Sequence[Pair | Skipped], setting: Cooccurrence | None = None, batch: Batch | None = None
) -> tuple[Report, list[Skipped]]:
    """From a table of pairs. A point's or a row's key is its pair's `where`."""
    rows = read_pairs(Path(pairs)) if isinstance(pairs, Path | str) else pairs
    setting = setting or Cooccurrence()
    batch = batch or Batch()
    outcomes = list(batch.run(partial(measure_pair, setting=setting), rows, len(rows), cost=30))
    results = [outcome for outcome in outcomes if isinstance(outcome, PairResult)]
    skipped = [outcome for outcome in outcomes if isinstance(outcome, Skipped)]

    simulated = any(result.simulated for result in results)
    summary = {
        "simulated": simulated,
        "pairs": [_pair_summary(outcome) for outcome in outcomes],
        "cooccurrence": asdict(setting),
    }
    report = Report("Film against FFDM", summary=summary)
    if simulated:
        report.warn("SIMULATED: these pairs were made by a simulator, and say nothing about real film.")
    unsized = sum(not result.sized for result in results)
    if unsized:
        report.notes.append(
            f"Pairs with no known pixel size: {unsized}. Their millimetres are estimates; give film_mm or ffdm_mm."
        )

    matched = [result for result in results if result.fit.matched]
    text = f"{len(matched)} of {len(outcomes)} pairs are aligned. Only those are compared."
    report.sections.append(Section("Registration", text, [_fits(results)]))
    _add_texture(report, matched, setting)
    _add_calcifications(report, [result for result in matched if result.detections])
    return report, skipped


def _pair_summary(outcome: PairResult | Skipped) -> dict[str, Any]:
    if isinstance(outcome, Skipped):
        return {"matched": False, "film_to_ffdm": None, "error": outcome.cause}
    fit = outcome.fit
    summary: dict[str, Any] = {
        "name": outcome.pair.name,
        "subject": outcome.pair.subject,
        "matched": fit.matched,
        "quality": fit.quality,
        "film_to_ffdm": None,
    }
    if fit.matched:
        summary["film_to_ffdm"] = fit.matrix
        summary["mirrored"] = fit.mirrored
        summary["negative"] = fit.negative
        summary["residual_mm"] = fit.residual_mm
        summary["texture"] = {"film": outcome.textures[FILM], "ffdm": outcome.textures[FFDM]}
    return summary


def _fits(results: Sequence[PairResult]) -> Sheet:
    rows = [(result.pair.name, result.pair.subject, result.fit.quality) for result in results]
    return Sheet("pairs", "Pairs", ("Pair", "Subject", "Fit"), rows, keys=[result.pair.where for result in results])


def _add_texture(report: Report, matched: Sequence[PairResult], setting: Cooccurrence) -> None:
    if not matched:
        report.leave_out("texture", "no pair is aligned")
        return
    paired = PairedFeatures(
        meanings=TEXTURES,
        film=np.array([[result.textures[FILM][key] for key in TEXTURES] for result in matched]),
        ffdm=np.array([[result.textures[FFDM][key] for key in TEXTURES] for result in matched]),
        pair_keys=[result.pair.where for result in matched],
    )
    text = (
        f"One region a pair, at 0.1 mm, with {setting.levels} levels, {setting.distance} pixels apart at "
        f"{setting.angle}°."
    )
    section, report.summary["texture"] = agreement(paired, title="Texture", table_number=1, text=text)
    report.sections.append(section)


def _add_calcifications(report: Report, marked: Sequence[PairResult]) -> None:
    key_of_each_mark = [result.pair.where for result in marked for _ in result.specks[FILM]]
    if not key_of_each_mark:
        report.leave_out("the calcification features, FROC, the SVM and PCA", "no aligned pair has true marks")
        return
    paired = PairedFeatures(
        meanings=SPECK_FEATURES,
        film=np.vstack([result.specks[FILM] for result in marked]),
        ffdm=np.vstack([result.specks[FFDM] for result in marked]),
        pair_keys=key_of_each_mark,
    )
    text = (
        f"{len(key_of_each_mark)} true marks that both images show. Marks of one subject are not independent, which "
        "the sign test ignores."
    )
    section, report.summary["calcifications"] = agreement(paired, title="Calcifications", table_number=2, text=text)
    report.sections.append(section)

    subjects = np.array([result.pair.subject or result.pair.where for result in marked])
    section, report.summary["froc"] = detection_study(marked, subjects)
    report.sections.append(section)

    film, ffdm = samples_of(marked, subjects, [result.pair.where for result in marked])
    if film.has_enough and ffdm.has_enough:
        section, report.summary["svm"] = classifier_study(film, ffdm)
        report.sections.append(section)
    else:
        report.leave_out("the SVM and PCA", f"they need {FEWEST_MARKS} true and {FEWEST_MARKS} false marks")
