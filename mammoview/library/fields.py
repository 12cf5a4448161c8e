"""An entry as fields that are changed, compared and merged one at a time."""

import time
from collections.abc import Iterable
from dataclasses import replace

from mammoview.imaging.polygons import overlap
from mammoview.model.ids import id_from, new_id
from mammoview.model.labels import DESCRIPTORS
from mammoview.store.entry import LIBRARY_LABELS, Cause, Change, Entry
from mammoview.store.pseudonyms import reader_pseudonym
from mammoview.store.record_fields import fingerprint

OUTLINE = "outline"
"""The contour with its author, its pixel size, and all that is worked out from them."""
CHECKED = "checked"
"""The flag, with who set it and when."""
FIELDS = (
    *(OUTLINE, *LIBRARY_LABELS, "excluded", "patient", "mass", "side", "view"),
    *("modality", "collection", "density", "dataset", CHECKED),
)
_OUTLINE_PARTS = ("contour", "spacing", "author", "origin", "image", "kind", "crop", "preview", "features", "version")
_CHECK_PARTS = ("checked", "checked_by", "checked_at")


def value_of(entry: Entry, field: str) -> object:
    if field == OUTLINE:
        return entry.contour, entry.spacing, entry.author, entry.image
    if field == CHECKED:
        return (entry.checked_by, entry.checked_at) if entry.checked else None
    return getattr(entry.labels if field in LIBRARY_LABELS else entry, field)


def differing(one: Entry, other: Entry) -> list[str]:
    return [field for field in FIELDS if value_of(one, field) != value_of(other, field)]


def is_only_spelled_otherwise(one: Entry, other: Entry, field: str) -> bool:
    """As ILL_DEFINED and indistinct are."""
    return field in DESCRIPTORS and one.labels.words_of(field) == other.labels.words_of(field)


def with_fields(entry: Entry, source: Entry, fields: Iterable[str]) -> Entry:
    """`entry` with those fields as `source` has them."""
    for field in fields:
        if field == OUTLINE:
            entry = replace(entry, **{name: getattr(source, name) for name in _OUTLINE_PARTS})
        elif field == CHECKED:
            entry = replace(entry, **{name: getattr(source, name) for name in _CHECK_PARTS})
        elif field in LIBRARY_LABELS:
            entry = replace(entry, labels=replace(entry.labels, **{field: getattr(source.labels, field)}))
        else:
            entry = replace(entry, **{field: getattr(source, field)})
    return entry


def changes_of(entry: Entry, field: str) -> list[Change]:
    """Oldest first."""
    return [change for change in entry.changes if change.field == field]


def cause_of(entry: Entry, field: str) -> Cause:
    """Of the field's last change."""
    changes = changes_of(entry, field)
    return Cause(changes[-1].cause) if changes else Cause.IMPORT


def is_corrected_by(entry: Entry, field: str, author: str) -> bool:
    return cause_of(entry, field) is Cause.CORRECTION and changes_of(entry, field)[-1].author == reader_pseudonym(
        author
    )


def with_changes(entry: Entry, changes: Iterable[Change]) -> Entry:
    return replace(entry, changes=tuple(dict.fromkeys((*entry.changes, *changes))))


def noted(old: Entry, new: Entry, fields: Iterable[str], author: str, cause: Cause) -> Entry:
    """`new`, with a record of who changed those fields just now."""
    changes = [
        Change(new_id(), field, _hash_of(old, field), reader_pseudonym(author), time.time(), cause) for field in fields
    ]
    return with_changes(new, changes)


def is_later(entry: Entry, other: Entry, field: str) -> bool:
    """Whether `entry`'s value of the field was set by somebody who had `other`'s before them."""
    own = changes_of(entry, field)
    others = changes_of(other, field)
    if others:
        return set(own) > set(others)
    return _hash_of(other, field) in {change.was for change in own}


def wording(entry: Entry, field: str) -> str:
    if field == OUTLINE:
        return f"{entry.contour.area:,.0f} px by {entry.author or 'nobody named'}, pixel size {_pixel_size(entry)}"
    if field == "excluded":
        return "yes" if entry.excluded else "no"
    if field == CHECKED:
        return f"yes, by {entry.checked_by or 'nobody named'}" if entry.checked else "no"
    return str(value_of(entry, field) or "none")


def difference(old: Entry, new: Entry, field: str) -> str:
    if field == "mass":
        return f"link between views (lesion {wording(old, field)} becomes {wording(new, field)})"
    if field == CHECKED:
        return f"checked by {new.checked_by or 'nobody named'}" if new.checked else "no longer checked"
    if field != OUTLINE:
        return f"{field} from {wording(old, field)} to {wording(new, field)}"
    if old.contour != new.contour:
        return f"contour (Dice {overlap(old.contour, new.contour):.2f} with the old one)"
    if old.spacing != new.spacing:
        return f"pixel size from {_pixel_size(old)} to {_pixel_size(new)}"
    if old.image != new.image:
        return "image"
    return f"author from {old.author or 'none'} to {new.author or 'none'}"


def _pixel_size(entry: Entry) -> str:
    return f"{entry.spacing.row_mm:g} mm" if entry.spacing.known else "unknown"


def _hash_of(entry: Entry, field: str) -> str:
    return fingerprint(entry.contour) if field == OUTLINE else id_from(value_of(entry, field))
