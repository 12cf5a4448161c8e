"""Taking in another store's edits, and settling the fields that two edits have given different values."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from mammoview.model.edits import BOOKKEEPING, Conflict, Edit, Records
from mammoview.model.findings import Outline
from mammoview.model.ids import new_id
from mammoview.review.old_files import in_order_of_time, without_own_corrections
from mammoview.review.sharing import NOT_SHARED
from mammoview.review.state import Review
from mammoview.store.annotations import AnnotationStore
from mammoview.store.approvals import rivals_of
from mammoview.store.assessments import is_assessment
from mammoview.store.consensus import Consensus, holding, stored_on
from mammoview.store.readings import Reader, read_outlines
from mammoview.store.record_fields import CONSENSUS_PREFIX

_ONE_STEP_SECONDS = 0.05


@dataclass(frozen=True)
class Merged:
    added: int
    """Outlines that were not here."""
    changed: int
    """Other records that have a new edit: outlines, findings, rulers and marks."""
    conflicts: int
    reopened: int = 0
    """Findings whose consensus the merge has ended."""


def merge(review: Review, edits: Sequence[Edit], done: Callable[[Merged], object]) -> None:
    """No edit that is here is lost. A merge is no step of any case's undo, since it spans cases."""
    annotations = review.annotations

    def merged(result: tuple[list[Edit], int]) -> None:
        new, reopened = result
        added = [edit for edit in new if edit.field == "made"]
        with_added = {record for edit in added for record in edit.records_on_its_image()}
        changed = {edit.record for edit in new} - with_added
        deleted = {edit.record for edit in new if edit.field == "deleted" and edit.value}
        count = len({edit.record for edit in added} - deleted)
        annotations.load({edit.image for edit in new})
        annotations.load_conflicts(lambda: done(Merged(count, len(changed), len(open_conflicts(review)), reopened)))

    annotations.in_turn(partial(_merge_into, incoming=edits, reader=review.reader), merged)


def open_conflicts(review: Review) -> list[Conflict]:
    """Those that may be shown, oldest first."""
    conflicts = [conflict for conflict in review.annotations.records.conflicts() if _may_show(review, conflict)]
    listed: list[Conflict] = []
    for conflict in sorted(conflicts, key=lambda conflict: conflict.kept.time):
        if not (is_assessment(conflict.kept.record) and any(_are_twins(conflict, other) for other in listed)):
            listed.append(conflict)
    return listed


def conflicts_of(review: Review, outline: Outline) -> list[Conflict]:
    records = review.annotations.records
    conflicts = [*records.conflicts_of(outline.id), *records.conflicts_of(outline.finding)]
    return [conflict for conflict in conflicts if _may_show(review, conflict)]


def settle(review: Review, conflict: Conflict, *, take_other: bool) -> None:
    """With an edit that replaces both, so that the next merge settles it in the other store too.

    A choice between two of a colleague's values only holds here. Their own conflict stays theirs to settle.
    """
    twins = [one for one in review.annotations.records.conflicts() if _are_twins(conflict, one)]
    for one in twins or [conflict]:
        _settle(review, one, take_other=take_other)


def _are_twins(first: Conflict, second: Conflict) -> bool:
    """One key writes an assessment on every image of its study, so one disagreement is a conflict on each."""

    def are_one_step(one: Edit, other: Edit) -> bool:
        is_same = (one.field, one.value, one.author) == (other.field, other.value, other.author)
        return is_same and abs(one.time - other.time) < _ONE_STEP_SECONDS

    if not (is_assessment(first.kept.record) and is_assessment(second.kept.record)):
        return False
    return are_one_step(first.kept, second.kept) and are_one_step(first.other, second.other)


def _settle(review: Review, conflict: Conflict, *, take_other: bool) -> None:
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
    if is_assessment(conflict.kept.record) and conflict.kept.field == "final":
        return False  # A report is final if any of its seals fits.
    if conflict.kept.field == "consensus":
        return review.visibility.shows_results
    return review.visibility.shows_others_work or conflict.kept.author == conflict.other.author == review.reader


def _merge_into(store: AnnotationStore, incoming: Sequence[Edit], reader: str) -> tuple[list[Edit], int]:
    """The edits that were new, and how many findings are no longer settled."""
    settled = {edit.image for edit in store.edits_starting(CONSENSUS_PREFIX)} & {edit.image for edit in incoming}
    before = _holding(store, settled, reader)
    incoming = in_order_of_time(store, without_own_corrections(store, incoming, reader))
    objections = [*_objections_to_deletions(store, incoming), *_objections_to_approvals(store, incoming, reader)]
    new = store.write([*objections, *(replace(edit, merged=True) for edit in incoming)])
    after = {member.source for consensus in _holding(store, settled, reader) for member in consensus.members}
    reopened = sum(1 for consensus in before if not any(member.source in after for member in consensus.members))
    return [edit for edit in new if edit.merged], reopened


def _holding(store: AnnotationStore, images: set[str], reader: str) -> list[Consensus]:
    held = []
    for image in images:
        records = Records(store.edits_on([image]))
        held += holding(stored_on(records, image), read_outlines(records, [image], [], Reader(reader)), records)
    return held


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


def _objections_to_approvals(store: AnnotationStore, incoming: Sequence[Edit], reader: str) -> list[Edit]:
    """Whoever approved a contour is in conflict with an approval of its rival here, unless they took that back."""
    approvals = [edit for edit in incoming if edit.field == "approved" and edit.value]
    images = {edit.image for edit in approvals}
    records = Records(store.edits_on(images))
    known = records.standing_ids({edit.record for edit in approvals})
    replaced = store.replaced_ids({edit.record for edit in approvals})
    approvals = [edit for edit in approvals if edit.id not in known | replaced[edit.record, "approved"]]

    records.take(replace(edit, merged=True) for edit in incoming if edit.image in images and edit.id not in known)
    outlines = {one.id: one for one in read_outlines(records, images, [], Reader(reader)) if not one.deleted}
    approved = [outline for outline in outlines.values() if outline.approved and not outline.is_consensus]
    return [
        Edit(edit.record, "approved", False, edit.image, reader, time.time())
        for edit in approvals
        if edit.record in outlines and rivals_of(outlines[edit.record], approved)
    ]
