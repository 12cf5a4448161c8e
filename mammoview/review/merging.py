"""Taking in another store's edits, and settling the fields that two edits have given different values."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from mammoview.model.edits import BOOKKEEPING, Conflict, Edit, Records
from mammoview.model.findings import Outline
from mammoview.model.ids import new_id
from mammoview.review.sharing import NOT_SHARED
from mammoview.review.state import Review
from mammoview.store.annotations import AnnotationStore


@dataclass(frozen=True)
class Merged:
    added: int
    """Outlines that were not here."""
    changed: int
    """Other records that have a new edit: outlines, findings, rulers and marks."""
    conflicts: int


def merge(review: Review, edits: Sequence[Edit], done: Callable[[Merged], object]) -> None:
    """No edit that is here is lost. A merge is no step of any case's undo, since it spans cases."""
    annotations = review.annotations

    def merged(new: list[Edit]) -> None:
        added = [edit for edit in new if edit.field == "made"]
        with_added = {record for edit in added for record in edit.records_on_its_image()}
        changed = {edit.record for edit in new} - with_added
        deleted = {edit.record for edit in new if edit.field == "deleted" and edit.value}
        count = len({edit.record for edit in added} - deleted)
        annotations.load({edit.image for edit in new})
        annotations.load_conflicts(lambda: done(Merged(count, len(changed), len(open_conflicts(review)))))

    annotations.in_turn(partial(_merge_into, incoming=edits), merged)


def open_conflicts(review: Review) -> list[Conflict]:
    """Those that may be shown, oldest first."""
    conflicts = [conflict for conflict in review.annotations.records.conflicts() if _may_show(review, conflict)]
    return sorted(conflicts, key=lambda conflict: conflict.kept.time)


def conflicts_of(review: Review, outline: Outline) -> list[Conflict]:
    records = review.annotations.records
    conflicts = [*records.conflicts_of(outline.id), *records.conflicts_of(outline.finding)]
    return [conflict for conflict in conflicts if _may_show(review, conflict)]


def settle(review: Review, conflict: Conflict, *, take_other: bool) -> None:
    """With an edit that replaces both, so that the next merge settles it in the other store too.

    A choice between two of a colleague's values only holds here. Their own conflict stays theirs to settle.
    """
    kept = conflict.kept
    other = conflict.other
    standing = review.annotations.records.standing(kept.record, kept.field)
    if not {kept.id, other.id} <= {edit.id for edit in standing}:  # It has changed since it was listed.
        return
    edit = replace(
        other if take_other else kept,
        id=new_id() if review.reader in (kept.author, other.author) else NOT_SHARED + new_id(),
        author=review.reader,
        time=time.time(),
        replaces=tuple(edit.id for edit in standing if edit.value in (kept.value, other.value)),
        merged=False,
    )
    review.annotations.add([edit])


def _may_show(review: Review, conflict: Conflict) -> bool:
    return review.visibility.shows_others_work or conflict.kept.author == conflict.other.author == review.reader


def _merge_into(store: AnnotationStore, incoming: Sequence[Edit]) -> list[Edit]:
    objections = _objections_to_deletions(store, incoming)
    new = store.write([*objections, *(replace(edit, merged=True) for edit in incoming)])
    return [edit for edit in new if edit.merged]


def _objections_to_deletions(store: AnnotationStore, incoming: Sequence[Edit]) -> list[Edit]:
    """Whoever deleted an outline without having seen an edit made here is in conflict with that edit.

    The two are different fields, so the conflict is put on record as an edit that keeps the outline.
    """
    deletions = [edit for edit in incoming if edit.field == "deleted" and edit.value]
    here = Records(store.edits_on({edit.image for edit in deletions}))
    seen_there = {key for edit in incoming for key in (edit.id, *edit.replaces)}
    replaced_here = store.replaced_ids({edit.record for edit in deletions})

    objections = []
    for deletion in deletions:
        made = here.value(deletion.record, "made")
        is_known = deletion.id in {*here.standing_ids([deletion.record]), *replaced_here[deletion.record, "deleted"]}
        if not made or is_known or here.value(deletion.record, "deleted"):
            continue
        finding = here.value(deletion.record, "finding") or made["finding"]
        edits = [*here.edits(deletion.record), *here.edits(finding)]
        own = [edit for edit in edits if edit.author == made["reader"] and not edit.merged]
        if any(edit.id not in seen_there and edit.field not in BOOKKEEPING for edit in own):
            objections.append(Edit(deletion.record, "deleted", None, deletion.image, made["reader"], time.time()))
    return objections
