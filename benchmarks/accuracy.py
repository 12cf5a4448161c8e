"""Accuracy on public data, with patients kept apart. It needs MAMMOVIEW_DATA: see docs/accuracy.md."""

import itertools
import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
from scipy.stats import spearmanr

from benchmarks.scoring import Figure, data_folder, run
from mammoview.detection.calcifications import DETECTORS, find_calcifications
from mammoview.detection.masses import find_masses
from mammoview.detection.segment import candidates, segment
from mammoview.exchange.datasets import inbreast
from mammoview.exchange.lesion_table import Record, read_lesion_table
from mammoview.exchange.sources import read_source
from mammoview.exchange.tables import read_table, write_table
from mammoview.imaging import affine
from mammoview.imaging.files import read_image
from mammoview.imaging.polygons import overlap
from mammoview.imaging.registration import register
from mammoview.model.contour import Box
from mammoview.model.spacing import Spacing
from mammoview.phantoms.film import Film
from mammoview.phantoms.specks import with_specks
from mammoview.phantoms.variation import resampled, retoned
from mammoview.stats import froc
from mammoview.stats.intervals import Estimate, auc_interval, mean_of
from mammoview.store.library import Library
from mammoview.workflows.batch import Batch
from mammoview.workflows.evaluation.library import evaluate_library
from mammoview.workflows.lesions import contour_of, image_of, measure_on, measure_record
from mammoview.workflows.libraries import add_source, open_search
from mammoview.workflows.slides.evaluation import evaluate_source

DATA = data_folder() or sys.exit("set MAMMOVIEW_DATA to the folder of public data")
_WIDENINGS = (0, 0.25, 0.5, 1)


def estimate(name: str, found: Estimate, at_least: float | None = None, note: str = "") -> Figure:
    return Figure(name, found.value, at_least=at_least, note=f"{found.low:.3f} to {found.high:.3f}  {note}")


def masked(name: str) -> list[Record]:
    rows = read_source(DATA / name) if name == "inbreast" else read_lesion_table(DATA / name / "lesions.csv")
    return [row for row in rows if isinstance(row, Record) and (row.mask or row.outline)]


@cache
def film_library(scratch: Path) -> Path:
    add_source(scratch / "cbis.mvlib", DATA / "cbis" / "lesions.csv", "box")
    return scratch / "cbis.mvlib"


def _dice(record: Record) -> dict[str, float]:
    image = image_of(record)
    truth, rng = contour_of(record, image), np.random.default_rng(len(record.where))
    box, click = record.box or truth.box.grown(truth.box.size / 8), record.click or tuple(truth.centroid)
    sizes = [overlap(contour, truth) for contour in candidates(image.tissue, click)]
    found = {
        "box": overlap(segment(image.tissue, box), truth),
        "click": sizes[0],
        "click, best of the candidates": max(sizes),
    }
    for widening in _WIDENINGS:
        share = rng.random(2)
        wide = Box.around(
            [
                truth.box.low - widening * share * truth.box.size,
                truth.box.high + widening * (1 - share) * truth.box.size,
            ]
        )
        found[f"true box widened by {widening:.0%}"] = overlap(segment(image.tissue, wide), truth)
    return found | {
        f"the paper's method, {name}": overlap(segment(image.tissue, prompt, "paper"), truth)
        for name, prompt in (("box", box), ("click", click))
    }


def contours(scratch: Path) -> Iterator[Figure]:
    for name, targets in (("mias", (0.89, 0.78)), ("cbis", (0.86, 0.75)), ("inbreast", (None, None))):
        records = masked(name)
        results = list(Batch().run(_dice, records, len(records), cost=4))
        for key, target in itertools.zip_longest(results[0], targets):
            found = mean_of(np.array([one[key] for one in results]), np.array([record.patient for record in records]))
            yield estimate(f"Dice, {name} ({len(records)}), {key}", found, target)


