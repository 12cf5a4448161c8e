"""The lesion table: one lesion on one image a row."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from mammoview.exchange.other_tools.class_names import is_no_mass, kind_in
from mammoview.exchange.tables import Row, read_table
from mammoview.imaging.files import ImageFile
from mammoview.model.arrays import Point
from mammoview.model.contour import Box, Contour
from mammoview.model.datasets import dataset_named
from mammoview.model.density import density_from
from mammoview.model.errors import MammoviewError, NoLesionsError
from mammoview.model.ids import id_from
from mammoview.model.labels import DESCRIPTORS, KINDS, MASS, MODALITIES, ORIGINS, WORDS, Labels, check_word
from mammoview.model.spacing import Spacing

T = TypeVar("T")
BOX_COLUMNS = ("box_x0", "box_y0", "box_x1", "box_y1")
NOT_DOWNLOADED = "{} is not in the folder"
_YES = ("yes", "y", "true", "1", "1.0", "x")
_SIDES = {"": "", "l": "L", "left": "L", "r": "R", "right": "R"}
_DIAGNOSES = {"b": "benign", "m": "malignant", "n": "normal", "benign_without_callback": "benign", "unknown": ""}


@dataclass(frozen=True)
class Record:
    """A lesion as a table or a public data set describes it, before any image is read."""

    where: str
    id: str
    image: Path | None = None
    outline: Contour | None = None
    mask: Path | None = None
    box: Box | None = None
    click: Point | None = None
    frame: int = 0
    spacing: Spacing | None = None
    patient: str = ""
    mass: str = ""
    side: str = ""
    view: str = ""
    labels: Labels = field(default_factory=Labels)
    author: str = ""
    origin: str = ""
    modality: str = ""
    collection: str = ""
    """The table's `set`: a part of a library that Evaluate also reports by itself."""
    synthetic: bool = False
    mask_may_be_scaled: bool = False
    """The mask is a publisher's, who is known to have shrunk some. Of several parts, the largest is taken."""
    false_mark: bool = False
    """The mass finder chose it."""
    remark: str = ""
    """Why the importer thinks this row deserves a look."""
    # Libraries of format 1 know their rows by a hash of the repr, so no later field may show in it.
    issuer: str = field(default="", repr=False)
    """The data set within which `patient` is unique."""
    approved: bool = field(default=False, repr=False)
    table: str = field(default="", repr=False)
    """From `table_key`."""
    line: int = field(default=0, repr=False)
    corrected: tuple[str, ...] = field(default=(), repr=False)
    """What the user has changed in the window: `outline` (with the pixel size), `mass`, and labels by name."""
    edited: tuple[str, ...] = field(default=(), repr=False)
    """What they have ever edited there, even if that was undone."""
    label: str = field(default="", repr=False)
    """Which lesion of the mask: a value, a colour, a segment's name, or a part."""
    density: str = field(default="", repr=False)
    """Of its breast: one of DENSITIES."""
    dataset: str = field(default="", repr=False)
    """The public set that it comes from."""
    kind: str = field(default=MASS, repr=False)
    upside_down: bool = field(default=False, repr=False)
    """Its image is to be hung flipped."""

    @property
    def known(self) -> dict[str, Any]:
        """The fields of the image's header that this row overrides."""
        given = {
            "spacing": self.spacing,
            "patient": self.patient,
            "patient_is_public": bool(self.patient),
            "side": self.side,
            "view": self.view,
            "modality": self.modality,
            "synthetic": self.synthetic,
            "upside_down": self.upside_down,
        }
        known: dict[str, Any] = {name: value for name, value in given.items() if value}
        if self.patient:
            known["issuer"] = self.issuer
        if self.side and self.view:
            known["inferred"] = False
        return known

    def absolute(self) -> "Record":
        return replace(self, image=self.image and self.image.absolute(), mask=self.mask and self.mask.absolute())

    def open(self) -> ImageFile:
        if self.image is None:
            raise MammoviewError("there is no image")
        return ImageFile(self.image, **self.known)


@dataclass(frozen=True)
class Skipped:
    """A row or file that could not be used."""

    where: str
    cause: str
    fault: bool = True
    """False where nothing is wrong, as for a calcification in a set of masses."""

    def __str__(self) -> str:
        return f"{self.where}: {self.cause}"


def read_lesion_table(path: Path, *, labels: bool = True, ids_by_author: bool = False) -> Iterator[Record | Skipped]:
    """Without `labels` the label columns are never looked at, as a query requires.

    With `ids_by_author`, each author may use an id once.
    """
    seen: dict[tuple[str, str], int] = {}
    table = table_key(path)

    def parse(row: Row) -> Record:
        record = _record(row, table, labels)
        owner = record.author if ids_by_author else ""
        if (first := seen.setdefault((record.id, owner), row.line)) != row.line:
            raise MammoviewError(f"the id {record.id!r} is already used in row {first}")
        return record

    empty = True
    for row in read_table(path, ["id"]):
        empty = False
        yield attempt(row.where, parse, row)
    if empty:
        raise NoLesionsError(path, "has a header but no rows")


