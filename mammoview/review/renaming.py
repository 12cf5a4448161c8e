"""Moving a reader's work to their new name."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from mammoview.model.ids import new_id
from mammoview.review.state import Review
from mammoview.store.annotations import AnnotationStore


def when_it_may_be_a_new_name(review: Review, old: str, new: str, then: Callable[[], object]) -> None:
    """It may be if there is work under the old name, and none under the new one."""

    def decide(authors: set[str]) -> None:
        if old in authors and new not in authors:
            then()

    review.annotations.in_turn(AnnotationStore.authors, decide)


def rename_reader(review: Review, old: str, new: str) -> None:
    """With new edits, so that the next merge renames it for colleagues too."""

    def renamed(images: set[str]) -> None:
        review.annotations.load(images)
        review.messages.tell(f"The work of {old} is now {new}'s.")

    review.annotations.in_turn(partial(_rename_in, old=old, new=new), renamed)


def _rename_in(store: AnnotationStore, old: str, new: str) -> set[str]:
    """Returns the images that have new edits."""
    edits = []
    for edit in store.edits_by(old):
        renamed = replace(edit, id=new_id(), author=new, value=_renamed(edit.value, old, new), replaces=(edit.id,))
        if edit.field == f"hidden from {old}":
            renamed = replace(renamed, field=f"hidden from {new}", replaces=())
        elif edit.record.startswith("pair/"):
            renamed = replace(renamed, record=edit.record.removesuffix(old) + new, replaces=())
        edits.append(renamed)
    return {edit.image for edit in store.write(edits)}


def _renamed(value: Any, old: str, new: str) -> Any:
    """An outline's `made` names its reader, and a contour its author."""
    if not isinstance(value, dict):
        return value
    return value | {key: new for key in ("reader", "author") if value.get(key) == old}
