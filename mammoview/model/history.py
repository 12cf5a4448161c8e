"""Undo and redo for any collection of values that have ids."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")
MOST_STEPS = 1000


@dataclass(frozen=True)
class Edit(Generic[T]):
    """The value to give each id, where None removes it."""

    name: str
    values: Mapping[str, T | None]


class History(Generic[T]):
    """`write` stores values and returns those it replaced. If it raises, the history stays as it was."""

    def __init__(self, write: Callable[[Mapping[str, T | None]], Mapping[str, T | None]]) -> None:
        self._write = write
        self._undo: deque[Edit[T]] = deque(maxlen=MOST_STEPS)
        self._redo: deque[Edit[T]] = deque()

    @property
    def next_undo(self) -> Edit[T] | None:
        return self._undo[-1] if self._undo else None

    @property
    def next_redo(self) -> Edit[T] | None:
        return self._redo[-1] if self._redo else None

    def do(self, name: str, values: Mapping[str, T | None]) -> None:
        self.record(name, self._write(values))

    def record(self, name: str, replaced: Mapping[str, T | None]) -> None:
        """Make undoable a change that is already stored."""
        if replaced:
            self._undo.append(Edit(name, replaced))
            self._redo.clear()

    def undo(self) -> Edit[T] | None:
        return self._step(self._undo, self._redo)

    def redo(self) -> Edit[T] | None:
        return self._step(self._redo, self._undo)

    def _step(self, source: deque[Edit[T]], target: deque[Edit[T]]) -> Edit[T] | None:
        if not source:
            return None
        target.append(Edit(source[-1].name, self._write(source[-1].values)))
        return source.pop()
