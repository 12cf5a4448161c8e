"""The public data that accuracy is measured on."""

import sys
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.scoring import Figure, data_folder
from mammoview.exchange.lesion_table import Record
from mammoview.exchange.sources import read_source
from mammoview.library.importing import add_source
from mammoview.model.arrays import Array
from mammoview.stats.intervals import Estimate, mean_of
from training.detailed_films import write_detailed_films
from training.films import masked_patients, records_of

DATA = data_folder() or sys.exit("set MAMMOVIEW_DATA to the folder of public data")


def estimate(
    name: str, found: Estimate, at_least: float | None = None, note: str = "", *, at_most: float | None = None
) -> Figure:
    return Figure(name, found.value, "", at_least, at_most, f"{found.low:.3f} to {found.high:.3f}  {note}")


def mean_over(records: list[Record], values: list[float] | Array) -> Estimate:
    return mean_of(np.array(values, float), patients_of(records))


def patients_of(records: list[Record]) -> Array:
    return np.array([record.patient for record in records])


def masked(name: str) -> list[Record]:
    rows = read_source(DATA / name) if name == "inbreast" else records_of(DATA / name / "lesions.csv")
    return [row for row in rows if isinstance(row, Record) and (row.mask or row.outline)]


@cache
def detailed_table(scratch: Path) -> Path:
    return write_detailed_films(DATA, scratch / "detailed")


@cache
def film_library(scratch: Path) -> Path:
    add_source(scratch / "cbis.mvlib", detailed_table(scratch), "box")
    return scratch / "cbis.mvlib"


def unseen_detailed(scratch: Path) -> list[Record]:
    """The masses at full detail whose patients the contour network never saw either."""
    held_out = masked_patients(DATA)
    return [record for record in records_of(detailed_table(scratch)) if record.patient in held_out]
