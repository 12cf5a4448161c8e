"""What stands for a patient's or a reader's name in libraries and de-identified exports."""

import itertools
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from mammoview.imaging.header import Header
from mammoview.model.errors import FileError
from mammoview.model.findings import CONSENSUS, TABLE_AUTHOR
from mammoview.model.labels import DESCRIPTORS, Labels
from mammoview.model.patients import HASHED, Patient
from mammoview.store.patient_key import hashed, pseudonym

_READER = re.compile(r"reader-[0-9a-f]{6}")
_WORD = re.compile(r"[^\W\d_]+|\d+")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_SHORTEST_NAME = 3
_SHORTEST_NUMBER = 4


def reader_pseudonym(name: str) -> str:
    """The same for one name on one machine. A pseudonym stays as it is."""
    if name in ("", TABLE_AUTHOR, CONSENSUS) or is_pseudonym(name):
        return name
    return f"reader-{pseudonym(f'reader {name}')[:6]}"


def is_pseudonym(author: str) -> bool:
    return bool(_READER.fullmatch(author))


@dataclass
class PatientTags:
    """What the tags of all of one patient's images hold. Her rows on a PNG, or on no image, must not give that away."""

    identifiers: set[str] = field(default_factory=set)
    has_untagged_images: bool = False

    def add(self, header: Header) -> None:
        self.identifiers.update(header.identifiers)
        if not header.tagged_patient:
            self.has_untagged_images = True

    def identifiers_with(self, header: Header | None) -> set[str]:
        return self.identifiers.union(header.identifiers if header else ())


def patient_in_library(header: Header, tags: PatientTags | None = None) -> str:
    """A tag's id is hashed. `tags` are those of the patient's other images."""
    tags = tags or PatientTags()
    patient = Patient(header.patient, header.issuer)
    if header.patient and not header.patient_is_public:
        return str(hashed(patient))
    is_tagged = header.tagged_patient in header.identifiers
    if is_tagged and not tags.has_untagged_images and identifies(patient.id, header.identifiers):
        return str(hashed(Patient(header.tagged_patient)))  # The table has only another spelling of her.
    return table_patient(patient, tags.identifiers_with(header))


def table_patient(patient: Patient, identifiers: Collection[str]) -> str:
    """An id from a table or a public set stays as it is, unless tags hold it."""
    if not patient.id:
        return ""
    for identifier in sorted(identifiers):
        if _squeezed(identifier) == _squeezed(patient.id):
            # Spelled as in the tag, so that she has one hash whichever way her id arrives.
            return str(hashed(replace(patient, id=identifier)))
    return str(hashed(patient) if identifies(patient.id, identifiers) else patient)


def hidden(text: str, identifiers: Collection[str]) -> str:
    """A table's text as it is or, if it holds one of those ids or names, as a hash."""
    return hashed_text(text) if identifies(text, identifiers) else text


def hashed_text(text: str) -> str:
    return HASHED + pseudonym(text)[:12]


def without_identity(labels: Labels, identifiers: Collection[str]) -> Labels:
    """Notes are free text, and may name anybody. Shape and margin are free text too, as far as a table cares."""
    telling = {name: "" for name in DESCRIPTORS if identifies(getattr(labels, name), identifiers)}
    return replace(labels, notes="", **telling)


def identifies(text: str, identifiers: Collection[str]) -> bool:
    """Whatever its letter case and punctuation. An id as short as `1` says nothing, and would be found everywhere."""
    written_out = [identifier.casefold().translate(_UMLAUTS) for identifier in identifiers]
    return _holds_any(text, identifiers) or _holds_any(text.casefold().translate(_UMLAUTS), written_out)


def _holds_any(text: str, identifiers: Collection[str]) -> bool:
    squeezed = _squeezed(text)
    words = {_squeezed(word) for word in _WORD.findall(text)}
    numbers = {word.lstrip("0") for word in words}
    names = [_squeezed(identifier) for identifier in identifiers if _squeezed(identifier).isalpha()]
    if any(first + second in words for first, second in itertools.permutations(names, 2)):
        return True
    for identifier in identifiers:
        wanted = _squeezed(identifier)
        if wanted.isalpha():
            # A short name is a part of many words. In other scripts than Latin, two letters are a whole name.
            is_long = len(wanted) > _SHORTEST_NAME + 1 or (len(wanted) > 1 and not wanted.isascii())
            if (is_long and wanted in squeezed) or (len(wanted) >= _SHORTEST_NAME and wanted in words):
                return True
        elif len(wanted) >= _SHORTEST_NUMBER and wanted in squeezed:
            return True
        # A spreadsheet drops leading zeros, and people drop a prefix such as MRN.
        digits = max(re.findall(r"\d+", identifier), key=len, default="").lstrip("0")
        if len(digits) > _SHORTEST_NUMBER and "." not in identifier and digits in numbers:
            return True
    return False


def refuse_burnt_in_text(header: Header) -> None:
    if header.has_burnt_in_text:
        raise FileError(header.path, "says that it has identifying text in its pixels, so it cannot be de-identified")


def _squeezed(text: str) -> str:
    """Without case, punctuation and accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))
