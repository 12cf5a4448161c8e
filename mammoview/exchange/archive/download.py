"""The files of one study as they arrive. They stay in a hidden folder until all are there."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from pydicom import Dataset

from mammoview.exchange.archive.studies import Instance, Study
from mammoview.exchange.outputs import make_folder, replacing
from mammoview.imaging.formats.dicom_tags import text
from mammoview.model.errors import blaming


class Download:
    def __init__(self, study: Study, images: Sequence[Instance], parent: Path) -> None:
        self.study = study
        self.images = images
        self.folder = parent / _name_for(study.uid)
        self._waiting = parent / f".{self.folder.name}"
        self._names = {image.uid: f"{_name_for(image.uid)}.dcm" for image in images}
        self._arrived = {uid for uid, name in self._names.items() if self._has_file(name)}

    @property
    def count(self) -> int:
        return len(self._arrived)

    def missing(self) -> list[Instance]:
        return [image for image in self.images if image.uid not in self._arrived]

    def is_of_the_study(self, header: Dataset) -> bool:
        return text(header, "StudyInstanceUID") == self.study.uid

    def keep(self, header: Dataset, write: Callable[[Path], object]) -> None:
        """Only an image that the archive listed for this study is written."""
        uid = text(header, "SOPInstanceUID")
        if self.is_of_the_study(header) and uid in self._names:
            with replacing(self._waiting / self._names[uid]) as draft:
                write(draft)
            self._arrived.add(uid)

    def finish(self) -> None:
        """Bring the files into view."""
        arrived = [name for name in self._names.values() if (self._waiting / name).exists()]
        make_folder(self.folder)
        with blaming(self.folder, "cannot be written"):
            for name in arrived:
                (self._waiting / name).replace(self.folder / name)
        with suppress(OSError):
            self._waiting.rmdir()

    def _has_file(self, name: str) -> bool:
        return (self.folder / name).exists() or (self._waiting / name).exists()


def _name_for(uid: str) -> str:
    """Never the server's own text, which could hold a path."""
    return hashlib.sha256(uid.encode()).hexdigest()[:20]
