"""Microscopy fields: from a table, or from folders named by disease, subtype and slide."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError

from mammoview.exchange.lesion_table import Skipped
from mammoview.exchange.tables import Row, read_table
from mammoview.imaging.files import IMAGE_SUFFIXES, files_under
from mammoview.imaging.header import check_size
from mammoview.model.arrays import Array
from mammoview.model.errors import FileError, MammoviewError, blaming

SMALLEST_SIDE = 48
SUFFIXES = tuple(suffix for suffix in (*IMAGE_SUFFIXES, ".bmp") if suffix not in (".dcm", ".dicom"))


@dataclass(frozen=True)
class FieldRecord:
    where: str
    image: Path
    disease: str = ""
    subtype: str = ""
    slide: str = ""
    patient: str = ""


def read_field_source(source: Path) -> list[FieldRecord | Skipped]:
    source = source.absolute()
    if source.is_dir():
        rows = [_from_path(path, source) for path in files_under(source) if path.suffix.lower() in SUFFIXES]
    else:
        rows = [_from_row(row) for row in read_table(source, ["image", "disease"])]
    if not rows:
        raise FileError(source, "holds no fields")
    return rows


def read_colour(path: Path) -> Array:
    """8-bit RGB."""
    with blaming(path, "cannot be opened", Exception):
        try:
            opened = Image.open(path)
        except UnidentifiedImageError as error:
            raise MammoviewError("is no microscopy field: those are PNG, JPEG, TIFF or BMP") from error
    with blaming(path, "cannot be read as a picture; it may be cut off or damaged", Exception), opened as picture:
        check_size(picture.height, picture.width)
        if min(picture.size) < SMALLEST_SIDE or max(picture.size) > 6 * min(picture.size):
            raise MammoviewError(
                f"a field needs at least {SMALLEST_SIDE} pixels a side, and may be at most six times as long as "
                "it is wide"
            )
        if picture.mode.startswith(("I", "F")):  # Converting deep grey would clip it to white.
            grey = cv2.normalize(np.asarray(picture, np.float32), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
            return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
        return np.asarray(picture.convert("RGB"))


def _from_path(path: Path, root: Path) -> FieldRecord | Skipped:
    folders = path.relative_to(root).parts[:-1]
    if not folders:
        return Skipped(str(path), "is not in a folder named for its disease")
    labels = dict(zip(("disease", "subtype", "slide"), folders))  # A field may lie less deep, or deeper.
    return FieldRecord(where=str(path), image=path, **labels)


def _from_row(row: Row) -> FieldRecord | Skipped:
    try:
        image = row.file("image")
        if not image:
            raise MammoviewError("image is empty")
        if not row.keyword("disease"):
            raise MammoviewError("disease is empty")
        return FieldRecord(
            where=row.where,
            image=image,
            disease=row.keyword("disease").lower(),
            subtype=row.value("subtype"),
            slide=row.value("slide"),
            patient=row.value("patient"),
        )
    except MammoviewError as error:
        return Skipped(row.where, str(error))
