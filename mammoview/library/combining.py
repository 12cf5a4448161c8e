"""Taking in lesions from a table or another library, field by field. Nothing that a person set is lost unasked."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from mammoview.exchange.lesion_table import Skipped
from mammoview.imaging.polygons import overlap
from mammoview.library import fields
from mammoview.library.additions import Additions, LibraryConflict
from mammoview.library.admission import Admission
from mammoview.library.fields import OUTLINE
from mammoview.library.history import Step
from mammoview.model.ids import id_from
from mammoview.store.entry import Entry
from mammoview.store.library import Rows
from mammoview.store.record_fields import fingerprint

SAME_LESION_DICE = 0.5


@dataclass(frozen=True)
class Incoming:
    where: str
    entry: Entry
    remark: str = ""
    approved: bool = False


class Choice(Enum):
    KEEP = auto()
    TAKE = auto()
    CONFLICT = auto()


class Combiner:
    """One import, or with `is_merge` one merge. With `take_incoming`, what comes in wins every conflict."""

    def __init__(self, report: Additions, *, is_merge: bool, take_incoming: bool) -> None:
        self.report = report
        self._is_merge = is_merge
        self._take_incoming = take_incoming
        self._admission = Admission()

    def take(self, rows: Rows, step: Step, incoming: Incoming) -> None:
        if refusal := self._admission.refusal(rows, incoming.entry):
            self.report.skipped.append(Skipped(incoming.where, refusal))
            return

        entry, known = _under_its_id(rows, incoming.entry)
        is_its_row = known is not None
        known = known or _under_another_id(rows, entry)
        if known:
            is_new_here = self._update(rows, step, known, entry, may_overwrite=is_its_row)
        elif rows.was_removed(entry) and not self._take_incoming:
            self.report.skipped.append(Skipped(incoming.where, "was removed from this library by hand", fault=False))
            return
        else:
            self._add(rows, step, replace(incoming, entry=entry), given_id=incoming.entry.id)
            is_new_here = True

        if incoming.remark and is_new_here:
            self.report.flagged.append(Skipped(incoming.where, incoming.remark))
        if incoming.approved:
            self._prefer(rows, step, (known or entry).id)

    def _add(self, rows: Rows, step: Step, incoming: Incoming, given_id: str) -> None:
        entry = incoming.entry
        if entry.id != given_id:
            why = f"the library has another lesion called {given_id!r}, so this one is {entry.id!r}"
            self.report.flagged.append(Skipped(incoming.where, why))
        rivals = [] if incoming.approved or entry.excluded else _rivals(rows, entry)
        if rivals:
            entry = fields.noted(entry, replace(entry, excluded=True), ["excluded"], step.author, by_hand=False)
            why = f"is excluded, because {rivals[0].id!r} is another reader's contour of it and a mass votes once"
            self.report.flagged.append(Skipped(incoming.where, why))
        step.add(rows, entry)
        self.report.added += 1

    def _prefer(self, rows: Rows, step: Step, key: str) -> None:
        """The approved contour of a mass is the one that votes."""
        approved = rows.get(key)
        if not approved or (approved.excluded and fields.was_set_by_hand(approved, "excluded")):
            return
        for entry in (approved, *_rivals(rows, approved)):
            changed = replace(entry, excluded=entry is not approved)
            if changed != entry:
                step.update(rows, entry, fields.noted(entry, changed, ["excluded"], step.author, by_hand=False))
                self.report.updated.setdefault(entry.id, []).append(fields.difference(entry, changed, "excluded"))

    def _update(self, rows: Rows, step: Step, known: Entry, entry: Entry, *, may_overwrite: bool) -> bool:
        """Returns whether anything was taken."""
        entry = _filled_in(entry, known)
        choices = {name: self._choice(known, entry, name, may_overwrite) for name in fields.differing(known, entry)}
        taken = [name for name, choice in choices.items() if choice is Choice.TAKE]
        disputed = [name for name, choice in choices.items() if choice is Choice.CONFLICT]

        new = fields.with_fields(known, entry, taken)
        # Their record of a field comes along, unless this library's own value stays.
        new = fields.with_changes(new, [one for one in entry.changes if one.field in taken or one.field not in choices])
        if not self._is_merge:
            new = fields.noted(known, new, taken, step.author, by_hand=False)
        if may_overwrite and not self._is_merge and not disputed:  # A conflict is listed until it is settled.
            new = replace(new, recipe=entry.recipe, source=entry.source)
        step.update(rows, known, new)

        self.report.conflicts += [LibraryConflict(name, known, entry) for name in disputed]
        if taken:
            self.report.updated[known.id] = [fields.difference(known, entry, name) for name in taken]
        elif not disputed:
            self.report.unchanged += 1
        return bool(taken)

    def _choice(self, known: Entry, entry: Entry, name: str, may_overwrite: bool) -> Choice:
        """For a field in which the two differ."""
        ours = fields.changes_of(known, name)
        theirs = fields.changes_of(entry, name)
        if not (theirs or fields.value_of(entry, name)):  # They say nothing about it.
            return Choice.KEEP
        if name == "excluded" and theirs and not theirs[-1].by_hand:  # It gave way to a contour that may not be here.
            return Choice.KEEP
        if not (ours or fields.value_of(known, name)):
            return Choice.TAKE
        if name == OUTLINE and known.image and not entry.image:  # A bare shape never takes the place of pixels.
            return Choice.KEEP
        if self._is_merge and fields.is_later(known, entry, name):
            return Choice.KEEP
        if self._is_merge and fields.is_later(entry, known, name):
            return Choice.TAKE
        if may_overwrite and not self._is_merge and not fields.was_set_by_hand(known, name):
            return Choice.TAKE
        return Choice.TAKE if self._take_incoming else Choice.CONFLICT


def same_place(rows: Rows, entry: Entry) -> Entry | None:
    """The entry that has this id, or else the one that best outlines the same place on the same slice."""
    if known := rows.get(entry.id):
        return known
    on_its_slice = rows.on_its_slice(entry)
    dice = {other.id: overlap(other.contour, entry.contour) for other in on_its_slice}
    alike = [other for other in on_its_slice if dice[other.id] > SAME_LESION_DICE]
    return max(alike, key=lambda other: (not other.excluded, dice[other.id]), default=None)


def _under_its_id(rows: Rows, entry: Entry) -> tuple[Entry, Entry | None]:
    """The entry under the first id that is free or already its own, and what the library has under that id."""
    key = entry.id
    suffix = entry.place
    while (known := rows.get(key)) and not _is_same_lesion(known, entry):
        key = f"{entry.id}~{suffix[:8]}"
        suffix = id_from(suffix, fingerprint(entry.contour))
    return replace(entry, id=key), known


def _is_same_lesion(known: Entry, entry: Entry) -> bool:
    """For two that have the same id."""
    same_source = not (known.source and entry.source) or known.source == entry.source
    if known.image and entry.image:
        same_slice = (known.image, known.frame) == (entry.image, entry.frame)
        same_author = len({known.author, entry.author} - {""}) < 2 or fields.was_set_by_hand(known, OUTLINE)
        return same_slice and (same_source or (same_author and overlap(known.contour, entry.contour) > 0))
    if known.patient != entry.patient:
        return False
    if known.contour == entry.contour:
        return True
    both_are_shapes = not (known.image or entry.image)
    return both_are_shapes and same_source


def _under_another_id(rows: Rows, entry: Entry) -> Entry | None:
    """The very same contour on the same slice, unless it is said to be another patient's, mass's or reader's."""
    for other in rows.with_the_same_contour(entry):
        pairs = [{getattr(other, name), getattr(entry, name)} for name in ("patient", "mass", "author")]
        if all(len(pair - {""}) < 2 for pair in pairs):
            return other
    return None


def _filled_in(entry: Entry, known: Entry) -> Entry:
    """A row that names no author does not take a contour from its author."""
    if not entry.author and entry.contour == known.contour:
        return replace(entry, author=known.author)
    return entry


def _rivals(rows: Rows, entry: Entry) -> list[Entry]:
    """Other readers' contours of the same mass that are in use."""
    others = [other for other in rows.by_other_authors(entry) if not other.excluded]
    return [other for other in others if overlap(other.contour, entry.contour) > SAME_LESION_DICE]
