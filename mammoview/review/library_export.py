"""Writing a library's lesions out. It keeps no whole images, so each lesion leaves on its own crop."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from mammoview.batch.ahead import ahead
from mammoview.batch.outcome import Outcome
from mammoview.batch.progress import Progress, silent
from mammoview.detection.segment import network
from mammoview.exchange.credit_file import write_credits
from mammoview.exchange.lesion_table import Skipped
from mammoview.exchange.outputs import file_name
from mammoview.exchange.tables import write_table
from mammoview.features.calipers import Calipers
from mammoview.features.core import core_of
from mammoview.features.measure import Measures, measure
from mammoview.imaging.files import ImageFile, pixel_hash
from mammoview.imaging.formats.array import NAME, InMemory
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.modifiers import Modifier, kind_of
from mammoview.library.columns import feature_columns, label_columns
from mammoview.library.entries import crop_image
from mammoview.library.snapshot import LibrarySnapshot
from mammoview.model.arrays import Array
from mammoview.model.cached import cached_property
from mammoview.model.contour import Contour
from mammoview.model.errors import FileError
from mammoview.model.findings import Outline, TableRow
from mammoview.retrieval.measured import Measured
from mammoview.retrieval.references import Query
from mammoview.review.export_folder import make_export_folder
from mammoview.review.exports import export
from mammoview.review.marked_images import MarkedImage
from mammoview.store.entry import Entry
from mammoview.store.library import Library


def export_library(library: Path | str, kind: str, folder: Path | str, progress: Progress = silent) -> Outcome:
    """In any format of `export`, with `labels.csv` beside it. Excluded lesions stay behind."""
    snapshot = LibrarySnapshot.read(Library(library), progress)
    references = snapshot.references
    rows = np.flatnonzero(~references.excluded)
    if not len(rows):
        raise FileError(library, "has no lesions to export")
    folder = Path(folder)
    leaving = references.take(rows)

    if kind == "features":  # They are stored, so no crop need be read.
        make_export_folder(folder)
        _write_columns(folder / "features.csv", feature_columns(leaving))
        write_credits(folder, set(leaving.dataset))
        outcome = Outcome(done=len(rows))
        places: dict[str, Array] = {}
    else:
        origins = np.full((len(rows), 2), np.nan)
        lesions = _on_their_crops(snapshot, rows, kind, origins, progress)
        outcome = export(lesions, kind, folder, deidentifier=None, library=snapshot)
        places = {"crop_x": origins[:, 0], "crop_y": origins[:, 1]}
    _write_columns(folder / "labels.csv", label_columns(leaving) | places)
    outcome.skipped += [Skipped(key, "it is excluded", fault=False) for key in references.id[references.excluded]]
    return outcome


def _write_columns(path: Path, columns: dict[str, Array]) -> None:
    cells = [np.where(column, "yes", "") if column.dtype == bool else column for column in columns.values()]
    write_table(path, list(columns), zip(*(column.tolist() for column in cells)))


def _on_their_crops(
    snapshot: LibrarySnapshot, rows: Array, kind: str, origins: Array, progress: Progress
) -> Iterator[MarkedImage | Skipped]:
    """`origins` is filled in with where each crop lay on its image."""

    def entry_at(row: int) -> Entry:
        key = snapshot.references.id[row]
        return replace(snapshot.entries([key], crops=True)[key], features=snapshot.references.features[row])

    def decoded(entry: Entry) -> _MarkedCrop | Skipped:
        if entry.crop or kind == "table":
            return _MarkedCrop.of(entry)
        return Skipped(entry.id, "it has no image; the formats table and features take shapes", fault=False)

    for done, marked in enumerate(ahead(decoded, map(entry_at, rows))):
        progress(done, len(rows))
        if isinstance(marked, _MarkedCrop):
            origins[done] = marked.origin
        yield marked


@dataclass(frozen=True, eq=False, kw_only=True)
class _MarkedCrop(MarkedImage):
    entry: Entry
    origin: Array

    @classmethod
    def of(cls, entry: Entry) -> "_MarkedCrop":
        crop, origin = crop_image(entry)
        known = {name: getattr(entry, name) for name in ("spacing", "side", "view", "modality", "synthetic", "patient")}
        known["modifiers"] = tuple(modifier for modifier in Modifier if kind_of((modifier,)) == entry.kind)
        file = ImageFile(NAME, InMemory(crop.pixels), **known)
        # It is an image in its own right: under its source's identity, that one's marks would land on it, misplaced.
        identity = pixel_hash(crop.pixels)
        image = replace(crop, header=file.header, identify=lambda: identity)

        contour = Contour(entry.contour.points - origin)
        drawn: dict[str, Any] = {
            "contour": contour,
            "labels": entry.labels,
            "author": entry.author,
            "origin": entry.origin,
        }
        row = TableRow(entry.id, "", 0, identity, 0, collection=entry.collection, **drawn)
        outline = Outline(entry.id, entry.id, identity, mass=entry.mass, row=row, **drawn)
        return cls(
            file,
            image,
            [outline],
            name=file_name(entry.id),
            # Two crops of one image are still one patient's, though nothing else would show it.
            patient=entry.patient or ("" if entry.mass else entry.image),
            is_deidentified=True,
            density=entry.density,
            dataset=entry.dataset,
            has_pixels=entry.crop is not None,
            entry=entry,
            origin=origin,
        )

    def picture_at(self, frame: int) -> Mammogram:
        """It was blanked as it entered the library."""
        return self.image

    def measured(self, outline: Outline) -> Measured:
        return _MeasuredCrop(outline.contour, self.entry.spacing, self.image, marked=self)


@dataclass(frozen=True, eq=False, kw_only=True)
class _MeasuredCrop(Measured):
    """Measured as the library has it, against its whole breast. The crop alone would give other values."""

    marked: _MarkedCrop

    @cached_property
    def measures(self) -> Measures:
        entry = self.marked.entry
        found = measure(entry.contour, entry.spacing, entry.tissue())
        origin = self.marked.origin
        return replace(found, calipers=Calipers(found.calipers.longest - origin, found.calipers.perpendicular - origin))

    def query(self, patient: str = "", mass: str = "") -> Query:
        entry = self.marked.entry
        tissue = entry.tissue()
        assert tissue
        check = network().check(tissue, core_of(entry.contour, entry.spacing))
        return Query(
            entry.features,
            patients=(entry.patient,) if entry.patient else (),
            image=entry.image,
            kind=entry.kind,
            synthetic=entry.synthetic,
            modality=entry.modality,
            mass_likeness=check.likeness,
            is_partial=check.is_partial,
            mass=entry.mass,
        )
