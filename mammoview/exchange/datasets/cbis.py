"""CBIS-DDSM: the mass description tables, and the DICOM folders as they download."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mammoview.exchange.datasets.ddsm import PATHOLOGY
from mammoview.exchange.lesion_table import NOT_DOWNLOADED, Record, Skipped, attempt
from mammoview.exchange.tables import Row, read_table
from mammoview.imaging.files import ImageFile
from mammoview.model.errors import MammoviewError
from mammoview.model.labels import Labels
from mammoview.model.spacing import Spacing

_TABLE = re.compile(r"(mass|calc)[-_ ]case[-_ ]description.*\.(csv|xlsx)", re.IGNORECASE)
_FOLDER = re.compile(r"Mass-(Test|Training)_P_\d+_(LEFT|RIGHT)_(CC|MLO)(_\d+)?")
_SPACING = Spacing(0.046, 0.046, "approximate: CBIS-DDSM's scanners range from 0.042 to 0.050 mm")


def recognises(files: list[Path]) -> bool:
    return any(_TABLE.fullmatch(file.name) for file in files)


def records(files: list[Path]) -> Iterator[Record | Skipped]:
    # Only the first folder of a path in the table is what the download has.
    by_folder = defaultdict(list)
    for file in files:
        folder = next((part for part in reversed(file.parent.parts) if _FOLDER.fullmatch(part)), None)
        if folder and file.suffix.lower() in (".dcm", ".png", ".tif", ""):
            by_folder[folder].append(file)
    for table in (file for file in files if _TABLE.fullmatch(file.name)):
        if table.name.lower().startswith("calc"):
            yield Skipped(str(table), "describes calcifications, not masses", fault=False)
            continue
        for row in read_table(table, ["patient_id", "image_file_path", "pathology"]):
            yield attempt(row.where, _record, row, by_folder)


def _record(row: Row, by_folder: dict[str, list[Path]]) -> Record | Skipped:
    folder = row.text("image_file_path").split("/")[0]
    number = row.text("abnormality_id")
    images = by_folder.get(folder)
    mask_and_crop = by_folder.get(f"{folder}_{number}")
    if not images or not mask_and_crop:
        missing = f"{folder}_{number}" if images else folder
        return Skipped(row.where, NOT_DOWNLOADED.format(missing), fault=False)
    patient = row.text("patient_id")
    side = row.text("left_or_right_breast").upper()
    view = row.text("image_view")
    diagnosis, proof = PATHOLOGY.get(row.text("pathology").upper(), ("", ""))
    return Record(
        row.where,
        f"{patient}_{side}_{view}_{number}",
        image=max(images, key=_pixel_count),
        mask=_mask_among(mask_and_crop),
        mask_may_be_scaled=True,
        spacing=_SPACING,
        patient=patient,
        mass=f"{patient}_{side}_{number}",
        side=side[:1],
        view=view,
        labels=Labels(
            diagnosis,
            proof,
            shape=row.value("mass_shape"),
            margin=row.value("mass_margins"),
            birads=row.value("assessment"),
        ),
        author="CBIS-DDSM",
        origin="corrected",
        modality="film",
    )


def _pixel_count(path: Path) -> int:
    header = ImageFile(path).header
    return header.rows * header.columns


def _mask_among(files: list[Path]) -> Path:
    """The table often swaps mask and crop, so the pixels decide: a mask has two values."""
    for file in sorted(files, key=_pixel_count, reverse=True):
        pixels = ImageFile(file).read().pixels[::5, ::5]
        if np.isin(pixels, (pixels.min(), pixels.max())).all():
            return file
    raise MammoviewError(f"none of the files in {files[0].parent} is a mask")
