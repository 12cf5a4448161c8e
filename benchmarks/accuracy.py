"""Accuracy on public data, with patients kept apart. It needs MAMMOVIEW_DATA: see docs/accuracy.md."""

import os
from collections.abc import Iterator
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from scipy.stats import spearmanr

from benchmarks.answers import drift, false_marks, no_mass, retrieval, steadiness
from benchmarks.blanking import blanking
from benchmarks.calcifications import calcifications
from benchmarks.cohorts import cohorts
from benchmarks.contours import contours, spicules
from benchmarks.fetching import fetched
from benchmarks.location import location
from benchmarks.public import DATA, estimate, masked
from benchmarks.registration import registration
from benchmarks.scoring import Figure, run
from benchmarks.slides import slides
from mammoview.exchange.tables import read_table, write_table
from mammoview.library.importing import add_source
from mammoview.store.library import Library
from mammoview.studies.evaluation.library import evaluate_library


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


if __name__ == "__main__":
    of_masses = (contours, spicules, shapes, retrieval, no_mass, steadiness, drift, false_marks, fetched)
    others = (location, calcifications, registration, cohorts, slides, blanking)
    run({group.__name__: group for group in (*of_masses, *others)})
