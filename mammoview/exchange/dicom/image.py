"""The pixels of an exported DICOM image, and the numbers that say how to show them."""

import struct
from collections.abc import Iterable
from copy import deepcopy
from typing import BinaryIO

import numpy as np
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.tag import Tag
from pydicom.valuerep import DSfloat

from mammoview.imaging.files import ImageFile
from mammoview.imaging.formats.dicom import Dicom
from mammoview.imaging.formats.dicom_tags import assign, functional_group, number, numbers, text, values
from mammoview.imaging.header import Header
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.arrays import Array
from mammoview.model.errors import FileError

# Only numbers and words from these lists are copied: never free text, which could say anything.
_WORDS = {
    "PresentationLUTShape": ("IDENTITY", "INVERSE"),
    "PixelIntensityRelationship": ("LIN", "LOG"),
}
_FUNCTIONS = ("LINEAR", "LINEAR_EXACT", "SIGMOID")
_PIXEL_DATA = Tag("PixelData")
_LONGEST_VALUE = 0xFFFFFFFE


def write_image(out: BinaryIO, dataset: Dataset, file: ImageFile, image: Mammogram, slices: Iterable[Array]) -> None:
    """`dataset` with those slices, uncompressed. They are codes of `file`, and `image` is one of them.

    pydicom would need all of them at once, so it writes only the tags.
    """
    original = file.reader.dataset if isinstance(file.reader, Dicom) else Dataset()
    tags = _with_pixel_tags(dataset, original, image, file.middle_frame)
    length = image.pixels.nbytes * image.header.frames
    padding = bytes(length % 2)
    if length > _LONGEST_VALUE:
        raise FileError(file.path, "has over 4 GB of pixels, which an uncompressed DICOM file cannot hold")

    tags.save_as(out, enforce_file_format=True)
    vr = b"OB" if tags.BitsAllocated == 8 else b"OW"
    out.write(struct.pack("<2H2s2xI", _PIXEL_DATA.group, _PIXEL_DATA.element, vr, length + len(padding)))
    is_deeper = False
    for codes in slices:
        pixels = _stored_values(codes.astype(image.pixels.dtype, casting="safe", copy=False), tags)
        is_deeper = is_deeper or not _fits(pixels, tags.BitsStored)
        out.write(np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("<")).data)
    out.write(padding)

    if is_deeper:  # Than the file says. The corrected tags take exactly the room of the first.
        assign(tags, {"BitsStored": tags.BitsAllocated, "HighBit": tags.BitsAllocated - 1})
        out.seek(0)
        tags.save_as(out, enforce_file_format=True)


def _with_pixel_tags(dataset: Dataset, original: Dataset, image: Mammogram, middle_frame: int) -> Dataset:
    copy = deepcopy(dataset)
    copy.file_meta = FileMetaDataset()
    copy.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    allocated = 8 * image.pixels.itemsize
    stored = min(int(number(original, "BitsStored", 0)) or allocated, allocated)
    is_signed = bool(number(original, "PixelRepresentation", 0)) and number(original, "BitsAllocated", 16) <= 16
    copy.Rows, copy.Columns = image.pixels.shape
    assign(copy, {"SamplesPerPixel": 1, "PixelRepresentation": int(is_signed)})
    assign(copy, {"BitsAllocated": allocated, "BitsStored": stored, "HighBit": stored - 1})

    photometric = text(original, "PhotometricInterpretation")
    has_grey_tags = bool(original) and photometric != "PALETTE COLOR"
    is_inverted = photometric == "MONOCHROME1" if has_grey_tags else image.grey.slope < 0
    # A raw negative is left as it was, and is turned back again when it is read.
    is_turned_back = image.header.turned_back and not image.header.for_processing
    if is_turned_back:
        is_inverted = image.grey.slope < 0
    copy.PhotometricInterpretation = "MONOCHROME1" if is_inverted else "MONOCHROME2"

    if has_grey_tags:
        _copy_grey_tags(original, copy, middle_frame)
    if is_turned_back:
        copy.pop("PresentationLUTShape", None)
    if image.header.frames > 1:
        _complete_volume(copy, image.header)
    else:
        copy.pop("NumberOfFrames", None)
    if "RescaleIntercept" in copy:
        copy.RescaleType = "US"
    return copy


def _stored_values(codes: Array, tags: Dataset) -> Array:
    if not tags.PixelRepresentation:
        return codes
    sign_bit = 1 << (tags.BitsAllocated - 1)
    return (codes ^ sign_bit).view(f"i{codes.itemsize}")


def _fits(pixels: Array, bits: int) -> bool:
    magnitude_bits = bits - 1 if pixels.dtype.kind == "i" else bits
    return -(1 << magnitude_bits) <= int(pixels.min()) and int(pixels.max()) < 1 << magnitude_bits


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
