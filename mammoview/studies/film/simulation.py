"""Simulated pairs, from phantoms or from real digital mammograms. Their files say that they are simulated."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mammoview.batch.outcome import Outcome
from mammoview.batch.running import Batch
from mammoview.exchange.outputs import make_folder, replacing
from mammoview.exchange.tables import write_table
from mammoview.imaging.files import as_paths, read_image
from mammoview.imaging.header import PHANTOM_MAKER
from mammoview.model.arrays import Array
from mammoview.model.errors import FileError
from mammoview.model.spacing import Spacing
from mammoview.phantoms.breast import Anatomy
from mammoview.phantoms.cases import POSITIONS, PlantedMass, make_view
from mammoview.phantoms.film import FILM_PIXEL_MM, Film
from mammoview.phantoms.specks import with_specks
from mammoview.review.demo import demo_folder, made_whole

_DEMO_PAIRS = 6
_PHANTOM_PIXEL_MM = 0.1
_MATRIX_COLUMNS = ("true_xx", "true_xy", "true_x1", "true_yx", "true_yy", "true_y1")
"""The true matrix from film to FFDM, row by row."""


@dataclass(frozen=True)
class _Job:
    where: str
    number: int
    source: Path | None
    """None for a phantom."""
    subject: int


def simulate_pairs(
    folder: Path | str,
    count: int,
    images: Path | str | Sequence[Path | str] = (),
    pixel_mm: float | None = None,
    batch: Batch | None = None,
) -> Outcome:
    """Write the pairs, their true marks and `pairs.csv`, taking `images` in turn or, with none, phantoms."""
    folder = Path(folder).absolute()
    if (folder / "pairs.csv").exists():
        raise FileError(folder, "holds a pairs.csv already; choose another folder")
    make_folder(folder)
    sources = [image.absolute() for image in as_paths(images)]
    jobs = []
    for number in range(count):
        subject = number % len(sources) if sources else number  # Pairs made from one image are of one subject.
        source = sources[subject] if sources else None
        jobs.append(_Job(where=f"pair {number + 1}", number=number, source=source, subject=subject))
    rows = (batch or Batch()).run(partial(_simulate, folder=folder, pixel_mm=pixel_mm), jobs, count, cost=30)
    outcome = Outcome()
    made = list(outcome.good(rows))
    if made:
        write_table(folder / "pairs.csv", ("id", "film", "ffdm", "subject", "marks", *_MATRIX_COLUMNS), made)
    return outcome


def demo_pairs(batch: Batch | None = None) -> Path:
    folder = demo_folder() / "pairs"
    if not folder.exists():
        with made_whole(folder) as draft:
            simulate_pairs(draft, _DEMO_PAIRS, batch=batch).raise_first()
    return folder / "pairs.csv"


def _simulate(job: _Job, folder: Path, pixel_mm: float | None) -> list[Any]:
    """Write one pair's files, and return its row of the table."""
    rng = np.random.default_rng([7, job.number])
    name = f"simulated-{job.number + 1:02}"
    if job.source:
        source = read_image(job.source, 0, Spacing(pixel_mm, pixel_mm) if pixel_mm else None)
        if not source.spacing.known:
            raise FileError(job.source, "its pixel size is unknown; give it with --spacing")
    else:
        side, view = POSITIONS[job.number % len(POSITIONS)]
        anatomy = Anatomy.random(rng)
        masses = [PlantedMass.random(rng)]
        source = make_view(rng, anatomy, side, view, masses, _PHANTOM_PIXEL_MM).image()
    ffdm, specks = with_specks(rng, source)
    film, matrix = Film.random(rng).expose(rng, ffdm)
    _write_tiff(folder / "film" / f"{name}.tif", film, Spacing(FILM_PIXEL_MM, FILM_PIXEL_MM))
    _write_tiff(folder / "ffdm" / f"{name}.tif", ffdm.pixels, ffdm.spacing)
    write_table(folder / "marks" / f"{name}.csv", ("x", "y", "diameter_mm"), specks.tolist())
    return [
        name,
        f"film/{name}.tif",
        f"ffdm/{name}.tif",
        f"subject-{job.subject + 1}",
        f"marks/{name}.csv",
        *matrix.ravel().tolist(),
    ]


def _write_tiff(path: Path, pixels: Array, spacing: Spacing) -> None:
    import tifffile

    with replacing(path) as draft:
        tifffile.imwrite(
            draft, pixels, resolution=tuple(10 / spacing.xy), resolutionunit="CENTIMETER", software=PHANTOM_MAKER
        )
