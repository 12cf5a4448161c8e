"""Reading a library for searching."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from mammoview.batch.progress import Progress, silent
from mammoview.batch.running import Batch
from mammoview.exchange.lesion_table import Skipped
from mammoview.library.entries import remeasured
from mammoview.library.kept_fits import FEWEST_VOTERS, keep_fits, take_kept_fits
from mammoview.model.arrays import Array
from mammoview.model.errors import FileError
from mammoview.model.patients import Patient
from mammoview.retrieval.answer import Answer, Options
from mammoview.retrieval.own_metric import OwnVectors
from mammoview.retrieval.references import Query, References
from mammoview.retrieval.search import Search
from mammoview.store.library import Library
from mammoview.store.patient_key import hashed, key_path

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
    stale = library.stale_ids()
    references = library.references()
    if stale:
        _bring_up_to_date(library, references, stale, progress)
    search = Search(references)
    take_kept_fits(library.path, search)
    return search


def _bring_up_to_date(library: Library, references: References, stale: list[str], progress: Progress) -> None:
    rows = {key: row for row, key in enumerate(references.id)}
    starts = range(0, len(stale), _ROWS_A_COMMIT)
    parts = [_Stale(library.path.absolute(), stale[start : start + _ROWS_A_COMMIT]) for start in starts]
    batch = Batch(progress=lambda done, _: progress(min(done * _ROWS_A_COMMIT, len(stale)), len(stale)))
    for features in batch.run(_fresh_features, parts, len(parts), cost=_ROWS_A_COMMIT // 2):
        if isinstance(features, Skipped):
            raise FileError(library.path, f"cannot be updated for this version: {features}")
        with suppress(FileError):
            library.update_features(features)
        for key in features.keys() & rows.keys():
            references.features[rows[key]] = features[key]


def fit_ahead(library: Path) -> None:
    """After a command has changed a library, so that it answers at once when it is next opened."""
    if library.exists() and len(Library(library)) >= FEWEST_VOTERS:
        keep_fits(library, open_search(library))


def answer_for(
    search: Search,
    views: Sequence[Query],
    options: Options | None = None,
    *,
    by_mass: bool = False,
    own: OwnVectors | None = None,
) -> Answer:
    return search.answer([as_known_to(search.library, view) for view in views], options, by_mass=by_mass, own=own)


def as_known_to(references: References, view: Query) -> Query:
    """A library knows a hospital's patients by a hash of their ids, so a query's ids are tried hashed as well."""
    return replace(view, patients=_with_hashes(view.patients)) if references.has_hashed_patients else view


def _with_hashes(names: Sequence[str]) -> tuple[str, ...]:
    if not key_path().exists():  # Then those hashes are somebody else's.
        return tuple(names)
    # An @ in a name may start its issuer, or be part of the id.
    patients = {*map(Patient, names), *map(Patient.parse, names)}
    return (*names, *(str(hashed(patient)) for patient in patients))


def _fresh_features(stale: _Stale) -> dict[str, Array]:
    return {key: remeasured(entry).features for key, entry in Library(stale.library).entries(stale.ids).items()}
