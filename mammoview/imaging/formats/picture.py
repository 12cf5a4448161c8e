"""PNG, PGM and JPEG."""

from pathlib import Path

import cv2
import imagecodecs
import numpy as np
from PIL import JpegImagePlugin, PngImagePlugin, PpmImagePlugin

from mammoview.imaging.formats.base import Reader, as_codes, one_channel, untagged_header
from mammoview.imaging.grey import Grey
from mammoview.model.arrays import Array
from mammoview.model.errors import MammoviewError


class Png(Reader):
    def __init__(self, path: Path) -> None:
        with PngImagePlugin.PngImageFile(path) as picture:
            self.header = untagged_header(path, picture.height, picture.width, comment=picture.info.get("Comment", ""))

    def read(self, frame: int) -> tuple[Array, Grey]:
        # Pillow would cut 16-bit colour to 8 bits.
        return _plain(imagecodecs.png_decode(self.header.path.read_bytes()))


class Pgm(Reader):
    def __init__(self, path: Path) -> None:
        with PpmImagePlugin.PpmImageFile(path) as picture:
            self.header = untagged_header(path, picture.height, picture.width)

    def read(self, frame: int) -> tuple[Array, Grey]:
        # Pillow would rescale a 12-bit file, in Python.
        pixels = cv2.imdecode(np.fromfile(self.header.path, np.uint8), cv2.IMREAD_UNCHANGED)
        if pixels is None:
            raise MammoviewError("the file is cut off or damaged")
        return _plain(pixels)


class Jpeg(Reader):
    def __init__(self, path: Path) -> None:
        with JpegImagePlugin.JpegImageFile(path) as picture:
            self.header = untagged_header(path, picture.height, picture.width, lossy=True)

    def read(self, frame: int) -> tuple[Array, Grey]:
        # Pillow refuses a cut-off stream, which the other decoders fill with grey.
        with JpegImagePlugin.JpegImageFile(self.header.path) as picture:
            return _plain(np.asarray(picture.convert("L")))


def _plain(pixels: Array) -> tuple[Array, Grey]:
    codes, _ = as_codes(one_channel(pixels))
    return codes, Grey.plain(codes)
