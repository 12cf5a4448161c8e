"""Cases from files, folders and lesion tables, grouped by patient and study from their headers alone."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mammoview.exchange.datasets import cmmd, is_a_sets_table
from mammoview.exchange.datasets.layout import SetImage, has_mask_name, is_in_mask_folder, is_mask_volume
from mammoview.exchange.datasets.names import SetNames, header_fields
from mammoview.exchange.lesion_table import Record, Skipped, read_lesion_table
from mammoview.exchange.outline_spool import OutlineSpool
from mammoview.exchange.sources import describes_lesions, is_a_seg, is_lesion_table, read_drawn, read_source
from mammoview.imaging.files import ImageFile, file_state, files_under
from mammoview.imaging.header import Header, NotAnImageError, name_without_position
from mammoview.model.datasets import CMMD
from mammoview.model.errors import FileError, MammoviewError
from mammoview.model.patients import Patient
from mammoview.model.results import BreastResult
from mammoview.review.arranged_headers import arranged_fields, name_different_patients
from mammoview.store.annotations import Facts
from mammoview.store.arrangements import Arrangement, Arrangements, arrangements_in, file_key, file_sizes

NOT_ARRANGED = Arrangement()
_THUMBNAIL_SIDE = 200


@dataclass(frozen=True)
class View:
    """One image of a case, not yet decoded."""

    header: Header
    records: tuple[Record, ...] = field(default=(), compare=False)
    """The rows of a lesion table that are on it."""
    named: dict[str, Any] = field(default_factory=dict, compare=False)
    """The fields of the header that come from the file's name in a public set."""
    named_study: str | None = field(default=None, compare=False)
    """Which of her studies that name puts it in. Such a set's study UIDs differ from image to image."""
    unnamed: Header | None = field(default=None, compare=False)
    """The header without those fields."""
    result: BreastResult | None = field(default=None, compare=False)
    """What its set's table says of this breast."""
    file_state: tuple[int, ...] = field(default=(0,), compare=False)
    """When it was listed. Its size comes first."""
    file_key: str = field(default="", compare=False)
    """What arrangements know its file by, if that has been worked out."""
    arrangement: Arrangement = field(default=NOT_ARRANGED, compare=False)
    listed_header: Header | None = field(default=None, compare=False)
    """The header without the arrangement."""

    @property
    def as_listed(self) -> "View":
        """As if the reader had said nothing of it."""
        if not self.listed_header:
            return self
        return replace(self, header=self.listed_header, arrangement=NOT_ARRANGED, listed_header=None)

    def arranged(self, arrangement: Arrangement) -> "View":
        listed = self.listed_header or self.header
        header = replace(listed, **arranged_fields(listed, arrangement))
        return replace(self, header=header, arrangement=arrangement, listed_header=listed)

    @property
    def known(self) -> dict[str, Any]:
        """All that overrides the file's own header."""
        known = self.named | (self.records[0].known if self.records else {})
        return known | arranged_fields(self.listed_header or self.header, self.arrangement)

    @property
    def study_key(self) -> str:
        if self.arrangement.study:
            return self.arrangement.study
        header = self.listed_header or self.header
        if self.named_study is None:
            return header.study_key
        return replace(header, study=self.named_study, date="").study_key


@dataclass(eq=False)
class Case:
    """One study of one patient."""

    key: str
    views: list[View] = field(default_factory=list)

    @property
    def header(self) -> Header:
        return self._leading_view.header

    @property
    def header_as_listed(self) -> Header:
        return self._leading_view.as_listed.header

    @property
    def _leading_view(self) -> View:
        """The first whose own file names the patient."""
        return next((view for view in self.views if (view.listed_header or view.header).patient), self.views[0])

    @property
    def has_lasting_key(self) -> bool:
        """Its key does not come from a file's path, which another file may take."""
        return any(view.arrangement.study or view.header.patient or view.header.study for view in self.views)

    @property
    def former_keys(self) -> set[str]:
        """The cases that its images were in before public sets were grouped by name. Old done flags have these keys."""
        return {(view.unnamed or view.listed_header or view.header).study_key for view in self.views}

    @property
    def results(self) -> list[BreastResult]:
        """Of its breasts, the right one first."""
        results = {view.result for view in self.views if view.result}
        return sorted(results, key=lambda result: result.side != "R")

    @property
    def title(self) -> str:
        view = self._leading_view
        path = view.header.path
        patient = (view.listed_header or view.header).patient
        return patient or view.arrangement.title or name_without_position(path.stem) or path.parent.name

    @property
    def date(self) -> str:
        date = self.header.date
        return f"{date[:4]}-{date[4:6]}-{date[6:]}" if len(date) == 8 else date


