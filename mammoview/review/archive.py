"""Opening a study from a PACS, and sending a reader's results back."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from mammoview.batch.progress import Progress, silent
from mammoview.exchange.archive import Archive, Study
from mammoview.exchange.lesion_table import Skipped
from mammoview.model.errors import MammoviewError, blaming
from mammoview.review.desk import Desk
from mammoview.review.exports import dicom_object, marked_images, source_of
from mammoview.review.worklist import View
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
    archive: Archive, views: Sequence[View], desk: Desk, kinds: Sequence[str], progress: Progress = silent
) -> int:
    """Store a "seg" or an "sr" for each marked image, under the patient's own identity. Returns how many."""
    objects = []
    for marked in marked_images(views, desk, progress):
        if isinstance(marked, Skipped):
            raise MammoviewError(f"nothing was sent: {marked.cause}")
        if not (marked.image.header.uid and marked.image.header.study):
            raise MammoviewError(
                "nothing was sent: an image has no DICOM identity, so the archive could not file its results"
            )
        objects += [dicom_object(marked, kind, source_of(marked, anonymous=False)) for kind in kinds]
    if not objects:
        raise MammoviewError("this case has no lesions to send")
    archive.store(objects)
    return len(objects)
