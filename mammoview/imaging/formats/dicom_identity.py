"""What a DICOM file's tags say that could identify its patient."""

from pydicom import Dataset

from mammoview.imaging.formats.dicom_tags import text, values

_IDS = (
    *("PatientID", "OtherPatientIDs", "AccessionNumber", "StudyID", "AdmissionID", "MedicalRecordLocator"),
    *("PatientBirthDate", "StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID"),
)
_NAMES = ("PatientName", "OtherPatientNames", "PatientBirthName")


def identifiers_of(dataset: Dataset) -> tuple[str, ...]:
    """Each id, and each part of a name."""
    found = [str(value) for keyword in _IDS for value in values(dataset, keyword)]
    found += [text(item, "PatientID") for item in values(dataset, "OtherPatientIDsSequence")]
    for keyword in _NAMES:
        for name in values(dataset, keyword):
            found += str(name).replace("=", "^").replace(" ", "^").split("^")
    return tuple(dict.fromkeys(one.strip() for one in found if one.strip()))


def declares_burnt_in_text(dataset: Dataset) -> bool:
    return text(dataset, "BurnedInAnnotation").upper() == "YES"
