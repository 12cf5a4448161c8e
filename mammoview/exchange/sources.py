"""Anything that lesions can be imported from."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mammoview.exchange.datasets import NAMES, SETS, cmmd, is_a_sets_table
from mammoview.exchange.lesion_table import Record, Skipped, read_lesion_table, table_key
from mammoview.exchange.masks.slicer import is_slicer_segmentation, slicer_records
from mammoview.exchange.other_tools import TOOL_SUFFIXES
from mammoview.exchange.outline_spool import spooled
from mammoview.exchange.tables import SUFFIXES
from mammoview.imaging.files import files_under
from mammoview.model.errors import FileError, NoLesionsError, blaming


def read_source(source: Path) -> list[Record | Skipped]:
    """A lesion table, a DICOM SEG, another tool's annotations, or a folder that holds these or a public set."""
    return _of_one_table(_read(source), source)


def describes_lesions(path: Path) -> bool:
    """Whether a file that is opened in the window is one for `read_source`, and no image."""
    return path.suffix.lower() in (*SUFFIXES, *TOOL_SUFFIXES) or is_slicer_segmentation(path)


def is_a_seg(path: Path) -> bool:
    if path.suffix.lower() != ".dcm":
        return False
    from mammoview.exchange.dicom.sop_classes import is_segmentation

    return is_segmentation(path)


def is_lesion_table(path: Path) -> bool:
    """Other tools and the public sets write CSV too."""
    from mammoview.exchange.other_tools import reading

    return path.suffix.lower() in SUFFIXES and not is_a_sets_table(path) and not reading.is_tool_file(path)


def read_drawn(folder: Path, files: Sequence[Path]) -> list[Record | Skipped]:
    """What other tools have drawn on a folder's images, by those of its `files`."""
    from mammoview.exchange.other_tools import reading

    rows = reading.read_files(files)
    for path in filter(is_slicer_segmentation, files):
        try:
            rows += slicer_records(path)
        except FileError as error:
            rows.append(Skipped(str(error.path), error.cause))
    return _of_one_table(rows, folder)


def _of_one_table(rows: list[Record | Skipped], source: Path) -> list[Record | Skipped]:
    table = table_key(source)
    return [replace(row.absolute(), table=row.table or table) if isinstance(row, Record) else row for row in rows]


def _read(source: Path) -> list[Record | Skipped]:
    from mammoview.exchange.other_tools import reading

    if source.is_dir():
        return _read_folder(source)
    if source.suffix.lower() == ".dcm":
        if rows := _segmentations([source], list(files_under(source.parent))):
            return rows
        raise FileError(source, "is not a DICOM SEG, or has no segments")
    if is_slicer_segmentation(source):
        return list(slicer_records(source))
    if source.suffix.lower() == ".zip":
        raise FileError(source, "is a zip archive; unpack it, and give its folder")
    if cmmd.is_table(source):
        raise FileError(source, cmmd.NO_OUTLINES)
    if is_a_sets_table(source):
        others = [file for file in files_under(source.parent) if file.suffix.lower() not in SUFFIXES]
        return _read_sets(source, [source, *others])
    if reading.is_tool_file(source):
        return reading.read_file(source)
    return spooled(read_lesion_table(source))


def _read_folder(folder: Path) -> list[Record | Skipped]:
    from mammoview.exchange.other_tools import reading

    files = list(files_under(folder))
    if rows := _read_sets(folder, files):
        return rows
    if table := next((file for file in files if file.parent == folder and file.name.lower() == "lesions.csv"), None):
        return spooled(read_lesion_table(table))
    if rows := _segmentations(files, files):
        return rows
    if rows := read_drawn(folder, files):
        return rows
    if cmmd.is_in(files):
        raise FileError(folder, cmmd.NO_OUTLINES)
    cause = f"holds no {NAMES} descriptions, lesions.csv or DICOM SEG, and no {reading.NAMES} shapes"
    raise NoLesionsError(folder, cause)


def _read_sets(source: Path, files: list[Path]) -> list[Record | Skipped]:
    with blaming(source, "cannot be read"):
        rows = [row for module in SETS if module.recognises(files) for row in module.records(files)]
    if rows and all(isinstance(row, Skipped) and not row.fault for row in rows):
        raise FileError(source, f"none of its {len(rows)} rows can be added; the first: {rows[0]}")
    return rows


def _segmentations(candidates: list[Path], beside: list[Path]) -> list[Record | Skipped]:
    from mammoview.exchange.dicom.segmentation import segmentation_records

    return list(segmentation_records(candidates, beside))