def record_from(cells: Mapping[str, object], table: str) -> Record:
    """A row that a script gives, read as a table's is."""
    texts = {name: "" if cell is None else str(cell).strip() for name, cell in cells.items()}
    return _record(Row(Path(), 0, texts), table, with_labels=True)


def table_key(path: Path) -> str:
    """Tells tables apart without naming them."""
    return id_from(path.resolve())


def attempt(where: str, parse: Callable[..., T], *arguments: Any) -> T | Skipped:
    try:
        return parse(*arguments)
    except MammoviewError as error:
        return Skipped(where, str(error))


def outline_text(contour: Contour) -> str:
    """x and y of each point in turn, exactly."""
    return " ".join(map(repr, contour.points.ravel().tolist()))


def _outline(text: str) -> Contour | None:
    if not text:
        return None
    bare = re.sub(r"[\[\]();]", " ", text)
    # "1,5 2,5 ..." is either pairs or decimal commas, so commas count only where they cannot be the latter.
    if "," in bare and "." not in bare and bare == text and " " in text and ", " not in text:
        raise MammoviewError("the commas in outline may be decimal or may separate; write x y x y ... with points")
    try:
        numbers = [float(word) for word in bare.replace(",", " ").split()]
    except ValueError as error:
        raise MammoviewError("outline is not a list of numbers: x y x y ...") from error
    if len(numbers) % 2:
        raise MammoviewError("outline has an odd count of numbers; it needs x and y for each point")
    return Contour(numbers)


def _record(row: Row, table: str, with_labels: bool) -> Record:
    if not row.text("id"):
        raise MammoviewError("id is empty")
    box = row.numbers(*BOX_COLUMNS)
    click = row.numbers("click_x", "click_y")
    spacing = row.numbers("row_mm", "column_mm")
    frame = row.number("frame") or 0
    if frame < 0 or frame % 1:
        raise MammoviewError(f"frame is {frame:g}; it counts slices from 0")
    side = _SIDES.get(row.keyword("side").lower())
    if side is None:
        raise MammoviewError(f"side is {row.text('side')!r}; use L or R")
    origin = row.keyword("origin").lower()
    modality = row.keyword("modality").lower()
    check_word("origin", origin, ORIGINS)
    check_word("modality", modality, MODALITIES)
    density, remark = _density(row) if with_labels else ("", "")
    kind, kind_remark = _kind(row)
    return Record(
        row.where,
        row.text("id"),
        image=row.file("image"),
        outline=_outline(row.value("outline")),
        mask=row.file("mask"),
        box=Box.around([box[:2], box[2:]]) if box else None,
        click=(click[0], click[1]) if click else None,
        frame=int(frame),
        spacing=Spacing(spacing[0], spacing[1], "the lesion table") if spacing else None,
        patient=row.value("patient"),
        mass=row.value("lesion"),
        side=side,
        view=row.keyword("view").upper(),
        labels=_labels(row).for_kind(kind) if with_labels else Labels(),
        author=row.value("author"),
        origin=origin,
        modality=modality,
        collection=row.value("set"),
        synthetic=row.keyword("synthetic").lower() in _YES,
        upside_down=row.keyword("upside_down").lower() in _YES,
        approved=row.keyword("approved").lower() in _YES,
        table=table,
        line=row.line,
        label=row.value("label") if row.value("mask") else "",
        remark="; ".join(filter(None, [remark, kind_remark])),
        kind=kind,
        density=density,
        dataset=dataset_named(row.value("dataset")).name,
    )


def _kind(row: Row) -> tuple[str, str]:
    """With a remark if it cannot be read: a table of masses may use this name for something of its own."""
    cell = row.keyword("kind")
    kind = kind_in(cell)
    if kind or not cell:
        return kind or MASS, ""
    if is_no_mass(cell):
        raise MammoviewError(f"kind is {cell!r}; use {', '.join(KINDS)} or leave it empty")
    return MASS, f"kind is {cell!r}, which is none of {', '.join(KINDS)}, so it was taken for a mass"


def _density(row: Row) -> tuple[str, str]:
    """With a remark if it cannot be read. The row is still good: tables also use this name for the mass's density."""
    cell = row.keyword("density")
    density = density_from(cell)
    if cell and not density:
        return "", f"density is {cell!r}, which is not a breast's a to d or 1 to 4, so it was left out"
    return density, ""


def _labels(row: Row) -> Labels:
    words = {name: row.value(name) if name in DESCRIPTORS else row.keyword(name).lower() for name in WORDS}
    words["diagnosis"] = _DIAGNOSES.get(words["diagnosis"], words["diagnosis"])
    words["proof"] = re.sub(r"follow[ _]?up", "follow-up", words["proof"])
    words["birads"] = re.sub(r"^BI-?RADS ?|[.,]0+$", "", words["birads"].upper())
    return Labels(**words, notes=row.text("notes"))
