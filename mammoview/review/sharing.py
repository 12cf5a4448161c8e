"""Exchanging annotations between readers."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mammoview.batch.progress import Progress, silent
from mammoview.batch.rows import image_of
from mammoview.exchange.annotation_file import read_annotations, write_annotations
from mammoview.exchange.lesion_table import Record, Skipped
from mammoview.imaging.files import files_under
from mammoview.model.errors import MammoviewError
from mammoview.model.lesion import Lesion
from mammoview.review.desk import Desk
from mammoview.review.exports import Marked, marked_images
from mammoview.review.matches import table_lesions
from mammoview.review.worklist import View


def write_lesions(
    views: Sequence[View] | None, desk: Desk, path: Path, progress: Progress = silent, *, notes: bool = False
) -> int:
    """The stored lesions on those images, or with None all of them. Returns how many."""
    lesions = desk.everything()
    if views is not None:
        marked = marked_images([replace(view, records=()) for view in views], desk, progress)
        wanted = {one.image.identity for one in marked if isinstance(one, Marked)}
        lesions = [lesion for lesion in lesions if lesion.image in wanted]
    if not lesions:
        raise MammoviewError("there are no lesions of yours to save")
    write_annotations(path, (one if notes else replace(one, labels=replace(one.labels, notes="")) for one in lesions))
    return len(lesions)


def read_lesions(
    paths: Sequence[Path], views: Sequence[View], progress: Progress = silent
) -> tuple[list[Lesion], list[object]]:
    """From annotation files, and from SEG files whose images are among `views`; and what was skipped."""
    from mammoview.exchange.dicom.segmentation import is_segmentation, segmentation_records

    lesions: list[Lesion] = []
    skipped: list[object] = []
    for done, path in enumerate(paths):
        progress(done, len(paths))
        if not is_segmentation(path):
            lesions += read_annotations(path)
            continue
        # A de-identified export refers to its own copies of the images, which have the originals' pixels.
        for row in segmentation_records(
            [path], [*(v.header.path for v in views), *files_under(path.parent / "images")]
        ):
            found = (
                table_lesions(image_of(row), [replace(row, author="DICOM SEG")])
                if isinstance(row, Record)
                else [(row, row)]
            )
            for _, one in found:
                skipped.append(one) if isinstance(one, Skipped) else lesions.append(one)
    return lesions, skipped
