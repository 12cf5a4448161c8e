"""A writer for each format of export."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from mammoview.exchange.lesion_table import outline_text
from mammoview.exchange.outputs import file_name, replacing, write_png
from mammoview.exchange.tables import write_table
from mammoview.features.catalogue import KEYS
from mammoview.imaging.masks import fill
from mammoview.library.snapshot import LibrarySnapshot
from mammoview.model.findings import Outline
from mammoview.model.labels import DIAGNOSES
from mammoview.model.patients import HASHED, Patient
from mammoview.retrieval.answer import Options
from mammoview.retrieval.measured import Measured
from mammoview.review.marked_images import MarkedImage
from mammoview.review.matches import find_matches
from mammoview.store.patient_key import patient_in_library, pseudonym
from mammoview.store.record_fields import LABELS

_LESION_COLUMNS = (
    *("id", "image", "mask", "frame", "row_mm", "column_mm", "patient", "lesion", "side", "view"),
    *LABELS,
    *("author", "origin", "modality", "synthetic", "outline", "set", "approved"),
)
_RULER_COLUMNS = ("image", "frame", "x0", "y0", "x1", "y1", "length", "unit", "author")
_MARK_COLUMNS = ("image", "frame", "x", "y", "change")
_SHEET_TILE_PIXELS = 400


@dataclass(frozen=True)
class Destination:
    folder: Path
    anonymous: bool
    library: LibrarySnapshot | None


class Writer:
    title = ""

    def __init__(self, destination: Destination) -> None:
        self.folder = destination.folder
        self.anonymous = destination.anonymous
        self.library = destination.library
        self._file_stems: set[str] = set()

    def takes(self, marked: MarkedImage) -> bool:
        return bool(marked.outlines)

    def write(self, marked: MarkedImage) -> list[Any]:
        """Write one image's own files, and return its parts of the file that all share."""
        raise NotImplementedError

    def finish(self, parts: Iterable[Any]) -> None:
        """Write the shared file. Going through `parts` is what has the images written."""
        for _ in parts:
            pass

    def file_stem(self, outline: Outline) -> str:
        """Ids that differ only in letter case would be one file on Windows and macOS."""
        stem = file_name(outline.id)
        while stem.casefold() in self._file_stems:
            stem += "~"
        self._file_stems.add(stem.casefold())
        return stem

    def copy_image(self, marked: MarkedImage, *, as_dicom: bool = False) -> str:
        """The same stored pixels in a new file, which has none of the old one's text. Returns its relative path."""
        from mammoview.exchange.dicom.source import with_pixels

        image = marked.image
        name = f"images/{_image_name(marked)}"
        if not (as_dicom or image.header.is_dicom or image.grey.slope < 0):
            write_png(self.folder / f"{name}.png", image.pixels)
            return f"{name}.png"
        copy = with_pixels(dicom_source(marked, anonymous=self.anonymous), marked.file)
        with replacing(self.folder / f"{name}.dcm") as draft:
            copy.save_as(draft, enforce_file_format=True)
        return f"{name}.dcm"


