"""JPEG streams, lossy, lossless and JPEG-LS. Field layouts are ITU-T T.81 annex B's.

libjpeg only warns of a scan that is too short or too long for its image, and its Python wrappers drop the warning. Such
a scan has lost or gained bytes somewhere, and all that follows that place is wrong. So its length is checked here.
"""

import struct
from typing import NamedTuple

import imagecodecs
import numpy as np

from mammoview.model.arrays import Array
from mammoview.model.errors import MammoviewError
from mammoview.model.maths import ceil_div

END = b"\xff\xd9"
_START = b"\xff\xd8"
_SCAN = 0xDA
_LOSSLESS = 0xC3
_JPEG_LS = 0xF7
_LOSSLESS_PROCESSES = {_LOSSLESS, 0xCB, _JPEG_LS}
_PROCESSES = {0xC0, 0xC1, 0xC2, 0xC9, 0xCA, *_LOSSLESS_PROCESSES}
_ROWS_AT = 5
_MOST_ROWS = 65_500
"""libjpeg's limit."""
_FILLER = bytes(range(0xFF))
"""Bytes of a scan, with no marker among them."""
_MOST_STRAY_PIXELS = 4096
"""Some encoders leave a few bytes after the last pixel."""
_PADDING = bytes(4)


class Frame(NamedTuple):
    process: int
    precision: int
    rows: int
    columns: int
    channels: int


def recognises(data: bytes) -> bool:
    return data.startswith(_START)


def frame_of(data: bytes) -> Frame:
    return Frame(*struct.unpack_from(">xB2xB2HB", data, _segment(data, _PROCESSES)))


def is_jpeg_ls(data: bytes) -> bool:
    return frame_of(data).process == _JPEG_LS


def is_lossy(data: bytes) -> bool:
    if frame_of(data).process not in _LOSSLESS_PROCESSES:
        return True
    scan = _segment(data, {_SCAN})
    parameters = scan + 5 + 2 * data[scan + 4]  # After two bytes for each channel.
    allowed_error, _, point_transform = data[parameters : parameters + 3]
    return bool(point_transform & 0x0F) or (is_jpeg_ls(data) and allowed_error > 0)


def decode(data: bytes) -> Array:
    frame = frame_of(data)
    if frame.process == _JPEG_LS:
        return imagecodecs.jpegls_decode(data)  # It checks the length itself.
    is_lossless_grey = frame.process == _LOSSLESS and frame.channels == 1
    pixels = _decode_to_its_end(data, frame) if is_lossless_grey else imagecodecs.jpeg8_decode(data)
    check_is_whole(data, pixels, frame.precision)
    return pixels


def check_is_whole(data: bytes, pixels: Array, precision: int) -> None:
    """Refuse a scan that ended before its image did."""
    if not _ends_in_mid_grey(pixels, precision):
        return
    # It may really be grey there. If so, more bytes at the end of the scan change nothing.
    end = data.rfind(END)
    lengthened = data[:end] + _FILLER + END
    if not np.array_equal(imagecodecs.jpeg8_decode(data), imagecodecs.jpeg8_decode(lengthened)):
        raise MammoviewError("the compressed pixel data are cut off, or have lost a part")


def _decode_to_its_end(data: bytes, frame: Frame) -> Array:
    """Ask for a few rows more than there are, and refuse a scan that has the bytes for them."""
    rows = frame.rows + 2 + ceil_div(_MOST_STRAY_PIXELS, frame.columns)
    if rows > _MOST_ROWS:
        return imagecodecs.jpeg8_decode(data)
    taller = bytearray(data)
    struct.pack_into(">H", taller, _segment(data, _PROCESSES) + _ROWS_AT, rows)
    pixels = imagecodecs.jpeg8_decode(taller)

    is_padded = data.endswith(_PADDING, 0, data.rfind(END))
    if not (_ends_in_mid_grey(pixels, frame.precision) or is_padded):
        raise MammoviewError("the compressed pixel data are damaged: they go on after the last row")
    return pixels[: frame.rows]


def _ends_in_mid_grey(pixels: Array, precision: int) -> bool:
    """That is what libjpeg gives once it has run out of bytes. A point transform does not change it."""
    return bool(np.all(pixels[-1, -1] == 1 << (precision - 1)))


def _segment(data: bytes, markers: set[int]) -> int:
    """Where the first segment with one of the markers starts."""
    at = len(_START)
    while data[at + 1] not in markers:
        if data[at + 1] == 0xFF:  # A fill byte.
            at += 1
        else:
            at += 2 + int.from_bytes(data[at + 2 : at + 4])
    return at
