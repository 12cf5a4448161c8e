"""What a DICOM file's tags say that could identify its patient."""

import re

from pydicom import Dataset

from mammoview.imaging.formats.dicom_tags import text, values
from mammoview.imaging.header import deidentification_of

_IDS = (
    *("PatientID", "OtherPatientIDs", "AccessionNumber", "StudyID", "AdmissionID", "MedicalRecordLocator"),
    *("PatientBirthDate", "StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID"),
)
_PLACEHOLDERS = ("anon", "anonymous", "anonymised", "anonymized", "unknown", "none", "removed", "patient", "phantom")
_NAMES = ("PatientName", "OtherPatientNames", "PatientBirthName")


def identifiers_of(dataset: Dataset) -> tuple[str, ...]:
    """Each id, each part of a name, and the birth date as people write it."""
    found = [str(value) for keyword in _IDS for value in values(dataset, keyword)]
    found += [text(item, "PatientID") for item in values(dataset, "OtherPatientIDsSequence")]
    for keyword in _NAMES:
        for name in values(dataset, keyword):
            found += re.split(r"[=^ ,\-]", str(name))
    if born := re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text(dataset, "PatientBirthDate")):
        year, month, day = born.groups()
        for first, second in ((day, month), (month, day)):
            found += [f"{first}.{second}.{year}", f"{first}.{second}.{year[2:]}", f"{int(first)}.{int(second)}.{year}"]
    patient = text(dataset, "PatientID")
    # An export vouches for the id that it gave. A placeholder names nobody.
    harmless = ("", patient) if text(dataset, "DeidentificationMethod") == deidentification_of(patient) else ("",)
    stripped = (one.strip() for one in found)
    return tuple(dict.fromkeys(one for one in stripped if one not in harmless and one.casefold() not in _PLACEHOLDERS))


def declares_burnt_in_text(dataset: Dataset) -> bool:
    return text(dataset, "BurnedInAnnotation").upper() == "YES"
