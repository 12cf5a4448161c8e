"""Compressed DICOM frames. The bytes decide the codec, since transfer syntaxes are sometimes wrong."""

import struct

import imagecodecs
import numpy as np

from mammoview.imaging.formats import jpeg2000
from mammoview.model.arrays import Array
from mammoview.model.errors import MammoviewError

_JPEG_START = b"\xff\xd8"
_END = b"\xff\xd9"
_JPEG_LS = 0xF7
_FRAME_MARKERS = {0xC0, 0xC1, 0xC2, 0xC3, 0xC9, 0xCA, 0xCB, _JPEG_LS}


def check(data: bytes, shape: tuple[int, int]) -> None:
    """Refuse a stream that decoders would pad with zeros, or that is not the size the header gave."""
    if data.startswith(_JPEG_START):
        _, size = _jpeg_frame(data)
    elif jpeg2000.recognises(data):
        size = jpeg2000.shape_of(data)
    else:
        return
    if _END not in data.rstrip(b"\0")[-64:]:
        raise MammoviewError("the compressed pixel data are cut off")
    if size != shape:
        raise MammoviewError(f"Rows and Columns say {shape}, but the compressed pixel data say {size}")


def decode(data: bytes, shape: tuple[int, int], dtype: np.dtype) -> Array:
    if data.startswith(_JPEG_START):
        marker, _ = _jpeg_frame(data)
        return imagecodecs.jpegls_decode(data) if marker == _JPEG_LS else imagecodecs.jpeg8_decode(data)
    if jpeg2000.recognises(data):
        return jpeg2000.decode(data)
    # Run-length encoding has no signature, but its header is 64 bytes long and counts up to 15 segments.
    segments, first_offset = struct.unpack_from("<2I", data)
    if not 1 <= segments <= 15 or first_offset != 64:
        raise MammoviewError("Pixel Data are compressed in an unknown way")
    planes = np.frombuffer(imagecodecs.dicomrle_decode(data, dtype), dtype)
    return np.moveaxis(planes.reshape(-1, *shape), 0, -1)


def _jpeg_frame(data: bytes) -> tuple[int, tuple[int, int]]:
    """The start-of-frame marker, and the rows and columns it gives."""
    at = 2
    while data[at + 1] not in _FRAME_MARKERS:
        if data[at + 1] == 0xFF:  # A fill byte.
            at += 1
        else:
            at += 2 + int.from_bytes(data[at + 2 : at + 4])
    rows, columns = struct.unpack_from(">2H", data, at + 5)
    return data[at + 1], (rows, columns)
