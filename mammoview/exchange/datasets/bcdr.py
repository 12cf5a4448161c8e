"""BCDR: tables of outlines, with the images beside them. The set gives no pixel size."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mammoview.exchange.lesion_table import Record, Skipped, attempt
from mammoview.exchange.tables import Row, read_table
from mammoview.model.contour import Contour
from mammoview.model.errors import MammoviewError
from mammoview.model.labels import Labels

_TABLE = re.compile(r"(bcdr.([df])\w*?).outlines\.(csv|xlsx)", re.IGNORECASE)
_POSITIONS = {"1": ("R", "CC"), "2": ("L", "CC"), "3": ("R", "MLO"), "4": ("L", "MLO")}
_DIAGNOSES = {"malign": "malignant", "malignant": "malignant", "benign": "benign"}


def recognises(files: list[Path]) -> bool:
    return any(_TABLE.fullmatch(file.name) for file in files)


def records(files: list[Path]) -> Iterator[Record | Skipped]:
    for table in files:
        if match := _TABLE.fullmatch(table.name):
            for row in read_table(table, ["segmentation_id", "lw_x_points", "lw_y_points"]):
                yield attempt(row.where, _record, row, match[1].lower(), match[2].lower() == "f")


def _record(row: Row, name: str, film: bool) -> Record | Skipped:
    if row.text("mammography_nodule") != "1":
        return Skipped(row.where, "is not a mass", fault=False)
    try:
        points = np.column_stack([np.array(row.text(f"lw_{axis}_points").split(), float) for axis in "xy"])
    except ValueError as error:
        raise MammoviewError("lw_x_points and lw_y_points are not two lists of numbers of one length") from error
    image = row.file("image_filename")
    side, view = _POSITIONS.get(row.text("image_view"), ("", ""))
    diagnosis = _DIAGNOSES.get(row.text("classification").lower(), "")
    found = image is not None and image.is_file()
    return Record(
        row.where,
        f"{name}_{row.text('segmentation_id')}",
        image=image if found else None,
        outline=Contour(points),
        patient=row.text("patient_id"),
        issuer=name,  # Each of BCDR's sets numbers its patients from 1.
        mass=f"{name}_{row.text('study_id')}_{row.text('lesion_id')}",
        side=side,
        view=view,
        labels=Labels(diagnosis, "biopsy" if diagnosis else ""),
        author="BCDR",
        origin="drawn",
        modality="film" if film else "digital",
        remark="" if found else "its image is not in the folder, so only the shape was added",
    )