class Worklist:
    def __init__(self, arrangements: Arrangements | None = None) -> None:
        self.cases: list[Case] = []
        self.skipped: list[Skipped] = []
        self.arrangements = arrangements or {}
        self.file_keys: dict[Path, str] = {}
        """Of the files that are arranged, or may be."""
        self.regroupings = 0
        """How often an image has left a case because a row put it in another."""
        self._by_key: dict[str, Case] = {}
        self._by_person: dict[tuple[str, ...], dict[Case, None]] = {}
        self._by_path: dict[Path, Case] = {}
        """In the order of the files."""
        self._by_prior: dict[str, list[View]] = {}
        self._by_given_patient: dict[str, list[View]] = {}

    @property
    def views(self) -> list[View]:
        """In the order of the files."""
        return [self.view_of(path) for path in self._by_path]

    def add(self, view: View) -> Case:
        """Put a view in its case, which is new if it is now the last."""
        listed = self._by_path.get(view.header.path)
        old = self.view_of(view.header.path) if listed else None
        if listed and old and old.records and not view.records:
            return listed
        case = self._add(view, {})
        if listed and old and listed is not case and view.records and not old.records:
            self._take_out(listed, old)  # It was met in its folder before the row that names its patient.
        return case

    def now_of(self, case: Case) -> Case:
        """That case or, if it is no longer listed, the one that has its first image."""
        if self.find(case.key) is case:
            return case
        return self._by_path.get(case.views[0].header.path, case)

    def rearrange(self, arrangements: Arrangements) -> None:
        """A case whose key remains is still the same object."""
        places = {path: place for place, path in enumerate(self._by_path)}
        views = sorted((view for case in self.cases for view in case.views), key=lambda view: places[view.header.path])
        former = self._by_key
        self.arrangements = arrangements
        self.cases = []
        self._by_key = {}
        self._by_person = {}
        self._by_prior = {}
        self._by_given_patient = {}
        for view in views:
            self._add(view, former)

    def move_to_end(self, case: Case) -> None:
        self.cases.remove(case)
        self.cases.append(case)

    def move_file_to_end(self, path: Path) -> None:
        self._by_path[path] = self._by_path.pop(path)

    def find(self, key: str) -> Case | None:
        return self._by_key.get(key)

    def case_of(self, view: View) -> Case:
        return self._by_path[view.header.path]

    def view_of(self, path: Path) -> View:
        return next(view for view in self._by_path[path].views if view.header.path == path)

    def views_with_prior(self, key: str) -> list[View]:
        """Those whose prior the reader has said to be that case."""
        return self._by_prior.get(key, [])

    def views_of_patient(self, patient: str) -> list[View]:
        """Those that the reader has arranged under that id."""
        return self._by_given_patient.get(patient, [])

    def prior(self, case: Case) -> Case | None:
        """The study that the reader has named, or else the same patient's latest earlier one."""
        for view in case.views:
            named = self._by_key.get(view.arrangement.prior)
            if named and named is not case and not _are_two_patients([*case.views, *named.views]):
                return named
        namesakes = self._by_person.get(case.header.person, ())
        patient = Patient(case.header.patient, case.header.issuer)
        studies = [other for other in namesakes if patient.may_be(Patient(other.header.patient, other.header.issuer))]
        earlier = [other for other in studies if other.header.date and other.header.date < case.header.date]
        return max(earlier, key=lambda other: other.header.date, default=None)

    def _add(self, view: View, former: dict[str, Case]) -> Case:
        path = view.header.path
        if view.file_key:
            self.file_keys[path] = view.file_key
        view = self._arranged(view)
        key = view.study_key
        case = self._by_key.get(key)
        if not case:
            case = former.get(key) or Case(key)
            case.views = []
            self.cases.append(case)
            self._by_key[key] = case
        self._by_person.setdefault(view.header.person, {})[case] = None
        self._by_path[path] = case
        if view.arrangement.prior:
            self._by_prior.setdefault(view.arrangement.prior, []).append(view)
        if view.arrangement.patient:
            self._by_given_patient.setdefault(view.arrangement.patient, []).append(view)

        for index, old in enumerate(case.views):
            if old.header.path == path:
                case.views[index] = _joined(old, view)
                return case
        case.views.append(view)
        return case

    def _take_out(self, case: Case, view: View) -> None:
        self.regroupings += 1
        if len(case.views) > 1:
            case.views.remove(view)
            return
        self.cases.remove(case)
        del self._by_key[case.key]
        self._by_person.get(view.header.person, {}).pop(case, None)

    def _arranged(self, view: View) -> View:
        """A table may since have named another patient for the file, and it then leaves its group."""
        key = self.file_keys.get(view.header.path, "")
        arrangement = self.arrangements.get(key, NOT_ARRANGED)
        group = self._by_key.get(arrangement.study)
        if group and _are_two_patients([view, *group.views]):
            arrangement = replace(arrangement, study="", patient="", title="", prior="", panes=(), panes_as_prior=())
        return view if arrangement == view.arrangement else replace(view.arranged(arrangement), file_key=key)


def _are_two_patients(views: Sequence[View]) -> bool:
    return name_different_patients([view.as_listed.header for view in views])


