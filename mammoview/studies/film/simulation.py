"""Simulated pairs, from phantoms or from real digital mammograms. Their files say that they are simulated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mammoview.batch.outcome import Outcome
from mammoview.batch.running import Batch
from mammoview.exchange.outputs import make_folder, replacing
from mammoview.exchange.tables import write_table
from mammoview.imaging import affine
from mammoview.imaging.displacement import Displacement, Lattice
from mammoview.imaging.files import as_paths, read_image
from mammoview.imaging.header import PHANTOM_MAKER
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.arrays import Array
from mammoview.model.errors import FileError, MammoviewError
from mammoview.model.spacing import Spacing
from mammoview.phantoms.breast import Anatomy
from mammoview.phantoms.cases import POSITIONS, PlantedMass, make_view
from mammoview.phantoms.film import FILM_PIXEL_MM, Film
from mammoview.phantoms.specks import with_specks
from mammoview.phantoms.warps import WARPS, random_warp
from mammoview.review.demo import demo_folder, made_whole

_DEMO_PAIRS = 6
_PHANTOM_PIXEL_MM = 0.1
_MATRIX_COLUMNS = ("true_xx", "true_xy", "true_x1", "true_yx", "true_yy", "true_y1")
"""The true matrix from film to FFDM, row by row."""
_LARGEST_WARP_MM = 15.0
_TRUTH_STEP_MM = 2.0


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
    *,
    warp_mm: float = 0.0,
) -> Outcome:
    """Write the pairs, their true marks and `pairs.csv`, taking `images` in turn or, with none, phantoms.

    With `warp_mm`, each film is also warped smoothly by up to that much, as by another compression.
    """
    if not 0 <= warp_mm <= _LARGEST_WARP_MM:
        raise MammoviewError(f"the warp must be from 0 to {_LARGEST_WARP_MM:g} mm")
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
    work = partial(_simulate, folder=folder, pixel_mm=pixel_mm, warp_mm=warp_mm)
    rows = (batch or Batch()).run(work, jobs, count, cost=30)
    outcome = Outcome()
    made = list(outcome.good(rows))
    if made:
        truth_columns = ("warp", "truth") if warp_mm else _MATRIX_COLUMNS
        write_table(folder / "pairs.csv", ("id", "film", "ffdm", "subject", "marks", *truth_columns), made)
    return outcome


def demo_pairs(batch: Batch | None = None) -> Path:
    folder = demo_folder() / "pairs"
    if not folder.exists():
        with made_whole(folder) as draft:
            simulate_pairs(draft, _DEMO_PAIRS, batch=batch).raise_first()
    return folder / "pairs.csv"


def _simulate(job: _Job, folder: Path, pixel_mm: float | None, warp_mm: float) -> list[Any]:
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
    kind = list(WARPS)[job.number % len(WARPS)]
    warp = random_warp(rng, ffdm, kind, warp_mm) if warp_mm else None
    film, matrix = replace(Film.random(rng), warp=warp).expose(rng, ffdm)
    _write_tiff(folder / "film" / f"{name}.tif", film, Spacing(FILM_PIXEL_MM, FILM_PIXEL_MM))
    _write_tiff(folder / "ffdm" / f"{name}.tif", ffdm.pixels, ffdm.spacing)
    write_table(folder / "marks" / f"{name}.csv", ("x", "y", "diameter_mm"), specks.tolist())
    row = [name, f"film/{name}.tif", f"ffdm/{name}.tif", f"subject-{job.subject + 1}", f"marks/{name}.csv"]
    if not warp:
        return [*row, *matrix.ravel().tolist()]
    truth = _true_grid(film, ffdm, matrix, warp)
    write_table(folder / "truth" / f"{name}.csv", ("film_x", "film_y", "ffdm_x", "ffdm_y"), truth.tolist())
    return [*row, kind, f"truth/{name}.csv"]


def _true_grid(film: Array, ffdm: Mammogram, matrix: Array, warp: Displacement) -> Array:
    """Evenly spaced film pixels, each with the place on the FFDM that it shows, over the breast and a rim."""
    step = round(_TRUTH_STEP_MM / FILM_PIXEL_MM)
    on_film = np.mgrid[: film.shape[1] : step, : film.shape[0] : step].reshape(2, -1).T
    on_ffdm = warp.moved(affine.apply(matrix, on_film))
    shows_breast = Lattice.of_overview(ffdm.tissue).holds(ffdm.breast.surroundings, on_ffdm)
    return np.hstack([on_film, on_ffdm.round(3)])[shows_breast]


def _write_tiff(path: Path, pixels: Array, spacing: Spacing) -> None:
    import tifffile

    with replacing(path) as draft:
        tifffile.imwrite(
            draft, pixels, resolution=tuple(10 / spacing.xy), resolutionunit="CENTIMETER", software=PHANTOM_MAKER
        )
