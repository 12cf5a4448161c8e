"""A library as it was when it was read, fitted and ready to answer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from mammoview.batch.progress import Progress, silent
from mammoview.features.catalogue import COLUMN, KEYS, STORED_KEYS, keys_of
from mammoview.imaging.files import file_state
from mammoview.library.searching import open_search
from mammoview.model.arrays import Array, Mask
from mammoview.model.errors import FileError
from mammoview.retrieval.references import References
from mammoview.retrieval.search import Search
from mammoview.store.entry import Entry
from mammoview.store.library import Library

_UNCOMPARABLE = keys_of("pixels")
_PERCENTILES = (5, 25, 50, 75, 95)
_FEWEST_FOR_A_RANGE = 5
_SAMPLE_ROWS = 2000


class LibraryChangedError(FileError):
    """The file is no longer what the snapshot was read from."""


@dataclass(frozen=True, eq=False)
class LibrarySnapshot:
    library: Library
    search: Search
    ranges: dict[str, dict[str, Array]] = field(repr=False)
    """By diagnosis and feature key: the 5th, 25th, 50th, 75th and 95th percentiles."""
    spread: Array = field(repr=False)
    """Each feature's SD."""
    file_state: tuple[int, ...] = field(repr=False)
    checked: Mask = field(repr=False)
    """For each of the references."""

    @classmethod
    def read(cls, library: Library, progress: Progress = silent) -> "LibrarySnapshot":
        state = file_state(library.path)
        was_stale = bool(library.stale_ids())
        search = open_search(library, progress)
        if was_stale:  # Bringing its features up to date has written to it.
            state = file_state(library.path)
        search.prepare()
        references = search.library
        ranges = {diagnosis: _ranges(references, diagnosis) for diagnosis in ("benign", "malignant")}
        checked_ids = library.checked_ids()
        checked = np.array([key in checked_ids for key in references.id], bool)
        return cls(library, search, ranges, _spread(references), state, checked)

    @property
    def references(self) -> References:
        return self.search.library

    def check_file(self) -> None:
        if not self.library.path.exists() or file_state(self.library.path) != self.file_state:
            raise self._changed()

    def entries(self, ids: Iterable[str], *, crops: bool) -> dict[str, Entry]:
        """Every one of them."""
        ids = list(ids)
        entries = self.library.entries(ids, crops=crops)
        if entries.keys() != set(ids):
            raise self._changed()
        return entries

    def apart(self, query: Array, reference: Array, keys: Sequence[str]) -> list[tuple[str, float]]:
        """Features by how many of the library's SDs two lesions differ in them, most alike first."""
        gaps = np.abs(query - reference) / np.where(self.spread > 0, self.spread, np.nan)
        known = [(key, float(gaps[COLUMN[key]])) for key in keys if np.isfinite(gaps[COLUMN[key]])]
        return sorted(known, key=lambda pair: pair[1])

    def _changed(self) -> LibraryChangedError:
        return LibraryChangedError(self.library.path, "was changed by another program")


def _sample(rows: Array) -> Array:
    return rows[:: len(rows) // _SAMPLE_ROWS + 1]


def _ranges(references: References, diagnosis: str) -> dict[str, Array]:
    features = references.features[_sample(np.flatnonzero(references.proven(diagnosis)))]
    ranges = {}
    for key, column in zip(KEYS, features.T):
        known = column[np.isfinite(column)]
        if len(known) >= _FEWEST_FOR_A_RANGE and key not in _UNCOMPARABLE:
            ranges[key] = np.percentile(known, _PERCENTILES)
    return ranges


def _spread(references: References) -> Array:
    if not len(references):
        return np.zeros(len(STORED_KEYS))
    return np.ma.masked_invalid(_sample(references.features)).std(axis=0).filled(0)
