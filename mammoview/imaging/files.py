"""Opening an image file of any supported format."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from mammoview.imaging.formats.base import Reader
from mammoview.imaging.grey_checks import checked
from mammoview.imaging.header import NotAnImageError
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.provenance import identity_of
from mammoview.model.arrays import Array
from mammoview.model.errors import FileError, blaming
from mammoview.model.spacing import Spacing

cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
IMAGE_SUFFIXES = (".dcm", ".dicom", ".tif", ".tiff", ".png", ".pgm", ".jpg", ".jpeg", ".bmp")
_BMP_HEADER_SIZES = (12, 40, 52, 56, 64, 108, 124)
_DIGITS = re.compile(r"\d+")


class ImageFile:
    """An image whose header has been read. `known` overrides fields of the header, as a lesion table does.

    `content` is held in memory, and `path` is then only its name: the bytes of a DICOM file, or a reader of its own.
    """

    def __init__(self, path: Path | str, content: bytes | Reader | None = None, **known: Any) -> None:
        self.path = Path(path)
        with self._blamed():
            if content is None:
                self.reader = _reader_for(self.path)
            else:
                self.reader = content if isinstance(content, Reader) else _dicom_reader(self.path, content)
        self.header = replace(self.reader.header, **known) if known else self.reader.header
        self._identity = ""

    @property
    def middle_frame(self) -> int:
        return self.header.frames // 2

    def read(self, frame: int = 0) -> Mammogram:
        if not 0 <= frame < self.header.frames:
            raise FileError(self.path, f"there is no frame {frame}; frames run from 0 to {self.header.frames - 1}")
        with self._blamed():
            pixels, grey = self.reader.read(frame)
        header, grey = checked(self.header, pixels, grey)
        return Mammogram(header, frame, pixels, grey, lambda: self._identify(frame, pixels))

    def read_reduced(self, frame: int = 0) -> Mammogram | None:
        """A quick, smaller decode to look at while the full one runs, if the format has one."""
        with self._blamed():
            reduced = self.reader.read_reduced(frame)
        if not reduced:
            return None
        pixels, grey, reduction = reduced
        header, grey = checked(self.header, pixels, grey)
        return Mammogram(header, frame, pixels, grey, str, reduction)

    def verify(self) -> None:
        with self._blamed():
            self.reader.verify()

    def _identify(self, frame: int, pixels: Array) -> str:
        """A volume is known by its middle slice, which is the one that opens first."""
        if not self._identity:
            middle = pixels if frame == self.middle_frame else self.read(self.middle_frame).pixels
            own_hash = pixel_hash(middle, self.header.frames)
            identity = identity_of(own_hash, self.header.comment)
            with self._blamed():
                codes = self.reader.identifying_codes(self.middle_frame) if identity == own_hash else None
            self._identity = identity if codes is None else pixel_hash(codes, self.header.frames)
        return self._identity

    def _blamed(self) -> AbstractContextManager[None]:
        # Decoders fail on damaged files with every kind of exception.
        return blaming(self.path, "cannot be read; it may be cut off or damaged", Exception)


def pixel_hash(pixels: Array, frames: int = 1) -> str:
    digest = hashlib.sha256(f"{frames}x{pixels.shape[0]}x{pixels.shape[1]}".encode())
    digest.update(np.ascontiguousarray(pixels).data)
    return digest.hexdigest()[:32]


def read_image(path: Path | str, frame: int = 0, spacing: Spacing | None = None) -> Mammogram:
    """`spacing` overrides the file's."""
    return (ImageFile(path, spacing=spacing) if spacing else ImageFile(path)).read(frame)


def _reader_for(path: Path) -> Reader:
    """Chosen by content, not by extension. Each reader is imported on first use, to keep the launch short."""
    with blaming(path, "cannot be opened"), path.open("rb") as file:
        start = file.read(132)
    if start[128:] == b"DICM" or start[:2] in (b"\x02\x00", b"\x08\x00"):
        return _dicom_reader(path)
    if start[:4] in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"):
        from mammoview.imaging.formats.tiff import Tiff

        return Tiff(path)
    from mammoview.imaging.formats.picture import Bmp, Jpeg, Pgm, Png

    for magic, reader in ((b"\x89PNG", Png), (b"\xff\xd8\xff", Jpeg), ((b"P2", b"P5", b"P6"), Pgm)):
        if start.startswith(magic):
            return reader(path)
    if start.startswith(b"BM") and int.from_bytes(start[14:18], "little") in _BMP_HEADER_SIZES:
        return Bmp(path)
    raise NotAnImageError("not a DICOM, TIFF, PNG, PGM, JPEG or BMP image" if start else "the file is empty")


def _dicom_reader(path: Path, content: bytes | None = None) -> Reader:
    from mammoview.imaging.formats.dicom import Dicom

    return Dicom(path, content)


def as_paths(given: Path | str | Iterable[Path | str]) -> list[Path]:
    """One path, or several. A string must not be taken letter by letter."""
    return [Path(given)] if isinstance(given, Path | str) else list(map(Path, given))


def files_under(folder: Path) -> Iterator[Path]:
    """Every file that is not hidden, a folder at a time and in the order a person would sort them.

    Linked folders are followed, each once. A link to a folder above this one is not: that would lead to other patients.
    """
    seen = set(folder.resolve().parents)
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = Path(parent).resolve()
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted((name for name in folders if not name.startswith(".")), key=natural_order)
        yield from (Path(parent, name) for name in sorted(names, key=natural_order) if not name.startswith("."))


def file_state(path: Path) -> tuple[int, ...]:
    """What changes when a file is written or replaced, even by a copy that keeps its size and time."""
    with blaming(path, "cannot be opened"):
        status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def natural_order(name: str) -> str:
    return _DIGITS.sub(lambda digits: digits[0].zfill(12), name.lower())
