"""A mass votes once in each view, however many contours of it a library has."""

from dataclasses import replace

from mammoview.imaging.polygons import overlap
from mammoview.library import fields
from mammoview.library.history import Step
from mammoview.store.entry import Cause, Entry
from mammoview.store.library import Rows

SAME_LESION_DICE = 0.5


def rivals_in_use(rows: Rows, entry: Entry) -> list[Entry]:
    """Other readers' and other tables' contours of the same mass."""
    others = [other for other in rows.from_elsewhere(entry) if not other.excluded]
    return [other for other in others if overlap(other.contour, entry.contour) > SAME_LESION_DICE]


def give_the_vote(rows: Rows, step: Step, approved: Entry) -> list[tuple[Entry, Entry]]:
    """Include an approved contour and exclude its rivals. Returns each entry that this changes, before and after."""
    rivals = rivals_in_use(rows, approved)
    if not (rivals or approved.excluded):
        return []
    changes = []
    for entry in (approved, *rivals):
        changed = replace(entry, excluded=entry is not approved)
        step.update(rows, entry, fields.noted(entry, changed, ["excluded"], step.author, Cause.APPROVAL))
        if changed != entry:
            changes.append((entry, changed))
    return changes
