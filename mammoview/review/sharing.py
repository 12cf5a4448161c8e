"""Annotations out to a colleague's file, and in from one or from a DICOM SEG."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from mammoview.batch.progress import Progress, silent
from mammoview.batch.rows import image_of, table_row
from mammoview.exchange.annotation_file import read_annotations, write_annotations
from mammoview.exchange.lesion_table import Record, Skipped
from mammoview.imaging.files import files_under
from mammoview.model.edits import Edit
from mammoview.model.errors import MammoviewError
from mammoview.model.findings import Outline
from mammoview.model.ids import id_from
from mammoview.review.annotations import AnnotationSource
from mammoview.review.images import file_of
from mammoview.review.worklist import View
from mammoview.store.assessments import is_free_text
from mammoview.store.record_fields import finding_id, fingerprint, new_outline_values, outside_edits

SEG_READER = "DICOM SEG"
NOT_SHARED = "here-"
"""How the id starts of an edit that never leaves its store."""


def save_annotations(
    source: AnnotationSource,
    views: Sequence[View] | None,
    path: Path,
    progress: Progress = silent,
    *,
    notes: bool = False,
) -> int:
    """What stands on those images, or with None on all. Returns how many outlines that is."""
    images = source.images() if views is None else set(_identities(views, progress))
    records = source.records_on(images)
    shared = sorted({record for image in images for record in records.on(image)})
    edits = [edit for record in shared for edit in records.edits(record) if _is_shared(edit, notes)]
    if not edits:
        raise MammoviewError("there are no annotations to save")
    write_annotations(path, source.with_ancestors(edits))
    return sum(1 for record in shared if records.value(record, "made") and not records.value(record, "deleted"))


def read_edits(
    paths: Sequence[Path], views: Sequence[View], progress: Progress = silent
) -> tuple[list[Edit], list[Skipped]]:
    """From annotation files, and from SEG files whose images are among `views`; and what was skipped."""
    from mammoview.exchange.dicom.segmentation import segmentation_records
    from mammoview.exchange.dicom.sop_classes import is_segmentation

    edits: list[Edit] = []
    skipped: list[Skipped] = []
    for done, path in enumerate(paths):
        progress(done, len(paths))
        if not is_segmentation(path):
            edits += read_annotations(path)
            continue
        # A de-identified export refers to its own copies of the images, which have the originals' pixels.
        images = [*(view.header.path for view in views), *files_under(path.parent / "images")]
        for segment in segmentation_records([path], images):
            if isinstance(segment, Skipped):
                skipped.append(segment)
            else:
                edits += _segment_edits(segment)
    return edits, skipped


def _identities(views: Iterable[View], progress: Progress) -> Iterator[str]:
    views = list(views)
    for done, view in enumerate(views):
        progress(done, len(views))
        try:
            file = file_of(view)
            yield file.read(file.middle_frame).identity
        except MammoviewError:
            continue  # Nothing can have been drawn on it. The window says so when its case is opened.


def _is_shared(edit: Edit, with_notes: bool) -> bool:
    if edit.id.startswith(NOT_SHARED) or edit.field.startswith("hidden from "):
        return False
    return with_notes or not (edit.field == "notes" or is_free_text(edit))


def _segment_edits(segment: Record) -> list[Edit]:
    row = table_row(segment, image_of(segment))
    key = id_from(SEG_READER, row.key, fingerprint(row.contour))
    outline = Outline(key, finding_id(key), row.image, row.contour, row.frame, row.labels, origin=row.origin)
    outline = replace(outline, reader=SEG_READER, author=SEG_READER, mass=row.mass, kind=row.kind)
    return outside_edits(new_outline_values(outline, 0.0), SEG_READER, time.time())