def shapes(scratch: Path) -> Iterator[Figure]:
    published = {row.text("id"): row for row in read_table(DATA / "contours" / "published.csv", ["id"])}
    records, margins = masked("contours"), {"C": "circumscribed", "S": "spiculated"}
    rows = [
        (
            r.id,
            r.mask,
            r.patient,
            r.labels.diagnosis,
            published[r.id].text("set"),
            margins.get(published[r.id].text("type")[0]),
        )
        for r in records
    ]
    write_table(scratch / "contours.csv", ("id", "mask", "patient", "diagnosis", "set", "margin"), rows)
    add_source(scratch / "contours.mvlib", scratch / "contours.csv")
    ours = Library(scratch / "contours.mvlib").references()
    for key in list(next(iter(published.values())).cells)[3:]:
        yield Figure(
            f"Rank correlation with the published {key}",
            spearmanr([published[name].number(key) for name in ours.id], ours.feature(key))[0],
            at_least=0.85,
        )
    study = evaluate_library(scratch / "contours.mvlib").summary["fractal_paper"]
    for name, row, target in (
        ("1-D ruler dimension", study["dimensions"]["fd_ruler_1d"], 0.89),
        ("with concavity", study["combinations"]["FD, Fcc"], 0.93),
    ):
        yield Figure(
            f"AUC, {name}, one contour left out",
            row["All"],
            at_least=target,
            note=f"patient left out {row['All, patient left out']}",
        )
    yield estimate("AUC, features chosen inside the folds", study["chosen_inside_folds"], 0.93)


def retrieval(scratch: Path) -> Iterator[Figure]:
    found = evaluate_library(film_library(scratch)).summary["malignancy"]
    for metric, target in (("learned", 0.8), ("by_lesion", 0.82), ("paper", None), ("shape", None)):
        yield estimate(f"AUC, benign against malignant, {metric}", found[metric]["auc"], target)
    for metric, target in (("learned", 0.35), ("paper", None)):
        top = found["likeness"]["margin"][metric][10]
        yield estimate(
            f"Top ten that share the margin, {metric}", top["precision"], target, f"chance {top['chance']:.3f}"
        )
    trust = found["reliability"]
    yield from (
        estimate(key.replace("_", " ").capitalize(), trust[key])
        for key in ("decided_share", "accuracy_decided", "accuracy_undecided")
    )
    yield Figure(
        "Cancers with a decided benign vote", trust["cancers_with_decided_benign_vote"], note=f"of {trust['cancers']}"
    )
    search, records = open_search(film_library(scratch)), masked("mias")
    answers = [search.answer([measure_record(record, "box").query()]) for record in records]
    scores, decided = (np.array([getattr(answer, name) for answer in answers]) for name in ("malignancy", "decided"))
    truth = np.array([record.labels.diagnosis == "malignant" for record in records])
    yield estimate(
        "AUC, MIAS masses against that library",
        auc_interval(truth, scores, np.array([record.patient for record in records])),
    )
    right = ((scores > 0.5) == truth)[decided]
    yield Figure("  right when decided", right.mean(), note=f"{right.sum()} of {len(right)}")
    for record in masked("inbreast"):
        answer = search.answer([measure_record(record).query()])
        yield Figure(
            f"Score of a digital mass of BI-RADS {record.labels.birads}",
            answer.malignancy,
            note=answer.undecided_because,
        )


def _variants(record: Record) -> dict[str, object]:
    image, box = image_of(record), record.box
    coarse, scale = resampled(image, 0.3)
    fine, finer = resampled(image, 0.1)

    def boxed(other: object, factor: object = 1) -> object:
        lesion = measure_on(
            other, segment(other.tissue, Box.around((np.array([box.low, box.high]) + 0.5) * factor - 0.5))
        )
        return replace(lesion.query(), image=""), lesion.measures["fd_ruler_1d"]

    drawn = measure_record(record, "mask")
    changed = {"0.3 mm pixels": boxed(coarse, scale), "0.1 mm pixels": boxed(fine, finer)}
    changed |= {f"gamma {gamma}": boxed(retoned(image, gamma)) for gamma in (0.6, 1.6)}
    return {"": boxed(image), **changed, "the drawn contour": (drawn.query(), drawn.measures["fd_ruler_1d"])}


def drift(scratch: Path) -> Iterator[Figure]:
    search, records = open_search(film_library(scratch)), masked("mias")
    results = list(Batch().run(_variants, records, len(records), cost=6))
    values = {
        key: np.array([(search.answer([one[key][0]]).malignancy, one[key][1]) for one in results]) for key in results[0]
    }
    for key in list(values)[1:]:
        score, dimension = np.abs(values[key] - values[""]).mean(axis=0)
        yield Figure(f"Mean change of the score on MIAS with {key}", score, note=f"fractal dimension {dimension:.3f}")


def _found_within(record: Record) -> int:
    core = record.box.grown(-0.1 * record.box.size)
    return next(
        (
            n
            for n, one in enumerate(find_masses(image_of(record).tissue, 8), 1)
            if (core.low <= one.centre).all() and (one.centre <= core.high).all()
        ),
        99,
    )


