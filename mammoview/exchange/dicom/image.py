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
from mammoview.imaging.grey import Grey
from mammoview.model.arrays import Array

# Only numbers and words from these lists are copied: never free text, which could say anything.
_WORDS = {
    "PresentationLUTShape": ("IDENTITY", "INVERSE"),
    "PixelIntensityRelationship": ("LIN", "LOG"),
}
_FUNCTIONS = ("LINEAR", "LINEAR_EXACT", "SIGMOID")


def with_pixels(dataset: Dataset, file: ImageFile, grey: Grey, slices: Sequence[Array]) -> Dataset:
    """A copy of `dataset` with those slices, uncompressed. They are codes of `file`, read by `grey`."""
    image = deepcopy(dataset)
    original = file.reader.dataset if isinstance(file.reader, Dicom) else Dataset()
    pixels = np.stack(slices) if len(slices) > 1 else slices[0]
    signed = number(original, "PixelRepresentation", 0) and number(original, "BitsAllocated", 16) <= 16
    if signed:
        pixels = (pixels ^ (1 << 8 * pixels.itemsize - 1)).view(f"i{pixels.itemsize}")
    inverted = text(original, "PhotometricInterpretation") == "MONOCHROME1" if original else grey.slope < 0
    bits = min(int(number(original, "BitsStored", 0)) or 16, 8 * pixels.itemsize)
    image.set_pixel_data(pixels, "MONOCHROME1" if inverted else "MONOCHROME2", bits, generate_instance_uid=False)

    windows = functional_group(original, "FrameVOILUTSequence", file.middle_frame)
    rescale = functional_group(original, "PixelValueTransformationSequence", file.middle_frame)
    for source, keywords in (
        (windows, ("WindowCenter", "WindowWidth")),
        (rescale, ("RescaleSlope", "RescaleIntercept")),
    ):
        assign(image, {key: [DSfloat(n, True) for n in found] for key in keywords if (found := numbers(source, key))})
    assign(image, {key: text(original, key) for key, words in _WORDS.items() if text(original, key) in words})
    if text(windows, "VOILUTFunction") in _FUNCTIONS:
        image.VOILUTFunction = text(windows, "VOILUTFunction")
    for key in ("PixelPaddingValue", "PixelPaddingRangeLimit", "PixelIntensityRelationshipSign"):
        if values(original, key):
            image.add_new(key, original[key].VR if original[key].VR in ("US", "SS") else "US", original[key].value)
    for source, sequence in ((original, "ModalityLUTSequence"), (windows, "VOILUTSequence")):
        if tables := [item for item in values(source, sequence) if "LUTData" in item and "LUTDescriptor" in item]:
            setattr(image, sequence, [Dataset({e.tag: e for e in (t["LUTDescriptor"], t["LUTData"])}) for t in tables])
    if len(slices) > 1:
        _complete_volume(image)
    if "RescaleIntercept" in image:
        image.RescaleType = "US"
    return image


def _complete_volume(image: Dataset) -> None:
    """What a multi-frame secondary capture must have."""
    image.FrameIncrementPointer = Tag("PageNumberVector")
    image.PageNumberVector = list(range(1, image.NumberOfFrames + 1))
    if image.PhotometricInterpretation == "MONOCHROME2":
        defaults = {"PresentationLUTShape": "IDENTITY", "RescaleIntercept": 0, "RescaleSlope": 1}
        assign(image, {keyword: value for keyword, value in defaults.items() if keyword not in image})
