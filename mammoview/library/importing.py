"""Adding a lesion table or a public data set to a library."""

import itertools
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from mammoview.batch.corrections import Corrections
from mammoview.batch.resuming import first_format_recipe, recipe
from mammoview.batch.rows import masses_among, measure_record, origin_of, remark_of, source_of
from mammoview.batch.running import Batch
from mammoview.exchange.lesion_table import Record, Skipped, record_from
from mammoview.exchange.settled_file import read_settled
from mammoview.exchange.sources import read_source
from mammoview.imaging.header import Header
from mammoview.library.additions import Additions
from mammoview.library.combining import Combiner, Incoming, SettledImage, Withdrawal
from mammoview.library.entries import deidentified, entry_of
from mammoview.library.false_marks import false_marks, is_normal_film
from mammoview.library.writer import LibraryWriter
from mammoview.model.errors import FileError, MammoviewError, NoLesionsError
from mammoview.model.findings import TABLE_AUTHOR, TableRow
from mammoview.model.ids import id_from, new_id
from mammoview.model.labels import MASS
from mammoview.model.patients import Patient
from mammoview.retrieval.measured import Measured
from mammoview.store.entry import LIBRARY_LABELS, Cause, Change
from mammoview.store.home import reader_name
from mammoview.store.library import Library
from mammoview.store.pseudonyms import PatientTags, patient_in_library, reader_pseudonym, table_patient

_SCRIPTS = id_from("scripts")
"""Stands for the table of the lesions that have none."""
_GIVEN_BY_SCRIPTS = {*LIBRARY_LABELS, "id", "lesion", "side", "view", "modality", "density", "dataset", "set", "notes"}
_FROM_THE_ROW = ("labels", "mass", "side", "view", "modality", "collection", "density", "dataset", "synthetic")


@dataclass(frozen=True)
class Made:
    """A row's entry, as a worker gives it: with its patient's id not yet hashed."""

    incoming: Incoming
    header: Header | None
    patient: Patient
    """As the row gives her."""


def add_source(
    library: Path | str | LibraryWriter,
    source: Path | str,
    prompt: str = "",
    method: str = "network",
    batch: Batch | None = None,
    report: Additions | None = None,
    *,
    normal: int = 0,
    as_written: bool = False,
    take_incoming: bool = False,
) -> Additions:
    """Add a lesion table or a public data set's folder. Run again, it goes on from where it stopped.

    With `normal`, each image also gives up to that many of the mass finder's false marks, as normal tissue.
    Pass a `report` to know what was done even if the work is stopped.
    """
    report = report or Additions()
    batch = batch or Batch()
    settled = read_settled(Path(source))
    written = _rows_of(Path(source), may_be_empty=bool(settled))
    corrections = Corrections() if as_written else Corrections.of(lambda: written, batch)
    report.corrected = len(corrections)
    report.flagged += corrections.flagged
    rows = list(corrections.applied(written))

    writer = writer_of(library)
    if normal:
        # Each is made from its image's first row, whose kind is not its own.
        rows += [replace(mark, kind=MASS) for mark in false_marks(rows, normal, batch)]
    done = set() if take_incoming else writer.library.recipes()
    setting = f"{prompt} {method}"

    to_do: list[Record | Skipped] = []
    for row in masses_among(rows, "go to a library"):
        if isinstance(row, Skipped):
            to_do.append(row)
        elif is_normal_film(row):
            if not normal:
                report.skipped.append(Skipped(row.where, "a normal film: ask for normal tissue to use it", fault=False))
        elif done and (recipe(row, setting) in done or first_format_recipe(row, setting) in done):
            report.unchanged += 1
        else:
            to_do.append(row)

    made = batch.run(partial(_make, prompt=prompt, method=method, setting=setting), to_do, len(to_do))
    tags = _tags_by_patient(rows) if to_do else {}
    withdrawn = [_withdrawal(row, writer.author, "deleted") for row in corrections.deleted_rows]
    withdrawn += [
        replace(_withdrawal(row, writer.author, "settled"), by_consensus=True) for row in corrections.settled_away
    ]
    withdrawn += [
        _withdrawal(row, writer.author, "made another kind of finding") for row in corrections.no_longer_masses
    ]
    # What has ended makes way before the rows come. What is no mass may be among them, if every reader was exported.
    ended = [SettledImage(image, replace(one, dismissed=[])) for image, one in settled.items()]
    dismissed = [SettledImage(image, one) for image, one in settled.items() if one.dismissed]
    ids = [row.id for row in rows if isinstance(row, Record)]
    combiner = Combiner(
        report, is_merge=False, take_incoming=take_incoming, ids=ids, ever_settled=corrections.ever_settled
    )
    incoming = itertools.chain(withdrawn, ended, without_identity(made, tags), dismissed)
    # Undo holds every outline, and only a caller who has the writer could ask for it.
    writer.take_in("Import", incoming, combiner, undoable=writer is library)
    return report


