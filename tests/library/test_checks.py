from dataclasses import replace

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

from mammoview.library import checks
from mammoview.library.entries import remeasured
from mammoview.library.searching import open_search
from mammoview.model.contour import Contour
from mammoview.store.library import Library


def test_duplicates_and_atypical_cases_are_listed(library):
    store = Library(library)
    entries = list(store)
    search = open_search(store)
    answers = search.pool().calibration(15).held_out
    typical = entries[answers.rows[np.where(answers.truth, 1, answers.score).argmin()]]
    assert checks.duplicates(store, search) == {}

    twin = remeasured(replace(entries[0], id="twin"), Contour(entries[0].contour.points + 2))
    store.put([twin, replace(typical, labels=replace(typical.labels, diagnosis="malignant"))])
    assert set(checks.duplicates(store, open_search(store))) == {"twin", entries[0].id}
    assert checks.atypical(open_search(store))[typical.id] == "looks benign"


def test_the_feature_map_is_scikit_learns(library):
    search = open_search(Library(library))
    found = checks.feature_map(search)
    vectors = search.pool().space().points[found.rows]

    components = PCA(2, svd_solver="full").fit_transform(vectors)
    signs = np.sign((components * found.points).sum(axis=0))  # An axis may point either way.
    assert found.points * signs == pytest.approx(components, abs=1e-3)

    distances, _ = NearestNeighbors(n_neighbors=5).fit(vectors).kneighbors()
    from_dense_to_thin = distances[found.thinness.argsort(), -1]
    assert from_dense_to_thin == pytest.approx(np.sort(distances[:, -1]), abs=1e-4)
