"""INbreast: an OsiriX file of regions for each image. Its BI-RADS category is an opinion, so there is no diagnosis."""

import plistlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mammoview.exchange.lesion_table import NOT_DOWNLOADED, Record, Skipped, attempt
from mammoview.exchange.tables import read_table
from mammoview.imaging.files import IMAGE_SUFFIXES
from mammoview.model.arrays import Array
from mammoview.model.contour import Box, Contour
from mammoview.model.errors import FileError, blaming
from mammoview.model.labels import Labels
from mammoview.model.spacing import Spacing

SPACING = Spacing(0.07, 0.07, "INbreast")
_IMAGE = re.compile(r"(\d{8})_([0-9a-f]{16})_MG_([LR])_([A-Z]+)")
_REGIONS = re.compile(r"\d{8}\.xml")
_ELLIPSE = 9


@dataclass(frozen=True, eq=False)
class Roi:
    name: str
    points: Array


def recognises(files: list[Path]) -> bool:
    return any(_REGIONS.fullmatch(file.name) for file in files)


def read_rois(path: Path) -> list[Roi]:
    with blaming(path, "is not an OsiriX region file", Exception):
        images = plistlib.loads(path.read_bytes())["Images"]
        return [_roi(described) for image in images for described in image["ROIs"]]


def _roi(described: dict[str, Any]) -> Roi:
    points = np.array([point.strip("() ").split(",") for point in described["Point_px"]], float).reshape(-1, 2)
    if described["Type"] == _ELLIPSE and 2 <= len(points) <= 4:  # Only its extent is given.
        box = Box.around(points)
        angles = np.linspace(0, 2 * np.pi, 72, endpoint=False)
        points = box.centre + box.size / 2 * np.column_stack([np.cos(angles), np.sin(angles)])
    return Roi(described["Name"].strip().lower(), points)


def records(files: list[Path]) -> Iterator[Record | Skipped]:
    images = {
        file.name[:8]: file for file in files if _IMAGE.match(file.name) and file.suffix.lower() in IMAGE_SUFFIXES
    }
    described = {
        row.text("file_name").split(".")[0]: (row.value("bi_rads").upper(), row.value("acquisition_date"))
        for file in files
        if file.name.lower() in ("inbreast.csv", "inbreast.xlsx")
        for row in read_table(file, ["file_name", "bi_rads"])
    }
    for file in (file for file in files if _REGIONS.fullmatch(file.name)):
        try:
            masses = [roi for roi in read_rois(file) if roi.name == "mass"]
        except FileError as error:
            yield Skipped(str(file), error.cause)
            continue
        if not masses:
            yield Skipped(str(file), "marks no mass", fault=False)
        elif file.stem not in images:
            yield Skipped(str(file), NOT_DOWNLOADED.format(file.stem), fault=False)
        else:
            birads, date = described.get(file.stem, ("", ""))
            for index in range(len(masses)):
                where = f"{file}, mass {index + 1}"
                yield attempt(where, _record, where, images[file.stem], masses, index, birads, date)


def _record(where: str, image: Path, masses: list[Roi], index: int, birads: str, date: str) -> Record:
    name, patient, _, side, view = image.stem.split("_")[:5]
    return Record(
        where,
        f"{name}_{index + 1}",
        image=image,
        outline=Contour(masses[index].points),
        spacing=SPACING,
        patient=patient,
        # The set does not pair its views, but a breast's only mass is the same in both.
        mass=f"{patient}_{side}_{date}" if len(masses) == 1 else "",
        side=side,
        view="MLO" if view == "ML" else view,  # The file names write ML for MLO.
        labels=Labels(birads=birads),
        author="INbreast",
        origin="drawn",
        modality="digital",
    )
