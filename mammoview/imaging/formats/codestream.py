"""Compressed DICOM frames. The bytes decide the codec, since transfer syntaxes are sometimes wrong."""

import os
import struct

import imagecodecs
import numpy as np

from mammoview.model.arrays import Array
from mammoview.model.errors import MammoviewError

_J2K_START = b"\xff\x4f\xff\x51"
_END = b"\xff\xd9"
_JPEG_LS = 0xF7
_FRAME_MARKERS = {0xC0, 0xC1, 0xC2, 0xC3, 0xC9, 0xCA, 0xCB, _JPEG_LS}
_WORTH_REDUCING, _HALVINGS = 1_000_000, 2
REDUCTION = 1 << _HALVINGS
_SIZE, _CODING, _QUANTISATION, _TILE = 0x51, 0x52, 0x5C, 0x90
_OVERRIDES = {0x53, 0x5D, 0x5F, 0x60}
"""COC, QCC, POC and PPM."""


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


def decode_reduced(data: bytes, shape: tuple[int, int]) -> Array | None:
    """A quarter of a JPEG 2000 frame's resolution, if its stream has that at the front.

    The decoder has no such option, and Pillow's holds the interpreter's lock throughout, which stalls the window. So
    the main header (ISO 15444-1 annex A) is rewritten to describe the smaller image, and the rest is never read.
    """
    if not _is_j2k(data) or shape[0] * shape[1] < _WORTH_REDUCING:
        return None
    at, segments = data.index(_J2K_START) + 2, {}
    while (marker := data[at + 1]) != _TILE:
        end = at + 2 + int.from_bytes(data[at + 2 : at + 4])
        segments[marker], at = bytearray(data[at + 4 : end]), end
    size, coding, steps = segments[_SIZE], segments[_CODING], segments[_QUANTISATION]
    extents = struct.unpack_from(">8I", size, 2)
    own_precincts, order = coding[0] & 1, coding[1]
    tiled = any(tile < whole and tile % REDUCTION for tile, whole in zip(extents[4:6], extents))
    if (
        segments.keys() & _OVERRIDES
        or coding[5] < _HALVINGS
        or tiled
        or any(extents[2:4])
        or (order > 2 and own_precincts)
    ):
        return None
    struct.pack_into(">8I", size, 2, *(-(-extent // REDUCTION) for extent in extents))
    coding[5] -= _HALVINGS
    if order == 0:  # Layer by layer: only the first layer's low resolutions are at the front.
        coding[2:4] = (1).to_bytes(2)
    del coding[len(coding) - _HALVINGS * own_precincts :]
    del steps[len(steps) - 3 * _HALVINGS * {0: 1, 1: 0, 2: 2}[steps[0] & 31] :]
    header = b"".join(bytes([0xFF, name]) + (len(body) + 2).to_bytes(2) + body for name, body in segments.items())
    try:
        return imagecodecs.jpeg2k_decode(_J2K_START[:2] + header + data[at:], numthreads=os.cpu_count())
    except imagecodecs.Jpeg2kError:
        return None


def _is_j2k(data: bytes) -> bool:
    return data.startswith(_J2K_START) or data[4:8] == b"jP  "


def _jpeg_frame(data: bytes) -> tuple[int, tuple[int, int]]:
    """The start-of-frame marker, and the rows and columns it gives."""
    at = 2
    while data[at + 1] not in _FRAME_MARKERS:
        at += 1 if data[at + 1] == 0xFF else 2 + int.from_bytes(data[at + 2 : at + 4])
    rows, columns = struct.unpack_from(">2H", data, at + 5)
    return data[at + 1], (rows, columns)