def read_worklist(paths: Iterable[Path], facts: Facts) -> Worklist:
    """All at once, as the window would list them."""
    worklist = Worklist(arrangements_in(facts))
    spool = OutlineSpool()
    for item in with_file_keys(scan(paths), worklist.arrangements):
        if isinstance(item, View):
            worklist.add(replace(item, records=tuple(map(spool.spooled, item.records))))
        else:
            worklist.skipped.append(item)
    return worklist


def with_file_keys(found: Iterable[View | Skipped], arrangements: Arrangements) -> Iterator[View | Skipped]:
    """Only a file that has the size of an arranged one is read beyond its header."""
    sizes = file_sizes(arrangements)
    for item in found:
        if isinstance(item, Skipped) or item.file_state[0] not in sizes:
            yield item
            continue
        try:
            yield replace(item, file_key=file_key(item.header.path))
        except FileError as error:
            yield Skipped(str(error.path), error.cause)


def _joined(old: View, new: View) -> View:
    """One file, named twice. Its rows only ever grow, and the first of them says what it overrides of the header."""
    known = {(record.table, record.id) for record in old.records}
    added = tuple(record for record in new.records if (record.table, record.id) not in known)
    first = new if added and not old.records else old
    return replace(first, records=old.records + added)


def scan(paths: Iterable[Path], part_of: Sequence[Path] = ()) -> Iterator[View | Skipped]:
    """Views as their headers are read, so that the first can be used while the rest come.

    Files that are read ahead as `part_of` some folders get their results from the tables in those.
    """
    opened = [path.absolute() for path in paths]
    names = SetNames(part_of or opened)
    for path in opened:
        if path.name.upper() == "DICOMDIR":
            path = path.parent  # It lists the files beneath it, whose own headers are more trustworthy.
        try:
            if path.is_dir():
                yield from _folder(path, names)
            elif cmmd.is_table(path):
                if len(opened) == 1:  # Otherwise it only gives its results to the others.
                    yield from _folder(path.parent, names)
            elif describes_lesions(path) or is_a_seg(path):
                yield from _table(path, names)
            else:
                file = ImageFile(path)
                yield _view(file, names.image_in(file), names)
        except FileError as error:
            yield Skipped(str(error.path), error.cause)
    yield from names.cmmd.problems


def _folder(folder: Path, names: SetNames) -> Iterator[View | Skipped]:
    found = False
    drawings = []
    for path in files_under(folder):
        if path.name == cmmd.CREDIT_FILE:
            continue
        if describes_lesions(path):
            drawings.append(path)
            continue
        item = _in_folder(path, folder, names)
        found = found or isinstance(item, View)
        yield item
    if not found:
        raise FileError(folder, "holds no DICOM, TIFF, PNG, PGM, BMP or JPEG images")
    drawings = [path for path in drawings if not names.cmmd.has_read(path)]
    if drawings:
        rows = read_drawn(folder, [path for path in drawings if not is_a_sets_table(path)])
        yield from _rows(rows, names)
        were_read = {row.where.partition(", ")[0] for row in rows}
        yield from (_in_folder(path, folder, names) for path in drawings if str(path) not in were_read)


def _in_folder(path: Path, folder: Path, names: SetNames) -> View | Skipped:
    if is_mask_volume(path):
        return Skipped(str(path), "a mask", fault=False)
    try:
        file = ImageFile(path)
    except FileError as error:
        return Skipped(str(path), error.cause, fault=not isinstance(error.__cause__, NotAnImageError))
    header = file.header
    if not header.is_dicom and max(header.rows, header.columns) <= _THUMBNAIL_SIDE:
        return Skipped(str(path), "a thumbnail", fault=False)
    if not header.is_dicom and has_mask_name(path):
        return Skipped(str(path), "named as a mask", fault=False)
    if is_in_mask_folder(path) and path.parent != folder:
        return Skipped(str(path), "in a folder of masks", fault=False)
    image = names.image_in(file)
    if image and not image.is_view:
        return Skipped(str(path), "a lesion's mask or crop", fault=False)
    return _view(file, image, names)


def _table(table: Path, names: SetNames) -> Iterator[View | Skipped]:
    """A lesion table is read row by row, so that its first case can be shown at once."""
    return _rows(read_lesion_table(table) if is_lesion_table(table) else read_source(table), names)


def _rows(rows: Iterable[Record | Skipped], names: SetNames) -> Iterator[View | Skipped]:
    for row in rows:
        if isinstance(row, Skipped):
            yield row
            continue
        try:
            file = row.open()
            yield _view(file, names.image_in(file), names, row)
        except MammoviewError as error:
            yield Skipped(row.where, str(error))


def _view(file: ImageFile, image: SetImage | None, names: SetNames, row: Record | None = None) -> View:
    """A table's row counts for more than the image's name."""
    view = View(file.header, (row,) if row else (), file_state=file_state(file.path))
    if not image or not image.is_view:
        return view
    if row and row.patient not in ("", image.patient):
        return view
    view = replace(view, named=header_fields(image, file.reader.header), named_study=image.study)
    header = replace(file.header, **view.known)
    result = names.cmmd.result(header) if image.issuer == CMMD.name else None
    return replace(view, header=header, unnamed=file.header, result=result)