def add_measured(library: Library, lesion: Measured, cells: Mapping[str, object]) -> Additions:
    """One lesion that a script has made, by the same rules as a table's row with those cells."""
    for name in cells.keys() - _GIVEN_BY_SCRIPTS:
        where = "open_image takes the patient and the spacing, and add takes " + ", ".join(sorted(_GIVEN_BY_SCRIPTS))
        raise MammoviewError(f"{name} cannot be given here: {where}")
    record = record_from(cells, _SCRIPTS)
    if lesion.image and record.known:
        lesion = replace(lesion, image=lesion.image.with_header(replace(lesion.image.header, **record.known)))
    patient = lesion.image.header.patient if lesion.image else ""
    record = replace(record, where=record.id, outline=lesion.contour, patient=patient)
    made = made_of(record, lesion, "", "", _remark(record, lesion, ""))
    combiner = Combiner(Additions(), is_merge=False, take_incoming=False)
    LibraryWriter(library, reader_name()).take_in("Import", without_identity([made], {}), combiner)
    for refused in combiner.report.skipped:
        raise FileError(library.path, f"did not take {refused}")
    return combiner.report


def writer_of(library: Path | str | LibraryWriter) -> LibraryWriter:
    """The library is created if it is absent."""
    if isinstance(library, LibraryWriter):
        return library
    return LibraryWriter(Library(library, create=True), reader_name())


def _rows_of(source: Path, *, may_be_empty: bool) -> list[Record | Skipped]:
    """An export has no rows if all that was on its images has been settled as no finding."""
    try:
        return read_source(source)
    except NoLesionsError:
        if may_be_empty:
            return []
        raise


def _withdrawal(row: TableRow, author: str, how: str) -> Withdrawal:
    change = Change(new_id(), "excluded", id_from(False), reader_pseudonym(author), time.time(), Cause.CORRECTION)
    return Withdrawal(row.name, row.image, change, f"its row was {how} in the window", row)


def _tags_by_patient(rows: Iterable[Record | Skipped]) -> dict[str, PatientTags]:
    one_for_each_image = {(row.patient, row.image): row for row in rows if isinstance(row, Record) and row.patient}
    by_patient: dict[str, PatientTags] = {}
    for row in one_for_each_image.values():
        tags = by_patient.setdefault(row.patient, PatientTags())
        try:
            tags.add(row.open().header)
        except MammoviewError:  # It has no image, or it fails again in its turn and is reported then.
            tags.has_untagged_images = True
    return by_patient


def without_identity(
    made: Iterable[Made | Skipped], by_patient: dict[str, PatientTags]
) -> Iterator[Incoming | Skipped]:
    """Here, and not in a worker, which may have another key to hash with."""
    for one in made:
        if isinstance(one, Skipped):
            yield one
            continue
        tags = by_patient.get(one.patient.id, PatientTags())
        patient = patient_in_library(one.header, tags) if one.header else table_patient(one.patient, tags.identifiers)
        entry = replace(one.incoming.entry, patient=patient)
        yield replace(one.incoming, entry=deidentified(entry, tags.identifiers_with(one.header)))


def _make(record: Record, prompt: str, method: str, setting: str) -> Made:
    made_from = recipe(record, setting)  # Before the files are read, in case they change meanwhile.
    if record.false_mark and prompt != "box":
        prompt = "click"
    lesion = measure_record(record, prompt, method)
    return made_of(record, lesion, prompt, made_from, _remark(record, lesion, prompt))


def made_of(record: Record, lesion: Measured, prompt: str, made_from: str, remark: str) -> Made:
    """`made_from` is the row's recipe."""
    entry = entry_of(
        lesion,
        record.id,
        patient=str(Patient(record.patient, record.issuer)) if record.patient else "",
        author=_author(record, prompt),
        origin=origin_of(record, prompt),
        recipe=made_from,
        source=record.table,
        **{name: getattr(record, name) for name in _FROM_THE_ROW},
    )
    incoming = Incoming(
        record.where,
        entry,
        remark=remark,
        approved=record.approved,
        given_id=record.id,
        corrected=record.corrected,
        edited=record.edited,
    )
    return Made(incoming, lesion.image.header if lesion.image else None, Patient(record.patient, record.issuer))


def _author(record: Record, prompt: str) -> str:
    is_correction_unused = "outline" in record.corrected and record.outline and source_of(record, prompt) != "outline"
    return "" if is_correction_unused or record.author == TABLE_AUTHOR else record.author


def _remark(record: Record, lesion: Measured, prompt: str) -> str:
    is_meant_as_a_mass = record.labels.diagnosis != "normal"
    return remark_of(record, lesion.image, prompt, lesion.mass_likeness if is_meant_as_a_mass else None)
