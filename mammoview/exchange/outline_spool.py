"""Keeping the outlines of a long table on disk, for the commands that must hold all of its rows."""

import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from mammoview.exchange.lesion_table import Record, Skipped
from mammoview.model.arrays import Array
from mammoview.model.contour import Contour

Row = TypeVar("Row", bound=Record | Skipped)
_BYTES_IN_MEMORY = 2 << 20


class OutlineSpool:
    """Its temporary file has no name, holds only points, and goes when the last of its rows does."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        self._size = 0
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def spooled(self, row: Row) -> Row:
        """The same row, whose outline is read back whenever its points are asked for."""
        if not isinstance(row, Record) or not row.outline:
            return row
        points = row.outline.points
        with self._lock:
            offset = self._file.seek(self._size)
            self._size += self._file.write(points.tobytes())
        return replace(row, outline=_SpooledContour(partial(self._read, offset, points.nbytes), len(points)))

    def _read(self, offset: int, size: int) -> Array:
        with self._lock:
            self._file.seek(offset)
            return np.frombuffer(self._file.read(size), float).reshape(-1, 2)


def spooled(rows: Iterable[Record | Skipped]) -> list[Record | Skipped]:
    return list(map(OutlineSpool().spooled, rows))


class _SpooledContour(Contour):
    def __init__(self, read: Callable[[], Array], count: int) -> None:
        self._read = read
        self._count = count

    @property
    def points(self) -> Array:  # type: ignore[override]
        return self._read()

    def __len__(self) -> int:
        return self._count

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker process gets a plain contour."""
        return Contour, (self.points,)
