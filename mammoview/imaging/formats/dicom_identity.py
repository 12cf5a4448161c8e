"""What a DICOM file's tags say that could identify its patient."""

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
    """Each id, and each part of a name."""
    found = [str(value) for keyword in _IDS for value in values(dataset, keyword)]
    found += [text(item, "PatientID") for item in values(dataset, "OtherPatientIDsSequence")]
    for keyword in _NAMES:
        for name in values(dataset, keyword):
            found += str(name).replace("=", "^").replace(" ", "^").split("^")
    patient = text(dataset, "PatientID")
    # An export vouches for the id that it gave. A placeholder names nobody.
    harmless = ("", patient) if text(dataset, "DeidentificationMethod") == deidentification_of(patient) else ("",)
    stripped = (one.strip() for one in found)
    return tuple(dict.fromkeys(one for one in stripped if one not in harmless and one.casefold() not in _PLACEHOLDERS))


def declares_burnt_in_text(dataset: Dataset) -> bool:
    return text(dataset, "BurnedInAnnotation").upper() == "YES"
