"""The film against FFDM study of Jing and others, over many pairs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mammoview.batch.running import Batch
from mammoview.exchange.lesion_table import Skipped
from mammoview.exchange.pair_table import Pair, read_pairs
from mammoview.exchange.report import Input, Report, Section, Sheet
from mammoview.features.catalogue import BY_KEY
from mammoview.features.specks import SPECK_FEATURES
from mammoview.features.texture import TEXTURES, Cooccurrence
from mammoview.model.arrays import Array
from mammoview.stats.by_subject import FEWEST_FOR_SIGNIFICANCE, FEWEST_SUBJECTS
from mammoview.studies.film.agreement import PairedFeatures, agreement
from mammoview.studies.film.classifier import FEWEST_MARKS, classifier_study, samples_of
from mammoview.studies.film.detection import detection_study
from mammoview.studies.film.inputs import SIMULATED, counted, many_files, mass_keys
from mammoview.studies.film.measuring import FFDM, FILM, Pairing, PairResult, measure_pair

_PAIRING_WORDS = {
    Pairing.AUTOMATIC: "placed automatically",
    Pairing.CARRIED: "one box, carried by the fit",
    Pairing.BY_HAND: "paired by hand",
}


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
    report = Report("Film against FFDM", summary=summary, settings=asdict(setting))
    if isinstance(pairs, Path | str):
        report.inputs.append(Input.of_file(pairs, f"the table of {counted(len(rows), 'pair')}"))
    report.inputs.append(many_files((one for result in results for one in result.checksums), "images and true marks"))
    if simulated:
        report.warn(SIMULATED.format("pairs"))
    unsized = sum(not result.sized for result in results)
    if unsized:
        report.notes.append(
            f"Pairs with no known pixel size: {unsized}. Their millimetres are estimates; give film_mm or ffdm_mm."
        )
    _note_scales(report, results)
    _count_subjects(report, [result for result in results if result.textures or result.masses or result.detections])

    _add_registration(report, results, len(outcomes))
    _add_texture(report, [result for result in results if result.textures], setting)
    _add_calcifications(report, results)
    _add_masses(report, [result for result in results if result.masses])
    return report, skipped


def _pair_summary(outcome: PairResult | Skipped) -> dict[str, Any]:
    if isinstance(outcome, Skipped):
        return {"matched": False, "film_to_ffdm": None, "grid": [], "error": outcome.cause}
    summary = {"name": outcome.pair.name, "subject": outcome.pair.subject, **outcome.registration}
    summary["region"] = outcome.pairing
    for name, values in (("texture", outcome.textures), ("region_mm2", outcome.region_mm2), ("mass", outcome.masses)):
        if values:
            summary[name] = {"film": values[FILM], "ffdm": values[FFDM]}
    return summary


def _subjects_of(results: Sequence[PairResult]) -> Array:
    return np.array([result.subject for result in results])


def _note_scales(report: Report, results: Sequence[PairResult]) -> None:
    wrong = sum(result.registration["wrong_size"] for result in results)
    differing = sum(result.registration["differs_in_size"] for result in results) - wrong
    if wrong:
        report.warn(f"Left out: {counted(wrong, 'pair')} whose fit contradicts the pixel sizes. Correct film_mm.")
    if differing:
        report.warn(
            f"In {counted(differing, 'pair')} the same tissue differs in size by over 4 %, from magnification or a "
            "wrong pixel size. So will its measures, which is no effect of film. The list of pairs has each factor."
        )


def _count_subjects(report: Report, compared: Sequence[PairResult]) -> None:
    count = len(set(_subjects_of(compared)))
    report.summary["subjects"] = count
    if 0 < count < FEWEST_FOR_SIGNIFICANCE:
        report.warn(
            f"Too few subjects: {count}. No p can fall under 0.05 with fewer than {FEWEST_FOR_SIGNIFICANCE}, however "
            f"many pairs each has, and there is no interval with fewer than {FEWEST_SUBJECTS}."
        )
    assumed = sum(result.subject_is_assumed for result in compared)
    if assumed > 1:
        report.warn(
            f"{assumed} pairs name no subject, so each FFDM image is taken for another woman. If some are of one, "
            "the p-values are too small: give a subject column."
        )


def _add_registration(report: Report, results: Sequence[PairResult], total: int) -> None:
    matched = [result for result in results if result.matched]
    warped = sum(result.registration["warp_mm"] > 0 for result in matched)
    text = (
        f"{len(matched)} of {total} pairs are aligned, {warped} of them with a warp. Only their trusted tissue is "
        "compared, and regions that were paired by hand."
    )
    rows = [
        (
            result.pair.name,
            result.pair.subject,
            _region_words(result),
            _mass_words(result),
            result.registration["quality"],
        )
        for result in results
    ]
    columns = ("Pair", "Subject", "Texture region", "Mass", "Fit")
    sheet = Sheet("pairs", "Pairs", columns, rows, keys=[result.pair.where for result in results])
    report.sections.append(Section("Registration", text, [sheet]))


def _region_words(result: PairResult) -> str:
    if result.pairing:
        return _PAIRING_WORDS[result.pairing]
    if result.registration["wrong_size"]:
        return "left out: a pixel size is wrong"
    if result.matched:
        return "left out: the fit is not trusted there"
    return "left out: it needs a box on each image"


def _mass_words(result: PairResult) -> str:
    if result.masses:
        return "outlined on each"
    return "left out: outlined on one only" if bool(result.pair.film_outline) != bool(result.pair.ffdm_outline) else ""


def _one_sample_each(
    results: Sequence[PairResult], values: Sequence[tuple[dict[str, float], ...]], meanings: Mapping[str, str]
) -> PairedFeatures:
    return PairedFeatures(
        meanings=meanings,
        film=np.array([[pair[FILM][key] for key in meanings] for pair in values]),
        ffdm=np.array([[pair[FFDM][key] for key in meanings] for pair in values]),
        pair_keys=[result.pair.where for result in results],
        subjects=_subjects_of(results),
    )


def _add_texture(report: Report, results: Sequence[PairResult], setting: Cooccurrence) -> None:
    if not results:
        report.leave_out("texture", "no pair has a trusted region, or a box on each image")
        return
    origins = [_PAIRING_WORDS[result.pairing] for result in results if result.pairing]
    paired = replace(_one_sample_each(results, [result.textures for result in results], TEXTURES), origins=origins)
    counts = "; ".join(f"{words}: {count}" for words, count in Counter(origins).items())
    text = (
        f"One region a pair ({counts}), on each image's own pixels at 0.1 mm, with {setting.levels} levels, "
        f"{setting.distance} pixels apart at {setting.angle}°."
    )
    section, report.summary["texture"] = agreement(paired, title="Texture", table_number=1, text=text)
    report.sections.append(section)


def _add_masses(report: Report, results: Sequence[PairResult]) -> None:
    if not results:
        return
    masses = [result.masses for result in results]
    meanings = {key: BY_KEY[key].title for key in mass_keys([one for both in masses for one in both])}
    text = f"Pairs with a mass that was outlined on each image by itself: {len(results)}."
    paired = _one_sample_each(results, masses, meanings)
    section, report.summary["masses"] = agreement(paired, title="Masses", table_number=3, text=text)
    report.sections.append(section)


def _add_calcifications(report: Report, results: Sequence[PairResult]) -> None:
    marked = [result for result in results if result.detections]
    result_of_each_mark = [result for result in marked for _ in result.specks[FILM]]
    if not result_of_each_mark:
        has_marks = any(result.pair.marks for result in results)
        why = "no true mark lies in trusted tissue" if has_marks else "no true marks were given"
        report.leave_out("the calcification features, FROC, the SVM and PCA", why)
        return
    paired = PairedFeatures(
        meanings=SPECK_FEATURES,
        film=np.vstack([result.specks[FILM] for result in marked]),
        ffdm=np.vstack([result.specks[FFDM] for result in marked]),
        pair_keys=[result.pair.where for result in result_of_each_mark],
        subjects=_subjects_of(result_of_each_mark),
    )
    text = f"True marks in trusted tissue: {len(result_of_each_mark)}."
    section, report.summary["calcifications"] = agreement(paired, title="Calcifications", table_number=2, text=text)
    report.sections.append(section)

    section, report.summary["froc"] = detection_study(marked, _subjects_of(marked))
    report.sections.append(section)

    film, ffdm = samples_of(marked)
    if film.has_enough:
        section, report.summary["svm"] = classifier_study(film, ffdm)
        report.sections.append(section)
    else:
        report.leave_out("the SVM and PCA", f"they need {FEWEST_MARKS} true and {FEWEST_MARKS} false marks")
