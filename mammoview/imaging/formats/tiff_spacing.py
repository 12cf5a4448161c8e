"""The size of a pixel from a TIFF's calibration or resolution."""

import re

import tifffile

from mammoview.imaging.header import PHANTOM_MAKER
from mammoview.model.spacing import Spacing

_MM_PER_INCH = 25.4
_MM_PER_UNIT: dict[int, float] = {
    tifffile.RESUNIT.INCH: _MM_PER_INCH,
    tifffile.RESUNIT.CENTIMETER: 10.0,
    tifffile.RESUNIT.MILLIMETER: 1.0,
    tifffile.RESUNIT.MICROMETER: 0.001,
}
_MM_PER_NAMED_UNIT = {
    r"nm|nanomet(er|re)s?": 1e-6,
    r"(u|µ|μ|\\u00b5|&#181;)m|microns?|micromet(er|re)s?": 0.001,
    r"mm|millimet(er|re)s?": 1.0,
    r"cm|centimet(er|re)s?": 10.0,
    r"in|inch|inches": _MM_PER_INCH,
    r"m|met(er|re)s?": 1000.0,
}
_SCREEN_DPI = (72, 96)
_PRINT_DPI = 300
_EDITORS = re.compile(r"gimp|photoshop|paint|krita|affinity|lightroom|irfanview", re.IGNORECASE)
# From a film of 18 by 24 cm, cropped to the breast, to one of 35 by 43.
_FILM_WIDTH_MM = (60, 370)
_FILM_LENGTH_MM = (150, 450)


def spacing_of(page: tifffile.TiffPage) -> Spacing:
    across, down = page.resolution
    aspect = across / down if across and down else 1.0
    stated = _of_imagej(page) or _of_ome(page) or _of_resolution(page)
    return stated or Spacing.estimated(page.imagelength, page.imagewidth, aspect)


def _of_imagej(page: tifffile.TiffPage) -> Spacing | None:
    fields = dict(re.findall(r"^(\w+)=(.*)$", page.imagej_description or "", re.MULTILINE))
    unit = fields.get("unit", "")
    across, down = page.resolution
    if not (across and down):
        return None
    return _if_plausible(_mm_per(fields.get("yunit", unit)) / down, _mm_per(unit) / across, "ImageJ's calibration")


def _of_ome(page: tifffile.TiffPage) -> Spacing | None:
    def size_mm(axis: str) -> float:
        size = re.search(rf'PhysicalSize{axis}="(\d+\.?\d*(?:[eE][-+]?\d+)?)"', page.description)
        unit = re.search(rf'PhysicalSize{axis}Unit="([^"]*)"', page.description)
        return float(size[1]) * _mm_per(unit[1] if unit else "um") if size else 0.0

    return _if_plausible(size_mm("Y"), size_mm("X"), "OME's calibration") if page.is_ome else None


def _of_resolution(page: tifffile.TiffPage) -> Spacing | None:
    """Editors write a resolution by default, which says nothing about the film."""
    unit_mm = _MM_PER_UNIT.get(page.resolutionunit)
    across, down = page.resolution
    if not (unit_mm and across and down):
        return None
    spacing = _if_plausible(unit_mm / down, unit_mm / across, "TIFF resolution")
    if not spacing or page.software == PHANTOM_MAKER:
        return spacing
    dpi = round(_MM_PER_INCH / spacing.column_mm)
    if dpi in _SCREEN_DPI or (dpi == _PRINT_DPI and _EDITORS.search(page.software)):
        return None
    width, length = sorted(spacing.xy * (page.imagewidth, page.imagelength))
    is_film = _FILM_WIDTH_MM[0] <= width <= _FILM_WIDTH_MM[1] and _FILM_LENGTH_MM[0] <= length <= _FILM_LENGTH_MM[1]
    return spacing if is_film else None


def _mm_per(unit: str) -> float:
    """0 for what is no unit of length, such as "pixel"."""
    return next((mm for names, mm in _MM_PER_NAMED_UNIT.items() if re.fullmatch(names, unit.strip().lower())), 0.0)


def _if_plausible(row_mm: float, column_mm: float, source: str) -> Spacing | None:
    return Spacing(row_mm, column_mm, source) if Spacing.plausible(row_mm, column_mm) else None
