"""PNG, PGM, JPEG and BMP."""

import io
from pathlib import Path
from typing import Any

import cv2
import imagecodecs
import numpy as np
from PIL import BmpImagePlugin, Image, JpegImagePlugin, PngImagePlugin, PpmImagePlugin

from mammoview.imaging.formats import jpeg
from mammoview.imaging.formats.base import Reader, untagged_header
from mammoview.imaging.formats.samples import as_codes, one_channel
from mammoview.imaging.grey import Grey
from mammoview.imaging.header import Header, check_bytes, check_size
from mammoview.imaging.turns import EXIF_ORIENTATION, Turn
from mammoview.model.arrays import Array
from mammoview.model.errors import MammoviewError
from mammoview.model.spacing import Spacing

_PNG_DEPTH_AT = 24


class Png(Reader):
    def __init__(self, path: Path) -> None:
        with path.open("rb") as file, PngImagePlugin.PngImageFile(file) as picture:
            notes = ("Only the first frame of this PNG is shown",) if picture.is_animated else ()
            self.header = _header(path, picture, comment=picture.info.get("Comment", ""), notes=notes)
            file.seek(_PNG_DEPTH_AT)
            sample_bytes = 2 if file.read(1) == b"\x10" else 1
            channels = 3 if picture.mode == "P" else len(picture.getbands())
            has_added_alpha = "transparency" in picture.info
            check_bytes(picture.height * picture.width * (channels + has_added_alpha) * sample_bytes)

    def read(self, frame: int) -> tuple[Array, Grey]:
        # Pillow would cut 16-bit colour to 8 bits.
        return _plain(imagecodecs.png_decode(self.header.path.read_bytes()))


class Pgm(Reader):
    def __init__(self, path: Path) -> None:
        with PpmImagePlugin.PpmImageFile(path) as picture:
            self.header = _header(path, picture)

    def read(self, frame: int) -> tuple[Array, Grey]:
        # Pillow would rescale a 12-bit file, in Python.
        return _read_by_opencv(self.header.path)


class Bmp(Reader):
    def __init__(self, path: Path) -> None:
        with BmpImagePlugin.BmpImageFile(path) as picture:
            self.header = _header(path, picture)
            check_bytes(picture.height * picture.width * 4)

    def read(self, frame: int) -> tuple[Array, Grey]:
        # Pillow would expand a run-length encoded file in Python.
        return _read_by_opencv(self.header.path)


class Jpeg(Reader):
    def __init__(self, path: Path) -> None:
        with JpegImagePlugin.JpegImageFile(path) as picture:
            self.header = _header(path, picture, lossy=True)
            check_bytes(picture.height * picture.width * (2 if picture.mode == "L" else 6))  # With the decoder's own.

    def read(self, frame: int) -> tuple[Array, Grey]:
        data = self.header.path.read_bytes()
        # Pillow refuses a stream with no end marker, which the other decoders fill with grey.
        with JpegImagePlugin.JpegImageFile(io.BytesIO(data)) as picture:
            pixels = np.asarray(picture.convert("L"))
        jpeg.check_is_whole(data, pixels, precision=8)
        return _plain(pixels)


def _header(path: Path, picture: Image.Image, **known: Any) -> Header:
    """The resolution of such a picture is an editor's, so it gives only the shape of a pixel."""
    check_size(picture.height, picture.width)
    info = picture.info
    across, down = map(float, info.get("jfif_density") or info.get("aspect") or info.get("dpi") or (1, 1))
    spacing = Spacing.estimated(picture.height, picture.width, across / down if down else 1)
    return untagged_header(path, picture.height, picture.width, spacing, turn=_turn(picture), **known)


def _turn(picture: Image.Image) -> Turn:
    exif = Image.Exif()  # A PNG's own getexif would decode the pixels.
    try:
        exif.load(picture.info.get("exif", b""))
        return Turn.of_exif(exif.get(EXIF_ORIENTATION))
    except Exception:  # Other programs pass over damaged EXIF too.
        return Turn()


def _read_by_opencv(path: Path) -> tuple[Array, Grey]:
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise MammoviewError("the file is cut off or damaged")
    return _plain(pixels)


def _plain(pixels: Array) -> tuple[Array, Grey]:
    codes, _ = as_codes(one_channel(pixels))
    return codes, Grey.plain(codes)