class TableWriter(Writer):
    title = "Lesion table with masks, images, rulers and marks"

    def __init__(self, destination: Destination) -> None:
        super().__init__(destination)
        self._rulers: list[Sequence[object]] = []
        self._marks: list[Sequence[object]] = []

    def takes(self, marked: MarkedImage) -> bool:
        return True

    def write(self, marked: MarkedImage) -> list[Any]:
        image = self.copy_image(marked)
        rows = [self._lesion_row(marked, outline, image) for outline in marked.outlines]
        spacing = marked.image.spacing
        for ruler in marked.rulers:
            length = round(ruler.length(spacing), 3)
            self._rulers.append([image, ruler.frame, *ruler.start, *ruler.end, length, spacing.unit, ruler.author])
        for frame, marks in sorted(marked.marks.items()):
            self._marks += [[image, frame, *point, "added"] for point in marks.added]
            self._marks += [[image, frame, *point, "removed"] for point in marks.removed]
        return rows

    def finish(self, parts: Iterable[Any]) -> None:
        write_table(self.folder / "lesions.csv", _LESION_COLUMNS, parts)
        if self._rulers:
            write_table(self.folder / "rulers.csv", _RULER_COLUMNS, self._rulers)
        if self._marks:
            write_table(self.folder / "marks.csv", _MARK_COLUMNS, self._marks)

    def _lesion_row(self, marked: MarkedImage, outline: Outline, image: str) -> list[object]:
        header = marked.image.header
        mask = f"masks/{self.file_stem(outline)}.png"
        write_png(self.folder / mask, fill(outline.contour, marked.image.pixels.shape))
        cells = {
            "id": outline.id,
            "image": image,
            "mask": mask,
            "frame": outline.frame,
            "patient": patient_in_library(header) if self.anonymous else str(Patient(header.patient, header.issuer)),
            "lesion": outline.mass,
            "side": header.side,
            "view": header.view,
            **asdict(outline.labels),
            "author": outline.author,
            "origin": outline.origin,
            "modality": header.modality,
            "synthetic": "yes" if header.synthetic else "",
            "outline": outline_text(outline.contour),
            "set": outline.row.collection if outline.row else "",
            "approved": "yes" if outline.approved else "",
        }
        if header.spacing.known:
            cells |= {"row_mm": repr(header.spacing.row_mm), "column_mm": repr(header.spacing.column_mm)}
        return [cells.get(column, "") for column in _LESION_COLUMNS]


class FeatureWriter(Writer):
    title = "Feature CSV"

    def write(self, marked: MarkedImage) -> list[Any]:
        rows = []
        for outline in marked.outlines:
            values = marked.measured(outline).measures.values
            rows.append([outline.id, *(values.get(key) for key in KEYS)])
        return rows

    def finish(self, parts: Iterable[Any]) -> None:
        write_table(self.folder / "features.csv", ("id", *KEYS), parts)


@dataclass(frozen=True)
class _CocoPicture:
    file_name: str
    height: int
    width: int
    outlines: list[Outline]


class CocoWriter(Writer):
    title = "COCO"
    _CATEGORIES = ("", *DIAGNOSES)

    def write(self, marked: MarkedImage) -> list[Any]:
        dicom_source(marked, anonymous=self.anonymous)  # Refuses an image with a name burnt into it.
        height, width = marked.image.pixels.shape
        pictures = []
        for frame in dict.fromkeys(outline.frame for outline in marked.outlines):
            suffix = f"-{frame}" if marked.image.header.frames > 1 else ""
            name = f"images/{_image_name(marked)}{suffix}.png"
            write_png(self.folder / name, marked.slice_at(frame).render())
            pictures.append(_CocoPicture(name, height, width, [one for one in marked.outlines if one.frame == frame]))
        return pictures

    def finish(self, parts: Iterable[Any]) -> None:
        images = []
        annotations: list[dict[str, Any]] = []
        for number, picture in enumerate(parts, 1):
            images.append(
                {"id": number, "file_name": picture.file_name, "width": picture.width, "height": picture.height}
            )
            for outline in picture.outlines:
                annotations.append({"id": len(annotations) + 1, "image_id": number, **self._annotation(outline)})
        categories = [{"id": number, "name": name or "mass"} for number, name in enumerate(self._CATEGORIES, 1)]
        document = {"info": {"description": "Masses"}, "images": images, "annotations": annotations}
        with replacing(self.folder / "annotations.json") as draft:
            draft.write_text(json.dumps(document | {"categories": categories}), "utf-8")

    def _annotation(self, outline: Outline) -> dict[str, Any]:
        contour = outline.contour
        to_corner = 0.5  # COCO measures from the pixel's corner.
        return {
            "category_id": self._CATEGORIES.index(outline.labels.diagnosis) + 1,
            "segmentation": [(contour.points + to_corner).round(2).ravel().tolist()],
            "area": contour.area,
            "bbox": [*(contour.box.low + to_corner).tolist(), *contour.box.size.tolist()],
            "iscrowd": 0,
            "attributes": {
                "lesion": outline.id,
                "author": outline.author,
                "origin": outline.origin,
                **asdict(outline.labels),
            },
        }


