"""Merging annotation files of version 1. Their lesions have a time, but do not say which values they replace."""

from collections.abc import Sequence
from dataclasses import replace

from mammoview.model.edits import BOOKKEEPING, Edit, Records
from mammoview.model.findings import TABLE_AUTHOR
from mammoview.model.ids import id_from
from mammoview.store.annotations import AnnotationStore
from mammoview.store.record_fields import outside_id


def without_own_corrections(store: AnnotationStore, incoming: Sequence[Edit], reader: str) -> list[Edit]:
    """Such a file does not say who relabelled a table's row. If this store once had just that, it was its reader."""
    own_ids = {}
    for edit in incoming:
        row = edit.value.get("row") if edit.field == "made" and edit.value else None
        if row and "table" not in row and edit.value["reader"] != reader:
            own_ids[edit.record] = id_from(row["key"], reader)

    ever_here = {edit.id for edit in store.edits_of(list(own_ids.values()))}
    ever_here.update(*store.replaced_ids(list(own_ids.values())).values())
    repeated = set(own_ids)
    for edit in incoming:
        is_content = edit.record in own_ids and edit.field not in BOOKKEEPING
        if is_content and outside_id(own_ids[edit.record], edit.field, edit.value) not in ever_here:
            repeated.discard(edit.record)
    return [edit for edit in incoming if edit.record not in repeated]


def in_order_of_time(store: AnnotationStore, incoming: Sequence[Edit]) -> list[Edit]:
    """Of one reader's two values from such files, the later replaces the earlier, whichever is merged first."""
    here = Records(store.edits_of({edit.record for edit in incoming if _is_from_outside(edit)}))
    ordered = []
    for edit in incoming:
        standing = here.standing(edit.record, edit.field) if _is_from_outside(edit) else []
        versions = [
            one for one in standing if _is_from_outside(one) and one.author == edit.author and one.id != edit.id
        ]
        if all(version.time < edit.time for version in versions):
            ordered.append(replace(edit, replaces=(*edit.replaces, *(version.id for version in versions))))
    return ordered


def _is_from_outside(edit: Edit) -> bool:
    """Edits in a table's name may be several readers', so their times settle nothing."""
    return edit.author != TABLE_AUTHOR and edit.id == outside_id(edit.record, edit.field, edit.value)
