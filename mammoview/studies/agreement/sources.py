"""A project from lesion tables and annotation files, as a command is given them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mammoview.batch.running import Batch
from mammoview.exchange.annotation_file import SUFFIX, read_annotations
from mammoview.exchange.lesion_table import Record, Skipped, read_lesion_table
from mammoview.exchange.report import Input
from mammoview.exchange.sources import is_lesion_table, read_source
from mammoview.model.edits import Edit, Records
from mammoview.model.findings import Outline
from mammoview.model.wording import counted
from mammoview.review.worklist import read_worklist
from mammoview.store.annotations import AnnotationStore
from mammoview.store.home import reader_name
from mammoview.store.opinions import opinions_in
from mammoview.store.readings import Reader, read_outlines
from mammoview.store.record_fields import CONSENSUS_PREFIX
from mammoview.studies.agreement.images import (
    ReadImage,
    of_records,
    of_views,
    read_images,
    with_one_spelling,
    without_pixels,
)
from mammoview.studies.agreement.project import ImageReadings, Project, by_study, read_study


@dataclass(frozen=True)
class Sources:
    """What was read of them. With no `store`, the user's own annotations are left alone."""

    images: list[ReadImage]
    edits: list[Edit]
    """Those of the annotation files that stand."""
    inputs: list[Input]
    skipped: list[Skipped]
    store: AnnotationStore | None

    @classmethod
    def read(
        cls, paths: Sequence[Path], image_paths: Sequence[Path], store: AnnotationStore | None, batch: Batch
    ) -> "Sources":
        edits: list[Edit] = []
        rows: list[Record | Skipped] = []
        inputs = []
        for path in {path.resolve(): path for path in paths}.values():
            if path.suffix.lower() == SUFFIX:
                edits += (found := read_annotations(path))
                inputs.append(Input.of_file(path, counted(len(found), "edit")))
            else:
                rows += (listed := _rows_of(path))
                if path.is_file():
                    inputs.append(Input.of_file(path, counted(len(listed), "row")))
        records = [row for row in rows if isinstance(row, Record)]
        facts = store.facts() if store else {}
        worklist = read_worklist(image_paths, facts)
        views = [replace(view, records=()) for view in worklist.views]

        wanted, left = of_records(records)
        images, unreadable = read_images([*wanted, *of_views(views)], facts, batch)
        gathered, shapeless = without_pixels(left)
        edits = _standing(edits)
        images += gathered + _known_only_by_hash(edits, {image.identity for image in images})
        skipped = [row for row in rows if isinstance(row, Skipped)] + unreadable + shapeless
        return cls(
            with_one_spelling(images), edits, inputs, skipped + [one for one in worklist.skipped if one.fault], store
        )

    def project(self, *, all_read: bool) -> Project:
        """The store gives the user's corrections of rows, and any consensus. It adds no reader."""
        reader = Reader(reader_name()) if self.store else Reader("")
        if self.store:
            reader = replace(reader, rows_deleted_in_format_1=Reader.deleted_rows_in(self.store.facts()))
        sent = Records(self.edits)
        readings = [one for study in by_study(self.images) for one in self._read_study(study, sent, reader)]
        return Project(readings, all_read)

    def _read_study(self, images: Sequence[ReadImage], sent: Records, reader: Reader) -> list[ImageReadings]:
        identities = [image.identity for image in images]
        sent_records = {record for identity in identities for record in sent.on(identity)}
        stored = Records(self.store.edits_on(identities) if self.store else ())
        wanted = _corrections(stored, identities, reader.name) - sent_records
        wanted |= {one for identity in identities for one in stored.on(identity) if one.startswith(CONSENSUS_PREFIX)}
        edits = [edit for record in sorted(wanted) for edit in stored.edits(record)]
        edits += [edit for record in sorted(sent_records) for edit in sent.edits(record)]
        records = Records(self._without_replaced(edits))

        def takes_part(outline: Outline) -> bool:
            """Not the user's corrections of other tables, nor of rows that name no author."""
            if outline.id in sent_records:
                return True
            return outline.row is not None and not any(one.given_row for one in opinions_in([outline], records))

        # A consensus must know of the opinions that only the store has, or those would seem to have come after it.
        at_home = opinions_in(read_outlines(stored, identities, [], reader), stored)
        readings = read_study(images, records, reader, takes_part)
        for image in readings:
            seals = {one.seal for one in at_home if one.outline and one.outline.image == image.image.identity}
            image.findings[:] = [
                replace(finding, seals_on_its_image=finding.seals_on_its_image | seals) for finding in image.findings
            ]
        return readings

    def _without_replaced(self, edits: Sequence[Edit]) -> list[Edit]:
        """A file may hold a consensus that the user has since taken back."""
        records = {edit.record for edit in edits if edit.record.startswith(CONSENSUS_PREFIX)}
        replaced = self.store.replaced_ids(records) if self.store and records else {}
        return _standing([edit for edit in edits if edit.id not in replaced.get((edit.record, edit.field), ())])


def _rows_of(path: Path) -> list[Record | Skipped]:
    if path.is_dir() and (path / "lesions.csv").is_file():
        path = path / "lesions.csv"
    if not is_lesion_table(path):
        return read_source(path)
    return [row.absolute() if isinstance(row, Record) else row for row in read_lesion_table(path, ids_by_author=True)]


def _standing(edits: Sequence[Edit]) -> list[Edit]:
    """One reader's file may hold an older state of another's work."""
    replaced = {key for edit in edits for key in edit.replaces}
    return [edit for edit in edits if edit.id not in replaced]


def _corrections(records: Records, images: Collection[str], reader: str) -> set[str]:
    """The records of that reader's corrections of rows, with their findings."""
    corrections = set()
    for record in (record for image in images for record in records.on(image)):
        made = records.value(record, "made")
        if made and made.get("row") and made["reader"] == reader:
            corrections |= {record, made["finding"], records.value(record, "finding") or made["finding"]}
    return corrections


def _known_only_by_hash(edits: Sequence[Edit], at_hand: Collection[str]) -> list[ReadImage]:
    """Of such images, all that tells one patient's is that a reader has linked findings on them."""
    images_of_finding: dict[str, set[str]] = {}
    for edit in edits:
        if edit.field in ("made", "finding") and edit.value and edit.image not in at_hand:
            _, finding = edit.records_on_its_image()
            images_of_finding.setdefault(finding, set()).add(edit.image)

    studies: dict[str, set[str]] = {}
    for images in images_of_finding.values():
        joined = images.union(*(studies.get(image, set()) for image in images))
        studies.update(dict.fromkeys(joined, joined))
    return [
        ReadImage(image, study=min(study), patient=min(study), knows_its_patient=False)
        for image, study in sorted(studies.items())
    ]
