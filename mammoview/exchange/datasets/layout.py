"""What the sets share: the files around an image, and what its name says of it."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mammoview.imaging.files import IMAGE_SUFFIXES

TABLE_SUFFIX = r"\.(?:csv|tsv|xlsx|xls)"
_VOLUME_SUFFIXES = (".nrrd", ".nhdr", ".nii", ".nii.gz")
_MASK_NAME = re.compile(r"(?<![a-z])masks?(?![a-z])|[-_. ](seg|segmentation|gt|labels?)[-_ ]?\d*$", re.IGNORECASE)
_MASK_FOLDER = re.compile(r"(.*[-_ ])?(masks?|segmentations?)", re.IGNORECASE)


@dataclass(frozen=True)
class SetImage:
    """An image of a public set, as its name places it."""

    patient: str
    """The id that the set's importer gives her."""
    side: str
    view: str
    modality: str
    issuer: str = ""
    study: str = ""
    """Tells her studies apart, in sets that have several."""
    more: dict[str, Any] = field(default_factory=dict)
    """Other fields of the header."""
    is_view: bool = True
    """False for a mask or a crop."""


class Folders:
    """Lists each folder once, however many images ask for the tables near them."""

    def __init__(self) -> None:
        self._found: dict[tuple[Path, re.Pattern[str]], list[Path]] = {}

    def files_in(self, folder: Path, name: re.Pattern[str]) -> list[Path]:
        if (folder, name) not in self._found:
            self._found[folder, name] = files_named(folder, name)
        return self._found[folder, name]


def files_named(folder: Path, name: re.Pattern[str]) -> list[Path]:
    """None, if there is no such folder or it cannot be listed."""
    with suppress(OSError):
        return sorted(file for file in folder.iterdir() if name.fullmatch(file.name))
    return []


def is_mask_volume(path: Path) -> bool:
    return path.name.lower().endswith(_VOLUME_SUFFIXES)


def has_mask_name(path: Path) -> bool:
    return bool(_MASK_NAME.search(path.stem))


def is_in_mask_folder(path: Path) -> bool:
    return bool(_MASK_FOLDER.fullmatch(folder_name(path)))


def folder_name(path: Path) -> str:
    """`path.parent.name`, without the cost of making a path for each of thousands of files."""
    parts = path.parts
    return parts[-2] if len(parts) > 1 else ""


def images_among(files: list[Path]) -> list[Path]:
    """Without the masks that converters write beside them. Of two with one name, the better copy comes last."""
    images = [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES and not has_mask_name(file)]
    images = [file for file in images if not is_in_mask_folder(file)]
    return sorted(images, key=lambda file: -IMAGE_SUFFIXES.index(file.suffix.lower()))
