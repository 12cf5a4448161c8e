"""The real images that the contour network learns from, with the boxes of their masses."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mammoview.exchange.lesion_table import Record, read_lesion_table
from mammoview.exchange.tables import Row, read_table
from mammoview.features.likeness_planes import NETWORKS
from mammoview.imaging.files import ImageFile, read_image
from mammoview.imaging.masks import trace
from mammoview.imaging.tissue import Tissue
from mammoview.model.arrays import Array
from mammoview.model.contour import Box
from mammoview.model.spacing import Spacing


@dataclass(frozen=True)
class Film:
    patient: str
    view: str
    tissue: Tissue
    boxes: list[Box]
    """Round the published outline of each mass."""
    digital: bool = False


def records_of(table: Path) -> list[Record]:
    return [row for row in read_lesion_table(table) if isinstance(row, Record)]


def masked_patients(data: Path) -> set[str]:
    """Those of CBIS-DDSM with a published mask. The contour network never sees them, so they are a fair test."""
    return {record.patient for record in records_of(data / "cbis" / "lesions.csv") if record.mask}


def likeness_fold(patient: str) -> int:
    """Which likeness network is trained without this patient."""
    return zlib.crc32(patient.encode()) % NETWORKS


def masses_by_film(data: Path) -> dict[Path, list[Row]]:
    by_film = defaultdict(list)
    for row in read_table(data / "cbis_fine" / "masses.csv", ["film"]):
        by_film[row.file("film")].append(row)
    return by_film


def box_corners(mass: Row) -> Array:
    """In the scanner's pixels."""
    return np.reshape([mass.number(key) for key in ("x0", "y0", "x1", "y1")], (2, 2))


def cbis_films(data: Path) -> Iterator[Film]:
    """The reduced films. Films with full-detail crops laid in would give each mass away by the crop's edge."""
    for path, rows in masses_by_film(data).items():
        first = rows[0]
        header = ImageFile(path).header
        scanned = np.array([first.number("film_columns"), first.number("film_rows")])
        reduction = scanned / (header.columns, header.rows)
        column_mm, row_mm = first.number("pixel_mm") * reduction
        boxes = [Box.around((box_corners(row) + 0.5) / reduction - 0.5) for row in rows]
        tissue = read_image(path, 0, Spacing(row_mm, column_mm)).tissue
        yield Film(first.text("patient"), first.text("view"), tissue, boxes)


def cdd_films(data: Path) -> Iterator[Film]:
    for record in records_of(data / "cdd" / "lesions.csv"):
        outline = trace(read_image(record.mask).pixels > 0)
        yield Film(record.patient, record.view, record.open().read().tissue, [outline.box], digital=True)
