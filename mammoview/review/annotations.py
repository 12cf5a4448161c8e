"""The readers' edits in memory, kept in step with the annotation store by one worker.

An edit counts at once. If the store cannot be written, work goes on: `problem` says why, and `save` tries again.
"""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from psygnal import Signal

from mammoview.batch.background import Background, ignore
from mammoview.model.edits import Edit, Records
from mammoview.model.errors import FileError
from mammoview.store.annotations import AnnotationStore, Facts
from mammoview.store.database import DamagedError
from mammoview.store.record_fields import Values, finding_id, name_hint

T = TypeVar("T")


@dataclass(frozen=True)
class AnnotationSource:
    """The store with what has not reached it yet, for a job on another thread to read."""

    store: AnnotationStore
    unsaved_edits: Sequence[Edit] = ()
    unsaved_facts: Facts | None = None

    def records_on(self, images: Collection[str]) -> Records:
        return Records([*self.store.edits_on(images), *self.unsaved_edits])

    def images(self) -> set[str]:
        return {*self.store.images(), *(edit.image for edit in self.unsaved_edits)}

    def authors_of_findings(self) -> set[str]:
        edits = [*self.store.edits_starting(finding_id("")), *self.unsaved_edits]
        return {edit.author for edit in edits if edit.field == "number"}

    def facts(self) -> Facts:
        return self.store.facts() | (self.unsaved_facts or {})

    def with_ancestors(self, edits: Sequence[Edit]) -> list[Edit]:
        """Each naming all the edits before it, so that another store needs none of those to know what it replaces."""
        replaced = self.store.replaced_ids({edit.record for edit in edits})
        for edit in self.unsaved_edits:
            replaced[edit.record, edit.field].update(edit.replaces)
        return [replace(edit, replaces=tuple(sorted(replaced[edit.record, edit.field]))) for edit in edits]

    def corrected_row_hints(self) -> set[str | None]:
        rows = [edit.value.get("row") for edit in self.unsaved_edits if edit.field == "made"]
        exports = {name_hint(edit.record) for edit in self.unsaved_edits if edit.field == "overrules"}
        return self.store.corrected_row_hints() | {row.get("hint") for row in rows if row} | exports


def edits_setting(values: Values, records: Records, author: str) -> list[Edit]:
    """Each edit replaces the value that was shown. One that is in conflict with that stands until it is settled."""
    edits = []
    for place, value in values.items():
        replaced = (value, records.value(place.record, place.field))
        standing = records.standing(place.record, place.field)
        replaces = tuple(edit.id for edit in standing if edit.value in replaced)
        edits.append(Edit(place.record, place.field, value, place.image, author, time.time(), replaces))
    return edits


