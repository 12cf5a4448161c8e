"""TIFF: the first page, at full depth."""

from pathlib import Path

import numpy as np
import tifffile

from mammoview.imaging.formats.base import Reader, as_codes, one_channel, untagged_header
from mammoview.imaging.grey import Grey
from mammoview.imaging.header import PHANTOM_MAKER
from mammoview.model.arrays import Array
from mammoview.model.errors import MammoviewError
from mammoview.model.spacing import Spacing

_MM_PER_UNIT = {tifffile.RESUNIT.INCH: 25.4, tifffile.RESUNIT.CENTIMETER: 10.0}
_SCREEN_DPI = (72, 96)
_JPEG = (tifffile.COMPRESSION.JPEG, tifffile.COMPRESSION.OJPEG)


class Tiff(Reader):
    def __init__(self, path: Path) -> None:
        with tifffile.TiffFile(path) as file:
            if not file.pages:
                raise MammoviewError("the file is cut off before its first image")
            page = file.pages.first
            notes = ("Only the first page of this TIFF is shown",) if file.pages.is_multipage else ()
            lossy = page.compression in _JPEG
            synthetic = page.software == PHANTOM_MAKER
            self.header = untagged_header(
                path, page.imagelength, page.imagewidth, _spacing(page), lossy=lossy, synthetic=synthetic, notes=notes
            )

    def read(self, frame: int) -> tuple[Array, Grey]:
        with tifffile.TiffFile(self.header.path) as file:
            page = file.pages.first
            if max(np.add(page.dataoffsets, page.databytecounts)) > file.filehandle.size:
                raise MammoviewError("the file is cut off")
            pixels = page.asarray(maxworkers=2)
            if page.photometric == tifffile.PHOTOMETRIC.PALETTE and page.colormap is not None:
                pixels = page.colormap.T[pixels.astype(np.uint16)]
            elif page.axes.startswith("S"):
                pixels = np.moveaxis(pixels, 0, -1)
            codes, _ = as_codes(one_channel(pixels))
            return codes, Grey.plain(codes, inverted=page.photometric == tifffile.PHOTOMETRIC.MINISWHITE)


def _spacing(page: tifffile.TiffPage) -> Spacing | None:
    unit_mm = _MM_PER_UNIT.get(tifffile.RESUNIT(page.resolutionunit))
    across, down = page.resolution
    if not (unit_mm and across and down):
        return None
    if round(across * 25.4 / unit_mm) in _SCREEN_DPI:  # A paint program's default says nothing about the film.
        return None
    sizes = unit_mm / down, unit_mm / across
    return Spacing(*sizes, "TIFF resolution") if Spacing.plausible(*sizes) else None
