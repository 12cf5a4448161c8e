"""Every change to a library goes through its one writer, which records who made it and can take it back."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from mammoview.batch.progress import Progress, silent
from mammoview.exchange.lesion_table import Skipped
from mammoview.library import checking, fields
from mammoview.library.additions import Additions, LibraryConflict
from mammoview.library.admission import Admission
from mammoview.library.combining import Combiner, Incoming, SettledImage, Withdrawal
from mammoview.library.entries import remeasured
from mammoview.library.fields import CHECKED, OUTLINE
from mammoview.library.films import on_known_film
from mammoview.library.history import Step
from mammoview.library.sameness import same_place, source_of_row
from mammoview.library.voting import give_the_vote
from mammoview.model.contour import Contour
from mammoview.model.errors import FileError
from mammoview.model.ids import id_from
from mammoview.store.entry import Cause, Change, Entry
from mammoview.store.library import Library, Rows
from mammoview.store.pseudonyms import reader_pseudonym

MOST_STEPS = 1000
_ROWS_A_COMMIT = 16


@dataclass(frozen=True)
class Proposal:
    """What adding a lesion would do. If the library has it already, `entry` has that one's id."""

    entry: Entry
    is_new: bool
    fields: tuple[str, ...] = ()
    differences: tuple[str, ...] = ()
    approved: bool = False


@dataclass(frozen=True)
class Revision:
    """What a curator has changed of one lesion. All else stays as the library has it."""

    id: str
    labels: Mapping[str, str]
    contour: Contour | None = None
    origin: str = ""


