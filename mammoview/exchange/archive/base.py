"""What the program asks of an archive, by whichever protocol."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydicom import Dataset

from mammoview.exchange.archive.download import Download
from mammoview.exchange.archive.studies import Instance, Search, Study
from mammoview.model.errors import FileError, MammoviewError

MOST_STUDIES = 1000
MOST_INSTANCES = 5000
MOST_PRIORS = 2
Progress = Callable[[int, int], None]
"""Called with the steps done and the total. It raises to stop the work."""
Tick = Callable[[], None]
"""Called often during a transfer. It raises to stop it."""

_KINDS = {"SEG": "segmentation", "SR": "report", "PR": "presentation state"}
_WARNINGS = {0xB000: "changed some of the values", 0xB006: "left out some of the values"}


@dataclass(frozen=True)
class Receipt:
    """What the archive said of one object that it was sent."""

    is_stored: bool
    remark: str = ""

    @classmethod
    def refused(cls, status: int) -> "Receipt":
        """The codes are those of PS3.4 B.2.3, which DICOMweb also uses."""
        cause = "refused"
        if status >> 8 == 0xA7:
            cause = "the archive is out of space or resources"
        elif status == 0x0122:
            cause = "the archive does not take this kind of object"
        elif status == 0x0124:
            cause = "not authorised"
        elif status >> 8 == 0xA9 or status >> 12 == 0xC:
            cause = "the archive cannot understand it"
        return cls(False, f"{cause}, status {status:04X}")

    @classmethod
    def warned(cls, status: int) -> "Receipt":
        return cls(True, f"the archive {_WARNINGS.get(status, 'gave a warning')}, status {status:04X}")


@dataclass(frozen=True)
class FetchedStudy:
    folder: Path
    unlisted: int = 0
    """How many objects the archive counts in the study, but does not list."""


def _silent(done: int, total: int) -> None:
    """For callers that want no progress."""


class Archive(ABC):
    @abstractmethod
    def check(self) -> None:
        """Raises unless the archive answers."""

    def search(self, patient: str = "", name: str = "", dates: str = "") -> list[Study]:
        """Mammography studies, newest first, up to 1,000. `dates` is YYYYMMDD or a range of two."""
        search = Search(patient, name, dates)
        answers = {study.uid: study for study in self._studies(search) if study.uid}
        found = [study for study in answers.values() if search.matches(study)]
        if len(found) < MOST_STUDIES <= len(answers):  # The list was cut short, but would not look it.
            raise MammoviewError(f"the archive answers with more than {MOST_STUDIES:,} studies; narrow the search")
        return sorted(found, key=lambda study: study.date, reverse=True)[:MOST_STUDIES]

    def priors(self, study: Study) -> list[Study]:
        if not study.patient:
            return []
        same_person = [other for other in self.search(study.patient) if other.person == study.person]
        earlier = [other for other in same_person if other.date and other.date < study.date]
        return earlier[:MOST_PRIORS]

    def fetch(self, study: Study, parent: Path, progress: Progress = _silent) -> FetchedStudy:
        """Into a folder of its own under `parent`, which appears once every image is there. None is fetched twice."""
        instances = self._instances(study, lambda: progress(0, 0))
        if len(instances) > MOST_INSTANCES:
            raise MammoviewError(f"the study has more than {MOST_INSTANCES:,} objects, which is the limit")
        images = [instance for instance in instances if instance.may_be_image]
        if not images:
            raise MammoviewError("the archive has no images in that study")
        download = Download(study, images, parent)
        cause = "the archive did not send the others"
        try:
            if download.missing():
                self._retrieve(download, lambda: progress(download.count, len(images)))
        except FileError:
            raise
        except MammoviewError as error:
            cause = str(error)
        if download.missing():
            raise MammoviewError(f"{download.count} of the study's {len(images)} images arrived: {cause}")
        download.finish()
        return FetchedStudy(download.folder, max(study.instance_count - len(instances), 0))

    def store(self, objects: Sequence[Dataset], progress: Progress = _silent) -> list[str]:
        """Raises unless the archive confirms every object. Returns its warnings."""
        receipts = self._send(objects, progress)
        stored = sum(receipt.is_stored for receipt in receipts)
        if stored < len(objects):
            failures = "; ".join(_remarks(objects, receipts, stored=False))
            raise MammoviewError(f"the archive confirmed {stored} of {len(objects)} objects. Not stored: {failures}")
        return _remarks(objects, receipts, stored=True)

    @abstractmethod
    def _studies(self, search: Search) -> list[Study]:
        """There may be repeats, and studies that do not match."""

    @abstractmethod
    def _instances(self, study: Study, tick: Tick) -> list[Instance]:
        """Each once. Listing may stop when there are more than the limit."""

    @abstractmethod
    def _retrieve(self, download: Download, tick: Tick) -> None:
        """Bring what is missing."""

    @abstractmethod
    def _send(self, objects: Sequence[Dataset], progress: Progress) -> list[Receipt]:
        """A receipt for each object, in order."""


def _remarks(objects: Sequence[Dataset], receipts: Sequence[Receipt], *, stored: bool) -> list[str]:
    """Such as "2 reports (not authorised)"."""
    counts = Counter(
        (_KINDS.get(one.get("Modality", ""), "object"), receipt.remark)
        for one, receipt in zip(objects, receipts, strict=True)
        if receipt.is_stored == stored and receipt.remark
    )
    return [f"{count} {kind}{'s' if count > 1 else ''} ({remark})" for (kind, remark), count in counts.items()]
