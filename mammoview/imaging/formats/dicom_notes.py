"""What a DICOM file holds beside its pixels that is not shown, in words for the reader."""

from collections.abc import Iterator

from pydicom import Dataset

from mammoview.imaging.formats.dicom_grey import has_unreadable_table
from mammoview.imaging.formats.dicom_tags import text, values

_HOLOGIC_GROUP = 0x7E01
_HOLOGIC_SLICES = (0x10, 0x11)
_OVERLAY_GROUPS = range(0x6000, 0x6020, 2)
_OVERLAY_ROWS = 0x0010


def notes_on(dataset: Dataset) -> Iterator[str]:
    if has_hologic_slices(dataset):
        yield "Its tomosynthesis slices are in Hologic's own format, and cannot be read"
    if _has_overlay(dataset):
        yield "Its overlay is not shown"
    if text(dataset, "ShutterShape"):
        yield "Its display shutter is not applied"
    if values(dataset, "PresentationLUTSequence"):
        yield "Its Presentation LUT is not applied"
    if has_unreadable_table(dataset):
        yield "One of its grey tables cannot be read"
    if text(dataset, "ConcatenationUID"):
        yield "Its other slices are in other files"


def _has_overlay(dataset: Dataset) -> bool:
    return any((group, _OVERLAY_ROWS) in dataset for group in _OVERLAY_GROUPS)


def has_hologic_slices(dataset: Dataset) -> bool:
    try:
        block = dataset.private_block(_HOLOGIC_GROUP, "HOLOGIC, Inc.")
    except KeyError:
        return False
    return any(element in block for element in _HOLOGIC_SLICES)
