"""CBIS-DDSM: the mass description tables, and the images as they download or as the JPEG copy has them."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from mammoview.exchange.datasets.cbis_layout import TABLE, CbisNames, Name, name_in_tags, series_in_row, series_of
from mammoview.exchange.datasets.cells import whole_number
from mammoview.exchange.datasets.ddsm import PATHOLOGY
from mammoview.exchange.lesion_table import NOT_DOWNLOADED, Record, Skipped, attempt
from mammoview.exchange.tables import Row, read_table
from mammoview.imaging.files import IMAGE_SUFFIXES, ImageFile, files_under
from mammoview.model.errors import MammoviewError
from mammoview.model.labels import Labels
from mammoview.model.spacing import Spacing

_SPACING = Spacing(0.046, 0.046, "approximate: CBIS-DDSM's scanners range from 0.042 to 0.050 mm")
_SHORTEST_FILM = 3_600
"""In pixels, less than a film's 24 cm at the coarsest scanner's 0.05 mm. A smaller picture has been shrunk."""
_DICOM_SUFFIXES = (".dcm", ".dicom", "")


def recognises(files: list[Path]) -> bool:
    return any(TABLE.fullmatch(file.name) for file in files)


def records(files: list[Path]) -> Iterator[Record | Skipped]:
    tables = [file for file in files if TABLE.fullmatch(file.name)]
    rows: list[Row] = []
    for table in tables:
        if table.name.lower().startswith("calc"):
            yield Skipped(str(table), "describes calcifications, not masses", fault=False)
        else:
            rows += read_table(table, ["patient_id", "image_file_path", "pathology"])
    by_name = _files_by_name(_with_jpeg_copy(files, tables), rows)
    for row in rows:
        yield attempt(row.where, _record, row, by_name)


def _with_jpeg_copy(files: list[Path], tables: list[Path]) -> list[Path]:
    """Its images are in jpeg/, beside the csv/ that may be all that the user has named."""
    copies = {table.absolute().parent.with_name("jpeg") for table in tables if table.absolute().parent.name == "csv"}
    if any(file.parent.parent.name == "jpeg" for file in files):
        return files
    return files + [file for folder in sorted(copies) for file in files_under(folder)]


def _files_by_name(files: list[Path], rows: list[Row]) -> dict[Name, list[Path]]:
    by_series: dict[str, Name] = {}
    for row in rows:
        with suppress(MammoviewError):  # It is reported when its record is made.
            by_series.update(series_in_row(row))
    names = CbisNames()
    by_name = defaultdict(list)
    for file in files:
        suffix = file.suffix.lower()
        if suffix not in (*IMAGE_SUFFIXES, ""):
            continue
        name = names.name_in_path(file) or by_series.get(series_of(file))
        if not name and suffix in _DICOM_SUFFIXES:
            with suppress(MammoviewError):
                name = name_in_tags(ImageFile(file))
        if name:
            by_name[name].append(file)
    return by_name


def _record(row: Row, by_name: dict[Name, list[Path]]) -> Record | Skipped:
    folder = row.text("image_file_path").replace("\\", "/").split("/")[0]
    film = Name.parse(folder)
    if not film:
        raise MammoviewError(f"image file path starts with {folder!r}, not a name like Mass-Test_P_00016_LEFT_CC")
    number = whole_number(row, "abnormality_id")
    if not number:
        raise MammoviewError("abnormality id is empty")
    images = by_name.get(film)
    mask_and_crop = by_name.get(replace(film, lesion=number))
    if not images or not mask_and_crop:
        missing = f"{folder}_{number}" if images else folder
        return Skipped(row.where, NOT_DOWNLOADED.format(missing), fault=False)

    image = max(images, key=_quality)
    header = ImageFile(image).header
    is_shrunk = not header.is_dicom and max(header.rows, header.columns) < _SHORTEST_FILM
    diagnosis, proof = PATHOLOGY.get(row.text("pathology").upper(), ("", ""))
    return Record(
        row.where,
        f"{film.patient}_{film.side}_{film.view}_{number}",
        image=image,
        mask=_mask_among(mask_and_crop),
        mask_may_be_scaled=True,
        spacing=None if is_shrunk else _SPACING,
        patient=film.patient,
        mass=f"{film.patient}_{film.side}_{number}",
        side=film.side[0],
        view=film.view,
        labels=Labels(
            diagnosis,
            proof,
            shape=row.value("mass_shape"),
            margin=row.value("mass_margins"),
            birads=whole_number(row, "assessment"),
        ),
        author="CBIS-DDSM",
        origin="corrected",
        modality="film",
        remark="the film has been shrunk, so its pixel size is not known" if is_shrunk else "",
    )


def _quality(path: Path) -> tuple[int, bool]:
    header = ImageFile(path).header
    return header.rows * header.columns, not header.lossy


def _mask_among(files: list[Path]) -> Path:
    """The table often swaps mask and crop, so the pixels decide: a mask has two values, but for JPEG's ringing."""
    for file in sorted(files, key=_quality, reverse=True):
        pixels = ImageFile(file).read().pixels[::5, ::5]
        low = int(pixels.min())
        high = int(pixels.max())
        ringing = (high - low) / 8
        is_between = (pixels > low + ringing) & (pixels < high - ringing)
        if np.mean(is_between) < 0.02:
            return file
    raise MammoviewError(f"none of the files in {files[0].parent} is a mask")
