"""A mass votes once in each view, however many contours of it a library has."""

from dataclasses import replace

from mammoview.imaging.polygons import overlap
from mammoview.library import fields
from mammoview.library.history import Step
from mammoview.model.findings import CONSENSUS
from mammoview.store.approvals import RIVAL_DICE
from mammoview.store.entry import LIBRARY_LABELS, Cause, Entry
from mammoview.store.library import Rows

SAME_LESION_DICE = 0.5


def rivals_in_use(rows: Rows, entry: Entry) -> list[Entry]:
    """Other readers' and other tables' contours of the same mass."""
    others = [other for other in rows.from_elsewhere(entry) if not other.excluded]
    return [other for other in others if _is_the_same_mass(other, entry)]


def _is_the_same_mass(one: Entry, other: Entry) -> bool:
    """Two readers may draw one mass very differently, and Review and the queue then still take it as one."""
    are_two_readers = bool(one.author and other.author) and one.author != other.author
    return overlap(one.contour, other.contour) > (RIVAL_DICE if are_two_readers else SAME_LESION_DICE)


def outweighs(entry: Entry, rival: Entry) -> bool:
    """It has a biopsy or a follow-up, and the rival would not vote the same way."""
    return entry.labels.is_proven and rival.labels.voting_diagnosis != entry.labels.diagnosis


def is_curated(entry: Entry) -> bool:
    """Somebody has checked it in the library, or has set its contour or a label there."""
    set_by_hand = (fields.cause_of(entry, name) is Cause.HAND for name in (fields.OUTLINE, *LIBRARY_LABELS))
    return entry.checked or any(set_by_hand)


def rival_that_keeps_the_vote(rows: Rows, approved: Entry) -> Entry | None:
    """The contour of the same mass whose curation or proof would be lost if `approved` took the vote."""
    if in_use := rivals_in_use(rows, approved):
        return next((rival for rival in in_use if is_curated(rival) or outweighs(rival, approved)), None)
    return next(iter(rivals_excluded_by_hand(rows, approved)), None)


def rivals_excluded_by_hand(rows: Rows, entry: Entry) -> list[Entry]:
    """Only if one of the two is a consensus. That stands for the mass; a reader's contour may just be bad."""
    others = [other for other in rows.from_elsewhere(entry) if CONSENSUS in (other.author, entry.author)]
    excluded = [other for other in others if other.excluded and fields.cause_of(other, "excluded") is Cause.HAND]
    return [other for other in excluded if _is_the_same_mass(other, entry)]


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
