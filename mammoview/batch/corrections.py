"""What the user has changed in the window, applied to the rows of a table for a command."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from mammoview.batch.progress import silent
from mammoview.batch.resuming import Rows
from mammoview.batch.rows import has_prompt, image_of, says_nothing_was_found, table_row
from mammoview.batch.running import Batch
from mammoview.exchange.lesion_table import Record, Skipped
from mammoview.imaging.header import Header
from mammoview.model.edits import Records
from mammoview.model.errors import FileError, MammoviewError
from mammoview.model.findings import Outline, TableRow
from mammoview.model.labels import MASS
from mammoview.model.spacing import Spacing
from mammoview.store.annotations import AnnotationStore
from mammoview.store.approvals import as_approved
from mammoview.store.entry import LIBRARY_LABELS
from mammoview.store.home import reader_name
from mammoview.store.pixel_sizes import dimensions_with_a_spacing, supplied_spacing
from mammoview.store.readings import Reader, read_outlines
from mammoview.store.record_fields import CONSENSUS_PREFIX, name_hint

UNSETTLED = "has two values for a field, and yours is used; File > Settle conflicts lists them"
NOT_APPLIED = "is taken as written: you corrected it in another table, but this one says something else"
_SET_BY_A_CONSENSUS = ("outline", "excluded", "mass", *LIBRARY_LABELS)


@dataclass(frozen=True)
class ReadRow:
    """A row whose image has been read."""

    header: Header
    identity: str
    id: str
    row: TableRow | None


class Corrections:
    """For the rows of one source, by their ids."""

    def __init__(self) -> None:
        self._outlines: dict[str, Outline] = {}
        self._spacings: dict[str, Spacing] = {}
        self._edited: dict[str, tuple[str, ...]] = {}
        self._settled_away: dict[str, tuple[TableRow, str]] = {}
        """The rows that a consensus leaves out, and why."""
        self.ever_settled: set[str] = set()
        """The rows on images that have a consensus, or once had."""
        self.flagged: list[Skipped] = []

    @classmethod
    def of(cls, rows: Rows, batch: Batch) -> "Corrections":
        """From the user's own annotation store."""
        corrections = cls()
        with closing(AnnotationStore()) as store, blaming_the_store(store):
            corrections._find(store, rows, replace(batch, progress=silent))
        return corrections

    def __len__(self) -> int:
        return len(self._outlines.keys() | self._spacings.keys() | self._settled_away.keys())

    @property
    def deleted_rows(self) -> list[TableRow]:
        return [outline.row for outline in self._outlines.values() if outline.row and outline.deleted]

    @property
    def settled_away(self) -> list[TableRow]:
        """The rows that a consensus leaves out."""
        return [row for row, _ in self._settled_away.values()]

    @property
    def no_longer_masses(self) -> list[TableRow]:
        """The rows of masses that the reader has given another kind."""
        others = [outline for outline in self._outlines.values() if not (outline.is_mass or outline.deleted)]
        return [outline.row for outline in others if outline.row and outline.row.kind == MASS]

    def applied(self, rows: Iterable[Record | Skipped], *, labels: bool = True) -> Iterator[Record | Skipped]:
        """Without `labels` those stay as the rows have them, as a query requires.

        A row that only says who has read its image is no lesion, and is passed over. That takes its labels to tell.
        """
        for row in rows:
            if labels and isinstance(row, Record) and says_nothing_was_found(row):
                continue
            yield self._corrected(row, labels) if isinstance(row, Record) else row

    def _corrected(self, record: Record, with_labels: bool) -> Record | Skipped:
        if record.id in self._settled_away:
            _, why = self._settled_away[record.id]
            return Skipped(record.where, why, fault=False)
        record = replace(record, edited=self._edited.get(record.id, ()))
        if record.id in self._spacings:
            record = replace(record, spacing=self._spacings[record.id], corrected=("outline",))
        outline = self._outlines.get(record.id)
        if not (outline and outline.row):
            return record
        if outline.deleted:
            return Skipped(record.where, "was deleted in the window", fault=False)

        corrected = set(record.corrected)
        if outline.contour != outline.row.contour:
            corrected.add("outline")
            record = replace(record, outline=outline.contour, origin=outline.origin, author=outline.author)
        elif outline.kind != record.kind:  # Its click or box would now give another contour than the window shows.
            record = replace(record, outline=outline.contour, origin=outline.origin)
        record = replace(record, kind=outline.kind)
        if outline.mass != record.mass:
            corrected.add("mass")
        if with_labels:
            corrected |= {
                name for name in LIBRARY_LABELS if getattr(outline.labels, name) != getattr(record.labels, name)
            }
            record = replace(record, labels=outline.labels)
        return replace(record, mass=outline.mass, approved=outline.approved, corrected=tuple(sorted(corrected)))

    def _find(self, store: AnnotationStore, rows: Rows, batch: Batch) -> None:
        facts = store.facts()
        hints = store.corrected_row_hints()
        sizes = dimensions_with_a_spacing(facts)
        deleted = Reader.deleted_rows_in(facts)
        settled = _images_ever_settled(store)
        if not (hints or sizes or deleted or settled):
            return
        reader = Reader(reader_name(), rows_deleted_in_format_1=deleted)

        studies: dict[str, list[TableRow]] = {}
        for read in read_rows(rows, {*hints, None} if deleted else hints, batch, sizes, settled):
            if spacing := supplied_spacing(facts, read.header, read.identity):
                self._spacings[read.id] = spacing
            if read.row:
                studies.setdefault(read.header.study_key, []).append(read.row)

        for table_rows in studies.values():
            images = {row.image for row in table_rows}
            records = Records(store.edits_on(images))
            self._take(read_outlines(records, images, table_rows, reader), records, reader.name, settled)

    def _take(self, outlines: list[Outline], records: Records, reader: str, settled: Collection[str]) -> None:
        """Those of one study."""
        in_use = [outline for outline in outlines if not outline.deleted]
        rowless = [outline for outline in outlines if outline.row_key and outline.reader == reader]
        has_approvals = any(records.standing(outline.id, "approved") for outline in outlines)
        for outline in outlines:
            if not (row := outline.row):
                continue
            approved = as_approved(outline, in_use, reader)
            # If another row was approved, this one still gets its own result.
            used = approved if approved.row is row and not outline.deleted else outline
            if outline.rejected:
                self._settled_away[row.name] = row, "the consensus is that there is no finding here"
            elif approved.is_consensus and approved.row and approved.row is not row:
                self._settled_away[row.name] = row, f"the consensus takes its place, as {approved.row.name}"
            elif used.corrects_its_row:
                self._outlines[row.name] = used
            self._edited[row.name] = _edited_fields(outline, records, has_approvals=has_approvals)
            if row.image in settled:  # A consensus that has ended must be able to leave a library again.
                self.ever_settled.add(row.name)
                self._edited[row.name] = tuple(sorted({*self._edited[row.name], *_SET_BY_A_CONSENSUS}))
            if used.in_conflict:
                self.flagged.append(Skipped(row.name, UNSETTLED))
            if any(other.is_for_another_version_of(row) for other in rowless):
                self.flagged.append(Skipped(row.name, NOT_APPLIED))


