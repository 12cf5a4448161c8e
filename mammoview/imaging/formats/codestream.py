"""Compressed DICOM frames. The bytes decide the codec, since transfer syntaxes are sometimes wrong."""

import io
import os
import struct

import imagecodecs
import numpy as np
from PIL import Jpeg2KImagePlugin
from pydicom.pixels.utils import get_j2k_parameters

from mammoview.model.arrays import Array
from mammoview.model.errors import MammoviewError

_J2K_START = b"\xff\x4f\xff\x51"
_END = b"\xff\xd9"
_JPEG_LS = 0xF7
_FRAME_MARKERS = {0xC0, 0xC1, 0xC2, 0xC3, 0xC9, 0xCA, 0xCB, _JPEG_LS}
_WORTH_REDUCING = 1_000_000


def check(data: bytes, shape: tuple[int, int]) -> None:
    """Refuse a stream that decoders would pad with zeros, or that is not the size the header gave."""
    if data.startswith(b"\xff\xd8"):
        _, size = _jpeg_frame(data)
    elif _is_j2k(data):
        width, height, left, top = struct.unpack_from(">4I", data, data.index(_J2K_START) + 8)
        size = height - top, width - left
    else:
        return
    if _END not in data.rstrip(b"\0")[-64:]:
        raise MammoviewError("the compressed pixel data are cut off")
    if size != shape:
        raise MammoviewError(f"Rows and Columns say {shape}, but the compressed pixel data say {size}")


def decode(data: bytes, shape: tuple[int, int], dtype: np.dtype) -> Array:
    if data.startswith(b"\xff\xd8"):
        return imagecodecs.jpegls_decode(data) if _jpeg_frame(data)[0] == _JPEG_LS else imagecodecs.jpeg8_decode(data)
    if _is_j2k(data):
        return imagecodecs.jpeg2k_decode(data, numthreads=os.cpu_count())
    segments, first_offset = struct.unpack_from("<2I", data)
    if not 1 <= segments <= 15 or first_offset != 64:
        raise MammoviewError("Pixel Data are compressed in an unknown way")
    planes = np.frombuffer(imagecodecs.dicomrle_decode(data, dtype), dtype)
    return np.moveaxis(planes.reshape(-1, *shape), 0, -1)


def decode_reduced(data: bytes, shape: tuple[int, int]) -> tuple[Array, int] | None:
    """A quarter or a half of an unsigned JPEG 2000 frame's resolution, and that factor."""
    if not _is_j2k(data) or shape[0] * shape[1] < _WORTH_REDUCING:
        return None
    stream = data[data.index(_J2K_START) :]
    parameters = get_j2k_parameters(stream)
    picture = Jpeg2KImagePlugin.Jpeg2KImageFile(io.BytesIO(stream))
    if parameters["is_signed"] or picture.mode not in ("L", "I;16"):
        return None
    # Pillow rounds the reduced size where the codec rounds up, and fails if the two differ.
    halvings = 1 if 1 in (shape[0] % 4, shape[1] % 4) else 2
    picture.reduce = halvings
    try:
        picture.load()
    except OSError:  # Written with too few resolutions.
        return None
    pixels = np.asarray(picture)
    return pixels >> (8 * pixels.itemsize - int(parameters["precision"])), 1 << halvings


def _is_j2k(data: bytes) -> bool:
    return data.startswith(_J2K_START) or data[4:8] == b"jP  "


def _jpeg_frame(data: bytes) -> tuple[int, tuple[int, int]]:
    """The start-of-frame marker, and the rows and columns it gives."""
    at = 2
    while data[at + 1] not in _FRAME_MARKERS:
        at += 1 if data[at + 1] == 0xFF else 2 + int.from_bytes(data[at + 2 : at + 4])
    rows, columns = struct.unpack_from(">2H", data, at + 5)
    return data[at + 1], (rows, columns)
