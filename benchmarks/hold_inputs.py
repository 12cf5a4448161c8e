"""Generated work for the windows of studies: readers' sessions, ratings and outlines, warped pairs, and slides."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

import mammoview
from benchmarks import inputs, throughput
from mammoview.exchange.lesion_table import outline_text
from mammoview.exchange.outputs import write_png
from mammoview.exchange.tables import write_table
from mammoview.model.contour import Contour
from mammoview.phantoms.cases import Phantom
from mammoview.studies.readers.plan import session_path
from mammoview.studies.readers.planning import plan_reader_study
from mammoview.studies.slides.library import add_slides

READERS = ("Ann", "Bo", "Cy")
WARP_MM = 6
_MASSES_AN_IMAGE = 6
_DIAGNOSES = ("benign", "malignant")


def _images(folder: Path, masses: int, megapixels: float) -> Iterator[tuple[Path, Phantom]]:
    """Enough for that many masses. They are one phantom with other noise, so that each counts as another image."""
    rng = np.random.default_rng(0)
    phantom = inputs.phantom(megapixels)
    for number in range(masses // _MASSES_AN_IMAGE):
        noise = rng.integers(2, size=phantom.pixels.shape, dtype=np.uint16) * (phantom.pixels > 0)
        path = folder / f"patient-{number}.png"
        write_png(path, phantom.pixels + noise)
        yield path, phantom


def _outlines(folder: Path, masses: int, megapixels: float, readers: tuple[str, ...]) -> Path:
    """A lesion table in which each reader has outlined and labelled every mass, a little differently."""
    rng = np.random.default_rng(0)
    rows = []
    for path, phantom in _images(folder, masses, megapixels):
        for contour, _ in phantom.masses:
            for reader in readers:
                points = (contour.resampled(64) - contour.centroid) * rng.uniform(0.8, 1.2) + contour.centroid
                outline = outline_text(Contour(points.round(1)))
                size = (phantom.pixel_mm, phantom.pixel_mm)
                rows.append([len(rows), path.name, *size, path.stem, reader, rng.choice(_DIAGNOSES), outline])
    columns = ("id", "image", "row_mm", "column_mm", "patient", "author", "diagnosis", "outline")
    write_table(folder / "lesions.csv", columns, rows)
    return folder / "lesions.csv"


def disagreements(scratch: Path, findings: int) -> Path:
    return _outlines(scratch / f"disagreements-{findings}", findings, 1.0, READERS)


def reader_session(scratch: Path, cases: int) -> Path:
    """Its images have 7 MP."""
    table = _outlines(scratch / f"proven-{cases}", cases, 7.0, READERS[:1])
    study = scratch / f"reader-study-{cases}"
    plan_reader_study(table, inputs.library(scratch), READERS, study)
    return session_path(study, READERS[0])


def ratings(scratch: Path, cases: int) -> Path:
    rng = np.random.default_rng(0)
    rows = [
        (reader, case, condition, _DIAGNOSES[case % 2], rng.integers(60) + 30 * (case % 2))
        for reader in READERS
        for case in range(cases)
        for condition in ("unaided", "aided")
    ]
    path = scratch / f"ratings-{cases}.csv"
    write_table(path, ("reader", "case", "condition", "truth", "rating"), rows)
    return path


@cache
def warped_pairs(scratch: Path, count: int) -> Path:
    mammoview.simulate_pairs(scratch / f"warped-{count}", count, warp_mm=WARP_MM)
    return scratch / f"warped-{count}" / "pairs.csv"


def slides(scratch: Path, fields_a_slide: int) -> tuple[Path, Path]:
    """A library of twelve slides, and the folder of one of them."""
    folder = throughput.fields(scratch, fields_a_slide)
    library = scratch / f"slides-{fields_a_slide}.mvlib"
    add_slides(library, folder)
    return library, min(folder.glob("*/*/*"))
