"""What a file says about its image, known without decoding it."""

import hashlib
import re
import zlib
from dataclasses import dataclass, field, replace
from pathlib import Path

from mammoview.imaging.modifiers import Modifier, without_modifiers
from mammoview.imaging.turns import Turn
from mammoview.model.errors import MammoviewError
from mammoview.model.spacing import Spacing

MOST_PIXELS = 200_000_000
LONGEST_SIDE = 30_000
MOST_FRAMES = 2_000
MOST_BYTES = 2 * MOST_PIXELS
PHANTOM_MAKER = "mammoview phantom"

_SIDES = {"L": "L", "LEFT": "L", "R": "R", "RIGHT": "R"}
_SIDE_AND_VIEW = re.compile(
    r"(?<![A-Z])(?:(?P<side>LEFT|RIGHT|L|R)[-_. ]?)?(?P<view>CC|MLO|ML|LM|XCCL)(?:[-_. ](?P<late>LEFT|RIGHT|L|R))?"
    r"(?![A-Z])|(?<![A-Z])(?P<alone>LEFT|RIGHT)(?![A-Z])",
    re.IGNORECASE,
)
# A UUID, or a hash. Digits and then CC are a number and a view, unless they are as long as a hash.
_HEX = re.compile(
    r"[0-9A-F]{8}(-[0-9A-F]{4}){3}-[0-9A-F]{12}|[0-9A-F]{20,}(?![G-Z])"
    r"|(?<![0-9A-Z])(?![A-F]?\d+CC(?![0-9A-Z])|CC\d+(?![0-9A-Z]))[0-9A-F]{6,}(?![0-9A-Z])",
    re.IGNORECASE,
)


class NotAnImageError(MammoviewError):
    """Nothing is wrong with such a file, if it is only met in a folder."""


@dataclass(frozen=True, repr=False)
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
    """mammogram only for a view that may be compared as an ordinary one; else tomosynthesis, or its first modifier."""
    is_dicom: bool = False
    lossy: bool = False
    for_processing: bool = False
    synthetic: bool = False
    notes: tuple[str, ...] = ()
    identifiers: tuple[str, ...] = ()
    """The ids and names in its tags. None of them may leave in a de-identified export or a library."""
    has_burnt_in_text: bool = False
    """Its tags say so."""
    comment: str = ""
    """Where an exported copy names its source."""
    modifiers: tuple[Modifier, ...] = ()
    acquired: tuple[str, int] = ("", 0)
    """Date and time as digits, and the instance's number, by which a later image sorts after an earlier one."""
    frame_order: tuple[int, ...] = ()
    """The frames from one side of the breast to the other, if the file has them in another order."""
    upside_down: bool = False
    """The reader says so. It is flipped on screen only."""
    turn: Turn = field(default_factory=Turn)
    """How EXIF turns the picture for showing. Coordinates stay in stored pixels."""
    turned_back: bool = False
    """The picture is a negative, and its grey table inverts it. Only a decoded image's header can say so."""
    beam_angle: float = 0.0
    """Positioner Primary Angle: degrees from the vertical, or 0 if the file does not say."""

    def __post_init__(self) -> None:
        check_size(self.rows, self.columns, self.frames)

    def __repr__(self) -> str:
        """Nothing that names the patient or her file: notebooks keep what they print, and are passed on."""
        size = f"{self.spacing.column_mm:g} x {self.spacing.row_mm:g} mm" if self.spacing.known else "size unknown"
        return f"Header({self.columns} x {self.rows} pixels, {size}, {self.position or 'position unknown'})"

    @property
    def position(self) -> str:
        """Such as R CC."""
        return f"{self.side} {self.view}".strip()

    @property
    def remarks(self) -> tuple[str, ...]:
        """What a reader must be told about how the file was read."""
        remarks = list(self.notes)
        if self.turned_back:
            remarks.append("Negative, turned back")
        if self.turn:
            remarks.append("Shown turned, by its EXIF")
        if self.upside_down:
            remarks.append("Shown flipped, top to bottom")
        if self.frame_order:
            remarks.append("Slices sorted by position; frames keep their numbers in the file")
        return tuple(remarks)

    def with_note(self, note: str) -> "Header":
        return replace(self, notes=(*self.notes, note))

    def frame_at(self, place: int) -> int:
        """The frame that lies at a place in the stack of slices, or at the stack's nearer end."""
        place = min(max(place, 0), self.frames - 1)
        return self.frame_order[place] if self.frame_order else place

    def place_of(self, frame: int) -> int:
        return self.frame_order.index(frame) if self.frame_order else frame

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


def check_bytes(size: int) -> None:
    """For what is decoded at once, which depth and channels can make many times larger than its pixels suggest."""
    if size > MOST_BYTES:
        raise MammoviewError(f"it would expand to {size / 10**6:,.0f} MB; the limit is {MOST_BYTES // 10**6} MB")


def deidentification_of(patient: str) -> str:
    """What an export says of itself. It vouches for that id alone, since an archive may put the real one back."""
    return f"mammoview: rebuilt from an allow-list ({zlib.crc32(patient.encode()):08x})"


def position_in_name(name: str) -> tuple[str, str]:
    """Side and view from tokens such as RCC, L_MLO or RIGHT_CC."""
    side = view = ""
    for match in _SIDE_AND_VIEW.finditer(_HEX.sub("0", name)):
        side = _SIDES.get((match["side"] or match["late"] or match["alone"] or "").upper(), side)
        view = (match["view"] or view).upper()
    return side, view


def name_without_position(name: str) -> str:
    rest, positions = _SIDE_AND_VIEW.subn("", name)
    return (without_modifiers(rest) if positions else rest).strip("-_. ")
