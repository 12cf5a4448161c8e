"""Images with all that is on them, gathered for writing out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from mammoview.batch.ahead import ahead
from mammoview.batch.corrections import NOT_APPLIED, UNSETTLED, read_rows
from mammoview.batch.progress import Progress, silent
from mammoview.batch.rows import has_prompt, says_nothing_was_found, table_rows
from mammoview.batch.running import Batch
from mammoview.exchange.datasets.provenance import dataset_of
from mammoview.exchange.lesion_table import Skipped
from mammoview.exchange.outputs import file_name
from mammoview.exchange.settled_file import SettledOutline
from mammoview.features.measure import Measures
from mammoview.features.of_kind import measures_for
from mammoview.imaging.blanking import blanked
from mammoview.imaging.files import ImageFile
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.edits import Records
from mammoview.model.errors import FileError, MammoviewError
from mammoview.model.findings import CONSENSUS, Outline, TableRow
from mammoview.model.marks import Marks, Ruler
from mammoview.model.patients import Patient
from mammoview.retrieval.measured import Measured, measure_on
from mammoview.review.annotations import AnnotationSource
from mammoview.review.export_readers import ExportReaders
from mammoview.review.images import file_of
from mammoview.review.worklist import Case, View
from mammoview.store.annotations import Facts
from mammoview.store.approvals import as_approved, preferred_to
from mammoview.store.consensus import was_ever_settled
from mammoview.store.drawings import marks_on, rulers_on
from mammoview.store.opinions import is_a_reader
from mammoview.store.pixel_sizes import supplied_spacing
from mammoview.store.readings import Reader, read_outlines


@dataclass(frozen=True, eq=False)
class MarkedImage:
    """`image` is the file's middle slice. Each outline's `id` and `mass` are the names that it leaves under."""

    file: ImageFile
    image: Mammogram
    outlines: list[Outline]
    rulers: list[Ruler] = field(default_factory=list)
    marks: dict[int, Marks] = field(default_factory=dict)
    name: str = ""
    """The stem of its files in an export."""
    patient: str = ""
    """As an export names her."""
    is_deidentified: bool = False
    density: str = ""
    dataset: str = ""
    """The data set that the image is from."""
    has_pixels: bool = True
    """False for a library's shape, whose `image` is only its silhouette."""
    was_ever_settled: bool = False
    """It has a consensus, or once had."""
    dismissed: list[SettledOutline] = field(default_factory=list)
    """Readers' masses that a consensus has found to be none."""
    found_nothing: list[str] = field(default_factory=list)
    """Who has read it and marked nothing, if every reader is exported."""

    @property
    def settled_masses(self) -> list[SettledOutline]:
        agreed = [outline for outline in self.outlines if outline.author == CONSENSUS and outline.is_mass]
        return [SettledOutline(outline.frame, outline.contour) for outline in agreed]

    def density_of(self, outline: Outline) -> str:
        """Its own row's, since readers may differ on it."""
        return (outline.row.density if outline.row else "") or self.density

    def slice_at(self, frame: int) -> Mammogram:
        if frame == self.image.frame:
            return self.image
        return self.file.read(frame).with_header(self.image.header)

    def picture_at(self, frame: int) -> Mammogram:
        """That slice as it may leave the machine."""
        image = self.slice_at(frame)
        return blanked(image, [outline.contour for outline in self.outlines]) if self.is_deidentified else image

    def pictures(self) -> Iterator[Mammogram]:
        """Every slice in turn, as it may leave. Only a few are held at a time."""
        return ahead(self.picture_at, range(self.image.header.frames), lambda frame: self.image.pixels.size)

    def measured(self, outline: Outline) -> Measured:
        return measure_on(self.slice_at(outline.frame), outline.contour)

    def measures(self, outline: Outline) -> Measures:
        """Those that its kind of finding has."""
        return measures_for(outline.kind, outline.contour, self.measured(outline).measures)


