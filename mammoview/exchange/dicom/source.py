"""The image that a SEG or SR refers to, built afresh from an allow-list so that nothing else can come with it."""

import datetime
from collections.abc import Callable
from copy import deepcopy

import numpy as np
from pydicom import Dataset, uid
from pydicom.valuerep import DSfloat

from mammoview.exchange.dicom.view_tags import add_spacing, add_view
from mammoview.imaging.files import ImageFile
from mammoview.imaging.formats.dicom import Dicom
from mammoview.imaging.formats.dicom_tags import assign, functional_group, number, numbers, text, values
from mammoview.imaging.header import PHANTOM_MAKER, Header, deidentification_of
from mammoview.model.errors import FileError

Pseudonym = Callable[[str], str]
"""Takes an identifier to 20 hex digits, always the same ones."""

_IDENTITY = (
    *("PatientID", "PatientName", "PatientBirthDate", "PatientSex", "StudyID", "StudyDate", "StudyTime"),
    *("AccessionNumber", "ReferringPhysicianName"),
)
_UIDS = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID")
# Only numbers and words from these lists are copied: never free text, which could say anything.
_WORDS = {
    "PresentationLUTShape": ("IDENTITY", "INVERSE"),
    "PixelIntensityRelationship": ("LIN", "LOG"),
}
_FUNCTIONS = ("LINEAR", "LINEAR_EXACT", "SIGMOID")


def source_dataset(
    file: ImageFile, header: Header, identity: str, patient: str, pseudonym: Pseudonym, *, anonymous: bool
) -> Dataset:
    """A complete image object without pixels.

    If `anonymous`, its patient is `patient` and its UIDs are remapped. Otherwise it has the file's own, so that what
    refers to it lands in the right study of an archive.
    """
    original = file.reader.dataset if isinstance(file.reader, Dicom) else Dataset()
    if anonymous and text(original, "BurnedInAnnotation") == "YES":
        raise FileError(file.path, "says that it has identifying text in its pixels, so it cannot be de-identified")
    dataset = Dataset()
    dataset.SpecificCharacterSet = "ISO_IR 192"
    for keyword in _IDENTITY:
        setattr(dataset, keyword, "" if anonymous else text(original, keyword))
    dataset.PatientID = patient if anonymous else dataset.PatientID or header.patient
    for keyword in _UIDS:
        own = text(original, keyword)
        # Views with no study of their own still belong together if they have a patient.
        seed = own or (header.patient if keyword == "StudyInstanceUID" else "") or identity
        if keyword == "SOPInstanceUID":  # Two images that were given one UID must not leave with one.
            seed += identity
        setattr(dataset, keyword, own if own and not anonymous else f"2.25.{int(pseudonym(keyword + seed), 16)}")
    if anonymous:
        dataset.PatientIdentityRemoved = "YES"
        dataset.DeidentificationMethod = deidentification_of(patient)

    dataset.SOPClassUID = (not anonymous and text(original, "SOPClassUID")) or (
        uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage
        if header.frames > 1
        else uid.SecondaryCaptureImageStorage
    )
    assign(dataset, {"Modality": "MG", "ConversionType": "DF" if header.modality == "film" else "WSD"})
    assign(dataset, {"SeriesNumber": 1, "InstanceNumber": 1, "Rows": header.rows, "Columns": header.columns})
    dataset.Manufacturer = PHANTOM_MAKER if header.synthetic else ""
    dataset.BodyPartExamined = "BREAST"
    dataset.Laterality = header.side
    add_view(dataset, header)
    dataset.PatientOrientation = ["".join(filter("APLRHF".count, direction[:3])) for direction in header.orientation]
    dataset.LossyImageCompression = "01" if header.lossy else "00"
    if header.for_processing or header.modality == "digital":
        dataset.PresentationIntentType = "FOR PROCESSING" if header.for_processing else "FOR PRESENTATION"
    add_spacing(dataset, header)
    if header.frames > 1 or uid.UID(dataset.SOPClassUID) == uid.BreastTomosynthesisImageStorage:
        dataset.NumberOfFrames = header.frames
    return dataset


def with_pixels(dataset: Dataset, file: ImageFile) -> Dataset:
    """A copy with the file's stored pixels, uncompressed, and the numbers that say how to show them."""
    image = deepcopy(dataset)
    original = file.reader.dataset if isinstance(file.reader, Dicom) else Dataset()
    slices = [file.read(frame) for frame in range(file.header.frames)]
    pixels = np.stack([one.pixels for one in slices]) if len(slices) > 1 else slices[0].pixels
    signed = number(original, "PixelRepresentation", 0) and number(original, "BitsAllocated", 16) <= 16
    if signed:
        pixels = (pixels ^ (1 << 8 * pixels.itemsize - 1)).view(f"i{pixels.itemsize}")
    inverted = text(original, "PhotometricInterpretation") == "MONOCHROME1" if original else slices[0].grey.slope < 0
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
    return image


def stamp(dataset: Dataset, source: Dataset) -> None:
    """Finish a new object. A de-identified one does not even say when it was made, which is near the study's date."""
    dataset.SpecificCharacterSet = "ISO_IR 192"
    if text(source, "PatientIdentityRemoved") == "YES":
        for keyword in ("ContentDate", "InstanceCreationDate", "SeriesDate"):
            if keyword in dataset:
                setattr(dataset, keyword, datetime.date(1900, 1, 1).strftime("%Y%m%d"))
