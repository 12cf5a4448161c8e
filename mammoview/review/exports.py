"""Writing lesions out. Unless identity is asked for, nothing written names a patient or a source file."""

import itertools
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mammoview.batch.outcome import Outcome
from mammoview.batch.progress import Progress, silent
from mammoview.exchange.lesion_table import Skipped, outline_text
from mammoview.exchange.outputs import file_name, make_folder, replacing, write_png
from mammoview.exchange.tables import write_table
from mammoview.features.catalogue import KEYS
from mammoview.imaging.files import ImageFile, as_paths
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.masks import fill
from mammoview.model.errors import FileError, MammoviewError
from mammoview.model.labels import DIAGNOSES
from mammoview.model.lesion import Lesion
from mammoview.retrieval.answer import Options
from mammoview.retrieval.measured import Measured, measure_on
from mammoview.review.desk import Desk
from mammoview.review.images import file_of
from mammoview.review.matches import Shelf, find_matches, table_lesions
from mammoview.review.worklist import View, Worklist, scan
from mammoview.store.home import patient_in_library, pseudonym
from mammoview.store.library import Library

FORMATS = {
    "table": "Lesion table with masks and images",
    "features": "Feature CSV",
    "coco": "COCO",
    "seg": "DICOM SEG",
    "sr": "DICOM SR (TID 1500)",
    "pdf": "A PDF page for each lesion",
}
_COLUMNS = (
    *("id", "image", "mask", "frame", "row_mm", "column_mm", "patient", "lesion", "side", "view", "diagnosis", "proof"),
    *("shape", "margin", "birads", "notes", "author", "origin", "modality", "synthetic", "outline"),
)


@dataclass(frozen=True, eq=False)
class Marked:
    """An image file with its lesions. `image` is its middle slice."""

    file: ImageFile
    image: Mammogram
    lesions: list[Lesion]

    def slice_of(self, lesion: Lesion) -> Mammogram:
        if lesion.frame == self.image.frame:
            return self.image
        return self.file.read(lesion.frame).with_header(self.image.header)

    def measured(self, lesion: Lesion) -> Measured:
        return measure_on(self.slice_of(lesion), lesion.contour)


def marked_images(views: Sequence[View], desk: Desk, progress: Progress = silent) -> Iterator[Marked | Skipped]:
    """Those images that have lesions, from a table or from the reader."""
    for done, view in enumerate(views):
        progress(done, len(views))
        try:
            file = file_of(view)
            image = file.read(file.middle_frame)
            image = image.with_header(replace(image.header, spacing=desk.supplied_spacing(image) or image.spacing))
            marked, names = Marked(file, image, []), {}
            for frame in {record.frame for record in view.records}:
                for record, lesion in table_lesions(image if frame == image.frame else file.read(frame), view.records):
                    if isinstance(lesion, Skipped):
                        yield lesion
                    else:
                        desk.offer([lesion])
                        names[lesion.id] = record.id
            marked.lesions.extend(replace(one, id=names.get(one.id, one.id)) for one in desk.lesions(image.identity))
        except MammoviewError as error:
            yield Skipped(str(view.header.path), getattr(error, "cause", str(error)))
            continue
        if marked.lesions:
            yield marked


def export(
    images: Iterable[Marked | Skipped],
    kind: str,
    folder: Path | str,
    *,
    anonymous: bool = True,
    shelf: Shelf | None = None,
) -> Outcome:
    """Into a folder that is new or empty. `Outcome.done` counts images."""
    if kind not in FORMATS:
        raise MammoviewError(f"there is no format {kind!r}; use {', '.join(FORMATS)}")
    writer, outcome = _Writer(Path(folder), anonymous, shelf), Outcome()
    if writer.folder.is_dir() and any(writer.folder.iterdir()):
        raise FileError(folder, "is not empty; choose a new folder, so that nothing is overwritten or sent by mistake")
    make_folder(writer.folder)

    def each(write: Callable[[Marked], list[Any]]) -> Iterator[Any]:
        def attempts() -> Iterator[list[Any] | Skipped]:
            for marked in images:
                try:
                    yield marked if isinstance(marked, Skipped) else write(writer.cleared(marked))
                except FileError as error:
                    yield Skipped(str(error.path), error.cause)

        return (item for items in outcome.good(attempts()) for item in items)

    if kind == "table":
        write_table(writer.folder / "lesions.csv", _COLUMNS, each(writer.table_rows))
    elif kind == "features":
        write_table(writer.folder / "features.csv", ("id", *KEYS), each(writer.feature_rows))
    elif kind == "coco":
        _write_coco(writer.folder / "annotations.json", each(writer.coco_image))
    else:
        list(each({"seg": writer.segmentation, "sr": writer.report, "pdf": writer.sheets}[kind]))
    if not outcome.done and not outcome.skipped:
        raise MammoviewError("these images have no lesions to export")
    return outcome


