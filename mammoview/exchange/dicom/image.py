"""The pixels of an exported DICOM image, and the numbers that say how to show them."""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np
from pydicom import Dataset
from pydicom.tag import Tag
from pydicom.valuerep import DSfloat

from mammoview.imaging.files import ImageFile
from mammoview.imaging.formats.dicom import Dicom
from mammoview.imaging.formats.dicom_tags import assign, functional_group, number, numbers, text, values
from mammoview.imaging.header import Header
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.arrays import Array

# Only numbers and words from these lists are copied: never free text, which could say anything.
_WORDS = {
    "PresentationLUTShape": ("IDENTITY", "INVERSE"),
    "PixelIntensityRelationship": ("LIN", "LOG"),
}
_FUNCTIONS = ("LINEAR", "LINEAR_EXACT", "SIGMOID")


def with_pixels(dataset: Dataset, file: ImageFile, image: Mammogram, slices: Sequence[Array]) -> Dataset:
    """A copy of `dataset` with those slices, uncompressed. They are codes of `file`, and `image` is one of them."""
    copy = deepcopy(dataset)
    original = file.reader.dataset if isinstance(file.reader, Dicom) else Dataset()
    pixels = np.stack(slices) if len(slices) > 1 else slices[0]
    if number(original, "PixelRepresentation", 0) and number(original, "BitsAllocated", 16) <= 16:
        pixels = (pixels ^ (1 << 8 * pixels.itemsize - 1)).view(f"i{pixels.itemsize}")

    photometric = text(original, "PhotometricInterpretation")
    has_grey_tags = bool(original) and photometric != "PALETTE COLOR"
    is_inverted = photometric == "MONOCHROME1" if has_grey_tags else image.grey.slope < 0
    # A raw negative is left as it was, and is turned back again when it is read.
    is_turned_back = image.header.turned_back and not image.header.for_processing
    if is_turned_back:
        is_inverted = image.grey.slope < 0
    photometric = "MONOCHROME1" if is_inverted else "MONOCHROME2"
    copy.set_pixel_data(pixels, photometric, _bits_stored(original, pixels), generate_instance_uid=False)

    if has_grey_tags:
        _copy_grey_tags(original, copy, file.middle_frame)
    if is_turned_back:
        copy.pop("PresentationLUTShape", None)
    if len(slices) > 1:
        _complete_volume(copy, image.header)
    if "RescaleIntercept" in copy:
        copy.RescaleType = "US"
    return copy


def _bits_stored(original: Dataset, pixels: Array) -> int:
    """As the file says, unless its data are deeper."""
    allocated = 8 * pixels.itemsize
    bits = min(int(number(original, "BitsStored", 0)) or allocated, allocated)
    magnitude_bits = bits - 1 if pixels.dtype.kind == "i" else bits
    fits = -(1 << magnitude_bits) <= int(pixels.min()) and int(pixels.max()) < 1 << magnitude_bits
    return bits if fits else allocated


def _copy_grey_tags(original: Dataset, copy: Dataset, frame: int) -> None:
    windows = functional_group(original, "FrameVOILUTSequence", frame)
    rescale = functional_group(original, "PixelValueTransformationSequence", frame)
    numeric = {"WindowCenter": windows, "WindowWidth": windows, "RescaleSlope": rescale, "RescaleIntercept": rescale}
    for keyword, source in numeric.items():
        if found := numbers(source, keyword):
            setattr(copy, keyword, [DSfloat(one, auto_format=True) for one in found])

    for keyword, words in _WORDS.items():
        if text(original, keyword) in words:
            setattr(copy, keyword, text(original, keyword))
    if text(windows, "VOILUTFunction") in _FUNCTIONS:
        copy.VOILUTFunction = text(windows, "VOILUTFunction")

    for keyword in ("PixelPaddingValue", "PixelPaddingRangeLimit", "PixelIntensityRelationshipSign"):
        if values(original, keyword):
            element = original[keyword]
            copy.add_new(keyword, element.VR if element.VR in ("US", "SS") else "US", element.value)

    for source, sequence in ((original, "ModalityLUTSequence"), (windows, "VOILUTSequence")):
        if tables := [item for item in values(source, sequence) if "LUTData" in item and "LUTDescriptor" in item]:
            setattr(copy, sequence, [_bare_table(table) for table in tables])


def _bare_table(table: Dataset) -> Dataset:
    """Without its explanation, which is free text."""
    return Dataset({element.tag: element for element in (table["LUTDescriptor"], table["LUTData"])})


def _complete_volume(copy: Dataset, header: Header) -> None:
    """What a multi-frame secondary capture must have. The page numbers keep the slices' order."""
    copy.FrameIncrementPointer = Tag("PageNumberVector")
    copy.PageNumberVector = [header.place_of(frame) + 1 for frame in range(header.frames)]
    if copy.PhotometricInterpretation == "MONOCHROME2":
        defaults = {"PresentationLUTShape": "IDENTITY", "RescaleIntercept": 0, "RescaleSlope": 1}
        assign(copy, {keyword: value for keyword, value in defaults.items() if keyword not in copy})
