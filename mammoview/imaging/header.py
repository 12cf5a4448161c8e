"""What a file says about its image, known without decoding it."""

import hashlib
import re
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from mammoview.model.errors import MammoviewError
from mammoview.model.spacing import Spacing

MOST_PIXELS = 200_000_000
LONGEST_SIDE = 30_000
MOST_FRAMES = 2_000
PHANTOM_MAKER = "mammoview phantom"

_SIDES = {"L": "L", "LEFT": "L", "R": "R", "RIGHT": "R"}
_SIDE_AND_VIEW = re.compile(
    r"(?<![A-Z])(?:(?P<side>LEFT|RIGHT|L|R)[-_. ]?)?(?P<view>CC|MLO|ML|LM|XCCL)(?:[-_. ](?P<late>LEFT|RIGHT|L|R))?"
    r"(?![A-Z])|(?<![A-Z])(?P<alone>LEFT|RIGHT)(?![A-Z])",
    re.IGNORECASE,
)


class NotAnImageError(MammoviewError):
    """Nothing is wrong with such a file, if it is only met in a folder."""


@dataclass(frozen=True)
class Header:
    """Text is empty where the file does not say."""

    path: Path
    rows: int
    columns: int
    spacing: Spacing
    frames: int = 1
    side: str = ""
    view: str = ""
    inferred: bool = False
    """Side or view comes from the file's name or the picture, not from a tag."""
    orientation: tuple[str, ...] = ()
    """The patient's directions in which x and y grow, as in Patient Orientation."""
    patient: str = ""
    patient_is_public: bool = False
    """The id came from a table or a public set, not from a hospital's tag."""
    issuer: str = ""
    """Who gave the patient's id."""
    tagged_patient: str = ""
    """The id in the file, even where a table gives another."""
    patient_name: str = ""
    birth_date: str = ""
    uid: str = ""
    study: str = ""
    date: str = ""
    modality: str = ""
    kind: str = "mammogram"
    """mammogram, tomosynthesis or magnification."""
    is_dicom: bool = False
    lossy: bool = False
    for_processing: bool = False
    synthetic: bool = False
    notes: tuple[str, ...] = ()
    identifiers: tuple[str, ...] = field(default=(), repr=False)
    """The ids and names in its tags. None of them may leave in a de-identified export or a library."""
    has_burnt_in_text: bool = False
    """Its tags say so."""
    comment: str = field(default="", repr=False)
    """Where an exported copy names its source."""

    def __post_init__(self) -> None:
        check_size(self.rows, self.columns, self.frames)

    @property
    def position(self) -> str:
        """Such as R CC."""
        return f"{self.side} {self.view}".strip()

    @property
    def person(self) -> tuple[str, ...]:
        """Images are one patient's only if everything that names her agrees."""
        name = self.patient_name.lower()
        if self.patient_is_public:
            return "public", self.patient
        if self.patient:
            return "tag", self.patient, name, self.birth_date
        if self.study:
            return "study", self.study, name, self.birth_date
        stem = name_without_position(self.path.stem)
        file_name = self.path.name if stem == self.path.stem else stem
        return "file", str(self.path.parent), file_name, self.patient_name

    @property
    def study_key(self) -> str:
        """The same for the images of one study, every time, and free of the patient's identity."""
        parts: tuple[object, ...] = (self.person, self.study or self.date)
        if self.issuer and not self.study:  # A study's UID is unique by itself.
            parts += (self.issuer,)
        return hashlib.sha256(repr(parts).encode(errors="surrogatepass")).hexdigest()[:24]


def check_size(rows: int, columns: int, frames: int = 1) -> None:
    if min(rows, columns, frames) < 1:
        raise MammoviewError("the image is empty")
    if rows * columns > MOST_PIXELS or max(rows, columns) > LONGEST_SIDE or frames > MOST_FRAMES:
        raise MammoviewError(
            f"claims {frames:,} x {rows:,} x {columns:,} pixels; the limits are {MOST_PIXELS // 10**6} megapixels, "
            f"{LONGEST_SIDE:,} pixels a side and {MOST_FRAMES:,} slices"
        )


def deidentification_of(patient: str) -> str:
    """What an export says of itself. It vouches for that id alone, since an archive may put the real one back."""
    return f"mammoview: rebuilt from an allow-list ({zlib.crc32(patient.encode()):08x})"


def position_in_name(name: str) -> tuple[str, str]:
    """Side and view from tokens such as RCC, L_MLO or RIGHT_CC."""
    side = view = ""
    for match in _SIDE_AND_VIEW.finditer(name):
        side = _SIDES.get((match["side"] or match["late"] or match["alone"] or "").upper(), side)
        view = (match["view"] or view).upper()
    return side, view


def name_without_position(name: str) -> str:
    return _SIDE_AND_VIEW.sub("", name).strip("-_. ")