def export_paths(
    paths: Path | str | Iterable[Path | str],
    kind: str,
    folder: Path | str,
    library: Path | str | None = None,
    *,
    anonymous: bool = True,
    progress: Progress = silent,
) -> Outcome:
    """`export` for lesion tables, and for images and folders with what the user has marked on them."""
    worklist = Worklist()
    for found in scan(as_paths(paths)):
        if isinstance(found, Skipped):
            worklist.skipped.append(found)
        else:
            worklist.add(found)
    views, desk = [view for case in worklist.cases for view in case.views], Desk()
    with closing(desk.store):
        images = itertools.chain(worklist.skipped, marked_images(views, desk, progress))
        return export(
            images, kind, folder, anonymous=anonymous, shelf=Shelf.open(Library(library)) if library else None
        )


def source_of(marked: Marked, *, anonymous: bool) -> Any:
    """The DICOM image that a SEG or SR of these lesions refers to."""
    from mammoview.exchange.dicom.source import source_dataset

    image = marked.image
    patient = patient_in_library(image.header) or f"h-{pseudonym(image.identity)}"
    return source_dataset(marked.file, image.header, image.identity, patient, pseudonym, anonymous=anonymous)


def dicom_object(marked: Marked, kind: str, source: Any) -> Any:
    from mammoview.exchange.dicom.report import make_report
    from mammoview.exchange.dicom.segmentation import make_segmentation

    if kind == "seg":
        return make_segmentation(source, marked.lesions)
    return make_report(source, [(lesion, marked.measured(lesion).measures) for lesion in marked.lesions])


def write_pdf(path: Path, views: Sequence[Measured], shelf: Shelf | None, options: Options, *, anonymous: bool) -> None:
    from mammoview.exchange.lesion_sheet import write_sheet

    matches, lesion = find_matches(shelf, views, options, 400), views[0]
    assert lesion.image
    header = lesion.image.header
    who = "De-identified" if anonymous else f"{header.patient_name} {header.patient} {header.date}".strip()
    size = f"Pixel size: {header.spacing.source}" if header.spacing.known else "Pixel size unknown: sizes are in pixels"
    joined = f", searched with {len(views)} views" * (len(views) > 1)
    title = [
        f"Lesion, {header.position or 'position unknown'}{joined}" + "  (SYNTHETIC)" * header.synthetic,
        f"{who}. {size}.",
    ]
    write_sheet(path, title, lesion.measures, matches.query_tiles[0], matches.answer, matches.tiles)


