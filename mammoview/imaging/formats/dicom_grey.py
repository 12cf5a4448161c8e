"""The grey pipeline that a data set's tags describe."""

from dataclasses import dataclass

import numpy as np
from pydicom import Dataset
from pydicom.pixels import apply_color_lut

from mammoview.imaging.formats.dicom_bits import are_words
from mammoview.imaging.formats.dicom_tags import functional_group, number, numbers, text, values
from mammoview.imaging.grey import Grey, Voi
from mammoview.model.arrays import Array
from mammoview.model.errors import MammoviewError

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
    vois = _vois(functional_group(dataset, "FrameVOILUTSequence", frame), modality)
    if not vois and len(stored) == 256:
        vois = (Voi.spanning("As stored", modality.min(), modality.max()),)
    return Grey.of(modality, inverted=inverted, padding=padding, vois=vois)


def palette_of(dataset: Dataset) -> Array:
    """Red, green and blue for each stored value, in 8 bits for an 8-bit picture."""
    is_deep = number(dataset, "BitsAllocated", 16) > 8
    try:
        colours = apply_color_lut(np.arange(65536 if is_deep else 256), dataset)[:, :3]
    except (ValueError, AttributeError, TypeError, IndexError) as error:
        raise MammoviewError("its Palette Color Lookup Table is missing or damaged") from error
    _, little_endian = dataset.original_encoding
    if little_endian is False and "RedPaletteColorLookupTableData" in dataset:
        colours = colours.byteswap()
    if colours.max() <= 255:
        return colours.astype(np.uint8)
    return colours if is_deep else (colours >> 8).astype(np.uint8)


def has_unreadable_table(dataset: Dataset) -> bool:
    windows = functional_group(dataset, "FrameVOILUTSequence")
    tables = values(dataset, "ModalityLUTSequence") + values(windows, "VOILUTSequence")
    filled = [table for table in tables if values(table, "LUTDescriptor") or values(table, "LUTData")]
    return not all(map(_is_whole, filled))


def _is_whole(table: Dataset) -> bool:
    return len(numbers(table, "LUTDescriptor")) == 3 and bool(values(table, "LUTData"))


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


def _vois(source: Dataset, modality: Array) -> tuple[Voi, ...]:
    signed = bool(modality.min() < 0)
    has_fractions = 0 < abs(modality[1] - modality[0]) < 1
    function = text(source, "VOILUTFunction")
    if function not in ("SIGMOID", "LINEAR_EXACT"):
        function = "LINEAR"
    names = dict(enumerate(values(source, "WindowCenterWidthExplanation")))
    windows = zip(numbers(source, "WindowCenter"), numbers(source, "WindowWidth"))
    vois = []
    for index, (centre, width) in enumerate(windows):
        if width > 0:
            name = str(names.get(index) or f"Window {index + 1}")
            # LINEAR takes 1 off the width, since it is meant for whole numbers.
            is_too_narrow = function == "LINEAR" and width < (2 if has_fractions else 1)
            vois.append(Voi(name, centre, width, "LINEAR_EXACT" if is_too_narrow else function))
    for index, item in enumerate(values(source, "VOILUTSequence")):
        if lut := _lut(item, signed):
            curve = (lut.entries / _white(lut)).astype(np.float32)
            name = f"{text(item, 'LUTExplanation') or index + 1} (table)"
            last_mapped = lut.first_mapped + len(lut.entries) - 1
            vois.append(Voi.spanning(name, lut.first_mapped, last_mapped, curve))
    return tuple(vois)


def _white(lut: _Lut) -> int:
    """The entry that stands for white. A descriptor may claim more bits than the entries have, or fewer."""
    highest = max(int(lut.entries.max()), 1)
    bits = highest.bit_length() if highest.bit_length() < lut.bits - 1 else lut.bits
    return max((1 << bits) - 1, highest)


def _lut(item: Dataset, signed: bool) -> _Lut | None:
    """As PS3.3 C.11.1.1.1 describes it. The length of the data says whether an entry is a byte or a word."""
    if not _is_whole(item):
        return None
    stated_count, first_mapped, bits = numbers(item, "LUTDescriptor")
    count = _as_short(stated_count, signed=False) or 65536  # A full table's length does not fit, and is written as 0.
    data = values(item, "LUTData")
    if isinstance(data[0], bytes):
        _, little_endian = item.original_encoding
        order = ">" if little_endian is False else "<"
        padded = data[0] + bytes(len(data[0]) % 2)
        entries = np.frombuffer(padded, f"{order}u2").astype("<u2")
    else:
        entries = (np.array(data) % 65536).astype("<u2")
    as_bytes = entries.view(np.uint8)
    is_half_as_long = len(entries) == (count + 1) // 2 < count
    if (bits <= 8 and len(entries) < count) or (is_half_as_long and not are_words(as_bytes.tobytes())):
        entries = as_bytes
    return _Lut(_as_short(first_mapped, signed), entries[:count], min(max(int(bits), 1), 16))


def _as_short(value: float, signed: bool) -> int:
    """Elements that may be US or SS are often written as the wrong one."""
    return (int(value) + 32768) % 65536 - 32768 if signed else int(value) % 65536