def _images_ever_settled(store: AnnotationStore) -> dict[str, tuple[int, ...]]:
    """Each with its rows and columns, or with () if those are not known."""
    edits = store.edits_starting(CONSENSUS_PREFIX)
    sizes = {edit.image: tuple(edit.value) for edit in edits if edit.field == "image size" and edit.value}
    return {edit.image: sizes.get(edit.image, ()) for edit in edits}


def _edited_fields(outline: Outline, records: Records, *, has_approvals: bool) -> tuple[str, ...]:
    """By a library's names for them."""
    names = {"contour": "outline", "deleted": "excluded", "kind": "excluded", "finding": "mass"}
    edits = [*records.edits(outline.id), *records.edits(outline.finding)]
    edited = {names.get(edit.field, edit.field) for edit in edits}
    if edits and has_approvals:
        edited.add("outline")
    return tuple(sorted(edited))


@contextmanager
def blaming_the_store(store: AnnotationStore) -> Iterator[None]:
    """A command never goes on as if a store that it cannot read were empty. It says what to do instead."""
    try:
        yield
    except FileError as error:
        if error.path != store.path:
            raise
        ways = "open the window to see to it, or pass --as-written to do without your annotations"
        raise FileError(error.path, f"{error.cause}; {ways}") from error


def read_rows(
    rows: Rows,
    hints: set[str | None],
    batch: Batch,
    sizes: Iterable[tuple[int, ...]] = (),
    settled: Mapping[str, tuple[int, ...]] | None = None,
) -> Iterator[ReadRow]:
    """Those that may have a correction, by their id, their mass or their image's size. The rest need not be decoded.

    Any row on a `settled` image may have a consensus. Those images come with their sizes.
    """
    settled = settled or {}

    def with_images() -> Iterator[Record]:
        return (row for row in rows() if isinstance(row, Record) and row.image)

    def is_named(row: Record) -> bool:
        return None in hints or name_hint(row.id) in hints

    masses = {(row.patient, row.mass) for row in with_images() if row.mass and is_named(row)}
    sizes = {*sizes, *settled.values()}

    def wanted() -> Iterator["_Wanted"]:
        for row in with_images():
            needs_contour = has_prompt(row) and (is_named(row) or (row.patient, row.mass) in masses)
            if needs_contour or _has_size_among(row, sizes):
                yield _Wanted(row.where, row, needs_contour)

    total = sum(1 for _ in wanted())
    for read in batch.run(partial(_read, settled=set(settled)), wanted(), total) if total else ():
        if not isinstance(read, Skipped):  # It fails again in the command itself, and is reported there.
            yield read


@dataclass(frozen=True)
class _Wanted:
    where: str
    record: Record
    needs_contour: bool

    @property
    def image(self) -> Path | None:
        """By this a batch keeps the rows of one image together."""
        return self.record.image


def _has_size_among(row: Record, sizes: set[tuple[int, ...]]) -> bool:
    if not sizes or () in sizes:
        return bool(sizes)
    try:
        header = row.open().header
    except MammoviewError:
        return False
    return (header.rows, header.columns) in sizes


def _read(wanted: _Wanted, settled: set[str]) -> ReadRow:
    record = wanted.record
    image = image_of(record)
    needs_contour = wanted.needs_contour or (image.identity in settled and has_prompt(record))
    row = table_row(record, image) if needs_contour else None
    return ReadRow(image.header, image.identity, record.id, row)
