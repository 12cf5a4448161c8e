"""JPEG 2000 streams, decoded whole or at a quarter of their resolution. Field layouts are ISO 15444-1 annex A's."""

import os
import struct
from contextvars import ContextVar

import imagecodecs
import numpy as np

from mammoview.model.arrays import Array
from mammoview.model.maths import ceil_div

_HALVINGS = 2
REDUCTION = 2**_HALVINGS
_WORTH_REDUCING = 1_000_000
_spared_cores = ContextVar("spared_cores", default=0)

_START = b"\xff\x4f"
_SIGNATURE = _START + b"\xff\x51"
_SIZE = 0x51
_CODING = 0x52
_QUANTISATION = 0x5C
_TILE = 0x90
_OVERRIDES = {0x53, 0x5D, 0x5F, 0x60}
"""COC, QCC, POC and PPM."""

# Places in the coding segment.
_STYLE = 0
_PROGRESSION = 1
_LAYERS = slice(2, 4)
_DECOMPOSITIONS = 5
_WAVELET = 9

_LAYER_FIRST = 0
_POSITION_OR_COMPONENT_FIRST = (3, 4)
_BYTES_A_SUBBAND = {0: 1, 1: 0, 2: 2}
"""By style of quantisation: none, derived from one step, or a step for each subband."""


def recognises(data: bytes) -> bool:
    """A bare stream, or one in a JP2 file."""
    return data.startswith(_SIGNATURE) or data[4:8] == b"jP  "


def shape_of(data: bytes) -> tuple[int, int]:
    right, bottom, left, top = struct.unpack_from(">4I", data, data.index(_SIGNATURE) + 8)
    return bottom - top, right - left


def channels_of(data: bytes) -> int:
    return int(struct.unpack_from(">H", data, data.index(_SIGNATURE) + 40)[0])


def is_irreversible(data: bytes) -> bool:
    """Whether it uses the 9-7 wavelet, which always loses something."""
    segments, _ = _main_header(data)
    return segments[_CODING][_WAVELET] == 0


def decode(data: bytes | Array) -> Array:
    threads = max((os.cpu_count() or 1) - _spared_cores.get(), 1)
    return imagecodecs.jpeg2k_decode(data, numthreads=threads)  # type: ignore[arg-type]  # It takes any buffer.


def spare_a_core() -> None:
    """From now on, this thread's decodes leave one core to the rest of the program."""
    _spared_cores.set(1)


def decode_reduced(data: bytes, shape: tuple[int, int]) -> Array | None:
    """A quarter of a frame's resolution, if it is JPEG 2000 and its stream has that at the front.

    The decoder has no such option, and Pillow's holds the interpreter's lock throughout, which stalls the window. So
    the main header is rewritten to describe the smaller image, and the rest is never read.
    """
    if not recognises(data) or shape[0] * shape[1] < _WORTH_REDUCING:
        return None
    segments, tiles_start = _main_header(data)
    if not _can_reduce(segments):
        return None
    _reduce(segments)
    header = b"".join(bytes([0xFF, marker]) + (len(body) + 2).to_bytes(2) + body for marker, body in segments.items())
    # Unlike joining bytes, this leaves the interpreter free while it copies megabytes.
    stream = np.concatenate([np.frombuffer(_START + header, np.uint8), np.frombuffer(data, np.uint8)[tiles_start:]])
    try:
        return decode(stream)
    except imagecodecs.Jpeg2kError:
        return None


def _main_header(data: bytes) -> tuple[dict[int, bytearray], int]:
    """The body of each segment by its marker, and where the first tile starts."""
    segments = {}
    at = data.index(_SIGNATURE) + len(_START)
    while (marker := data[at + 1]) != _TILE:
        end = at + 2 + int.from_bytes(data[at + 2 : at + 4])
        segments[marker] = bytearray(data[at + 4 : end])
        at = end
    return segments, at


def _can_reduce(segments: dict[int, bytearray]) -> bool:
    coding = segments[_CODING]
    width, height, left, top, tile_width, tile_height = struct.unpack_from(">6I", segments[_SIZE], 2)
    if segments.keys() & _OVERRIDES or coding[_DECOMPOSITIONS] < _HALVINGS or left or top:
        return False
    if any(tile < whole and tile % REDUCTION for tile, whole in ((tile_width, width), (tile_height, height))):
        return False
    resolutions_interleave = _has_precincts(coding) and coding[_PROGRESSION] in _POSITION_OR_COMPONENT_FIRST
    return not resolutions_interleave


def _reduce(segments: dict[int, bytearray]) -> None:
    """Take the finest resolutions out of the header, in place."""
    size = segments[_SIZE]
    extents = struct.unpack_from(">8I", size, 2)
    struct.pack_into(">8I", size, 2, *(ceil_div(extent, REDUCTION) for extent in extents))

    coding = segments[_CODING]
    coding[_DECOMPOSITIONS] -= _HALVINGS
    if coding[_PROGRESSION] == _LAYER_FIRST:  # Only the first layer's low resolutions are at the front.
        coding[_LAYERS] = (1).to_bytes(2)
    if _has_precincts(coding):  # The segment ends with a byte for each resolution.
        del coding[-_HALVINGS:]

    quantisation = segments[_QUANTISATION]
    style = quantisation[0] & 0b11111
    dropped_bytes = 3 * _HALVINGS * _BYTES_A_SUBBAND[style]  # Each halving has three subbands.
    del quantisation[len(quantisation) - dropped_bytes :]


def _has_precincts(coding: bytearray) -> bool:
    return bool(coding[_STYLE] & 1)