@dataclass(frozen=True)
class _Writer:
    folder: Path
    anonymous: bool
    shelf: Shelf | None

    def cleared(self, marked: Marked) -> Marked:
        """Notes are free text, and may name someone."""
        if not self.anonymous:
            return marked
        return replace(marked, lesions=[replace(one, labels=replace(one.labels, notes="")) for one in marked.lesions])

    def table_rows(self, marked: Marked) -> list[list[Any]]:
        header, image, rows = marked.image.header, self._copy(marked), []
        for lesion in marked.lesions:
            mask = f"masks/{file_name(lesion.id)}.png"
            write_png(self.folder / mask, fill(lesion.contour, marked.image.pixels.shape))
            sizes = (repr(header.spacing.row_mm), repr(header.spacing.column_mm)) if header.spacing.known else ("", "")
            patient = patient_in_library(header) if self.anonymous else header.patient
            rows.append(
                [
                    *(lesion.id, image, mask, lesion.frame, *sizes, patient, lesion.mass, header.side, header.view),
                    *vars(lesion.labels).values(),
                    *(lesion.author, lesion.origin, header.modality, "yes" * header.synthetic),
                    outline_text(lesion.contour),
                ]
            )
        return rows

    def feature_rows(self, marked: Marked) -> list[list[Any]]:
        return [[lesion.id, *map(marked.measured(lesion).measures.values.get, KEYS)] for lesion in marked.lesions]

    def coco_image(self, marked: Marked) -> list[tuple[str, tuple[int, ...], list[Lesion]]]:
        pictures = []
        for frame, first in {lesion.frame: lesion for lesion in marked.lesions}.items():
            name = f"images/{self._name(marked)}{f'-{frame}' * (marked.image.header.frames > 1)}.png"
            source_of(marked, anonymous=self.anonymous)  # Refuses an image with a name burnt into it.
            write_png(self.folder / name, marked.slice_of(first).render())
            pictures.append((name, marked.image.pixels.shape, [one for one in marked.lesions if one.frame == frame]))
        return pictures

    def segmentation(self, marked: Marked) -> list[Any]:
        return self._dicom(marked, "seg")

    def report(self, marked: Marked) -> list[Any]:
        return self._dicom(marked, "sr")

    def sheets(self, marked: Marked) -> list[Any]:
        for lesion in marked.lesions:
            path = self.folder / f"{file_name(lesion.id)}.pdf"
            write_pdf(path, [marked.measured(lesion)], self.shelf, Options(), anonymous=self.anonymous)
        return []

    def _dicom(self, marked: Marked, kind: str) -> list[Any]:
        source = source_of(marked, anonymous=self.anonymous)
        if self.anonymous or not marked.image.header.is_dicom:
            self._copy(marked, as_dicom=True)
        with replacing(self.folder / f"{self._name(marked)}-{kind}.dcm") as draft:
            dicom_object(marked, kind, source).save_as(draft)
        return []

    def _copy(self, marked: Marked, *, as_dicom: bool = False) -> str:
        """The same stored pixels in a new file, which has none of the old one's text."""
        from mammoview.exchange.dicom.source import with_pixels

        image, name = marked.image, f"images/{self._name(marked)}"
        if not (as_dicom or image.header.is_dicom or image.grey.slope < 0):
            write_png(self.folder / f"{name}.png", image.pixels)
            return f"{name}.png"
        copy = with_pixels(source_of(marked, anonymous=self.anonymous), marked.file)
        with replacing(self.folder / f"{name}.dcm") as draft:
            copy.save_as(draft, enforce_file_format=True)
        return f"{name}.dcm"

    @staticmethod
    def _name(marked: Marked) -> str:
        return marked.image.identity[:16]


def _write_coco(path: Path, pictures: Iterable[tuple[str, tuple[int, ...], list[Lesion]]]) -> None:
    categories = ("", *DIAGNOSES)
    images, annotations = [], list[dict[str, Any]]()
    for number, (name, (rows, columns), lesions) in enumerate(pictures, 1):
        images.append({"id": number, "file_name": name, "width": columns, "height": rows})
        for lesion in lesions:
            box = lesion.contour.box  # COCO measures from the pixel's corner.
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": number,
                    "category_id": categories.index(lesion.labels.diagnosis) + 1,
                    "segmentation": [(lesion.contour.points + 0.5).round(2).ravel().tolist()],
                    "area": lesion.contour.area,
                    "bbox": [*(box.low + 0.5).tolist(), *box.size.tolist()],
                    "iscrowd": 0,
                    "attributes": {"lesion": lesion.id, "origin": lesion.origin, **vars(lesion.labels)},
                }
            )
    named = [{"id": number, "name": name or "mass"} for number, name in enumerate(categories, 1)]
    with replacing(path) as draft:
        document = {
            "info": {"description": "Masses"},
            "images": images,
            "annotations": annotations,
            "categories": named,
        }
        draft.write_text(json.dumps(document), "utf-8")
