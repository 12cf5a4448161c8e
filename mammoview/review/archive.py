"""Opening a study from a PACS, and sending a reader's results back."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mammoview.batch.progress import Progress, silent
from mammoview.exchange.archive import Archive, Study
from mammoview.exchange.lesion_table import Skipped
from mammoview.model.errors import MammoviewError, blaming
from mammoview.review.annotations import AnnotationSource
from mammoview.review.image_copies import dicom_object, dicom_source
from mammoview.review.marked_images import Gatherer, MarkedImage
from mammoview.review.worklist import Case
from mammoview.store.home import home


def fetched_folder() -> Path:
    return home() / "fetched"


def fetch_study(archive: Archive, study: Study, progress: Progress = silent, *, priors: bool = True) -> list[Path]:
    """The folders to open, the study's own first."""
    with blaming(fetched_folder(), "cannot be made"):
        fetched_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    return archive.fetch([study, *(archive.priors(study) if priors else ())], fetched_folder(), progress)


def forget_fetched() -> None:
    """Delete the downloaded images. What was marked on them stays, and shows again if they are fetched again."""
    shutil.rmtree(fetched_folder(), ignore_errors=True)


def send_results(
    archive: Archive,
    case: Case,
    source: AnnotationSource,
    reader: str,
    kinds: Sequence[str],
    progress: Progress = silent,
) -> int:
    """Store a "seg" or an "sr" of the reader's own work on each image, with its identity. Returns how many."""
    objects = []
    for marked in Gatherer(source, reader, only_own=True).gather([case], progress):
        if isinstance(marked, Skipped):
            raise MammoviewError(f"nothing was sent: {marked.cause}")
        has_content = {"seg": marked.outlines, "sr": marked.outlines or marked.rulers}
        for kind in kinds:
            if has_content[kind]:
                objects.append(_result(marked, kind))
    if not objects:
        raise MammoviewError("this case has no lesions to send")
    archive.store(objects)
    return len(objects)


def _result(marked: MarkedImage, kind: str) -> Any:
    header = marked.image.header
    if not (header.uid and header.study):
        raise MammoviewError(
            "nothing was sent: an image has no DICOM identity, so the archive could not file its results"
        )
    return dicom_object(marked, kind, dicom_source(marked))
