"""The steps of a library's undo. Taking one back touches only those of its fields that nobody has changed since."""

from dataclasses import dataclass, field, replace

from mammoview.library import fields
from mammoview.library.fields import OUTLINE
from mammoview.store.entry import Entry
from mammoview.store.library import Rows
from mammoview.store.pseudonyms import reader_pseudonym


@dataclass(frozen=True)
class EntryChange:
    """None stands for a lesion that is not in the library."""

    id: str
    before: Entry | None
    after: Entry | None


@dataclass
class Step:
    name: str
    author: str
    by_hand: bool = True
    changes: list[EntryChange] = field(default_factory=list)

    def add(self, rows: Rows, entry: Entry) -> None:
        rows.put(entry)
        self.changes.append(EntryChange(entry.id, None, _without_pixels(entry)))

    def update(self, rows: Rows, old: Entry, new: Entry) -> None:
        """`old` must have been read through these `rows`, so that nobody has changed it since."""
        changed = fields.differing(old, new)
        if OUTLINE in changed:
            old = rows.get(old.id, crop=True) or old
        rows.put(new, with_outline=OUTLINE in changed)
        if changed:
            self.changes.append(EntryChange(old.id, old, _without_pixels(new)))

    def remove(self, rows: Rows, key: str, *, for_good: bool) -> None:
        """What is removed `for_good` does not come back with an import or a merge."""
        if entry := rows.get(key, crop=True):
            rows.delete(entry, removed_by=reader_pseudonym(self.author) if for_good else "")
            self.changes.append(EntryChange(key, entry, None))

    def taken_back(self, rows: Rows, *, is_redo: bool) -> "Step":
        """Reverse this step, and return the step that reverses that."""
        reverse = Step(self.name, self.author, self.by_hand)
        for change in reversed(self.changes):
            current = rows.get(change.id)
            if change.before and change.after and current:
                reverse.update(rows, current, self._restored(current, change.before, change.after))
            elif change.before and not change.after and not current:
                reverse.add(rows, change.before)
            elif change.after and not change.before and current and current.place == change.after.place:
                reverse.remove(rows, change.id, for_good=is_redo)
        return reverse

    def _restored(self, current: Entry, before: Entry, after: Entry) -> Entry:
        changed_since = fields.differing(after, current)
        restorable = [name for name in fields.differing(before, after) if name not in changed_since]
        restored = fields.with_fields(current, before, restorable)
        if not self.by_hand:
            # As if the import or merge had never been, so that it can be done again.
            others = [change for change in current.changes if change.field not in restorable]
            earlier = [change for change in before.changes if change.field in restorable]
            return replace(restored, changes=(*others, *earlier), recipe=before.recipe)
        # A copy of the library may hold the edit already, so the undo must be newer than that.
        for name in restorable:
            restored = fields.noted(current, restored, [name], self.author, fields.cause_of(before, name))
        return restored


def _without_pixels(entry: Entry) -> Entry:
    """What a step wrote is only compared. A large import must not keep its crops in memory."""
    return replace(entry, crop=None, preview=b"")