@dataclass(frozen=True, eq=False)
class _Opened:
    """A view that has been decoded, with the contours of its rows. `marked` has nothing on it yet."""

    view: View
    marked: MarkedImage
    rows: list[TableRow | Skipped]
    has_supplied_spacing: bool


class Gatherer:
    """For one export. With no `source`, tables are taken as they are written."""

    def __init__(
        self, source: AnnotationSource | None, reader: str, *, only_own: bool = False, every_reader: bool = False
    ) -> None:
        self.corrected = 0
        """How many rows of tables have taken the reader's corrections so far."""
        self.flagged: list[Skipped] = []
        self._source = source
        self._reader = reader
        self._only_own = only_own
        self._every_reader = every_reader
        self._ids = _Names()
        self._masses: dict[str, _Names] = {}
        self._exported: set[str] = set()
        self._facts: Facts = {}
        self._readers = ExportReaders()

    def gather(self, cases: Sequence[Case], progress: Progress = silent) -> Iterator[MarkedImage | Skipped]:
        """Those images that have anything on them, one at a time."""
        self._facts = self._source.facts() if self._source else {}
        hints = self._source.corrected_row_hints() if self._source else set()
        views = [view for case in cases for view in case.views]
        if self._every_reader:
            self._readers.expect(views, self._source.authors_of_findings() if self._source else ())
        opened = ahead(self._open, views, lambda view: view.header.rows * view.header.columns)
        done = 0

        def of_case(case: Case) -> Iterator[MarkedImage | Skipped]:
            nonlocal done
            linked_rows = _linked_rows(case, hints)
            for _ in case.views:
                progress(done, len(views))
                done += 1
                one = next(opened)
                if isinstance(one, Skipped):
                    yield one
                else:
                    yield from self._gather(one, linked_rows)

        for case in cases:
            yield from self._with_empty_readings(list(of_case(case))) if self._every_reader else of_case(case)
        if not self._every_reader:
            self.flagged += self._readers.unsettled()

    def _with_empty_readings(self, of_a_case: list[MarkedImage | Skipped]) -> Iterator[MarkedImage | Skipped]:
        """Whoever has marked one view of a study has read the others too."""
        for marked in of_a_case:
            if isinstance(marked, MarkedImage) and not self._only_own:
                marked.found_nothing.extend(self._readers.found_nothing_on(marked.image.identity))
            yield marked

    def _open(self, view: View) -> _Opened | Skipped:
        """The slow part, which depends on no other image and so runs on any thread."""
        try:
            file = file_of(view)
            image = file.read(file.middle_frame)
        except MammoviewError as error:
            return Skipped(str(view.header.path), error.cause if isinstance(error, FileError) else str(error))
        spacing = supplied_spacing(self._facts, image.header, image.identity)
        header = replace(image.header, spacing=spacing or image.spacing)
        patient = str(Patient(header.patient, header.issuer))
        densities = (row.density for row in view.records if row.density)
        marked = MarkedImage(
            file,
            image.with_header(header),
            [],
            name=file_name(header.path.stem),
            patient=patient,
            density="" if self._only_own or self._every_reader else next(densities, ""),
            dataset=next((row.dataset for row in view.records if row.dataset), dataset_of(header)),
        )
        return _Opened(view, marked, table_rows(view.records, marked.slice_at), has_supplied_spacing=bool(spacing))

    def _gather(self, opened: _Opened, linked_rows: list[TableRow]) -> Iterator[MarkedImage | Skipped]:
        view = opened.view
        marked = opened.marked
        image = marked.image
        yield from (row for row in opened.rows if isinstance(row, Skipped))
        for record in view.records if self._every_reader else []:
            if is_a_reader(record.author) and not (has_prompt(record) or says_nothing_was_found(record)):
                yield Skipped(record.where, "it has labels but no contour", fault=False)
        rows = [row for row in opened.rows if isinstance(row, TableRow)]
        rows += [row for row in linked_rows if row.image != image.identity]
        images = {image.identity, *(row.image for row in rows)}
        records = self._source.records_on(images) if self._source else Records()
        reader = Reader(self._reader, self._only_own, Reader.deleted_rows_in(self._facts))
        outlines = [one for one in read_outlines(records, images, rows, reader) if one.image == image.identity]
        places = {row: place for place, row in enumerate(rows)}
        outlines.sort(key=lambda one: places[one.row] if one.row else len(rows))  # The first table keeps its ids.
        self.corrected += sum(
            1 for one in outlines if one.corrects_its_row or (one.row and opened.has_supplied_spacing)
        )

        if not self._only_own:
            self._readers.add(view, image.identity, outlines, records)
            marked = replace(marked, was_ever_settled=was_ever_settled(records, image.identity))

        only_author = self._reader if self._only_own else ""
        outlines = [one for one in outlines if not one.deleted and only_author in ("", one.author)]
        dismissed = [one for one in outlines if _is_dismissed(one, outlines)]
        marked.dismissed.extend(SettledOutline(one.frame, one.contour) for one in dismissed)
        for outline in outlines:
            why = "" if self._every_reader else _why_left_out(outline, outlines)
            other_versions = [row for row in rows if outline.is_for_another_version_of(row)]
            if why:
                where = f"{view.header.path}, {outline.row.name}" if outline.row else str(view.header.path)
                yield Skipped(where, why, fault=False)
            elif other_versions and outline.reader == self._reader:
                self.flagged.append(Skipped(f"{view.header.path}, {other_versions[0].name}", NOT_APPLIED))
            elif outline.row or outline.id not in self._exported:  # One image may be open under two names.
                self._exported.add(outline.id)
                leaving = outline if self._every_reader else as_approved(outline, outlines, self._reader)
                marked.outlines.append(self._named(leaving, image.header.patient))
                if outline.in_conflict:
                    self.flagged.append(Skipped(f"{view.header.path}, {marked.outlines[-1].id}", UNSETTLED))

        if image.identity not in self._exported:
            self._exported.add(image.identity)
            marked.rulers.extend(rulers_on(records, image.identity, only_author))
            marked.marks.update(marks_on(records, image.identity, only_author))
        if marked.outlines or marked.rulers or marked.marks or marked.was_ever_settled or self._every_reader:
            yield marked

    def _named(self, outline: Outline, patient: str) -> Outline:
        """Two tables may use one id, or one name for a patient's mass, and mean different things."""
        table = outline.row.table if outline.row else ""
        key = self._ids.of(outline.row.name if outline.row else outline.id, owner=(table, outline.id))
        mass = outline.mass
        if mass and table:
            mass = self._masses.setdefault(patient, _Names()).of(mass, owner=(table, mass))
        return replace(outline, id=key, mass=mass)


