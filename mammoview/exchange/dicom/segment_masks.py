"""The masks in a DICOM SEG, whether binary, fractional or a label map, within limits on what the file expands to."""

import zlib
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import pydicom
from pydicom import Dataset, uid
from pydicom.encaps import generate_frames
from pydicom.filereader import read_dataset, read_file_meta_info, read_preamble
from pydicom.pixels import iter_pixels

from mammoview.imaging.formats import codestream
from mammoview.imaging.formats.dicom_tags import functional_group, number, text, values
from mammoview.imaging.header import check_size
from mammoview.model.arrays import Array, Mask
from mammoview.model.errors import MammoviewError

MOST_INFLATED = 128 << 20
LARGEST_FRAME = 64_000_000
_PIXELS_IN_ANY_FILE = 1_000_000_000
_DEFER_FROM = 1 << 20
_MOST_ITEMS = 50_000
_ITEM_TAG = b"\xfe\xff\x00\xe0"
_BACKGROUND = "125040"


class SegmentationFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._syntax = read_file_meta_info(path).TransferSyntaxUID
        self._is_deflated = self._syntax == uid.DeflatedExplicitVRLittleEndian
        if self._is_deflated:
            _check_inflated_size(path)
        self.dataset = pydicom.dcmread(path, defer_size=None if self._is_deflated else _DEFER_FROM)
        self._is_label_map = text(self.dataset, "SegmentationType") == "LABELMAP"
        self.descriptions: dict[int, Dataset] = {
            int(segment.SegmentNumber): segment
            for segment in self.dataset.SegmentSequence
            if not _is_background(segment)
        }
        self._frames = int(number(self.dataset, "NumberOfFrames", 1))
        self._shape = (int(self.dataset.Rows), int(self.dataset.Columns))
        check_size(*self._shape, self._frames)
        # A plain file holds 8 pixels a byte, so only a compressed one can pass this.
        self._pixels_left = max(_PIXELS_IN_ANY_FILE, 8 * path.stat().st_size)
        if np.prod(self._shape) > LARGEST_FRAME:
            raise MammoviewError(f"a SEG's frames may have at most {LARGEST_FRAME // 10**6} megapixels")
        self._spend(self._frames)

    def masks(self, segments: Collection[int]) -> Iterator[tuple[int, int, Mask]]:
        """The frame's index, the segment's number and its mask, wherever one of `segments` marks something."""
        half = number(self.dataset, "MaximumFractionalValue", 1) // 2
        for index, pixels in enumerate(self._frame_pixels()):
            if self._is_label_map:
                present = [int(value) for value in np.unique(_changes(pixels)) if value in segments]
                self._spend(len(present))
                yield from ((index, segment, pixels == segment) for segment in present)
                continue
            identification = functional_group(self.dataset, "SegmentIdentificationSequence", index)
            segment = int(identification.ReferencedSegmentNumber)
            if segment in segments and pixels.max() > half:
                yield index, segment, pixels > half

    def _frame_pixels(self) -> Iterator[Array]:
        if self._syntax.is_encapsulated and self._syntax != uid.RLELossless:
            return self._decoded_frames()
        if self.dataset.BitsAllocated == 1:
            return self._bit_frames()
        return iter_pixels(self.dataset if self._is_deflated else self._path, raw=True)

    def _decoded_frames(self) -> Iterator[Array]:
        for stream in generate_frames(self.dataset.PixelData, number_of_frames=self._frames):
            codestream.check(stream, self._shape)
            yield codestream.decode(stream, self._shape, np.dtype(np.uint8))

    def _bit_frames(self) -> Iterator[Array]:
        """Each starts where the last ends, which may be within a byte. pydicom's iterator fails at that."""
        packed = np.frombuffer(self.dataset.PixelData, np.uint8)
        size = self._shape[0] * self._shape[1]
        if 8 * len(packed) < self._frames * size:
            raise MammoviewError("its pixel data are cut off")
        for index in range(self._frames):
            first_byte, first_bit = divmod(index * size, 8)
            bits = np.unpackbits(packed[first_byte : first_byte + size // 8 + 2], bitorder="little")
            yield bits[first_bit : first_bit + size].reshape(self._shape)

    def _spend(self, frames: int) -> None:
        self._pixels_left -= frames * self._shape[0] * self._shape[1]
        if self._pixels_left < 0:
            raise MammoviewError(f"its masks expand to more than {_PIXELS_IN_ANY_FILE // 10**6:,} megapixels")


def _changes(pixels: Array) -> Array:
    """Every value that there is, but far fewer to sort: the first row, and what differs from the pixel above."""
    return np.concatenate([pixels[0], pixels[1:][pixels[1:] != pixels[:-1]]])


def _is_background(segment: Dataset) -> bool:
    kinds = values(segment, "SegmentedPropertyTypeCodeSequence")
    return any(text(kind, "CodeValue") == _BACKGROUND for kind in kinds)


def _check_inflated_size(path: Path) -> None:
    """pydicom inflates the whole file at once, and makes an object of each item of a sequence."""
    with path.open("rb") as file:
        read_preamble(file, force=False)
        read_dataset(file, False, True, stop_when=lambda tag, vr, length: tag >> 16 != 2)
        inflated = zlib.decompressobj(-zlib.MAX_WBITS).decompress(file.read(MOST_INFLATED), MOST_INFLATED + 1)
    if len(inflated) > MOST_INFLATED or inflated.count(_ITEM_TAG) > _MOST_ITEMS:
        raise MammoviewError(f"a deflated SEG may expand to at most {MOST_INFLATED >> 20} MB and {_MOST_ITEMS:,} items")
