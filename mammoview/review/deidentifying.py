"""Taking the identity out of what is exported, and keeping the way back to it on this machine."""

import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from mammoview.exchange.outputs import file_name
from mammoview.exchange.tables import write_table
from mammoview.library.entries import dataset_without_identity
from mammoview.model.errors import blaming
from mammoview.model.findings import Outline
from mammoview.model.ids import new_id
from mammoview.review.marked_images import MarkedImage
from mammoview.review.worklist import Case
from mammoview.store.home import home
from mammoview.store.pseudonyms import (
    PatientTags,
    hashed_text,
    hidden,
    patient_in_library,
    reader_pseudonym,
    refuse_burnt_in_text,
    without_identity,
)


class Deidentifier:
    """For one export of these cases. An id that one image's tags hold is hidden on the patient's other images too."""

    def __init__(self, cases: Iterable[Case]) -> None:
        self._tags_by_patient: dict[str, PatientTags] = {}
        for header in (view.header for case in cases for view in case.views):
            if header.patient:
                self._tags_by_patient.setdefault(header.patient, PatientTags()).add(header)
        self._key: dict[tuple[str, str, str], None] = {}
        """What kind of thing, its name in the export, and its real name."""

    def cleaned(self, marked: MarkedImage) -> MarkedImage:
        image = marked.image
        header = image.header
        refuse_burnt_in_text(header)
        tags = self._tags_by_patient.get(header.patient, PatientTags())
        identifiers = tags.identifiers_with(header)

        patient = patient_in_library(header, tags)
        name = self._noted("image", image.identity[:16], str(header.path))
        return replace(
            marked,
            name=name,
            patient=self._noted("patient", patient, header.patient),
            outlines=[self._cleaned_outline(outline, identifiers) for outline in marked.outlines],
            rulers=[replace(ruler, author=self.reader(ruler.author)) for ruler in marked.rulers],
            found_nothing=list(map(self.reader, marked.found_nothing)),
            dataset=dataset_without_identity(marked.dataset, identifiers),
            is_deidentified=True,
        )

    def patient_of(self, case: Case) -> str:
        """A study with no patient's id goes by its file's name, which may be hers."""
        header = case.header
        patient = patient_in_library(header, self._tags_by_patient.get(header.patient))
        return self._noted("patient", patient or hashed_text(str(header.person)), case.title)

    def study_of(self, case: Case) -> str:
        return self._noted("study", hashed_text(case.key), str(case.header.path))

    def write_key(self, export: Path) -> Path:
        """In the data folder, so that it is never sent along with the export."""
        folder = home() / "export-keys"
        with blaming(folder, "cannot be made"):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{new_id()[:4]}-{file_name(export.absolute().name)}.csv"
        write_table(path, ("what", "exported", "original"), self._key)
        return path

    def _cleaned_outline(self, outline: Outline, identifiers: set[str]) -> Outline:
        row = outline.row and replace(outline.row, collection=hidden(outline.row.collection, identifiers))
        return replace(
            outline,
            id=self._noted("id", hidden(outline.id, identifiers), outline.id),
            mass=self._noted("lesion", hidden(outline.mass, identifiers), outline.mass),
            author=self.reader(outline.author),
            labels=without_identity(outline.labels, identifiers),
            row=row,
        )

    def reader(self, name: str) -> str:
        return self._noted("author", reader_pseudonym(name), name)

    def _noted(self, what: str, exported: str, original: str) -> str:
        if exported != original:
            self._key[what, exported, original] = None
        return exported
