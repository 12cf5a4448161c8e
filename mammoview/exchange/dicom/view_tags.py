"""The tags by which an exported image reads back as the same kind of view, with pixels of the same size."""

from fractions import Fraction

from pydicom import Dataset
from pydicom.valuerep import DSfloat

from mammoview.imaging.formats.dicom_tags import assign
from mammoview.imaging.formats.dicom_view import MODIFIER_CODES, VIEW_CODES
from mammoview.imaging.header import Header
from mammoview.imaging.modifiers import Modifier

_UNKNOWN = ("261665006", "Unknown")
_IMAGE_TYPES = {
    Modifier.SUBTRACTED: "SUBTRACTION",
    Modifier.HIGH_ENERGY: "HIGH_ENERGY",
    Modifier.STEREOTACTIC: "STEREO_SCOUT",
    Modifier.PROJECTION: "TOMO_PROJ",
    Modifier.GENERATED: "GENERATED_2D",
}


def add_view(dataset: Dataset, header: Header) -> None:
    dataset.ViewPosition = header.view if header.view in VIEW_CODES else ""
    image_type = [_IMAGE_TYPES[modifier] for modifier in header.modifiers if modifier in _IMAGE_TYPES]
    if header.kind == "tomosynthesis" and header.frames == 1:
        image_type.insert(0, "TOMOSYNTHESIS")
    if image_type:
        dataset.ImageType = ["DERIVED", "SECONDARY", *image_type]
    if Modifier.PARTIAL in header.modifiers:
        dataset.PartialView = "YES"
    coded = [modifier for modifier in header.modifiers if modifier not in (*_IMAGE_TYPES, Modifier.PARTIAL)]
    if coded:
        view = _code(VIEW_CODES[header.view][0], header.view) if header.view in VIEW_CODES else _code(*_UNKNOWN)
        view.ViewModifierCodeSequence = [
            _code(MODIFIER_CODES[modifier][0], modifier.value) if modifier in MODIFIER_CODES else _code(*_UNKNOWN)
            for modifier in coded
        ]
        dataset.ViewCodeSequence = [view]


def add_spacing(dataset: Dataset, header: Header) -> None:
    spacing = header.spacing
    if spacing.known:
        dataset.PixelSpacing = [DSfloat(size, True) for size in (spacing.row_mm, spacing.column_mm)]
        if Modifier.MAGNIFICATION in header.modifiers:
            dataset.PixelSpacingCalibrationType = "GEOMETRY"
            dataset.PixelSpacingCalibrationDescription = "Corrected for magnification"
    elif spacing.row_mm != spacing.column_mm:
        aspect = Fraction(spacing.row_mm / spacing.column_mm).limit_denominator(1000)
        dataset.PixelAspectRatio = [aspect.numerator, aspect.denominator]


def _code(value: str, meaning: str) -> Dataset:
    item = Dataset()
    assign(item, {"CodeValue": value, "CodingSchemeDesignator": "SCT", "CodeMeaning": meaning})
    return item