def false_marks(scratch: Path) -> Iterator[Figure]:
    add_source(scratch / "marks.mvlib", DATA / "cbis" / "lesions.csv", "click", normal=1)
    report = evaluate_library(scratch / "marks.mvlib")
    found = report.summary["mass"]
    for metric, target in (("learned", 0.93), ("paper", None)):
        yield Figure(
            f"Az, mass against false marks, {metric}",
            found[metric]["az"],
            at_least=target,
            note=f"SE {found[metric]['az_error']:.3f}, AUC {found[metric]['auc']}",
        )
    for index in ("D1", "D2", "Learned"):
        sweep = found["retrieval_paper"][index]
        yield Figure(
            f"  slope of Az with reliability, {index}", sweep["slope"], note=" ".join(f"{az:.2f}" for az in sweep["az"])
        )
    ranks = np.array([_found_within(record) for record in masked("mias")])
    yield Figure("MIAS masses among the finder's first three marks", (ranks <= 3).mean(), note=report.notes[0])


def calcifications(scratch: Path) -> Iterator[Figure]:
    rng, paths = np.random.default_rng(1), sorted((DATA / "inbreast").glob("2*"))
    images = [read_image(path, 0, inbreast.SPACING) for path in paths]
    rois = [inbreast.read_rois(DATA / "inbreast" / "AllXML" / f"{path.name[:8]}.xml") for path in paths]
    real = [
        np.reshape([roi.points.mean(axis=0) for roi in some if roi.name == "calcification"], (-1, 2)) for some in rois
    ]
    planted = [with_specks(rng, image, 12, 40) for image in images]
    for detector in DETECTORS:
        judge = partial(_scored, detector)
        inserted = [judge(image, np.vstack([specks[:, :2], marks])) for (image, specks), marks in zip(planted, real)]
        for name, scored in (
            ("marked", list(map(judge, images, real))),
            ("inserted", [replace(one, found=one.found[:52]) for one in inserted]),
        ):
            rates, count = froc.sensitivity(scored, np.array([1, 5, 20])), sum(len(one.found) for one in scored)
            target = 0.75 if (detector, name) == ("default", "marked") else None
            yield Figure(
                f"Sensitivity at 20 false marks, {detector}, {count} {name}",
                rates[2],
                at_least=target,
                note=f"{rates[0]:.2f} at 1, {rates[1]:.2f} at 5",
            )

    errors, wrong = [], 0
    for number, image in enumerate(images * 4):
        extreme = {"degrees": rng.choice([-10, 10]), "shift_mm": tuple(rng.choice([-20, 20], 2))} if number < 6 else {}
        pixels, truth = replace(Film.random(rng), **extreme).expose(rng, image)
        header = replace(image.header, rows=len(pixels), columns=pixels.shape[1], spacing=Spacing(0.05, 0.05))
        film, corners = (
            replace(image, header=header, pixels=pixels),
            np.array([image.breast_box.low, image.breast_box.high]),
        )
        fit = register(film, image)
        errors.append(
            np.hypot(*(affine.apply(fit.matrix, affine.apply(affine.invert(truth), corners)) - corners).T).max() * 0.07
            if fit.matched
            else np.inf
        )
        wrong += register(film, images[(number + 1) % 3]).matched
    yield Figure("Worst registration error, 12 simulated films", max(errors), "mm", at_most=0.1)
    yield Figure("Other breasts called a match, of 12", wrong, at_most=0)


def _scored(detector: str, image: object, truth: np.ndarray) -> froc.Scored:
    found = find_calcifications(image.tissue, detector)
    return froc.Scored.of(found.points * 0.07, found.scores, truth * 0.07)


def slides(scratch: Path) -> Iterator[Figure]:
    table = DATA / "histology" / "breast.csv"
    rows = [
        (row.file("image"), "breast", row.text("slide"), row.text("patient")) for row in read_table(table, ["image"])
    ]
    rows += [(path, "lymphoma", "", "") for path in sorted((DATA / "histology" / "lymphoma").rglob("*.jpeg"))]
    write_table(scratch / "both.csv", ("image", "disease", "slide", "patient"), rows)
    for title, source, targets in (
        ("Breast or lymphoma", scratch / "both.csv", {"disease_accuracy_image": 0.93}),
        (
            "Benign or malignant",
            table,
            {
                "disease_accuracy": 0.75,
                "disease_accuracy_image": None,
                "subtype_rank1_slide": None,
                "subtype_rank1_image": None,
            },
        ),
    ):
        summary = evaluate_source(source)[0].summary
        yield from (
            estimate(f"{title}: {key}", Estimate(summary[key], *summary["intervals"][key]), target)
            for key, target in targets.items()
        )


if __name__ == "__main__":
    run({group.__name__: group for group in (contours, shapes, retrieval, drift, false_marks, calcifications, slides)})