class LibraryWriter:
    """Threads may share it. Each change reads what it changes in the transaction that writes it."""

    def __init__(self, library: Library, author: str) -> None:
        self.library = library
        self.author = author
        self._undo: deque[Step] = deque(maxlen=MOST_STEPS)
        self._redo: deque[Step] = deque()
        self._lock = threading.Lock()

    def stored(self, key: str, *, crop: bool = True) -> Entry:
        entry = self.library.entries([key], crops=crop).get(key)
        if not entry:
            raise FileError(self.library.path, "no longer holds that lesion")
        return entry

    def relabel(self, ids: Iterable[str], **labels: str) -> None:
        self._edit("Relabel", ids, lambda entry: replace(entry, labels=entry.labels.with_words(labels)))

    def step_label(self, ids: Sequence[str], name: str) -> None:
        """Give all of them the word that comes after the first one's."""
        self.relabel(ids, **{name: self.stored(ids[0], crop=False).labels.word_after(name)})

    def exclude(self, ids: Iterable[str], excluded: bool = True) -> None:
        """An excluded lesion stays in the file, but is never found and never votes."""
        self._edit("Exclude" if excluded else "Include", ids, lambda entry: replace(entry, excluded=excluded))

    def toggle_excluded(self, ids: Sequence[str]) -> None:
        self.exclude(ids, not self.stored(ids[0], crop=False).excluded)

    def check(self, ids: Iterable[str], checked: bool = True) -> None:
        """Flag them as seen by this author just now, or take the flag away."""
        if checked:
            self._edit("Check", ids, lambda entry: checking.checked(entry, self.author))
        else:
            self._edit("Uncheck", ids, checking.unchecked)

    def toggle_checked(self, ids: Sequence[str]) -> None:
        """Check those that are not. If all are, uncheck them."""
        checked = self.library.checked_ids()
        if waiting := [key for key in ids if key not in checked]:
            self.check(waiting)
        else:
            self.check(ids, checked=False)

    def remove(self, ids: Iterable[str]) -> None:
        with self._step("Remove") as (rows, step):
            for key in ids:
                step.remove(rows, key, for_good=True)

    def recontour(self, key: str, contour: Contour, origin: str) -> None:
        self.revise(Revision(key, {}, contour, origin))

    def revise(self, revision: Revision, *, check: bool = False) -> None:
        """The contour, the labels and the flag are one step of undo."""
        stored = self.stored(revision.id, crop=revision.contour is not None)
        redrawn = None if revision.contour is None else remeasured(stored, revision.contour)

        def revised(entry: Entry) -> Entry:
            entry = replace(entry, labels=replace(entry.labels, **revision.labels))
            if redrawn:
                own = replace(redrawn, author=reader_pseudonym(self.author), origin=revision.origin)
                entry = fields.with_fields(entry, own, [OUTLINE])
            return checking.checked(entry, self.author) if check else entry

        name = "Re-contour" if redrawn else "Relabel"
        self._edit("Save and check" if check else name, [revision.id], revised)

    def propose(self, entry: Entry, *, approved: bool = False) -> Proposal:
        """What `entry` leaves empty would stay as the library has it."""
        with self.library.connection() as database:
            rows = Rows(database)
            if refusal := Admission().refusal(rows, entry.patient, synthetic=entry.synthetic):
                raise FileError(self.library.path, refusal)
            entry = on_known_film(rows, entry)
            known = same_place(rows, entry)
        if not known:
            return Proposal(entry, is_new=True)
        entry = replace(entry, id=known.id, author=entry.author or known.author)
        # If the library has it from this very outline, an empty `mass` means that its views have been unlinked.
        is_its_origin = entry.source in (known.source, source_of_row(known.source, known.id))
        may_be_empty = ["mass"] if is_its_origin else []
        changed = tuple(
            name for name in fields.differing(known, entry) if fields.value_of(entry, name) or name in may_be_empty
        )
        differences = [fields.difference(known, entry, name) for name in changed]
        if approved and known.excluded:
            differences.append("contour in use, from another reader's to the approved one")
        return Proposal(entry, False, changed, tuple(differences), approved)

    def accept(self, proposals: Iterable[Proposal]) -> None:
        """Of a lesion that is there, only the fields that the proposal listed are changed."""
        with self._step("Add to library") as (rows, step):
            for proposal in proposals:
                entry = proposal.entry
                if known := rows.get(entry.id):
                    self._update(rows, step, known, fields.with_fields(known, entry, proposal.fields))
                else:
                    step.add(rows, entry)
                if proposal.approved and (stored := rows.get(entry.id)):
                    give_the_vote(rows, step, stored)

    def settle(self, conflicts: Iterable[LibraryConflict], *, take_incoming: bool) -> None:
        """Either way, the same merge does not list them again."""
        with self._step("Settle") as (rows, step):
            for conflict in conflicts:
                if known := rows.get(conflict.kept.id):
                    changed = conflict.fields
                    new = fields.with_fields(known, conflict.incoming, changed if take_incoming else [])
                    new = fields.with_changes(new, [one for one in conflict.incoming.changes if one.field in changed])
                    if new.checked and not any(checking.vouches_for(one, new) for one in (known, conflict.incoming)):
                        new = checking.unchecked(new)
                        changed.append(CHECKED)
                    step.update(rows, known, fields.noted(known, new, changed, self.author, Cause.HAND))
                    if known.excluded and not new.excluded and (included := rows.get(new.id)):
                        give_the_vote(rows, step, included)

    def take_in(
        self,
        name: str,
        incoming: Iterable[Incoming | Withdrawal | SettledImage | Skipped],
        combiner: Combiner,
        *,
        undoable: bool = True,
    ) -> None:
        """A few lesions are stored at a time, so that a stop loses little and edits can come in between."""
        whole = Step(name, self.author, by_hand=False)
        waiting: list[Incoming | Withdrawal | SettledImage] = []

        def commit() -> None:
            part = Step(name, self.author, by_hand=False)
            batch = waiting.copy()
            waiting.clear()
            with self._lock, self.library.writing() as rows:
                for one in batch:
                    if isinstance(one, Withdrawal | SettledImage):
                        combiner.withdraw(rows, part, one)
                    else:
                        combiner.take(rows, part, one)
            if undoable:
                whole.changes += part.changes

        try:
            for one in incoming:
                if isinstance(one, Skipped):
                    combiner.report.skipped.append(one)
                    continue
                waiting.append(one)
                if len(waiting) >= _ROWS_A_COMMIT:
                    commit()
        finally:
            try:
                if waiting:
                    commit()
            finally:
                with self._lock:
                    self._record(whole)

    def merge(
        self,
        other: Library,
        progress: Progress = silent,
        report: Additions | None = None,
        *,
        take_incoming: bool = False,
    ) -> Additions:
        """Take in another library's lesions, and those of its corrections that this one has not gone beyond."""
        if other.path.samefile(self.library.path):
            raise FileError(other.path, "is the library that is open")
        total = len(other)

        def incoming() -> Iterator[Incoming | Withdrawal]:
            for removal in other.removals():
                change = Change(id_from(removal), "excluded", id_from(False), removal.author, removal.time, Cause.HAND)
                yield Withdrawal(
                    removal.id, removal.place, change, f"{removal.author} removed it from the other library"
                )
            for done, entry in enumerate(other):
                progress(done, total)
                is_approved = not entry.excluded and fields.cause_of(entry, "excluded") is Cause.APPROVAL
                yield Incoming(f"{other.path}, {entry.id}", entry, approved=is_approved)

        combiner = Combiner(report or Additions(), is_merge=True, take_incoming=take_incoming, ids=other.ids())
        self.take_in("Merge", incoming(), combiner)
        return combiner.report

    def undo(self) -> Step | None:
        return self._take_back(self._undo, self._redo)

    def redo(self) -> Step | None:
        return self._take_back(self._redo, self._undo)

    def _take_back(self, source: deque[Step], target: deque[Step]) -> Step | None:
        with self._lock:
            if not source:
                return None
            with self.library.writing() as rows:
                reverse = source[-1].taken_back(rows, is_redo=source is self._redo)
            source.pop()
            target.append(reverse)
            return reverse

    def _edit(self, name: str, ids: Iterable[str], change: Callable[[Entry], Entry]) -> None:
        with self._step(name) as (rows, step):
            for key in ids:
                if known := rows.get(key):
                    self._update(rows, step, known, change(known))

    def _update(self, rows: Rows, step: Step, known: Entry, new: Entry) -> None:
        if not (checking.is_checked_by(new, self.author) or checking.vouches_for(known, new)):
            new = checking.unchecked(new)  # A curator's check does not cover what somebody else makes of the lesion.
        step.update(rows, known, fields.noted(known, new, fields.differing(known, new), self.author, Cause.HAND))

    @contextmanager
    def _step(self, name: str) -> Iterator[tuple[Rows, Step]]:
        step = Step(name, self.author)
        with self._lock:
            with self.library.writing() as rows:
                yield rows, step
            self._record(step)

    def _record(self, step: Step) -> None:
        if step.changes:
            self._undo.append(step)
            self._redo.clear()
