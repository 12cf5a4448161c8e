"""A writer for each format of export."""

import json
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from mammoview.exchange.lesion_table import outline_text
from mammoview.exchange.masks.placement import placement_for
from mammoview.exchange.masks.volumes import write_volume
from mammoview.exchange.outputs import file_name, replacing, write_mask
from mammoview.exchange.tables import write_table
from mammoview.features.catalogue import KEYS
from mammoview.imaging.masks import fill
from mammoview.imaging.turns import Turn
from mammoview.library.snapshot import LibrarySnapshot
from mammoview.model.datasets import datasets_among
from mammoview.model.findings import Outline
from mammoview.model.ids import id_from
from mammoview.model.labels import DIAGNOSES, KINDS, MASS
from mammoview.retrieval.answer import Options
from mammoview.review.image_copies import (
    copy_image,
    dense_is_bright,
    dicom_object,
    dicom_source,
    is_upside_down,
    write_rendering,
)
from mammoview.review.lesion_page import write_pdf
from mammoview.review.marked_images import MarkedImage
from mammoview.store.record_fields import LABELS

# Programs may count columns, so those of other findings than masses come last.
_LABELS_OF_MASSES = ("diagnosis", "proof", "shape", "margin", "birads", "notes")
_LAST_COLUMNS = ("kind", *(name for name in LABELS if name not in _LABELS_OF_MASSES))
_LESION_COLUMNS = (
    *("id", "image", "mask", "frame", "row_mm", "column_mm", "patient", "lesion", "side", "view"),
    *_LABELS_OF_MASSES,
    *("author", "origin", "modality", "synthetic", "outline", "set", "approved", "density", "dataset"),
    *_LAST_COLUMNS,
    "upside_down",
)
_RULER_COLUMNS = ("image", "frame", "x0", "y0", "x1", "y1", "length", "unit", "author")
_MARK_COLUMNS = ("image", "frame", "x", "y", "change")


@dataclass(frozen=True)
class Destination:
    folder: Path
    library: LibrarySnapshot | None


class Writer:
    title = ""
    writes_pictures = True
    goes_to_libraries = False
    """`library add` reads it."""

    def __init__(self, destination: Destination) -> None:
        self.folder = destination.folder
        self.library = destination.library
        self.datasets: set[str] = set()
        """Those that the export must credit."""
        self._times_used: Counter[tuple[str, str]] = Counter()
        self._image_stems: dict[tuple[str, str, str], str] = {}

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
        return self._free_stem("lesion", file_name(outline.id))

    def image_stem(self, marked: MarkedImage) -> str:
        """Asked again for the same image, it gives the same. Files of two folders may have one name."""
        image = (marked.image.identity, marked.name, marked.patient)
        if image not in self._image_stems:
            self._image_stems[image] = self._free_stem("image", marked.name)
        return self._image_stems[image]

    def copy_image(self, marked: MarkedImage, *, as_dicom: bool = False) -> str:
        """Returns the copy's relative path."""
        return copy_image(marked, self.folder, f"images/{self.image_stem(marked)}", as_dicom=as_dicom)

    def _free_stem(self, kind: str, stem: str) -> str:
        """Names that differ only in letter case would be one file on Windows and macOS."""
        self._times_used[kind, stem.casefold()] += 1
        count = self._times_used[kind, stem.casefold()]
        return stem if count == 1 else self._free_stem(kind, f"{stem}~{count}")


class TableWriter(Writer):
    title = "Lesion table with masks, images, rulers and marks"
    goes_to_libraries = True

    def __init__(self, destination: Destination) -> None:
        super().__init__(destination)
        self._rulers: list[Sequence[object]] = []
        self._marks: list[Sequence[object]] = []

    def takes(self, marked: MarkedImage) -> bool:
        return bool(marked.outlines or marked.rulers or marked.marks or marked.found_nothing)

    def write(self, marked: MarkedImage) -> list[Any]:
        image = self.copy_image(marked) if marked.has_pixels else ""
        rows = [self._lesion_row(marked, outline, image) for outline in marked.outlines]
        # A reader's name, and their pseudonym in an earlier export, become one when they are de-identified.
        found_nothing = set(marked.found_nothing) - {outline.author for outline in marked.outlines}
        rows += [self._empty_row(marked, reader, image) for reader in sorted(found_nothing)]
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
        turn = Turn() if marked.is_deidentified else header.turn  # A de-identified copy has no EXIF.
        write_mask(self.folder / mask, fill(outline.contour, marked.image.pixels.shape), turn)
        cells = {
            "id": outline.id,
            "mask": mask,
            "frame": outline.frame,
            "lesion": outline.mass,
            "kind": outline.kind,
            **asdict(outline.labels),
            "author": outline.author,
            "origin": outline.origin,
            "outline": outline_text(outline.contour),
            "set": outline.row.collection if outline.row else "",
            "approved": "yes" if outline.approved else "",
            "density": marked.density_of(outline),
        }
        return self._row(marked, image, cells)

    def _empty_row(self, marked: MarkedImage, reader: str, image: str) -> list[object]:
        """It says that the reader has read the image, and found nothing."""
        return self._row(marked, image, {"id": f"nothing-{id_from(image, reader)}", "author": reader})

    def _row(self, marked: MarkedImage, image: str, own_cells: Mapping[str, object]) -> list[object]:
        header = marked.image.header
        cells = {
            **own_cells,
            "image": image,
            "patient": marked.patient,
            "side": header.side,
            "view": header.view,
            "modality": header.modality,
            "synthetic": "yes" if header.synthetic else "",
            "dataset": marked.dataset,
            "upside_down": "yes" if is_upside_down(marked, self.folder / image) else "",
        }
        if header.spacing.known:
            cells |= {"row_mm": repr(header.spacing.row_mm), "column_mm": repr(header.spacing.column_mm)}
        return [cells.get(column, "") for column in _LESION_COLUMNS]


