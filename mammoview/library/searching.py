"""Reading a library for searching."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mammoview.batch.progress import Progress, silent
from mammoview.batch.running import Batch
from mammoview.exchange.lesion_table import Skipped
from mammoview.library.entries import remeasured
from mammoview.model.arrays import Array
from mammoview.model.errors import FileError
from mammoview.retrieval.search import Search
from mammoview.store.library import Library

_ROWS_A_COMMIT = 16


@dataclass(frozen=True)
class _Stale:
    """A few lesions whose features are of another version."""

    library: Path
    ids: list[str]

    @property
    def where(self) -> str:
        return ", ".join(self.ids)


def open_search(library: Library | Path | str, progress: Progress = silent) -> Search:
    """Lesions of another feature version are read again from their crops, and stored so if the file allows.

    `progress` only hears of that. If it is stopped, the next opening goes on from there.
    """
    library = library if isinstance(library, Library) else Library(library)
    # In this order: a row that another process updates in between is then read again, never left blank.
    stale = library.ids(stale=True)
    references = library.references()
    if not stale:
        return Search(references)

    rows = {key: row for row, key in enumerate(references.id)}
    parts = [
        _Stale(library.path.absolute(), stale[at : at + _ROWS_A_COMMIT]) for at in range(0, len(stale), _ROWS_A_COMMIT)
    ]
    batch = Batch(progress=lambda done, _: progress(min(done * _ROWS_A_COMMIT, len(stale)), len(stale)))
    for features in batch.run(_fresh_features, parts, len(parts), cost=_ROWS_A_COMMIT // 2):
        if isinstance(features, Skipped):
            raise FileError(library.path, f"cannot be updated for this version: {features}")
        with suppress(FileError):
            library.update_features(features)
        for key in features.keys() & rows.keys():
            references.features[rows[key]] = features[key]
    return Search(references)


def _fresh_features(stale: _Stale) -> dict[str, Array]:
    return {key: remeasured(entry).features for key, entry in Library(stale.library).entries(stale.ids).items()}
