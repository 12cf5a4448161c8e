"""Taking in lesions from a table or another library, field by field. Nothing that a person set is lost unasked."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial

from mammoview.exchange.lesion_table import Skipped
from mammoview.exchange.settled_file import Settled
from mammoview.imaging.polygons import overlap
from mammoview.library import checking, fields
from mammoview.library.additions import Additions, LibraryConflict
from mammoview.library.admission import Admission
from mammoview.library.choices import Choice, choice_for, choice_of_check, chosen, with_proof_and_diagnosis_together
from mammoview.library.consensuses import dismissed_among, earlier_consensus, ended_among, is_at_a_removed_place
from mammoview.library.fields import CHECKED
from mammoview.library.films import on_known_film, was_removed
from mammoview.library.history import Step
from mammoview.library.sameness import (
    filled_in,
    is_its_own_export,
    is_same_lesion,
    source_of_row,
    under_another_id,
    under_its_id,
)
from mammoview.library.voting import (
    give_the_vote,
    is_curated,
    outweighs,
    rival_that_keeps_the_vote,
    rivals_excluded_by_hand,
    rivals_in_use,
)
from mammoview.model.findings import TableRow
from mammoview.store.entry import Cause, Change, Entry
from mammoview.store.library import Rows
from mammoview.store.pseudonyms import hashed_text

_ENDED = "its consensus has ended: the finding is open again, or was settled as no mass"
_DISMISSED = "the consensus is that there is no mass here"


@dataclass(frozen=True)
class Incoming:
    where: str
    entry: Entry
    remark: str = ""
    approved: bool = False
    given_id: str = ""
    """The id as its table has it, if the entry's may be a hash of that."""
    corrected: tuple[str, ...] = ()
    """The fields that the reader has corrected in the window."""
    edited: tuple[str, ...] = ()
    """Those that they have ever edited there. In these, the row may take back an earlier correction of theirs."""


@dataclass(frozen=True)
class Withdrawal:
    """A lesion that was deleted from its table in the window, or removed from a copy of the library."""

    id: str
    place: str
    change: Change
    why: str
    row: TableRow | None = None
    by_consensus: bool = False


@dataclass(frozen=True)
class SettledImage:
    """An image of an export. Any consensus that the library has of it, and that is not among `settled`, has ended."""

    image: str
    settled: Settled


