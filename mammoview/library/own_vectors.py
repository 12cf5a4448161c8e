"""Running a user's own metric over a library's lesions."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from mammoview.batch.progress import Progress, silent
from mammoview.batch.running import Batch
from mammoview.library.snapshot import LibraryChangedError
from mammoview.model.arrays import Array
from mammoview.model.errors import FileError
from mammoview.retrieval.lesion_crop import LesionCrop
from mammoview.retrieval.own_metric import OwnMetric, OwnVectors, uneven_lengths
from mammoview.retrieval.search import Search
from mammoview.stats.sampling import thinned
from mammoview.store.library import Library

_ROWS_CHECKED = 3


def crop_at(library: Library, search: Search, row: int) -> LesionCrop:
    key = search.library.id[row]
    entry = library.entries([key]).get(key)
    if not entry:
        raise LibraryChangedError(library.path, "was changed by another program")
    # The search's features are today's, even if the file could not be updated.
    return LesionCrop(entry.tissue(), entry.contour, entry.spacing, search.library.features[row])


def own_vectors(library: Library, search: Search, metric: OwnMetric, progress: Progress = silent) -> OwnVectors:
    rows = np.flatnonzero(search.comparable).tolist()
    if not rows:
        raise FileError(library.path, "the library is empty; add lesions with `mammoview library add`")
    vectors = None
    for done, row in enumerate(rows):
        progress(done, len(rows))
        vector = _vector_at(library, search, metric, row)
        if vectors is None:
            vectors = np.full((len(search.library), len(vector)), np.nan)
        if len(vector) != vectors.shape[1]:
            raise uneven_lengths(metric, vectors.shape[1], len(vector))
        vectors[row] = vector
    assert vectors is not None
    return OwnVectors(metric, vectors)


def still_hold(library: Library, search: Search, own: OwnVectors) -> bool:
    """Whether a few lesions still get those vectors. In a notebook, what a function reads can change under it."""
    for row in thinned(np.flatnonzero(search.comparable), _ROWS_CHECKED):
        vector = _vector_at(library, search, own.metric, row)
        if vector.shape != own.vectors[row].shape or not np.allclose(vector, own.vectors[row], rtol=1e-5, atol=0):
            return False
    return True


def batch_for(metrics: Iterable[OwnMetric], batch: Batch) -> Batch:
    """A user's function runs in their own process, since it may hold what cannot be sent to a worker."""
    if all(metric.checksum for metric in metrics):
        return batch
    return replace(batch, jobs=1, scheduler="")


def _vector_at(library: Library, search: Search, metric: OwnMetric, row: int) -> Array:
    where = f"the library's lesion {search.library.id[row]}"
    return metric.vector_of(crop_at(library, search, row), where, by_shape=search.is_mostly_shapes)