class _Names:
    """Gives each owner the name that it wants or, if another has that, the same with ~2, ~3…"""

    def __init__(self) -> None:
        self._owners: dict[str, object] = {}

    def of(self, wanted: str, owner: object) -> str:
        name = wanted
        count = 1
        while self._owners.setdefault(name, owner) != owner:
            count += 1
            name = f"{wanted}~{count}"
        return name


def _is_dismissed(outline: Outline, others: Sequence[Outline]) -> bool:
    is_another_kind = any(outline.id in other.stands_for and not other.is_mass for other in others)
    return outline.is_mass and (outline.rejected or is_another_kind)


def _why_left_out(outline: Outline, others: Sequence[Outline]) -> str:
    if outline.rejected:
        return f"{outline.author}'s contour, since the consensus is that there is no finding"
    preferred = preferred_to(outline, others)
    if not preferred:
        return ""
    if preferred.is_consensus:
        return f"{outline.author}'s contour, since the consensus takes its place"
    return f"{outline.author}'s contour, since {preferred.author}'s is approved"


def _linked_rows(case: Case, hints: set[str | None]) -> list[TableRow]:
    """The case's rows of masses that may have a correction, which on one view also holds for the others."""
    records = [record for view in case.views for record in view.records if record.mass]
    if not hints or len(case.views) < 2:
        return []
    return [read.row for read in read_rows(lambda: records, hints, Batch(jobs=1)) if read.row]
