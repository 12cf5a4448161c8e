"""Compressed DICOM frames. The bytes decide the codec, since transfer syntaxes are sometimes wrong."""

import struct

import imagecodecs
import numpy as np

from mammoview.imaging.formats import jpeg, jpeg2000
from mammoview.imaging.header import check_bytes
from mammoview.model.arrays import Array
from mammoview.model.errors import MammoviewError

HEADER_BYTES = 1 << 16
"""So much of a stream holds its header."""

_LONGEST_TRAILER = 64


def check(data: bytes, shape: tuple[int, int]) -> None:
    """Refuse a stream that decoders would pad with zeros, or that is not the size the header gave."""
    if jpeg.recognises(data):
        frame = jpeg.frame_of(data)
        size = frame.rows, frame.columns
        pixel_bytes = frame.channels * (2 if frame.precision > 8 else 1)
    elif jpeg2000.recognises(data):
        size = jpeg2000.shape_of(data)
        pixel_bytes = 4 * jpeg2000.channels_of(data)  # Its decoder works in 32 bits.
    else:
        return
    end = data.rfind(jpeg.END)  # JPEG 2000 ends with the same marker.
    if end < 0 or len(data[end:].rstrip(b"\0\xff")) > _LONGEST_TRAILER:
        raise MammoviewError("the compressed pixel data are cut off")
    if size != shape:
        raise MammoviewError(f"Rows and Columns say {shape}, but the compressed pixel data say {size}")
    check_bytes(size[0] * size[1] * pixel_bytes)


def is_lossy(start: bytes) -> bool:
    """Whether a stream's own header says so. A reversible JPEG 2000 stream that was shortened does not."""
    try:
        if jpeg2000.recognises(start):
            return jpeg2000.is_irreversible(start)
        return jpeg.recognises(start) and jpeg.is_lossy(start)
    except (IndexError, KeyError, ValueError, struct.error):
        return False


def keeps_channels(data: bytes) -> bool:
    """Whether YBR stays YBR. The decoders of JPEG and JPEG 2000 give RGB."""
    if jpeg.recognises(data):
        return jpeg.is_jpeg_ls(data)
    return not jpeg2000.recognises(data)


def decode(data: bytes, shape: tuple[int, int], dtype: np.dtype) -> Array:
    if jpeg.recognises(data):
        return jpeg.decode(data)
    if jpeg2000.recognises(data):
        return jpeg2000.decode(data)
    # Run-length encoding has no signature, but its header is 64 bytes long and counts up to 15 segments.
    segments, first_offset = struct.unpack_from("<2I", data)
    if not 1 <= segments <= 15 or first_offset != 64:
        raise MammoviewError("Pixel Data are compressed in an unknown way")
    planes = np.frombuffer(imagecodecs.dicomrle_decode(data, dtype), dtype)
    return np.moveaxis(planes.reshape(-1, *shape), 0, -1)
