"""Whether a lesion that comes in is one that the library has, and under which id."""

from dataclasses import replace

import numpy as np

from mammoview.imaging.polygons import hausdorff, overlap
from mammoview.library import fields
from mammoview.library.fields import OUTLINE
from mammoview.library.voting import SAME_LESION_DICE
from mammoview.model.ids import id_from
from mammoview.store.entry import Cause, Entry
from mammoview.store.library import Rows
from mammoview.store.pseudonyms import reader_pseudonym
from mammoview.store.record_fields import fingerprint


def source_of_row(table: str, name: str) -> str:
    """The `source` of an entry that the window makes from a row, by which an import of that table knows it."""
    return id_from(table, name)


def same_place(rows: Rows, entry: Entry) -> Entry | None:
    """The entry that has this id, or else the one that best outlines the same place on the same slice."""
    if known := rows.get(entry.id):
        return known
    on_its_slice = rows.on_its_slice(entry)
    dice = {other.id: overlap(other.contour, entry.contour) for other in on_its_slice}
    alike = [other for other in on_its_slice if dice[other.id] > SAME_LESION_DICE]
    return max(alike, key=lambda other: (not other.excluded, dice[other.id]), default=None)


def under_its_id(rows: Rows, entry: Entry) -> tuple[Entry, Entry | None]:
    """The entry under the first id that is free or already its own, and what the library has under that id."""
    key = entry.id
    suffix = entry.place
    while (known := rows.get(key)) and not is_same_lesion(known, entry):
        key = f"{entry.id}~{suffix[:8]}"
        suffix = id_from(suffix, fingerprint(entry.contour))
    return replace(entry, id=key), known


def is_same_lesion(known: Entry, entry: Entry) -> bool:
    """For two that have the same id."""
    same_source = not (known.source and entry.source) or known.source == entry.source
    if known.image and entry.image:
        same_slice = (known.image, known.frame) == (entry.image, entry.frame)
        authors = {reader_pseudonym(one.author) for one in (known, entry)} - {""}
        same_author = len(authors) < 2 or fields.cause_of(known, OUTLINE) is not Cause.IMPORT
        # Each machine has its own pseudonym for an author.
        says_the_same = known.contour == entry.contour and known.labels == entry.labels
        return same_slice and (
            same_source or says_the_same or (same_author and overlap(known.contour, entry.contour) > 0)
        )
    if known.patient != entry.patient:
        return False
    if known.contour == entry.contour:
        return True
    both_are_shapes = not (known.image or entry.image)
    return both_are_shapes and same_source


def under_another_id(rows: Rows, entry: Entry) -> Entry | None:
    """The very same contour on the same slice, unless it is said to be another patient's, mass's or reader's."""
    for other in rows.with_the_same_contour(entry):
        pairs = [{getattr(other, name), getattr(entry, name)} for name in ("patient", "mass", "author")]
        if all(len(pair - {""}) < 2 for pair in pairs):
            return other
    return None


def filled_in(entry: Entry, known: Entry) -> Entry:
    """A contour keeps its author. A row may name none, and each machine has its own pseudonym for a name."""
    # A mask or a SEG that was exported from this very contour has lost its fractions of a pixel.
    is_same_image = (known.image, known.spacing) == (entry.image, entry.spacing)
    if is_same_image and known.source != entry.source and hausdorff(known.contour, entry.contour) < 1:
        return fields.with_fields(entry, known, [OUTLINE])
    if known.author and entry.contour == known.contour:
        return replace(entry, author=known.author)
    return entry


def is_its_own_export(rows: Rows, entry: Entry) -> bool:
    """A library exports each lesion on its crop, which is another image with the same tissue."""
    known = rows.get(entry.id)
    if not known or known.image == entry.image or len(known.contour) != len(entry.contour):
        return False
    crop = (rows.get(known.id, crop=True) or known).crop
    if not crop or crop.x == crop.y == 0:
        return False
    return np.allclose(entry.contour.points + (crop.x, crop.y), known.contour.points)
