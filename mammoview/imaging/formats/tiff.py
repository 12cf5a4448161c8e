"""TIFF: the first page, at full depth."""

import math
import re
from pathlib import Path

import numpy as np
import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC

from mammoview.imaging.formats import codestream
from mammoview.imaging.formats.base import Reader, untagged_header
from mammoview.imaging.formats.samples import as_codes, as_identifying_codes, in_bands, is_wide, one_channel
from mammoview.imaging.formats.tiff_spacing import spacing_of
from mammoview.imaging.grey import Grey
from mammoview.imaging.header import PHANTOM_MAKER, check_bytes, check_size
from mammoview.imaging.turns import EXIF_ORIENTATION, Turn
from mammoview.model.arrays import Array
from mammoview.model.errors import MammoviewError

_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG, COMPRESSION.JPEG_LOSSY, COMPRESSION.ALT_JPEG)
_WITH_LIGHTNESS_FIRST = (PHOTOMETRIC.YCBCR, PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB)
_MOST_PIECES = 100_000


class Tiff(Reader):
    def __init__(self, path: Path) -> None:
        self._was_corrected = False
        with tifffile.TiffFile(path) as file:
            if not file.pages:
                raise MammoviewError("the file is cut off before its first image")
            page = file.pages.first
            _check_size(page)
            # ImageJ describes a large stack with one page.
            is_stack = file.pages.is_multipage or re.search(r"^images=(?!1$)", page.description, re.MULTILINE)
            notes = ["Only the first page of this TIFF is shown"] if is_stack else []
            if page.samplesperpixel > 4:
                notes.append("Only the mean of its first three channels is shown")
            self.header = untagged_header(
                path,
                page.imagelength,
                page.imagewidth,
                spacing_of(page),
                lossy=page.compression in _JPEG or codestream.is_lossy(_stream_start(file, page)),
                synthetic=page.software == PHANTOM_MAKER,
                turn=Turn.of_exif(page.tags.valueof(EXIF_ORIENTATION)),
                notes=tuple(notes),
            )

    def read(self, frame: int) -> tuple[Array, Grey]:
        with tifffile.TiffFile(self.header.path) as file:
            page = file.pages.first
            samples = _samples(file, page)
            grey = _converted(page, samples)
        self._was_corrected = grey is not None or is_wide(samples)
        codes, _ = as_codes(one_channel(samples) if grey is None else grey)
        return codes, Grey.plain(codes, inverted=page.photometric == PHOTOMETRIC.MINISWHITE)

    def identifying_codes(self, frame: int) -> Array | None:
        if not self._was_corrected:
            return None
        with tifffile.TiffFile(self.header.path) as file:
            return as_identifying_codes(one_channel(_samples(file, file.pages.first), rounded=True))


def _check_size(page: tifffile.TiffPage) -> None:
    check_size(page.imagelength, page.imagewidth)
    if page.imagedepth > 1:
        raise MammoviewError(f"it is a TIFF volume of {page.imagedepth:,} slices, which cannot be read")
    if page.dtype is None or page.dtype.kind == "c":
        raise MammoviewError("its samples are of a type that cannot be read")
    # Tiles are decoded whole, however far they reach beyond the image.
    pieces = math.prod(page.chunked)
    decoded = pieces * math.prod(page.chunks) if page.is_tiled else page.size
    check_bytes(decoded * page.dtype.itemsize)
    if pieces > _MOST_PIECES:
        raise MammoviewError(f"it is stored in {pieces:,} tiles or strips; the limit is {_MOST_PIECES:,}")


def _stream_start(file: tifffile.TiffFile, page: tifffile.TiffPage) -> bytes:
    if page.compression not in tifffile.TIFF.IMAGE_COMPRESSIONS or not page.dataoffsets:
        return b""
    file.filehandle.seek(page.dataoffsets[0])
    return file.filehandle.read(codestream.HEADER_BYTES)


def _samples(file: tifffile.TiffFile, page: tifffile.TiffPage) -> Array:
    """With the channels last. A palette's picture is in its greys."""
    if max(np.add(page.dataoffsets, page.databytecounts)) > file.filehandle.size:
        raise MammoviewError("the file is cut off")
    samples = page.asarray(maxworkers=2)
    if page.axes.startswith("S"):
        samples = np.moveaxis(samples, 0, -1)
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        greys = one_channel(page.colormap.T[np.newaxis])[0]
        return in_bands(lambda band: greys[band.astype(np.uint16)], np.atleast_3d(samples)[..., 0])
    return samples


def _converted(page: tifffile.TiffPage, samples: Array) -> Array | None:
    """The grey picture, if it is not simply the mean of the channels."""
    if page.photometric == PHOTOMETRIC.PALETTE and page.bitspersample <= 8:
        # A palette has 16-bit entries, but some writers fill only the low byte.
        return (samples >> 8 if samples.max() > 255 else samples).astype(np.uint8)
    if samples.ndim == 2:
        return None
    if page.photometric in _WITH_LIGHTNESS_FIRST and page.compression not in _JPEG:
        return np.ascontiguousarray(samples[..., 0])
    if page.photometric == PHOTOMETRIC.SEPARATED and samples.shape[2] >= 4 and samples.dtype.kind == "u":
        return in_bands(_from_inks, samples)
    return None


def _from_inks(cmyk: Array) -> Array:
    full = float(np.iinfo(cmyk.dtype).max)
    return np.rint((full - one_channel(cmyk)) * (1 - cmyk[..., 3] / full)).astype(cmyk.dtype)