class FeatureWriter(Writer):
    title = "Feature CSV"
    writes_pictures = False

    def write(self, marked: MarkedImage) -> list[Any]:
        rows = []
        for outline in marked.outlines:
            values = marked.measures(outline).values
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
    about: dict[str, object]
    """What a table would say of the image, for each of its annotations."""
    dataset: str


class CocoWriter(Writer):
    title = "COCO"
    goes_to_libraries = True
    _CATEGORIES = (MASS, *DIAGNOSES, *(kind for kind in KINDS if kind != MASS))
    """A mass's is its diagnosis, if it has one."""

    def write(self, marked: MarkedImage) -> list[Any]:
        height, width = marked.image.pixels.shape
        pictures = []
        for frame in dict.fromkeys(outline.frame for outline in marked.outlines):
            suffix = f"-{frame}" if marked.image.header.frames > 1 else ""
            name = f"images/{self.image_stem(marked)}{suffix}.png"
            write_rendering(marked, frame, self.folder / name)
            outlines = [one for one in marked.outlines if one.frame == frame]
            about = self._about(marked)
            if is_upside_down(marked, self.folder / name):
                about["upside_down"] = "yes"
            pictures.append(_CocoPicture(name, height, width, outlines, about, marked.dataset))
        return pictures

    def finish(self, parts: Iterable[Any]) -> None:
        # The annotations hold every outline, so they wait on disk for the parts that come before them.
        with (
            replacing(self.folder / "annotations.json") as draft,
            tempfile.TemporaryFile("w+", encoding="utf-8", dir=self.folder) as annotations,
        ):
            pictures, are_masses = self._write_annotations(parts, annotations)
            annotations.seek(0)
            categories = [{"id": number, "name": name} for number, name in enumerate(self._CATEGORIES, 1)]
            with draft.open("w", encoding="utf-8") as file:
                file.write(json.dumps(self._head(pictures, are_masses)).removesuffix("}"))
                file.write(', "annotations": [')
                shutil.copyfileobj(annotations, file)
                file.write(f'], "categories": {json.dumps(categories)}}}')

    def _write_annotations(self, parts: Iterable[_CocoPicture], file: IO[str]) -> tuple[list[_CocoPicture], bool]:
        """Returns the pictures without their outlines, and whether all of those were of masses."""
        pictures = []
        are_masses = True
        count = 0
        for number, picture in enumerate(parts, 1):
            for outline in picture.outlines:
                if count:
                    file.write(", ")
                count += 1
                file.write(json.dumps({"id": count, "image_id": number, **self._annotation(outline, picture.about)}))
                are_masses = are_masses and outline.is_mass
            pictures.append(replace(picture, outlines=[], about={}))
        return pictures, are_masses

    def _head(self, pictures: Sequence[_CocoPicture], are_masses: bool) -> dict[str, Any]:
        datasets = datasets_among(picture.dataset for picture in pictures)
        licence_numbers = {dataset.name: number for number, dataset in enumerate(datasets, 1)}
        images = []
        for number, picture in enumerate(pictures, 1):
            image = {"id": number, "file_name": picture.file_name, "width": picture.width, "height": picture.height}
            if picture.dataset:
                image["license"] = licence_numbers[picture.dataset]
            images.append(image)
        info = {"description": "Masses" if are_masses else "Findings"}
        if datasets:
            info["contributor"] = "\n".join(dataset.credit for dataset in datasets)
        licences = [
            {"id": licence_numbers[one.name], "name": one.short_credit, "url": one.terms_url} for one in datasets
        ]
        return {"info": info, "licenses": licences, "images": images}

    def _about(self, marked: MarkedImage) -> dict[str, object]:
        header = marked.image.header
        about: dict[str, object] = {"patient": marked.patient, "side": header.side, "view": header.view}
        if header.spacing.known:
            about |= {"row_mm": header.spacing.row_mm, "column_mm": header.spacing.column_mm}
        if marked.density:
            about["density"] = marked.density
        if marked.dataset:
            about["dataset"] = marked.dataset
        return about

    def _annotation(self, outline: Outline, about: dict[str, object]) -> dict[str, Any]:
        contour = outline.contour
        to_corner = 0.5  # COCO measures from the pixel's corner.
        category = (outline.labels.diagnosis or MASS) if outline.is_mass else outline.kind
        return {
            "category_id": self._CATEGORIES.index(category) + 1,
            "segmentation": [(contour.points + to_corner).round(2).ravel().tolist()],
            "area": contour.area,
            "bbox": [*(contour.box.low + to_corner).tolist(), *contour.box.size.tolist()],
            "iscrowd": 0,
            "attributes": {
                "lesion": outline.id,
                "author": outline.author,
                "origin": outline.origin,
                "mass": outline.mass,
                "kind": outline.kind,
                **asdict(outline.labels),
                **about,
            },
        }


