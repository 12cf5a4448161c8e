"""A library in a script: its answers, its columns, and lesions added to it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from mammoview.imaging.files import file_state
from mammoview.library.additions import Additions
from mammoview.library.columns import feature_columns, label_columns
from mammoview.library.grouped_patients import GroupedPatients
from mammoview.library.importing import add_measured
from mammoview.library.own_vectors import crop_at, own_vectors, still_hold
from mammoview.library.searching import answer_for, open_search
from mammoview.model.arrays import Array
from mammoview.model.errors import FileError
from mammoview.retrieval.answer import Options
from mammoview.retrieval.lesion_crop import LesionCrop
from mammoview.retrieval.measured import Measured
from mammoview.retrieval.own_metric import Embedding, OwnMetric, OwnVectors, as_metric
from mammoview.retrieval.search import Search
from mammoview.scripting.answers import DrawnAnswer
from mammoview.store.library import Library


class SearchableLibrary:
    """It follows its file: what the window or a command changes there is seen by the next call."""

    def __init__(self, path: Path | str, *, create: bool = False) -> None:
        self.path = Path(path).absolute()
        self._library = Library(self.path, create=create)
        self._grouped = GroupedPatients.stored()
        self._read()

    def __fspath__(self) -> str:
        """So that it can be given to whatever takes a library's path."""
        return str(self.path)

    def __len__(self) -> int:
        return len(self._search.library)

    def __repr__(self) -> str:
        return f"<{self.path.name}: {self._search.library.summary}>"

    def query(self, lesion: Measured, *other_views: Measured, options: Options | None = None) -> DrawnAnswer:
        options = options or Options()
        search = self._search
        views = (lesion, *other_views)
        queries = [self._grouped.widened(view.query()) for view in views]
        own = None
        if isinstance(options.metric, OwnMetric):
            own = self._own_vectors(options.metric)
            vector_of = partial(options.metric.vector_of, where="the query", by_shape=search.is_mostly_shapes)
            vectors = [vector_of(LesionCrop.of(view)) for view in views]
            queries = [replace(query, own_vector=vector) for query, vector in zip(queries, vectors)]
        return DrawnAnswer.of(answer_for(search, queries, options, own=own), views, self._library)

    @property
    def ids(self) -> list[str]:
        return self._search.library.id.tolist()

    def labels(self) -> dict[str, Array]:
        return label_columns(self._search.library)

    def features(self) -> dict[str, Array]:
        return feature_columns(self._search.library)

    def vectors(self, metric: OwnMetric | Embedding | Path | str = "learned") -> Array:
        """(lesion, dimension), in the order of `ids`. No label has gone into them. NaN where there is none."""
        chosen = as_metric(metric)
        if isinstance(chosen, OwnMetric):
            return self._own_vectors(chosen).vectors.copy()
        pool = self._search.pool(metric=chosen)
        points = pool.space().metric(pool.library.features)
        if pool.metric != "shape":
            points[~pool.library.has_pixels] = np.nan
        return points

    def crop(self, key: str) -> LesionCrop:
        search = self._search
        rows = np.flatnonzero(search.library.id == key)
        if not len(rows):
            raise FileError(self.path, f"has no lesion {key!r}")
        return crop_at(self._library, search, rows[0])

    def crops(self) -> Iterator[LesionCrop]:
        """One at a time, in the order of `ids`."""
        search = self._search
        return (crop_at(self._library, search, row) for row in range(len(search.library)))

    def add(self, lesion: Measured, /, id: str, *, mass: str = "", **labels: object) -> Additions:
        """`mass` is the name that its other views share. `labels` are as a lesion table has them."""
        return add_measured(self._library, lesion, {"id": id, "lesion": mass, **labels})

    @property
    def _search(self) -> Search:
        if file_state(self.path) != self._file_state:
            self._read()
        return self._as_read

    def _read(self) -> None:
        self._file_state = file_state(self.path)
        self._as_read = open_search(self._library)
        self._own: list[OwnVectors] = []

    def _own_vectors(self, metric: OwnMetric) -> OwnVectors:
        """They are worked out once for each function, and again if that no longer gives them."""
        search = self._search
        same_function = [own for own in self._own if own.metric.function == metric.function]
        if same_function and not still_hold(self._library, search, same_function[0]):
            self._own = [own for own in self._own if own not in same_function]
            same_function = []
        for own in same_function:
            if own.metric.transformer is None and metric.transformer is None and own.metric.name == metric.name:
                return own
            if own.metric is metric:
                return own
        if same_function:
            self._own.append(OwnVectors(metric, same_function[0].vectors))
        else:
            self._own.append(own_vectors(self._library, search, metric))
        return self._own[-1]


def open_library(path: Path | str, *, create: bool = False) -> SearchableLibrary:
    return SearchableLibrary(path, create=create)
