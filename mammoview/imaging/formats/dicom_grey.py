"""The grey pipeline that a data set's tags describe."""

import numpy as np
from pydicom import Dataset

from mammoview.imaging.formats.dicom_tags import functional_group, number, numbers, text, values
from mammoview.imaging.grey import Grey, Voi
from mammoview.model.arrays import Array

_LOG_SCALE = 1000.0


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
            first, entries, _ = lut
            return entries[np.clip(stored - first, 0, len(entries) - 1).astype(int)].astype(float)
    source = functional_group(dataset, "PixelValueTransformationSequence", frame)
    return stored * (number(source, "RescaleSlope", 1) or 1) + number(source, "RescaleIntercept", 0)


def _padding(dataset: Dataset, stored: Array, signed: bool) -> Array | None:
    if not (value := numbers(dataset, "PixelPaddingValue")):
        return None
    ends = [_as_short(end, signed) for end in value + numbers(dataset, "PixelPaddingRangeLimit")]
    return (stored >= min(ends)) & (stored <= max(ends))


def _vois(source: Dataset, signed: bool) -> tuple[Voi, ...]:
    function = text(source, "VOILUTFunction")
    function = function if function in ("SIGMOID", "LINEAR_EXACT") else "LINEAR"
    names = dict(enumerate(values(source, "WindowCenterWidthExplanation")))
    vois = [
        Voi(str(names.get(index) or f"Window {index + 1}"), centre, width, function)
        for index, (centre, width) in enumerate(zip(numbers(source, "WindowCenter"), numbers(source, "WindowWidth")))
        if width > 0
    ]
    for index, item in enumerate(values(source, "VOILUTSequence")):
        if lut := _lut(item, signed):
            first, entries, bits = lut
            curve = (entries / max((1 << bits) - 1, entries.max())).astype(np.float32)
            name = f"{text(item, 'LUTExplanation') or index + 1} (table)"
            vois.append(Voi.spanning(name, first, first + len(entries) - 1, curve))
    return tuple(vois)


def _lut(item: Dataset, signed: bool) -> tuple[int, Array, int] | None:
    """The first value mapped, the entries and their depth (PS3.3 C.11.1.1.1)."""
    descriptor, data = numbers(item, "LUTDescriptor"), values(item, "LUTData")
    if len(descriptor) != 3 or not data:
        return None
    count = int(descriptor[0]) % 65536 or 65536
    if isinstance(data[0], bytes):
        packed = descriptor[2] <= 8 and len(data[0]) < 2 * count
        order = ">" if item.original_encoding[1] is False else "<"
        entries = np.frombuffer(data[0], "u1" if packed else f"{order}u2")
    else:
        entries = np.array(data) % 65536
    return _as_short(descriptor[1], signed), entries[:count], int(descriptor[2])


def _as_short(value: float, signed: bool) -> int:
    """Elements that may be US or SS are often written as the wrong one."""
    return (int(value) + 32768) % 65536 - 32768 if signed else int(value) % 65536
