"""The size of a pixel from DICOM tags, after PS3.3 10.7.1.1."""

from pydicom import Dataset

from mammoview.imaging.formats.dicom_tags import functional_group, number, numbers, text
from mammoview.model.spacing import Spacing

MAGNIFIED_FROM = 1.3
"""A breast on the detector is enlarged by about 1.1 at most, and one on a magnification stand by 1.5 to 2."""
_MOST_MAGNIFICATION = 3.0
_USUAL_MAGNIFICATION = 1.8
_ROUNDING = 1.01
_LONGEST_MM = 1000


def spacing_of(dataset: Dataset, rows: int, columns: int, *, is_magnified: bool) -> Spacing:
    stated = _stated(dataset, rows, columns, is_magnified)
    # Converters write 1 mm where they know of no size.
    longest_mm = max(stated.xy * (columns, rows))
    if longest_mm > _LONGEST_MM or (longest_mm > _LONGEST_MM / 2 and stated.row_mm == 1):
        return _estimated(dataset, rows, columns)
    return stated


def _stated(dataset: Dataset, rows: int, columns: int, is_magnified: bool) -> Spacing:
    measures = functional_group(dataset, "PixelMeasuresSequence")
    if measures is not dataset and (of_slices := _pair(measures, "PixelSpacing", "Pixel Spacing of the slices")):
        return of_slices

    calibrated = _pair(dataset, "PixelSpacing", "calibrated Pixel Spacing")
    if calibrated and _is_calibrated(dataset):
        return calibrated
    corrected = _pair(dataset, "PixelSpacing", "Pixel Spacing, corrected for magnification")
    if corrected and _was_corrected(dataset):
        return corrected

    factor = _stated_magnification(dataset, is_magnified)
    if is_magnified and not factor:
        guess = _uncorrected(dataset, _USUAL_MAGNIFICATION) or _estimated(dataset, rows, columns)
        return Spacing(guess.row_mm, guess.column_mm, "magnified by an unknown factor", known=False)
    return _uncorrected(dataset, factor or 1) or _estimated(dataset, rows, columns)


def shows_magnification(dataset: Dataset) -> bool:
    """Whether the geometry is that of a magnification view, whatever the view's codes say."""
    return (_stated_magnification(dataset, is_magnified=False) or 1) >= MAGNIFIED_FROM


def _is_calibrated(dataset: Dataset) -> bool:
    is_own_export = text(dataset, "DeidentificationMethod").startswith("mammoview")
    return is_own_export or text(dataset, "PixelSpacingCalibrationType").upper() in ("GEOMETRY", "FIDUCIAL")


def _was_corrected(dataset: Dataset) -> bool:
    """Whether Pixel Spacing is Imager Pixel Spacing over one plausible magnification."""
    pixel = _pair(dataset, "PixelSpacing", "")
    imager = _pair(dataset, "ImagerPixelSpacing", "")
    if not pixel or not imager:
        return False
    least, most = sorted(imager.xy / pixel.xy)
    return bool(least > _ROUNDING and most <= _MOST_MAGNIFICATION and most / least < _ROUNDING**2)


def _stated_magnification(dataset: Dataset, is_magnified: bool) -> float | None:
    geometry = functional_group(dataset, "XRayGeometrySequence")
    factors = [number(geometry, "EstimatedRadiographicMagnificationFactor", 0)]
    if to_patient := number(geometry, "DistanceSourceToPatient", 0):
        factors.append(number(geometry, "DistanceSourceToDetector", 0) / to_patient)
    least = _ROUNDING if is_magnified else 1  # In a magnified view, a factor of 1 is a default that was left in.
    return next((factor for factor in factors if least <= factor <= _MOST_MAGNIFICATION), None)


def _uncorrected(dataset: Dataset, factor: float) -> Spacing | None:
    detector = functional_group(dataset, "FramePixelDataPropertiesSequence")
    over = f" over magnification {factor:.4g}" if factor != 1 else ""
    return (
        _pair(detector, "ImagerPixelSpacing", f"Imager Pixel Spacing{over}", factor)
        or _pair(dataset, "ImagerPixelSpacing", f"Imager Pixel Spacing{over}", factor)
        or _pair(dataset, "PixelSpacing", "Pixel Spacing")
        or _pair(dataset, "NominalScannedPixelSpacing", f"the scanner's nominal spacing{over}", factor)
    )


def _estimated(dataset: Dataset, rows: int, columns: int) -> Spacing:
    ratio = numbers(dataset, "PixelAspectRatio")
    if len(ratio) == 2 and min(ratio) > 0:
        return Spacing.estimated(rows, columns, aspect=ratio[0] / ratio[1])
    return Spacing.estimated(rows, columns)


def _pair(source: Dataset, keyword: str, words: str, divisor: float = 1) -> Spacing | None:
    sizes = [size / divisor for size in numbers(source, keyword)]
    return Spacing(sizes[0], sizes[-1], words) if sizes and Spacing.plausible(*sizes) else None