class SegWriter(Writer):
    title = "DICOM SEG"
    kind = "seg"

    def __init__(self, destination: Destination) -> None:
        super().__init__(destination)
        self._times_written: Counter[str] = Counter()

    def write(self, marked: MarkedImage) -> list[Any]:
        source = dicom_source(marked, anonymous=self.anonymous)
        if self.anonymous or not marked.image.header.is_dicom:
            self.copy_image(marked, as_dicom=True)
        name = _image_name(marked)
        self._times_written[name] += 1
        if self._times_written[name] > 1:  # Two files with the same pixels each have their own lesions.
            name += f"~{self._times_written[name]}"
        with replacing(self.folder / f"{name}-{self.kind}.dcm") as draft:
            dicom_object(marked, self.kind, source).save_as(draft)
        return []


class SrWriter(SegWriter):
    title = "DICOM SR (TID 1500), with rulers"
    kind = "sr"

    def takes(self, marked: MarkedImage) -> bool:
        return bool(marked.outlines or marked.rulers)


class PdfWriter(Writer):
    title = "A PDF page for each lesion"

    def write(self, marked: MarkedImage) -> list[Any]:
        for outline in marked.outlines:
            path = self.folder / f"{self.file_stem(outline)}.pdf"
            write_pdf(path, [marked.measured(outline)], self.library, Options(), anonymous=self.anonymous)
        return []


WRITERS: dict[str, type[Writer]] = {
    "table": TableWriter,
    "features": FeatureWriter,
    "coco": CocoWriter,
    "seg": SegWriter,
    "sr": SrWriter,
    "pdf": PdfWriter,
}


def dicom_source(marked: MarkedImage, *, anonymous: bool) -> Any:
    """The DICOM image that a SEG or SR of these lesions refers to."""
    from mammoview.exchange.dicom.source import source_dataset

    image = marked.image
    patient = patient_in_library(image.header) or HASHED + pseudonym(image.identity)
    return source_dataset(marked.file, image.header, image.identity, patient, pseudonym, anonymous=anonymous)


def dicom_object(marked: MarkedImage, kind: str, source: Any) -> Any:
    from mammoview.exchange.dicom.report import make_report
    from mammoview.exchange.dicom.segmentation import make_segmentation

    if kind == "seg":
        return make_segmentation(source, marked.outlines)
    measured = [(outline, marked.measured(outline).measures) for outline in marked.outlines]
    return make_report(source, measured, marked.rulers, marked.image.spacing)


def write_pdf(
    path: Path, views: Sequence[Measured], library: LibrarySnapshot | None, options: Options, *, anonymous: bool
) -> None:
    from mammoview.exchange.lesion_sheet import write_sheet

    matches = find_matches(library, views, options, _SHEET_TILE_PIXELS)
    lesion = views[0]
    assert lesion.image
    header = lesion.image.header

    heading = f"Lesion, {header.position or 'position unknown'}"
    if len(views) > 1:
        heading += f", searched with {len(views)} views"
    if header.synthetic:
        heading += "  (SYNTHETIC)"
    who = "De-identified" if anonymous else f"{header.patient_name} {header.patient} {header.date}".strip()
    size = f"Pixel size: {header.spacing.source}" if header.spacing.known else "Pixel size unknown: sizes are in pixels"
    title = [heading, f"{who}. {size}."]
    write_sheet(path, title, lesion.measures, matches.query_tiles[0], matches.answer, matches.tiles)


def _image_name(marked: MarkedImage) -> str:
    return marked.image.identity[:16]
