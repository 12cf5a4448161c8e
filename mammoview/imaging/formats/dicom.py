"""DICOM: the header once, then a slice at a time from its place in the file."""

import io
import struct
import warnings
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pydicom
from pydicom.encaps import get_frame

from mammoview.imaging.formats import codestream, jpeg2000
from mammoview.imaging.formats.base import Reader, as_codes, one_channel
from mammoview.imaging.formats.dicom_grey import grey_of
from mammoview.imaging.formats.dicom_header import header_of
from mammoview.imaging.formats.dicom_tags import number, text
from mammoview.imaging.grey import Grey
from mammoview.imaging.header import NotAnImageError
from mammoview.model.arrays import Array
from mammoview.model.errors import MammoviewError

# pydicom's complaints about values quote them, names included, and reading is lenient on purpose.
warnings.filterwarnings("ignore", category=UserWarning, module="pydicom")

_UNDEFINED_LENGTH = 0xFFFFFFFF
_ITEM = b"\xfe\xff\x00\xe0"


class Dicom(Reader):
    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self.dataset = pydicom.dcmread(file, stop_before_pixels=True, force=True)
            # A deflated file was inflated into a buffer, and reading stopped in that.
            inflated = self.dataset.buffer
            self._inflated: bytes | None = inflated.parent.getvalue() if inflated else None  # type: ignore[attr-defined]
            source = inflated or file
            position = source.tell()
            element = source.read(16)
        _, little_endian = self.dataset.original_encoding
        self._order = ">" if little_endian is False else "<"
        pixel_data_tag = struct.pack(f"{self._order}2H", 0x7FE0, 0x0010)
        if len(element) < 10 or element[:4] != pixel_data_tag:
            raise _no_image_error(self.dataset)
        has_explicit_vr = element[4:6] in (b"OB", b"OW", b"UN")
        prefix = 12 if has_explicit_vr else 8  # The tag, perhaps a VR, and last the length.
        self._start = position + prefix
        (self._length,) = struct.unpack_from(f"{self._order}I", element, prefix - 4)
        self._encapsulated = self._length == _UNDEFINED_LENGTH or element[prefix : prefix + 4] == _ITEM
        self.header = header_of(self.dataset, path)
        self._shape = self.header.rows, self.header.columns

        bits = int(number(self.dataset, "BitsAllocated", 16))
        if bits not in (8, 16, 32):
            raise MammoviewError(f"Bits Allocated is {bits}; 8, 16 and 32 can be read")
        is_colour = text(self.dataset, "PhotometricInterpretation") in ("PALETTE COLOR", "YBR_FULL_422")
        if is_colour and not self._encapsulated:
            raise NotAnImageError("Photometric Interpretation says that this is a colour picture")
        self._dtype = np.dtype(f"u{bits // 8}")

    def read(self, frame: int) -> tuple[Array, Grey]:
        data = self._frame_bytes(frame)
        if self._encapsulated:
            return self._interpreted(codestream.decode(data, self._shape, self._dtype), frame)
        pixels = np.frombuffer(data, f"{self._order}u{self._dtype.itemsize}").astype(self._dtype, copy=False)
        if number(self.dataset, "PlanarConfiguration", 0):
            samples = np.moveaxis(pixels.reshape(-1, *self._shape), 0, -1)
        else:
            samples = pixels.reshape(*self._shape, -1)
        if text(self.dataset, "PhotometricInterpretation") == "YBR_FULL":
            samples = samples[..., :1]  # The luminance.
        return self._interpreted(samples, frame)

    def read_reduced(self, frame: int) -> tuple[Array, Grey, int] | None:
        if not self._encapsulated:
            return None
        reduced = jpeg2000.decode_reduced(self._frame_bytes(frame), self._shape)
        if reduced is None or number(self.dataset, "PixelRepresentation", 0):
            return None
        # The wavelet overshoots at edges, and masking the spare bits would turn white into black.
        top = min((1 << self._bits_stored) - 1, np.iinfo(reduced.dtype).max)
        codes, grey = self._interpreted(np.minimum(reduced, top), frame)
        return codes, grey, jpeg2000.REDUCTION

    def verify(self) -> None:
        self._frame_bytes(self.header.frames - 1)

    @property
    def _bits_stored(self) -> int:
        return int(number(self.dataset, "BitsStored", 0)) or 8 * self._dtype.itemsize

    def _frame_bytes(self, frame: int) -> bytes:
        file: BinaryIO = io.BytesIO(self._inflated) if self._inflated else self.header.path.open("rb")
        with file:
            if self._encapsulated:
                file.seek(self._start)
                data = get_frame(file, frame, number_of_frames=self.header.frames)
                codestream.check(data, self._shape)
                return data
            samples = int(number(self.dataset, "SamplesPerPixel", 1)) or 1
            size = self.header.rows * self.header.columns * samples * self._dtype.itemsize
            rest_of_file = file.seek(0, io.SEEK_END) - self._start
            if size * self.header.frames > min(self._length, rest_of_file):
                raise MammoviewError("Pixel Data are cut off: there is less than Rows and Columns need")
            file.seek(self._start + frame * size)
            return file.read(size)

    def _interpreted(self, samples: Array, frame: int) -> tuple[Array, Grey]:
        pixels = one_channel(samples)
        spare = max(8 * pixels.itemsize - self._bits_stored, 0)
        if number(self.dataset, "PixelRepresentation", 0):
            # Shifting up and back spreads the sign over the spare bits.
            pixels = (pixels.view(f"i{pixels.itemsize}") << spare) >> spare
        elif spare and pixels.max() >> self._bits_stored:  # Old files keep overlays in the spare bits.
            pixels = pixels & ((1 << self._bits_stored) - 1)
        codes, stored = as_codes(pixels)
        return codes, grey_of(self.dataset, frame, stored, self.header.for_processing)


def _no_image_error(dataset: pydicom.FileDataset) -> MammoviewError:
    kind = dataset.get("SOPClassUID") or dataset.file_meta.get("MediaStorageSOPClassUID")
    if kind and "Image" not in kind.name:
        return NotAnImageError(f"a DICOM object without an image ({kind.name})")
    return MammoviewError("no Pixel Data: the file is cut off, or was saved without its image")
