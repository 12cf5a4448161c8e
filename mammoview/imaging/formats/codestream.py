"""Compressed DICOM frames. The bytes decide the codec, since transfer syntaxes are sometimes wrong."""

import struct

import imagecodecs
import numpy as np

from mammoview.imaging.formats import jpeg2000
from mammoview.imaging.header import check_bytes
from mammoview.model.arrays import Array
from mammoview.model.errors import MammoviewError

HEADER_BYTES = 1 << 16
"""So much of a stream holds its header."""

_JPEG_START = b"\xff\xd8"
_END = b"\xff\xd9"
_LONGEST_TRAILER = 64
_JPEG_LS = 0xF7
_SCAN = 0xDA
_LOSSLESS_MARKERS = {0xC3, 0xCB, _JPEG_LS}
_FRAME_MARKERS = {0xC0, 0xC1, 0xC2, 0xC3, 0xC9, 0xCA, 0xCB, _JPEG_LS}


def check(data: bytes, shape: tuple[int, int]) -> None:
    """Refuse a stream that decoders would pad with zeros, or that is not the size the header gave."""
    if data.startswith(_JPEG_START):
        frame = _jpeg_segment(data, _FRAME_MARKERS)
        precision, rows, columns, channels = struct.unpack_from(">B2HB", data, frame + 4)
        size = rows, columns
        pixel_bytes = channels * (2 if precision > 8 else 1)
    elif jpeg2000.recognises(data):
        size = jpeg2000.shape_of(data)
        pixel_bytes = 4 * jpeg2000.channels_of(data)  # Its decoder works in 32 bits.
    else:
        return
    end = data.rfind(_END)
    if end < 0 or len(data[end:].rstrip(b"\0")) > _LONGEST_TRAILER:
        raise MammoviewError("the compressed pixel data are cut off")
    if size != shape:
        raise MammoviewError(f"Rows and Columns say {shape}, but the compressed pixel data say {size}")
    check_bytes(size[0] * size[1] * pixel_bytes)


def is_lossy(start: bytes) -> bool:
    """Whether a stream's own header says so. A reversible JPEG 2000 stream that was shortened does not."""
    try:
        if jpeg2000.recognises(start):
            return jpeg2000.is_irreversible(start)
        if not start.startswith(_JPEG_START):
            return False
        marker = _jpeg_marker(start)
        if marker not in _LOSSLESS_MARKERS:
            return True
        scan = _jpeg_segment(start, {_SCAN})
        parameters = scan + 5 + 2 * start[scan + 4]  # After two bytes for each channel.
        allowed_error, _, point_transform = start[parameters : parameters + 3]
        return bool(point_transform & 0x0F) or (marker == _JPEG_LS and allowed_error > 0)
    except (IndexError, KeyError, ValueError):
        return False


def keeps_channels(data: bytes) -> bool:
    """Whether YBR stays YBR. The decoders of JPEG and JPEG 2000 give RGB."""
    if data.startswith(_JPEG_START):
        return _jpeg_marker(data) == _JPEG_LS
    return not jpeg2000.recognises(data)


def decode(data: bytes, shape: tuple[int, int], dtype: np.dtype) -> Array:
    if data.startswith(_JPEG_START):
        marker = _jpeg_marker(data)
        return imagecodecs.jpegls_decode(data) if marker == _JPEG_LS else imagecodecs.jpeg8_decode(data)
    if jpeg2000.recognises(data):
        return jpeg2000.decode(data)
    # Run-length encoding has no signature, but its header is 64 bytes long and counts up to 15 segments.
    segments, first_offset = struct.unpack_from("<2I", data)
    if not 1 <= segments <= 15 or first_offset != 64:
        raise MammoviewError("Pixel Data are compressed in an unknown way")
    planes = np.frombuffer(imagecodecs.dicomrle_decode(data, dtype), dtype)
    return np.moveaxis(planes.reshape(-1, *shape), 0, -1)


def _jpeg_marker(data: bytes) -> int:
    """The start-of-frame marker, which names the process."""
    return data[_jpeg_segment(data, _FRAME_MARKERS) + 1]


def _jpeg_segment(data: bytes, markers: set[int]) -> int:
    """Where the first segment with one of the markers starts."""
    at = 2
    while data[at + 1] not in markers:
        if data[at + 1] == 0xFF:  # A fill byte.
            at += 1
        else:
            at += 2 + int.from_bytes(data[at + 2 : at + 4])
    return at
