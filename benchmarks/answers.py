"""The references and the verdict: how right they are, when they are withheld, and how little moves them."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.normal_clicks import normal_clicks
from benchmarks.public import DATA, estimate, film_library, masked, mean_over, patients_of, unseen_detailed
from benchmarks.scoring import Figure
from mammoview.batch.rows import contour_of, image_of, measure_record
from mammoview.batch.running import Batch
from mammoview.detection.masses import find_masses
from mammoview.detection.segment import segment
from mammoview.exchange.lesion_table import Record
from mammoview.imaging import affine
from mammoview.imaging.mammogram import Mammogram
from mammoview.library.importing import add_source
from mammoview.library.searching import open_search
from mammoview.model.contour import Box, Prompt
from mammoview.model.labels import MASS_FROM, descriptor_words
from mammoview.phantoms.variation import resampled, retoned, turned
from mammoview.retrieval.answer import Answer
from mammoview.retrieval.descriptors import suggested_labels
from mammoview.retrieval.measured import measure_on
from mammoview.retrieval.references import Query
from mammoview.retrieval.search import Search
from mammoview.stats.intervals import auc_interval, mean_of
from mammoview.studies.evaluation.library import evaluate_library
from training.films import likeness_fold

_USUAL_LIBRARY = 420


def retrieval(scratch: Path) -> Iterator[Figure]:
    found = evaluate_library(film_library(scratch)).summary["malignancy"]
    for metric, target in (("learned", 0.855), ("by_lesion", 0.875), ("paper", None), ("shape", None)):
        yield estimate(f"AUC, benign against malignant, {metric}", found[metric]["auc"], target)
    for metric, target in (("learned", 0.43), ("paper", None)):
        top = found["likeness"]["margin"][metric][10]
        yield estimate(
            f"Top ten that share the margin, {metric}", top["precision"], target, f"chance {top['chance']:.3f}"
        )
    search = open_search(film_library(scratch))
    yield from _other_views(search)
    yield from _suggestions(search)
    trust = found["reliability"]
    yield estimate("Decided", trust["decided_share"], 0.5)
    yield estimate("  right when decided", trust["accuracy_decided"], 0.85)
    yield estimate("  right when undecided", trust["accuracy_undecided"])
    missed = trust["cancers_with_decided_benign_vote"]
    yield Figure(
        "  cancers called benign", missed / trust["cancers"], at_most=0.08, note=f"{missed} of {trust['cancers']}"
    )

    # From the pixels on, so that a mass which is not taken for one counts as undecided.
    yield from _verdicts("films that no network saw", search, unseen_detailed(scratch))
    yield from _verdicts("MIAS", search, masked("mias"))
    digital = masked("digital")
    suspicious = np.array([record.labels.birads[0] in "456" for record in digital])
    answers = _answers(search, digital, "box")
    scores = np.array([answer.malignancy for answer in answers])
    yield estimate("AUC, digital BI-RADS 4-6 against 2-3", auc_interval(suspicious, scores, patients_of(digital)), 0.87)
    decided = np.array([answer.decided for answer in answers])
    called_benign = (decided & suspicious & (scores < 0.5)).sum()
    yield Figure("  decided", decided.mean(), note=f"{called_benign} of {suspicious.sum()} suspicious ones as benign")


def no_mass(scratch: Path) -> Iterator[Figure]:
    search = open_search(film_library(scratch))
    for name, records in _unseen_masses(scratch).items():
        taken = [answer.mass_likeness >= MASS_FROM for answer in _answers(search, records, "click")]
        yield estimate(f"Clicked masses taken for masses, {name} ({len(records)})", mean_over(records, taken), 0.95)
    for name, records in normal_clicks().items():
        answers = _answers(search, records, "click")
        refused = np.mean([answer.mass_likeness < MASS_FROM for answer in answers])
        decided = mean_over(records, [answer.decided for answer in answers])
        yield estimate(f"Verdicts, {name} ({len(records)})", decided, note=f"no mass in {refused:.2f}", at_most=0.05)


def steadiness(scratch: Path) -> Iterator[Figure]:
    search = open_search(film_library(scratch))
    records = [record for records in _unseen_masses(scratch).values() for record in records]
    results = list(Batch().run(_moved, records, len(records), cost=6))
    for change in list(results[0])[1:]:
        yield from _changes(change, search, results, targets=(0.08, 0.04, 0.05))


def drift(scratch: Path) -> Iterator[Figure]:
    search = open_search(film_library(scratch))
    records = masked("mias")
    results = list(Batch().run(_presented_otherwise, records, len(records), cost=6))
    for change in list(results[0])[1:]:
        yield from _changes(change, search, results)


def false_marks(scratch: Path) -> Iterator[Figure]:
    add_source(scratch / "marks.mvlib", DATA / "cbis" / "lesions.csv", "click", normal=1)
    found = evaluate_library(scratch / "marks.mvlib").summary["mass"]
    for metric, target in (("learned", 0.93), ("paper", None)):
        note = f"SE {found[metric]['az_error']:.3f}, AUC {found[metric]['auc']}"
        yield Figure(f"Az, mass against false marks, {metric}", found[metric]["az"], at_least=target, note=note)
    for index in ("D1", "D2", "Learned"):
        sweep = found["retrieval_paper"][index]
        note = " ".join(f"{az:.2f}" for az in sweep["az"])
        yield Figure(f"  slope of Az with reliability, {index}", sweep["slope"], note=note)
    for name in ("mias", "digital"):
        records = masked(name)
        ranks = np.array(list(Batch().run(_rank_by_finder, records, len(records), cost=10)))
        note = f"first: {(ranks == 1).mean():.2f}"
        yield estimate(f"Among the finder's first three marks, {name}", mean_over(records, ranks <= 3), note=note)


def _unseen_masses(scratch: Path) -> dict[str, list[Record]]:
    return {"CBIS-DDSM": unseen_detailed(scratch), "MIAS": masked("mias"), "digital": masked("digital")}


def _query(record: Record, prompt: str) -> Query:
    return measure_record(record, prompt).query()


def _answers(search: Search, records: list[Record], prompt: str) -> list[Answer]:
    return [search.answer([query]) for query in Batch().run(partial(_query, prompt=prompt), records, len(records))]


def _verdicts(name: str, search: Search, records: list[Record]) -> Iterator[Figure]:
    answers = _answers(search, records, "box")
    scores = np.array([answer.malignancy for answer in answers])
    decided = np.array([answer.decided for answer in answers])
    truth = np.array([record.labels.diagnosis == "malignant" for record in records])
    yield estimate(f"AUC, {name} ({len(records)})", auc_interval(truth, scores, patients_of(records)))
    right = (decided & ((scores > 0.5) == truth)).sum()
    missed = (decided & truth & (scores < 0.5)).sum()
    note = f"{right} of {decided.sum()} right; {missed} of {truth.sum()} cancers called benign"
    yield estimate("  decided", mean_over(records, decided), note=note)


def _other_views(search: Search) -> Iterator[Figure]:
    """Among the masses that one network read: across networks, the other view would have an unfair advantage."""
    library, space = search.library, search.pool().space()
    folds = np.array([likeness_fold(patient) for patient in library.patient])
    is_near, patients = [], []
    for views in search.pool().rows_by_mass.values():
        for view, other in zip(views, views[::-1]) if len(views) == 2 else ():
            rivals = folds == folds[view]
            rivals[view] = False
            distances = space.distances(space.metric(library.features[[view]]))[0]
            is_near.append((distances[rivals] < distances[other]).mean() < 15 / _USUAL_LIBRARY)
            patients.append(library.patient[view])
    found = mean_of(np.array(is_near), np.array(patients))
    yield estimate(f"The other view among the nearest 15 in {_USUAL_LIBRARY}", found, 0.5)


def _suggestions(search: Search) -> Iterator[Figure]:
    library = search.library
    suggested = [suggested_labels(features[None]) for features in library.features]
    for name in ("shape", "margin"):
        published = [
            descriptor_words(text.replace("LOBULATED", "OVAL") if name == "shape" else text)
            for text in getattr(library, name)
        ]
        right = np.array([getattr(labels, name) in words for labels, words in zip(suggested, published)])
        known = getattr(library, name) != ""
        yield estimate(f"Suggested {name} is a published one", mean_of(right[known], library.patient[known]))


@dataclass(frozen=True)
class _Reading:
    query: Query
    dimension: float
    diameter_mm: float

    @classmethod
    def of(cls, image: Mammogram, prompt: Prompt) -> "_Reading":
        lesion = measure_on(image, segment(image.tissue, prompt))
        return cls(lesion.query(), lesion.measures["fd_ruler_1d"], lesion.measures["diameter_mm"])


def _moved(record: Record) -> dict[str, _Reading]:
    image = image_of(record)
    click = np.array(record.click)
    angle = np.random.default_rng(zlib.crc32(record.id.encode())).uniform(0, 2 * np.pi)
    shifted = click + np.array([np.cos(angle), np.sin(angle)]) / image.spacing.xy
    found = {"": _Reading.of(image, record.click), "the click moved 1 mm": _Reading.of(image, tuple(shifted))}
    for name, degrees, mirrored in (("mirrored", 0, True), ("turned 90°", 90, False), ("turned 20°", 20, False)):
        other, matrix = turned(image, degrees, mirrored=mirrored)
        found[name] = _Reading.of(other, tuple(affine.apply(matrix, click)))
    return found


def _presented_otherwise(record: Record) -> dict[str, _Reading]:
    image = image_of(record)
    found = {"": _Reading.of(image, record.box)}
    for pixel_mm in (0.3, 0.1):
        other, scale = resampled(image, pixel_mm)
        box = Box.around((np.array([record.box.low, record.box.high]) + 0.5) * scale - 0.5)
        found[f"{pixel_mm} mm pixels"] = _Reading.of(other, box)
    for gamma in (0.6, 1.6):
        found[f"gamma {gamma}"] = _Reading.of(retoned(image, gamma), record.box)
    drawn = measure_record(record, "mask")
    found["the set's mask"] = _Reading(drawn.query(), drawn.measures["fd_ruler_1d"], drawn.measures["diameter_mm"])
    return found


def _changes(
    change: str, search: Search, results: list[dict[str, _Reading]], targets: tuple[float, ...] = ()
) -> Iterator[Figure]:
    moves, reversals = [], 0
    for result in results:
        before, after = result[""], result[change]
        first, second = search.answer([before.query]), search.answer([replace(after.query, image=before.query.image)])
        reversals += first.decided and second.decided and (first.malignancy > 0.5) != (second.malignancy > 0.5)
        growth = after.diameter_mm / before.diameter_mm - 1
        moves.append([second.malignancy - first.malignancy, after.dimension - before.dimension, growth])
    yield Figure(f"Verdicts reversed, of {len(results)}: {change}", reversals, at_most=0 if targets else None)
    most = np.percentile(np.abs(moves), 90, axis=0)
    for name, value, target in zip(("score", "fractal dimension", "diameter"), most, targets or [None] * 3):
        yield Figure(f"  in nine of ten, the {name} moves at most", value, at_most=target)


def _rank_by_finder(record: Record) -> float:
    image = image_of(record)
    truth = contour_of(record, image)
    marks = find_masses(image.tissue, 3)
    return next((rank for rank, mark in enumerate(marks, 1) if truth.contains(mark.click)), np.inf)
