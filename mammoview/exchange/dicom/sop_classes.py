"""Telling a DICOM SEG from an image. Every file that is opened is asked, so this imports nothing that reads a SEG."""

from contextlib import suppress
from pathlib import Path

from pydicom import uid
from pydicom.filereader import read_file_meta_info

_LABEL_MAP_STORAGE = "1.2.840.10008.5.1.4.1.1.66.7"


def is_segmentation(path: Path) -> bool:
    with suppress(Exception):
        return read_file_meta_info(path).MediaStorageSOPClassUID in (uid.SegmentationStorage, _LABEL_MAP_STORAGE)
    return False
