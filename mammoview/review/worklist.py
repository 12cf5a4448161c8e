"""Cases from files, folders and lesion tables, grouped by patient and study from their headers alone."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mammoview.exchange.lesion_table import Record, Skipped, read_lesion_table
from mammoview.exchange.sources import describes_lesions, read_source
from mammoview.exchange.tables import SUFFIXES
from mammoview.imaging.files import ImageFile, files_under
from mammoview.imaging.header import Header, NotAnImageError, name_without_position
from mammoview.model.errors import FileError, MammoviewError
from mammoview.model.patients import Patient

_THUMBNAIL_SIDE = 200
_MASK_FOLDER = re.compile(r"masks?", re.IGNORECASE)


@dataclass(frozen=True)
class View:
    """One image of a case, not yet decoded."""

    header: Header
    records: tuple[Record, ...] = field(default=(), compare=False)
    """The rows of a lesion table that are on it."""

    @property
    def known(self) -> dict[str, Any]:
        return self.records[0].known if self.records else {}


@dataclass(eq=False)
class Case:
    """One study of one patient."""

    key: str
    views: list[View] = field(default_factory=list)

    @property
    def header(self) -> Header:
        return self.views[0].header

    @property
    def title(self) -> str:
        path = self.header.path
        return self.header.patient or name_without_position(path.stem) or path.parent.name

    @property
    def date(self) -> str:
        date = self.header.date
        return f"{date[:4]}-{date[4:6]}-{date[6:]}" if len(date) == 8 else date


class Worklist:
    def __init__(self) -> None:
        self.cases: list[Case] = []
        self.skipped: list[Skipped] = []
        self._by_key: dict[str, Case] = {}
        self._by_person: dict[tuple[str, ...], list[Case]] = {}

    def add(self, view: View) -> Case:
        """Put a view in its case, which is new if it is now the last."""
        key = view.header.study_key
        case = self._by_key.get(key)
        if not case:
            case = Case(key)
            self.cases.append(case)
            self._by_key[key] = case
            self._by_person.setdefault(view.header.person, []).append(case)

        for index, old in enumerate(case.views):
            if old.header.path == view.header.path:
                case.views[index] = _joined(old, view)
                return case
        case.views.append(view)
        return case

    def move_to_end(self, case: Case) -> None:
        self.cases.remove(case)
        self.cases.append(case)

    def find(self, key: str) -> Case | None:
        return self._by_key.get(key)

    def prior(self, case: Case) -> Case | None:
        """The same patient's latest earlier study."""
        namesakes = self._by_person.get(case.header.person, ())
        patient = Patient(case.header.patient, case.header.issuer)
        studies = [other for other in namesakes if patient.may_be(Patient(other.header.patient, other.header.issuer))]
        earlier = [other for other in studies if other.header.date and other.header.date < case.header.date]
        return max(earlier, key=lambda other: other.header.date, default=None)


def _joined(old: View, new: View) -> View:
    """One file, named twice. Its rows only ever grow, and the first of them says what it overrides of the header."""
    known = {(record.table, record.id) for record in old.records}
    added = tuple(record for record in new.records if (record.table, record.id) not in known)
    header = new.header if added and not old.records else old.header
    return View(header, old.records + added)


def scan(paths: Iterable[Path]) -> Iterator[View | Skipped]:
    """Views as their headers are read, so that the first can be used while the rest come."""
    for path in (path.absolute() for path in paths):
        if path.name.upper() == "DICOMDIR":
            path = path.parent  # It lists the files beneath it, whose own headers are more trustworthy.
        try:
            if path.is_dir():
                yield from _folder(path)
            elif describes_lesions(path):
                yield from _table(path)
            else:
                yield View(ImageFile(path).header)
        except FileError as error:
            yield Skipped(str(error.path), error.cause)


def _folder(folder: Path) -> Iterator[View | Skipped]:
    found = False
    for path in files_under(folder):
        try:
            header = ImageFile(path).header
        except FileError as error:
            yield Skipped(str(path), error.cause, fault=not isinstance(error.__cause__, NotAnImageError))
            continue
        if not header.is_dicom and max(header.rows, header.columns) <= _THUMBNAIL_SIDE:
            yield Skipped(str(path), "a thumbnail", fault=False)
        elif path.parent != folder and _MASK_FOLDER.fullmatch(path.parent.name):
            yield Skipped(str(path), "in a folder of masks", fault=False)
        else:
            found = True
            yield View(header)
    if not found:
        raise FileError(folder, "holds no DICOM, TIFF, PNG, PGM or JPEG images")


def _table(table: Path) -> Iterator[View | Skipped]:
    for row in read_lesion_table(table) if table.suffix.lower() in SUFFIXES else read_source(table):
        try:
            yield row if isinstance(row, Skipped) else View(row.open().header, (row,))
        except MammoviewError as error:
            yield Skipped(row.where, str(error))
