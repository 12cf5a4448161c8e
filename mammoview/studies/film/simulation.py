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
_TRUTH = tuple(f"true_{row}{column}" for row in "xy" for column in "xy1")


@dataclass(frozen=True)
class _Job:
    where: str
    number: int
    source: Path | None
    subject: int


def simulate_pairs(
    folder: Path | str,
    count: int,
    images: Path | str | Sequence[Path | str] = (),
    pixel_mm: float | None = None,
    batch: Batch | None = None,
) -> Outcome:
    """Write the pairs, their true marks and `pairs.csv`, taking `images` in turn or, with none, phantoms."""
    folder, outcome = Path(folder).absolute(), Outcome()
    if (folder / "pairs.csv").exists():
        raise FileError(folder, "holds a pairs.csv already; choose another folder")
    make_folder(folder)
    sources: list[Path | None] = [image.absolute() for image in as_paths(images)] or [None] * count
    jobs = [_Job(f"pair {n + 1}", n, sources[n % len(sources)], n % len(sources)) for n in range(count)]
    rows = (batch or Batch()).run(partial(_simulate, folder=folder, pixel_mm=pixel_mm), jobs, count, cost=30)
    if made := list(outcome.good(rows)):
        write_table(folder / "pairs.csv", ("id", "film", "ffdm", "subject", "marks", *_TRUTH), made)
    return outcome


def demo_pairs(batch: Batch | None = None) -> Path:
    folder = demo_folder() / "pairs"
    if not folder.exists():
        with made_whole(folder) as draft:
            simulate_pairs(draft, _DEMO_PAIRS, batch=batch).raise_first()
    return folder / "pairs.csv"


def _simulate(job: _Job, folder: Path, pixel_mm: float | None) -> list[Any]:
    rng, name = np.random.default_rng([7, job.number]), f"simulated-{job.number + 1:02}"
    if job.source:
        source = read_image(job.source, 0, Spacing(pixel_mm, pixel_mm) if pixel_mm else None)
        if not source.spacing.known:
            raise FileError(job.source, "its pixel size is unknown; give it with --spacing")
    else:
        source = make_view(rng, Anatomy.random(rng), *POSITIONS[job.number % 4], [PlantedMass.random(rng)], 0.1).image()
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
