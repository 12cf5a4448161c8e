"""The grey pipeline that a data set's tags describe."""

from dataclasses import dataclass

import numpy as np
from pydicom import Dataset

from mammoview.imaging.formats.dicom_tags import functional_group, number, numbers, text, values
from mammoview.imaging.grey import Grey, Voi
from mammoview.model.arrays import Array

_LOG_SCALE = 1000.0


@dataclass(frozen=True, eq=False)
class _Lut:
    first_mapped: int
    entries: Array
    bits: int


def grey_of(dataset: Dataset, frame: int, stored: Array, for_processing: bool) -> Grey:
    """`stored` holds the stored value of each code."""
    signed = bool(stored[0] < 0)
    modality = _modality_values(dataset, frame, stored, signed)
    padding = _padding(dataset, stored, signed)
    inverted = (
        text(dataset, "PhotometricInterpretation") == "MONOCHROME1"
        or text(dataset, "PresentationLUTShape") == "INVERSE"
    )
    if for_processing:
        if text(dataset, "PixelIntensityRelationship") != "LOG":
            modality = _LOG_SCALE * np.log(np.maximum(modality, 1))
            inverted = number(dataset, "PixelIntensityRelationshipSign", 1) > 0
        return Grey.of(modality, inverted=inverted, padding=padding)
    vois = _vois(functional_group(dataset, "FrameVOILUTSequence", frame), bool(modality.min() < 0))
    if not vois and len(stored) == 256:
        vois = (Voi.spanning("As stored", modality.min(), modality.max()),)
    return Grey.of(modality, inverted=inverted, padding=padding, vois=vois)


def _modality_values(dataset: Dataset, frame: int, stored: Array, signed: bool) -> Array:
    for item in values(dataset, "ModalityLUTSequence"):
        if lut := _lut(item, signed):
            index = np.clip(stored - lut.first_mapped, 0, len(lut.entries) - 1).astype(int)
            return lut.entries[index].astype(float)
    source = functional_group(dataset, "PixelValueTransformationSequence", frame)
    return stored * (number(source, "RescaleSlope", 1) or 1) + number(source, "RescaleIntercept", 0)


def _padding(dataset: Dataset, stored: Array, signed: bool) -> Array | None:
    value = numbers(dataset, "PixelPaddingValue")
    if not value:
        return None
    ends = [_as_short(end, signed) for end in value + numbers(dataset, "PixelPaddingRangeLimit")]
    return (stored >= min(ends)) & (stored <= max(ends))


def _vois(source: Dataset, signed: bool) -> tuple[Voi, ...]:
    function = text(source, "VOILUTFunction")
    if function not in ("SIGMOID", "LINEAR_EXACT"):
        function = "LINEAR"
    names = dict(enumerate(values(source, "WindowCenterWidthExplanation")))
    windows = zip(numbers(source, "WindowCenter"), numbers(source, "WindowWidth"))
    vois = []
    for index, (centre, width) in enumerate(windows):
        if width > 0:
            name = str(names.get(index) or f"Window {index + 1}")
            vois.append(Voi(name, centre, width, function))
    for index, item in enumerate(values(source, "VOILUTSequence")):
        if lut := _lut(item, signed):
            curve = (lut.entries / max((1 << lut.bits) - 1, lut.entries.max())).astype(np.float32)
            name = f"{text(item, 'LUTExplanation') or index + 1} (table)"
            last_mapped = lut.first_mapped + len(lut.entries) - 1
            vois.append(Voi.spanning(name, lut.first_mapped, last_mapped, curve))
    return tuple(vois)


def _lut(item: Dataset, signed: bool) -> _Lut | None:
    """As PS3.3 C.11.1.1.1 describes it."""
    descriptor = numbers(item, "LUTDescriptor")
    data = values(item, "LUTData")
    if len(descriptor) != 3 or not data:
        return None
    stated_count, first_mapped, bits = descriptor
    count = _as_short(stated_count, signed=False) or 65536  # A full table's length does not fit, and is written as 0.
    if isinstance(data[0], bytes):
        one_byte_each = bits <= 8 and len(data[0]) < 2 * count
        _, little_endian = item.original_encoding
        order = ">" if little_endian is False else "<"
        entries = np.frombuffer(data[0], "u1" if one_byte_each else f"{order}u2")
    else:
        entries = np.array(data) % 65536
    return _Lut(_as_short(first_mapped, signed), entries[:count], int(bits))


def _as_short(value: float, signed: bool) -> int:
    """Elements that may be US or SS are often written as the wrong one."""
    return (int(value) + 32768) % 65536 - 32768 if signed else int(value) % 65536