class Annotations:
    changed = Signal()
    """`records` hold something new."""
    facts_changed = Signal()
    problem_changed = Signal(str)
    conflicted = Signal()
    """Another instance had changed a field that was edited here."""

    def __init__(self, background: Background, store: AnnotationStore) -> None:
        self.store = store
        self.records = Records()
        self.facts: Facts = {}
        self.revision = 0
        """Grows with every change to the records."""
        self.problem = ""
        self._messages = background.messages
        # One thread, so that a read sees every write that was submitted before it.
        self._queue = background.queue()
        self._unsaved_edits: list[Edit] = []
        self._unsaved_facts: Facts = {}
        self._is_saving = False
        self._has_said_unreadable = False

    @property
    def has_unsaved(self) -> bool:
        return bool(self._unsaved_edits or self._unsaved_facts)

    def source(self) -> AnnotationSource:
        return AnnotationSource(self.store, tuple(self._unsaved_edits), dict(self._unsaved_facts))

    def set(self, values: Values, author: str) -> None:
        self.add(self.edits_to_set(values, author))

    def edits_to_set(self, values: Values, author: str) -> list[Edit]:
        return edits_setting(values, self.records, author)

    def add(self, edits: Sequence[Edit]) -> None:
        self._unsaved_edits += edits
        self.records.take(edits)
        self.save()
        self._announce()

    def fact(self, topic: str, key: str) -> Any:
        return self.facts.get((topic, key))

    def set_facts(self, facts: Facts) -> None:
        self._unsaved_facts |= facts
        self.facts = self.facts | facts  # A new dict, since workers read the old one.
        self.save()
        self.facts_changed.emit()

    def load(self, images: Collection[str], then: Callable[[], object] = lambda: None) -> None:
        """Read the records of these images, which another instance may have changed."""
        self._read(partial(self.store.edits_on, list(images)), self._take_stored, then)

    def load_facts(self, then: Callable[[], object] = lambda: None) -> None:
        self._read(self.store.facts, self._take_facts, then)

    def prepare_store(self) -> None:
        """Make its file now, so that the first edit need not wait. That edit reports any failure."""
        self._submit(partial(self.store.write, []), ignore, ignore)

    def load_conflicts(self, then: Callable[[], object]) -> None:
        self._read(self.store.rival_edits, self._take_stored, then)

    def in_turn(self, work: Callable[[AnnotationStore], T], done: Callable[[T], object]) -> None:
        """Work on the store itself, once everything before it is written."""
        edits = list(self._unsaved_edits)

        def after_writing() -> T:
            self.store.write(edits)
            return work(self.store)

        self._queue.submit(after_writing, done)

    def save(self) -> None:
        if self._is_saving or not self.has_unsaved:
            return
        edits = list(self._unsaved_edits)
        facts = dict(self._unsaved_facts)

        def write() -> list[Edit]:
            self.store.write(edits, facts)
            return self.store.edits_of({edit.record for edit in edits})

        self._is_saving = True
        self._submit(write, partial(self._saved, edits, facts), self._not_saved)

    def finish(self) -> bool:
        """Wait for the store, and say whether all work is in it. For quitting."""
        self._queue.finish()
        self.save()
        self._queue.finish()
        lost_facts = [topic for topic, _ in self._unsaved_facts if topic != "position"]  # That one is no work.
        return not (self._unsaved_edits or lost_facts)

    def _saved(self, edits: list[Edit], facts: Facts, stored: list[Edit]) -> None:
        self._is_saving = False
        del self._unsaved_edits[: len(edits)]
        for key, value in facts.items():
            if self._unsaved_facts[key] == value:
                del self._unsaved_facts[key]
        self._set_problem("")

        known_before = {edit.id for mine in edits for edit in self.records.standing(mine.record, mine.field)}
        self._take_stored(stored)
        for mine in edits:
            standing = self.records.standing(mine.record, mine.field)
            if self.records.conflicts_in(mine.record, mine.field) and {one.id for one in standing} - known_before:
                self.conflicted.emit()
                break
        self.save()

    def _not_saved(self, error: FileError) -> None:
        self._is_saving = False
        self._set_problem(str(error))

    def _read(self, work: Callable[[], T], take: Callable[[T], None], then: Callable[[], object]) -> None:
        def done(result: T) -> None:
            self._has_said_unreadable = False
            take(result)
            then()

        def failed(error: FileError) -> None:
            text = f"Your earlier annotations are not shown, because they cannot be read: {error}."
            if self._has_said_unreadable:
                self._messages.warn(text)
            else:
                self._messages.alert(text)
            self._has_said_unreadable = True
            then()

        self._submit(work, done, failed)

    def _submit(
        self, work: Callable[[], T], done: Callable[[T], object], failed: Callable[[FileError], object]
    ) -> None:
        """A damaged store is set aside, and the work is done on the new one."""

        def attempt() -> tuple[T, str]:
            try:
                return work(), ""
            except DamagedError as error:
                aside, rescued = self.store.set_aside()
                notice = (
                    f"Your annotations could not all be read: {error.cause}. The file is kept as {aside}, and "
                    f"{rescued:,} edits were rescued from it. Restore a backup to get the rest back."
                )
                return work(), notice

        def succeeded(outcome: tuple[T, str]) -> None:
            result, notice = outcome
            if notice:
                self._messages.alert(notice)
            done(result)

        def gave_up(error: BaseException) -> None:
            if not isinstance(error, FileError):
                self._messages.report(error)
                error = FileError(self.store.path, "something unexpected went wrong")
            failed(error)

        self._queue.submit(attempt, succeeded, gave_up)

    def _take_stored(self, stored: list[Edit]) -> None:
        """The store's word on these records, and on top of it what was edited here since it was asked."""
        records = {edit.record for edit in stored}
        before = self.records.standing_ids(records)
        self.records.forget(records)
        self.records.take(stored)
        self.records.take(edit for edit in self._unsaved_edits if edit.record in records)
        if self.records.standing_ids(records) != before:
            self._announce()

    def _take_facts(self, stored: Facts) -> None:
        self.facts = stored | self._unsaved_facts
        self.facts_changed.emit()

    def _announce(self) -> None:
        self.revision += 1
        self.changed.emit()

    def _set_problem(self, problem: str) -> None:
        if problem != self.problem:
            self.problem = problem
            self.problem_changed.emit(problem)