class Combiner:
    """One import, or with `is_merge` one merge. With `take_incoming`, what comes in wins every conflict."""

    def __init__(
        self,
        report: Additions,
        *,
        is_merge: bool,
        take_incoming: bool,
        ids: Collection[str] = (),
        ever_settled: Collection[str] = (),
    ) -> None:
        """`ids` are those of all that comes in, and `ever_settled` of the rows whose image has had a consensus."""
        self._ever_settled = ever_settled
        self._spoken_for = set(ids)
        self._kept_in_use: set[str] = set()
        """A consensus may speak against a lesion more than once, but that is one conflict."""
        self.report = report
        self._is_merge = is_merge
        self._take_incoming = take_incoming
        self._admission = Admission()

    def take(self, rows: Rows, step: Step, incoming: Incoming) -> None:
        if refusal := self._admission.refusal(rows, incoming.entry.patient, synthetic=incoming.entry.synthetic):
            self.report.skipped.append(Skipped(incoming.where, refusal))
            return

        incoming = replace(incoming, entry=on_known_film(rows, incoming.entry))
        if is_its_own_export(rows, incoming.entry):
            self.report.skipped.append(Skipped(incoming.where, "was exported from this library", fault=False))
            return

        entry, known = self._known(rows, incoming)
        is_removed = not known and (was_removed(rows, entry) or is_at_a_removed_place(rows, entry))
        if not (known or is_removed) and (known := earlier_consensus(rows, entry, self._spoken_for)):
            entry = replace(entry, id=known.id)
        is_its_row = known is not None and not self._is_merge
        known = known or under_another_id(rows, entry)
        self._spoken_for.add((known or entry).id)
        if known:
            would_get_the_vote_back = known.excluded and incoming.approved
            is_removed = would_get_the_vote_back and is_at_a_removed_place(rows, entry)

        if is_removed and not self._take_incoming:
            self.report.skipped.append(Skipped(incoming.where, "was removed from this library by hand", fault=False))
            return
        if known:
            is_new_here = self._update(rows, step, known, replace(incoming, entry=entry), is_its_row=is_its_row)
        else:
            self._add(rows, step, replace(incoming, entry=entry), given_id=incoming.entry.id)
            is_new_here = True

        if incoming.remark and is_new_here:
            self.report.flagged.append(Skipped(incoming.where, incoming.remark))
        # A merge settles the vote of a lesion that both have by its history, like any other field.
        if incoming.approved and not (known and self._is_merge):
            self._prefer(rows, step, (known or entry).id)

    def withdraw(self, rows: Rows, step: Step, withdrawal: Withdrawal | SettledImage) -> None:
        """The lesion is excluded rather than removed, so that nothing is lost if that was a mistake."""
        if isinstance(withdrawal, SettledImage):
            self._follow_settling(rows, step, withdrawal)
        elif known := _withdrawn(rows, withdrawal):
            self._exclude(rows, step, known, withdrawal)

    def _follow_settling(self, rows: Rows, step: Step, image: SettledImage) -> None:
        """Exclude each consensus that has ended, and each reader's contour of what was settled as no mass."""
        entries = rows.on_image(image.image)
        ended = {entry.id for entry in ended_among(entries, image.settled.masses)}
        dismissed = {entry.id for entry in dismissed_among(entries, image.settled)}
        for entry in entries:
            if entry.id in ended or entry.id in dismissed:
                why = _ENDED if entry.id in ended else _DISMISSED
                change = fields.noted(entry, entry, ["excluded"], step.author, Cause.CORRECTION).changes[-1]
                self._exclude(rows, step, entry, Withdrawal(entry.id, entry.place, change, why, by_consensus=True))

    def _exclude(self, rows: Rows, step: Step, known: Entry, withdrawal: Withdrawal) -> None:
        if known.excluded:
            return
        # Somebody may have included it again, knowing of this.
        was_overruled = withdrawal.change in known.changes
        if not self._is_merge:
            was_overruled = fields.cause_of(known, "excluded") is Cause.HAND
        if was_overruled:
            return
        if withdrawal.by_consensus and _standing_of(known) and not self._take_incoming:
            reason = f"{withdrawal.why}; kept in use, since it {_standing_of(known)}"
            if known.id not in self._kept_in_use:
                self.report.conflicts.append(LibraryConflict("excluded", known, replace(known, excluded=True), reason))
            self._kept_in_use.add(known.id)
        else:
            step.update(rows, known, fields.with_changes(replace(known, excluded=True, recipe=""), [withdrawal.change]))
            self.report.updated.setdefault(known.id, []).append(f"excluded, because {withdrawal.why}")

    def _known(self, rows: Rows, incoming: Incoming) -> tuple[Entry, Entry | None]:
        """The entry under the id that it has here, and what the library has under that id."""
        entry = incoming.entry
        name = incoming.given_id or entry.id
        for known in rows.with_source(entry.image, source_of_row(entry.source, name)):
            if overlap(known.contour, entry.contour):
                return replace(entry, id=known.id, source=known.source), known
        unhashed = rows.get(name) if name != entry.id else None  # Format 1 stored every id as it was given.
        if unhashed and is_same_lesion(unhashed, entry):
            return replace(entry, id=name), unhashed
        return under_its_id(rows, entry)

    def _add(self, rows: Rows, step: Step, incoming: Incoming, given_id: str) -> None:
        entry = fields.noted(incoming.entry, incoming.entry, incoming.corrected, step.author, Cause.CORRECTION)
        if entry.id != given_id:
            why = f"the library has another lesion called {given_id!r}, so this one is {entry.id!r}"
            self.report.flagged.append(Skipped(incoming.where, why))
        rivals = []
        if not (incoming.approved or entry.excluded):
            rivals = rivals_in_use(rows, entry) or rivals_excluded_by_hand(rows, entry)
        takes_the_vote = all(outweighs(entry, one) and not (one.excluded or _standing_of(one)) for one in rivals)
        if not takes_the_vote:
            entry = fields.noted(entry, replace(entry, excluded=True), ["excluded"], step.author, Cause.IMPORT)
            self.report.flagged.append(Skipped(incoming.where, _why_excluded(entry, rivals[0])))
        step.add(rows, entry)
        self.report.added += 1
        if rivals and takes_the_vote:
            self._give_the_vote(rows, step, entry)

    def _prefer(self, rows: Rows, step: Step, key: str) -> None:
        approved = rows.get(key)
        if not approved or (approved.excluded and fields.cause_of(approved, "excluded") is Cause.HAND):
            return
        # Once it has been given the vote, a rival is only excluded because of that.
        has_the_vote = not approved.excluded and fields.cause_of(approved, "excluded") is not Cause.IMPORT
        if not (has_the_vote or self._take_incoming) and (rival := rival_that_keeps_the_vote(rows, approved)):
            waiting = replace(approved, excluded=True, recipe="")  # So that the conflict is listed until it is settled.
            if not approved.excluded:
                waiting = fields.noted(approved, waiting, ["excluded"], step.author, Cause.IMPORT)
            step.update(rows, approved, waiting)
            standing = "was excluded here" if rival.excluded else _standing_of(rival)
            reason = f"it is approved there, but {rival.id!r} is the same mass and {standing}; kept that as it is"
            self.report.conflicts.append(LibraryConflict("excluded", waiting, replace(waiting, excluded=False), reason))
            return
        self._give_the_vote(rows, step, approved)

    def _give_the_vote(self, rows: Rows, step: Step, entry: Entry) -> None:
        for before, after in give_the_vote(rows, step, entry):
            self.report.updated.setdefault(before.id, []).append(fields.difference(before, after, "excluded"))

    def _update(self, rows: Rows, step: Step, known: Entry, incoming: Incoming, *, is_its_row: bool) -> bool:
        """Returns whether anything was taken. An import `is_its_row` if it is the row that `known` was made from."""
        entry = filled_in(incoming.entry, known)
        choices = self._choices(known, replace(incoming, entry=entry), step.author, is_its_row=is_its_row)
        taken = chosen(choices, Choice.TAKE)
        disputed = chosen(choices, Choice.CONFLICT)

        new = fields.with_fields(known, entry, taken)
        # Their record of a field comes along, unless this library's own value stays.
        new = fields.with_changes(new, [one for one in entry.changes if one.field in taken or one.field not in choices])
        for name in [] if self._is_merge else taken:
            cause = Cause.CORRECTION if name in incoming.corrected else Cause.IMPORT
            new = fields.noted(known, new, [name], step.author, cause)
        is_checkers_own = checking.is_checked_by(known, step.author) and set(taken) <= set(incoming.corrected)
        is_vouched_for = checking.vouches_for(known, new) or checking.vouches_for(entry, new)
        lapses = new.checked and not (is_vouched_for or is_checkers_own)
        if lapses:
            new = fields.noted(known, checking.unchecked(new), [CHECKED], step.author, Cause.IMPORT)
        if is_its_row and not disputed:  # A conflict is listed until it is settled.
            new = replace(new, recipe=entry.recipe, source=entry.source)
        elif taken:  # It is no longer what its own row made it, so the next import must look at that row.
            new = replace(new, recipe="")
        step.update(rows, known, new)

        self.report.conflicts += [LibraryConflict(name, known, entry) for name in disputed]
        if taken:
            changed = [*taken, CHECKED] if lapses else taken
            self.report.updated[known.id] = [fields.difference(known, new, name) for name in changed]
        elif not disputed:
            self.report.unchanged += 1
        return bool(taken)

    def _choices(self, known: Entry, incoming: Incoming, author: str, *, is_its_row: bool) -> dict[str, Choice]:
        entry = incoming.entry
        take_incoming = self._take_incoming
        choose = partial(choice_for, is_its_row=is_its_row, is_merge=self._is_merge, take_incoming=take_incoming)
        choices = {
            name: choose(known, entry, name)
            for name in fields.differing(known, entry)
            if not fields.is_only_spelled_otherwise(known, entry, name)
        }
        for name in choices.keys() & {*incoming.corrected, *incoming.edited}:
            if is_its_row and fields.is_corrected_by(known, name, author):  # They have changed or undone it.
                choices[name] = Choice.TAKE

        # A consensus, or the end of one, says nothing against a proof that its readers did not have.
        is_by_consensus = incoming.approved or incoming.given_id in self._ever_settled
        is_deliberate = choices.get("proof") is Choice.TAKE and (self._is_merge or not is_by_consensus)
        choices = with_proof_and_diagnosis_together(
            choices, known, entry, is_deliberate=is_deliberate, take_incoming=take_incoming
        )
        if CHECKED in choices and entry.checked:
            combined = fields.with_fields(known, entry, chosen(choices, Choice.TAKE))
            choices[CHECKED] = choice_of_check(known, entry, combined, choices[CHECKED])
        return choices


def _standing_of(entry: Entry) -> str:
    """Why no consensus may set it aside unasked. Empty if one may."""
    if is_curated(entry):
        return "was corrected or checked here"
    return f"is {entry.labels.diagnosis} by {entry.labels.proof}" if entry.labels.is_proven else ""


def _why_excluded(entry: Entry, rival: Entry) -> str:
    why = f"is excluded, because {rival.id!r} is another contour of it and a mass votes once"
    if len({entry.labels.diagnosis, rival.labels.diagnosis} - {""}) < 2:
        return why
    return f"{why}; that is {rival.labels.diagnosis}, but this is {entry.labels.diagnosis}"


def _withdrawn(rows: Rows, withdrawal: Withdrawal) -> Entry | None:
    row = withdrawal.row
    added_in_the_window = rows.with_source(row.image, source_of_row(row.table, row.name)) if row else []
    with_a_hashed_id = [rows.get(hashed_text(row.name))] if row else []
    for known in (*added_in_the_window, rows.get(withdrawal.id), *with_a_hashed_id):
        if known and known.place == withdrawal.place and (not row or overlap(known.contour, row.contour)):
            return known
    return None
