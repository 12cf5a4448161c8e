"""What becomes of each field in which a lesion that comes in differs from the library's."""

from enum import Enum, auto

from mammoview.library import checking, fields
from mammoview.library.fields import OUTLINE
from mammoview.library.voting import is_curated
from mammoview.store.entry import LIBRARY_LABELS, Cause, Entry
from mammoview.store.pseudonyms import reader_pseudonym


class Choice(Enum):
    KEEP = auto()
    TAKE = auto()
    CONFLICT = auto()


def chosen(choices: dict[str, Choice], wanted: Choice) -> list[str]:
    return [name for name, choice in choices.items() if choice is wanted]


def choice_for(
    known: Entry, entry: Entry, name: str, *, is_its_row: bool, is_merge: bool, take_incoming: bool
) -> Choice:
    """An import `is_its_row` if it is the row that `known` was made from."""
    ours = fields.changes_of(known, name)
    theirs = fields.changes_of(entry, name)
    if not (theirs or fields.value_of(entry, name)):  # They say nothing about it.
        return Choice.KEEP
    if name == "excluded" and theirs and theirs[-1].cause == Cause.IMPORT:
        return Choice.KEEP  # It gave way to a contour that may not be here.
    if name == "excluded" and _would_lose_curation(known, entry) and not take_incoming:
        return Choice.CONFLICT
    if not (ours or fields.value_of(known, name)):
        return Choice.TAKE
    if name == OUTLINE and known.image and not entry.image:  # A bare shape never takes the place of pixels.
        return Choice.KEEP
    if is_merge and fields.is_later(known, entry, name):
        return Choice.KEEP
    if is_merge and fields.is_later(entry, known, name):
        return Choice.TAKE
    if name == "excluded" and theirs and ours and ours[-1].cause == Cause.IMPORT:
        return Choice.TAKE  # A person's choice comes before the order of adding.
    if is_its_row and not _may_be_somebodys_work(known, entry, name):
        return Choice.TAKE
    return Choice.TAKE if take_incoming else Choice.CONFLICT


def with_proof_and_diagnosis_together(
    choices: dict[str, Choice], known: Entry, entry: Entry, *, is_deliberate: bool, take_incoming: bool
) -> dict[str, Choice]:
    """A biopsy must not come to prove what it did not find, nor give way unasked to something that has no proof.

    The change `is_deliberate` if it comes from somebody who had the library's proof before them.
    """
    ours = known.labels
    theirs = entry.labels
    diagnosis = choices.get("diagnosis")
    proof = choices.get("proof")
    loses_its_proof = ours.is_proven and not theirs.is_proven and Choice.TAKE in (diagnosis, proof)
    would_be_mixed = theirs.is_proven and ours.diagnosis and diagnosis and proof and diagnosis is not proof
    if loses_its_proof:
        choice = Choice.TAKE if is_deliberate or take_incoming else Choice.CONFLICT
    elif would_be_mixed:
        choice = Choice.TAKE if take_incoming else Choice.CONFLICT
    else:
        return choices

    differing = ["proof"] if proof else []
    if diagnosis and theirs.diagnosis:
        differing.append("diagnosis")
    return choices | dict.fromkeys(differing, choice)


def choice_of_check(known: Entry, entry: Entry, combined: Entry, by_history: Choice) -> Choice:
    """For an `entry` that comes in checked. Its check only counts if the lesion ends up as its curator saw it."""
    if not checking.vouches_for(entry, combined):
        return Choice.KEEP
    if not known.checked:
        return by_history
    # Two checks agree, so they are no conflict.
    is_superseded = entry.checked_at > known.checked_at or not checking.vouches_for(known, combined)
    return Choice.TAKE if is_superseded else Choice.KEEP


def _would_lose_curation(known: Entry, entry: Entry) -> bool:
    """In the other library it gave way to an approved contour, without what has been done to it here."""
    gave_way = entry.excluded and fields.cause_of(entry, "excluded") is Cause.APPROVAL
    if not gave_way or fields.cause_of(known, "excluded") is Cause.HAND:
        return False
    return is_curated(known) and any(one.cause == Cause.HAND and one not in entry.changes for one in known.changes)


def _may_be_somebodys_work(known: Entry, entry: Entry, name: str) -> bool:
    if known.source or fields.changes_of(known, name):
        return fields.cause_of(known, name) is not Cause.IMPORT
    # Format 1 kept no record of what was set by hand.
    return reader_pseudonym(known.author) != entry.author if name == OUTLINE else name in LIBRARY_LABELS
