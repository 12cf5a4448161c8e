"""Size, position and identity from DICOM tags."""

import re
from pathlib import Path

from pydicom import Dataset, uid

from mammoview.imaging.formats.dicom_identity import declares_burnt_in_text, identifiers_of
from mammoview.imaging.formats.dicom_tags import functional_group, number, numbers, text, values
from mammoview.imaging.header import (
    PHANTOM_MAKER,
    Header,
    NotAnImageError,
    check_size,
    deidentification_of,
    position_in_name,
)
from mammoview.model.spacing import Spacing

# CID 4014, by SNOMED CT and by the retired SNOMED-RT code.
VIEW_CODES = {
    "CC": ("399162004", "R-10242"),
    "MLO": ("399368009", "R-10226"),
    "ML": ("399260004", "R-10224"),
    "LM": ("399352003", "R-10228"),
    "LMO": ("399099002", "R-10230"),
    "FB": ("399196006", "R-10244"),
    "SIO": ("399188001", "R-102D0"),
    "XCCL": ("399192008", "R-1024A"),
    "XCCM": ("399101009", "R-1024B"),
}
_PLAIN_VIEWS = ("AP", "PA", "LL", "RL")
"""Any other View Position is free text, which must not reach a library."""
MAGNIFICATION_CODES = ("399163009", "R-102D6")
_LOSSY_SYNTAXES = (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit)
_AXES = {"A": 0, "P": 0, "L": 1, "R": 1, "H": 2, "F": 2}
_PLACEHOLDER_ID = re.compile(r"anon(ymous|ymi[sz]ed)?|unknown|none|null|removed|n/?a|[0x*_.\- ]*", re.IGNORECASE)
_CBIS_ID = re.compile(r"(?:Mass|Calc)-(?:Test|Training)_(P_\d{5})_\w+")


def header_of(dataset: Dataset, path: Path) -> Header:
    rows = int(number(dataset, "Rows", 0))
    columns = int(number(dataset, "Columns", 0))
    frames = int(number(dataset, "NumberOfFrames", 1)) or 1
    if text(dataset, "Modality") == "SEG":
        raise NotAnImageError("a segmentation, not an image")
    check_size(rows, columns, frames)

    patient = text(dataset, "PatientID")
    cbis = _CBIS_ID.fullmatch(patient)
    side = _side(dataset)
    view = _view(dataset)
    named_side, named_view = position_in_name(patient if cbis else path.stem)
    if cbis:
        patient = cbis[1]
    elif _PLACEHOLDER_ID.fullmatch(patient):
        patient = ""
    orientation = tuple(str(direction).strip().upper() for direction in values(dataset, "PatientOrientation"))
    usable = len({_AXES.get(direction[:1]) for direction in orientation} - {None}) == len(orientation) == 2
    return Header(
        path,
        rows,
        columns,
        _spacing(dataset) or Spacing.estimated(rows, columns),
        frames,
        side=side or named_side,
        view=view or named_view,
        inferred=bool((named_side and not side) or (named_view and not view)),
        orientation=orientation if usable else (),
        patient=patient,
        issuer=_issuer(dataset) if patient and not cbis else "",
        tagged_patient=patient,
        patient_is_public=bool(cbis) or text(dataset, "DeidentificationMethod") == deidentification_of(patient),
        patient_name="" if cbis else text(dataset, "PatientName").replace("^", " ").strip(),
        birth_date=text(dataset, "PatientBirthDate"),
        uid=text(dataset, "SOPInstanceUID"),
        study=cbis[1] if cbis else text(dataset, "StudyInstanceUID"),
        date=text(dataset, "StudyDate"),
        modality="film" if cbis else _modality(dataset),
        kind=_kind(dataset, frames),
        is_dicom=True,
        lossy=text(dataset, "LossyImageCompression") == "01"
        or dataset.file_meta.get("TransferSyntaxUID") in _LOSSY_SYNTAXES,
        for_processing=text(dataset, "PresentationIntentType") == "FOR PROCESSING"
        or text(dataset, "SOPClassUID") == uid.DigitalMammographyXRayImageStorageForProcessing,
        synthetic=text(dataset, "Manufacturer") == PHANTOM_MAKER,
        identifiers=() if cbis else identifiers_of(dataset),
        has_burnt_in_text=declares_burnt_in_text(dataset),
        comment=text(dataset, "ImageComments"),
        notes=("Patient Orientation is not usable",) if orientation and not usable else (),
    )


def _issuer(dataset: Dataset) -> str:
    qualifiers = values(dataset, "IssuerOfPatientIDQualifiersSequence")
    universal = text(qualifiers[0], "UniversalEntityID") if qualifiers else ""
    return (text(dataset, "IssuerOfPatientID") or universal).upper().replace("@", " ")


def _spacing(dataset: Dataset) -> Spacing | None:
    def pair(source: Dataset, keyword: str, words: str, divisor: float = 1) -> Spacing | None:
        sizes = [size / divisor for size in numbers(source, keyword)]
        return Spacing(sizes[0], sizes[-1], words) if sizes and Spacing.plausible(*sizes) else None

    measures = functional_group(dataset, "PixelMeasuresSequence")
    factor = max(number(dataset, "EstimatedRadiographicMagnificationFactor", 1), 1)
    imager = "Imager Pixel Spacing" + (f" over magnification {factor:g}" if factor != 1 else "")
    calibrated = text(dataset, "PixelSpacingCalibrationType") in ("GEOMETRY", "FIDUCIAL")
    return (
        (pair(measures, "PixelSpacing", "Pixel Spacing of the slices") if measures is not dataset else None)
        or (pair(dataset, "PixelSpacing", "calibrated Pixel Spacing") if calibrated else None)
        or pair(dataset, "ImagerPixelSpacing", imager, factor)
        or pair(dataset, "PixelSpacing", "Pixel Spacing")
        or pair(dataset, "NominalScannedPixelSpacing", "the scanner's nominal spacing")
    )


def _side(dataset: Dataset) -> str:
    anatomy = functional_group(dataset, "FrameAnatomySequence")
    said = text(dataset, "ImageLaterality"), text(anatomy, "FrameLaterality"), text(dataset, "Laterality")
    return next((side.upper() for side in said if side.upper() in ("L", "R")), "")


def _view(dataset: Dataset) -> str:
    coded = {text(item, "CodeValue") for item in values(dataset, "ViewCodeSequence")}
    position = text(dataset, "ViewPosition").upper()
    by_code = (view for view, codes in VIEW_CODES.items() if coded.intersection(codes))
    return next(by_code, position if position in (*VIEW_CODES, *_PLAIN_VIEWS) else position_in_name(position)[1])


def _modality(dataset: Dataset) -> str:
    if text(dataset, "ConversionType") == "DF" or text(dataset, "DetectorType") == "FILM":
        return "film"
    return "digital" if text(dataset, "PresentationIntentType") or text(dataset, "DetectorType") else ""


def _kind(dataset: Dataset, frames: int) -> str:
    if frames > 1:
        return "tomosynthesis"
    views = values(dataset, "ViewCodeSequence")
    modifiers = {text(item, "CodeValue") for view in views for item in values(view, "ViewModifierCodeSequence")}
    return "magnification" if modifiers.intersection(MAGNIFICATION_CODES) else "mammogram"
