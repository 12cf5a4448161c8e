"""Opening a study from a PACS, and sending a reader's results back."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mammoview.batch.progress import Progress, silent
from mammoview.exchange.archive.base import Archive
from mammoview.exchange.archive.studies import Study
from mammoview.exchange.lesion_table import Skipped
from mammoview.model.errors import FileError, MammoviewError, blaming
from mammoview.review.annotations import AnnotationSource
from mammoview.review.image_copies import dicom_object, dicom_source
from mammoview.review.marked_images import Gatherer, MarkedImage
from mammoview.review.worklist import Case
from mammoview.store.home import home

_PRIOR_NAMES = ("The latest prior", "The second prior")


@dataclass(frozen=True)
class Gap:
    """Something that did not come with a study."""

    subject: str
    trouble: str
    date: str = ""

    def sentence(self, *, dated: bool) -> str:
        """A date can identify the patient."""
        if dated and self.date:
            return f"{self.subject}, of {self.date[:4]}-{self.date[4:6]}-{self.date[6:]}, {self.trouble}."
        return f"{self.subject} {self.trouble}."


@dataclass(frozen=True)
class Fetched:
    folders: list[Path] = field(default_factory=list)
    """To open, the study's own first."""
    gaps: list[Gap] = field(default_factory=list)


@dataclass(frozen=True)
class Sent:
    count: int
    warnings: list[str]


def fetched_folder() -> Path:
    return home() / "fetched"


def fetch_study(archive: Archive, study: Study, progress: Progress = silent, *, priors: bool = True) -> Fetched:
    """Raises unless every image of the study arrives. A prior that fails is left out whole, and named."""
    with blaming(fetched_folder(), "cannot be made"):
        fetched_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    fetched = Fetched()

    def fetch(one: Study, subject: str) -> None:
        arrived = archive.fetch(one, fetched_folder(), progress)
        fetched.folders.append(arrived.folder)
        if arrived.unlisted:
            trouble = f"may lack images: the archive does not list {arrived.unlisted} of the objects that it counts"
            fetched.gaps.append(Gap(subject, trouble, one.date))

    fetch(study, "The study")
    try:
        earlier = archive.priors(study) if priors else []
    except MammoviewError as error:
        earlier = []
        fetched.gaps.append(Gap("The search for priors", f"failed: {error}"))
    for prior, subject in zip(earlier, _PRIOR_NAMES):
        try:
            fetch(prior, subject)
        except MammoviewError as error:
            cause = f"a file {error.cause}" if isinstance(error, FileError) else str(error)
            fetched.gaps.append(Gap(subject, f"is missing ({cause})", prior.date))
    return fetched


def forget_fetched() -> None:
    """Delete the downloaded images. What was marked on them stays, and shows again if they are fetched again."""
    if fetched_folder().exists():
        with blaming(fetched_folder(), "cannot be deleted whole"):
            shutil.rmtree(fetched_folder())


def send_results(
    archive: Archive,
    case: Case,
    source: AnnotationSource,
    reader: str,
    kinds: Sequence[str],
    progress: Progress = silent,
) -> Sent:
    """Store a "seg", an "sr" or a presentation state, "pr", of the reader's own work on each image, with identity."""
    if not kinds:
        raise MammoviewError("nothing was sent: choose what to send")
    objects = []
    for marked in Gatherer(source, reader, only_own=True).gather([case], progress):
        if isinstance(marked, Skipped):
            raise MammoviewError(f"nothing was sent: {marked.cause}")
        for kind in kinds:
            if marked.outlines or (marked.rulers and kind != "seg"):
                objects.append(_result(marked, kind))
    if not objects:
        raise MammoviewError("this case has no lesions to send")
    return Sent(len(objects), archive.store(objects, progress))


def _result(marked: MarkedImage, kind: str) -> Any:
    from mammoview.exchange.dicom.presentation import make_presentation_state

    header = marked.image.header
    if not (header.uid and header.study):
        raise MammoviewError(
            "nothing was sent: an image has no DICOM identity, so the archive could not file its results"
        )
    source = dicom_source(marked)
    if kind == "pr":
        lesions = [(outline, marked.measured(outline).measures) for outline in marked.outlines]
        return make_presentation_state(source, marked.file, marked.image, lesions, marked.rulers)
    return dicom_object(marked, kind, source)
