"""Side, view, modifiers, orientation and the order of slices from DICOM tags."""

import re

import numpy as np
from pydicom import Dataset

from mammoview.imaging.formats.dicom_tags import functional_group, numbers, text, values
from mammoview.imaging.header import position_in_name
from mammoview.imaging.modifiers import Modifier
from mammoview.model.arrays import Array

# CID 4014 and 4015, by SNOMED CT and by the retired SNOMED-RT code.
VIEW_CODES = {
    "CC": ("399162004", "R-10242"),
    "MLO": ("399368009", "R-10226"),
    "ML": ("399260004", "R-10224"),
    "LM": ("399352003", "R-10228"),
    "LMO": ("399099002", "R-10230"),
    "FB": ("399196006", "R-10244"),
    "SIO": ("399188001", "R-102D0"),
    "ISO": ("441555000", "R-40AAA"),
    "XCCL": ("399192008", "R-1024A"),
    "XCCM": ("399101009", "R-1024B"),
}
MODIFIER_CODES = {
    Modifier.MAGNIFICATION: ("399163009", "R-102D6"),
    Modifier.SPOT: ("399055006", "R-102D7"),
    Modifier.IMPLANT_DISPLACED: ("399209000", "R-102D5"),
    Modifier.ROLLED_LATERAL: ("399197002", "R-102D3"),
    Modifier.ROLLED_MEDIAL: ("399226006", "R-102D4"),
    Modifier.ROLLED_INFERIOR: ("414493004", "R-102CA"),
    Modifier.ROLLED_SUPERIOR: ("415670009", "R-102C9"),
    Modifier.CLEAVAGE: ("399161006", "R-102D2"),
    Modifier.AXILLARY_TAIL: ("399011000", "R-102D1"),
    Modifier.AXILLARY_TISSUE: ("442580003", "R-40AB2"),
    Modifier.TANGENTIAL: ("399110001", "R-102C2"),
    Modifier.NIPPLE_IN_PROFILE: ("442581004", "R-40AB3"),
    Modifier.ANTERIOR_COMPRESSION: ("441752004", "P2-00161"),
    Modifier.INFRAMAMMARY_FOLD: ("442593008", "R-40ABE"),
    Modifier.SPECIMEN: ("127457009", "G-8310"),
    Modifier.PARTIAL: ("R-102D8",),
}
_MODIFIER_OF_CODE = {code: modifier for modifier, codes in MODIFIER_CODES.items() for code in codes}
# Image Type's third and later values, from PS3.3 C.8.11.7.1.4.
_IMAGE_TYPES = {
    Modifier.SUBTRACTED: r"SUBTRACTION|RECOMBINED",
    Modifier.HIGH_ENERGY: r"HIGH_ENERGY",
    Modifier.STEREOTACTIC: r"(STEREO|PREFIRE|POSTFIRE|POSTBIOPSY|POSTMARKER|TOMO_SCOUT)\w*",
    Modifier.PROJECTION: r"TOMO_PROJ",
    Modifier.GENERATED: r"GENERATED_2D",
}
# The ACR's abbreviations, which some makers put in View Position: MCC, MLOID, CV.
_ABBREVIATED = re.compile(r"[LR]??(M|S|SM|MS)?(CC|MLO|ML|LM|XCCL|XCCM)?[ _]?(ID|RL|RM|RI|RS|CV|AT|TAN|SPECIMEN)?")
_ABBREVIATIONS = {
    "M": Modifier.MAGNIFICATION,
    "S": Modifier.SPOT,
    "ID": Modifier.IMPLANT_DISPLACED,
    "RL": Modifier.ROLLED_LATERAL,
    "RM": Modifier.ROLLED_MEDIAL,
    "RI": Modifier.ROLLED_INFERIOR,
    "RS": Modifier.ROLLED_SUPERIOR,
    "CV": Modifier.CLEAVAGE,
    "AT": Modifier.AXILLARY_TAIL,
    "TAN": Modifier.TANGENTIAL,
    "SPECIMEN": Modifier.SPECIMEN,
}
_PLAIN_VIEWS = ("AP", "PA", "LL", "RL")
"""Any other View Position is free text, which must not reach a library."""
_DIRECTIONS = ("RL", "AP", "FH")
"""Where each of the patient's three axes runs from and to."""


def side_of(dataset: Dataset) -> str:
    anatomy = functional_group(dataset, "FrameAnatomySequence")
    said = text(dataset, "ImageLaterality"), text(anatomy, "FrameLaterality"), text(dataset, "Laterality")
    return next((side.upper() for side in said if side.upper() in ("L", "R")), "")


