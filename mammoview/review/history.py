"""Undo for one reader's work on one case."""

from collections import deque
from dataclasses import dataclass
from typing import Any

from mammoview.model.edits import Place
from mammoview.model.errors import MammoviewError
from mammoview.review.annotations import Annotations
from mammoview.store.record_fields import Values

MOST_STEPS = 1000


@dataclass(frozen=True)
class Change:
    before: Any
    after: Any


@dataclass(frozen=True)
class Step:
    name: str
    changes: dict[Place, Change]


class CaseHistory:
    """An undo is an edit like any other. So it is saved, and reaches a colleague with the next merge."""

    def __init__(self, annotations: Annotations, reader: str) -> None:
        self.reader = reader
        self._annotations = annotations
        self._undo: deque[Step] = deque(maxlen=MOST_STEPS)
        self._redo: deque[Step] = deque()

    def do(self, name: str, values: Values, *, groundwork: Values | None = None, continues: bool = False) -> None:
        """Set fields as one step.

        `groundwork` is written first and never undone: it makes the records that the step edits. A step that
        `continues` joins the one before it if that set the same fields, as typing does.
        """
        groundwork = groundwork or {}
        changes = {}
        for place, value in values.items():
            before = groundwork[place] if place in groundwork else self._value(place)
            if before != value:
                changes[place] = Change(before, value)
        if not changes:
            return

        last = self._undo[-1] if continues and self._undo and not self._redo else None
        if last and last.name == name and changes.keys() <= last.changes.keys():
            joined = {place: Change(last.changes[place].before, change.after) for place, change in changes.items()}
            self._undo[-1] = Step(name, last.changes | joined)
        else:
            self._undo.append(Step(name, changes))
        self._redo.clear()

        written = groundwork | {place: change.after for place, change in changes.items()}
        self._annotations.set(
            {place: value for place, value in written.items() if value != self._value(place)}, self.reader
        )

    def undo(self) -> Step | None:
        return self._take_back(self._undo, self._redo)

    def redo(self) -> Step | None:
        return self._take_back(self._redo, self._undo)

    def _take_back(self, source: deque[Step], target: deque[Step]) -> Step | None:
        if not source:
            return None
        step = source.pop()
        if any(self._value(place) != change.after for place, change in step.changes.items()):
            raise MammoviewError(
                f"“{step.name}” is passed over, because a merge or another window has changed it since"
            )
        target.append(Step(step.name, {place: Change(one.after, one.before) for place, one in step.changes.items()}))
        self._annotations.set({place: change.before for place, change in step.changes.items()}, self.reader)
        return step

    def _value(self, place: Place) -> Any:
        return self._annotations.records.value(place.record, place.field)
