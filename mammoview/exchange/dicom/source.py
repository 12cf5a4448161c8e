"""The image that a SEG or SR refers to, built afresh from an allow-list so that nothing else can come with it."""

import re
import warnings
from collections.abc import Callable

from pydicom import DataElement, Dataset, uid
from pydicom.valuerep import DA, TM

from mammoview.exchange.dicom.view_tags import add_spacing, add_view
from mammoview.imaging.files import ImageFile
from mammoview.imaging.formats.dicom import Dicom
from mammoview.imaging.formats.dicom_tags import assign, number, text
from mammoview.imaging.header import PHANTOM_MAKER, Header, deidentification_of

# highdicom's complaint about a name of one word quotes it.
warnings.filterwarnings("ignore", message=".*unlikely to represent the intended person name", module="highdicom")

Pseudonym = Callable[[str], str]
"""Takes an identifier to 20 hex digits, always the same ones."""

_IDENTITY = (
    *("PatientID", "PatientName", "PatientBirthDate", "PatientSex", "StudyID", "StudyDate", "StudyTime"),
    *("AccessionNumber", "ReferringPhysicianName"),
)
_UIDS = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID")
_DUMMY_TIMES = {"ContentDate": "19000101", "ContentTime": "000000"}
"""These are required, so PS3.15 Annex E has them replaced."""


def source_dataset(
    file: ImageFile, header: Header, identity: str, patient: str, pseudonym: Pseudonym, *, anonymous: bool
) -> Dataset:
    """A complete image object without pixels.

    If `anonymous`, its patient is `patient` and its UIDs are remapped. Otherwise it has the file's own, so that what
    refers to it lands in the right study of an archive.
    """
    original = file.reader.dataset if isinstance(file.reader, Dicom) else Dataset()
    dataset = Dataset()
    dataset.SpecificCharacterSet = "ISO_IR 192"
    assign(dataset, dict.fromkeys(_IDENTITY, "") if anonymous else _identity_of(original))
    if not anonymous and (issuer := text(original, "IssuerOfPatientID")):
        dataset.IssuerOfPatientID = issuer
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

    own_class = "" if anonymous else text(original, "SOPClassUID")
    dataset.SOPClassUID = own_class or _secondary_capture_class(header, original)
    assign(dataset, {"Modality": "MG", "ConversionType": "DF" if header.modality == "film" else "WSD"})
    assign(dataset, {"SeriesNumber": 1, "InstanceNumber": 1, "Rows": header.rows, "Columns": header.columns})
    dataset.Manufacturer = PHANTOM_MAKER if header.synthetic else ""
    dataset.BodyPartExamined = "BREAST"
    dataset.Laterality = header.side
    add_view(dataset, header)
    dataset.PatientOrientation = ["".join(filter("APLRHF".count, direction[:3])) for direction in header.orientation]
    if header.lossy:
        dataset.LossyImageCompression = "01"
    if header.for_processing or header.modality == "digital":
        dataset.PresentationIntentType = "FOR PROCESSING" if header.for_processing else "FOR PRESENTATION"
    add_spacing(dataset, header)
    if header.frames > 1 or uid.UID(dataset.SOPClassUID) == uid.BreastTomosynthesisImageStorage:
        dataset.NumberOfFrames = header.frames
    return dataset


def _secondary_capture_class(header: Header, original: Dataset) -> str:
    if header.frames == 1:
        return uid.SecondaryCaptureImageStorage
    if number(original, "BitsAllocated", 16) == 8:
        return uid.MultiFrameGrayscaleByteSecondaryCaptureImageStorage
    return uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage


def stamp(dataset: Dataset, source: Dataset) -> None:
    """Finish a new object. A de-identified one does not even say when it was made, which is near the study's date."""
    dataset.SpecificCharacterSet = "ISO_IR 192"
    if "IssuerOfPatientID" in source:
        dataset.IssuerOfPatientID = source.IssuerOfPatientID
    if text(source, "PatientIdentityRemoved") == "YES":
        dataset.walk(_remove_time)


def _remove_time(dataset: Dataset, element: DataElement) -> None:
    if element.keyword in _DUMMY_TIMES:
        element.value = _DUMMY_TIMES[element.keyword]
    elif (element.VR in ("DA", "DT", "TM") and element.value) or element.keyword == "TimezoneOffsetFromUTC":
        del dataset[element.tag]


def _identity_of(original: Dataset) -> dict[str, str]:
    """The patient's and the study's tags. A value that DICOM does not allow is put right, or else left empty."""
    identity = {keyword: text(original, keyword) for keyword in _IDENTITY}
    sex = identity["PatientSex"].upper()[:1]
    identity["PatientSex"] = sex if sex in ("F", "M", "O") else ""
    for keyword, parse in (("PatientBirthDate", DA), ("StudyDate", DA), ("StudyTime", TM)):
        digits = re.sub(r"[-./]" if parse is DA else ":", "", identity[keyword])
        try:
            identity[keyword] = digits if parse(digits) is not None else ""
        except ValueError:
            identity[keyword] = ""
    return identity
