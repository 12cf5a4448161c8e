"""An image as an export holds it, and the DICOM objects that refer to it."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mammoview.exchange.outputs import replacing, write_commented_png, write_png
from mammoview.imaging.files import ImageFile, pixel_hash
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.outside import outside_of
from mammoview.imaging.provenance import copy_note
from mammoview.imaging.viewport import Orientation
from mammoview.model.arrays import Array
from mammoview.model.errors import blaming
from mammoview.model.patients import HASHED
from mammoview.review.marked_images import MarkedImage
from mammoview.store.patient_key import pseudonym


def copy_image(marked: MarkedImage, folder: Path, stem: str, *, as_dicom: bool = False) -> str:
    """With its identity, the file itself. Else its stored pixels in a new file, which has none of the old one's text.

    Returns the copy's path within `folder`.
    """
    image = marked.image
    header = image.header
    if not marked.is_deidentified and (header.is_dicom or not as_dicom):
        name = stem + (".dcm" if header.is_dicom else header.path.suffix)
        with replacing(folder / name) as draft:
            shutil.copyfile(header.path, draft)
        return name

    if not (as_dicom or _needs_tags(image)):
        pixels = marked.picture_at(0).pixels
        write_commented_png(folder / f"{stem}.png", pixels, copy_note(image.identity, pixel_hash(pixels)))
        return f"{stem}.png"

    from mammoview.exchange.dicom.image import write_image

    tags = dicom_source(marked)
    # A volume must say. A single image only does if there was air in which to look for text.
    if marked.is_deidentified and (header.frames > 1 or not outside_of(image).is_empty):
        tags.BurnedInAnnotation = "NO"
    middle = marked.picture_at(image.frame)
    tags.ImageComments = copy_note(image.identity, pixel_hash(middle.pixels, header.frames))
    pictures = marked.pictures() if header.frames > 1 else [middle]
    with replacing(folder / f"{stem}.dcm") as draft, draft.open("wb") as out:
        write_image(out, tags, marked.file, image, (picture.pixels for picture in pictures))
    return f"{stem}.dcm"


def is_upside_down(marked: MarkedImage, copy: Path) -> bool:
    """Whether the copy must be flipped to hang as its source does. Its own tags may or may not say so."""
    image = marked.image
    if not image.header.upside_down and not image.header.is_dicom:
        return False
    source = Orientation.hung(image.header, image.chest_wall)
    copied = Orientation.hung(ImageFile(copy, side=image.header.side).header, image.chest_wall)
    return source.flip_y != copied.flip_y if source.transposed == copied.transposed else image.header.upside_down


def _needs_tags(image: Mammogram) -> bool:
    """Whether a PNG and a table's row would lose something of it."""
    header = image.header
    has_odd_pixels = not header.spacing.known and header.spacing.row_mm != header.spacing.column_mm
    return header.is_dicom or header.frames > 1 or image.grey.slope < 0 or bool(header.modifiers) or has_odd_pixels


def write_rendering(marked: MarkedImage, frame: int, path: Path) -> None:
    """8-bit, as `mammoview render` shows it."""
    pixels = marked.picture_at(frame).render(marked.slice_at(frame).plain_window)
    if marked.image.header.frames > 1:  # One slice cannot stand for its volume.
        write_png(path, pixels)
    else:
        write_commented_png(path, pixels, copy_note(marked.image.identity, pixel_hash(pixels)))


def dense_is_bright(marked: MarkedImage) -> Iterator[Array]:
    """Each slice, for a format that cannot say how to show them. For most files these are the stored values."""
    for picture in marked.pictures():
        levels = picture.grey.to_levels(picture.pixels).astype(np.uint16, copy=False)
        yield np.maximum(levels, 1) - 1  # Level 0 is kept for padding.


def dicom_source(marked: MarkedImage) -> Any:
    """The DICOM image that a SEG or SR of these lesions refers to."""
    from mammoview.exchange.dicom.source import source_dataset

    image = marked.image
    patient = marked.patient or HASHED + pseudonym(image.identity)
    anonymous = marked.is_deidentified
    return source_dataset(marked.file, image.header, image.identity, patient, pseudonym, anonymous=anonymous)


def dicom_object(marked: MarkedImage, kind: str, source: Any) -> Any:
    from mammoview.exchange.dicom.report import make_report
    from mammoview.exchange.dicom.segmentation import make_segmentation

    measured = [(outline, marked.measured(outline).measures) for outline in marked.outlines] if kind == "sr" else []
    with blaming(marked.file.path, "has a tag that DICOM does not allow in a result", ValueError, TypeError):
        if kind == "seg":
            return make_segmentation(source, marked.outlines)
        return make_report(source, measured, marked.rulers, marked.image.spacing)
