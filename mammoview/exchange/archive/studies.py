"""Studies as an archive lists them, and how what a user types is matched with them."""

import re
import unicodedata
from dataclasses import dataclass
from fnmatch import fnmatchcase

from pydicom import Dataset
from pydicom.uid import UID

from mammoview.imaging.formats.dicom_tags import number, text, values
from mammoview.model.errors import MammoviewError

STUDY_FIELDS = (
    *("PatientID", "PatientName", "PatientBirthDate", "IssuerOfPatientID"),
    *("StudyDate", "StudyDescription", "ModalitiesInStudy", "NumberOfStudyRelatedInstances"),
)
_WITHOUT_IMAGES = ("SR", "PR", "KO", "SEG", "DOC", "REG", "RTSTRUCT")


@dataclass(frozen=True)
class Study:
    uid: str
    patient: str
    name: str
    date: str
    description: str = ""
    modalities: tuple[str, ...] = ()
    person: tuple[str, ...] = ()
    """All that names the patient. A prior must agree in every part."""
    instance_count: int = 0
    """0 if the archive does not say."""

    @classmethod
    def of(cls, found: Dataset) -> "Study":
        patient = text(found, "PatientID")
        # A name may be written in up to three scripts, of which archives keep one or all.
        first_script = text(found, "PatientName").strip("=").split("=")[0]
        name = " ".join(first_script.replace("^", " ").split())
        return cls(
            uid=text(found, "StudyInstanceUID"),
            patient=patient,
            name=name,
            date=text(found, "StudyDate"),
            description=text(found, "StudyDescription"),
            modalities=tuple(values(found, "ModalitiesInStudy")),
            person=(patient, name.casefold(), text(found, "PatientBirthDate"), text(found, "IssuerOfPatientID")),
            instance_count=int(number(found, "NumberOfStudyRelatedInstances", 0)),
        )


@dataclass(frozen=True)
class Instance:
    """One object of a study. The class and modality are empty if the archive does not say."""

    series: str
    uid: str
    sop_class: str = ""
    modality: str = ""

    @property
    def may_be_image(self) -> bool:
        if self.sop_class and not UID(self.sop_class).is_private:
            name = UID(self.sop_class).name
            return "Image" in name or name == self.sop_class  # The second is a class newer than pydicom.
        return self.modality not in _WITHOUT_IMAGES


@dataclass(frozen=True)
class Search:
    """Archives differ in how they match, so they are asked widely, and their answers are checked here."""

    patient: str = ""
    name: str = ""
    dates: str = ""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"(\d{8})?-?|(\d{8})?-\d{8}", self.dates):
            raise MammoviewError("give a date as 20240131, or a range as 20240101-20241231")

    @property
    def words(self) -> list[str]:
        return re.findall(r"[^\s^,*]+", self.name)

    def name_patterns(self) -> list[str]:
        """The name with its family name first or last, and in the usual cases, since some archives mind the case."""
        words = self.words
        if not words:
            return [""]
        patterns = []
        for order in (words, words[-1:] + words[:-1]):
            name = " ".join(order)
            patterns += [_name_pattern(spelling) for spelling in (name, name.upper(), name.title())]
        return list(dict.fromkeys(patterns))

    def matches(self, study: Study) -> bool:
        if study.modalities and "MG" not in study.modalities:
            return False
        if self.patient and not _fits(study.patient, self.patient):
            return False
        return all(_fits(study.name, f"*{word}*") for word in self.words)


def _name_pattern(name: str) -> str:
    """Wildcards stand for accented letters too, which are stored in many ways and misread by some archives."""
    parts = re.findall(r"[A-Za-z0-9?]+", name) or name.split()  # A name in another script goes as it is.
    return f"*{'*'.join(parts)}*"


def _fits(value: str, pattern: str) -> bool:
    """With DICOM's two wildcards, * and ?, and whatever the case and accents."""
    return fnmatchcase(_plain(value), _plain(pattern).replace("[", "[[]"))


def _plain(words: str) -> str:
    letters = unicodedata.normalize("NFKD", words.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
