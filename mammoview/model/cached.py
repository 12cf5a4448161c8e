"""Cached properties that do not make threads wait for other instances."""

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class cached_property(Generic[T]):
    """Python 3.11's own holds one lock for all instances, so an image that is loading would stall the window."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        return vars(instance).setdefault(self._compute.__name__, self._compute(instance))


class computed_once(cached_property[T]):
    """For slow work that two threads may ask one instance for at once: the second waits, and does not repeat it."""

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        name = self._compute.__name__
        with vars(instance).setdefault(f"_{name}_lock", threading.Lock()):
            if name in vars(instance):  # Another thread computed it while this one waited.
                return vars(instance)[name]
            return super().__get__(instance, owner)