def view_of(dataset: Dataset) -> str:
    coded = {text(item, "CodeValue") for item in values(dataset, "ViewCodeSequence")}
    for view, codes in VIEW_CODES.items():
        if coded.intersection(codes):
            return view
    position = text(dataset, "ViewPosition").upper()
    if position in (*VIEW_CODES, *_PLAIN_VIEWS):
        return position
    return position_in_name(position)[1] or _abbreviated(position)[0]


def modifiers_of(dataset: Dataset) -> set[Modifier]:
    found = _abbreviated(text(dataset, "ViewPosition").upper())[1]
    views = values(dataset, "ViewCodeSequence")
    for holder in (dataset, *views):
        codes = [text(item, "CodeValue") for item in values(holder, "ViewModifierCodeSequence")]
        found.update(_MODIFIER_OF_CODE.get(code, Modifier.OTHER) for code in codes if code)
    for view in views:  # A specimen is coded as a view, and some makers code a cleavage so too.
        if modifier := _MODIFIER_OF_CODE.get(text(view, "CodeValue")):
            found.add(modifier)
    for modifier, term in _IMAGE_TYPES.items():
        if any(re.fullmatch(term, value) for value in _image_type(dataset)):
            found.add(modifier)
    if text(dataset, "PartialView").upper() == "YES" or values(dataset, "PartialViewCodeSequence"):
        found.add(Modifier.PARTIAL)
    return found


def is_slice(dataset: Dataset) -> bool:
    """Some makers store a volume as a file for each slice."""
    image_type = _image_type(dataset)
    return "TOMOSYNTHESIS" in image_type and "GENERATED_2D" not in image_type


def stated_orientation(dataset: Dataset) -> tuple[str, ...]:
    return tuple(str(direction).strip().upper() for direction in values(dataset, "PatientOrientation"))


def is_usable(orientation: tuple[str, ...]) -> bool:
    """Whether it is two directions, along different axes."""
    axes = {axis for direction in orientation for axis in _DIRECTIONS if direction and direction[0] in axis}
    return len(axes) == len(orientation) == 2


def plane_orientation(dataset: Dataset) -> tuple[str, ...]:
    """A volume's Image Orientation (Patient), in the letters of Patient Orientation."""
    cosines = _cosines(dataset)
    return () if cosines is None else tuple(_letters(direction) for direction in cosines)


def frame_order(dataset: Dataset, frames: int) -> tuple[int, ...]:
    """The frames by their Plane Position. Empty if the file has them in order, either way round, or does not say."""
    if frames < 3:
        return ()
    depths = _depths(dataset, frames)
    if len(depths) != frames:
        return ()
    steps = np.diff(depths)
    if (steps >= 0).all() or (steps <= 0).all():
        return ()
    return tuple(np.argsort(depths, kind="stable").tolist())


def _depths(dataset: Dataset, frames: int) -> Array:
    """How far through the breast each frame lies."""
    planes = (functional_group(dataset, "PlanePositionSequence", frame) for frame in range(frames))
    stated = [numbers(plane, "ImagePositionPatient") for plane in planes]
    if any(len(position) != 3 for position in stated):  # A secondary capture lists its frames' places.
        return np.array(numbers(dataset, "SliceLocationVector") or numbers(dataset, "PageNumberVector"))
    positions = np.array(stated)
    cosines = _cosines(dataset)
    depths = np.zeros(frames) if cosines is None else positions @ np.cross(cosines[0], cosines[1])
    return depths if np.ptp(depths) else positions[:, np.ptp(positions, axis=0).argmax()]


def _abbreviated(position: str) -> tuple[str, set[Modifier]]:
    match = _ABBREVIATED.fullmatch(position)
    if not match or position in (*VIEW_CODES, *_PLAIN_VIEWS):
        return "", set()
    prefixes, view, suffix = match.groups("")
    words = [*prefixes, suffix] if view else [suffix]
    return view, {_ABBREVIATIONS[word] for word in words if word}


def _image_type(dataset: Dataset) -> list[str]:
    frame_type = values(functional_group(dataset, "XRay3DFrameTypeSequence"), "FrameType")
    return [str(value).strip().upper() for value in values(dataset, "ImageType")[2:] + frame_type[2:]]


def _cosines(dataset: Dataset) -> Array | None:
    """The patient's directions in which x and y grow, as two rows."""
    cosines = numbers(functional_group(dataset, "PlaneOrientationSequence"), "ImageOrientationPatient")
    return np.reshape(cosines, (2, 3)) if len(cosines) == 6 else None


def _letters(direction: Array) -> str:
    """The strongest first, such as FL."""
    axes = [axis for axis in np.argsort(-np.abs(direction), kind="stable") if abs(direction[axis]) > 0.25]
    return "".join(_DIRECTIONS[axis][int(direction[axis] > 0)] for axis in axes)