class SegWriter(Writer):
    title = "DICOM SEG"
    kind = "seg"
    goes_to_libraries = True

    def write(self, marked: MarkedImage) -> list[Any]:
        if marked.is_deidentified or not marked.image.header.is_dicom:
            self.copy_image(marked, as_dicom=True)
        name = self._free_stem(self.kind, self.image_stem(marked))  # Two files of one image each have their lesions.
        with replacing(self.folder / f"{name}-{self.kind}.dcm") as draft:
            dicom_object(marked, self.kind, dicom_source(marked)).save_as(draft)
        return []


class SrWriter(SegWriter):
    title = "DICOM SR (TID 1500), with rulers"
    kind = "sr"
    goes_to_libraries = False

    def takes(self, marked: MarkedImage) -> bool:
        return bool(marked.outlines or marked.rulers)


class NrrdWriter(Writer):
    """`lesions.csv` lists each image with a mask, in the columns that pyradiomics' batch mode reads."""

    title = "NRRD images and masks, for 3D Slicer and pyradiomics"
    suffix = ".nrrd"
    _COLUMNS = (
        "id",
        "Image",
        "Mask",
        "patient",
        "lesion",
        "side",
        "view",
        *_LABELS_OF_MASSES,
        "author",
        "density",
        "dataset",
        *_LAST_COLUMNS,
    )

    def write(self, marked: MarkedImage) -> list[Any]:
        header = marked.image.header
        placement = placement_for(header)
        image = f"images/{self.image_stem(marked)}{self.suffix}"
        write_volume(self.folder / image, dense_is_bright(marked), header.frames, header.spacing, placement)

        rows = []
        for outline in marked.outlines:
            mask = f"masks/{self.file_stem(outline)}{self.suffix}"
            slices = [np.zeros(marked.image.pixels.shape, bool)] * header.frames
            slices[outline.frame] = fill(outline.contour, marked.image.pixels.shape)
            write_volume(self.folder / mask, slices, header.frames, header.spacing, placement)
            cells = {"id": outline.id, "Image": image, "Mask": mask, "kind": outline.kind, **asdict(outline.labels)}
            cells |= {"patient": marked.patient, "lesion": outline.mass, "side": header.side, "view": header.view}
            cells |= {"author": outline.author, "density": marked.density_of(outline), "dataset": marked.dataset}
            rows.append([cells[column] for column in self._COLUMNS])
        return rows

    def finish(self, parts: Iterable[Any]) -> None:
        write_table(self.folder / "lesions.csv", self._COLUMNS, parts)


class NiftiWriter(NrrdWriter):
    title = "NIfTI images and masks, for 3D Slicer and pyradiomics"
    suffix = ".nii.gz"


class PdfWriter(Writer):
    title = "A PDF page for each lesion"

    def write(self, marked: MarkedImage) -> list[Any]:
        for outline in marked.outlines:
            path = self.folder / f"{self.file_stem(outline)}.pdf"
            views = [marked.measured(outline)]
            self.datasets |= write_pdf(
                path,
                views,
                self.library,
                Options(),
                anonymous=marked.is_deidentified,
                dataset=marked.dataset,
                outline=outline,
            )
        return []


WRITERS: dict[str, type[Writer]] = {
    "table": TableWriter,
    "features": FeatureWriter,
    "coco": CocoWriter,
    "seg": SegWriter,
    "sr": SrWriter,
    "nrrd": NrrdWriter,
    "nifti": NiftiWriter,
    "pdf": PdfWriter,
}
